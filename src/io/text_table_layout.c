/* Finds, from a text table's first lines, its separator, its header and its columns of numbers. */
#include "src/io/reader.h"

#include "base/number.h"
#include "src/io/conventions.h"
#include "src/io/tags.h"

#include <stdio.h>
#include <string.h>

enum {
    LINES_AHEAD = 100
};

typedef enum cell_kind {
    CELL_NUMBER,
    CELL_GAP, /* Stands where a number should. */
    CELL_WORD,
    CELL_KINDS
} cell_kind;

/* Such as 1,200.5 or 1 200,5. It is refused, since as text its column would be left out. */
static bool has_thousands_marks(gvn_span field) {
    bool grouped = false, marked = false;
    int digits = 0;
    for (const char *at = field.begin; at < field.end; at++) {
        bool digit = *at >= '0' && *at <= '9';
        if (!digit && !strchr(",.' \xC2\xA0\xE2\x80\xAF", *at))
            return false;
        grouped |= !digit && marked && digits == 3;
        marked |= !digit;
        digits = digit ? digits + 1 : 0;
    }
    return grouped || (marked && digits == 3);
}

/* As accountants write -1.5: (1.5) or 1.5-. Likewise. */
static bool is_marked_negative(gvn_span field, char separator) {
    if (gvn_span_ends_with(field, ")") ? !gvn_span_take_prefix(&field, "(")
                                       : !gvn_span_ends_with(field, "-"))
        return false;
    field.end--;
    return field.begin < field.end && gvn_field_number(field, separator, &(double){0});
}

static cell_kind kind_of(gvn_span field, char separator) {
    static const char *const gaps[] = {"",     "-",    "?",   "na",       "n/a", "#n/a",
                                       "null", "none", "nan", "infinity", "inf"};
    double value;
    if (gvn_field_number(field, separator, &value) || gvn_field_has_decimal_comma(field))
        return CELL_NUMBER;
    bool overflows = gvn_number_read(field.begin, field.end, '.', &value) == field.end;
    field.begin += gvn_span_length(field) > 1 && (*field.begin == '-' || *field.begin == '+');
    for (size_t i = 0; i < GVN_COUNT_OF(gaps); i++)
        if (gvn_span_is(field, gaps[i]))
            return CELL_GAP;
    return overflows || has_thousands_marks(field) || is_marked_negative(field, separator)
               ? CELL_GAP
               : CELL_WORD;
}

typedef struct census {
    int64_t fields, kinds[CELL_KINDS];
} census;

static census count_cells(gvn_span line, char separator) {
    census found = {0};
    gvn_row row = gvn_row_of(line, separator);
    for (gvn_span field; gvn_take_field(&row, &field); found.fields++)
        found.kinds[kind_of(field, separator)]++;
    return found;
}

static gvn_row row_at(const gvn_text_table *table, int line) {
    return gvn_row_of(table->ahead[line].text, table->separator);
}

static gvn_status read_ahead(gvn_reader *reader, gvn_error *error) {
    gvn_text_table *table = &reader->table;
    gvn_sheet *sheet = &table->sheet;
    if (!GVN_NEW(&reader->arena, table->ahead, LINES_AHEAD) ||
        !GVN_NEW(&reader->arena, table->comments, 2 * LINES_AHEAD))
        return GVN_OUT_OF_MEMORY(error);
    while (table->ahead_count < LINES_AHEAD) {
        GVN_TRY(gvn_sheet_take(sheet, error));
        if (!sheet->row.begin)
            break;
        if (sheet->in_doubt && sheet->line > LINES_AHEAD &&
            (!gvn_starts_with_tag(sheet->row) || table->comment_count == 2 * LINES_AHEAD))
            continue;
        if (!gvn_sheet_keep(sheet, &reader->arena,
                            sheet->in_doubt ? &table->comments[table->comment_count++]
                                            : &table->ahead[table->ahead_count++]))
            return GVN_OUT_OF_MEMORY(error);
    }
    return GVN_OK;
}

/* The numbers that a separator parts from other cells. */
static int64_t count_parted(const gvn_text_table *table, char separator) {
    int64_t numbers = 0;
    for (int i = table->ahead_count / 2; i < table->ahead_count; i++) {
        gvn_span line = table->ahead[i].text;
        if (separator == ' ' || memchr(line.begin, separator, gvn_span_length(line)))
            numbers += count_cells(line, separator).kinds[CELL_NUMBER];
    }
    return numbers;
}

static bool leaves_words(const gvn_text_table *table, char separator) {
    return count_cells(table->ahead[table->ahead_count - 1].text, separator).kinds[CELL_WORD] > 0;
}

/* Not where tabs only pad after commas, or stand among spaces that also part numbers. */
static bool has_tab_cells(const gvn_text_table *table) {
    int64_t numbers = count_parted(table, '\t');
    return numbers > 0 && numbers >= count_parted(table, ',') &&
           (numbers >= count_parted(table, ' ') || leaves_words(table, ' '));
}

/* Whether each line below the first is a number with a decimal comma, or two whole numbers. */
static bool may_be_one_column(const gvn_text_table *table) {
    for (int i = 1; i < table->ahead_count; i++)
        if (!gvn_field_number(gvn_span_trim(table->ahead[i].text), ';', &(double){0}))
            return false;
    return true;
}

static bool shows_decimal_commas(const gvn_text_table *table) {
    for (int i = 0; i < table->ahead_count; i++)
        if (gvn_is_surely_one_number(table->ahead[i].text))
            return may_be_one_column(table);
    return false;
}

/* The later lines decide, since a title may hold anything. */
static char choose_separator(const gvn_text_table *table) {
    int64_t semicolons = count_parted(table, ';'), commas = count_parted(table, ',');
    if (shows_decimal_commas(table) && !gvn_is_tightly_parted(table->ahead[0].text, ','))
        return ';';
    /* Semicolons may also stand within a cell of text. */
    if (semicolons > 0 &&
        (semicolons >= GVN_MAX(commas, count_parted(table, '\t')) || !leaves_words(table, ';')))
        return ';';
    if (has_tab_cells(table))
        return '\t';
    /* Commas may also be the decimal marks of numbers with spaces between. */
    return commas > 0 && (commas > count_parted(table, ' ') || leaves_words(table, ' ')) ? ','
                                                                                         : ' ';
}

/* The last of the lines with a number that have the commonest count of fields, or -1. */
static int find_usual_row(const census *lines, int count) {
    int usual = -1, most = 1;
    for (int i = 0; i < count; i++) {
        int votes = 0;
        for (int j = 0; j < count && lines[i].kinds[CELL_NUMBER] > 0; j++)
            votes += lines[j].kinds[CELL_NUMBER] > 0 && lines[j].fields == lines[i].fields;
        if (votes > most ||
            (votes == most && (usual < 0 || lines[i].fields >= lines[usual].fields))) {
            most = votes;
            usual = i;
        }
    }
    return usual;
}

/* Whether a line has no word where the usual row has a number. */
static bool is_like(const gvn_text_table *table, int line, int usual) {
    gvn_row row = row_at(table, line);
    gvn_row model = row_at(table, usual);
    for (gvn_span field, expected;
         gvn_take_field(&row, &field) && gvn_take_field(&model, &expected);)
        if (kind_of(expected, table->separator) == CELL_NUMBER &&
            kind_of(field, table->separator) == CELL_WORD)
            return false;
    return true;
}

/* Whether a line is a row, even a damaged one, and not a title or a header. */
static bool is_row(const gvn_text_table *table, const census *lines, int line, int usual) {
    int64_t numbers = lines[line].kinds[CELL_NUMBER], words = lines[line].kinds[CELL_WORD];
    bool full = lines[line].fields == lines[usual].fields, like = is_like(table, line, usual);
    return words == 0 || numbers > words || (full ? numbers > 0 || like : numbers > 0 && like);
}

static bool has_fraction(const gvn_text_table *table, int line) {
    gvn_row row = row_at(table, line);
    int64_t whole;
    for (gvn_span field; gvn_take_field(&row, &field);)
        if (kind_of(field, table->separator) == CELL_NUMBER &&
            gvn_integer_read(field.begin, field.end, &whole) != field.end)
            return true;
    return false;
}

/* A word, and no date or label such as s1, with which a row might start. */
static bool is_name(gvn_span field, char separator) {
    for (const char *at = field.begin; at < field.end; at++)
        if (*at >= '0' && *at <= '9')
            return false;
    return kind_of(field, separator) == CELL_WORD;
}

/* How many columns pandas may have headed 0, 1, 2... here, after its index's name if that has one.
 */
static int count_numbered(const gvn_text_table *table, int line) {
    gvn_row row = row_at(table, line), rest = row;
    gvn_span field;
    while (gvn_take_field(&rest, &field) && is_name(field, table->separator))
        row = rest;
    return gvn_numbered_names(row);
}

/* In a table of whole numbers it could be a row. */
static bool is_numbered_header(const gvn_text_table *table, int line) {
    const gvn_row row = row_at(table, line);
    const int count = count_numbered(table, line);
    return (count > 0 && gvn_is_index_name(gvn_row_field(row, 0))) ||
           (count > 1 && line + 1 < table->ahead_count && has_fraction(table, line + 1));
}

/* pandas' numbers, or years or wavelengths: whole ones that rise evenly, above fractions. */
static bool may_name_columns(const gvn_text_table *table, int line) {
    gvn_row row = row_at(table, line);
    int64_t count = 0, previous = 0, spacing = 0, number;
    const int numbered = count_numbered(table, line);
    if (numbered >= 3 && table->ahead_count - line > 1)
        return true;
    for (gvn_span field; gvn_take_field(&row, &field);) {
        if (kind_of(field, table->separator) != CELL_NUMBER)
            continue;
        if (gvn_integer_read(field.begin, field.end, &number) != field.end || number < previous ||
            (count > 1 && number - previous != spacing))
            return false;
        spacing = number - previous;
        previous = number;
        count++;
    }
    for (int later = line + 1; later < table->ahead_count; later++)
        if (!has_fraction(table, later))
            return false;
    return (numbered > 0 || (count >= 3 && spacing > 0)) && table->ahead_count - line > 3;
}

/* R gives the column of its rows' names no cell in the header. */
static bool heads_named_rows(const gvn_text_table *table, const census *lines, int line) {
    bool counted = true;
    for (int below = line + 1; counted && below < table->ahead_count; below++)
        counted = gvn_starts_with_count(row_at(table, below), below - line);
    return lines[line].fields == table->width - 1 &&
           gvn_heads_row_names(row_at(table, line), table->ahead[line + 1].text, counted);
}

/* A comment with a name for each column, right above the rows: "% fat,salt", or NumPy's "# a,b". */
static gvn_table_line find_marked_header(const gvn_text_table *table) {
    for (int i = 0; i < table->comment_count; i++) {
        gvn_table_line line = table->comments[i];
        if (line.number + 1 != table->ahead[table->next].number ||
            !gvn_is_tightly_parted(line.text, table->separator))
            continue;
        if (!gvn_span_take_prefix(&(gvn_span){line.text.begin, line.text.end}, "# of "))
            gvn_span_take_prefix(&line.text, "#");
        const census cells = count_cells(line.text, table->separator);
        if (cells.fields == table->width && cells.kinds[CELL_NUMBER] == 0)
            return line;
    }
    return (gvn_table_line){0};
}

/* Sets the width and the first row, and gives the header, whose line is 0 if there is none. */
static gvn_table_line find_rows(gvn_text_table *table, gvn_first_row first_row) {
    census lines[LINES_AHEAD];
    for (int i = 0; i < table->ahead_count; i++)
        lines[i] = count_cells(table->ahead[i].text, table->separator);
    int usual = find_usual_row(lines, table->ahead_count);
    table->width = usual < 0 ? 0 : lines[usual].fields;
    if (first_row == GVN_FIRST_ROW_DATA || usual < 0)
        return (gvn_table_line){0};
    int header = -1;
    for (; !is_row(table, lines, table->next, usual); table->next++) {
        int64_t fields = lines[table->next].fields;
        /* Spaces may part the words of one name, so only an exact count will do with them. */
        if (fields == table->width || (fields > table->width && table->separator != ' '))
            header = table->next;
    }
    table->has_row_names = table->next > 0 && heads_named_rows(table, lines, table->next - 1);
    if (table->has_row_names)
        return table->ahead[table->next - 1];
    const bool numbered = is_numbered_header(table, table->next);
    const gvn_table_line marked = find_marked_header(table);
    if (header < 0 && marked.number > 0 && !numbered && is_like(table, table->next, usual) &&
        !may_name_columns(table, table->next))
        return marked;
    if (header < 0 && (first_row == GVN_FIRST_ROW_NAMES || numbered))
        header = table->next++;
    if (header < 0) {
        table->doubtful_line = table->ahead[table->next].number;
        return (gvn_table_line){0};
    }
    table->width = GVN_MAX(table->width, lines[header].fields);
    return table->ahead[header];
}

static bool name_columns(gvn_reader *reader, gvn_table_line header) {
    gvn_text_table *table = &reader->table;
    gvn_row row = header.number > 0 ? gvn_row_of(header.text, table->separator) : (gvn_row){0};
    for (int64_t column = 0; column < table->width; column++) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "column %" PRId64, column + 1);
        gvn_span field = {0};
        if (column > 0 || !table->has_row_names)
            gvn_take_field(&row, &field);
        table->columns[column].row_numbers = header.number > 0 &&
                                             (column == 0 || gvn_span_length(field) > 0) &&
                                             gvn_is_index_name(field);
        table->columns[column].name = gvn_field_copy(
            gvn_span_length(field) > 0 ? gvn_unguarded(field) : gvn_span_of(numbered),
            &reader->arena);
        if (!table->columns[column].name)
            return false;
    }
    return true;
}

/* A column is text if it has more words than numbers, so that a typing error is not hidden. */
static bool classify_columns(gvn_reader *reader) {
    gvn_text_table *table = &reader->table;
    int *lead;
    if (!GVN_NEW(&reader->arena, lead, table->width))
        return false;
    for (int i = table->next; i < table->ahead_count; i++) {
        gvn_row row = row_at(table, i);
        gvn_span field;
        for (int64_t column = 0; column < table->width && gvn_take_field(&row, &field); column++) {
            cell_kind kind = kind_of(field, table->separator);
            lead[column] += (kind == CELL_NUMBER) - (kind == CELL_WORD);
        }
    }
    for (int64_t column = 0; column < table->width; column++)
        table->columns[column].numeric = lead[column] >= 0 && !table->columns[column].row_numbers;
    return true;
}

static bool describe(gvn_reader *reader, bool has_header) {
    const gvn_text_table *table = &reader->table;
    const char **names, **left_out;
    if (!GVN_NEW(&reader->arena, names, table->width) ||
        !GVN_NEW(&reader->arena, left_out, table->width + 1))
        return false;
    reader->info = (gvn_reader_info){2, {-1, 0}, has_header ? names : NULL, left_out};
    for (int64_t column = 0; column < table->width; column++)
        if (table->columns[column].numeric)
            names[reader->info.shape[1]++] = table->columns[column].name;
        else
            *left_out++ = table->columns[column].name;
    return true;
}

static gvn_status check_heading(const gvn_reader *reader, gvn_table_line header,
                                gvn_first_row first_row, gvn_error *error) {
    const gvn_text_table *table = &reader->table;
    if (table->has_row_names && first_row == GVN_FIRST_ROW_AUTO &&
        gvn_may_be_title(gvn_row_of(header.text, table->separator)))
        return GVN_FAIL_AT(error, reader->path, header.number, GVN_TITLE_DOUBT,
                           GVN_EXCERPT(header.text));
    if (table->doubtful_line == 0)
        return GVN_OK;
    if (may_name_columns(table, table->next))
        return GVN_FAIL_AT(error, reader->path, table->doubtful_line,
                           "'%.*s' may be a sample, or numbers that name the columns: say which "
                           "(--header or --no-header)",
                           GVN_EXCERPT(table->ahead[table->next].text));
    if (table->separator == ',' &&
        (table->next == 1 ? may_be_one_column(table) : shows_decimal_commas(table)))
        return GVN_FAIL_AT(error, reader->path, table->doubtful_line,
                           "these may be two columns, or one with decimal commas: put two names "
                           "above them, or a semicolon after each number");
    return GVN_OK;
}

gvn_status gvn_text_table_open(gvn_reader *reader, gvn_first_row first_row, bool has_tags,
                               gvn_error *error) {
    gvn_text_table *table = &reader->table;
    GVN_TRY(gvn_sheet_open(&table->sheet, reader->path, error));
    table->sheet.tags_are_data |= has_tags;
    GVN_TRY(read_ahead(reader, error));
    table->sheet.separator = table->separator = choose_separator(table);
    table->sheet.settled = true;
    const gvn_table_line header = find_rows(table, first_row);
    GVN_TRY(check_heading(reader, header, first_row, error));
    if (!GVN_NEW(&reader->arena, table->columns, table->width) || !name_columns(reader, header) ||
        !classify_columns(reader) || !describe(reader, header.number > 0))
        return GVN_OUT_OF_MEMORY(error);
    if (reader->info.shape[1] == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s has no column of numbers%s", reader->path,
                        table->ahead_count > 0 &&
                                gvn_span_count(table->ahead[table->ahead_count - 1].text, '|') > 0
                            ? ": put commas in the place of each |"
                            : "");
    for (int i = 0; i < table->comment_count; i++)
        if (table->comments[i].number > header.number)
            GVN_TRY(gvn_text_table_check_comment(reader, table->comments[i], error));
    return GVN_OK;
}
