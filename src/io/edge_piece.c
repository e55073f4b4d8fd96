#include "src/io/edge_piece.h"

#include "base/memory.h"
#include "base/number.h"
#include "src/io/conventions.h"
#include "src/io/tags.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Names are looked up in groups, so that their cache misses overlap. */
#define GROUP_EDGES 64

typedef struct parser {
    gvn_edge_piece *piece;
    gvn_edge_layout layout;
    gvn_names *names;
    int32_t *ends[2];
    const gvn_edge_list *list;
    int64_t count, settled;
    gvn_name group[2 * GROUP_EDGES];
} parser;

gvn_row gvn_edge_row(gvn_span line, char separator, bool remarks) {
    line = remarks ? gvn_line_without_remark(line) : line;
    if (line.end > line.begin && line.end[-1] == '}')
        for (const char *at = line.begin + 1; at + 1 < line.end; at++)
            if (*at == '{' && strchr("'\"}", at[1]) && strchr(" \t,;", at[-1]))
                line.end = at;
    if (separator == '\t' && !memchr(line.begin, '\t', gvn_span_length(line)))
        separator = ' ';
    return gvn_row_of(line, separator);
}

gvn_status gvn_weight_read(gvn_span field, char separator, bool is_signed, float *weight,
                           gvn_error *error) {
    double value;
    if (!gvn_field_number(field, separator, &value))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the %s '%.*s' is not a finite number",
                        is_signed ? "value" : "weight", GVN_EXCERPT(field));
    if (is_signed && fabs(value) > FLT_MAX)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the value is beyond the range of float32");
    if (!is_signed && (value < 0 || value > FLT_MAX || (value > 0 && (float)value == 0)))
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "the weight %.*s is %s; --unweighted leaves weights out",
                        GVN_EXCERPT(field), value < 0 ? "negative" : "beyond the range of float32");
    *weight = (float)(is_signed ? value : fabs(value));
    return GVN_OK;
}

static float *weight_of_row(const parser *self) {
    return self->list->weights + self->piece->first_edge + self->count;
}

static gvn_status settle_group(parser *self, gvn_error *error) {
    gvn_edge_piece *piece = self->piece;
    gvn_names *names = self->names;
    const gvn_name *name = self->group;
    if (names && names->hashed)
        gvn_names_prefetch_texts(names, name, 2 * (self->count - self->settled));
    for (int64_t edge = self->settled, end = self->count; edge < end; edge++)
        for (int side = 0; side < 2; side++, name++) {
            int32_t *vertex = &self->ends[side][edge];
            *vertex = names ? gvn_names_find(names, name) : (int32_t)name->key - 1;
            if (*vertex < 0 && piece->new_names)
                piece->new_names[piece->new_count++] = (gvn_new_name){*name, vertex};
            else if (*vertex < 0)
                GVN_TRY(gvn_names_add(names, name, vertex, error));
        }
    self->settled = self->count;
    return GVN_OK;
}

/* The two names of the row that is being read. */
static gvn_name *names_of_row(parser *self) {
    return &self->group[2 * (self->count - self->settled)];
}

static inline void set_name(const gvn_names *names, gvn_name *place, gvn_name name) {
    *place = name;
    if (names)
        gvn_names_prefetch(names, name.key);
}

/* Makes each doubled quote single, in the piece's own copy of the text. */
static gvn_span without_escapes(gvn_span field) {
    char *target = (char *)field.begin;
    for (const char *at = field.begin; at < field.end; at += 1 + (at[0] == '"' && at[1] == '"'))
        *target++ = *at;
    return (gvn_span){field.begin, target};
}

static gvn_status read_id(parser *self, gvn_span field, int side, gvn_error *error) {
    int64_t number, extent = self->layout.extents[side];
    if (self->names) {
        set_name(self->names, names_of_row(self) + side, gvn_name_of(self->names, field, side));
        return GVN_OK;
    }
    if (!gvn_field_integer(field, self->layout.separator, &number) || number < 1 || number > extent)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "'%.*s' is not a %s from 1 to %" PRId64,
                        GVN_EXCERPT(field), side ? "column" : "row", extent);
    names_of_row(self)[side] = (gvn_name){(uint64_t)number, field};
    return GVN_OK;
}

/* A field has lost the blanks within its quotes too. */
static bool is_quoted(const parser *self, gvn_span field) {
    while (self->layout.separator != ' ' && field.begin > self->piece->text &&
           field.begin[-1] == ' ')
        field.begin--;
    return field.begin > self->piece->text && field.begin[-1] == '"';
}

static gvn_status read_field(parser *self, gvn_span field, int column, gvn_error *error) {
    const int *columns = self->layout.columns;
    bool empty = field.begin == field.end;
    bool quoted = is_quoted(self, field);
    if (!empty && !quoted && *field.begin == '"')
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the quote that opens column %d does not close it",
                        column + 1);
    int role = 0;
    while (role < GVN_EDGE_COLUMNS && columns[role] != column)
        role++;
    if (role == GVN_EDGE_COLUMNS)
        return GVN_OK;
    if (empty)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "column %d is empty", column + 1);
    if (role == GVN_WEIGHT_COLUMN)
        return gvn_weight_read(field, self->layout.separator, self->layout.signed_weights,
                               weight_of_row(self), error);
    if (memchr(field.begin, '\r', gvn_span_length(field)) ||
        memchr(field.begin, '\n', gvn_span_length(field)))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the id in column %d has a line break", column + 1);
    field = quoted ? without_escapes(field) : field;
    return read_id(
        self, *field.begin == '\'' && self->layout.separator == ',' ? gvn_unguarded(field) : field,
        role, error);
}

/* As in {'weight': 0.5}, or with NumPy's numbers {'weight': np.float64(0.5)}. */
static gvn_status read_braced_weight(gvn_span attributes, float *weight, gvn_error *error) {
    const char *at = memmem(attributes.begin, gvn_span_length(attributes), GVN_BRACED_WEIGHT,
                            strlen(GVN_BRACED_WEIGHT));
    *weight = 1;
    if (!at)
        return GVN_OK;
    gvn_span value = {at + strlen(GVN_BRACED_WEIGHT), at + strlen(GVN_BRACED_WEIGHT)};
    while (value.end < attributes.end && !strchr(",)}", *value.end))
        if (*value.end++ == '(')
            value.begin = value.end;
    return gvn_weight_read(value, ' ', false, weight, error);
}

/* Reads a row's fields from `column` on. */
static gvn_status read_fields(parser *self, gvn_span line, int column, gvn_error *error) {
    const gvn_edge_layout *layout = &self->layout;
    gvn_row row = gvn_edge_row(line, layout->separator, layout->remarks);
    if (layout->braced_weights)
        GVN_TRY(read_braced_weight((gvn_span){row.rest.end, line.end}, weight_of_row(self), error));
    row.rest.begin += column ? GVN_MIN((size_t)1, gvn_span_length(row.rest)) : 0;
    for (gvn_span field; column < INT32_MAX && gvn_take_field(&row, &field); column++)
        GVN_TRY(read_field(self, field, column, error));
    if (column < layout->fewest_fields)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "expected %d fields, and found %d%s",
                        layout->fewest_fields, column,
                        column > 1 && gvn_span_length(layout->header) == 0 ? layout->advice : "");
    if (column > layout->most_fields)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "expected %d fields, and found %d%s",
                        layout->most_fields, column, layout->advice);
    self->count++;
    return GVN_OK;
}

static gvn_status read_line(parser *self, gvn_span line, gvn_error *error) {
    if (gvn_line_is_row(line, self->layout.tags_are_data))
        return gvn_span_equals(line, self->layout.header) ? GVN_OK
                                                          : read_fields(self, line, 0, error);
    if (gvn_starts_with_failure(line))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "'%.*s' starts with a formula that has failed",
                        GVN_EXCERPT(line));
    return GVN_OK;
}

/* The end of a plain number (see gvn_name_of_number), or NULL. Up to 7 digits take no loop. */
static inline const char *take_plain_number(const char *at, uint64_t *number) {
    const int length = gvn_digits_at(at, number);
    if (length == 0 || ((*at == '0') & (length > 1)))
        return NULL;
    if (length < 8)
        return at + length;
    int64_t value = 0;
    const char *end = gvn_integer_read(at, at + GVN_NAME_DIGITS, &value);
    *number = (uint64_t)value;
    return end;
}

static inline bool parts_fields(char character, char separator) {
    return character == separator || (separator == ' ' && character == '\t');
}

static inline bool ends_field(const char *at, char separator) {
    return *at == '\n' || parts_fields(*at, separator) || (*at == '\r' && at[1] == '\n');
}

/* Most rows start with two plain numbers. If this one does, takes them and returns their end. */
static inline const char *take_plain_ids(const gvn_edge_layout *layout, const gvn_names *names,
                                         const char *at, gvn_name *pair) {
    uint64_t source, target;
    const char *middle = take_plain_number(at, &source);
    if (!middle || !parts_fields(*middle, layout->separator))
        return NULL;
    const char *end = take_plain_number(middle + 1, &target);
    if (!end || !ends_field(end, layout->separator))
        return NULL;
    if (names) {
        set_name(names, &pair[0], gvn_name_of_number(names, (gvn_span){at, middle}, source, 0));
        set_name(names, &pair[1],
                 gvn_name_of_number(names, (gvn_span){middle + 1, end}, target, 1));
        return end;
    }
    pair[0].key = source;
    pair[1].key = target;
    return source - 1 < (uint64_t)layout->extents[0] && target - 1 < (uint64_t)layout->extents[1]
               ? end
               : NULL;
}

/* Likewise for two names that have no character with a meaning, in a row that is not the header. */
static const char *take_plain_names(const gvn_edge_layout *layout, const gvn_names *names,
                                    gvn_span text, gvn_name *pair) {
    static const char meaningful[] = " \t\r\n\"'#%,;{\xEF";
    const size_t header = gvn_span_length(layout->header);
    const char *at = text.begin, *middle = at + strcspn(at, meaningful);
    if (!names || middle == at || !parts_fields(*middle, layout->separator) ||
        (header > 0 && header <= gvn_span_length(text) && *at == *layout->header.begin &&
         !memcmp(at, layout->header.begin, header)))
        return NULL;
    const char *end = middle + 1 + strcspn(middle + 1, meaningful);
    if (end == middle + 1 || !ends_field(end, layout->separator))
        return NULL;
    set_name(names, &pair[0], gvn_name_of(names, (gvn_span){at, middle}, 0));
    set_name(names, &pair[1], gvn_name_of(names, (gvn_span){middle + 1, end}, 1));
    return end;
}

/* If the ids end a row, or an ordinary weight after them does, gives the start of the next. */
static inline const char *take_plain_rest(const gvn_edge_layout *layout, gvn_span rest,
                                          float *weights, int64_t edge) {
    const char *at = rest.begin;
    if (layout->braced_weights)
        return NULL;
    if (layout->fewest_fields == 3 && layout->columns[GVN_WEIGHT_COLUMN] == 2) {
        double weight;
        at = parts_fields(*at, layout->separator) ? gvn_number_read(at + 1, rest.end, '.', &weight)
                                                  : NULL;
        if (!at || !(weight >= FLT_MIN && weight <= FLT_MAX))
            return NULL;
        weights[edge] = (float)weight;
    } else if (layout->fewest_fields != 2) {
        return NULL;
    }
    /* As a branch, this does not hold up the next row. */
    if (__builtin_expect(*at == '\n', true))
        return at + 1;
    return at[0] == '\r' && at[1] == '\n' ? at + 2 : NULL;
}

/*
 * Takes plain rows until the group is full or the text is used up. If another row stops it, and
 * that has plain ids, it takes those and returns their end.
 */
static __attribute__((noinline)) const char *take_plain_rows(parser *self, gvn_span *text) {
    const gvn_edge_layout *layout = &self->layout;
    const gvn_names *names = self->names;
    const int64_t first_edge = self->piece->first_edge, full = self->settled + GROUP_EDGES;
    const char *at = text->begin, *end = text->end, *ids_end = NULL;
    int64_t count = self->count;
    for (gvn_name *pair = names_of_row(self); count < full && at < end; count++, pair += 2) {
        ids_end = take_plain_ids(layout, names, at, pair);
        if (!ids_end)
            ids_end = take_plain_names(layout, names, (gvn_span){at, end}, pair);
        const char *next = ids_end ? take_plain_rest(layout, (gvn_span){ids_end, end},
                                                     self->list->weights, first_edge + count)
                                   : NULL;
        if (!next)
            break;
        at = next;
    }
    text->begin = at;
    self->count = count;
    return ids_end;
}

static bool group_is_full(const parser *self) {
    return self->count - self->settled == GROUP_EDGES;
}

static gvn_status read_lines(parser *self, int64_t *line_number, gvn_error *error) {
    const gvn_edge_layout *layout = &self->layout;
    gvn_span text = {self->piece->text, self->piece->text + self->piece->length}, line;
    const bool quotes = memchr(text.begin, '"', self->piece->length);
    const bool plain = layout->columns[0] == 0 && layout->columns[1] == 1;
    while (text.begin < text.end) {
        const int64_t before = self->count;
        const char *ids_end = plain ? take_plain_rows(self, &text) : NULL;
        *line_number += self->count - before;
        if (!group_is_full(self) && gvn_take_row(&text, &line, quotes ? layout->separator : ' ')) {
            const int64_t breaks = quotes ? gvn_span_count(line, '\n') : 0;
            ++*line_number;
            GVN_TRY(ids_end ? read_fields(self, (gvn_span){ids_end, line.end}, 2, error)
                            : read_line(self, line, error));
            *line_number += breaks;
        }
        if (group_is_full(self))
            GVN_TRY(settle_group(self, error));
    }
    return settle_group(self, error);
}

void gvn_edge_piece_parse(gvn_edge_piece *piece, const gvn_edge_layout *layout, gvn_names *names,
                          const gvn_edge_list *list) {
    int64_t first = piece->first_edge, line = piece->line;
    parser self = {piece, *layout, names, .ends = {list->sources + first, list->targets + first},
                   .list = list};
    piece->new_count = 0;
    piece->status = read_lines(&self, &line, &piece->error);
    piece->line = line;
    piece->edge_count = self.count;
}
