/* What the steps' kernels share: their parameters, each lane's task, and access to its columns. */
#include "kernels/message_passing/formulas.h"

/* The positions whose loads are in flight together. */
#define BATCH 4

#define item_index() (group_index() * GROUP_SIZE + group_lane())

typedef struct whole_step {
    gvn_step_arguments arguments;
    GLOBAL const uint32_t *owners, *neighbours, *edges, *units;
    GLOBAL float *partials, *dots;
    GLOBAL const float *a, *b, *c, *addend, *bias;
    GLOBAL const float *weights, *row_scores, *neighbour_scores, *shifts, *means;
    GLOBAL const float *scales, *row_scales;
    GLOBAL float *out, *arg, *head_out, *means_out;
} whole_step;

#define TAKE(name)                                                                                 \
    BIND(name);                                                                                    \
    job.name = name

/* After the side and the scratch come the arrays, in the order of their roles. */
#define STEP_KERNEL(name, statement)                                                               \
    KERNEL(name)                                                                                   \
    (INPUT(uint32_t, owners), INPUT(uint32_t, neighbours), INPUT(uint32_t, edges),                 \
     INPUT(uint32_t, units), OUTPUT(float, partials), OUTPUT(float, dots), INPUT(float, a),        \
     INPUT(float, b), INPUT(float, c), OUTPUT(float, addend), INPUT(float, bias),                  \
     OUTPUT(float, out), OUTPUT(float, arg), INPUT(float, weights), INPUT(float, row_scores),      \
     INPUT(float, neighbour_scores), INPUT(float, shifts), INPUT(float, means),                    \
     OUTPUT(float, head_out), OUTPUT(float, means_out), INPUT(float, scales),                      \
     INPUT(float, row_scales), ARGUMENTS(gvn_step_arguments)) {                                    \
        BEGIN_KERNEL;                                                                              \
        whole_step job;                                                                            \
        job.arguments = arguments;                                                                 \
        TAKE(owners);                                                                              \
        TAKE(neighbours);                                                                          \
        TAKE(edges);                                                                               \
        TAKE(units);                                                                               \
        TAKE(partials);                                                                            \
        TAKE(dots);                                                                                \
        TAKE(a);                                                                                   \
        TAKE(b);                                                                                   \
        TAKE(c);                                                                                   \
        TAKE(addend);                                                                              \
        TAKE(bias);                                                                                \
        TAKE(out);                                                                                 \
        TAKE(arg);                                                                                 \
        TAKE(weights);                                                                             \
        TAKE(row_scores);                                                                          \
        TAKE(neighbour_scores);                                                                    \
        TAKE(shifts);                                                                              \
        TAKE(means);                                                                               \
        TAKE(head_out);                                                                            \
        TAKE(means_out);                                                                           \
        TAKE(scales);                                                                              \
        TAKE(row_scales);                                                                          \
        statement;                                                                                 \
    }

typedef struct quad {
    float at[4];
} quad;

FUNCTION quad quad_of(float value) {
    quad result = {{value, value, value, value}};
    return result;
}

/* The columns of a lane. */
typedef struct columns {
    int quad, head, first, count;
    bool wide;
} columns;

FUNCTION columns columns_of(const whole_step *job, int quad_number, bool wide) {
    int head_width = job->arguments.settings.head_width;
    columns own;
    own.quad = quad_number;
    own.head = (int)((uint32_t)quad_number / (uint32_t)job->arguments.head_quads);
    int within = 4 * (quad_number - own.head * job->arguments.head_quads);
    own.first = own.head * head_width + within;
    own.count = min(4, head_width - within);
    own.wide = wide;
    return own;
}

FUNCTION quad load_whole_quad(GLOBAL const float *address) {
    float4 four = load_float4(address);
    quad result = {{four.x, four.y, four.z, four.w}};
    return result;
}

FUNCTION void store_whole_quad(GLOBAL float *address, quad value) {
    store_float4(address, make_float4(value.at[0], value.at[1], value.at[2], value.at[3]));
}

/* Columns that the lane lacks read as 0. */
FUNCTION quad load_quad(GLOBAL const float *row, columns own) {
    if (own.wide)
        return load_whole_quad(row + own.first);
    quad result;
    UNROLL
    for (int i = 0; i < 4; i++)
        result.at[i] = i < own.count ? row[own.first + i] : 0.0F;
    return result;
}

FUNCTION void store_quad(GLOBAL float *row, columns own, quad value) {
    if (own.wide) {
        store_whole_quad(row + own.first, value);
        return;
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        if (i < own.count)
            row[own.first + i] = value.at[i];
}

/* The numbers that an array may be indexed by. */
typedef struct place {
    uint32_t row, neighbour, edge, position;
} place;

FUNCTION uint32_t index_at(int by, place here) {
    uint32_t own = by == GVN_BY_ROW ? here.row : here.position;
    return by == GVN_BY_NEIGHBOUR ? here.neighbour : by == GVN_BY_EDGE ? here.edge : own;
}

#define HAS(role) (job->arguments.by[role] != GVN_ABSENT)
#define USES(indexing) (job->arguments.indexings >> (indexing)&1)
#define ROW(name, role, row) (job->name + (row)*job->arguments.strides[role])
#define AT(name, role, here) ROW(name, role, index_at(job->arguments.by[role], here))

/* The weight times the scale. */
FUNCTION float weight_at(const whole_step *job, place here, int head) {
    float scale = HAS(GVN_SCALES) ? *AT(scales, GVN_SCALES, here) : 1.0F;
    return HAS(GVN_WEIGHTS) ? scale * AT(weights, GVN_WEIGHTS, here)[head] : scale;
}

/* A lane's piece, or its split, whose slots are then `begin` and `end`. No task has the row -1. */
typedef struct task {
    int row, begin, end, slot;
    int quad;
} task;

/* The pieces of long rows go first, since they take longest. */
FUNCTION task task_of(const whole_step *job, bool of_splits) {
    const gvn_step_arguments *arguments = &job->arguments;
    uint64_t item = (uint64_t)item_index(), unit = item / (uint32_t)arguments->slab_quads;
    uint64_t slab =
        arguments->slab_quads < arguments->quads ? unit / (uint64_t)arguments->units : 0;
    task own = {-1, 0, 0, -1, 0};
    if (item >= (uint64_t)(arguments->units * arguments->quads))
        return own;
    own.quad = (int)(item - (unit - slab) * (uint32_t)arguments->slab_quads);
    int64_t number = (int64_t)(unit - slab * (uint64_t)arguments->units);
    if (!of_splits)
        number += number < arguments->slots ? arguments->rows : -arguments->slots;
    uint4 fields = load_uint4(job->units + 4 * number);
    own.row = (int)fields.x;
    own.begin = (int)fields.y;
    own.end = (int)fields.z;
    own.slot = (int)fields.w;
    return own;
}

/* The neighbours and edges of BATCH positions, from a multiple of that. */
typedef struct batch {
    uint32_t neighbours[BATCH], edges[BATCH];
} batch;

FUNCTION void load_numbers(GLOBAL const uint32_t *array, int first, bool wanted,
                           uint32_t *numbers) {
    numbers[0] = numbers[1] = numbers[2] = numbers[3] = 0;
    if (wanted) {
        uint4 four = load_uint4(array + first);
        numbers[0] = four.x;
        numbers[1] = four.y;
        numbers[2] = four.z;
        numbers[3] = four.w;
    }
}

FUNCTION batch batch_at(const whole_step *job, task own, int first) {
    batch numbers;
    bool some = first < own.end;
    load_numbers(job->neighbours, first, some && USES(GVN_BY_NEIGHBOUR), numbers.neighbours);
    load_numbers(job->edges, first, some && USES(GVN_BY_EDGE), numbers.edges);
    return numbers;
}

FUNCTION bool in_piece(task own, int position) {
    return position >= own.begin && position < own.end;
}

FUNCTION place place_in(task own, const batch *numbers, int first, int i) {
    place here = {(uint32_t)own.row, numbers->neighbours[i], numbers->edges[i],
                  (uint32_t)(first + i)};
    return here;
}

/*
 * Has `load` give a value of `type` for each place `here` of a piece, and then `take` use it as
 * `found`, in order. A batch's loads, and the next one's numbers, are in flight together.
 */
#define EACH_POSITION(piece, type, load, take)                                                     \
    batch next = batch_at(job, piece, (piece).begin & -BATCH);                                     \
    for (int first = (piece).begin & -BATCH; first < (piece).end; first += BATCH) {                \
        batch numbers = next;                                                                      \
        type loaded[BATCH];                                                                        \
        UNROLL                                                                                     \
        for (int i = 0; i < BATCH; i++)                                                            \
            if (in_piece(piece, first + i)) {                                                      \
                place here = place_in(piece, &numbers, first, i);                                  \
                loaded[i] = load;                                                                  \
            }                                                                                      \
        next = batch_at(job, piece, first + BATCH);                                                \
        UNROLL                                                                                     \
        for (int i = 0; i < BATCH; i++)                                                            \
            if (in_piece(piece, first + i)) {                                                      \
                place here = place_in(piece, &numbers, first, i);                                  \
                type found = loaded[i];                                                            \
                take;                                                                              \
            }                                                                                      \
    }

/* Each of a lane's two partial quads, for a slot. */
FUNCTION GLOBAL float *partial_of(const whole_step *job, int slot, int quad_number, int which) {
    return job->partials +
           4 * ((which * job->arguments.slots + slot) * job->arguments.quads + quad_number);
}
