/* The Khatri-Rao product for a type REAL. Neighbouring lanes write neighbouring elements. */
#include "kernels/common/no_barriers.cl"
#include "kernels/moments/khatri_rao_arguments.h"

KERNEL(khatri_rao)
(INPUT(REAL, a), INPUT(REAL, b), OUTPUT(REAL, product), ARGUMENTS(gvn_khatri_rao_arguments)) {
    BEGIN_KERNEL;
    BIND(a);
    BIND(b);
    BIND(product);
    for (int64_t place = group_index() * GROUP_SIZE + group_lane();
         place < arguments.rows * arguments.columns; place += group_count() * GROUP_SIZE) {
        int64_t row = arguments.rows_fastest ? place % arguments.rows : place / arguments.columns;
        int64_t column =
            arguments.rows_fastest ? place / arguments.rows : place % arguments.columns;
        int64_t i = (arguments.first_row + row) / arguments.b_rows;
        int64_t j = (arguments.first_row + row) % arguments.b_rows;
        product[row * arguments.product_strides[0] + column * arguments.product_strides[1]] =
            a[i * arguments.a_strides[0] + column * arguments.a_strides[1]] *
            b[j * arguments.b_strides[0] + column * arguments.b_strides[1]];
    }
}
