/* Where a text table's rows start, and which line above them is its header. */
#include "src/io/conventions.h"
#include "src/io/table_layout.h"

/* The first lines, and the one of them that stands for the rows. */
typedef struct survey {
    gvn_census lines[GVN_LINES_AHEAD];
    int usual;
} survey;

/* The last of the lines with a number that have the commonest count of fields, or -1. */
static int find_usual_row(const gvn_census *lines, int count) {
    int usual = -1, most = 1;
    for (int line = 0; line < count; line++) {
        int votes = 0;
        for (int other = 0; other < count && lines[line].numbers > 0; other++)
            votes += lines[other].numbers > 0 && lines[other].fields == lines[line].fields;
        if (votes > most ||
            (votes == most && (usual < 0 || lines[line].fields >= lines[usual].fields))) {
            most = votes;
            usual = line;
        }
    }
    return usual;
}

/* Whether a line has no word where the usual row has a number. */
static bool is_like_usual(const gvn_text_table *table, const survey *seen, int line) {
    return !gvn_table_has_in_place_of(table, line, GVN_CELL_WORD, seen->usual, GVN_CELL_NUMBER);
}

/* Whether a line is a row, even a damaged one, and not a title or a header of words. */
static bool is_row(const gvn_text_table *table, const survey *seen, int line) {
    const gvn_census cells = seen->lines[line];
    if (cells.words == 0 || cells.numbers > cells.words)
        return true;
    /* A line of another width, such as "Run 7", needs both signs of a row. */
    if (cells.fields == table->width)
        return cells.numbers > 0 || is_like_usual(table, seen, line);
    return cells.numbers > 0 && is_like_usual(table, seen, line);
}

/* Moves on to the first row, and gives the last line before it that fits the columns, or -1. */
static int pass_headings(gvn_text_table *table, const survey *seen) {
    int header = -1;
    for (; !is_row(table, seen, table->next); table->next++) {
        const int64_t fields = seen->lines[table->next].fields;
        /* Spaces may part the words of one name, so only an exact count will do with them. */
        if (fields == table->width || (fields > table->width && table->separator != ' '))
            header = table->next;
    }
    return header;
}

/* R gives the column of its rows' names no cell in the header. */
static bool heads_named_rows(const gvn_text_table *table, const survey *seen, int line) {
    bool counted = true;
    for (int below = line + 1; counted && below < table->ahead_count; below++)
        counted = gvn_starts_with_count(gvn_table_row_at(table, below), below - line);
    return seen->lines[line].fields == table->width - 1 &&
           gvn_heads_row_names(gvn_table_row_at(table, line), table->ahead[line + 1].text, counted);
}

/* A comment with a name for each column, right above the rows: "% fat,salt", or NumPy's "# a,b". */
static gvn_table_line find_marked_header(const gvn_text_table *table) {
    for (int i = 0; i < table->comment_count; i++) {
        gvn_table_line line = table->comments[i];
        if (line.number + 1 != table->ahead[table->next].number ||
            !gvn_is_tightly_parted(line.text, table->separator))
            continue;
        /* The # of "# of cells" is part of the name. */
        if (!gvn_span_take_prefix(&(gvn_span){line.text.begin, line.text.end}, "# of "))
            gvn_span_take_prefix(&line.text, "#");
        const gvn_census cells = gvn_census_of(table, gvn_row_of(line.text, table->separator));
        if (cells.fields == table->width && cells.numbers == 0)
            return line;
    }
    return (gvn_table_line){0};
}

/* The line's names may outnumber the usual row's cells, if its last ones are empty. */
static gvn_table_line take_header(gvn_text_table *table, const survey *seen, int line) {
    table->width = GVN_MAX(table->width, seen->lines[line].fields);
    return table->ahead[line];
}

/* Where no words head the columns, a comment may, or what has passed for the first row. */
static gvn_table_line find_hidden_header(gvn_text_table *table, const survey *seen,
                                         gvn_first_row first_row) {
    const gvn_top_line top = gvn_table_judge_numbers(table, table->next);
    const gvn_table_line marked = find_marked_header(table);
    if (marked.number > 0 && top <= GVN_TOP_IS_ODD && is_like_usual(table, seen, table->next))
        return marked;
    if (first_row == GVN_FIRST_ROW_NAMES || top == GVN_TOP_IS_HEADER)
        return take_header(table, seen, table->next++);
    table->top = (gvn_top_row){
        .line = table->ahead[table->next].number,
        .is_numbered = gvn_numbered_names(gvn_table_row_at(table, table->next)) == table->width,
        .is_unclear = top == GVN_TOP_IS_ODD || top == GVN_TOP_IS_UNCLEAR};
    return (gvn_table_line){0};
}

gvn_table_line gvn_table_find_header(gvn_text_table *table, gvn_first_row first_row) {
    survey seen;
    for (int line = 0; line < table->ahead_count; line++)
        seen.lines[line] = gvn_census_of(table, gvn_table_row_at(table, line));
    seen.usual = find_usual_row(seen.lines, table->ahead_count);
    table->width = seen.usual < 0 ? 0 : seen.lines[seen.usual].fields;
    if (first_row == GVN_FIRST_ROW_DATA || seen.usual < 0)
        return (gvn_table_line){0};
    const int header = pass_headings(table, &seen);
    table->has_row_names = table->next > 0 && heads_named_rows(table, &seen, table->next - 1);
    if (table->has_row_names)
        return table->ahead[table->next - 1];
    return header >= 0 ? take_header(table, &seen, header)
                       : find_hidden_header(table, &seen, first_row);
}
