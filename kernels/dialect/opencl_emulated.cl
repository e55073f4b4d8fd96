/*
 * Teams through local memory, for any OpenCL device. A work-group holds one team, so its barrier
 * serves. team[0] takes a result, and each lane has one word after it.
 */

#define team_barrier() group_barrier()
#define SHUFFLES_THROUGH_MEMORY

/* The next collective overwrites team[0] only after a barrier, which all reach after reading it. */
#define DEFINE_REDUCTION(name, type, combine, operation)                                           \
    FUNCTION type team_##name##_##type(LOCAL uint32_t *team, type value) {                         \
        team[1 + group_lane()] = as_uint(value);                                                   \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        if (group_lane() == 0) {                                                                   \
            type result = as_##type(team[1]);                                                      \
            for (int lane = 1; lane < TEAM_WIDTH; lane++)                                          \
                result = combine(result, as_##type(team[1 + lane]));                               \
            team[0] = as_uint(result);                                                             \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        return as_##type(team[0]);                                                                 \
    }

FUNCTION uint64_t team_ballot(LOCAL uint32_t *team, bool vote) {
    team[1 + group_lane()] = vote;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint64_t votes = 0;
    for (int lane = 0; lane < TEAM_WIDTH; lane++)
        votes |= (uint64_t)team[1 + lane] << lane;
    barrier(CLK_LOCAL_MEM_FENCE);
    return votes;
}

/*
 * Before version 7, PoCL copies the code after each barrier that a branch may skip, and then takes
 * quadratic time over the result: minutes for a solver. Calls are cheap to copy.
 */
#if defined(POCL_DEVICE_ADDRESS_BITS) && !defined(__OPTIMIZE__)
#define OUTLINED static __attribute__((noinline, minsize, unused))
#endif

/* Oclgrind cannot run the annotation that inlining leaves where a function returned a struct. */
#if defined(__SPIR__) && !defined(__OPTIMIZE__)
#undef FUNCTION
#define FUNCTION static __attribute__((unused))
#endif
