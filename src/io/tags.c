#include "src/io/tags.h"

#include "src/io/conventions.h"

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

/* In a sentence, a space follows each comma. */
static bool is_tightly_parted(gvn_span line, char separator) {
    const char *at = separator == ' ' ? NULL : memchr(line.begin, separator, gvn_span_length(line));
    return at && at + 1 < line.end && at[1] != ' ';
}

bool gvn_tags_are_data(gvn_span text) {
    int64_t plain = 0, tagged = 0, parted = 0;
    bool in_other_cells = false;
    if (!memchr(text.begin, '#', gvn_span_length(text)) &&
        !memchr(text.begin, '%', gvn_span_length(text)))
        return false;
    for (gvn_span line; gvn_take_row(&text, &line, GVN_ANY_SEPARATOR);) {
        const gvn_row row = gvn_row_of(line, gvn_cell_separator(line));
        const gvn_span first = gvn_row_field(row, 0);
        if (gvn_starts_with_tag(line)) {
            tagged += gvn_row_width(row) > 1;
            parted += is_tightly_parted(line, row.separator);
        } else if (!gvn_line_has_data(line)) {
            continue;
        } else if (gvn_starts_with_tag(first) ||
                   (plain++ > 0 && gvn_field_number(first, row.separator, &(double){0}))) {
            return false; /* The file quotes its tags, or has numbers in their place. */
        }
        in_other_cells |= gvn_starts_with_tag(gvn_row_field(row, 1));
    }
    return tagged > 0 && (in_other_cells || parted > GVN_MAX(plain, 1));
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
           (among_edges && is_tightly_parted(line, layout->separator));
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
