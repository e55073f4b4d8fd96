/* The steps of ops.h, as launches of steps.cl. */
#include "kernels/common/launch.h"
#include "kernels/message_passing/ops.h"
#include "kernels/message_passing/steps.cl.h"

/* About the last cache of a large card, and the quads in one of its lines. */
#define CACHE_BYTES (32 << 20)
#define LINE_QUADS 8
#define MOST_DOT_LANES 8

enum {
    OWNERS,
    NEIGHBOURS,
    EDGES,
    UNITS,
    PARTIALS,
    DOTS,
    FIRST_ROLE
};

typedef struct launcher {
    gvn_device *device;
    gvn_step_arguments arguments;
    gvn_address addresses[FIRST_ROLE + GVN_ROLES];
} launcher;

static launcher launcher_for(gvn_device *device, const gvn_step *step) {
    const gvn_side *side = step->side;
    int32_t quads = (int32_t)gvn_step_quads(step);
    launcher self = {device,
                     {.rows = side->rows,
                      .slots = side->slot_count,
                      .settings = step->settings,
                      .quads = quads,
                      .head_quads = quads / step->settings.heads,
                      .slab_quads = quads,
                      .wide = step->settings.head_width % 4 == 0},
                     {side->owners, side->neighbours, side->edges, side->pieces}};
    gvn_step_arguments *arguments = &self.arguments;
    for (int role = 0; role < GVN_ROLES; role++) {
        const gvn_view *view = &step->views[role];
        self.addresses[FIRST_ROLE + role] = view->dense.address;
        arguments->strides[role] = view->dense.stride;
        arguments->by[role] = view->by;
        arguments->indexings |= 1 << view->by;
        if (view->by && view->span == GVN_SPAN_FEATURES)
            arguments->wide &= gvn_is_wide(view->dense);
    }
    if (step->views[GVN_ARG].by || step->settings.drop_below > 0)
        arguments->indexings |= 1 << GVN_BY_EDGE;
    return self;
}

static gvn_status launch(launcher *self, const char *name, int64_t units, int64_t lanes_each,
                         gvn_error *error) {
    self->arguments.units = units;
    return gvn_launch_lanes(self->device, steps_source, name, units * lanes_each,
                            GVN_LAUNCH_WITH(self->addresses, self->arguments), error);
}

/* The quads that a launch takes at a time, so that those columns of all neighbours stay cached. */
static int32_t slab_quads(const gvn_step *step, int32_t quads) {
    int64_t quad_bytes = 16 * step->side->neighbour_count;
    if (step->views[GVN_A].by == GVN_BY_EDGE || quad_bytes * LINE_QUADS > CACHE_BYTES)
        return quads;
    while (quads % (2 * LINE_QUADS) == 0 && quads * quad_bytes > CACHE_BYTES)
        quads /= 2;
    return quads;
}

/* Runs the pieces, and then combines those of long rows. */
static gvn_status sweep(launcher *self, const gvn_step *step, const char *of_pieces,
                        const char *of_splits, gvn_error *error) {
    const gvn_side *side = step->side;
    int32_t quads = self->arguments.quads;
    self->addresses[PARTIALS] = step->scratch;
    self->arguments.slab_quads = slab_quads(step, quads);
    GVN_TRY(launch(self, of_pieces, side->piece_count, quads, error));
    self->addresses[UNITS] = side->splits;
    return launch(self, of_splits, side->split_count, quads, error);
}

static const char *fold_kernel(const gvn_step_arguments *arguments) {
    int formula = arguments->settings.formula, combination = arguments->settings.combination;
    bool plain = arguments->wide && !arguments->by[GVN_WEIGHTS] && !arguments->by[GVN_SCALES];
    if (formula == GVN_WEIGHTED && combination == GVN_ADDING)
        return plain ? "fold_plain_sums" : "fold_sums";
    if (combination == GVN_LEAST || combination == GVN_GREATEST)
        return "fold_extremes";
    if (formula == GVN_IS_EXTREME)
        return "fold_ties";
    return formula == GVN_THROUGH_EXTREME ? "fold_through_extremes" : "fold_others";
}

static gvn_status fold(gvn_device *device, const gvn_step *step, gvn_error *error) {
    launcher self = launcher_for(device, step);
    return sweep(&self, step, fold_kernel(&self.arguments), "fold_splits", error);
}

static gvn_status map(gvn_device *device, const gvn_step *step, gvn_error *error) {
    launcher self = launcher_for(device, step);
    gvn_step_arguments *arguments = &self.arguments;
    if (!step->views[GVN_HEAD_OUT].by)
        return launch(&self, "map_quads", step->side->positions, arguments->quads, error);
    arguments->dot_lanes = 1;
    const int most = GVN_MIN(gvn_widest_crew(&device->capabilities), MOST_DOT_LANES);
    while (arguments->dot_lanes < GVN_MIN(arguments->head_quads, most))
        arguments->dot_lanes *= 2;
    return launch(&self, "map_heads", step->side->positions,
                  (int64_t)step->settings.heads * arguments->dot_lanes, error);
}

static gvn_status attend(gvn_device *device, const gvn_step *step, gvn_error *error) {
    static const char *const kernels[] = {"attend_forward", "attend_to_targets",
                                          "attend_to_sources"};
    launcher self = launcher_for(device, step);
    int64_t rows = step->settings.pass == GVN_ATTENTION_FORWARD ? 0 : step->side->rows;
    self.addresses[DOTS] = step->scratch;
    self.addresses[DOTS].offset += gvn_step_scratch(step, 0, step->side->slot_count);
    GVN_TRY(sweep(&self, step, kernels[step->settings.pass], "attend_splits", error));
    return launch(&self, "attend_heads", rows, step->settings.heads, error);
}

const gvn_step_ops gvn_steps_gpu = {.run = {fold, map, attend}};
