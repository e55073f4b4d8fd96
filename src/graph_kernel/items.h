/* Binding a base kernel to the features of one or two sets, and writing their items. */
#ifndef GRAVANE_SRC_GRAPH_KERNEL_ITEMS_H
#define GRAVANE_SRC_GRAPH_KERNEL_ITEMS_H

#include "base/graphs.h"
#include "kernels/graph_kernel/ops.h"

/* The nodes, or the edges, of one set. */
typedef struct gvn_item_set {
    gvn_columns features;
    int64_t count;
} gvn_item_set;

/* How one input of an expression comes from a column. */
typedef struct gvn_input_source {
    const gvn_column *columns[2]; /* In each set; NULL in one without items. */
    double *centres;              /* For distances: what is taken from each component. */
    bool whole_doubles;           /* For equality: floats would confuse some values. */
} gvn_input_source;

typedef struct gvn_binding {
    const gvn_expression *expression;
    gvn_input_source *sources;
} gvn_binding;

/* Parses `text` and lays out its items. Values below `negligible` may be taken as 0. */
gvn_status gvn_bind_base_kernel(const char *text, const gvn_item_set sets[2], double negligible,
                                gvn_arena *arena, gvn_base_kernel *kernel, gvn_binding *binding,
                                gvn_error *error);

/* Fills zeroed `words` with one item of the first or second set. */
void gvn_write_item(const gvn_binding *binding, int set, int64_t item, uint32_t *words);

#endif
