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

/* What the caller knows of a text table, beyond what the file shows. */
typedef struct gvn_table_hints {
    gvn_first_row first_row;
    bool has_tags;               /* A row may start with # or %. */
    bool truths_are_numbers;     /* True is 1 and False is 0, in any letter case. */
    bool caller_judges_numbered; /* A top row that is numbered and unclear is then no error. */
} gvn_table_hints;

/* The first row of a table in which no header was found. */
typedef struct gvn_top_row {
    int64_t line;     /* 0 if there is a header, or the caller has said that there is none. */
    bool is_numbered; /* It is 0,1,2..., as pandas heads unnamed columns. */
    bool is_unclear;  /* The rows below give cause to think it a header. */
} gvn_top_row;

typedef struct gvn_text_table {
    gvn_table_hints hints;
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
    bool has_row_names; /* In a first column that the header has no cell for. */
    gvn_top_row top;
    int64_t total_line; /* The latest row's line, if that row is labelled as a total. */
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

gvn_status gvn_reader_open_as(const char *path, gvn_table_hints hints, gvn_reader **reader,
                              gvn_error *error);

gvn_status gvn_npy_open(gvn_reader *reader, gvn_error *error);
gvn_status gvn_npy_next(gvn_reader *reader, int64_t count, gvn_array *piece, gvn_error *error);
void gvn_npy_close(gvn_reader *reader);

/* The value of an IEEE 16-bit float. */
double gvn_from_half(uint64_t bits);

gvn_status gvn_text_table_open(gvn_reader *reader, gvn_table_hints hints, gvn_error *error);
gvn_status gvn_text_table_next(gvn_reader *reader, int64_t count, gvn_array *piece,
                               gvn_error *error);

/* Takes one row: its line, which has no text at the end of the file, and its numbers. */
gvn_status gvn_text_table_row(gvn_reader *reader, gvn_table_line *line, double *values,
                              gvn_error *error);

/* Like gvn_field_number, under the table's hints. */
bool gvn_text_table_number(const gvn_text_table *table, gvn_span cell, char separator,
                           double *value);

/* Asks whether the top row is a header. */
gvn_status gvn_text_table_refuse_top(const gvn_reader *reader, gvn_error *error);

/* Fails if a comment that starts with a tag could as well be a row. */
gvn_status gvn_text_table_check_comment(const gvn_reader *reader, gvn_table_line line,
                                        gvn_error *error);

#endif
