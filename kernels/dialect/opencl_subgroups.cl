/* Teams as subgroups, on Intel and AMD. */

#if defined(cl_khr_subgroups) && __OPENCL_C_VERSION__ >= 200
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

#define team_barrier() sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define DEFINE_REDUCTION(name, type, combine, operation)                                           \
    FUNCTION type team_##name##_##type(LOCAL uint32_t *team, type value) {                         \
        return sub_group_reduce_##operation(value);                                                \
    }

#if defined(__AMDGCN__)

FUNCTION uint32_t team_shuffle_uint(LOCAL uint32_t *team, uint32_t value, int lane) {
    return (uint32_t)__builtin_amdgcn_ds_bpermute(lane * 4, (int)value);
}

FUNCTION uint64_t team_ballot(LOCAL uint32_t *team, bool vote) {
    const int not_equal = 33;
    return __builtin_amdgcn_uicmp((uint32_t)vote, 0u, not_equal);
}

#else

#if defined(cl_intel_subgroups)
#define team_shuffle_uint(team, value, lane) intel_sub_group_shuffle((uint)(value), (uint)(lane))
#else
#define SHUFFLES_THROUGH_MEMORY
#endif

FUNCTION uint64_t team_ballot(LOCAL uint32_t *team, bool vote) {
#if TEAM_WIDTH > 32
    return sub_group_reduce_add((ulong)vote << get_sub_group_local_id());
#else
    return sub_group_reduce_add((uint)vote << get_sub_group_local_id());
#endif
}

#endif
