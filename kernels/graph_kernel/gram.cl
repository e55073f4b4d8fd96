/* Persistent work-groups draw pairs, the costliest first, and solve each from start to end. */
#include "kernels/common/group.cl"
#include "kernels/graph_kernel/pair.cl"
#include "kernels/graph_kernel/product.cl"
#include "kernels/graph_kernel/rules.h"

FUNCTION bool in_range(float value) {
    return value >= -GVN_RANGE_SLACK && value <= 1.0f + GVN_RANGE_SLACK;
}

/* Sets V and the weights of the inner product. Returns whether this lane's V were in range. */
FUNCTION bool compare_nodes(pair_state *pair, GLOBAL const float *constants) {
    bool valid = true;
    for (int column = own_column(); column < pair->tile_rows * TILE; column += TILE) {
        words_pointer right = node_at(pair->column_nodes, min(column, pair->column_count - 1));
        FOR_OWN_ROWS(pair) {
            words_pointer left = node_at(pair->row_nodes, row);
            float value = node_kernel(left + NODE_ITEM, right + NODE_ITEM, constants);
            valid = valid && in_range(value);
            value = column < pair->column_count ? fminf(fmaxf(value, 0.0f), 1.0f) : 0.0f;
            float degrees = bits_to_float(left[NODE_DEGREE]) * bits_to_float(right[NODE_DEGREE]);
            int index = unknown_at(pair, row, column / TILE, own_column());
            pair->direction[index] = value;
            pair->partial[index] = value >= GVN_LEAST_SIMILARITY ? degrees / value : 0.0f;
        }
    }
    group_barrier();
    FOR_OWN(pair) {
        pair->OWN(residual) = pair->OWN(similarity) = pair->direction[index];
        pair->OWN(weight) = pair->partial[index];
    }
    return valid;
}

OUTLINED bool edges_in_range(const pair_state *pair) {
    bool valid = true;
    for (int entry = pair->lane; entry < pair->entry_count; entry += GROUP_SIZE) {
        edge_item right = load_item(entry_at(pair, entry) + ENTRY_ITEM);
        for (int kind = 0; kind < pair->kind_count; kind++) {
            edge_item left = load_item(pair->kinds + (int64_t)kind * EDGE_WORDS);
            valid = valid && in_range(edge_kernel(left.words, right.words, pair->edge_constants));
        }
    }
    return valid;
}

/* The residual's squared norm: with the weights, and plain. */
typedef struct norms {
    float weighted, plain;
} norms;

FUNCTION norms measure_residual(team_state team, const pair_state *pair) {
    norms sums = {0.0f, 0.0f};
    FOR_OWN(pair) {
        float value = pair->OWN(residual);
        sums.weighted += pair->OWN(weight) * value * value;
        sums.plain += value * value;
    }
    sums.weighted = group_sum_float(team, sums.weighted);
    sums.plain = group_sum_float(team, sums.plain);
    return sums;
}

/* One step of conjugate gradients, or of plain iteration where those cannot be trusted. */
FUNCTION norms take_step(team_state team, pair_state *pair, norms before) {
    multiply(pair);
    float curvature = 0.0f;
    FOR_OWN(pair) {
        float direction = pair->direction[index];
        float change = direction - pair->OWN(similarity) * pair->product[index];
        pair->product[index] = change;
        curvature += pair->OWN(weight) * direction * change;
    }
    curvature = group_sum_float(team, curvature);
    bool conjugate = pair->conjugate && curvature > 0.0f && before.weighted > 0.0f;
    float length = conjugate ? before.weighted / curvature : 1.0f;
    FOR_OWN(pair) {
        pair->OWN(solution) += length * pair->direction[index];
        pair->OWN(residual) -= length * pair->product[index];
    }
    norms after = measure_residual(team, pair);
    float turn = conjugate ? after.weighted / before.weighted : 0.0f;
    FOR_OWN(pair) {
        pair->direction[index] = pair->OWN(residual) + turn * pair->direction[index];
    }
    return after;
}

/*
 * Solves (I - N) x = residual into `direction`, to a squared residual of `goal`, which is first set
 * from the tolerance if it is negative. Returns whether it got there.
 */
FUNCTION bool iterate(team_state team, pair_state *pair, const gram_arguments *arguments,
                      float *goal) {
    FOR_OWN(pair) {
        pair->OWN(solution) = 0.0f;
        pair->direction[index] = pair->OWN(residual);
    }
    norms left = measure_residual(team, pair);
    *goal = *goal < 0.0f ? left.plain * arguments->squared_goal / pair->hub_factor : *goal;
    for (int count = 0; left.plain > *goal && count < arguments->iteration_limit; count++)
        left = take_step(team, pair, left);
    FOR_OWN(pair) {
        pair->direction[index] = pair->OWN(solution) + pair->OWN(residual);
    }
    group_barrier();
    return left.plain <= *goal;
}

/* K for the x in `direction`. */
FUNCTION float total(team_state team, const pair_state *pair, bool *stiff) {
    long_sum sum = {0.0f, 0.0f};
    float largest = 0.0f;
    for (int column = own_column(); column < pair->column_count; column += TILE) {
        float start = bits_to_float(node_at(pair->column_nodes, column)[NODE_START]);
        FOR_OWN_ROWS(pair) {
            float value = pair->direction[unknown_at(pair, row, column / TILE, own_column())];
            add_term(&sum,
                     value * start * bits_to_float(node_at(pair->row_nodes, row)[NODE_START]));
            largest = fmaxf(largest, value);
        }
    }
    *stiff =
        group_sum_float(team, largest * pair->hub_factor > GVN_STIFF_VALUE ? 1.0f : 0.0f) > 0.0f;
    return group_sum_float(team, sum.value);
}

/* Adds the x in `direction` to those of earlier rounds, and finds their residual by rules.h. */
FUNCTION void find_exact_residual(pair_state *pair, const gram_arguments *arguments, bool first) {
    group_barrier();
    FOR_OWN(pair) {
        float earlier =
            first ? (float)arguments->lmin * pair->OWN(similarity) : pair->settled[index];
        pair->direction[index] = pair->settled[index] = earlier + pair->direction[index];
        pair->partial[index] = 0.0f;
    }
    group_barrier();
    apply_tiles(pair, 0, DIFFERENCES, pair->product);
    group_barrier();
    FOR_OWN(pair) {
        pair->partial[index] = pair->OWN(similarity);
    }
    group_barrier();
    for (int column = own_column(); column < pair->column_count; column += TILE)
        FOR_OWN_ROWS(pair) {
            int index = unknown_at(pair, row, column / TILE, own_column());
            bool walks = node_at(pair->row_nodes, row)[NODE_HAS_ARCS] &&
                         node_at(pair->column_nodes, column)[NODE_HAS_ARCS];
            float similarity = pair->partial[index];
            float slack = walks ? (1.0f - similarity) + similarity * arguments->leak : 1.0f;
            pair->product[index] =
                similarity * (1.0f + pair->product[index]) - slack * pair->direction[index];
        }
    group_barrier();
    FOR_OWN(pair) {
        pair->OWN(residual) = pair->product[index];
    }
}

FUNCTION float solve(team_state team, pair_state *pair, const gram_arguments *arguments) {
    if (arguments->lmin) {
        multiply(pair);
        FOR_OWN(pair) {
            pair->OWN(residual) *= pair->product[index];
        }
    }
    float goal = -1.0f, result = 0.0f;
    bool converged = true, going = true;
    for (int round = 0; going; round++) {
        if (round > 0)
            find_exact_residual(pair, arguments, round == 1);
        converged = iterate(team, pair, arguments, &goal);
        bool stiff;
        float change = total(team, pair, &stiff);
        result += change;
        going = round == 0 ? stiff && arguments->may_be_stiff
                           : fabsf(change) > GVN_SETTLED_CHANGE * result;
        converged = converged && !(going && round == GVN_MOST_REFINEMENTS);
        going = going && converged;
    }
    return converged && fabsf(result) <= FLT_MAX ? fmaxf(result, 0.0f) : GVN_NOT_CONVERGED;
}

FUNCTION void enter_pair(pair_state *pair, words_pointer words, GLOBAL const gram_graph *rows,
                         GLOBAL const gram_graph *columns) {
    pair->row_nodes = words + rows->nodes;
    pair->arc_offsets = words + rows->offsets;
    pair->arcs = words + rows->links;
    pair->kinds = words + rows->items;
    pair->row_count = rows->node_count;
    pair->kind_count = rows->item_count;
    pair->factored = rows->factored != 0;
    pair->column_nodes = words + columns->nodes;
    pair->tile_offsets = words + columns->offsets;
    pair->tiles = words + columns->links;
    pair->entries = words + columns->items;
    pair->column_count = columns->node_count;
    pair->entry_count = columns->item_count;
    pair->tile_rows = (pair->column_count + TILE - 1) / TILE;
    pair->unknown_count = pair->row_count * pair->tile_rows * TILE;
    pair->conjugate = rows->least_degree * columns->least_degree >= GVN_LEAST_DEGREES;
    pair->hub_factor = GVN_HUB_FACTOR(rows->most_arcs + columns->most_arcs);
}

FUNCTION gram_segment find_segment(GLOBAL const gram_segment *segments, int count, int ticket) {
    int low = 0, high = count - 1;
    while (low < high) {
        int middle = high - (high - low) / 2;
        bool reached = segments[middle].first_ticket <= ticket;
        low = reached ? middle : low;
        high = reached ? high : middle - 1;
    }
    return segments[low];
}

/* 512 lanes to a multiprocessor leave each 128 registers. */
RESIDENT_KERNEL(gram, 512 / GROUP_SIZE)
(INPUT(uint32_t, words), INPUT(gram_graph, rows), INPUT(gram_graph, columns),
 INPUT(float, constants), INPUT(gram_segment, segments), OUTPUT(int32_t, counter),
 OUTPUT(float, scratch), OUTPUT(float, results), ARGUMENTS(gram_arguments)) {
    BEGIN_KERNEL;
    BIND(words);
    BIND(rows);
    BIND(columns);
    BIND(constants);
    BIND(segments);
    BIND(counter);
    BIND(scratch);
    BIND(results);
    const gram_arguments settings = arguments;
    pair_state pair;
    pair.lane = group_lane();
    scratch += group_index() * settings.group_floats;
    pair.settled = scratch + SCRATCH_SETTLED * settings.vector_floats;
#if FITS
    LOCAL_ARRAY(float, vectors, LOCAL_VECTORS *OWN_UNKNOWNS *GROUP_SIZE);
    pair.direction = vectors;
    pair.product = vectors + OWN_UNKNOWNS * GROUP_SIZE;
    pair.partial = vectors + 2 * OWN_UNKNOWNS * GROUP_SIZE;
#else
    pair.direction = scratch + SCRATCH_DIRECTION * settings.vector_floats;
    pair.product = scratch + SCRATCH_PRODUCT * settings.vector_floats;
    pair.partial = scratch + SCRATCH_PARTIAL * settings.vector_floats;
    pair.solution = scratch + SCRATCH_SOLUTION * settings.vector_floats;
    pair.residual = scratch + SCRATCH_RESIDUAL * settings.vector_floats;
    pair.similarity = scratch + SCRATCH_SIMILARITY * settings.vector_floats;
    pair.weight = scratch + SCRATCH_WEIGHT * settings.vector_floats;
#endif
    UNROLL
    for (int index = 0; index < EDGE_CONSTANTS; index++)
        pair.edge_constants[index] = constants[NODE_CONSTANTS + index];
    for (int ticket = group_draw(team, counter); ticket < settings.ticket_count;
         ticket = group_draw(team, counter)) {
        gram_segment segment = find_segment(segments, settings.segment_count, ticket);
        int place = ticket - segment.first_ticket;
        enter_pair(&pair, words, rows + segment.row, columns + segment.first_column + place);
        float bad_nodes = group_sum_float(team, compare_nodes(&pair, constants) ? 0.0f : 1.0f);
        float bad_edges =
            group_sum_float(team, !settings.check_edges || edges_in_range(&pair) ? 0.0f : 1.0f);
        float result =
            bad_nodes > 0.0f ? GVN_NODE_KERNEL_OUT_OF_RANGE : GVN_EDGE_KERNEL_OUT_OF_RANGE;
        if (bad_nodes + bad_edges == 0.0f)
            result = solve(team, &pair, &settings);
        if (group_lane() == 0)
            results[segment.first_result + place] = result;
        group_barrier();
    }
}
