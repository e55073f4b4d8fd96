#include "src/embedding/rotation.h"

#include <string.h>

#define SMALLEST_SHEET (1 << 15)

/* A sample with its place in the rotation: by `later`, and then by `earlier`. */
typedef struct keyed_sample {
    gvn_sample sample;
    uint32_t later;   /* The higher of its two parts. */
    uint32_t earlier; /* Twice the lower, plus 1 if that is the source's alone. */
} keyed_sample;

/* What a thread draws and sorts with. */
typedef struct desk {
    int32_t *positives;
    keyed_sample *drawn, *half_sorted;
    int64_t *later_starts, *earlier_starts;
} desk;

static int64_t count_sheets(const gvn_rotation *self) {
    return gvn_divide_up(self->samples.end - self->samples.begin, self->sheet_size);
}

bool gvn_rotation_allocate(gvn_rotation *self, int64_t most_samples, gvn_arena *arena) {
    /* Each pair looks at each sheet, and should mostly find something there. */
    const int64_t pairs = (int64_t)self->part_count * self->part_count;
    self->sheet_size = GVN_MIN(GVN_MAX(SMALLEST_SHEET, pairs), most_samples);
    return GVN_NEW(arena, self->shifts, self->part_rows) &&
           GVN_NEW(arena, self->sheets, most_samples) &&
           GVN_NEW(arena, self->unread, gvn_divide_up(most_samples, self->sheet_size));
}

static uint32_t locate(const gvn_rotation *self, uint32_t vertex, uint32_t *part) {
    const uint32_t count = (uint32_t)self->part_count, row = vertex / count;
    *part = vertex % count + (uint32_t)self->shifts[row];
    *part -= *part >= count ? count : 0;
    return *part * (uint32_t)self->part_rows + row;
}

/* Draws samples, and returns how many of them have a positive. */
static int64_t draw_keyed(const gvn_rotation *self, gvn_range samples, const desk *own) {
    const gvn_sampler *sampler = &self->training->sampler;
    gvn_walk_ops_of(self->training->trainer.device)->draw(sampler, samples, own->positives);
    int64_t count = 0;
    int32_t source = (int32_t)(samples.begin % sampler->rule.vertex_count);
    for (int64_t place = 0; place < samples.end - samples.begin; place++) {
        if (own->positives[place] != NO_POSITIVE) {
            uint32_t from, to;
            const gvn_sample sample = {locate(self, (uint32_t)source, &from),
                                       locate(self, (uint32_t)own->positives[place], &to)};
            own->drawn[count++] =
                (keyed_sample){sample, GVN_MAX(from, to), 2 * GVN_MIN(from, to) + (from < to)};
        }
        source = source + 1 < sampler->rule.vertex_count ? source + 1 : 0;
    }
    return count;
}

static void accumulate(int64_t *starts, int64_t count) {
    for (int64_t key = 1; key < count; key++)
        starts[key] += starts[key - 1];
}

static void draw_sheet(gvn_rotation *self, int64_t sheet, const desk *own) {
    const int64_t start = sheet * self->sheet_size, first = self->samples.begin + start;
    const int64_t keys = 2 * (int64_t)self->part_count + 1;
    const int64_t count = draw_keyed(
        self, (gvn_range){first, GVN_MIN(first + self->sheet_size, self->samples.end)}, own);
    memset(own->later_starts, 0, (size_t)keys * sizeof *own->later_starts);
    memset(own->earlier_starts, 0, (size_t)keys * sizeof *own->earlier_starts);
    for (int64_t at = 0; at < count; at++) {
        own->later_starts[own->drawn[at].later + 1]++;
        own->earlier_starts[own->drawn[at].earlier + 1]++;
    }
    accumulate(own->later_starts, keys);
    accumulate(own->earlier_starts, keys);
    for (int64_t at = 0; at < count; at++)
        own->half_sorted[own->earlier_starts[own->drawn[at].earlier]++] = own->drawn[at];
    for (int64_t at = 0; at < count; at++)
        self->sheets[start + own->later_starts[own->half_sorted[at].later]++] =
            own->half_sorted[at].sample;
    self->unread[sheet] = (gvn_range){start, start + count};
}

static bool allocate_desk(const gvn_rotation *self, gvn_arena *arena, desk *own) {
    const int64_t keys = 2 * (int64_t)self->part_count + 1;
    return GVN_NEW(arena, own->positives, self->sheet_size) &&
           GVN_NEW(arena, own->drawn, self->sheet_size) &&
           GVN_NEW(arena, own->half_sorted, self->sheet_size) &&
           GVN_NEW(arena, own->later_starts, keys) && GVN_NEW(arena, own->earlier_starts, keys);
}

void *gvn_rotation_draw(void *rotation) {
    gvn_rotation *self = rotation;
    const sampling_rule rule = self->training->sampler.rule;
    const int64_t sheet_count = count_sheets(self);
    bool failed = false;
#pragma omp parallel num_threads(GVN_MIN(self->training->trainer.device->threads, sheet_count))    \
    reduction(||                                                                                   \
              : failed)
    {
#pragma omp for
        for (int32_t row = 0; row < self->part_rows; row++)
            self->shifts[row] = gvn_random_below(
                gvn_philox(rule.seed, row, rule.first_stream + STREAM_PARTS, self->number).x,
                self->part_count);
        gvn_arena arena = {0};
        desk own;
        failed = !allocate_desk(self, &arena, &own);
#pragma omp for schedule(dynamic)
        for (int64_t sheet = 0; sheet < sheet_count; sheet++)
            if (!failed)
                draw_sheet(self, sheet, &own);
        gvn_arena_release(&arena);
    }
    self->failed = failed;
    return NULL;
}

/* Skips to the reader's next sample, and returns its sheet; NULL if there is none. */
static gvn_range *next_sheet(gvn_rotation *self, gvn_sample_reader *reader, int64_t sheet_count,
                             gvn_sample *rows) {
    const uint32_t count = (uint32_t)self->part_rows;
    for (; reader->sheet < sheet_count; reader->sheet++) {
        gvn_range *unread = &self->unread[reader->sheet];
        if (unread->begin == unread->end)
            continue;
        *rows = self->sheets[unread->begin];
        rows->source -= (uint32_t)reader->source_part * count;
        rows->positive -= (uint32_t)reader->other_part * count;
        if (rows->source < count && rows->positive < count)
            return unread;
    }
    return NULL;
}

/*
 * Writes the sources and positives of a batch, and returns false if there were none. Small parts
 * put a source's samples side by side, and those must go to different batches.
 */
static bool take_batch(gvn_rotation *self, gvn_sample_reader *reader, int64_t sheet_count,
                       int32_t *batch) {
    int count = 0;
    gvn_sample rows;
    for (gvn_range *sheet; count < BATCH && (sheet = next_sheet(self, reader, sheet_count, &rows));
         count++, sheet->begin++) {
        bool repeated = false;
        for (int i = 0; i < count; i++)
            repeated |= batch[i] == (int32_t)rows.source;
        if (repeated)
            break;
        batch[count] = (int32_t)rows.source;
        batch[BATCH + count] = (int32_t)rows.positive;
    }
    for (int i = count; count > 0 && i < BATCH; i++) {
        batch[i] = batch[0];
        batch[BATCH + i] = NO_POSITIVE;
    }
    return count > 0;
}

int32_t gvn_rotation_fill(gvn_rotation *self, gvn_sample_reader *reader, int64_t first_batch,
                          int32_t *pool, int32_t most_batches) {
    const int negatives = self->training->trainer.negatives;
    const int64_t sheet_count = count_sheets(self);
    int32_t count = 0;
    for (; count < most_batches && take_batch(self, reader, sheet_count, pool); count++) {
        for (int j = 0; j < negatives; j++)
            pool[FIRST_NEGATIVE + j] = gvn_draw_negative(self->training->sampler.rule,
                                                         first_batch + count, j, self->part_rows);
        pool += FIRST_NEGATIVE + negatives;
    }
    return count;
}
