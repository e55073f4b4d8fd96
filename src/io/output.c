/* Files that appear whole or not at all. */
#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "src/io/tokens.h"
#include "src/io/write_array.h"

#include <gravane/files.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef struct format {
    const char *ending;
    const char *mode; /* For gzdopen: T writes the bytes as they are. */
    int highest_rank;
    bool (*write)(gzFile file, const gvn_array *array);
} format;

static const format formats[] = {
    {".npy", "wbT", GVN_MAX_RANK, gvn_npy_write},
    {".csv", "wbT", 2, gvn_csv_write},
    {".csv.gz", "wb1", 2, gvn_csv_write},
};

static const format text_format = {"", "wbT", 0, NULL};

/* An array in the output's format, or else text. */
typedef struct content {
    const gvn_array *array;
    const char *text;
    size_t length;
} content;

struct gvn_output {
    const format *format;
    gvn_text path;   /* As the caller gave it. */
    gvn_text target; /* With links followed, so that they stay links. */
    gvn_text temporary;
};

static gvn_status fail_to_write(const gvn_output *output, int cause, gvn_error *error) {
    return GVN_FAIL(error, GVN_ERROR_FILE, "cannot write %s: %s", output->path.characters,
                    strerror(cause ? cause : EIO));
}

static gvn_status choose_format(gvn_output *output, gvn_error *error) {
    for (size_t index = 0; index < GVN_COUNT_OF(formats); index++)
        if (gvn_span_ends_with(gvn_span_of(output->path.characters), formats[index].ending)) {
            output->format = &formats[index];
            return GVN_OK;
        }
    return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                    "cannot tell the format of the output '%s': end it in .npy, .csv or .csv.gz",
                    output->path.characters);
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

static gvn_status prepare(gvn_output *output, const char *path, gvn_error *error) {
    gvn_text_append(&output->path, "%s", path);
    if (output->path.failed)
        return GVN_OUT_OF_MEMORY(error);
    GVN_TRY(check_replaceable(output, error));
    if (!output->format)
        GVN_TRY(choose_format(output, error));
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

/* Without a format, the path chooses one. */
static gvn_status open_output(const char *path, const format *chosen, gvn_output **output,
                              gvn_error *error) {
    if (output)
        *output = NULL;
    if (!path || !output)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the path or the place for the output is missing");
    gvn_output *fresh = gvn_allocate(1, sizeof *fresh);
    if (!fresh)
        return GVN_OUT_OF_MEMORY(error);
    fresh->format = chosen;
    gvn_status status = prepare(fresh, path, error);
    if (status == GVN_OK)
        *output = fresh;
    else
        gvn_output_close(fresh);
    return status;
}

gvn_status gvn_output_open(const char *path, gvn_output **output, gvn_error *error) {
    return open_output(path, NULL, output, error);
}

gvn_status gvn_output_open_text(const char *path, gvn_output **output, gvn_error *error) {
    return open_output(path, &text_format, output, error);
}

static bool put_content(const format *chosen, gzFile file, content what) {
    return what.array ? chosen->write(file, what.array)
                      : gzfwrite(what.text, 1, what.length, file) == what.length;
}

/* Writes and closes the file; false with errno set on failure. */
static bool fill(const format *chosen, int descriptor, content what, bool durable) {
    gzFile file = gzdopen(descriptor, chosen->mode);
    if (!file) {
        close(descriptor);
        errno = ENOMEM;
        return false;
    }
    gzbuffer(file, 1 << 18);
    bool written = put_content(chosen, file, what) &&
                   (!durable || (gzflush(file, Z_FINISH) == Z_OK && fsync(descriptor) == 0));
    int cause = errno;
    bool closed = gzclose(file) == Z_OK;
    errno = written ? errno : cause;
    return written && closed;
}

static gvn_status check_array(const gvn_output *output, const gvn_array *array, gvn_error *error) {
    int64_t shape[GVN_MAX_RANK];
    for (int axis = 0; axis < GVN_MAX_RANK; axis++)
        shape[axis] = GVN_ANY_EXTENT;
    if (!output->format->write)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s takes text, not an array",
                        output->path.characters);
    if (array->rank < 1 || array->rank > output->format->highest_rank)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s takes an array of 1 to %d axes, not %d",
                        output->path.characters, output->format->highest_rank, array->rank);
    return gvn_host_array_check(array, "the array to write", array->rank, shape, error);
}

static gvn_status write_whole(gvn_output *output, content what, gvn_error *error) {
    struct stat older;
    bool replacing = stat(output->target.characters, &older) == 0;
    int descriptor = create_temporary(output, replacing ? 0600 : 0666);
    if (descriptor < 0)
        return fail_to_write(output, errno, error);
    if (replacing)
        fchmod(descriptor, older.st_mode & 0777);
    /* Waiting for the disk is worth it only where a crash could take an older file with it. */
    if (fill(output->format, descriptor, what, replacing) &&
        rename(output->temporary.characters, output->target.characters) == 0)
        return GVN_OK;
    int cause = errno;
    unlink(output->temporary.characters);
    return fail_to_write(output, cause, error);
}

gvn_status gvn_output_write(gvn_output *output, const gvn_array *array, gvn_error *error) {
    if (!output || !array)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the output or the array is missing");
    GVN_TRY(check_array(output, array, error));
    return write_whole(output, (content){.array = array}, error);
}

gvn_status gvn_output_write_text(gvn_output *output, const char *text, size_t length,
                                 gvn_error *error) {
    if (!output || !text)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the output or the text is missing");
    if (!gvn_output_takes_text(output))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s takes an array, not text",
                        output->path.characters);
    return write_whole(output, (content){.text = text, .length = length}, error);
}

bool gvn_output_takes_text(const gvn_output *output) {
    return output && output->format->write != gvn_npy_write;
}

const char *gvn_output_temporary_path(const gvn_output *output) {
    return output ? output->temporary.characters : NULL;
}

void gvn_output_close(gvn_output *output) {
    if (!output)
        return;
    gvn_text_release(&output->path);
    gvn_text_release(&output->target);
    gvn_text_release(&output->temporary);
    gvn_free(output);
}
