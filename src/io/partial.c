#include "src/io/partial.h"

#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "src/io/write_array.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "GVNBLOCK"
#define VERSION 1
#define JOURNAL_PATH "%s.gravane-blocks"
#define WRITTEN ((uint64_t)1 << 32)
/* Columns are turned into rows this many at a time, so that each cache line is read once. */
#define BAND 8

typedef struct heading {
    char magic[8];
    uint64_t version, fingerprint;
    int64_t side;
} heading;

struct gvn_partial {
    gvn_output *output;
    gvn_array matrix;
    gvn_text data_path, journal_path;
    int data, journal;
    char header[GVN_NPY_HEADER_BYTES];
    size_t header_bytes, bytes;
    gvn_array band;  /* Rows of one block, in the file's type. */
    bool disposable; /* The files are ours, and hold no block. */
};

static gvn_status fail(const gvn_partial *self, int cause, gvn_error *error) {
    return GVN_FAIL(error, GVN_ERROR_FILE, "cannot write %s: %s%s", self->output->path.characters,
                    strerror(cause),
                    self->disposable ? "" : "; its finished blocks are kept for another run");
}

static bool write_at(int descriptor, const void *source, size_t bytes, size_t offset) {
    for (size_t done = 0; done < bytes;) {
        ssize_t count =
            pwrite(descriptor, (const char *)source + done, bytes - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return false;
        done += (size_t)GVN_MAX(count, 0);
    }
    return true;
}

static bool read_at(int descriptor, void *target, size_t bytes, size_t offset) {
    return pread(descriptor, target, bytes, (off_t)offset) == (ssize_t)bytes;
}

bool gvn_partial_exists(const gvn_output *output) {
    gvn_text path = {0};
    gvn_text_append(&path, JOURNAL_PATH, output->target.characters);
    bool exists = path.failed || access(path.characters, F_OK) == 0;
    gvn_text_release(&path);
    return exists;
}

/* A private output stays private on its way. */
static gvn_status open_files(gvn_partial *self, gvn_error *error) {
    const char *target = self->output->target.characters;
    gvn_text_append(&self->data_path, "%s.gravane-partial", target);
    gvn_text_append(&self->journal_path, JOURNAL_PATH, target);
    if (self->data_path.failed || self->journal_path.failed)
        return GVN_OUT_OF_MEMORY(error);
    struct stat older;
    const bool replacing = stat(target, &older) == 0;
    const int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
    const mode_t mode = replacing ? 0600 : 0666;
    if ((self->journal = open(self->journal_path.characters, flags, mode)) >= 0) {
        /* Some cluster file systems have no locks. */
        if (flock(self->journal, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            return GVN_FAIL(error, GVN_ERROR_FILE, "another run is writing %s", target);
        self->data = open(self->data_path.characters, flags, mode);
    }
    if (self->data < 0)
        return GVN_FAIL(error, GVN_ERROR_FILE, "cannot write %s: %s",
                        (self->journal < 0 ? self->journal_path : self->data_path).characters,
                        strerror(errno));
    if (replacing)
        fchmod(self->data, (older.st_mode & 0777) | 0600);
    return GVN_OK;
}

/* Taking the room now turns a full disk into an error before the work. */
static int reserve(int descriptor, size_t bytes) {
#ifdef __linux__
    if (fallocate(descriptor, 0, 0, (off_t)bytes) != 0 && errno != EOPNOTSUPP)
        return errno;
#endif
    return ftruncate(descriptor, (off_t)bytes) == 0 ? 0 : errno;
}

static gvn_status start_or_resume(gvn_partial *self, heading *wanted, gvn_error *error) {
    heading found;
    const ssize_t count = pread(self->journal, &found, sizeof found, 0);
    if (count < 0) /* To start anew would throw away blocks that may well be whole. */
        return fail(self, errno, error);
    const bool readable =
        count == sizeof found && memcmp(found.magic, MAGIC, sizeof found.magic) == 0;
    if (readable && found.version > VERSION)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s has version %" PRIu64
                        ", and this Gravane reads %d; remove it to start anew",
                        self->journal_path.characters, found.version, VERSION);
    if (readable && found.fingerprint == wanted->fingerprint && found.side > 0 &&
        found.side <= GVN_LONGEST_BLOCK_SIDE) {
        wanted->side = found.side;
    } else {
        self->disposable = true;
        if (ftruncate(self->journal, 0) != 0 || ftruncate(self->data, 0) != 0 ||
            !write_at(self->journal, wanted, sizeof *wanted, 0))
            return fail(self, errno, error);
    }
    int cause = reserve(self->data, self->bytes);
    if (!cause && !write_at(self->data, (char[8]){0}, 8, 0))
        cause = errno;
    return cause ? fail(self, cause, error) : GVN_OK;
}

gvn_status gvn_partial_open(gvn_output *output, const gvn_array *matrix, uint64_t fingerprint,
                            int64_t *side, gvn_partial **partial, gvn_error *error) {
    gvn_partial *self = *partial = gvn_allocate(1, sizeof *self);
    if (!self)
        return GVN_OUT_OF_MEMORY(error);
    *self = (gvn_partial){output, *matrix, .data = -1, .journal = -1};
    const size_t size = gvn_type_size(matrix->type);
    self->header_bytes = gvn_npy_header(matrix, self->header);
    self->bytes = self->header_bytes + (size_t)matrix->shape[0] * (size_t)matrix->shape[1] * size;
    heading wanted = {.version = VERSION, fingerprint + size, *side};
    memcpy(wanted.magic, MAGIC, sizeof wanted.magic);
    GVN_TRY(open_files(self, error));
    GVN_TRY(start_or_resume(self, &wanted, error));
    *side = wanted.side;
    self->band = gvn_matrix(gvn_allocate(BAND * (size_t)*side, size), matrix->type, BAND, *side);
    return self->band.data ? GVN_OK : GVN_OUT_OF_MEMORY(error);
}

static size_t offset_of(const gvn_partial *self, int64_t row, int64_t column) {
    return self->header_bytes +
           (size_t)(row * self->matrix.shape[1] + column) * gvn_type_size(self->matrix.type);
}

static size_t entry_of(gvn_patch patch) {
    return sizeof(heading) + (size_t)patch.index * sizeof(uint64_t);
}

static gvn_patch mirror_of(gvn_patch patch) {
    return (gvn_patch){patch.index, patch.column, patch.row, patch.columns, patch.rows, false};
}

static bool read_rows(const gvn_partial *self, gvn_patch patch, uLong *checksum) {
    const size_t bytes = (size_t)patch.columns * gvn_type_size(self->matrix.type);
    for (int64_t row = patch.row; row < patch.row + patch.rows; row++) {
        if (!read_at(self->data, self->band.data, bytes, offset_of(self, row, patch.column)))
            return false;
        *checksum = crc32_z(*checksum, self->band.data, bytes);
    }
    return true;
}

bool gvn_partial_has(gvn_partial *self, gvn_patch patch) {
    uint64_t entry;
    uLong checksum = 0;
    return read_at(self->journal, &entry, sizeof entry, entry_of(patch)) && entry >= WRITTEN &&
           read_rows(self, patch, &checksum) &&
           (!patch.mirrored || read_rows(self, mirror_of(patch), &checksum)) &&
           entry == WRITTEN + checksum;
}

static bool write_rows(const gvn_partial *self, gvn_patch patch, const double *values,
                       int64_t row_stride, int64_t column_stride, uLong *checksum) {
    const gvn_array band = self->band;
    const size_t bytes = (size_t)patch.columns * gvn_type_size(band.type);
    for (int64_t top = 0; top < patch.rows; top += BAND) {
        const int64_t height = GVN_MIN(BAND, patch.rows - top);
        for (int64_t column = 0; column < patch.columns; column++)
            for (int64_t row = 0; row < height; row++)
                gvn_array_set(&band, row * patch.columns + column,
                              values[(top + row) * row_stride + column * column_stride]);
        *checksum = crc32_z(*checksum, band.data, (size_t)height * bytes);
        for (int64_t row = 0; row < height; row++)
            if (!write_at(self->data, (char *)band.data + (size_t)row * bytes, bytes,
                          offset_of(self, patch.row + top + row, patch.column)))
                return false;
    }
    return true;
}

gvn_status gvn_partial_put(gvn_partial *self, gvn_patch patch, const double *values,
                           gvn_error *error) {
    uLong checksum = 0;
    if (!write_rows(self, patch, values, patch.columns, 1, &checksum) ||
        (patch.mirrored &&
         !write_rows(self, mirror_of(patch), values, 1, patch.columns, &checksum)) ||
        !write_at(self->journal, &(uint64_t){WRITTEN + checksum}, sizeof(uint64_t),
                  entry_of(patch)))
        return fail(self, errno, error);
    self->disposable = false;
    return GVN_OK;
}

typedef struct text_source {
    const gvn_partial *partial;
    gvn_array row;
} text_source;

static bool print_rows(gzFile file, const void *content) {
    const text_source *source = content;
    const gvn_partial *self = source->partial;
    const size_t bytes = offset_of(self, 1, 0) - offset_of(self, 0, 0);
    for (int64_t row = 0; row < self->matrix.shape[0]; row++) {
        errno = EIO; /* A short read sets none. */
        if (!read_at(self->data, source->row.data, bytes, offset_of(self, row, 0)) ||
            !gvn_csv_write(file, &source->row))
            return false;
    }
    return true;
}

/* A row at a time, since a batch system may limit the address space too. */
static gvn_status write_as_text(const gvn_partial *self, gvn_error *error) {
    const gvn_array *matrix = &self->matrix;
    void *row = gvn_allocate((size_t)matrix->shape[1], gvn_type_size(matrix->type));
    if (!row)
        return GVN_OUT_OF_MEMORY(error);
    const text_source source = {self, gvn_matrix(row, matrix->type, 1, matrix->shape[1])};
    gvn_status status = gvn_output_fill(self->output, print_rows, NULL, &source, error);
    gvn_free(row);
    return status;
}

gvn_status gvn_partial_finish(gvn_partial *self, gvn_error *error) {
    if (self->output->format != GVN_FORMAT_NPY)
        GVN_TRY(write_as_text(self, error));
    else if (fsync(self->data) != 0 || !write_at(self->data, self->header, self->header_bytes, 0) ||
             fsync(self->data) != 0 ||
             rename(self->data_path.characters, self->output->target.characters) != 0)
        return fail(self, errno, error);
    self->disposable = true;
    return GVN_OK;
}

void gvn_partial_close(gvn_partial *self) {
    if (!self)
        return;
    if (self->disposable) {
        unlink(self->data_path.characters);
        unlink(self->journal_path.characters);
    }
    if (self->data >= 0)
        close(self->data);
    if (self->journal >= 0)
        close(self->journal);
    gvn_text_release(&self->data_path);
    gvn_text_release(&self->journal_path);
    gvn_free(self->band.data);
    gvn_free(self);
}
