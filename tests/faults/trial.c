#include "tests/faults/trial.h"

#include "base/array.h"
#include "src/io/safetensors.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static const char older_text[] = "an older output";

trial *trial_create(void) {
    const size_t bytes = (size_t)gvn_round_up(
        1024 * inputs.nodes + 256 * inputs.set_size * inputs.set_size, GVN_ALIGNMENT);
    trial *self = gvn_allocate(1, sizeof *self);
    if (!self)
        TEST_FAIL("no memory");
    *self = (trial){.options = GVN_CONTEXT_OPTIONS_INIT,
                    .label = "undisturbed",
                    .room = aligned_alloc(GVN_ALIGNMENT, bytes),
                    .room_bytes = bytes,
                    .folder = "outputs-XXXXXX"};
    if (!self->room || !mkdtemp(self->folder))
        TEST_FAIL("no room for a trial");
    memset(self->room, 0, bytes);
    return self;
}

void trial_release(trial *self) {
    assert_int_equal(rmdir(self->folder), 0);
    free(self->room);
    gvn_free(self);
}

void trial_run(trial *self, const scenario *chosen) {
    self->scenario = chosen;
    self->call = self->array_count = self->older_count = 0;
    self->may_use_buffers = false;
    chosen->run(self);
}

/* Calls */

void trial_begin_call(trial *self, const char *function) {
    self->function = function;
    self->arrays_before_call = self->array_count;
    self->failure = (gvn_error){0};
    self->error = &self->failure;
    if (self->before)
        self->before(self);
}

bool trial_end_call(trial *self, gvn_status status) {
    if (self->after && !self->after(self, status)) {
        self->array_count = self->arrays_before_call;
        return false;
    }
    if (status != GVN_OK)
        TRIAL_FAIL(self, "%s: %s", self->function, self->failure.message);
    self->call++;
    return true;
}

void trial_limit_memory(trial *self, size_t bytes) {
    gvn_error error;
    self->options.memory_limit = bytes;
    ASSERT_OK(gvn_context_configure(self->context, &self->options, &error));
}

/* Arrays */

static gvn_array flat_view(const trial *self, int index) {
    const gvn_array *array = &self->arrays[index];
    return gvn_vector(self->room + self->ends[index], array->type,
                      (int64_t)gvn_tensor_elements(array));
}

gvn_array *trial_array(trial *self, gvn_type type, const int64_t *shape, bool anywhere) {
    const int index = self->array_count++;
    assert_in_range(index, 0, MOST_ARRAYS - 1);
    gvn_array *array = &self->arrays[index];
    *array = (gvn_array){.type = type};
    for (; shape[array->rank]; array->rank++)
        array->shape[array->rank] = shape[array->rank];
    int64_t count = 1;
    for (int axis = array->rank - 1; axis >= 0; count *= shape[axis--])
        array->strides[axis] = count;
    self->ends[index + 1] =
        self->ends[index] + (size_t)gvn_round_up(count * (int64_t)gvn_type_size(type), 64);
    assert_in_range(self->ends[index + 1], 0, self->room_bytes);
    const gvn_array flat = flat_view(self, index);
    const bool whole = type == GVN_INT32 || type == GVN_INT64;
    for (int64_t i = 0; i < count; i++)
        gvn_array_set(&flat, i, whole ? 0 : 0.25 + (double)((i * i + 37 * i + index) % 101) / 101);
    self->may_use_buffers |= anywhere;
    array->buffer = anywhere ? self->buffer : NULL;
    array->offset = array->buffer ? self->ends[index] : 0;
    array->data = array->buffer ? NULL : flat.data;
    return array;
}

gvn_array *trial_copy(trial *self, const gvn_array *source) {
    char *start = self->room + self->ends[self->array_count];
    gvn_array *copy = trial_array(self, source->type, source->shape, true);
    memcpy(start, source->data, gvn_tensor_elements(source) * gvn_type_size(source->type));
    return copy;
}

void note(trial *self, double value) {
    *(double *)DOUBLES(1)->data = value;
}

void note_bytes(trial *self, const void *bytes, size_t count) {
    *(int64_t *)HOST_ARRAY(GVN_INT64, 1)->data = (int64_t)crc32_z(0, bytes, count);
}

void note_text(trial *self, const char *text) {
    note_bytes(self, text, text ? strlen(text) : 0);
}

void note_array(trial *self, const gvn_array *contiguous) {
    note_bytes(self, contiguous->data,
               gvn_tensor_elements(contiguous) * gvn_type_size(contiguous->type));
}

void trial_compare(const trial *found, const trial *expected) {
    assert_int_equal(found->array_count, expected->array_count);
    for (int index = 0; index < found->array_count; index++) {
        const gvn_array one = flat_view(found, index), other = flat_view(expected, index);
        assert_int_equal(one.shape[0], other.shape[0]);
        if (memcmp(one.data, other.data, (size_t)one.shape[0] * gvn_type_size(one.type)) == 0)
            continue;
        const double tolerance = one.type == GVN_INT32 || one.type == GVN_INT64 ? 0 : 1e-5;
        for (int64_t i = 0; i < one.shape[0]; i++) {
            const double value = gvn_array_at(&one, i), right = gvn_array_at(&other, i);
            if (!(fabs(value - right) <= tolerance * fmax(fabs(right), 0.1)))
                TRIAL_FAIL(found, "element %d of array %d is %.10g, not %.10g", (int)i, index,
                           value, right);
        }
    }
}

/* Files */

const char *trial_older_file(trial *self, const char *name) {
    assert_in_range(self->older_count, 0, MOST_FILES - 1);
    char path[sizeof self->older_files[0]];
    snprintf(path, sizeof path, "%s/%s", self->folder, name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(older_text, file);
    assert_int_equal(fclose(file), 0);
    return memcpy(self->older_files[self->older_count++], path, sizeof path);
}

static unsigned long checksum_of(const trial *self, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        TRIAL_FAIL(self, "%s is gone", path);
    unsigned char block[4096];
    unsigned long checksum = 0;
    for (size_t count; (count = fread(block, 1, sizeof block, file)) > 0;)
        checksum = crc32_z(checksum, block, count);
    fclose(file);
    return checksum;
}

static int count_entries(const trial *self, bool with_blocks) {
    DIR *folder = opendir(self->folder);
    if (!folder)
        TRIAL_FAIL(self, "the folder is gone");
    int count = -2;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += with_blocks || !(strstr(entry->d_name, ".gravane-partial") ||
                                  strstr(entry->d_name, ".gravane-blocks"));
    closedir(folder);
    return count;
}

void trial_check_folder(const trial *self) {
    for (int i = 0; i < self->older_count; i++)
        if (checksum_of(self, self->older_files[i]) !=
            crc32_z(0, (const Bytef *)older_text, strlen(older_text)))
            TRIAL_FAIL(self, "%s failed, and changed %s", self->function, self->older_files[i]);
    if (self->older_count > 0 && count_entries(self, false) != self->older_count)
        TRIAL_FAIL(self, "%s failed, and left a file", self->function);
}

void note_files(trial *self) {
    while (self->older_count > 0) {
        const char *path = self->older_files[--self->older_count];
        const unsigned long checksum = checksum_of(self, path);
        note_bytes(self, &checksum, sizeof checksum);
        unlink(path);
    }
    if (count_entries(self, true) != 0)
        TRIAL_FAIL(self, "%s left a file", self->function);
}
