/*
 * The fused kernel. A tile of the staircase is summed in registers, with the vectors along the
 * samples. The products of a tile's rows stay in the first cache, and a panel of columns in the
 * second.
 */
#include "kernels/moments/cpu.h"

enum {
    LANES = GVN_DOUBLE_LANES,
    TILE_ROWS = LANES == 8 ? 6 : 3,
    TILE_COLUMNS = 4,
    LINE = GVN_ALIGNMENT / sizeof(double),
};

gvn_chunk gvn_chunk_measure(const gvn_capabilities *host, const gvn_staircase *stairs,
                            int64_t samples) {
    /* A tile's products take about half of the first cache, and a panel half of the second. */
    int64_t fitting = (int64_t)(host->cache_bytes[0] / sizeof(double)) * 9 / 16;
    int64_t longest = GVN_MIN(fitting / (TILE_ROWS + TILE_COLUMNS), 640);
    gvn_chunk chunk = {.stairs = stairs};
    chunk.capacity = gvn_round_up(gvn_divide_up(samples, gvn_divide_up(samples, longest)), LINE);
    /* An odd number of lines keeps the variables' rows in different sets of the cache. */
    chunk.pitch = chunk.capacity | LINE;
    int64_t columns = (int64_t)(host->cache_bytes[1] / sizeof(double)) / 2 / chunk.capacity;
    chunk.panel_columns =
        gvn_round_up(GVN_MIN(GVN_MAX(columns, 32), stairs->column_count), TILE_COLUMNS);
    chunk.bytes = sizeof(double) * (size_t)((stairs->variables + 1) * chunk.pitch +
                                            (TILE_ROWS + chunk.panel_columns) * chunk.capacity);
    return chunk;
}

void gvn_chunk_place(gvn_chunk *chunk, void *memory) {
    chunk->samples = memory;
    double *ones = chunk->samples + chunk->stairs->variables * chunk->pitch;
    for (int64_t sample = 0; sample < chunk->pitch; sample++)
        ones[sample] = 1;
    chunk->rows = (gvn_doubles *)(ones + chunk->pitch);
    chunk->panel = chunk->rows + TILE_ROWS * chunk->capacity / LANES;
}

/* The rows or the columns of a tile. Their products are interleaved. */
typedef struct side {
    const gvn_pair *pairs;
    int64_t count, first; /* Places outside the list repeat its ends. */
    gvn_doubles *products;
} side;

typedef struct factors {
    const gvn_doubles *a[TILE_ROWS + TILE_COLUMNS], *b[TILE_ROWS + TILE_COLUMNS];
} factors;

GVN_INLINE void find_factors(const gvn_chunk *chunk, side which, int width, factors *found) {
    GVN_UNROLL
    for (int i = 0; i < width; i++) {
        const gvn_pair *pair = &which.pairs[GVN_MIN(GVN_MAX(which.first + i, 0), which.count - 1)];
        found->a[i] = (const gvn_doubles *)(chunk->samples + pair->first * chunk->pitch);
        found->b[i] = (const gvn_doubles *)(chunk->samples + pair->second * chunk->pitch);
    }
}

/* One vector of a product, which the first tile to use it also forms and stores. */
GVN_INLINE gvn_doubles product_at(gvn_doubles *products, const factors *from, int i,
                                  int64_t vector) {
    return from ? (products[i] = from->a[i][vector] * from->b[i][vector]) : products[i];
}

GVN_INLINE void store_row(const gvn_pair *row, int64_t column, const gvn_doubles *lanes, bool add,
                          double *sums) {
    if (column >= row->first_column) {
        gvn_sum_four(lanes, add, sums + (row->offset + column));
        return;
    }
    double four[TILE_COLUMNS];
    gvn_sum_four(lanes, false, four);
    for (int64_t at = row->first_column; at < column + TILE_COLUMNS; at++)
        sums[row->offset + at] = (add ? sums[row->offset + at] : 0) + four[at - column];
}

typedef struct pass {
    const gvn_chunk *chunk;
    int64_t vectors;
    bool add;
    double *sums;
} pass;

/* Forming products only waits for the cache, so it hides behind the sums. */
GVN_INLINE void sum_tile(const pass *self, side rows, bool form_rows, side columns,
                         bool form_columns, int height) {
    factors row_factors, column_factors;
    find_factors(self->chunk, rows, form_rows ? TILE_ROWS : 0, &row_factors);
    find_factors(self->chunk, columns, form_columns ? TILE_COLUMNS : 0, &column_factors);
    gvn_doubles tile[TILE_ROWS][TILE_COLUMNS], left[TILE_ROWS];
    GVN_UNROLL
    for (int i = 0; i < height; i++) {
        GVN_UNROLL
        for (int j = 0; j < TILE_COLUMNS; j++)
            tile[i][j] = (gvn_doubles){0};
    }
    for (int64_t vector = 0, vectors = self->vectors; vector < vectors; vector++) {
        GVN_UNROLL
        for (int i = 0; i < height; i++)
            left[i] = product_at(rows.products, form_rows ? &row_factors : NULL, i, vector);
        GVN_UNROLL
        for (int j = 0; j < TILE_COLUMNS; j++) {
            gvn_doubles right =
                product_at(columns.products, form_columns ? &column_factors : NULL, j, vector);
            GVN_UNROLL
            for (int i = 0; i < height; i++)
                tile[i][j] += left[i] * right;
        }
        rows.products += TILE_ROWS;
        columns.products += TILE_COLUMNS;
    }
    GVN_UNROLL
    for (int i = 0; i < height; i++)
        if (rows.first + i < rows.count)
            store_row(&rows.pairs[rows.first + i], columns.first, tile[i], self->add, self->sums);
}

/* How many of a tile's rows reach its columns: fewer than all at the edge of a stair. */
static int count_rows(side rows, int64_t column) {
    int count = (int)GVN_MIN(TILE_ROWS, rows.count - rows.first);
    while (rows.pairs[rows.first + count - 1].first_column >= column + TILE_COLUMNS)
        count--;
    return count;
}

/*
 * Tiles are counted back from the last column, which every row needs. The first row of tiles is the
 * longest, and so forms all the columns that the others use.
 */
static void sum_panel(const pass *self, int64_t end, gvn_share share) {
    const gvn_chunk *chunk = self->chunk;
    const gvn_staircase *stairs = chunk->stairs;
    side rows = {stairs->rows, stairs->row_count, share.index * TILE_ROWS, chunk->rows};
    for (bool top = true; rows.first < rows.count && rows.pairs[rows.first].first_column < end;
         rows.first += share.count * TILE_ROWS, top = false) {
        int64_t begin = GVN_MAX(end - chunk->panel_columns, rows.pairs[rows.first].first_column);
        side columns = {stairs->columns, stairs->column_count, end - TILE_COLUMNS, chunk->panel};
        if (top)
            sum_tile(self, rows, true, columns, true, TILE_ROWS);
        else
            sum_tile(self, rows, true, columns, false, TILE_ROWS);
        while (columns.first > begin) {
            columns.first -= TILE_COLUMNS;
            columns.products += self->vectors * TILE_COLUMNS;
            int height = count_rows(rows, columns.first);
            if (top)
                sum_tile(self, rows, false, columns, true, TILE_ROWS);
            else if (height > 2 * TILE_ROWS / 3)
                sum_tile(self, rows, false, columns, false, TILE_ROWS);
            else if (height > TILE_ROWS / 3)
                sum_tile(self, rows, false, columns, false, 2 * TILE_ROWS / 3);
            else
                sum_tile(self, rows, false, columns, false, TILE_ROWS / 3);
        }
    }
}

void gvn_chunk_sum(const gvn_chunk *chunk, int64_t samples, gvn_share share, bool add,
                   double *sums) {
    int64_t vectors = gvn_divide_up(samples, LANES);
    for (int64_t variable = 0; variable < chunk->stairs->variables; variable++)
        for (int64_t sample = samples; sample < vectors * LANES; sample++)
            chunk->samples[variable * chunk->pitch + sample] = 0;
    /* Fourth powers of trace species often underflow. */
    unsigned state = gvn_flush_subnormals();
    for (int64_t end = chunk->stairs->column_count; end > 0; end -= chunk->panel_columns)
        sum_panel(&(pass){chunk, vectors, add, sums}, end, share);
    gvn_restore_subnormals(state);
}
