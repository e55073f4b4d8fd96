#include "kernels/message_passing/cpu_strips.h"

#include "kernels/common/arithmetic.h"

/* A few strips fit the first cache, and later ones' rows arrive while one is evaluated. */
#define STRIP_FLOATS 1024
/* A strip of rows this narrow has more of them than the core can have on their way. */
#define NARROW 8
#define NARROW_AHEAD 48

/* The layout */

static void find_widths(gvn_strip_layout *layout) {
    const gvn_message_pass *pass = layout->pass;
    const gvn_expression *expression = &pass->expression;
    struct gvn_value_place *places = layout->places;
    for (int position = 0; position < expression->instruction_count; position++) {
        const gvn_instruction *instruction = &expression->instructions[position];
        const int a = instruction->a, b = instruction->b < 0 ? a : instruction->b;
        if (instruction->code == GVN_ARRAY)
            places[position].single = gvn_is_single(&layout->step->views[instruction->index]);
        else
            places[position].single = a < 0 || (places[a].single && places[b].single);
        if (a >= 0 && !instruction->uniform) {
            places[a].wide |= !places[position].single;
            places[b].wide |= !places[position].single;
        }
    }
    for (int output = 0; output < expression->output_count; output++)
        places[expression->outputs[output]].wide = 1;
}

/* `busy_until` has the last use of each strip. */
static int take_strip(gvn_strip_layout *layout, int *busy_until, int position, int last_use) {
    int strip = layout->pass->expression.output_count;
    while (strip < layout->count && busy_until[strip] > position)
        strip++;
    layout->count = GVN_MAX(layout->count, strip + 1);
    busy_until[strip] = last_use;
    return strip;
}

bool gvn_strips_lay_out(const gvn_step *step, gvn_arena *arena, gvn_strip_layout *layout) {
    const gvn_message_pass *pass = step->state;
    const gvn_expression *expression = &pass->expression;
    const int64_t width = gvn_step_width(step);
    const int64_t fitting = GVN_MIN(STRIP_FLOATS / width, step->side->positions);
    const int positions = (int)GVN_MAX(GVN_MIN(fitting, GVN_MOST_STRIP_POSITIONS), 1);
    /* A row is written in whole vectors, so the last one overhangs. */
    *layout = (gvn_strip_layout){
        step,
        pass,
        .positions = positions,
        .ahead = width <= NARROW ? NARROW_AHEAD : GVN_MAX(positions, positions_ahead(2 * width)),
        .count = expression->output_count,
        .vectors = gvn_divide_up(positions * width, GVN_LANES) + 1};
    gvn_cpu_prepare(step, &layout->job);
    int *busy_until;
    if (!GVN_NEW(arena, layout->places, expression->instruction_count) ||
        !GVN_NEW(arena, busy_until, 2 * expression->instruction_count + layout->count))
        return false;
    find_widths(layout);
    for (int position = 0; position < expression->instruction_count; position++) {
        const gvn_instruction *instruction = &expression->instructions[position];
        struct gvn_value_place *place = &layout->places[position];
        if (instruction->uniform && !instruction->handed_over)
            continue;
        /* A constant is written once, so no other value ever has its strip. */
        const int from = instruction->uniform ? -1 : position;
        const int until = instruction->uniform ? INT32_MAX : instruction->last_use;
        place->own = take_strip(layout, busy_until, from, until);
        if (instruction->uniform || !place->single)
            place->wide = place->own;
        else if (place->wide)
            place->wide = take_strip(layout, busy_until, from, until);
    }
    return true;
}

void gvn_strips_start(const gvn_strip_layout *layout, gvn_floats *strips) {
    const gvn_expression *expression = &layout->pass->expression;
    for (int position = 0; position < expression->instruction_count; position++) {
        const int strip = layout->places[position].own;
        if (expression->instructions[position].handed_over)
            for (int64_t index = 0; index < layout->vectors; index++)
                strips[strip * layout->vectors + index] =
                    gvn_splat(layout->pass->constants[position]);
    }
}

/* Evaluation */

/* Rows to copy, and the first `coming_count` of those that a later strip will. */
typedef struct gathering {
    operand array;
    const int32_t *rows, *coming;
    int count, coming_count;
} gathering;

GVN_INLINE void gather_as(gathering from, int64_t width, float *restrict target) {
    for (int index = 0; index < from.count; index++, target += width) {
        if (index < from.coming_count)
            prefetch_whole_row(from.array, from.coming[index], width);
        const float *row = row_of(from.array, from.rows[index]);
        int64_t column = 0;
        if (width == 1)
            target[column++] = *row;
        for (; column + GVN_LANES <= width; column += GVN_LANES)
            *(gvn_loose_floats *)(target + column) = *(const gvn_loose_floats *)(row + column);
        if (column < width)
            *(gvn_loose_floats *)(target + column) =
                gvn_load_short(row + column, (int)(width - column));
    }
}

/* Gives `width`, in a form from which the compiler knows its range, and so needs no inner loop. */
GVN_INLINE int64_t one_of_four(int least, int64_t width) {
    return least + ((width - least) & 3);
}

static void gather(const gvn_strip_layout *layout, int view, int64_t first, int count,
                   const int32_t *rows, float *target) {
    const gvn_step *step = layout->step;
    gathering from = {layout->job.arrays[view], rows, NULL, count, 0};
    int32_t in_order[GVN_MOST_STRIP_POSITIONS];
    if (step->views[view].by != GVN_BY_ROW && from.array.index) {
        const int64_t ahead = GVN_MIN(first + layout->ahead, step->side->positions);
        from.rows = from.array.index + first;
        from.coming = from.array.index + ahead;
        from.coming_count = (int)GVN_MIN(step->side->positions - ahead, count);
    } else if (step->views[view].by != GVN_BY_ROW) {
        for (int index = 0; index < count; index++)
            in_order[index] = (int32_t)(first + index);
        from.rows = in_order;
    }
    const int64_t width = gvn_is_single(&step->views[view]) ? 1 : layout->job.width;
    if (width == 1)
        gather_as(from, 1, target);
    else if (width <= 4)
        gather_as(from, one_of_four(1, width), target);
    else if (width <= NARROW)
        gather_as(from, one_of_four(5, width), target);
    else if (width == 16)
        gather_as(from, 16, target);
    else if (width == 32)
        gather_as(from, 32, target);
    else if (width == 64)
        gather_as(from, 64, target);
    else
        gather_as(from, width, target);
}

static void repeat(const float *values, int count, int64_t width, float *restrict target) {
    for (int index = 0; index < count; index++, target += width)
        for (int64_t column = 0; column < width; column += GVN_LANES)
            *(gvn_loose_floats *)(target + column) = gvn_splat(values[index]);
}

void gvn_strips_evaluate(const gvn_strip_layout *layout, gvn_floats *strips, int64_t first,
                         int count, const int32_t *rows) {
    const gvn_message_pass *pass = layout->pass;
    const gvn_expression *expression = &pass->expression;
    const struct gvn_value_place *places = layout->places;
    const int vectors[2] = {(int)gvn_divide_up(count * layout->job.width, GVN_LANES),
                            (int)gvn_divide_up(count, GVN_LANES)};
    for (int position = 0; position < expression->instruction_count; position++) {
        const gvn_instruction *instruction = &expression->instructions[position];
        if (instruction->uniform)
            continue;
        const struct gvn_value_place place = places[position];
        gvn_floats *results = strips + place.own * layout->vectors;
        if (instruction->code == GVN_ARRAY) {
            gather(layout, instruction->index, first, count, rows, (float *)results);
        } else {
            const struct gvn_value_place a = places[instruction->a];
            const struct gvn_value_place b = instruction->b < 0 ? a : places[instruction->b];
            gvn_calculate(expression, instruction,
                          strips + (place.single ? a.own : a.wide) * layout->vectors,
                          strips + (place.single ? b.own : b.wide) * layout->vectors,
                          vectors[place.single], results);
        }
        if (place.single && place.wide)
            repeat((float *)results, count, layout->job.width,
                   (float *)(strips + place.wide * layout->vectors));
    }
}
