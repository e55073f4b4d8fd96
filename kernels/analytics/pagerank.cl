/* The kernels of PageRank, which are compiled together. */
#include "kernels/analytics/product.cl"
#include "kernels/analytics/walks.cl"

KERNEL(update)
(OUTPUT(uint64_t, sums), INPUT(uint64_t, factors), INPUT(uint64_t, restarts),
 OUTPUT(uint64_t, scores), OUTPUT(uint64_t, shares), OUTPUT(uint64_t, steps),
 OUTPUT(ledger_entry, ledger), ARGUMENTS(update_arguments)) {
    BEGIN_KERNEL;
    BIND(sums);
    BIND(factors);
    BIND(restarts);
    BIND(scores);
    BIND(shares);
    BIND(steps);
    BIND(ledger);
    LOCAL_ARRAY(uint64_t, words, 2 * GROUP_SIZE);
    if (ledger[0].change <= arguments.enough)
        return;
    const uint64_t restarting = gvn_restarting(arguments, ledger[0].linked);
    uint64_t change = 0, linked = 0;
    for (int64_t vertex = launch_lane(); vertex < arguments.vertex_count;
         vertex += launch_lanes()) {
        const uint64_t restart = arguments.uniform != 0 ? arguments.uniform : restarts[vertex];
        uint64_t score = sums[vertex] + multiply_high(restarting, restart);
        const uint64_t old = scores[vertex], factor = factors[vertex];
        change += score > old ? score - old : old - score;
        if (arguments.momentum != 0) {
            score = gvn_overshoot(arguments, restarting, score, old - steps[vertex]);
            steps[vertex] = score - old;
        }
        linked += factor > arguments.exponent_mask ? score : 0;
        sums[vertex] = 0;
        scores[vertex] = score;
        shares[vertex] = gvn_share(score, factor, arguments.exponent_mask);
    }
    group_add_wide(team, &ledger[1].change, change, words);
    group_add_wide(team, &ledger[1].linked, linked, words + GROUP_SIZE);
}
