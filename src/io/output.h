/* What the writers of each kind of result need of an output. */
#ifndef GRAVANE_SRC_IO_OUTPUT_H
#define GRAVANE_SRC_IO_OUTPUT_H

#include "base/text.h"

#include <gravane/files.h>

#include <zlib.h>

typedef enum gvn_file_format {
    GVN_FORMAT_TEXT,
    GVN_FORMAT_NPY,
    GVN_FORMAT_CSV,
    GVN_FORMAT_WORD2VEC,
    GVN_FORMAT_GRAPH,
    GVN_FORMAT_TENSORS,
} gvn_file_format;

struct gvn_output {
    gvn_file_format format;
    bool compressed;
    gvn_text path;   /* As the caller gave it. */
    gvn_text target; /* With links followed, so that they stay links. */
    gvn_text temporary;
    gvn_output *ids;     /* The file that names the rows of a .npy. */
    size_t coming_bytes; /* The next fill has at least so many, for which room is set aside. */
};

/* Returns false with errno set if a write fails. */
typedef bool gvn_file_writer(gzFile file, const void *content);

/*
 * Writes the output, and with `ids_writer` its file of ids too. Neither takes its name until both
 * are whole.
 */
gvn_status gvn_output_fill(gvn_output *output, gvn_file_writer *writer, gvn_file_writer *ids_writer,
                           const void *content, gvn_error *error);

#endif
