/* The safetensors container. The argument is the folder of files that releases have stored. */
#include "tests/files/scratch.h"

#include <stdio.h>
#include <string.h>

static char stored_model[4096];

static void write_raw(const char *header, const void *data, size_t bytes) {
    char file[512];
    uint64_t length = strlen(header);
    memcpy(file, &length, 8);
    memcpy(file + 8, header, length + 1);
    memcpy(file + 8 + length, data, bytes);
    scratch_write_bytes("raw", file, 8 + length + bytes);
}

static void tensors_and_text_come_back(void **state) {
    gvn_error error;
    const float matrix[] = {1, 2, 3, 4, 5, 6};
    const int64_t large = INT64_MAX;
    gvn_tensor list[] = {{"transposed", gvn_matrix(matrix, GVN_FLOAT32, 3, 2)},
                         {"scalar", {.type = GVN_INT64, .data = (void *)&large}},
                         {"empty", gvn_matrix(NULL, GVN_FLOAT64, 0, 4)}};
    list[0].values.strides[0] = 1;
    list[0].values.strides[1] = 3;
    gvn_metadata note = {"classes", "[\"a\\b\", \"\xC3\xA9\"]\n"};
    gvn_output *output;
    ASSERT_OK(gvn_output_open_as("model", GVN_OUTPUT_TENSORS, &output, &error));
    ASSERT_OK(gvn_output_write_tensors(output, &(gvn_tensors){list, 3, &note, 1}, &error));
    list[1].name = "empty";
    ASSERT_FAILS(gvn_output_write_tensors(output, &(gvn_tensors){list, 3, &note, 1}, &error),
                 GVN_ERROR_ARGUMENT, "'empty' occurs twice");
    gvn_output_close(output);

    gvn_tensors *read;
    ASSERT_OK(gvn_tensors_read("model", &read, &error));
    assert_string_equal(gvn_tensors_text(read, "classes"), note.value);
    assert_memory_equal(gvn_tensors_find(read, "transposed")->data, ((float[]){1, 4, 2, 5, 3, 6}),
                        sizeof matrix);
    assert_true(*(int64_t *)gvn_tensors_find(read, "scalar")->data == large);
    assert_int_equal(gvn_tensors_find(read, "empty")->shape[1], 4);
    assert_null(gvn_tensors_find(read, "absent"));
    gvn_tensors_release(read);
}

#define ENTRY(name, type, shape, offsets)                                                          \
    "\"" name "\":{\"dtype\":\"" type "\",\"shape\":" shape ",\"data_offsets\":" offsets "}"

static void narrow_floats_are_widened(void **state) {
    gvn_error error;
    gvn_tensors *read;
    write_raw("{" ENTRY("a", "F16", "[1]", "[2,4]") "," ENTRY("b", "BF16", "[]", "[0,2]") "}",
              (uint16_t[]){0xC020, 0x3E00}, 4);
    ASSERT_OK(gvn_tensors_read("raw", &read, &error));
    assert_true(*(float *)gvn_tensors_find(read, "a")->data == 1.5F);
    assert_true(*(float *)gvn_tensors_find(read, "b")->data == -2.5F);
    gvn_tensors_release(read);
}

static void damage_is_named(void **state) {
    static const char *const cases[][2] = {
        {"[]", "not a safetensors file"},
        {"{\"a\":", "header is damaged"},
        {"{\"a\":7}", "damaged description"},
        {"{\"__metadata__\":{\"k\":1}}", "'k' is not text"},
        {"{" ENTRY("a", "F32", "[-2]", "[0,8]") "}", "damaged description"},
        {"{" ENTRY("a", "F32", "[3]", "[0,8]") "}", "does not match"},
        {"{" ENTRY("a", "U8", "[8]", "[0,8]") "}", "type U8"},
        {"{" ENTRY("a", "F32", "[1e12]", "[0,4e12]") "}", "cut short"},
        {"{" ENTRY("a", "F32", "[1]", "[0,4]") "}", "goes on after"},
        {"{" ENTRY("a", "F32", "[2]", "[0,8]") "," ENTRY("b", "F32", "[1]", "[4,8]") "}",
         "overlaps"},
        {"{" ENTRY("a", "F32", "[1]", "[0,4]") "," ENTRY("a", "F32", "[1]", "[4,8]") "}", "twice"},
    };
    gvn_error error;
    gvn_tensors *read;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_raw(cases[i][0], (char[8]){0}, 8);
        ASSERT_FAILS(gvn_tensors_read("raw", &read, &error), GVN_ERROR_INPUT, cases[i][1]);
        assert_null(read);
    }
    scratch_write_bytes("raw", "\xFF\0\0\0\0\0\0\0{}", 10);
    ASSERT_FAILS(gvn_tensors_read("raw", &read, &error), GVN_ERROR_INPUT, "within its header");
}

static void a_checksum_follows_what_is_written(void **state) {
    gvn_error error;
    gvn_tensor tensor = {"a", gvn_matrix((float[]){1, 2, 3, 4}, GVN_FLOAT32, 2, 2)};
    tensor.values.strides[0] = 1;
    tensor.values.strides[1] = 2;
    const gvn_metadata stale = {"gravane_checksum", "00000000"};
    gvn_output *output;
    gvn_tensors *read;
    ASSERT_OK(gvn_output_open_as("model", GVN_OUTPUT_TENSORS, &output, &error));
    ASSERT_OK(gvn_output_write_tensors(output, &(gvn_tensors){&tensor, 1, &stale, 1}, &error));
    gvn_output_close(output);
    ASSERT_OK(gvn_tensors_read("model", &read, &error));
    assert_string_equal(gvn_tensors_text(read, stale.key), "997ce332");
    gvn_tensors_release(read);
}

static bool is_the_stored_model(const gvn_gnn *model) {
    const float *weights = gvn_tensors_find(gvn_gnn_tensors(model), "a.weight")->data;
    return weights[0] == 0.5F && weights[1] == -2 && strcmp(gvn_gnn_class(model, 1), "yes") == 0;
}

/* A change may be harmless, as in the padding, or in the checksum's own key. */
static void no_damage_to_a_model_goes_unseen(void **state) {
    gvn_error error;
    gvn_gnn *model;
    gvn_output *output;
    ASSERT_OK(gvn_gnn_read(stored_model, &model, &error));
    assert_true(is_the_stored_model(model));
    ASSERT_OK(gvn_output_open_as("model", GVN_OUTPUT_TENSORS, &output, &error));
    ASSERT_OK(gvn_output_write_tensors(output, gvn_gnn_tensors(model), &error));
    gvn_output_close(output);
    gvn_gnn_release(model);
    char bytes[512];
    size_t size;
    const char *whole = scratch_read("model", &size);
    assert_in_range(size, 1, sizeof bytes);
    for (size_t place = 0; place < size; place++) {
        memcpy(bytes, whole, size);
        bytes[place] = (char)(bytes[place] == 'F' ? 'I' : bytes[place] ^ 1);
        scratch_write_bytes("damaged", bytes, size);
        assert_true(gvn_gnn_read("damaged", &model, &error) || is_the_stored_model(model));
        gvn_gnn_release(model);
    }
    assert_non_null(strstr(error.message, "its checksum does not match"));
}

int main(int count, char **arguments) {
    snprintf(stored_model, sizeof stored_model, "%s/classifier-1.safetensors",
             arguments[count - 1]);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(tensors_and_text_come_back), SCRATCH_TEST(narrow_floats_are_widened),
        SCRATCH_TEST(damage_is_named), SCRATCH_TEST(a_checksum_follows_what_is_written),
        SCRATCH_TEST(no_damage_to_a_model_goes_unseen)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
