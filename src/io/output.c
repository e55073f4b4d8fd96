/* Files that appear whole or not at all. */
#include "src/io/output.h"

#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "src/io/graph_formats.h"
#include "src/io/tokens.h"
#include "src/io/write_array.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef struct ending {
    const char *text;
    gvn_file_format format;
} ending;

static const struct {
    const char *choices;
    ending endings[8];
} kinds[] = {
    [GVN_OUTPUT_ARRAY] = {".npy, .csv or .csv.gz",
                          {{".npy", GVN_FORMAT_NPY},
                           {".csv", GVN_FORMAT_CSV},
                           {".csv.gz", GVN_FORMAT_CSV}}},
    [GVN_OUTPUT_ROWS] = {".txt (word2vec), .npy or .csv; text may add .gz",
                         {{".txt", GVN_FORMAT_WORD2VEC},
                          {".txt.gz", GVN_FORMAT_WORD2VEC},
                          {".emb", GVN_FORMAT_WORD2VEC},
                          {".vec", GVN_FORMAT_WORD2VEC},
                          {".npy", GVN_FORMAT_NPY},
                          {".csv", GVN_FORMAT_CSV},
                          {".csv.gz", GVN_FORMAT_CSV}}},
    [GVN_OUTPUT_CSV] = {".csv or .csv.gz", {{".csv", GVN_FORMAT_CSV}, {".csv.gz", GVN_FORMAT_CSV}}},
    [GVN_OUTPUT_GRAPH] = {".gvn", {{".gvn", GVN_FORMAT_GRAPH}}},
    [GVN_OUTPUT_TEXT] = {"anything", {{"", GVN_FORMAT_TEXT}}},
    [GVN_OUTPUT_TENSORS] = {"anything, such as .safetensors", {{"", GVN_FORMAT_TENSORS}}},
};

const char *gvn_output_endings(gvn_output_kind kind) {
    return (size_t)kind < GVN_COUNT_OF(kinds) ? kinds[kind].choices : NULL;
}

static gvn_status fail_to_write(const gvn_output *output, int cause, gvn_error *error) {
    return GVN_FAIL(error, GVN_ERROR_FILE, "cannot write %s: %s", output->path.characters,
                    strerror(cause ? cause : EIO));
}

static gvn_status choose_format(gvn_output *output, gvn_output_kind kind, gvn_error *error) {
    for (const ending *end = kinds[kind].endings; end->text; end++)
        if (gvn_span_ends_with(gvn_span_of(output->path.characters), end->text)) {
            output->format = end->format;
            output->compressed = gvn_span_ends_with(gvn_span_of(end->text), ".gz");
            return GVN_OK;
        }
    return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                    "cannot tell the format of the output '%s': end it in %s",
                    output->path.characters, kinds[kind].choices);
}

/* A rename would replace a read-only file or a device node without complaint. */
static gvn_status check_replaceable(const gvn_output *output, gvn_error *error) {
    const char *path = output->path.characters;
    struct stat facts;
    if (stat(path, &facts) != 0)
        return errno == ENOENT ? GVN_OK : fail_to_write(output, errno, error);
    if (!S_ISREG(facts.st_mode))
        return GVN_FAIL(error, GVN_ERROR_FILE, "cannot write %s: it is %s", path,
                        S_ISDIR(facts.st_mode) ? "a directory" : "not a regular file");
    bool writable = faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
    return writable ? GVN_OK : fail_to_write(output, errno, error);
}

static gvn_status choose_names(gvn_output *output, gvn_error *error) {
    char *resolved = realpath(output->path.characters, NULL);
    const char *target = resolved ? resolved : output->path.characters;
    const char *slash = strrchr(target, '/');
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    gvn_text_append(&output->target, "%s", target);
    gvn_text_append(&output->temporary, "%.*s.gravane-%lx-%zx-%lx.tmp",
                    slash ? (int)(slash + 1 - target) : 0, target, (unsigned long)getpid(),
                    (size_t)(uintptr_t)output / 16 % 0x100000, (unsigned long)now.tv_nsec);
    free(resolved);
    return output->target.failed || output->temporary.failed ? GVN_OUT_OF_MEMORY(error) : GVN_OK;
}

static int create_temporary(const gvn_output *output, mode_t mode) {
    return open(output->temporary.characters, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

/* The output has its path. */
static gvn_status prepare(gvn_output *output, gvn_output_kind kind, gvn_error *error) {
    if (output->path.failed)
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(check_replaceable(output, error));
    GVN_TRY(choose_format(output, kind, error));
    GVN_TRY(choose_names(output, error));
    /* The trial file goes at once, so that a process killed during the work leaves nothing. */
    int descriptor = create_temporary(output, 0600);
    if (descriptor < 0)
        return fail_to_write(output, errno, error);
    unlink(output->temporary.characters);
    int cause = write(descriptor, "", 1) == 1 ? 0 : errno;
    close(descriptor);
    return cause ? fail_to_write(output, cause, error) : GVN_OK;
}

static gvn_status prepare_ids(gvn_output *output, gvn_error *error) {
    output->ids = gvn_allocate(1, sizeof *output);
    if (!output->ids)
        return GVN_OUT_OF_MEMORY(error);
    gvn_text_append(&output->ids->path, "%.*s.ids.txt", (int)(output->path.length - strlen(".npy")),
                    output->path.characters);
    return prepare(output->ids, GVN_OUTPUT_TEXT, error);
}

gvn_status gvn_output_open_as(const char *path, gvn_output_kind kind, gvn_output **output,
                              gvn_error *error) {
    if (output)
        *output = NULL;
    if (!path || !output || !gvn_output_endings(kind))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the path, the kind or the place for the output is missing");
    gvn_output *fresh = gvn_allocate(1, sizeof *fresh);
    if (!fresh)
        return GVN_OUT_OF_MEMORY(error);
    gvn_text_append(&fresh->path, "%s", path);
    gvn_status status = prepare(fresh, kind, error);
    if (status == GVN_OK && kind == GVN_OUTPUT_ROWS && fresh->format == GVN_FORMAT_NPY)
        status = prepare_ids(fresh, error);
    if (status == GVN_OK)
        *output = fresh;
    else
        gvn_output_close(fresh);
    return status;
}

gvn_status gvn_output_open(const char *path, gvn_output **output, gvn_error *error) {
    return gvn_output_open_as(path, GVN_OUTPUT_ARRAY, output, error);
}

gvn_status gvn_output_open_text(const char *path, gvn_output **output, gvn_error *error) {
    return gvn_output_open_as(path, GVN_OUTPUT_TEXT, output, error);
}

/* Writing is quicker into blocks that are already there. If they cannot be had, it will say so. */
static void set_room_aside(int descriptor, size_t bytes) {
#ifdef FALLOC_FL_KEEP_SIZE
    if (bytes >= 1 << 20)
        fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes);
#else
    (void)descriptor, (void)bytes;
#endif
}

static gvn_status write_temporary(const gvn_output *output, gvn_file_writer *writer,
                                  const void *content, gvn_error *error) {
    struct stat older;
    bool replacing = stat(output->target.characters, &older) == 0;
    int descriptor = create_temporary(output, replacing ? 0600 : 0666);
    if (descriptor < 0)
        return fail_to_write(output, errno, error);
    if (replacing)
        fchmod(descriptor, older.st_mode & 0777);
    set_room_aside(descriptor, output->coming_bytes);
    gzFile file = gzdopen(descriptor, output->compressed ? "wb1" : "wbT");
    if (!file) {
        close(descriptor);
        return fail_to_write(output, ENOMEM, error);
    }
    gzbuffer(file, 1 << 18);
    /* Waiting for the disk is worth it only where a crash could take an older file with it. */
    bool written = writer(file, content) &&
                   (!replacing || (gzflush(file, Z_FINISH) == Z_OK && fsync(descriptor) == 0));
    int cause = errno;
    bool closed = gzclose(file) == Z_OK;
    return written && closed ? GVN_OK : fail_to_write(output, written ? errno : cause, error);
}

static gvn_status put_in_place(const gvn_output *output, gvn_error *error) {
    if (rename(output->temporary.characters, output->target.characters) != 0)
        return fail_to_write(output, errno, error);
    return GVN_OK;
}

/* New ids beside older rows would misname them, so a second name holds the older ids meanwhile. */
static gvn_status put_both_in_place(const gvn_output *output, gvn_error *error) {
    const char *ids = output->ids->target.characters;
    gvn_text older = {0};
    gvn_text_append(&older, "%s.older", output->ids->temporary.characters);
    if (older.failed)
        return GVN_OUT_OF_MEMORY(error);
    const bool held = link(ids, older.characters) == 0;
    gvn_status status = put_in_place(output->ids, error);
    const bool replaced = status == GVN_OK;
    if (replaced)
        status = put_in_place(output, error);
    if (status == GVN_OK || !replaced)
        unlink(older.characters);
    else if (!held || rename(older.characters, ids) != 0)
        unlink(ids);
    gvn_text_release(&older);
    return status;
}

gvn_status gvn_output_fill(gvn_output *output, gvn_file_writer *writer, gvn_file_writer *ids_writer,
                           const void *content, gvn_error *error) {
    const gvn_output *ids = ids_writer ? output->ids : NULL;
    gvn_status status = write_temporary(output, writer, content, error);
    output->coming_bytes = 0;
    if (status == GVN_OK && ids)
        status = write_temporary(ids, ids_writer, content, error);
    if (status == GVN_OK)
        status = ids ? put_both_in_place(output, error) : put_in_place(output, error);
    if (status != GVN_OK)
        unlink(output->temporary.characters);
    if (status != GVN_OK && ids)
        unlink(ids->temporary.characters);
    return status;
}

/* What an output takes, in words. */
static const char *content_of(const gvn_output *output) {
    switch (output->format) {
    case GVN_FORMAT_GRAPH:
        return "a graph";
    case GVN_FORMAT_TENSORS:
        return "tensors";
    case GVN_FORMAT_NPY:
        return "an array";
    default:
        return "text";
    }
}

static bool write_npy(gzFile file, const void *array) {
    return gvn_npy_write(file, array);
}

static bool write_csv(gzFile file, const void *array) {
    return gvn_csv_write(file, array);
}

gvn_status gvn_output_write(gvn_output *output, const gvn_array *array, gvn_error *error) {
    if (!output || !array)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the output or the array is missing");
    bool npy = output->format == GVN_FORMAT_NPY;
    if (!npy && output->format != GVN_FORMAT_CSV)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s takes %s, not an array",
                        output->path.characters, content_of(output));
    int highest_rank = npy ? GVN_MAX_RANK : 2;
    if (array->rank < 1 || array->rank > highest_rank)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s takes an array of 1 to %d axes, not %d",
                        output->path.characters, highest_rank, array->rank);
    int64_t shape[GVN_MAX_RANK];
    for (int axis = 0; axis < GVN_MAX_RANK; axis++)
        shape[axis] = GVN_ANY_EXTENT;
    GVN_TRY(gvn_host_array_check(array, "the array to write", array->rank, shape, error));
    output->coming_bytes = npy ? gvn_elements_bytes(array) : 0;
    return gvn_output_fill(output, npy ? write_npy : write_csv, NULL, array, error);
}

static bool write_span(gzFile file, const void *content) {
    gvn_span text = *(const gvn_span *)content;
    return gzfwrite(text.begin, 1, gvn_span_length(text), file) == gvn_span_length(text);
}

gvn_status gvn_output_write_text(gvn_output *output, const char *text, size_t length,
                                 gvn_error *error) {
    if (!output || !text)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the output or the text is missing");
    if (!gvn_output_takes_text(output))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s takes %s, not text", output->path.characters,
                        content_of(output));
    return gvn_output_fill(output, write_span, NULL, &(gvn_span){text, text + length}, error);
}

bool gvn_output_takes_text(const gvn_output *output) {
    return output && output->format != GVN_FORMAT_NPY && output->format != GVN_FORMAT_GRAPH &&
           output->format != GVN_FORMAT_TENSORS;
}

gvn_status gvn_output_write_graph(gvn_output *output, const gvn_graph *graph, gvn_error *error) {
    if (!output || !graph || output->format != GVN_FORMAT_GRAPH)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "this needs a graph, and an output that was opened for one");
    output->coming_bytes = gvn_binary_graph_bytes(graph);
    return gvn_output_fill(output, gvn_binary_graph_write, NULL, graph, error);
}

const char *gvn_output_path(const gvn_output *output) {
    return output ? output->path.characters : NULL;
}

const char *gvn_output_temporary_path(const gvn_output *output) {
    return output ? output->temporary.characters : NULL;
}

const gvn_output *gvn_output_ids(const gvn_output *output) {
    return output ? output->ids : NULL;
}

void gvn_output_close(gvn_output *output) {
    while (output) {
        gvn_output *ids = output->ids;
        gvn_text_release(&output->path);
        gvn_text_release(&output->target);
        gvn_text_release(&output->temporary);
        gvn_free(output);
        output = ids;
    }
}
