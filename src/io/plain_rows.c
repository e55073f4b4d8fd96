#include "src/io/plain_rows.h"

#include "base/dense_memory.h"
#include "base/number.h"
#include "base/threads.h"

#include <math.h>

enum {
    MOST_ROWS = 2048,
    MOST_THREADS = 8,        /* More would only wait for the one that reads. */
    SMALLEST_SHARED = 2048,  /* In numbers. */
    SAMPLE_BYTES = 1 << 14,  /* So much text tells the length of a row. */
    MOST_FORESEEN = 1 << 25, /* In numbers. The first rows may be far shorter than the rest. */
};

static const char *skip_spaces(const char *at, char separator) {
    while (*at == ' ' || (*at == '\t' && separator == ' '))
        at++;
    return at;
}

/* A cell that starts with a digit, as a date or an index does, is no comment and no total. */
static const char *skip_cell(const char *at, char separator) {
    if (*at < '0' || *at > '9')
        return NULL;
    for (; *at != separator && *at != '\n'; at++)
        if (*at == '"' || *at == '\t' || *at == '\r')
            return NULL;
    return at;
}

/* Gives the start of the next row, or NULL if this one is not plain. `end` follows a newline. */
static inline __attribute__((always_inline)) const char *
read_row(const gvn_plain_rows *self, const char *at, const char *end, double *values) {
    const char separator = self->separator;
    for (int64_t column = 0; column < self->width; column++) {
        if (column > 0 && *at != separator && (*at != '\t' || separator != ' '))
            return NULL;
        at = skip_spaces(at + (column > 0), separator);
        if (self->columns && !self->columns[column].numeric)
            at = skip_cell(at, separator);
        else if ((at = gvn_cell_read(at, end, values)) && !(fabs(*values++) < self->limit))
            return NULL;
        if (!at)
            return NULL;
    }
    /* As a branch, this does not hold up the next row. */
    if (__builtin_expect(*at == '\n', true))
        return at + 1;
    at = skip_spaces(at, separator);
    at += *at == '\r';
    return *at == '\n' ? at + 1 : NULL;
}

/* Notes where each line starts, and then where the last one ends. */
static int64_t find_lines(gvn_span text, int64_t most, const char **starts) {
    int64_t count = 0;
    starts[0] = text.begin;
    for (gvn_span line; count < most && gvn_take_line(&text, &line);)
        starts[++count] = text.begin;
    return count;
}

/* These two move `text` on past at most so many plain rows, and give their number. */
static int64_t read_in_turn(const gvn_plain_rows *self, gvn_span *text, int64_t most,
                            double *values) {
    const gvn_plain_rows rules = *self; /* Copies, which the stores of values cannot change. */
    const char *at = text->begin, *end = text->end, *next;
    int64_t count = 0;
    for (; count < most && at < end && (next = read_row(&rules, at, end, values)); count++) {
        at = next;
        values += rules.numbers;
    }
    text->begin = at;
    return count;
}

static int64_t read_side_by_side(const gvn_plain_rows *self, gvn_span *text, int64_t most,
                                 double *values) {
    const char *starts[MOST_ROWS + 1];
    const int64_t count = find_lines(*text, most, starts);
    int64_t first = count;
    const int threads = GVN_MIN(self->threads, MOST_THREADS);
    /* Threads that met a new large page together would each have one cleared. */
    values[count * self->numbers - 1] = 0;
    gvn_threads_start(threads);
#pragma omp parallel for num_threads(threads) reduction(min : first)
    for (int64_t row = 0; row < count; row++)
        if (row < first && !read_row(self, starts[row], text->end, values + row * self->numbers))
            first = row;
    text->begin = starts[first];
    return first;
}

static int64_t foresee_rows(const gvn_plain_rows *self, const gvn_source *source) {
    if (self->bytes < SAMPLE_BYTES)
        return 0;
    const double rows =
        (double)gvn_source_bytes_left(source) * (double)self->rows / (double)self->bytes;
    return (int64_t)fmin(1.02 * rows, (double)MOST_FORESEEN / (double)self->numbers);
}

/* An array that grows is copied, and loses its large pages, so it gets room for the whole file. */
static size_t room_for(const gvn_plain_rows *self, const gvn_source *source, int64_t rows,
                       int64_t most, size_t capacity) {
    if ((size_t)(rows * self->numbers) > capacity)
        rows += foresee_rows(self, source);
    return (size_t)(GVN_MIN(rows, most) * self->numbers);
}

gvn_status gvn_plain_rows_take(gvn_plain_rows *self, gvn_source *source, int64_t most,
                               double **values, size_t *capacity, int64_t *count,
                               gvn_error *error) {
    gvn_span *text = &source->chunk;
    while (*count < most && text->begin < text->end && text->end[-1] == '\n') {
        /* A cell takes two bytes or more. */
        const int64_t room = 1 + (text->end - text->begin) / (2 * self->width);
        const int64_t wanted =
            GVN_MIN(GVN_MIN(1 + self->streak, MOST_ROWS), GVN_MIN(most - *count, room));
        if (!gvn_reserve_dense(values, capacity,
                               room_for(self, source, *count + wanted, most, *capacity),
                               sizeof(double), GVN_BRIEF))
            return GVN_OUT_OF_MEMORY(error);
        const bool shared = self->threads > 1 && wanted * self->numbers >= SMALLEST_SHARED;
        const char *start = text->begin;
        const int64_t plain = (shared ? read_side_by_side : read_in_turn)(
            self, text, wanted, *values + *count * self->numbers);
        source->line += plain;
        *count += plain;
        self->rows += plain;
        self->bytes += text->begin - start;
        self->streak = plain < wanted && text->begin < text->end ? 0 : self->streak + plain;
        if (self->streak == 0)
            break;
    }
    return GVN_OK;
}
