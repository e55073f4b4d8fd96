/* The steps of ops.h before and after the sums. */
#include "kernels/moments/arguments.h"

#define EACH_PLACE(count)                                                                          \
    for (int64_t place = group_index() * GROUP_SIZE + group_lane(); place < (count);               \
         place += group_count() * GROUP_SIZE)

FUNCTION double element(GLOBAL const float *field, int single, int64_t index) {
    return single ? (double)field[index] : ((GLOBAL const double *)field)[index];
}

FUNCTION gvn_survey join(gvn_survey a, gvn_survey b) {
    a.sum += b.sum;
    a.low = b.low < a.low ? b.low : a.low;
    a.high = b.high > a.high ? b.high : a.high;
    a.fault = max(a.fault, b.fault);
    return a;
}

/* Lanes form a rectangle of variables and samples, so that either layout is read in whole sectors.
 */
KERNEL(survey)(INPUT(float, field), OUTPUT(gvn_survey, surveys), ARGUMENTS(gvn_moment_arguments)) {
    BEGIN_KERNEL;
    BIND(field);
    BIND(surveys);
    LOCAL_ARRAY(gvn_survey, parts, GROUP_SIZE);
    const int together = GVN_SURVEYED_TOGETHER;
    gvn_blocking blocking = arguments.blocking;
    int64_t unit = group_index() / arguments.count;
    int64_t variable = group_index() % arguments.count * together + group_lane() % together;
    int64_t start = min(variable, blocking.variables - 1) * blocking.variable_stride;
    gvn_piece piece = gvn_unit_at(&blocking, arguments.batch, unit);
    gvn_survey own;
    own.origin = own.low = own.high = element(field, arguments.single_input, piece.start + start);
    own.sum = 0.0;
    own.fault = 0;
    for (int64_t sample = piece.begin + group_lane() / together; sample < piece.end;
         sample += GROUP_SIZE / together) {
        gvn_survey next = own;
        next.low = next.high = element(field, arguments.single_input,
                                       gvn_sample_at(&blocking, &piece, sample) + start);
        next.sum = next.low - own.origin;
        next.fault = next.low * 0.0 == 0.0 ? 0 : piece.end - sample;
        own = join(own, next);
    }
    parts[group_lane()] = own;
    group_barrier();
    if (group_lane() < together && variable < blocking.variables) {
        for (int lane = group_lane() + together; lane < GROUP_SIZE; lane += together)
            own = join(own, parts[lane]);
        surveys[unit * blocking.variables + variable] = own;
    }
}

KERNEL(pack)
(INPUT(float, field), INPUT(gvn_centre, centres), OUTPUT(double, packed),
 ARGUMENTS(gvn_moment_arguments)) {
    BEGIN_KERNEL;
    BIND(field);
    BIND(centres);
    BIND(packed);
    gvn_blocking blocking = arguments.blocking;
    int64_t unit = group_index() / arguments.count;
    int64_t first = group_index() % arguments.count * GVN_PACKED_TOGETHER;
    gvn_piece piece = gvn_unit_at(&blocking, arguments.batch, unit);
    int width = (int)blocking.variables + 1;
    int samples = (int)min(blocking.piece_samples - first, (int64_t)GVN_PACKED_TOGETHER);
    for (int place = group_lane(); place < samples * width; place += GROUP_SIZE) {
        int64_t sample = piece.begin + first + place / width;
        int variable = place % width;
        double value = sample < piece.end ? 1.0 : 0.0;
        if (sample < piece.end && variable < blocking.variables) {
            gvn_centre centre =
                centres[unit % arguments.batch.blocks * blocking.variables + variable];
            value = element(field, arguments.single_input,
                            gvn_sample_at(&blocking, &piece, sample) +
                                variable * blocking.variable_stride);
            value = (value - centre.origin - centre.mean) * centre.scale;
        }
        packed[(unit * blocking.piece_samples + first) * width + place] = value;
    }
}

KERNEL(form)
(INPUT(double, packed), INPUT(gvn_pair, pairs), OUTPUT(double, products),
 ARGUMENTS(gvn_moment_arguments)) {
    BEGIN_KERNEL;
    BIND(packed);
    BIND(pairs);
    BIND(products);
    int64_t count = arguments.rows + arguments.columns;
    EACH_PLACE(arguments.count) {
        GLOBAL const double *values = packed + place / count * (arguments.blocking.variables + 1);
        products[place] = values[pairs[place % count].first] * values[pairs[place % count].second];
    }
}

/* A group for each row. */
KERNEL(collect)
(INPUT(double, matrix), INPUT(gvn_pair, pairs), OUTPUT(double, sums),
 ARGUMENTS(gvn_moment_arguments)) {
    BEGIN_KERNEL;
    BIND(matrix);
    BIND(pairs);
    BIND(sums);
    gvn_pair row = pairs[group_index()];
    for (int64_t k = row.first_column + group_lane(); k < arguments.columns; k += GROUP_SIZE)
        sums[row.offset + k] = matrix[group_index() * arguments.columns + k];
}

KERNEL(fold)(OUTPUT(double, sums), ARGUMENTS(gvn_moment_arguments)) {
    BEGIN_KERNEL;
    BIND(sums);
    EACH_PLACE(arguments.count) {
        double total = sums[place];
        for (int64_t piece = 1; piece < arguments.batch.pieces; piece++)
            total += sums[piece * arguments.count + place];
        sums[place] = total;
    }
}

/* The sums of order 2 come first. */
FUNCTION double pair_sum(GLOBAL const double *sums, int64_t variables, int i, int j) {
    return sums[i * (2 * variables - i - 1) / 2 + j];
}

/* A group for each block and row. */
KERNEL(normalize_sums)
(INPUT(gvn_pair, pairs), OUTPUT(double, sums), ARGUMENTS(gvn_moment_arguments)) {
    BEGIN_KERNEL;
    BIND(pairs);
    BIND(sums);
    gvn_blocking blocking = arguments.blocking;
    int64_t block = group_index() / arguments.rows, d = blocking.variables;
    gvn_pair row = pairs[group_index() % arguments.rows];
    double share = 1.0 / (double)gvn_unit_at(&blocking, arguments.batch, block).block_samples;
    GLOBAL double *own = sums + block * arguments.entries;
    if (row.offset + row.first_column < arguments.tensor_start)
        return;
    for (int64_t at = row.first_column + group_lane(); at < arguments.columns; at += GROUP_SIZE) {
        double value = own[row.offset + at];
        if (arguments.cumulant) {
            int i = row.first, j = row.second;
            int k = pairs[arguments.rows + at].first, l = pairs[arguments.rows + at].second;
            value -= pair_sum(own, d, i, j) * share * pair_sum(own, d, k, l) +
                     pair_sum(own, d, i, k) * share * pair_sum(own, d, j, l) +
                     pair_sum(own, d, j, k) * share * pair_sum(own, d, i, l);
        }
        own[row.offset + at] = value * share;
    }
}

/* Turns a place in a full tensor into its `count` indices, rising. */
FUNCTION void sorted_indices(int64_t place, int64_t variables, int count, int *indices) {
    for (int i = 0; i < count; i++, place /= variables) {
        int index = (int)(place % variables), at = i;
        for (; at > 0 && indices[at - 1] > index; at--)
            indices[at] = indices[at - 1];
        indices[at] = index;
    }
}

KERNEL(store)(INPUT(double, sums), OUTPUT(float, output), ARGUMENTS(gvn_moment_arguments)) {
    BEGIN_KERNEL;
    BIND(sums);
    BIND(output);
    int64_t variables = arguments.blocking.variables;
    int64_t each = arguments.count / arguments.batch.blocks;
    EACH_PLACE(arguments.count) {
        int64_t block = place / each, entry = place % each;
        int64_t target = (arguments.batch.first_block + block) * arguments.output_strides[0];
        if (arguments.packed_output) {
            target += entry * arguments.output_strides[1];
        } else {
            int indices[4] = {0, 0, 0, 0};
            sorted_indices(entry, variables, arguments.order, indices);
            for (int axis = arguments.order; axis > 0; axis--, entry /= variables)
                target += entry % variables * arguments.output_strides[axis];
            entry = gvn_packed_place(variables, arguments.order, indices);
        }
        double value = sums[block * arguments.entries + arguments.tensor_start + entry];
        if (arguments.single_output)
            output[target] = (float)value;
        else
            ((GLOBAL double *)output)[target] = value;
    }
}
