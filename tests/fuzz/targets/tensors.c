/* The target for named tensors, and the changes that the targets for models make to theirs. */
#include "base/array.h"
#include "base/error.h"
#include "src/io/safetensors.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

#define MOST_ELEMENTS 4096

fuzz_input fuzz_save(const gvn_tensors *tensors) {
    size_t size;
    REQUIRE_OK(gvn_tensors_save(tensors, NULL, 0, &size, &fuzz_error));
    char *bytes = fuzz_allocate(size, 1);
    REQUIRE_OK(gvn_tensors_save(tensors, bytes, size, &size, &fuzz_error));
    return (fuzz_input){bytes, size};
}

/* An input that starts with a brace is a header and the elements, and gets the length. */
gvn_status fuzz_tensors(fuzz_input input, const char *file) {
    if (input.size > 0 && input.bytes[0] == '{') {
        const fuzz_input header = fuzz_take_part(&input);
        char *bytes = fuzz_allocate(8 + header.size + input.size, 1);
        memcpy(bytes, &(uint64_t){header.size}, 8);
        memcpy(bytes + 8, header.bytes, header.size);
        memcpy(bytes + 8 + header.size, input.bytes, input.size);
        input = (fuzz_input){bytes, 8 + header.size + input.size};
    }
    gvn_tensors *tensors, *again;
    GVN_TRY(gvn_tensors_load(input.bytes, input.size, &tensors, &fuzz_error));
    REQUIRE_OK(gvn_tensors_check(tensors, &fuzz_error));
    const fuzz_input saved = fuzz_save(tensors);
    REQUIRE_OK(gvn_tensors_load(saved.bytes, saved.size, &again, &fuzz_error));
    const gvn_checksum before = gvn_tensors_checksum(tensors, GVN_CHECKSUM_KEY, true);
    const gvn_checksum after = gvn_tensors_checksum(again, GVN_CHECKSUM_KEY, true);
    REQUIRE(strcmp(before.text, after.text) == 0);
    gvn_tensors_release(again);
    gvn_tensors_release(tensors);
    return GVN_OK;
}

static void set_element(const gvn_array *array, size_t index, double value) {
    if (array->type == GVN_INT32)
        ((int32_t *)array->data)[index] = (int32_t)fmax(fmin(value, INT32_MAX), INT32_MIN);
    else if (array->type == GVN_INT64)
        ((int64_t *)array->data)[index] =
            value < 0x1p63 ? (int64_t)fmax(value, -0x1p63) : INT64_MAX;
    else
        gvn_array_set(array, (int64_t)index, value);
}

/* A copy in the type and shape of `form`, which repeats the elements if it needs more. */
static gvn_array recast(const gvn_array *old, gvn_array form) {
    const size_t count = gvn_tensor_elements(&form), before = gvn_tensor_elements(old);
    if (count > MOST_ELEMENTS && count > before)
        return recast(old, *old);
    form.data = fuzz_allocate(count, gvn_type_size(form.type));
    for (int64_t axis = form.rank - 1, stride = 1; axis >= 0; stride *= form.shape[axis--])
        form.strides[axis] = stride;
    for (size_t index = 0; before > 0 && index < count; index++)
        set_element(&form, index, gvn_array_at(old, (int64_t)(index % before)));
    return form;
}

static void change(gvn_tensor *tensors, int64_t count, fuzz_input *input) {
    static const double extremes[] = {NAN,    INFINITY, -INFINITY, -1,     0.5,    1e-300,
                                      1e-30,  1e30,     1e300,     -1e300, 0x1p24, 0x1p31,
                                      0x1p32, 0x1p40,   0x1p61,    0x1p62};
    gvn_tensor *tensor = &tensors[fuzz_take_choice(input, (int)count)];
    const int kind = fuzz_take_choice(input, 6), place = fuzz_take_choice(input, 256);
    const int number = fuzz_take_choice(input, 256);
    gvn_array form = tensor->values;
    if (kind == 2 && form.rank > 0)
        form.shape[place % form.rank] = number;
    while (kind == 3 && form.rank < number % 4)
        form.shape[form.rank++] = 1;
    form.rank = kind == 3 ? number % 4 : form.rank;
    form.type = kind == 4 ? (gvn_type)(GVN_FLOAT32 + number % 4) : form.type;
    tensor->values = recast(&tensor->values, form);
    const size_t elements = gvn_tensor_elements(&tensor->values);
    if (kind < 2 && elements > 0)
        set_element(&tensor->values, (size_t)place % elements,
                    kind ? extremes[number % GVN_COUNT_OF(extremes)] : number);
    if (kind == 5)
        tensor->name = gvn_arena_print(&fuzz_arena, "%.*s%s", place, tensor->name,
                                       number % 2 ? "s.degree" : "");
}

gvn_tensors fuzz_changed(const gvn_tensors *original, fuzz_input changes) {
    gvn_tensors copy = *original;
    gvn_tensor *tensors = fuzz_allocate((size_t)copy.count, sizeof *tensors);
    copy.tensors = memcpy(tensors, copy.tensors, (size_t)copy.count * sizeof *tensors);
    while (changes.size > 0)
        change(tensors, copy.count, &changes);
    return copy;
}

const gvn_tensors *fuzz_stored(gvn_tensors **kept, const char *name) {
    if (!*kept)
        REQUIRE_OK(gvn_tensors_read(gvn_arena_print(&fuzz_arena, "%s/%s", fuzz_tests_folder, name),
                                    kept, &fuzz_error));
    return *kept;
}
