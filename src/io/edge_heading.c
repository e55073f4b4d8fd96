#include "src/io/edge_heading.h"

#include "base/memory.h"
#include "src/io/conventions.h"
#include "src/io/edge_rows.h"
#include "src/io/tags.h"

#include <string.h>

#define MANY_ROWS 8

static bool is_number(gvn_span field, char separator) {
    double value;
    return gvn_field_number(field, separator, &value);
}

/* Whether `separator` ends both ids of a row, so that the others belong to a later field. */
static bool ends_both_ids(gvn_span line, char separator) {
    gvn_row row = gvn_row_of(line, separator);
    gvn_span field;
    for (int side = 0; side < 2; side++) {
        if (!gvn_take_field(&row, &field))
            return false;
        bool is_id = separator == ' ' ? is_number(field, ' ')
                                      : !memchr(field.begin, ';', gvn_span_length(field)) &&
                                            row.rest.begin < row.rest.end && *row.rest.begin != ' ';
        if (!is_id)
            return false;
    }
    return gvn_take_field(&row, &field) && !strchr(",;", *field.begin);
}

static char plain_separator_of(gvn_span line) {
    if (ends_both_ids(line, ' '))
        return ' ';
    return ends_both_ids(line, ',') ? ',' : gvn_line_separator(line);
}

/* Tabs part fields, which may then hold spaces, unless they only pad or stand in for spaces. */
static char separator_of(gvn_span line) {
    line = gvn_edge_row(line, ' ', true).rest;
    gvn_row row = gvn_row_of(line, '\t');
    bool padded = false, punctuated = false;
    int count = 0;
    for (gvn_span field, word; gvn_take_field(&row, &field); count++) {
        gvn_row words = gvn_row_of(field, ' ');
        int numbers = 0, others = 0;
        while (gvn_take_field(&words, &word))
            ++*(is_number(word, ' ') ? &numbers : &others);
        padded |= others == 0 && (numbers > 1 || (numbers == 0 && count < 2));
        punctuated |= count == 0 && others > 0 && strchr(",;", field.end[-1]);
    }
    return count < 2 || punctuated || padded ? plain_separator_of(line) : '\t';
}

/* The value that is most frequent; of several, the latest. */
static int most_frequent(const int *values, int count) {
    int best = 0, best_votes = 0;
    for (int one = 0; one < count; one++) {
        int votes = 0;
        for (int other = 0; other < count; other++)
            votes += values[other] == values[one];
        if (votes >= best_votes) {
            best = values[one];
            best_votes = votes;
        }
    }
    return best;
}

static gvn_row row_at(const gvn_edge_sample *sample, int row) {
    return gvn_edge_row(sample->rows[row], sample->separator, true);
}

int gvn_edge_sample_width(const gvn_edge_sample *sample, int row) {
    return gvn_row_width(row_at(sample, row));
}

void gvn_edge_sample_take(gvn_edge_sample *sample, gvn_span text, bool tags_are_data) {
    *sample = (gvn_edge_sample){.text = text, .tags_are_data = tags_are_data};
    int values[GVN_SAMPLE_ROWS], parted = 0;
    for (gvn_span line;
         sample->count < GVN_SAMPLE_ROWS && gvn_take_row(&text, &line, GVN_ANY_SEPARATOR);)
        if (gvn_line_is_row(line, tags_are_data))
            sample->rows[sample->count++] = line;
    /* A row of one field, which is a title or a fault, has no say. */
    for (int row = 0; row < sample->count; row++) {
        sample->separator = separator_of(sample->rows[row]);
        if (gvn_edge_sample_width(sample, row) > 1)
            values[parted++] = (unsigned char)sample->separator;
    }
    sample->separator = (char)(parted ? most_frequent(values, parted) : ' ');
    for (int row = 0; row < sample->count; row++)
        values[row] = gvn_edge_sample_width(sample, row);
    sample->fields = most_frequent(values, sample->count);
}

gvn_span gvn_edge_sample_field(const gvn_edge_sample *sample, int row, int column) {
    return gvn_row_field(row_at(sample, row), column);
}

int gvn_edge_sample_find(const gvn_edge_sample *sample, int row, gvn_span name) {
    gvn_row rest = row_at(sample, row);
    int found = -1, column = 0;
    for (gvn_span field; gvn_take_field(&rest, &field); column++) {
        if (gvn_span_equals(field, name))
            return column;
        if (found < 0 && gvn_span_matches(field, name))
            found = column;
    }
    return found;
}

bool gvn_edge_sample_is_number(const gvn_edge_sample *sample, int row, int column) {
    return is_number(gvn_edge_sample_field(sample, row, column), sample->separator);
}

bool gvn_edge_sample_names_ends(const gvn_edge_sample *sample, int row, int columns[2]) {
    static const char *const pairs[][2] = {
        {"source", "target"}, {"source", "destination"},  {"src", "dst"},       {"src", "dest"},
        {"from", "to"},       {"source_id", "target_id"}, {"from_id", "to_id"},
    };
    for (size_t pair = 0; pair < GVN_COUNT_OF(pairs); pair++) {
        int source = gvn_edge_sample_find(sample, row, gvn_span_of(pairs[pair][0]));
        int target = gvn_edge_sample_find(sample, row, gvn_span_of(pairs[pair][1]));
        if (source >= 0 && target >= 0) {
            columns[0] = source;
            columns[1] = target;
            return true;
        }
    }
    return false;
}

/* Whether a field is made of words such as these, as in "node_1", "userId" or "FromNodeId". */
static bool is_usual_name(gvn_span field) {
    static const char *const words[] = {
        "source", "target",  "src",      "dst",      "destination", "dest",     "from",
        "to",     "node",    "vertex",   "id",       "name",        "user",     "item",
        "head",   "tail",    "start",    "end",      "origin",      "parent",   "child",
        "gene",   "sender",  "receiver", "follower", "followee",    "protein",  "person",
        "friend", "author",  "paper",    "citing",   "cited",       "customer", "product",
        "movie",  "hashtag", "tag",      "u",        "v",           "column",
    };
    int found = 0;
    while (field.begin < field.end) {
        size_t length = 0, left = gvn_span_length(field);
        for (size_t word = 0; word < GVN_COUNT_OF(words) && !length; word++)
            if (gvn_span_is(
                    (gvn_span){field.begin, field.begin + GVN_MIN(left, strlen(words[word]))},
                    words[word]))
                length = strlen(words[word]);
        if (!length && !strchr(left == 1 ? "0123456789abAB" : "0123456789 _-.:", *field.begin))
            return false;
        found += length > 0;
        field.begin += GVN_MAX(length, 1);
    }
    return found > 0;
}

static bool has_usual_name(const gvn_edge_sample *sample, int row, int column) {
    return row < sample->count && is_usual_name(gvn_edge_sample_field(sample, row, column));
}

bool gvn_edge_sample_has_row_names(const gvn_edge_sample *sample, int row) {
    const int width = gvn_edge_sample_width(sample, row), last = sample->count - 1;
    bool counted = true;
    for (int below = row + 1; counted && below <= last; below++)
        counted = gvn_starts_with_count(row_at(sample, below), below - row);
    return row < last && width >= 2 && width == sample->fields - 1 &&
           gvn_edge_sample_is_number(sample, last, 0) &&
           gvn_heads_row_names(row_at(sample, row), sample->rows[row + 1], counted);
}

bool gvn_edge_sample_may_be_title(const gvn_edge_sample *sample, int row) {
    return gvn_edge_sample_has_row_names(sample, row) && gvn_may_be_title(row_at(sample, row)) &&
           !(has_usual_name(sample, row, 0) && has_usual_name(sample, row, 1));
}

bool gvn_edge_sample_has_index(const gvn_edge_sample *sample, int row) {
    gvn_span first = gvn_edge_sample_field(sample, row, 0);
    if (gvn_edge_sample_width(sample, row) < 3 || !gvn_is_index_name(first))
        return false;
    /* It could also be an edge that has lost its source, above all if a row stands before it. */
    for (int below = row + 1; below < sample->count; below++)
        if (row > 0 && !gvn_edge_sample_is_number(sample, below, 0))
            return false;
    if (gvn_numbered_names(row_at(sample, row)) > 1)
        return true;
    return !gvn_edge_sample_is_number(sample, row, 1) &&
           !gvn_edge_sample_is_number(sample, row, 2) && row + 1 < sample->count &&
           gvn_span_length(gvn_edge_sample_field(sample, row + 1, 0)) > 0;
}

void gvn_edge_sample_first_ids(const gvn_edge_sample *sample, int row, int columns[2]) {
    int width = gvn_edge_sample_width(sample, row), column = 0;
    if (gvn_edge_sample_has_index(sample, row))
        while (column + 2 < width && gvn_is_index_name(gvn_edge_sample_field(sample, row, column)))
            column++;
    int weight = column + 2 < width ? gvn_edge_sample_find(sample, row, gvn_span_of("weight")) : -1;
    for (int side = 0; side < 2; side++) {
        column += column == weight;
        columns[side] = column++;
    }
}

bool gvn_edge_sample_has_arrows(const gvn_edge_sample *sample, int row) {
    static const char *const arrows[] = {"->", "-->", "--", "<->", "=>"};
    gvn_span middle = gvn_edge_sample_field(sample, row, 1);
    for (size_t index = 0; sample->fields > 2 && index < GVN_COUNT_OF(arrows); index++)
        if (gvn_span_is(middle, arrows[index]))
            return gvn_span_equals(middle, gvn_edge_sample_field(sample, sample->count - 1, 1));
    return false;
}

static bool is_surely_header(const gvn_edge_sample *sample, int row) {
    int columns[2];
    /* A title such as "Links from 2019 to 2024" has too many words. */
    bool fits = sample->separator != ' ' || gvn_edge_sample_width(sample, row) <= sample->fields;
    return gvn_edge_sample_has_index(sample, row) ||
           (fits && gvn_edge_sample_names_ends(sample, row, columns));
}

/* Whether a row's ids are ids of any later row that has been read, other than a copy of it. */
static bool recurs(const gvn_edge_sample *sample, int row, const int columns[2]) {
    gvn_span first = sample->rows[row], text = {first.begin, sample->text.end}, line, field;
    gvn_span source = gvn_edge_sample_field(sample, row, columns[0]);
    gvn_span target = gvn_edge_sample_field(sample, row, columns[1]);
    while (gvn_take_row(&text, &line, sample->separator)) {
        if (!gvn_line_is_row(line, sample->tags_are_data) || gvn_span_equals(line, first))
            continue;
        gvn_row rest = gvn_edge_row(line, sample->separator, true);
        for (int column = 0; gvn_take_field(&rest, &field); column++)
            if ((column == columns[0] || column == columns[1]) &&
                (gvn_span_equals(field, source) || gvn_span_equals(field, target)))
                return true;
    }
    return false;
}

/* Among words, "from to" is an edge, and the row above it no title. */
static bool is_edge_above_words(const gvn_edge_sample *sample, int row) {
    return gvn_span_length(gvn_edge_sample_field(sample, row, 0)) > 0 &&
           gvn_span_length(gvn_edge_sample_field(sample, row, 1)) > 0 &&
           recurs(sample, row, (const int[]){0, 1});
}

int gvn_edge_sample_titles(const gvn_edge_sample *sample) {
    int limit = GVN_MIN(sample->count - 1, GVN_MOST_TITLES), row = 0;
    for (; row < limit && !gvn_edge_sample_is_number(sample, row, 0); row++) {
        if (is_surely_header(sample, row))
            return row;
        int width = gvn_edge_sample_width(sample, row);
        bool fits = sample->separator == ' ' ? width == sample->fields : width >= sample->fields;
        if ((fits || gvn_edge_sample_has_row_names(sample, row)) &&
            (!is_surely_header(sample, row + 1) || is_edge_above_words(sample, row)))
            break;
    }
    return row;
}

static bool is_text_above_numbers(const gvn_edge_sample *sample, int row, int column) {
    if (row + 1 == sample->count || gvn_edge_sample_is_number(sample, row, column) ||
        gvn_span_length(gvn_edge_sample_field(sample, row, column)) == 0)
        return false;
    for (int below = row + 1; below < sample->count; below++)
        if (!gvn_edge_sample_is_number(sample, below, column) &&
            !gvn_span_equals(sample->rows[below], sample->rows[row]))
            return false;
    return true;
}

/* Two numbers are an edge, but for the 0,1 of pandas above text, or its 0,1,2 above fractions. */
static gvn_row_verdict judge_numbers(const gvn_edge_sample *sample, int row, const int columns[2]) {
    const int names = gvn_numbered_names(row_at(sample, row)), below = sample->count - row - 1;
    bool text = names > 1 && below > 1, fractions = names > 2 && below >= MANY_ROWS;
    for (int later = row + 1; later < sample->count && (text || fractions); later++) {
        const gvn_span third = gvn_edge_sample_field(sample, later, 2);
        text &= !gvn_edge_sample_is_number(sample, later, columns[0]) ||
                !gvn_edge_sample_is_number(sample, later, columns[1]);
        fractions &= gvn_span_count(third, '.') + gvn_span_count(third, ',') > 0;
    }
    if (fractions)
        return GVN_FIRST_IS_HEADER;
    return text && !recurs(sample, row, columns) ? GVN_FIRST_SEEMS_HEADER : GVN_FIRST_IS_EDGE;
}

gvn_row_verdict gvn_edge_sample_judge(const gvn_edge_sample *sample, int row,
                                      const int columns[2]) {
    int numbers = gvn_edge_sample_is_number(sample, row, columns[0]) +
                  gvn_edge_sample_is_number(sample, row, columns[1]);
    if (is_surely_header(sample, row) || gvn_edge_sample_has_row_names(sample, row))
        return GVN_FIRST_IS_HEADER;
    if (numbers == 2)
        return judge_numbers(sample, row, columns);
    int weight = gvn_edge_sample_find(sample, row, gvn_span_of("weight"));
    if (weight >= 0 && weight != columns[0] && weight != columns[1])
        return GVN_FIRST_IS_HEADER;
    bool recurring = recurs(sample, row, columns);
    for (int column = GVN_MIN(gvn_edge_sample_width(sample, row), 64); !numbers && column-- > 0;)
        if (is_text_above_numbers(sample, row, column) &&
            !(recurring && (column == columns[0] || column == columns[1])))
            return GVN_FIRST_SEEMS_HEADER;
    if (recurring)
        return GVN_FIRST_IS_EDGE;
    if (numbers > 0)
        return GVN_FIRST_IS_UNCLEAR;
    /* Ids such as "user3" below make "user1" look like one of them. */
    for (int side = 0; side < 2; side++)
        if (!has_usual_name(sample, row, columns[side]) ||
            has_usual_name(sample, row + 1, columns[side]))
            return GVN_FIRST_IS_UNCLEAR;
    return GVN_FIRST_SEEMS_HEADER;
}
