/* Files of other formats whose lines would pass for edges, with nonsense for ids. */
#include "base/memory.h"
#include "src/io/edge_heading.h"

#include <string.h>

static bool starts_with(gvn_span text, const char *words) {
    const size_t length = strlen(words);
    return gvn_span_length(text) >= length &&
           gvn_span_is((gvn_span){text.begin, text.begin + length}, words);
}

static bool is_among(gvn_span word, const char *words) {
    gvn_row row = gvn_row_of(gvn_span_of(words), ' ');
    for (gvn_span other; gvn_take_field(&row, &other);)
        if (gvn_span_matches(word, other))
            return true;
    return false;
}

static int count_of(gvn_span text, const char *characters) {
    int count = 0;
    for (const char *at = text.begin; at < text.end; at++)
        count += *at && strchr(characters, *at);
    return count;
}

static const char *known_by_its_start(const gvn_edge_sample *sample) {
    static const char *const starts[][2] = {
        {"<?xml", "XML"},
        {"<graphml", "GraphML"},
        {"<gexf", "GEXF"},
        {"<!doctype", "HTML"},
        {"<html", "HTML"},
        {"*vertices ", "a Pajek file"},
        {"*network ", "a Pajek file"},
        {"graph [", "GML"},
        {"creator \"", "GML"},
        {"leda.graph", "a LEDA file"},
        {"dl n=", "a UCINET file"},
        {"dl n =", "a UCINET file"},
        {"nodedef>", "a GDF file"},
        {"33d32945 ", "an STP file"},
        {"/* created by igraph", "a DOT file"},
        {"t # ", "a gSpan file"},
        {"{\"", "JSON"},
        {"[{", "JSON"},
    };
    const gvn_span line = gvn_span_trim(sample->rows[0]);
    for (size_t index = 0; index < GVN_COUNT_OF(starts); index++)
        if (starts_with(line, starts[index][0]))
            return starts[index][1];
    if (count_of(line, "{") &&
        (starts_with(line, "digraph") || starts_with(line, "graph ") ||
         starts_with(line, "strict ")) &&
        !gvn_span_ends_with(line, "{}"))
        return "a DOT file";
    return is_among(line, "{ [") ? "JSON" : NULL;
}

/* Its comments start with "c", and may be many. Then comes a line such as "p edge 5 7". */
static bool is_dimacs(const gvn_edge_sample *sample) {
    gvn_span text = sample->text, line, words[4];
    while (gvn_take_line(&text, &line)) {
        gvn_row row = gvn_row_of(line, ' ');
        if (!gvn_line_has_data(line) || !gvn_take_field(&row, &words[0]) ||
            gvn_span_is(words[0], "c"))
            continue;
        for (int word = 1; word < 4; word++)
            if (!gvn_take_field(&row, &words[word]))
                return false;
        return gvn_span_is(words[0], "p") && !gvn_field_number(words[1], ' ', &(double){0}) &&
               gvn_field_integer(words[2], ' ', &(int64_t){0}) &&
               gvn_field_integer(words[3], ' ', &(int64_t){0});
    }
    return false;
}

/* As in "(0, 1)" and "[[0, 1],": the first field opens a bracket that a later one closes. */
static bool has_tuples(const gvn_edge_sample *sample) {
    for (int row = 0; row < sample->count; row++) {
        const gvn_span line = gvn_span_trim(sample->rows[row]);
        const gvn_span first = gvn_edge_sample_field(sample, row, 0);
        if (!strchr("([{", *line.begin) || count_of(first, "([{") <= count_of(first, ")]}") ||
            !count_of(line, ")]}"))
            return false;
    }
    return true;
}

static bool column_holds(const gvn_edge_sample *sample, int column, gvn_span id, int rows) {
    for (int row = 0; row < rows; row++)
        if (gvn_span_equals(gvn_edge_sample_field(sample, row, column), id))
            return true;
    return false;
}

/* As in SIF and in triples, "a pp b": a few words in the second column, and ids on both sides. */
static bool has_relations(const gvn_edge_sample *sample) {
    int known = 0, distinct = 0, recurring = 0, triples = 0;
    for (int row = 0; row < sample->count; row++) {
        const gvn_span middle = gvn_edge_sample_field(sample, row, 1);
        const gvn_span last = gvn_edge_sample_field(sample, row, 2);
        if (gvn_span_length(last) == 0)
            continue;
        if (gvn_edge_sample_is_number(sample, row, 1) ||
            column_holds(sample, 0, middle, sample->count))
            return false;
        triples++;
        known += is_among(middle, "pp pd pr rc cr gl pm mp interacts interacts_with");
        distinct += !column_holds(sample, 1, middle, row);
        recurring += !gvn_edge_sample_is_number(sample, row, 2) &&
                     column_holds(sample, 0, last, sample->count);
    }
    return triples > 0 && (known == triples || (recurring > 0 && distinct < triples));
}

/* As in "e 1 2", with any lines such as "v 1 red" before them. */
static bool has_tags(const gvn_edge_sample *sample) {
    for (int row = 0; row < sample->count; row++)
        if (!is_among(gvn_edge_sample_field(sample, row, 0), "t v e") ||
            !gvn_edge_sample_is_number(sample, row, 1))
            return false;
    return sample->count > 2 && sample->fields > 2;
}

/* Whether the corner from a row and a column on has only 0 and 1, or is symmetric, or has no loops.
 */
static bool is_dense_matrix(const gvn_edge_sample *sample, int top, int left) {
    enum {
        CORNER = 4
    };
    const int size = sample->fields - left;
    double corner[CORNER][CORNER];
    bool binary = true, symmetric = true, loopless = true;
    if (size < CORNER || sample->count != GVN_MIN(size, GVN_SAMPLE_ROWS - top) + top)
        return false;
    for (int row = 0; row < CORNER; row++)
        for (int column = 0; column < CORNER; column++) {
            double *value = &corner[row][column];
            if (!gvn_field_number(gvn_edge_sample_field(sample, top + row, left + column),
                                  sample->separator, value))
                return false;
            binary &= *value == 0 || *value == 1;
            symmetric &= column >= row || *value == corner[column][row];
            loopless &= column != row || *value == 0;
        }
    return binary || symmetric || loopless;
}

/* As PyG keeps its edge_index. */
static bool is_transposed(const gvn_edge_sample *sample) {
    return sample->count <= 3 && sample->fields >= 8 && gvn_edge_sample_is_number(sample, 0, 7) &&
           gvn_edge_sample_is_number(sample, sample->count - 1, 7);
}

const char *gvn_edge_sample_lookalike(const gvn_edge_sample *sample, const char **advice) {
    const char *known = known_by_its_start(sample);
    *advice = "save it as an edge list";
    if (known)
        return known;
    if (is_dense_matrix(sample, 0, 0) || is_dense_matrix(sample, 1, 0) ||
        is_dense_matrix(sample, 1, 1))
        return "an adjacency matrix";
    *advice = "transpose it, to have an edge a row";
    if (is_transposed(sample))
        return "a row of sources above a row of targets";
    *advice = "keep only the lines of its edges, and give --columns 2,3";
    if (is_dimacs(sample))
        return "a DIMACS file";
    if (has_tags(sample))
        return "a list of tagged lines";
    *advice = "take out the brackets, or put quotes around ids that are tuples";
    if (has_tuples(sample))
        return "a list of tuples";
    *advice = "with one target a line, --columns 1,3 reads it";
    return !gvn_edge_sample_has_arrows(sample, 0) && has_relations(sample)
               ? "SIF or a list of triples"
               : NULL;
}
