/* Teams on NVIDIA's OpenCL, which has no subgroup extension but takes inline PTX. */

#define team_barrier() __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory")

FUNCTION uint32_t team_shuffle_uint(LOCAL uint32_t *team, uint32_t value, int lane) {
    uint32_t result;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;"
                     : "=r"(result)
                     : "r"(value), "r"(lane));
    return result;
}

FUNCTION uint32_t team_shuffle_xor_uint(LOCAL uint32_t *team, uint32_t value, int mask) {
    uint32_t result;
    __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;"
                     : "=r"(result)
                     : "r"(value), "r"(mask));
    return result;
}

FUNCTION uint64_t team_ballot(LOCAL uint32_t *team, bool vote) {
    uint32_t result;
    __asm__ volatile("{ .reg .pred vote; setp.ne.u32 vote, %1, 0;"
                     " vote.sync.ballot.b32 %0, vote, 0xffffffff; }"
                     : "=r"(result)
                     : "r"((uint32_t)vote));
    return result;
}

FUNCTION float add_unfused(float a, float b) {
    float sum;
    __asm__("add.rn.f32 %0, %1, %2;" : "=f"(sum) : "f"(a), "f"(b));
    return sum;
}
