/* The checksum of named tensors. docs/limits.md defines it. */
#include "src/io/safetensors.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

static uLong add_text(uLong crc, const char *text) {
    return crc32_z(crc, (const Bytef *)text, strlen(text) + 1);
}

/* In the order of a file, whatever the strides. */
static uLong add_elements(uLong crc, const gvn_array *array, int axis, const Bytef *first) {
    const size_t size = gvn_type_size(array->type);
    if (axis == array->rank)
        return crc32_z(crc, first, size);
    if (axis == array->rank - 1 && array->strides[axis] == 1)
        return crc32_z(crc, first, (size_t)array->shape[axis] * size);
    for (int64_t index = 0; index < array->shape[axis]; index++)
        crc = add_elements(crc, array, axis + 1,
                           first + index * array->strides[axis] * (int64_t)size);
    return crc;
}

gvn_checksum gvn_tensors_checksum(const gvn_tensors *tensors, const char *key, bool with_types) {
    uint32_t sum = 0;
    for (int64_t index = 0; index < tensors->count; index++) {
        const gvn_array *values = &tensors->tensors[index].values;
        const uLong name = add_text(0, tensors->tensors[index].name);
        sum +=
            (uint32_t)(gvn_tensor_elements(values) > 0 ? add_elements(name, values, 0, values->data)
                                                       : name);
        sum += with_types ? values->type : 0;
    }
    for (int64_t index = 0; index < tensors->metadata_count; index++) {
        const gvn_metadata *entry = &tensors->metadata[index];
        if (strcmp(entry->key, key) != 0)
            sum += (uint32_t)add_text(add_text(0, entry->key), entry->value);
    }
    gvn_checksum checksum;
    snprintf(checksum.text, sizeof checksum.text, "%08" PRIx32, sum);
    return checksum;
}
