/* Collectives over a whole work-group. All its lanes reach them, and get the same bits. */
#ifndef GRAVANE_KERNELS_COMMON_GROUP_CL
#define GRAVANE_KERNELS_COMMON_GROUP_CL

FUNCTION float group_sum_float(team_state team, float value) {
    float sum = team_sum_float(team, value);
#if GROUP_TEAMS > 1
    if (team_lane() == 0)
        team[team_index()] = float_to_bits(sum);
    group_barrier();
    sum = 0.0f;
    UNROLL
    for (int i = 0; i < GROUP_TEAMS; i++)
        sum += bits_to_float(team[i]);
    group_barrier();
#endif
    return sum;
}

/* Takes the next number from a counter that starts at 0; the whole group gets it. */
FUNCTION int group_draw(team_state team, GLOBAL int32_t *counter) {
#if GROUP_TEAMS > 1
    if (group_lane() == 0)
        team[0] = (uint32_t)atomic_add(counter, 1);
    group_barrier();
    int drawn = (int)team[0];
    group_barrier();
    return drawn;
#else
    return team_draw(team, counter);
#endif
}

#endif
