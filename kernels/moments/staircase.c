#include "kernels/moments/staircase.h"

static bool has_order(gvn_orders orders, int order) {
    return order == orders.highest ||
           (order < orders.highest && (order == 2 ? orders.second : orders.third));
}

gvn_staircase gvn_staircase_measure(int64_t variables, gvn_orders orders) {
    gvn_staircase stairs = {.variables = variables, .orders = orders};
    int column_order = orders.highest > 2 ? 2 : 1;
    stairs.column_count = gvn_multisets(variables, column_order);
    for (int order = 2; order <= orders.highest; order++) {
        stairs.starts[order] = stairs.entries;
        if (has_order(orders, order)) {
            stairs.entries += gvn_multisets(variables, order);
            stairs.row_count += gvn_multisets(variables, order - column_order);
        }
    }
    return stairs;
}

/* `indices` are those of the row's first entry, of which the column has the last `column_order`. */
static gvn_pair make_row(const gvn_staircase *stairs, int order, const int *indices,
                         int column_order) {
    int own = order - column_order, one = (int)stairs->variables;
    int64_t first_column = gvn_packed_place(one, column_order, indices + own);
    int64_t place = stairs->starts[order] + gvn_packed_place(one, order, indices);
    return (gvn_pair){own > 1 ? indices[0] : one, own > 0 ? indices[own - 1] : one, first_column,
                      place - first_column};
}

bool gvn_staircase_build(gvn_staircase *stairs, gvn_arena *arena) {
    if (!GVN_NEW(arena, stairs->rows, stairs->row_count + stairs->column_count))
        return false;
    stairs->columns = stairs->rows + stairs->row_count;
    gvn_pair *row = stairs->rows, *column = stairs->columns;
    int one = (int)stairs->variables;
    if (stairs->orders.highest == 2) {
        for (int j = 0; j < one; j++) {
            *row++ = make_row(stairs, 2, (const int[]){j, j}, 1);
            *column++ = (gvn_pair){.first = one, .second = j};
        }
        return true;
    }
    if (has_order(stairs->orders, 2))
        *row++ = make_row(stairs, 2, (const int[]){0, 0}, 2);
    for (int j = 0; j < one; j++) {
        if (has_order(stairs->orders, 3))
            *row++ = make_row(stairs, 3, (const int[]){j, j, j}, 2);
        for (int i = 0; i <= j && has_order(stairs->orders, 4); i++)
            *row++ = make_row(stairs, 4, (const int[]){i, j, j, j}, 2);
        for (int l = j; l < one; l++)
            *column++ = (gvn_pair){.first = j, .second = l};
    }
    return true;
}
