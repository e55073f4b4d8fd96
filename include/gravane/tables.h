/* Reading tables and fields from files, a piece at a time. docs/moments.md gives the rules. */
#ifndef GRAVANE_TABLES_H
#define GRAVANE_TABLES_H

#include <gravane/core.h>

typedef enum gvn_first_row {
    GVN_FIRST_ROW_AUTO,
    GVN_FIRST_ROW_NAMES,
    GVN_FIRST_ROW_DATA,
} gvn_first_row;

typedef struct gvn_reader_options {
    size_t size;
    gvn_first_row first_row; /**< Of a text table. */
    int64_t threads;         /**< The most that may parse or copy; 0 for one for each core. */
} gvn_reader_options;

#define GVN_READER_OPTIONS_INIT                                                                    \
    { sizeof(gvn_reader_options), GVN_FIRST_ROW_AUTO, 0 }

/** Sets the defaults for languages without macros; `size` is that of the caller's struct. */
GVN_API void gvn_reader_options_init(gvn_reader_options *options, size_t size);

/** A file of numbers that is read along its first axis. One thread at a time may use it. */
typedef struct gvn_reader gvn_reader;

typedef struct gvn_reader_info {
    int rank;
    int64_t
        shape[GVN_MAX_RANK];  /**< The first extent of a text table is unknown, and given as -1. */
    const char *const *names; /**< One for each column that is read; NULL without a header. */
    const char *const *left_out; /**< The names of a text table's other columns, and then NULL. */
} gvn_reader_info;

/** Opens a NumPy array if `path` ends in ".npy", and else a text table. `options` may be NULL. */
GVN_API gvn_status gvn_reader_open(const char *path, const gvn_reader_options *options,
                                   gvn_reader **reader, gvn_error *error);

/** What the file holds. It is valid until the reader is closed. */
GVN_API const gvn_reader_info *gvn_reader_describe(const gvn_reader *reader);

/**
 * Gives a view of the next `count` rows or steps, or of as many as are left, which may be none. It
 * is float32 or float64, must not be written, and is valid until the next call.
 */
GVN_API gvn_status gvn_reader_next(gvn_reader *reader, int64_t count, gvn_array *piece,
                                   gvn_error *error);

/** Copies the latest piece into a float32 or float64 array of its shape, with the reader's threads.
 */
GVN_API gvn_status gvn_reader_copy(const gvn_reader *reader, const gvn_array *target,
                                   gvn_error *error);

/** Frees a reader. NULL is ignored. */
GVN_API void gvn_reader_close(gvn_reader *reader);

/** Receives a name, which is valid during the call. */
typedef void gvn_name_callback(void *data, const char *name);

/** Reads a list of names: one on each line, or all on one line like a table's header. */
GVN_API gvn_status gvn_names_read(const char *path, gvn_name_callback *found, void *data,
                                  gvn_error *error);

#endif
