/* The dialect on OpenCL C 1.2. One of the opencl_*.cl files follows, with the team operations. */

typedef char int8_t;
typedef uchar uint8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;

#define GLOBAL __global
#define LOCAL __local
#define RESTRICT restrict
#define FUNCTION static inline __attribute__((always_inline, unused))
#define LOCAL_ARRAY(type, name, count) __local type name[count] __attribute__((aligned(16), unused))

#if defined(DIALECT_SUBGROUPS) && defined(cl_intel_required_subgroup_size)
#define FIXED_TEAM_WIDTH __attribute__((intel_reqd_sub_group_size(TEAM_WIDTH)))
#else
#define FIXED_TEAM_WIDTH
#endif
#define KERNEL(name)                                                                               \
    __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) FIXED_TEAM_WIDTH void name
#define RESIDENT_KERNEL(name, groups) KERNEL(name)
#define BIND(name) name = (__global void *)((__global const char *)name + name##_offset)

#if defined(cl_intel_required_subgroup_size) && !defined(POCL_DEVICE_ADDRESS_BITS)
/* Unless it knows that an int holds the lane, Intel's vectoriser gathers neighbouring words. */
FUNCTION int group_lane(void) {
    const size_t lane = get_local_id(0);
    __builtin_assume(lane < GROUP_SIZE);
    return (int)lane;
}
#else
#define group_lane() ((int)get_local_id(0))
#endif
/* The offsets are 0 unless the back end has cut the launch into parts. */
#define group_index() ((int64_t)(get_global_offset(1) + get_group_id(0)))
#define group_count() ((int64_t)(get_global_offset(2) ? get_global_offset(2) : get_num_groups(0)))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define make_float4(x, y, z, w) ((float4)(x, y, z, w))
#define float_to_bits(value) as_uint((float)(value))
#define bits_to_float(bits) as_float((uint)(bits))
#define multiply_high(a, b) mul_hi((ulong)(a), (ulong)(b))
#define popcount32(bits) ((int)popcount((uint)(bits)))
#define popcount64(bits) ((int)popcount((ulong)(bits)))

FUNCTION int trailing_zeros32(uint32_t bits) {
    return popcount32(~bits & (bits - 1));
}

FUNCTION int trailing_zeros64(uint64_t bits) {
    return popcount64(~bits & (bits - 1));
}

#define expf exp
#define exp2f exp2
#define logf log
#define log1pf log1p
#define log2f log2
#define powf pow
#define tanhf tanh
#define erff erf
#define sqrtf sqrt
#define rsqrtf rsqrt
#define fmaf fma
#define fabsf fabs
#define fminf fmin
#define fmaxf fmax

#ifdef POCL_DEVICE_ADDRESS_BITS
/* PoCL's native_exp2 is a slow call. Adding 1.5 x 2^23 leaves a float's integer in its low bits. */
FUNCTION float fast_exp2f(float power) {
    power = power < -127.0f ? -127.0f : power > 128.0f ? 128.0f : power;
    const float rounded = power + 0x1.8p23f, x = (power - (rounded - 0x1.8p23f)) * 0.69314718f;
    const float tail = 1.0f / 24 + x * (1.0f / 120 + x * (1.0f / 720 + x * (1.0f / 5040)));
    return (1.0f + x * (1.0f + x * (0.5f + x * (1.0f / 6 + x * tail)))) *
           as_float((as_uint(rounded) + 127) << 23);
}
#else
#define fast_exp2f native_exp2
#endif
