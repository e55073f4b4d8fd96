/* Edge lists: from the first rows and the options to a layout, and from there to a graph. */
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "src/io/conventions.h"
#include "src/io/edge_heading.h"
#include "src/io/edge_rows.h"
#include "src/io/graph_formats.h"
#include "src/io/tags.h"

#include <string.h>

typedef struct edge_file {
    const gvn_graph_reading *reading;
    gvn_edge_sample sample;
    int first;          /* The row of the sample that follows the titles. */
    int64_t first_line; /* Its number in the file. */
    gvn_row_verdict verdict;
    gvn_edge_layout layout;
    gvn_comments comments;
    gvn_text header, first_cell, first_ids[2], prefixes[2];
    gvn_names names;
    gvn_edge_list list;
} edge_file;

static bool has_header(const edge_file *file) {
    return file->verdict == GVN_FIRST_IS_HEADER || file->verdict == GVN_FIRST_SEEMS_HEADER;
}

/* How far the fields of the rows stand to the right of their names. */
static int header_shift(const edge_file *file) {
    return has_header(file) && gvn_edge_sample_has_row_names(&file->sample, file->first);
}

static gvn_status split_columns(const char *columns, gvn_span words[GVN_EDGE_COLUMNS], int *count,
                                gvn_error *error) {
    gvn_row row = gvn_row_of(gvn_span_of(columns ? columns : ""), ',');
    for (*count = 0; *count < GVN_EDGE_COLUMNS && gvn_take_field(&row, &words[*count]);)
        ++*count;
    if (columns && (*count < 2 || row.rest.begin != row.rest.end))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "--columns takes SRC,DST[,WEIGHT], not '%s'",
                        columns);
    return GVN_OK;
}

static bool is_integer(gvn_span word, int64_t *number) {
    return gvn_integer_read(word.begin, word.end, number) == word.end;
}

static bool row_has_all(const gvn_edge_sample *sample, int row, const gvn_span *words, int count) {
    for (int word = 0; word < count; word++)
        if (gvn_edge_sample_find(sample, row, words[word]) < 0)
            return false;
    return true;
}

/* A column that is chosen by name shows which row is the header. */
static void find_named_header(edge_file *file, gvn_span name) {
    for (int row = 0; row <= GVN_MIN(file->first + 1, file->sample.count - 1); row++)
        if (gvn_edge_sample_width(&file->sample, row) >= GVN_MIN(file->sample.fields - 1, 2) &&
            gvn_edge_sample_find(&file->sample, row, name) >= 0 &&
            (row >= file->first || gvn_edge_sample_find(&file->sample, file->first, name) < 0)) {
            file->first = row;
            break;
        }
    file->verdict = GVN_FIRST_IS_HEADER;
}

static gvn_status pick_columns(edge_file *file, const gvn_span *words, int count,
                               gvn_error *error) {
    const gvn_edge_sample *sample = &file->sample;
    const char *path = file->reading->source->path;
    int *columns = file->layout.columns;
    bool all_named = has_header(file) && row_has_all(sample, file->first, words, count);
    int width = GVN_MAX(sample->fields, gvn_edge_sample_width(sample, file->first));
    for (int role = 0; role < count; role++) {
        int64_t number;
        if (!all_named && is_integer(words[role], &number)) {
            if (number < 1 || number > width)
                return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                                "%s has the columns 1 to %d, and no column %" PRId64, path, width,
                                number);
            columns[role] = (int)number - 1;
            continue;
        }
        int found = has_header(file) ? gvn_edge_sample_find(sample, file->first, words[role]) : -1;
        if (found < 0)
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                            "%s has no column named '%.*s': its first row is '%.*s'", path,
                            GVN_EXCERPT(words[role]), GVN_EXCERPT(sample->rows[file->first]));
        columns[role] = found + header_shift(file);
    }
    if (columns[0] == columns[1] || columns[0] == columns[2] || columns[1] == columns[2])
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "--columns names one column twice");
    return GVN_OK;
}

static void default_columns(edge_file *file) {
    int *columns = file->layout.columns;
    if (!has_header(file))
        return;
    if (!gvn_edge_sample_names_ends(&file->sample, file->first, columns))
        gvn_edge_sample_first_ids(&file->sample, file->first, columns);
    columns[0] += header_shift(file);
    columns[1] += header_shift(file);
}

static bool has_braced_weights(const gvn_edge_sample *sample) {
    return gvn_span_ends_with(sample->rows[sample->count - 1], "}") &&
           memmem(sample->text.begin, gvn_span_length(sample->text), GVN_BRACED_WEIGHT,
                  strlen(GVN_BRACED_WEIGHT));
}

static gvn_status choose_weight(edge_file *file, gvn_error *error) {
    gvn_weights weights = file->reading->options.weights;
    int *columns = file->layout.columns, *weight = &columns[GVN_WEIGHT_COLUMN];
    int named = gvn_edge_sample_find(&file->sample, file->first, gvn_span_of("weight"));
    named = has_header(file) && named >= 0 ? named + header_shift(file) : -1;
    int following = GVN_MAX(columns[0], columns[1]) + 1;
    if (*weight < 0 && named != columns[0] && named != columns[1])
        *weight = named;
    if (weights == GVN_WEIGHTS_NONE) {
        *weight = -1;
    } else if (*weight < 0 && has_braced_weights(&file->sample)) {
        file->layout.braced_weights = true;
    } else if (*weight < 0 && weights == GVN_WEIGHTS_REQUIRED) {
        if (following >= file->sample.fields)
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "--weighted needs a column of numbers after the ids, and %s has none",
                            file->reading->source->path);
        *weight = following;
    } else if (*weight < 0 && following < file->sample.fields) {
        file->reading->graph->unused_column = following + 1;
    }
    return GVN_OK;
}

static gvn_status choose_columns(edge_file *file, gvn_error *error) {
    const gvn_graph_read_options *options = &file->reading->options;
    const gvn_edge_sample *sample = &file->sample;
    int *columns = file->layout.columns, count;
    gvn_span words[GVN_EDGE_COLUMNS];
    GVN_TRY(split_columns(options->columns, words, &count, error));
    bool decided = options->header != GVN_HEADER_AUTO;
    file->first = options->header == GVN_HEADER_ABSENT ? 0 : gvn_edge_sample_titles(sample);
    file->verdict = options->header == GVN_HEADER_PRESENT ? GVN_FIRST_IS_HEADER : GVN_FIRST_IS_EDGE;
    for (int word = 0; word < count && options->header != GVN_HEADER_ABSENT; word++)
        if (!is_integer(words[word], &(int64_t){0})) {
            find_named_header(file, words[word]);
            decided = true;
            break;
        }
    if (!decided && gvn_edge_sample_has_index(sample, file->first))
        file->verdict = GVN_FIRST_IS_HEADER;
    if (count)
        GVN_TRY(pick_columns(file, words, count, error));
    else if (gvn_edge_sample_has_arrows(sample, file->first))
        columns[1] = 2;
    if (!decided && gvn_edge_sample_may_be_title(sample, file->first))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s: " GVN_TITLE_DOUBT, file->reading->source->path,
                        GVN_EXCERPT(sample->rows[file->first]));
    if (!decided)
        file->verdict = gvn_edge_sample_judge(sample, file->first, columns);

    /* Above an edge of text, what looked like a title may be a damaged edge. */
    if (file->verdict == GVN_FIRST_IS_EDGE &&
        !gvn_edge_sample_is_number(sample, file->first, columns[0]))
        file->first = 0;
    if (!count)
        default_columns(file);
    return choose_weight(file, error);
}

static void choose_widths(edge_file *file) {
    gvn_edge_layout *layout = &file->layout;
    const gvn_edge_sample *sample = &file->sample;
    const int *columns = layout->columns;
    int needed = 1 + GVN_MAX(GVN_MAX(columns[0], columns[1]), columns[2]);
    int first_width = gvn_edge_sample_width(sample, file->first) + header_shift(file);
    int width = has_header(file) ? first_width : sample->fields;
    int body = GVN_MIN(file->first + has_header(file), sample->count - 1);
    bool chosen = file->reading->options.columns;
    bool numbers = true;
    for (int row = body; row < sample->count; row++)
        numbers &= (row > body && gvn_edge_sample_width(sample, row) != width) ||
                   (gvn_edge_sample_is_number(sample, row, columns[0]) &&
                    gvn_edge_sample_is_number(sample, row, columns[1]));
    /* Two numbers hold no space and leave no cell empty, so further tabs are only padding. */
    layout->separator =
        sample->separator == '\t' && numbers && width == 2 ? ' ' : sample->separator;
    /* Between separators, a # may be part of a name. */
    layout->remarks = sample->separator == ' ' || numbers;
    layout->fewest_fields = sample->separator == ' ' && !chosen ? GVN_MAX(width, needed) : needed;
    layout->most_fields = chosen && !has_header(file) ? INT32_MAX : GVN_MAX(width, needed);
    layout->advice = has_header(file) ? "; a field that holds the separator needs quotes"
                                      : "; --columns picks from rows of any length, and "
                                        "--format metis reads a METIS file";
}

static gvn_span span_of_text(const gvn_text *text) {
    return gvn_span_of(text->characters ? text->characters : "");
}

static void append_span(gvn_text *text, gvn_span span) {
    gvn_text_append(text, "%.*s", (int)gvn_span_length(span), span.begin);
}

/* Copies what is needed of the sample once the source moves on, and opens the names. */
static gvn_status keep_heading(edge_file *file, gvn_error *error) {
    gvn_span ids[2], prefixes[2];
    bool named = has_header(file), failed = false;
    for (int side = 0; side < 2; side++) {
        ids[side] = gvn_edge_sample_field(&file->sample, file->first,
                                          file->layout.columns[side] - header_shift(file));
        for (const char *at = ids[side].begin; at < ids[side].end; at++)
            named &= (unsigned char)*at > ' ' && *at != ':' && *at != '"';
    }
    named &= !gvn_span_equals(ids[0], ids[1]);
    for (int side = 0; side < 2; side++) {
        append_span(&file->first_ids[side], ids[side]);
        append_span(&file->prefixes[side],
                    named ? ids[side] : gvn_span_of(side ? "target" : "source"));
        gvn_text_append(&file->prefixes[side], ":");
        prefixes[side] = span_of_text(&file->prefixes[side]);
        failed |= file->first_ids[side].failed || file->prefixes[side].failed;
    }
    if (has_header(file) && !gvn_edge_sample_is_number(&file->sample, file->first, 0))
        append_span(&file->header, file->sample.rows[file->first]);
    file->layout.header = span_of_text(&file->header);
    append_span(&file->first_cell, gvn_edge_sample_field(&file->sample, file->sample.count - 1, 0));
    file->layout.first_cell = span_of_text(&file->first_cell);
    if (failed || file->header.failed || file->first_cell.failed)
        return GVN_OUT_OF_MEMORY(error);
    return gvn_names_open(&file->names, file->reading->options.bipartite ? prefixes : NULL, error);
}

/* Moves the source on to the first edge. */
static gvn_status skip_titles(edge_file *file, gvn_error *error) {
    gvn_source *source = file->reading->source;
    const gvn_span first = file->sample.rows[file->first];
    gvn_span line;
    do {
        GVN_TRY(gvn_source_line(source, &line, error));
        if (!file->layout.tags_are_data)
            GVN_TRY(gvn_comments_note(&file->comments, line, source->line, error));
    } while (line.begin && (has_header(file) ? line.end < first.end : line.end <= first.begin));
    file->first_line = source->line;
    if (line.begin && !has_header(file))
        gvn_source_give_back(source, line);
    return GVN_OK;
}

static bool first_ids_recur(const edge_file *file) {
    const gvn_edge_list *list = &file->list;
    if (has_header(file)) {
        for (int side = 0; side < 2; side++) {
            gvn_name name = gvn_name_of(&file->names, span_of_text(&file->first_ids[side]), side);
            if (gvn_names_find(&file->names, &name) >= 0)
                return true;
        }
        return false;
    }
    for (int64_t edge = 1; edge < list->count; edge++)
        if (GVN_MIN(list->sources[edge], list->targets[edge]) <= 1)
            return true;
    return list->targets[0] == 0;
}

static gvn_status check_first_row(const edge_file *file, gvn_error *error) {
    if (file->verdict == GVN_FIRST_IS_EDGE || file->verdict == GVN_FIRST_IS_HEADER ||
        first_ids_recur(file) != has_header(file))
        return GVN_OK;
    return GVN_FAIL_AT(error, file->reading->source->path, file->first_line,
                       "cannot tell whether '%.*s' and '%.*s' are the names of columns or an edge: "
                       "give --header or --no-header",
                       GVN_EXCERPT(span_of_text(&file->first_ids[0])),
                       GVN_EXCERPT(span_of_text(&file->first_ids[1])));
}

static gvn_status refuse_lookalikes(const edge_file *file, gvn_error *error) {
    const gvn_graph_read_options *options = &file->reading->options;
    const char *path = file->reading->source->path, *advice;
    int ends[2];
    if (options->columns || options->format == GVN_GRAPH_FORMAT_EDGES ||
        gvn_edge_sample_names_ends(&file->sample, 0, ends))
        return GVN_OK;
    const char *format = gvn_edge_sample_lookalike(&file->sample, &advice);
    if (!format)
        return GVN_OK;
    return GVN_FAIL(
        error, GVN_ERROR_INPUT,
        "%s looks like %s: %s (if it is an edge list as it stands, give --format edges)", path,
        format, advice);
}

/* Takes the sample, which is empty if the file has only comments. */
static gvn_status find_rows(edge_file *file, gvn_error *error) {
    gvn_source *source = file->reading->source;
    file->layout.tags_are_data = gvn_tags_are_data(source->chunk);
    for (gvn_span line;;) {
        GVN_TRY(gvn_source_line(source, &line, error));
        if (!line.begin)
            return GVN_OK;
        if (gvn_line_is_row(line, file->layout.tags_are_data)) {
            gvn_source_give_back(source, line);
            gvn_edge_sample_take(&file->sample, source->chunk, file->layout.tags_are_data);
            return GVN_OK;
        }
        GVN_TRY(gvn_comments_note(&file->comments, line, source->line, error));
    }
}

static gvn_status read_edges(edge_file *file, gvn_error *error) {
    const gvn_graph_reading *reading = file->reading;
    gvn_source *source = reading->source;
    GVN_TRY(find_rows(file, error));
    if (file->sample.count > 0) {
        GVN_TRY(refuse_lookalikes(file, error));
        GVN_TRY(choose_columns(file, error));
        choose_widths(file);
        GVN_TRY(keep_heading(file, error));
        GVN_TRY(skip_titles(file, error));
        GVN_TRY(gvn_edge_rows_read(source, &file->layout, &file->names, reading->threads,
                                   &file->list, error));
    }
    if (file->list.count == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has no edges", source->path);
    GVN_TRY(gvn_comments_check(&file->layout, &file->names, source->path, file->first_line, error));
    GVN_TRY(check_first_row(file, error));
    int32_t count = file->names.count;
    reading->graph->directed = true;
    reading->graph->ids = file->names.ids;
    file->names.ids = (gvn_ids){0};
    gvn_names_close(&file->names);
    return gvn_csr_from_edges(&file->list, count, reading->threads, &reading->graph->rows, error);
}

gvn_status gvn_edge_list_read(const gvn_graph_reading *reading, gvn_error *error) {
    edge_file file = {.reading = reading, .layout = {.columns = {0, 1, -1}}};
    file.layout.comments = &file.comments;
    gvn_status status = read_edges(&file, error);
    gvn_edge_list_release(&file.list);
    gvn_names_close(&file.names);
    gvn_text_release(&file.header);
    gvn_text_release(&file.first_cell);
    gvn_arena_release(&file.comments.arena);
    for (int side = 0; side < 2; side++) {
        gvn_text_release(&file.first_ids[side]);
        gvn_text_release(&file.prefixes[side]);
    }
    return status;
}
