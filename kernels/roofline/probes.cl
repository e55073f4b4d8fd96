#include "kernels/common/no_barriers.cl"
#include "kernels/roofline/arguments.h"

KERNEL(spin)(OUTPUT(float, array), ARGUMENTS(gvn_roofline_arguments)) {
    BEGIN_KERNEL;
    BIND(array);
    const REAL factor = (REAL)arguments.factor;
    REAL chains[GVN_ROOFLINE_CHAINS];
    UNROLL
    for (int chain = 0; chain < GVN_ROOFLINE_CHAINS; chain++)
        chains[chain] = (REAL)(chain + group_lane());
    const int rounds = (int)arguments.count;
    UNROLL_BY(8)
    for (int round = 0; round < rounds; round++) {
        UNROLL
        for (int chain = 0; chain < GVN_ROOFLINE_CHAINS; chain++)
            chains[chain] = chains[chain] * factor + (REAL)1;
    }
    REAL sum = 0;
    UNROLL
    for (int chain = 0; chain < GVN_ROOFLINE_CHAINS; chain++)
        sum += chains[chain];
    /* No compiler can tell that only the first lane's sum is ever kept. */
    if (sum > (REAL)FLT_MAX || (group_index() == 0 && group_lane() == 0))
        array[0] = (float)sum;
}

/* A word from each stream: enough loads in flight for a GPU, and for a CPU's prefetchers. */
KERNEL(sweep)(OUTPUT(float, array), ARGUMENTS(gvn_roofline_arguments)) {
    BEGIN_KERNEL;
    BIND(array);
    const int64_t length = arguments.count / GVN_ROOFLINE_STREAMS;
    GLOBAL float *own = array + group_index() * GROUP_SIZE + group_lane();
    if (group_index() >= length / GROUP_SIZE)
        return;
    const float factor = arguments.factor;
    float values[GVN_ROOFLINE_STREAMS];
    UNROLL
    for (int stream = 0; stream < GVN_ROOFLINE_STREAMS; stream++)
        values[stream] = factor != 0.0f ? own[stream * length] : 0.0f;
    UNROLL
    for (int stream = 0; stream < GVN_ROOFLINE_STREAMS; stream++)
        own[stream * length] = values[stream] * factor + 1.0f;
}
