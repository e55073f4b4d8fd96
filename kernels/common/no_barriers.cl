/*
 * For a text that needs no barrier, which any driver may then optimise. Its lanes meet only in
 * crews: up to WIDEST_CREW neighbours in a team, which shuffle by a mask or take a maximum.
 */
#ifndef WITHOUT_BARRIERS
#define WITHOUT_BARRIERS

#define REFUSED a_text_without_barriers_cannot_use_this
#undef group_barrier
#undef team_barrier
#define group_barrier() REFUSED
#define team_barrier() REFUSED

#if WIDEST_CREW == 1
#undef team_shuffle_uint
#undef team_shuffle_xor_uint
#define team_shuffle_xor_uint(team, value, mask) ((uint32_t)(value))
#define team_max_int(team, value) (value)
/* Here each of the other collectives may have a barrier. */
#define team_shuffle_uint REFUSED
#define team_ballot REFUSED
#define team_sum_int REFUSED
#define team_sum_float REFUSED
#define team_max_float REFUSED
#define team_scan_int REFUSED
#define team_scan_float REFUSED
#define team_draw REFUSED
#endif

#endif
