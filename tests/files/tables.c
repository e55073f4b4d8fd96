/* Text tables and .npy arrays, as people have them. */
#include "tests/files/scratch.h"

#include "base/array.h"

#include <stdio.h>
#include <string.h>

/* The file's names, its columns left out, and its numbers, read two rows at a time; or the error.
 */
static const char *summarize(const char *path, gvn_first_row first_row) {
    static char text[2048];
    gvn_reader_options options = {sizeof options, first_row, 3};
    gvn_reader *reader;
    gvn_error error;
    gvn_status status = gvn_reader_open(path, &options, &reader, &error);
    const gvn_reader_info *info = gvn_reader_describe(reader);
    FILE *file = fmemopen(text, sizeof text, "w");
    for (int64_t i = 0; info && info->names && i < info->shape[1]; i++)
        fprintf(file, "%s|", info->names[i]);
    for (int i = 0; info && info->left_out[i]; i++)
        fprintf(file, "-%s|", info->left_out[i]);
    gvn_array piece;
    while (status == GVN_OK && (status = gvn_reader_next(reader, 2, &piece, &error)) == GVN_OK &&
           piece.shape[0] > 0)
        for (int64_t row = 0; row < piece.shape[0]; row++)
            for (int64_t i = 0; i < piece.shape[1]; i++)
                fprintf(file, "%g%c",
                        gvn_array_at(&piece, row * piece.strides[0] + i * piece.strides[1]),
                        i + 1 < piece.shape[1] ? ' ' : ';');
    fclose(file);
    gvn_reader_close(reader);
    if (status != GVN_OK)
        snprintf(text, sizeof text, "%s", error.message);
    return text;
}

#define ROWS "1.5 2;-3 0.004;5 6;"
#define EIGHT_TIMES(text) text text text text text text text text
#define NAMES_OR_SAMPLE                                                                            \
    " may be a sample, or numbers that name the columns: say which (--header or --no-header)"
#define ONE_OR_TWO                                                                                 \
    ": these may be two columns, or one with decimal commas: put two names above them, or a "      \
    "semicolon after each number"
#define COMMA_REFUSED                                                                              \
    "t.csv, line 2: '1,5' in column 1 (a) has a comma: decimal commas need semicolons between "    \
    "cells"

static const char *const texts[][2] = {
    {"1.5,2\n-3,4e-3\n+5,6", ROWS},
    {"\xEF\xBB\xBF"
     "a,b\r\n1.5,2\r\n\r\n# note\r\n-3,.004\r\n,\r\n5,6\r\n",
     "a|b|" ROWS},
    {"Run 7, of 2024\n\"a;1\";\"b \"\"x\"\"\"\n1,5;2\n-3;0,004\n5;6\n", "a;1|b \"x\"|" ROWS},
    {"Flame data\n  a   b\n 1.5  2 # first\n -3\t0.004\n 5 6\n", "a|b|" ROWS},
    {"when\twind speed\tb\n2024-01-01 10:00\t1.5\t2\n2024-01-02 "
     "10:00\t-3\t0.004\nlater\t5\t6\n",
     "wind speed|b|-when|" ROWS},
    {"1.5,\t2\n-3,\t0.004\n5,\t6\n", ROWS},
    {"a,note,b\n1.5,,2\n-3,\"x, 7\",0.004\n5,y,6\n", "a|b|-note|" ROWS},
    {"a,b,note\n1.5,2,\n-3,0.004,odd\n5,6,\n", "a|b|-note|" ROWS},
    {"x,1.5,2\ny,-3,0.004\nz,5,6\n", "-column 1|" ROWS},
    {",a,b\n0,1.5,2\n1,-3,0.004\n2,5,6\n", "a|b|-column 1|" ROWS},
    {",0,1\n0,1.5,2\n1,-3,0.004\n2,5,6\n", "0|1|-column 1|" ROWS},
    {"0,1\n1.5,2\n-3,0.004\n5,6\n", "0|1|" ROWS},
    {"day,0,1\nx,1.5,2\ny,-3,0.004\nz,5,6\n", "0|1|-day|" ROWS},
    {",Unnamed: 0,0,1\n0,0,1.5,2\n1,1,-3,0.004\n2,2,5,6\n", "0|1|-column 1|-Unnamed: 0|" ROWS},
    {"a\tb\n1\t1.5\t2\n2\t-3\t0.004\n3\t5\t6\n", "a|b|-column 1|" ROWS},
    {"\"a\n(K)\",'=b,note\n1.5,2,\"x\n# y\n7,8\"\n-3,0.004,y\n5,6,z\n", "a\n(K)|=b|-note|" ROWS},
    {"run,a,b\n#1,1.5,2\n#2,-3,0.004\n#note\n#3,5,6\n", "a|b|-run|" ROWS},
    {"run,a,b\nr1,1.5,2\n#r2,0,0\nr3,-3,0.004\nr4,5,6\n", "a|b|-run|" ROWS},
    {"w,a\nx,1\n#tea,2\ny,3\n", "t.csv, line 3: '#tea,2' may be a row or a comment: quote its "
                                "first cell, or put a space after the # or % of a comment"},
    {"a\n1,5\n2\n-3,05\n", "a|1.5;2;-3.05;"},
    {"a\n1,5\n2,25\n", "t.csv, line 2" ONE_OR_TWO},
    {"2024,01\n2024,02\n", "t.csv, line 1" ONE_OR_TWO},
    {"year,month\n2024,01\n2024,02\n", "year|month|2024 1;2024 2;"},
    {"Milk\n% fat,salt\n1.5,2\n-3,0.004\n5,6\n", "% fat|salt|" ROWS},
    {"# of x\tb\n1.5\t2\n-3\t0.004\n5\t6\n", "# of x|b|" ROWS},
    {"# Made today\n# a,b\n1.5,2\n-3,0.004\n5,6\n", "a|b|" ROWS},
    {"#,a,b\n1,1.5,2\n2,-3,0.004\n3,5,6\n", "a|b|-column 1|" ROWS},
    {"a,b\n#m,kg\n1.5,2\n-3,0.004\n5,6\n", "a|b|" ROWS},
    {"# Cold, dry\n1.5,2\n-3,0.004\n5,6\n", ROWS},
    {"#7,8\n1.5,2\n-3,0.004\n5,6\n", ROWS},
    {"#year,2024\n#run,7\n#day,3\n#hour,9\nw,a\nx,1\ny,2\n", "a|-w|1;2;"},
    {"w,colour,a\nx,#ff0000,1\n#second half\ny,#00ff00,2\n", "a|-w|-colour|1;2;"},
    {"Flame data, first run\n1,2,3\n2,4,5\n", "1 2 3;2 4 5;"},
    {"Flame data\n1 2 3\n1 4 5\n3 6 7\n", "1 2 3;1 4 5;3 6 7;"},
    {"Flame data\n1 2 3\n2 4 5\n", "t.csv, line 1: 'Flame data' may be a title, or R's header "
                                   "above row names: put a # before a title, or give --header"},
    {"1|2\n3|4\n", "t.csv has no column of numbers: put commas in the place of each |"},
    {"0,1,2\n7,0,4\n", "t.csv, line 1: '0,1,2'" NAMES_OR_SAMPLE},
    {"0,1,2\n" EIGHT_TIMES("1,0,1\n"), "t.csv, line 1: '0,1,2'" NAMES_OR_SAMPLE},
    {"0,1,2,3,4,5,6,7\n" EIGHT_TIMES("1,0,1,0,0,0,0,6\n"),
     "0|1|2|3|4|5|6|7|" EIGHT_TIMES("1 0 1 0 0 0 0 6;")},
    {"0,1,2,3,4,5,6,7\n" EIGHT_TIMES("7,6,5,4,3,2,1,0\n"),
     "t.csv, line 1: '0,1,2,3,4,5,6,7'" NAMES_OR_SAMPLE},
    {"# a,b\n0,1\n" EIGHT_TIMES("0,7\n"), "a|b|0 1;" EIGHT_TIMES("0 7;")},
    {"x,0,1\n1,2,3\ny,4,5\nz,6,7\n2,8,9\n", "-column 1|0 1;2 3;4 5;6 7;8 9;"},
    {"0,1\nann,2\nbo,3\ncy,4\n7,5\n", "t.csv, line 1: '0,1'" NAMES_OR_SAMPLE},
    {"0,1,2\n" EIGHT_TIMES("0,1,2\n"), "t.csv, line 1: '0,1,2'" NAMES_OR_SAMPLE},
    {"0,1\n" EIGHT_TIMES("0,7\n"), "t.csv, line 1: '0,1'" NAMES_OR_SAMPLE},
    {"0\n" EIGHT_TIMES("7\n"), "t.csv, line 1: '0'" NAMES_OR_SAMPLE},
    {"0\n91\n92\n93\n94\n95\n96\n97\n98\n", "t.csv, line 1: '0'" NAMES_OR_SAMPLE},
    {"0\n1\n2\n3\n4\n5\n6\n7\n9\n", "0;1;2;3;4;5;6;7;9;"},
    {"0\n" EIGHT_TIMES("1\n0\n"), "0;" EIGHT_TIMES("1;0;")},
    {"0,1\nann,2\nbo,3\n", "1|-0|2;3;"},
    {"year,0,1\n2001,4,5\n2002,6,7\n", "year|0|1|2001 4 5;2002 6 7;"},
    {"node,0,1\nann,4,5\nbo,6,7\n", "0|1|-node|4 5;6 7;"},
    {"a,b\n1,True\n2,False\n", "a|-b|1;2;"},
    {"1.5,2\n\u22123,0.004\n5,6\n", ROWS},
    {"a,b\n1,(2)\n3,4-\n", "t.csv, line 2: '(2)' in column 2 (b) is not a finite number"},
    {"s1,0,1\ns2,2.5,3\n", "-column 1|0 1;2.5 3;"},
    {"x,0,1\ny,2,3\n", "-column 1|0 1;2 3;"},
    {"\"a\" \"b\"\n\"1\" 1.5 2\n\"2\" -3 0.004\n\"3\" 5 6\n", "a|b|-column 1|" ROWS},
    {"\"A title\"\n\"1.5\",\"2\"\n\"-3\",\"0.004\"\n\"5\",\"6\"\n", ROWS},
    {"note,a,b\nx;1;y,1.5,2\nx;2;y,-3,0.004\nx;3;y,5,6\n", "a|b|-note|" ROWS},
    {"land,2019,2020,2021\nx,1.5,2,3\ny,4,.5,6\nz,7,8,.9\n",
     "t.csv, line 1: 'land,2019,2020,2021'" NAMES_OR_SAMPLE},
    {"0,3,7\n1.5,2,3\n4,.5,6\n7,8,.9\n", "0 3 7;1.5 2 3;4 0.5 6;7 8 0.9;"},
    {"1,2,3\n1.5,2,3\n4,5,6\n7,8,.9\n", "1 2 3;1.5 2 3;4 5 6;7 8 0.9;"},
    {"a\tb\n1,5\t2,5\n3,5\t4,5\n", COMMA_REFUSED},
    {"a b\n1,5 2,5\n3,5 4,5\n", COMMA_REFUSED},
    {"a,b\n\"1,5\",2\n\"3,5\",4\n", COMMA_REFUSED},
    {"a\n1.5\n\"\"\n3\n", "t.csv, line 3: column 1 (a) is empty"},
    {"0,1\n2,3\n", "0 1;2 3;"},
    {"a,b\nx,NaN\ny,4\n", "t.csv, line 2: 'NaN' in column 2 (b) is not a finite number"},
    {"a;b\n1.200,5;2\n1.300,5;4\n",
     "t.csv, line 2: '1.200,5' in column 1 (a) is not a finite number"},
    {"a;b\n05.01.2024;2\n", "b|-a|2;"},
    {"1,2\n#DIV/0!,4\n5,6\n", "t.csv, line 2: '#DIV/0!' in column 1 is not a finite number"},
    {"day,a\nx,1\ny,2\nTotal,3\n",
     "t.csv, line 4: the last row is a total, not a sample: remove it"},
    {"kind,a\ntotal,1\nfree,2\n", "a|-kind|1;2;"},
    {"a\n1\n", "a|1;"},
    {"a,b\n1,2\n3,\n", "t.csv, line 3: column 2 (b) is empty"},
    {"a,b\n1,\n3,\n", "t.csv, line 2: column 2 (b) is empty"},
    {"a,b\n,2\n3,4\n", "t.csv, line 2: column 1 (a) is empty"},
    {"1\t2\t3\n4\t\t6\n7\t8\t9\n", "t.csv, line 2: column 2 is empty"},
    {"a,b\nNaN,-inf\n3,4\n", "t.csv, line 2: 'NaN' in column 1 (a) is not a finite number"},
    {"a,b\n1,1e999\n", "t.csv, line 2: '1e999' in column 2 (b) is not a finite number"},
    {"a,b\n1,2..5\n3,4\n5,6\n", "t.csv, line 2: '2..5' in column 2 (b) is not a finite number"},
    {"time,400\n1,2\n", "t.csv, line 1: 'time' in column 1 is not a finite number; if this line "
                        "is a header, say so (--header)"},
    {"1,2\n3,4\n5,6,7\n", "t.csv, line 3: the row has more than the table's 2 columns"},
    {"a,b\n", "t.csv has no column of numbers"},
    {"", "t.csv has no column of numbers"},
};

static void text_tables(void **state) {
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        scratch_write("t.csv", texts[i][0]);
        assert_string_equal(summarize("t.csv", GVN_FIRST_ROW_AUTO), texts[i][1]);
    }
    scratch_write("t.csv.gz", "time,400\n1,2\n");
    assert_string_equal(summarize("t.csv.gz", GVN_FIRST_ROW_NAMES), "time|400|1 2;");
    scratch_write("t.csv", "a b\n1 2 3\n2 4 5\n");
    assert_string_equal(summarize("t.csv", GVN_FIRST_ROW_NAMES), "a|b|-column 1|2 3;4 5;");
    scratch_write("t.csv", "% fat,salt\n1.5,2\n");
    assert_string_equal(summarize("t.csv", GVN_FIRST_ROW_NAMES), "% fat|salt|1.5 2;");
    scratch_write("t.csv", "0,1\n0.5,2\n");
    assert_string_equal(summarize("t.csv", GVN_FIRST_ROW_DATA), "0 1;0.5 2;");
}

static const char *summarize_npy(const char *type, const char *order, const char *shape,
                                 const void *elements, size_t bytes) {
    char file[256] = "\x93NUMPY\x01\x00\x76";
    snprintf(file + 10, 118, "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", type, order,
             shape);
    memcpy(file + 128, elements, bytes);
    scratch_write_bytes("t.npy", file, 128 + bytes);
    return summarize("t.npy", GVN_FIRST_ROW_AUTO);
}

static void npy_arrays(void **state) {
    const char *native = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? ">f4" : "<f4";
    const float floats[] = {1, 2, 3, 4, 5, 6};
    assert_string_equal(summarize_npy(native, "False", "3, 2", floats, 24), "1 2;3 4;5 6;");
    assert_string_equal(summarize_npy(native, "True", "3, 2", floats, 24), "1 4;2 5;3 6;");
    assert_string_equal(summarize_npy("|i1", "True", "3, 2", "\1\2\3\4\5\xFF", 6), "1 4;2 5;3 -1;");
    assert_string_equal(summarize_npy(">u2", "False", "1, 2", "\1\0\xFF\xFF", 4), "256 65535;");
    assert_string_equal(summarize_npy("<f2", "False", "1, 3", "\0\x3E\0\xC0\0\x7C", 6),
                        "1.5 -2 inf;");
    assert_string_equal(summarize_npy(">f8", "False", "1, 1", "\x3F\xF8\0\0\0\0\0\0", 8), "1.5;");
    assert_non_null(strstr(summarize_npy(native, "False", "3, 2", floats, 20), "cut short"));
    assert_non_null(strstr(summarize_npy(native, "False", "1, 2", floats, 24), "goes on after"));
    assert_non_null(
        strstr(summarize_npy(native, "False", "4611686018427387904, 4", floats, 24), "cut short"));
    assert_non_null(strstr(summarize_npy(native, "False", "0, 2", floats, 0), "empty array"));
    assert_non_null(strstr(summarize_npy(native, "False", "-3, 2", floats, 24), "damaged header"));
    assert_non_null(strstr(summarize_npy("<c8", "False", "3, 1", floats, 24), "real numbers"));
    assert_non_null(strstr(summarize_npy("|O", "False", "3, 1", floats, 24), "real numbers"));
    scratch_write("t.npy", "1,2\n3,4\n5,6\n7,8\n");
    assert_string_equal(summarize("t.npy", GVN_FIRST_ROW_AUTO), "t.npy is not a NumPy array file");
}

/* Threads share runs of plain rows, which must end at any other row and keep count of the lines. */
static void odd_rows_among_many_plain_ones(void **state) {
    enum {
        COUNT = 20000,
        ODD = 3001
    };
    FILE *file = fopen("long.csv", "w");
    fputs("day,a,b\n", file);
    for (int row = 0; row < COUNT; row++)
        fprintf(file, row % ODD ? "2024-05-01,%d, -%d.5\r\n" : "# note\n\"1,2\",\"%d\",-%d.5\n",
                row, row);
    fputs("2024-05-02,1,1e999\n", file);
    fclose(file);
    gvn_reader *reader;
    gvn_array piece;
    gvn_error error;
    const gvn_reader_options options = {sizeof options, .threads = 3};
    ASSERT_OK(gvn_reader_open("long.csv", &options, &reader, &error));
    ASSERT_OK(gvn_reader_next(reader, COUNT - 9, &piece, &error));
    assert_int_equal(piece.shape[0], COUNT - 9);
    for (int64_t row = 0; row < piece.shape[0]; row++)
        assert_true(gvn_array_at(&piece, 2 * row) == (double)row &&
                    gvn_array_at(&piece, 2 * row + 1) == -0.5 - (double)row);
    ASSERT_FAILS(gvn_reader_next(reader, COUNT, &piece, &error), GVN_ERROR_INPUT,
                 "line 20009: '1e999' in column 3");
    gvn_reader_close(reader);
}

static void a_piece_is_copied_to_any_array_of_its_shape(void **state) {
    float copy[4] = {0};
    gvn_array piece, target = gvn_matrix(copy, GVN_FLOAT32, 2, 2);
    gvn_reader *reader;
    gvn_error error;
    scratch_write("t.csv", "1,2\n3,4\n5,6\n");
    ASSERT_OK(gvn_reader_open("t.csv", NULL, &reader, &error));
    ASSERT_FAILS(gvn_reader_copy(reader, &target, &error), GVN_ERROR_ARGUMENT, "given a piece");
    ASSERT_OK(gvn_reader_next(reader, 2, &piece, &error));
    ASSERT_OK(gvn_reader_copy(reader, &target, &error));
    assert_memory_equal(copy, ((float[]){1, 2, 3, 4}), sizeof copy);
    target.strides[0] = 1;
    target.strides[1] = 2;
    ASSERT_OK(gvn_reader_copy(reader, &target, &error));
    assert_memory_equal(copy, ((float[]){1, 3, 2, 4}), sizeof copy);
    ASSERT_OK(gvn_reader_next(reader, 2, &piece, &error));
    ASSERT_FAILS(gvn_reader_copy(reader, &target, &error), GVN_ERROR_ARGUMENT, "and needs 1");
    gvn_reader_close(reader);
}

static void join_name(void *joined, const char *name) {
    size_t length = strlen(joined);
    snprintf((char *)joined + length, 64 - length, "%s|", name);
}

static void lists_of_names(void **state) {
    static const char *const files[] = {"T\r\n# species\r\n1,3 diene\r\n\"O2\"",
                                        "T,\"1,3 diene\",O2\n"};
    for (int i = 0; i < 2; i++) {
        char joined[64] = "";
        gvn_error error;
        scratch_write("names.txt", files[i]);
        ASSERT_OK(gvn_names_read("names.txt", join_name, joined, &error));
        assert_string_equal(joined, "T|1,3 diene|O2|");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(text_tables), SCRATCH_TEST(npy_arrays),
                                       SCRATCH_TEST(odd_rows_among_many_plain_ones),
                                       SCRATCH_TEST(a_piece_is_copied_to_any_array_of_its_shape),
                                       SCRATCH_TEST(lists_of_names)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
