/* The life of a plan. Its arrays are one block, laid out alike on the host and on a GPU. */
#include "src/message_passing/plan.h"

#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "kernels/message_passing/sorting.h"

#include <inttypes.h>

struct gvn_plan {
    gvn_context *context;
    gvn_edge_form form;
    int64_t edges;
    size_t sorted_bytes; /* The start of the block: all but the schedules. */
    /* It has one copy or both. The context's lock guards them. */
    gvn_memory host;
    gvn_plan_arrays on_host;
    gvn_device *device;
    gvn_memory *memory;
    gvn_plan_arrays on_device;
};

static gvn_address take(gvn_address *next, int64_t count, size_t size) {
    gvn_address taken = *next;
    next->offset += (size_t)gvn_round_up(count * (int64_t)size, GVN_ALIGNMENT);
    return taken;
}

static void lay_out_sorted(const gvn_plan *plan, gvn_address *next, gvn_plan_arrays *arrays) {
    const int64_t sources = plan->form.sources, targets = plan->form.targets, edges = plan->edges;
    const size_t word = sizeof(int32_t);
    gvn_side *given = &arrays->as_given, *in = &arrays->by_target, *out = &arrays->by_source;
    *arrays = (gvn_plan_arrays){0};
    *given = *in = (gvn_side){.rows = targets, .neighbour_count = sources, .positions = edges};
    *out = (gvn_side){.rows = sources, .neighbour_count = targets, .positions = edges};
    given->neighbours = take(next, edges + 1, word);
    given->owners = take(next, edges, word);
    in->starts = take(next, targets + 1, word);
    in->owners = take(next, edges, word);
    in->edges = take(next, edges, word);
    bool index = plan->form.index;
    in->neighbours = index ? in->edges : take(next, edges, word);
    out->starts = index ? given->neighbours : take(next, sources + 1, word);
    out->edges = index ? given->neighbours : take(next, edges, word);
    out->neighbours = index ? given->owners : take(next, edges, word);
    arrays->inverse_degrees = take(next, targets, sizeof(float));
    if (plan->form.self_loops)
        arrays->origins = take(next, edges, word);
    take(next, GVN_READ_AHEAD, word);
}

/* Points the arrays into `memory`, which may be NULL, and returns the size of the block. */
static size_t lay_out(gvn_plan *plan, const gvn_sorting_ops *ops, const gvn_memory *memory,
                      gvn_plan_arrays *arrays) {
    gvn_address next = gvn_at(memory, 0);
    lay_out_sorted(plan, &next, arrays);
    plan->sorted_bytes = next.offset;
    gvn_side *const sides[] = {&arrays->by_target, &arrays->by_source};
    for (size_t i = 0; i < GVN_COUNT_OF(sides); i++) {
        gvn_schedule_size size = ops->measure(sides[i]->rows, sides[i]->positions);
        sides[i]->pieces = take(&next, size.pieces, sizeof(gvn_piece));
        sides[i]->splits = take(&next, size.splits, sizeof(gvn_split));
    }
    return next.offset;
}

static size_t device_bytes(gvn_plan *plan) {
    return gvn_nearby_size(lay_out(plan, &gvn_sorting_gpu, NULL, &(gvn_plan_arrays){0}));
}

static gvn_status schedule(const gvn_sorting_ops *ops, gvn_device *device, gvn_plan_arrays *arrays,
                           gvn_error *error) {
    GVN_TRY(ops->schedule(device, &arrays->by_target, error));
    GVN_TRY(ops->schedule(device, &arrays->by_source, error));
    arrays->by_target.skewed_neighbours = arrays->by_source.skewed_rows;
    arrays->by_source.skewed_neighbours = arrays->by_target.skewed_rows;
    return GVN_OK;
}

/* Makes the host's copy: by sorting the given edges or, without any, from the GPU's. */
static gvn_status fill_host(gvn_plan *plan, gvn_device *device, const gvn_given_edges *given,
                            gvn_error *error) {
    plan->host.bytes = lay_out(plan, &gvn_sorting_host, &plan->host, &plan->on_host);
    if (!gvn_reserve(&plan->host.host, &(size_t){0}, plan->host.bytes, 1))
        return GVN_OUT_OF_MEMORY(error);
    gvn_prefer_large_pages(plan->host.host, plan->host.bytes);
    gvn_status status = given ? gvn_sorting_host.sort(device, given, &plan->on_host, error)
                              : gvn_device_get(device, plan->host.host, gvn_at(plan->memory, 0),
                                               plan->sorted_bytes, error);
    if (status == GVN_OK)
        status = schedule(&gvn_sorting_host, NULL, &plan->on_host, error);
    if (status != GVN_OK) {
        gvn_free(plan->host.host);
        plan->host.host = NULL;
    }
    return status;
}

/* Makes a GPU's copy: by sorting the given edges or, without any, from the host's. */
static gvn_status fill_device(gvn_plan *plan, gvn_device *device, const gvn_given_edges *given,
                              gvn_error *error) {
    gvn_memory *memory;
    GVN_TRY(gvn_device_allocate(device, GVN_MEMORY_DEVICE, device_bytes(plan), &memory, error));
    lay_out(plan, &gvn_sorting_gpu, memory, &plan->on_device);
    if (given)
        GVN_TRY(gvn_sorting_gpu.sort(device, given, &plan->on_device, error));
    else
        GVN_TRY(
            gvn_device_put(device, gvn_at(memory, 0), plan->host.host, plan->sorted_bytes, error));
    GVN_TRY(schedule(&gvn_sorting_gpu, device, &plan->on_device, error));
    gvn_device_keep(memory);
    plan->device = device;
    plan->memory = memory;
    return GVN_OK;
}

gvn_status gvn_plan_on_host(gvn_plan *plan, const gvn_plan_arrays **arrays, gvn_error *error) {
    *arrays = &plan->on_host;
    return plan->host.host ? GVN_OK : fill_host(plan, plan->device, NULL, error);
}

static gvn_status leave_device(gvn_plan *plan, gvn_error *error) {
    const gvn_plan_arrays *unused;
    GVN_TRY(gvn_plan_on_host(plan, &unused, error));
    gvn_device_free(plan->device, plan->memory);
    plan->device = NULL;
    plan->memory = NULL;
    return GVN_OK;
}

gvn_status gvn_plan_on(gvn_plan *plan, gvn_device *device, const gvn_plan_arrays **arrays,
                       gvn_error *error) {
    if (!gvn_device_runs_kernels(device))
        return gvn_plan_on_host(plan, arrays, error);
    *arrays = &plan->on_device;
    if (plan->device == device)
        return GVN_OK;
    GVN_TRY(leave_device(plan, error));
    return fill_device(plan, device, NULL, error);
}

gvn_status gvn_plan_near(gvn_plan *plan, gvn_device *device, const gvn_plan_arrays **arrays,
                         gvn_error *error) {
    if (gvn_device_runs_kernels(device) && plan->device != device &&
        device_bytes(plan) >
            GVN_MIN(gvn_device_spare_memory(device) / 2, device->capabilities.largest_allocation))
        return gvn_plan_on_host(plan, arrays, error);
    return gvn_plan_on(plan, device, arrays, error);
}

gvn_status gvn_plan_make_room(gvn_plan *plan, gvn_error *error) {
    bool crowds = plan->device && plan->memory->bytes > plan->device->memory_limit / 2;
    return crowds ? leave_device(plan, error) : GVN_OK;
}

static gvn_status read_end(gvn_device *device, const gvn_given_edges *given, int64_t place,
                           int64_t *number, gvn_error *error) {
    const gvn_edge_form *form = &given->form;
    if (given->first.memory->host) {
        *number = gvn_given_number(gvn_host_pointer(given->first), form->wide, place);
        return GVN_OK;
    }
    int32_t narrow;
    size_t size = form->wide ? sizeof *number : sizeof narrow;
    gvn_address address = gvn_at(given->first.memory, given->first.offset + (size_t)place * size);
    GVN_TRY(gvn_device_get(device, form->wide ? (void *)number : &narrow, address, size, error));
    if (!form->wide)
        *number = narrow;
    return GVN_OK;
}

static gvn_status refuse_edge(gvn_device *device, const gvn_given_edges *given, int64_t edge,
                              gvn_error *error) {
    const gvn_edge_form *form = &given->form;
    int64_t source, target;
    GVN_TRY(read_end(device, given, edge * form->stride, &source, error));
    GVN_TRY(read_end(device, given, edge * form->stride + form->to_target, &target, error));
    if (form->index)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "entry %" PRId64 " of the index is %" PRId64 ", and there are %" PRId64
                        " segments, numbered from 0",
                        edge, target, form->targets);
    bool of_source = source < 0 || source >= form->sources;
    return GVN_FAIL(error, GVN_ERROR_INPUT,
                    "edge %" PRId64 " goes from %" PRId64 " to %" PRId64 ", and there are %" PRId64
                    " %s, numbered from 0",
                    edge, source, target, of_source ? form->sources : form->targets,
                    of_source ? "sources" : "targets");
}

static gvn_status check_count(int64_t count, const char *name, gvn_error *error) {
    if (count < 0 || count > GVN_PLAN_LIMIT)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the number of %s is %" PRId64 ", and must be from 0 to %d", name, count,
                        GVN_PLAN_LIMIT);
    return GVN_OK;
}

static gvn_status check_form(const gvn_edge_form *form, gvn_error *error) {
    GVN_TRY(check_count(form->count, "edges", error));
    GVN_TRY(check_count(form->sources, "sources", error));
    GVN_TRY(check_count(form->targets, form->index ? "segments" : "targets", error));
    if (form->self_loops && form->sources != form->targets)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "self loops need one set of nodes, and there are %" PRId64
                        " sources and %" PRId64 " targets",
                        form->sources, form->targets);
    return GVN_OK;
}

static gvn_status build(const gvn_operation *operation, const gvn_array *array, gvn_edge_form form,
                        gvn_plan **plan, gvn_error *error) {
    GVN_TRY(check_form(&form, error));
    form.wide = array->type == GVN_INT64;
    gvn_device *device = operation->device;
    bool on_gpu = array->buffer && gvn_device_runs_kernels(device);
    const gvn_memory borrowed = {.host = array->data};
    gvn_given_edges given = {array->buffer ? gvn_array_address(array) : gvn_at(&borrowed, 0), form};
    gvn_edge_survey survey;
    GVN_TRY((on_gpu ? gvn_sorting_gpu : gvn_sorting_host).survey(device, &given, &survey, error));
    if (survey.first_bad < form.count)
        return refuse_edge(device, &given, survey.first_bad, error);
    int64_t edges = form.count + (form.self_loops ? form.targets - survey.loops : 0);
    GVN_TRY(check_count(edges, "edges with the loops", error));
    gvn_plan *made = gvn_allocate(1, sizeof *made);
    if (!made)
        return GVN_OUT_OF_MEMORY(error);
    *made = (gvn_plan){.context = operation->context, .form = form, .edges = edges};
    gvn_context_retain(made->context);
    gvn_status status = (on_gpu ? fill_device : fill_host)(made, device, &given, error);
    if (status == GVN_OK)
        *plan = made;
    else
        gvn_plan_release(made);
    return status;
}

static gvn_edge_form form_of_edges(const gvn_array *edges, int64_t sources, int64_t targets,
                                   bool self_loops) {
    return (gvn_edge_form){.count = edges->shape[1],
                           .sources = sources,
                           .targets = targets,
                           .stride = edges->strides[1],
                           .to_target = edges->strides[0],
                           .self_loops = self_loops};
}

static gvn_edge_form form_of_index(const gvn_array *index, int64_t segments) {
    return (gvn_edge_form){.count = index->shape[0],
                           .sources = index->shape[0],
                           .targets = segments,
                           .stride = index->strides[0],
                           .index = true};
}

gvn_status gvn_plan_build(const gvn_operation *operation, const gvn_array *edges, int64_t sources,
                          int64_t targets, bool self_loops, gvn_plan **plan, gvn_error *error) {
    return build(operation, edges, form_of_edges(edges, sources, targets, self_loops), plan, error);
}

gvn_status gvn_plan_build_from_index(const gvn_operation *operation, const gvn_array *index,
                                     int64_t segments, gvn_plan **plan, gvn_error *error) {
    return build(operation, index, form_of_index(index, segments), plan, error);
}

static gvn_status create(gvn_context *context, const gvn_call_array *edges, gvn_edge_form form,
                         gvn_plan **plan, gvn_error *error) {
    /* No arithmetic is counted, so that edges on the host never start a GPU. */
    gvn_call call = {"planning", 0, false, edges, 1};
    gvn_operation operation;
    GVN_TRY(gvn_operation_begin(context, &call, &operation, error));
    gvn_status status =
        gvn_operation_end(&operation, build(&operation, edges->array, form, plan, error), error);
    if (status != GVN_OK) {
        gvn_plan_release(*plan);
        *plan = NULL;
    }
    return status;
}

static gvn_status clear(gvn_plan **plan, gvn_error *error) {
    if (!plan)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no place to put the plan");
    *plan = NULL;
    return GVN_OK;
}

void gvn_plan_options_init(gvn_plan_options *options, size_t size) {
    gvn_options_write(options, size, &(gvn_plan_options)GVN_PLAN_OPTIONS_INIT);
}

gvn_status gvn_plan_create(gvn_context *context, const gvn_array *edges, int64_t sources,
                           int64_t targets, const gvn_plan_options *options, gvn_plan **plan,
                           gvn_error *error) {
    GVN_TRY(clear(plan, error));
    gvn_plan_options settings = GVN_PLAN_OPTIONS_INIT;
    GVN_TRY(gvn_options_read(&settings, options, error));
    gvn_call_array named = {"the array of edges", edges};
    GVN_TRY(gvn_array_require(edges, named.name, 2, (const int64_t[]){2, GVN_ANY_EXTENT},
                              GVN_INTEGERS, error));
    return create(context, &named, form_of_edges(edges, sources, targets, settings.self_loops),
                  plan, error);
}

gvn_status gvn_plan_from_index(gvn_context *context, const gvn_array *index, int64_t segments,
                               gvn_plan **plan, gvn_error *error) {
    GVN_TRY(clear(plan, error));
    gvn_call_array named = {"the index", index};
    GVN_TRY(gvn_array_require(index, named.name, 1, (const int64_t[]){GVN_ANY_EXTENT}, GVN_INTEGERS,
                              error));
    return create(context, &named, form_of_index(index, segments), plan, error);
}

void gvn_plan_release(gvn_plan *plan) {
    if (!plan)
        return;
    gvn_context_free(plan->context, plan->device, plan->memory);
    gvn_context_close(plan->context);
    gvn_free(plan->host.host);
    gvn_free(plan);
}

gvn_plan_sizes gvn_plan_measure(const gvn_plan *plan) {
    return plan ? (gvn_plan_sizes){plan->form.sources, plan->form.targets, plan->edges}
                : (gvn_plan_sizes){0};
}

gvn_context *gvn_plan_context(const gvn_plan *plan) {
    return plan->context;
}

bool gvn_plan_has_loops(const gvn_plan *plan) {
    return plan->form.self_loops;
}

int64_t gvn_plan_given_edges(const gvn_plan *plan) {
    return plan->form.count;
}
