#include "kernels/dialect/vector.h"
#include "kernels/roofline/arguments.h"
#include "kernels/roofline/ops.h"

/* Enough to hide the latency of every unit, and few enough for 16 registers. */
#define CHAINS (GVN_LANES == 16 ? 16 : 14)

#define DEFINE_SPIN(name, vector, scalar)                                                          \
    GVN_APART float name(int64_t rounds) {                                                         \
        vector chains[CHAINS], sum = {0};                                                          \
        const vector factor = sum + (scalar)GVN_ROOFLINE_FACTOR;                                   \
        GVN_UNROLL                                                                                 \
        for (int chain = 0; chain < CHAINS; chain++)                                               \
            chains[chain] = sum + (scalar)(chain + rounds % 2);                                    \
        for (int64_t round = 0; round < rounds; round++) {                                         \
            GVN_UNROLL                                                                             \
            for (int chain = 0; chain < CHAINS; chain++)                                           \
                chains[chain] = chains[chain] * factor + 1;                                        \
        }                                                                                          \
        GVN_UNROLL                                                                                 \
        for (int chain = 0; chain < CHAINS; chain++)                                               \
            sum += chains[chain];                                                                  \
        float total = 0;                                                                           \
        for (size_t lane = 0; lane < sizeof sum / sizeof sum[0]; lane++)                           \
            total += (float)sum[lane];                                                             \
        return total;                                                                              \
    }

DEFINE_SPIN(spin_floats, gvn_floats, float)
DEFINE_SPIN(spin_doubles, gvn_doubles, double)

static gvn_status spin(gvn_device *device, gvn_type type, int64_t rounds, const gvn_memory *array,
                       double *flops, gvn_error *error) {
    float sum = 0;
    int threads = 0;
#pragma omp parallel num_threads(device->threads) reduction(+ : sum, threads)
    {
        sum += type == GVN_FLOAT32 ? spin_floats(rounds) : spin_doubles(rounds);
        threads++;
    }
    *(float *)array->host = sum;
    const int lanes = type == GVN_FLOAT32 ? GVN_LANES : GVN_DOUBLE_LANES;
    *flops = 2.0 * CHAINS * lanes * threads * (double)rounds;
    return GVN_OK;
}

static gvn_status sweep(gvn_device *device, float factor, const gvn_memory *array,
                        gvn_error *error) {
    gvn_floats *values = array->host;
    const size_t length = array->bytes / sizeof *values / GVN_ROOFLINE_STREAMS;
#pragma omp parallel for num_threads(device->threads) schedule(static)
    for (size_t index = 0; index < length; index++)
        for (size_t stream = 0; stream < GVN_ROOFLINE_STREAMS; stream++) {
            gvn_floats *value = values + stream * length + index;
            *value = factor == 0 ? gvn_splat(1) : *value * factor + 1;
        }
    return GVN_OK;
}

const gvn_roofline_ops GVN_VARIANT_OF(gvn_roofline_cpu) = {spin, sweep};
