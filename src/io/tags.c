#include "src/io/tags.h"

#include "src/io/conventions.h"

#define TAGS_JUDGED 32

typedef struct gvn_comment {
    struct gvn_comment *earlier;
    int64_t line;
    size_t length;
    char text[];
} gvn_comment;

bool gvn_starts_with_tag(gvn_span text) {
    return gvn_span_length(text) > 1 && (*text.begin == '#' || *text.begin == '%') &&
           !strchr("#% \t,;", text.begin[1]) && !gvn_starts_with_failure(text);
}

bool gvn_line_is_row(gvn_span line, bool tags_are_data) {
    return gvn_line_has_data(line) ||
           (tags_are_data && gvn_starts_with_tag(line) &&
            gvn_row_width(gvn_row_of(line, gvn_cell_separator(line))) > 1);
}

static gvn_row cells_of(gvn_span line) {
    return gvn_row_of(line, gvn_cell_separator(line));
}

static bool second_column_has(gvn_span text, const gvn_span *tags, int count) {
    for (gvn_span line; count > 0 && gvn_take_row(&text, &line, GVN_ANY_SEPARATOR);) {
        const gvn_span second = gvn_row_field(cells_of(line), 1);
        for (int tag = 0; tag < count && gvn_starts_with_tag(second); tag++)
            if (gvn_span_equals(second, tags[tag]) && gvn_line_is_row(line, true))
                return true;
    }
    return false;
}

bool gvn_tags_are_data(gvn_span text) {
    gvn_span tags[TAGS_JUDGED];
    int count = 0;
    int64_t plain = 0, parted = 0;
    if (!memchr(text.begin, '#', gvn_span_length(text)) &&
        !memchr(text.begin, '%', gvn_span_length(text)))
        return false;
    for (gvn_span rest = text, line; gvn_take_row(&rest, &line, GVN_ANY_SEPARATOR);) {
        const gvn_row row = cells_of(line);
        const gvn_span first = gvn_row_field(row, 0);
        if (gvn_starts_with_tag(line)) {
            parted += gvn_is_tightly_parted(line, row.separator);
            if (count < TAGS_JUDGED && gvn_row_width(row) > 1)
                tags[count++] = first;
        } else if (gvn_line_has_data(line)) {
            if (gvn_starts_with_tag(first) ||
                (plain++ > 0 && gvn_field_number(first, row.separator, &(double){0})))
                return false; /* The file quotes its tags, or has numbers in their place. */
            parted = 0;
        }
    }
    return (plain <= 1 && parted > 1) || second_column_has(text, tags, count);
}

static gvn_span stem_of(gvn_span text) {
    const char *end = text.begin;
    while (end < text.end && (*end < '0' || *end > '9'))
        end++;
    return (gvn_span){text.begin, end};
}

bool gvn_is_commented_out(gvn_span tag, gvn_span cell) {
    tag.begin += tag.begin < tag.end;
    return gvn_span_equals(stem_of(tag), stem_of(cell));
}

gvn_status gvn_comments_note(gvn_comments *self, gvn_span line, int64_t number, gvn_error *error) {
    const size_t length = gvn_span_length(line);
    if (!gvn_starts_with_tag(line))
        return GVN_OK;
    gvn_comment *comment = gvn_arena_allocate(&self->arena, sizeof *comment + length, 1);
    if (!comment)
        return GVN_OUT_OF_MEMORY(error);
    *comment = (gvn_comment){self->latest, number, length};
    memcpy(comment->text, line.begin, length);
    self->latest = comment;
    return GVN_OK;
}

static bool is_vertex(const gvn_names *names, gvn_span id, int side) {
    const gvn_name name = gvn_name_of(names, id, side);
    return gvn_names_find(names, &name) >= 0;
}

/* Above the edges, "#user,friend" is a header. */
static bool may_be_edge(const gvn_edge_layout *layout, const gvn_names *names, gvn_span line,
                        bool among_edges) {
    const gvn_row row = gvn_edge_row(line, layout->separator, layout->remarks);
    const gvn_span tag = gvn_row_field(row, 0);
    const int width = gvn_row_width(row);
    if (width < layout->fewest_fields || width > layout->most_fields)
        return false;
    if (is_vertex(names, tag, 0))
        return true;
    if (gvn_field_number(layout->first_cell, ' ', &(double){0}) ||
        gvn_is_commented_out(tag, layout->first_cell) ||
        is_vertex(names, (gvn_span){tag.begin + 1, tag.end}, 0))
        return false;
    return is_vertex(names, gvn_row_field(row, layout->columns[GVN_TARGET_COLUMN]), 1) ||
           (among_edges && gvn_is_tightly_parted(line, layout->separator));
}

gvn_status gvn_comments_check(const gvn_edge_layout *layout, const gvn_names *names,
                              const char *path, int64_t first_line, gvn_error *error) {
    for (const gvn_comment *each = layout->comments->latest; each; each = each->earlier) {
        const gvn_span line = {each->text, each->text + each->length};
        if (may_be_edge(layout, names, line, each->line > first_line))
            return GVN_FAIL_AT(error, path, each->line, "'%.*s' may be an edge or a comment: %s",
                               GVN_EXCERPT(line), GVN_TAG_ADVICE);
    }
    return GVN_OK;
}
