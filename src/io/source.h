/* A text file, plain or gzipped, read in chunks of whole lines that are known to be UTF-8. */
#ifndef GRAVANE_SRC_IO_SOURCE_H
#define GRAVANE_SRC_IO_SOURCE_H

#include "base/error.h"
#include "src/io/tokens.h"

#include <inttypes.h>
#include <zlib.h>

/* Of a line, and of a row or record of several. A small gzip file can hold an endless one. */
#define GVN_LONGEST_RECORD (128 << 20)
#define GVN_TOO_LONG "is longer than 128 MiB, which is the limit"

typedef struct gvn_source {
    const char *path;
    int64_t line;   /* The number of the latest line taken, from 1. */
    gvn_span chunk; /* The whole lines that are read and not yet taken. */
    gzFile file;
    char *buffer; /* It holds the chunk, and then the start of one more line. */
    size_t filled, capacity;
} gvn_source;

/* `path` must outlive the source. Close it even after a failure. */
gvn_status gvn_source_open(gvn_source *source, const char *path, gvn_error *error);
void gvn_source_close(gvn_source *source);

/* Takes a line, valid until the next call. At the end of the file, its `begin` is NULL. */
gvn_status gvn_source_line(gvn_source *source, gvn_span *line, gvn_error *error);

/* Likewise, passing over blank lines and comments. */
gvn_status gvn_source_data_line(gvn_source *source, gvn_span *line, gvn_error *error);

/* Has the latest line taken again. */
void gvn_source_give_back(gvn_source *source, gvn_span line);

/* Takes many whole lines, as they stand, valid until the next call; none at the end of the file. */
gvn_status gvn_source_chunk(gvn_source *source, gvn_span *chunk, gvn_error *error);

/* About how many bytes are not yet taken. It is 0 for a pipe or a gzipped file. */
int64_t gvn_source_bytes_left(const gvn_source *source);

/* Puts a file's name and a line number before the message of an error that is already set. */
void gvn_error_place(gvn_error *error, const char *path, int64_t line);

/* Fails with a message about a line of a file. */
#define GVN_FAIL_AT(error, path, line, ...)                                                        \
    (gvn_error_set(error, GVN_ERROR_INPUT, __VA_ARGS__), gvn_error_place(error, path, line),       \
     GVN_ERROR_INPUT)

/* Likewise, about the latest line that was taken. */
#define GVN_FAIL_HERE(error, source, ...)                                                          \
    GVN_FAIL_AT(error, (source)->path, (source)->line, __VA_ARGS__)

#endif
