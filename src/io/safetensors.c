/* Finding and writing named tensors. */
#include "src/io/safetensors.h"

#include "base/array.h"
#include "base/error.h"
#include "base/memory.h"
#include "src/io/json.h"
#include "src/io/output.h"
#include "src/io/write_array.h"

#include <stdlib.h>
#include <string.h>

const gvn_array *gvn_tensors_find(const gvn_tensors *tensors, const char *name) {
    for (int64_t i = 0; tensors && name && i < tensors->count; i++)
        if (strcmp(tensors->tensors[i].name, name) == 0)
            return &tensors->tensors[i].values;
    return NULL;
}

const char *gvn_tensors_text(const gvn_tensors *tensors, const char *key) {
    for (int64_t i = 0; tensors && key && i < tensors->metadata_count; i++)
        if (strcmp(tensors->metadata[i].key, key) == 0)
            return tensors->metadata[i].value;
    return NULL;
}

size_t gvn_tensor_elements(const gvn_array *array) {
    size_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count = gvn_size_multiply(count, (size_t)array->shape[axis]);
    return count;
}

static int compare_names(const void *first, const void *second) {
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

static const char *find_repeat(const char **names, int64_t count) {
    qsort((void *)names, (size_t)count, sizeof *names, compare_names);
    for (int64_t i = 1; i < count; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            return names[i];
    return NULL;
}

gvn_status gvn_tensors_check_names(const gvn_tensors *tensors, gvn_status status,
                                   gvn_error *error) {
    size_t most = (size_t)GVN_MAX(tensors->count, tensors->metadata_count);
    const char **names = (const char **)gvn_allocate(most, sizeof *names);
    if (!names)
        return GVN_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < tensors->count; i++)
        names[i] = tensors->tensors[i].name;
    const char *repeat = find_repeat(names, tensors->count);
    for (int64_t i = 0; i < tensors->metadata_count; i++)
        names[i] = tensors->metadata[i].key;
    repeat = repeat ? repeat : find_repeat(names, tensors->metadata_count);
    gvn_free((void *)names);
    return repeat ? GVN_FAIL(error, status, "the name '%s' occurs twice", repeat) : GVN_OK;
}

static gvn_status check_tensor(const gvn_tensor *tensor, gvn_error *error) {
    if (!tensor->name || strcmp(tensor->name, GVN_METADATA_KEY) == 0)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "a tensor has no name, or a reserved one");
    int rank = tensor->values.rank;
    if (rank < 0 || rank > GVN_MAX_RANK)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "%s has %d axes", tensor->name, rank);
    return gvn_host_array_check(&tensor->values, tensor->name, rank, tensor->values.shape, error);
}

gvn_status gvn_tensors_check(const gvn_tensors *tensors, gvn_error *error) {
    if (!tensors || tensors->count < 0 || tensors->metadata_count < 0 ||
        (tensors->count && !tensors->tensors) || (tensors->metadata_count && !tensors->metadata))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the tensors or their metadata are missing");
    for (int64_t i = 0; i < tensors->count; i++)
        GVN_TRY(check_tensor(&tensors->tensors[i], error));
    for (int64_t i = 0; i < tensors->metadata_count; i++)
        if (!tensors->metadata[i].key || !tensors->metadata[i].value)
            return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "metadata need both a key and a value");
    return gvn_tensors_check_names(tensors, GVN_ERROR_ARGUMENT, error);
}

/* Wide elements come first in the file, which keeps every tensor aligned. */
static const size_t element_sizes[] = {8, 4};

static bool append_number(cJSON *list, size_t number) {
    return cJSON_AddItemToArray(list, cJSON_CreateNumber((double)number));
}

static bool describe_tensor(cJSON *header, const gvn_tensor *tensor, size_t *offset) {
    static const char *const types[] = {
        [GVN_FLOAT32] = "F32", [GVN_FLOAT64] = "F64", [GVN_INT32] = "I32", [GVN_INT64] = "I64"};
    const gvn_array *values = &tensor->values;
    cJSON *entry = cJSON_AddObjectToObject(header, tensor->name);
    bool whole = cJSON_AddStringToObject(entry, "dtype", types[values->type]);
    cJSON *shape = cJSON_AddArrayToObject(entry, "shape");
    cJSON *offsets = cJSON_AddArrayToObject(entry, "data_offsets");
    whole = whole && shape && offsets && append_number(offsets, *offset);
    for (int axis = 0; axis < values->rank; axis++)
        whole = whole && append_number(shape, (size_t)values->shape[axis]);
    *offset += gvn_tensor_elements(values) * gvn_type_size(values->type);
    return whole && append_number(offsets, *offset);
}

static bool describe_text(cJSON *metadata, const gvn_tensors *tensors, gvn_metadata entry) {
    if (strcmp(entry.key, GVN_CHECKSUM_KEY) != 0)
        return cJSON_AddStringToObject(metadata, entry.key, entry.value);
    const gvn_checksum checksum = gvn_tensors_checksum(tensors, entry.key, true);
    return cJSON_AddStringToObject(metadata, entry.key, checksum.text);
}

/* For cJSON_free; NULL if memory ran out. */
static char *print_header(const gvn_tensors *tensors) {
    cJSON *header = cJSON_CreateObject();
    cJSON *metadata = cJSON_AddObjectToObject(header, GVN_METADATA_KEY);
    bool whole = metadata;
    for (int64_t i = 0; whole && i < tensors->metadata_count; i++)
        whole = describe_text(metadata, tensors, tensors->metadata[i]);
    size_t offset = 0;
    for (size_t turn = 0; turn < GVN_COUNT_OF(element_sizes); turn++)
        for (int64_t i = 0; whole && i < tensors->count; i++)
            if (gvn_type_size(tensors->tensors[i].values.type) == element_sizes[turn])
                whole = describe_tensor(header, &tensors->tensors[i], &offset);
    char *text = whole ? gvn_json_print(header) : NULL;
    cJSON_Delete(header);
    return text;
}

typedef struct file_content {
    const gvn_tensors *tensors;
    const char *header;
} file_content;

static bool write_file(gzFile file, const void *data) {
    const file_content *content = data;
    size_t length = strlen(content->header), padding = (8 - length % 8) % 8;
    uint64_t padded = length + padding;
    bool written = gzfwrite(&padded, sizeof padded, 1, file) == 1 &&
                   gzfwrite(content->header, 1, length, file) == length &&
                   gzfwrite("       ", 1, padding, file) == padding;
    for (size_t turn = 0; turn < GVN_COUNT_OF(element_sizes); turn++)
        for (int64_t i = 0; written && i < content->tensors->count; i++) {
            gvn_array values = content->tensors->tensors[i].values;
            if (values.rank == 0)
                values = gvn_vector(values.data, values.type, 1);
            if (gvn_type_size(values.type) == element_sizes[turn])
                written = gvn_elements_write(file, &values);
        }
    return written;
}

gvn_status gvn_output_write_tensors(gvn_output *output, const gvn_tensors *tensors,
                                    gvn_error *error) {
    if (!output || output->format != GVN_FORMAT_TENSORS)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "this needs an output that takes tensors");
    GVN_TRY(gvn_tensors_check(tensors, error));
    char *header = print_header(tensors);
    if (!header)
        return GVN_OUT_OF_MEMORY(error);
    gvn_status status =
        strlen(header) > GVN_LONGEST_HEADER
            ? GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the names and metadata take over 100 MB")
            : gvn_output_fill(output, write_file, NULL, &(file_content){tensors, header}, error);
    cJSON_free(header);
    return status;
}

/* Returns the end of what was written; with no file, of what would be. */
static size_t copy_elements(const gvn_tensors *tensors, char *file, size_t offset) {
    for (size_t turn = 0; turn < GVN_COUNT_OF(element_sizes); turn++)
        for (int64_t i = 0; i < tensors->count; i++) {
            const gvn_array *values = &tensors->tensors[i].values;
            if (gvn_type_size(values->type) != element_sizes[turn])
                continue;
            size_t bytes = gvn_tensor_elements(values) * element_sizes[turn];
            if (file && bytes > 0)
                memcpy(file + offset, values->data, bytes);
            offset += bytes;
        }
    return offset;
}

gvn_status gvn_tensors_save(const gvn_tensors *tensors, void *file, size_t capacity, size_t *bytes,
                            gvn_error *error) {
    char *header = print_header(tensors);
    if (!header)
        return GVN_OUT_OF_MEMORY(error);
    size_t length = strlen(header);
    uint64_t padded = (uint64_t)gvn_round_up((int64_t)length, 8);
    *bytes = copy_elements(tensors, NULL, sizeof padded + padded);
    if (file && *bytes <= capacity) {
        memcpy(file, &padded, sizeof padded);
        memcpy(memset((char *)file + sizeof padded, ' ', padded), header, length);
        copy_elements(tensors, file, sizeof padded + padded);
    }
    cJSON_free(header);
    return GVN_OK;
}
