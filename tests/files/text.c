/* The tokenizer, and the source that feeds it. */
#include "base/text.h"
#include "src/io/source.h"
#include "tests/files/scratch.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static gvn_error error;

/* `expected` has each field in brackets. */
static void assert_fields(const char *text, const char *expected) {
    char found[200] = "";
    gvn_span line = gvn_line_without_remark(gvn_span_of(text)), field;
    for (gvn_row row = gvn_row_of(line, gvn_line_separator(line)); gvn_take_field(&row, &field);)
        snprintf(found + strlen(found), sizeof found - strlen(found), "[%.*s]", GVN_EXCERPT(field));
    assert_string_equal(found, expected);
}

static void splits_fields(void **state) {
    (void)state;
    assert_fields("  a \t b\tc ", "[a][b][c]");
    assert_fields("a b, c,d", "[a b][c][d]");
    assert_fields("1,5; 2,5", "[1,5][2,5]");
    assert_fields(",a,,b,,\"\",", "[][a][][b]");
    assert_fields("\"a;b\", \"c,\"\"d\"\"\" ,e", "[a;b][c,\"\"d\"\"][e]");
    assert_fields("\"a b\" c", "[a b][c]");
    assert_fields("\"open 5\"x \"", "[\"open 5\"x][\"]");
    assert_fields("1 2 # a remark, with a comma", "[1][2]");
    assert_fields("1, 2 % a remark; more", "[1][2]");
    assert_fields("C# #tag \"a # b\"", "[C#][#tag][a # b]");
}

static void converts_whole_fields_only(void **state) {
    (void)state;
    double number;
    int64_t integer;
    assert_true(gvn_field_number(gvn_span_of("-1,5e1"), ';', &number) && number == -15);
    assert_true(gvn_field_number(gvn_span_of("1.5"), ';', &number) && number == 1.5);
    assert_false(gvn_field_number(gvn_span_of("1.234,5"), ';', &number));
    assert_false(gvn_field_number(gvn_span_of("1,5"), ',', &number));
    assert_false(gvn_field_number(gvn_span_of("1e999"), ' ', &number));
    assert_false(gvn_field_number(gvn_span_of(""), ' ', &number));
    assert_true(gvn_field_integer(gvn_span_of("1.2e1"), ' ', &integer) && integer == 12);
    assert_false(gvn_field_integer(gvn_span_of("1.5"), ' ', &integer));
}

/* Gives each line with data as "number:text|". */
static gvn_status list_lines(const char *path, gvn_text *list) {
    gvn_source source;
    gvn_status status = gvn_source_open(&source, path, &error);
    for (gvn_span line; !status && !(status = gvn_source_data_line(&source, &line, &error));) {
        if (!line.begin)
            break;
        if (list)
            gvn_text_append(list, "%d:%.*s|", (int)source.line, (int)gvn_span_length(line),
                            line.begin);
    }
    gvn_source_close(&source);
    return status;
}

static void assert_lines(const char *text, const char *expected) {
    for (int zipped = 0; zipped <= 1; zipped++) {
        const char *path = zipped ? "text.gz" : "text";
        gvn_text found = {0};
        scratch_write(path, text);
        ASSERT_OK(list_lines(path, &found));
        assert_true(found.characters && strcmp(found.characters, expected) == 0);
        gvn_text_release(&found);
    }
}

static void reads_lines_however_they_end(void **state) {
    (void)state;
    assert_lines("a\nb", "1:a|2:b|");
    assert_lines("\xEF\xBB\xBF# x\r\na\r\n\r\n % y\r\n,,;\r\nÅ\r\n", "2:a|6:Å|");
    assert_lines("a\r\rb\r", "1:a|3:b|");
}

static void reads_across_chunks(void **state) {
    (void)state;
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    for (int kind = 0; kind < 3; kind++) {
        gvn_text text = {0}, expected = {0};
        for (int line = 1; line <= 60000; line++) {
            int width = line == 30000 ? 400000 : line % 11;
            gvn_text_append(&text, "€%0*d%s", width, line, endings[kind]);
            gvn_text_append(&expected, "%d:€%0*d|", line, width, line);
        }
        assert_lines(text.characters, expected.characters);
        gvn_text_release(&text);
        gvn_text_release(&expected);
    }
}

static void names_other_encodings(void **state) {
    (void)state;
    scratch_write("latin", "fine\nÅ\ncaf\xE9 noir\n");
    ASSERT_FAILS(list_lines("latin", NULL), GVN_ERROR_INPUT,
                 "latin, line 3: the text is not UTF-8");
    scratch_write("cut", "caf\xC3");
    ASSERT_FAILS(list_lines("cut", NULL), GVN_ERROR_INPUT, "not UTF-8");
    scratch_write_bytes("wide", (char[]){'\xFF', '\xFE', '3', 0, '\n', 0}, 6);
    ASSERT_FAILS(list_lines("wide", NULL), GVN_ERROR_INPUT, "UTF-16");
    ASSERT_FAILS(list_lines("absent", NULL), GVN_ERROR_FILE, "absent: No such file");
}

static void refuses_every_truncation_of_gzip(void **state) {
    (void)state;
    scratch_write("text.gz", "one\ntwo\nthree\nfour\n");
    struct stat facts;
    assert_int_equal(stat("text.gz", &facts), 0);
    for (off_t size = facts.st_size - 1; size >= 2; size--) {
        assert_int_equal(truncate("text.gz", size), 0);
        ASSERT_FAILS(list_lines("text.gz", NULL), GVN_ERROR_INPUT, "truncated");
    }
}

static void refuses_a_wrong_checksum(void **state) {
    (void)state;
    scratch_write("text.gz", "one\ntwo\n");
    FILE *file = fopen("text.gz", "r+b");
    assert_int_equal(fseek(file, -8, SEEK_END), 0);
    fputs("????", file);
    fclose(file);
    ASSERT_FAILS(list_lines("text.gz", NULL), GVN_ERROR_INPUT, "damaged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_fields),
        cmocka_unit_test(converts_whole_fields_only),
        SCRATCH_TEST(reads_lines_however_they_end),
        SCRATCH_TEST(reads_across_chunks),
        SCRATCH_TEST(names_other_encodings),
        SCRATCH_TEST(refuses_every_truncation_of_gzip),
        SCRATCH_TEST(refuses_a_wrong_checksum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
