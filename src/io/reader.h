/* What the readers of .npy arrays and of text tables share. */
#ifndef GRAVANE_SRC_IO_READER_H
#define GRAVANE_SRC_IO_READER_H

#include "base/memory.h"
#include "src/io/plain_rows.h"
#include "src/io/sheet.h"

#include <gravane/tables.h>

typedef struct gvn_npy_file {
    void *mapping;
    size_t bytes;
    const unsigned char *elements;
    char kind; /* NumPy's letter: f, i, u or b. */
    int size;
    bool big_endian;
    int64_t strides[GVN_MAX_RANK];
    int64_t position; /* Along the first axis. */
} gvn_npy_file;

typedef struct gvn_text_table {
    gvn_sheet sheet;
    char separator;
    /* Copies of the first lines, which decide the layout. Those from `next` on are still to read.
     */
    gvn_table_line *ahead;
    int ahead_count, next;
    gvn_table_line *comments; /* Among those. One may be a row, or the header. */
    int comment_count;
    gvn_table_column *columns;
    int64_t width;
    bool has_row_names;    /* In a first column that the header has no cell for. */
    int64_t doubtful_line; /* The first line, if it is taken as a row and might be a header. */
    int64_t total_line;    /* The latest row's line, if that row is labelled as a total. */
} gvn_text_table;

struct gvn_reader {
    const char *path;
    gvn_reader_info info;
    bool is_text;
    int threads; /* As in the options. */
    gvn_npy_file npy;
    gvn_text_table table;
    gvn_array piece; /* The latest, which has no type after a failure. */
    double *values;  /* A piece that was parsed or converted. */
    size_t capacity;
    gvn_arena arena;
};

/* With `has_tags`, a row may start with # or %, whether or not the file shows that. */
gvn_status gvn_reader_open_as(const char *path, gvn_first_row first_row, bool has_tags,
                              gvn_reader **reader, gvn_error *error);

gvn_status gvn_npy_open(gvn_reader *reader, gvn_error *error);
gvn_status gvn_npy_next(gvn_reader *reader, int64_t count, gvn_array *piece, gvn_error *error);
void gvn_npy_close(gvn_reader *reader);

/* The value of an IEEE 16-bit float. */
double gvn_from_half(uint64_t bits);

gvn_status gvn_text_table_open(gvn_reader *reader, gvn_first_row first_row, bool has_tags,
                               gvn_error *error);
gvn_status gvn_text_table_next(gvn_reader *reader, int64_t count, gvn_array *piece,
                               gvn_error *error);

/* Takes one row: its line, which has no text at the end of the file, and its numbers. */
gvn_status gvn_text_table_row(gvn_reader *reader, gvn_table_line *line, double *values,
                              gvn_error *error);

/* Fails if a comment that starts with a tag could as well be a row. */
gvn_status gvn_text_table_check_comment(const gvn_reader *reader, gvn_table_line line,
                                        gvn_error *error);

#endif
