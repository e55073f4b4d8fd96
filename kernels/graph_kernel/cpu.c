/* The graph kernel's steps on the CPU: threads share out the panels of a range of pairs. */
#include "base/error.h"
#include "kernels/graph_kernel/cpu_solver.h"

#include <omp.h>

/* Beyond this, reading an edge kernel back from memory is no faster than evaluating it again. */
#define MOST_COEFFICIENT_BYTES ((size_t)16 << 20)
#define MOST_PAIRS_IN_A_TILE 400

typedef struct plan {
    gvn_gram_plan common;
    /* With gradients, each list is followed by its adjoints. */
    int copies;
    gvn_rows *rows;
    gvn_panel *panels;
    int64_t panel_count;
    int64_t *panel_of_column;
    gvn_extents extents;
    size_t solver_bytes;
    int solver_count;
    bool shares_pairs;
    gvn_solver *team;
    int64_t origin; /* The record that the current results start with. */
    gvn_arena arena;
} plan;

static bool add_adjoint_panels(plan *self) {
    const gvn_pairs *pairs = &self->common.pairs;
    const gvn_walk **adjoints =
        gvn_arena_allocate(&self->arena, (size_t)pairs->column_count, sizeof(void *));
    if (!adjoints)
        return false;
    for (int64_t column = 0; column < pairs->column_count; column++)
        adjoints[column] = pairs->columns[column]->adjoint;
    for (int64_t index = 0; index < self->panel_count; index++) {
        gvn_panel *adjoint = &self->panels[self->panel_count + index];
        *adjoint = self->panels[index];
        adjoint->walks = adjoints + adjoint->first_column;
    }
    return true;
}

static bool pack(plan *self) {
    const gvn_pairs *pairs = &self->common.pairs;
    self->copies = self->common.kernel->detail == GVN_SLOPES ? 2 : 1;
    if (!GVN_NEW(&self->arena, self->rows, self->copies * pairs->row_count) ||
        !GVN_NEW(&self->arena, self->panels, self->copies * pairs->column_count) ||
        !GVN_NEW(&self->arena, self->panel_of_column, pairs->column_count) ||
        !gvn_group_panels(pairs, self->panels, &self->panel_count) ||
        (self->copies > 1 && !add_adjoint_panels(self)))
        return false;
    for (int64_t index = 0; index < self->panel_count; index++)
        for (int walk = 0; walk < self->panels[index].walk_count; walk++)
            self->panel_of_column[self->panels[index].first_column + walk] = index;
    bool packed = true, any_blocks = false;
#pragma omp parallel num_threads(self->common.device->threads) reduction(& : packed)
    {
#pragma omp for schedule(guided) reduction(| : any_blocks)
        for (int64_t index = self->copies * self->panel_count - 1; index >= 0; index--) {
            packed &= gvn_pack_panel(&self->panels[index], self->common.kernel);
            any_blocks |= self->panels[index].blocks.count > 0;
        }
#pragma omp for schedule(guided)
        for (int64_t index = self->copies * pairs->row_count - 1; index >= 0; index--) {
            const gvn_walk *walk = pairs->rows[index % pairs->row_count];
            packed &=
                gvn_pack_rows(&self->rows[index], index < pairs->row_count ? walk : walk->adjoint,
                              &self->common.kernel->edge, any_blocks);
        }
    }
    return packed;
}

static void raise_to(size_t *extent, int64_t value) {
    *extent = GVN_MAX(*extent, (size_t)value);
}

/* Returns the coefficients that would let every pair keep its edge kernels. */
static size_t measure(plan *self) {
    gvn_extents *extents = &self->extents;
    size_t kinds = 0, run_vectors = 0, edges = 0, slots = 0, link_kinds = 0;
    const gvn_walk *largest = NULL;
    for (const gvn_rows *rows = self->rows; rows < self->rows + self->common.pairs.row_count;
         rows++) {
        raise_to(&extents->rows, rows->walk->node_count);
        raise_to(&extents->node_kinds, rows->walk->node_kind_count);
        raise_to(&extents->shared_runs, gvn_partial_rows(rows));
        raise_to(&kinds, rows->walk->edge_kind_count);
        raise_to(&run_vectors, rows->slabs.offsets[rows->slabs.count] / GVN_LANES);
        if (!largest || rows->walk->arc_count > largest->arc_count)
            largest = rows->walk;
        raise_to(&edges, rows->edges.count);
    }
    for (const gvn_panel *panel = self->panels; panel < self->panels + self->panel_count; panel++) {
        raise_to(&extents->vectors, 2 * panel->chunk_count);
        raise_to(&extents->transposed_vectors, panel->transposed ? 2 * panel->chunk_count : 0);
        raise_to(&slots, panel->transposed ? 0 : panel->slots.count);
        raise_to(&extents->blocks, panel->blocks.count);
        self->shares_pairs |= largest && gvn_is_worth_sharing(largest, panel);
        raise_to(&link_kinds, panel->links.kind_count);
        for (int walk = 0; walk < panel->walk_count; walk++)
            raise_to(&extents->batch, panel->walks[walk]->edge_kind_count);
    }
    raise_to(&extents->batch, (int64_t)GVN_MAX(slots, link_kinds));
    raise_to(&extents->batch, extents->blocks > 0 ? GVN_MIN((int64_t)edges, GVN_EDGES_AT_ONCE) : 0);
    return GVN_MAX(GVN_MAX(kinds * slots, run_vectors * (link_kinds + 1)), extents->blocks * edges);
}

static size_t solver_bytes(plan *self, size_t coefficients) {
    gvn_solver solver = {.kernel = self->common.kernel};
    self->extents.coefficients = GVN_MAX(coefficients, GVN_BATCH + self->extents.batch);
    return gvn_lay_out_solver(&solver, &self->extents, NULL);
}

/* Under a tight limit, edge kernels are kept less, and then threads are left idle. */
static void fit_memory(plan *self) {
    const gvn_device *device = self->common.device;
    size_t wanted = GVN_MIN(measure(self), MOST_COEFFICIENT_BYTES / sizeof(gvn_floats));
    size_t spare = gvn_device_spare_memory(device) / 8 * 7; /* The rest is for results. */
    int64_t pair_count = gvn_first_pair(&self->common.pairs, self->common.pairs.row_count);
    size_t threads =
        (size_t)(self->shares_pairs ? device->threads : GVN_MIN(pair_count, device->threads));
    while (wanted > 0 && solver_bytes(self, wanted) > spare / threads)
        wanted /= 2;
    self->solver_bytes = solver_bytes(self, wanted);
    self->solver_count = (int)GVN_MAX(GVN_MIN(threads, spare / self->solver_bytes), 1);
    self->common.fewest_pairs = 8 * (int64_t)self->solver_count;
}

static gvn_status open_plan(gvn_device *device, const gvn_graph_kernel *kernel,
                            const gvn_pairs *pairs, gvn_gram_plan **opened, gvn_error *error) {
    plan *self = gvn_allocate(1, sizeof *self);
    if (!self)
        return GVN_OUT_OF_MEMORY(error);
    self->common = (gvn_gram_plan){.device = device, .kernel = kernel, .pairs = *pairs};
    *opened = &self->common;
    if (!pack(self))
        return GVN_OUT_OF_MEMORY(error);
    fit_memory(self);
    return GVN_NEW(&self->arena, self->team, self->solver_count) ? GVN_OK
                                                                 : GVN_OUT_OF_MEMORY(error);
}

static void close_plan(gvn_gram_plan *common) {
    plan *self = (plan *)common;
    for (int64_t row = 0; self->rows && row < self->copies * common->pairs.row_count; row++)
        gvn_arena_release(&self->rows[row].arena);
    for (int64_t panel = 0; panel < self->copies * self->panel_count; panel++)
        gvn_arena_release(&self->panels[panel].arena);
    gvn_arena_release(&self->arena);
    gvn_free(self);
}

static size_t count_bytes(const gvn_gram_plan *common, gvn_range range) {
    const plan *self = (const plan *)common;
    return gvn_size_multiply(self->solver_bytes, (size_t)self->solver_count);
}

static void aim_solver(const plan *self, int64_t row, const gvn_panel *panel, gvn_solver *solver) {
    solver->rows = &self->rows[row];
    solver->panel = panel;
    solver->adjoint_rows = solver->rows + (self->copies - 1) * self->common.pairs.row_count;
    solver->adjoint_panel = panel + (self->copies - 1) * self->panel_count;
}

/* Solves a row against each panel whose first pair within the range lies in the given columns. */
static void solve_row(const plan *self, gvn_solver *solver, gvn_range range, int64_t row,
                      gvn_range columns, double *results) {
    const gvn_pairs *pairs = &self->common.pairs;
    const gvn_range wanted = gvn_columns_of(pairs, range, row);
    const int64_t height = gvn_detail_height(solver->kernel, pairs->rows[row]);
    for (int64_t column = GVN_MAX(columns.begin, wanted.begin);
         column < GVN_MIN(columns.end, wanted.end); column++) {
        const gvn_panel *panel = &self->panels[self->panel_of_column[column]];
        if (column != GVN_MAX(panel->first_column, wanted.begin))
            continue;
        double *records[GVN_LANES] = {0};
        int64_t end = GVN_MIN(panel->first_column + panel->walk_count, wanted.end);
        double *record = results + (gvn_record_at(&self->common, row, column) - self->origin);
        for (int64_t solved = column; solved < end; solved++) {
            records[solved - panel->first_column] = record;
            record += 1 + height * gvn_detail_width(solver->kernel, pairs->columns[solved]);
        }
        aim_solver(self, row, panel, solver);
        gvn_solve_panel(solver, records);
    }
}

/* A range of pairs in tiles, whose rows take turns with the same panels while those are cached. */
typedef struct tiling {
    gvn_range pairs, rows;
    int64_t height, width, across;
} tiling;

/* Tiles are small enough to balance the threads, and large enough not to contend. */
static tiling cut_tiles(const plan *self, gvn_range range) {
    const gvn_pairs *pairs = &self->common.pairs;
    const gvn_range rows = gvn_rows_of(pairs, range);
    int64_t area = (range.end - range.begin) / (128 * (int64_t)self->solver_count);
    area = GVN_MAX(GVN_MIN(area, MOST_PAIRS_IN_A_TILE), 1);
    if (pairs->shape == GVN_DIAGONAL)
        return (tiling){range, rows, area, area, 1};
    const int64_t height = GVN_MIN((int64_t)sqrt((double)area), rows.end - rows.begin);
    return (tiling){range, rows, height, area / height,
                    gvn_divide_up(pairs->column_count, area / height)};
}

static void solve_tile(const plan *self, gvn_solver *solver, const tiling *tiles, int64_t tile,
                       double *results) {
    const int64_t top = tiles->rows.begin + tile / tiles->across * tiles->height;
    const int64_t left =
        gvn_first_column(&self->common.pairs, top) + tile % tiles->across * tiles->width;
    for (int64_t row = top; row < GVN_MIN(top + tiles->height, tiles->rows.end); row++)
        solve_row(self, solver, tiles->pairs, row, (gvn_range){left, left + tiles->width}, results);
}

static gvn_status solve(gvn_gram_plan *common, gvn_range range, double *results,
                        gvn_record_sink sink, gvn_error *error) {
    plan *self = (plan *)common;
    gvn_memory *scratch;
    GVN_TRY(gvn_device_allocate(common->device, GVN_MEMORY_DEVICE, count_bytes(common, range),
                                &scratch, error));
    self->origin = gvn_record_of_pair(common, range.begin);
    const tiling tiles = cut_tiles(self, range);
    const int64_t count =
        gvn_divide_up(tiles.rows.end - tiles.rows.begin, tiles.height) * tiles.across;
#pragma omp parallel num_threads(self->solver_count)
    {
        unsigned mode = gvn_flush_subnormals();
        gvn_solver solver = {.kernel = common->kernel, .team = self->team};
        gvn_lay_out_solver(&solver, &self->extents,
                           (char *)scratch->host +
                               (size_t)omp_get_thread_num() * self->solver_bytes);
        gvn_start_solver(&solver);
        self->team[omp_get_thread_num()] = solver;
        /* Threads that wait at the loop's end take tasks from the pairs that are still running. */
#pragma omp for schedule(dynamic)
        for (int64_t tile = 0; tile < count; tile++)
            solve_tile(self, &solver, &tiles, tile, results);
        gvn_restore_subnormals(mode);
    }
    gvn_device_free(common->device, scratch);
    return sink.take(sink.state, range, results, error);
}

const gvn_graph_kernel_ops GVN_VARIANT_OF(gvn_graph_kernel_cpu) = {open_plan, count_bytes, solve,
                                                                   close_plan};
