#include "src/io/xyz_comment.h"

/* Each quote or bracket that is never closed costs a search of the line. Later ones are letters. */
#define MOST_UNCLOSED 16

typedef struct words {
    gvn_span rest;
    int unclosed;
} words;

typedef struct pair {
    gvn_span key, value; /* A word without "=" has a value whose `begin` is NULL. */
} pair;

static char closer_of(char opener) {
    switch (opener) {
    case '"':
    case '\'':
        return opener;
    case '{':
        return '}';
    default:
        return opener == '[' ? ']' : '\0';
    }
}

/* Takes a word that ends at a blank or at `stop`, or one in quotes or brackets. */
static gvn_span take_word(words *line, char stop) {
    gvn_span *rest = &line->rest;
    *rest = gvn_span_trim(*rest);
    const char *begin = rest->begin, *at = begin;
    char closer = at < rest->end ? closer_of(*at) : '\0';
    if (closer && line->unclosed < MOST_UNCLOSED) {
        for (int depth = 0; ++at < rest->end && (*at != closer || depth-- > 0);) {
            depth += *at == '[' && closer == ']';
            at += *at == '\\' && at + 1 < rest->end;
        }
        if (at < rest->end) {
            rest->begin = at + 1;
            return (gvn_span){begin + 1, at};
        }
        line->unclosed++;
    }
    for (at = begin; at < rest->end && *at != ' ' && *at != '\t' && *at != stop;)
        at++;
    rest->begin = at;
    return (gvn_span){begin, at};
}

/* Tells "a= b=1", where a is empty, from "a= 1". */
static bool starts_new_pair(words line) {
    if (line.rest.begin == line.rest.end || *line.rest.begin != ' ')
        return false;
    take_word(&line, '=');
    return line.rest.begin < line.rest.end && *line.rest.begin == '=';
}

static bool take_pair(words *line, pair *next) {
    gvn_span *rest = &line->rest;
    if (rest->begin == rest->end)
        return false;
    *next = (pair){.key = take_word(line, '=')};
    *rest = gvn_span_trim(*rest);
    if (rest->begin < rest->end && *rest->begin == '=') {
        rest->begin++;
        next->value =
            starts_new_pair(*line) ? (gvn_span){rest->begin, rest->begin} : take_word(line, ' ');
    }
    return true;
}

/* Reads a layout such as species:S:1:pos:R:3, which has a name, type and width for each group. */
static gvn_status read_layout(const gvn_source *source, gvn_span layout, gvn_xyz_comment *comment,
                              gvn_error *error) {
    comment->element = comment->x = -1;
    comment->columns = 0;
    gvn_row row = gvn_row_of(layout, ':');
    for (gvn_span name, type, count; gvn_take_field(&row, &name);) {
        int64_t width;
        if (!gvn_take_field(&row, &type) || !gvn_take_field(&row, &count) ||
            !gvn_field_integer(count, ':', &width) || width < 1 || width > INT32_MAX)
            return GVN_FAIL_HERE(error, source, "Properties=%.*s is not a list of name:type:count",
                                 GVN_EXCERPT(layout));
        if (gvn_span_is(name, "species") ||
            (comment->element < 0 && (gvn_span_is(name, "Z") || gvn_span_is(name, "numbers") ||
                                      gvn_span_is(name, "element"))))
            comment->element = comment->columns;
        if (width == 3 && (gvn_span_is(name, "pos") || gvn_span_is(name, "positions")))
            comment->x = comment->columns;
        comment->columns += width;
    }
    if (comment->element < 0 || comment->x < 0)
        return GVN_FAIL_HERE(error, source, "Properties=%.*s lacks %s", GVN_EXCERPT(layout),
                             comment->x < 0 ? "pos:R:3" : "species:S:1 or Z:I:1");
    return GVN_OK;
}

/* Takes an item of a list such as "T T F" or [[1, 0], [0, 1]]. */
static bool take_item(gvn_span *list, gvn_span *item) {
    static const char separators[] = " \t,[]";
    while (list->begin < list->end && strchr(separators, *list->begin))
        list->begin++;
    item->begin = list->begin;
    while (list->begin < list->end && !strchr(separators, *list->begin))
        list->begin++;
    item->end = list->begin;
    return item->begin < item->end;
}

/* One flag stands for all three. */
static gvn_status read_flags(const gvn_source *source, gvn_span flags, bool periodic[3],
                             gvn_error *error) {
    int count = 0;
    bool valid = true;
    for (gvn_span rest = flags, item; valid && take_item(&rest, &item); count++) {
        valid = count < 3 && strchr("Tt1Ff0", *item.begin);
        for (int axis = count; axis < 3; axis++)
            periodic[axis] = strchr("Tt1", *item.begin) != NULL;
    }
    if (!valid || (count != 1 && count != 3))
        return GVN_FAIL_HERE(error, source, "pbc is '%.*s', and needs three of T and F",
                             GVN_EXCERPT(flags));
    return GVN_OK;
}

/* A cell is periodic along all its vectors unless `flags`, which may be absent, say otherwise. */
static gvn_status read_cell(const gvn_source *source, gvn_span vectors, gvn_span flags,
                            gvn_xyz_comment *comment, gvn_error *error) {
    bool *periodic = comment->periodic;
    GVN_TRY(read_flags(source, flags.begin ? flags : gvn_span_of("T"), periodic, error));
    int count = 0;
    bool valid = true;
    for (gvn_span rest = vectors, item; valid && take_item(&rest, &item); count++)
        valid = count < 9 && gvn_field_number(item, ' ', &comment->cell[count]);
    if ((periodic[0] || periodic[1] || periodic[2]) && (!valid || count != 9))
        return GVN_FAIL_HERE(error, source, "Lattice is '%.*s', and needs nine numbers",
                             GVN_EXCERPT(vectors));
    return GVN_OK;
}

static gvn_status check_unit(const gvn_source *source, gvn_span unit, gvn_error *error) {
    static const char *const spellings[] = {"angstrom", "angstroms", "ang", "A", "Å", "ångström"};
    for (size_t index = 0; index < sizeof spellings / sizeof *spellings; index++)
        if (gvn_span_is(unit, spellings[index]))
            return GVN_OK;
    return GVN_FAIL_HERE(error, source, "length_unit is '%.*s', but positions must be in angstrom",
                         GVN_EXCERPT(unit));
}

/* ASE puts a backslash before each quote in a value. */
static void add_property(gvn_text *properties, pair given) {
    const size_t length = gvn_span_length(given.value);
    gvn_properties_add(properties, given.key, given.value);
    if (properties->failed || !memchr(given.value.begin, '\\', length))
        return;
    char *target = properties->characters + properties->length - length - 1;
    for (const char *at = given.value.begin; at < given.value.end; at++)
        if (*at != '\\' || at + 1 == given.value.end || at[1] != '"')
            *target++ = *at;
    *target++ = '\0';
    properties->length = (size_t)(target - properties->characters);
}

gvn_status gvn_xyz_comment_read(const gvn_source *source, gvn_span line, gvn_record *record,
                                gvn_xyz_comment *comment, gvn_error *error) {
    words left = {.rest = gvn_span_trim(line)};
    gvn_record_set_title(record, left.rest);
    *comment = (gvn_xyz_comment){.element = 0, .x = 1, .columns = 4};
    gvn_span vectors = {0}, flags = {0};
    bool first = true;
    for (pair next; take_pair(&left, &next); first = false) {
        if (!next.value.begin)
            continue;
        if (first)
            gvn_record_set_title(record, (gvn_span){0});
        if (gvn_span_is(next.key, "Properties"))
            GVN_TRY(read_layout(source, next.value, comment, error));
        else
            add_property(&record->properties, next);
        if (gvn_span_is(next.key, "length_unit"))
            GVN_TRY(check_unit(source, next.value, error));
        if (gvn_span_is(next.key, "pbc"))
            flags = next.value;
        if (gvn_span_is(next.key, "Lattice"))
            vectors = next.value;
    }
    return vectors.begin ? read_cell(source, vectors, flags, comment, error) : GVN_OK;
}
