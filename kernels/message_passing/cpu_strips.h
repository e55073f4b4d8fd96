/*
 * A message's expression over a strip of consecutive positions, on the CPU. A value is packed, with
 * a float for each position and column. One that depends only on arrays of one column is *single*:
 * it has a float for each position, and is spread over the columns if a wider value needs it.
 */
#ifndef GRAVANE_KERNELS_MESSAGE_PASSING_CPU_STRIPS_H
#define GRAVANE_KERNELS_MESSAGE_PASSING_CPU_STRIPS_H

#include "kernels/message_passing/cpu.h"
#include "kernels/message_passing/message.h"

#define gvn_strips_lay_out GVN_VARIANT_OF(gvn_strips_lay_out)
#define gvn_strips_start GVN_VARIANT_OF(gvn_strips_start)
#define gvn_strips_evaluate GVN_VARIANT_OF(gvn_strips_evaluate)

#define GVN_MOST_STRIP_POSITIONS 256

/* Strips are reused once their values are dead, so that all stay in the first cache. */
typedef struct gvn_strip_layout {
    const gvn_step *step;
    const gvn_message_pass *pass;
    sweep job;
    int positions;   /* In a strip. */
    int ahead;       /* The positions between asking for a row and copying it. */
    int64_t vectors; /* The room of a strip. */
    int count;       /* Of strips, of which the first are the caller's: one for each output. */
    struct gvn_value_place {
        bool single;
        int own, wide; /* Its strip, and the one with every column; 0 if that is not needed. */
    } * places;
} gvn_strip_layout;

bool gvn_strips_lay_out(const gvn_step *step, gvn_arena *arena, gvn_strip_layout *layout);

/* Fills one thread's strips with the constants. */
void gvn_strips_start(const gvn_strip_layout *layout, gvn_floats *strips);

/* Evaluates `count` positions from `first`, whose rows are `rows`. */
void gvn_strips_evaluate(const gvn_strip_layout *layout, gvn_floats *strips, int64_t first,
                         int count, const int32_t *rows);

/* An output of that evaluation, with every column. */
GVN_INLINE const float *gvn_strips_output(const gvn_strip_layout *layout, const gvn_floats *strips,
                                          int output) {
    const int strip = layout->places[layout->pass->expression.outputs[output]].wide;
    return (const float *)(strips + strip * layout->vectors);
}

#endif
