/* Reading named tensors. No size is believed until the file is seen to hold it. */
#include "src/io/safetensors.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "src/io/json.h"
#include "src/io/mapping.h"
#include "src/io/reader.h"

#include <stdlib.h>
#include <string.h>

typedef struct owned_tensors {
    gvn_tensors view;
    gvn_arena arena;
} owned_tensors;

static float widen_half(uint16_t bits) {
    return (float)gvn_from_half(bits);
}

static float widen_brain_float(uint16_t bits) {
    uint32_t wide = (uint32_t)bits << 16;
    float value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

typedef struct stored_type {
    const char *name;
    gvn_type type;
    float (*widen)(uint16_t bits);
} stored_type;

static const stored_type stored_types[] = {
    {"F32", GVN_FLOAT32, NULL},       {"F64", GVN_FLOAT64, NULL},
    {"I32", GVN_INT32, NULL},         {"I64", GVN_INT64, NULL},
    {"F16", GVN_FLOAT32, widen_half}, {"BF16", GVN_FLOAT32, widen_brain_float},
};

/* Where a tensor's elements lie, after the header. */
typedef struct stretch {
    int64_t begin, end;
    const stored_type *type;
    gvn_tensor *tensor;
} stretch;

#define DAMAGED(error, ...) GVN_FAIL(error, GVN_ERROR_INPUT, __VA_ARGS__)

/* The length of a list of at most `most` whole numbers from 0, or else -1. */
static int read_numbers(const cJSON *list, int most, int64_t *numbers) {
    int count = 0;
    if (!cJSON_IsArray(list))
        return -1;
    for (const cJSON *item = list->child; item; item = item->next) {
        double value = cJSON_GetNumberValue(item);
        if (count == most || !(value >= 0 && value <= 0x1p53) || value != (double)(int64_t)value)
            return -1;
        numbers[count++] = (int64_t)value;
    }
    return count;
}

static gvn_status read_entry(const cJSON *entry, stretch *place, gvn_error *error) {
    const char *type = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, "dtype"));
    gvn_array *values = &place->tensor->values;
    int64_t offsets[2];
    values->rank =
        read_numbers(cJSON_GetObjectItemCaseSensitive(entry, "shape"), GVN_MAX_RANK, values->shape);
    if (!type || values->rank < 0 ||
        read_numbers(cJSON_GetObjectItemCaseSensitive(entry, "data_offsets"), 2, offsets) != 2)
        return DAMAGED(error, "the tensor '%s' has a damaged description, or over %d axes",
                       entry->string, GVN_MAX_RANK);
    for (size_t i = 0; i < GVN_COUNT_OF(stored_types); i++)
        if (strcmp(type, stored_types[i].name) == 0)
            place->type = &stored_types[i];
    if (!place->type)
        return DAMAGED(error, "the tensor '%s' has the type %s, which Gravane does not read",
                       entry->string, type);
    values->type = place->type->type;
    place->begin = offsets[0];
    place->end = offsets[1];
    size_t size = place->type->widen ? 2 : gvn_type_size(values->type);
    if (place->end < place->begin ||
        gvn_size_multiply(gvn_tensor_elements(values), size) != (size_t)(place->end - place->begin))
        return DAMAGED(error, "the shape of the tensor '%s' does not match its bytes",
                       entry->string);
    return GVN_OK;
}

static gvn_status read_metadata(const cJSON *object, owned_tensors *owned, gvn_error *error) {
    gvn_metadata *metadata;
    if (owned->view.metadata || !(cJSON_IsObject(object) || cJSON_IsNull(object)))
        return DAMAGED(error, "the metadata are damaged");
    if (!GVN_NEW(&owned->arena, metadata, cJSON_GetArraySize(object)))
        return GVN_OUT_OF_MEMORY(error);
    owned->view.metadata = metadata;
    for (const cJSON *item = object->child; item; item = item->next, metadata++) {
        if (!cJSON_IsString(item))
            return DAMAGED(error, "the metadata's '%s' is not text", item->string);
        metadata->key = gvn_arena_print(&owned->arena, "%s", item->string);
        metadata->value = gvn_arena_print(&owned->arena, "%s", item->valuestring);
        if (!metadata->key || !metadata->value)
            return GVN_OUT_OF_MEMORY(error);
        owned->view.metadata_count++;
    }
    return GVN_OK;
}

static int compare_stretches(const void *first, const void *second) {
    const stretch *a = first, *b = second;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

static gvn_status check_stretches(stretch *places, int64_t count, size_t bytes, gvn_error *error) {
    qsort(places, (size_t)count, sizeof *places, compare_stretches);
    int64_t end = 0;
    for (int64_t i = 0; i < count; end = places[i++].end)
        if (places[i].begin != end)
            return DAMAGED(error, "the tensor '%s' overlaps another, or follows a gap",
                           places[i].tensor->name);
    if ((size_t)end != bytes)
        return DAMAGED(error, "the file %s: its tensors take %zu bytes, and it has %zu",
                       (size_t)end > bytes ? "is cut short" : "goes on after its end", (size_t)end,
                       bytes);
    return GVN_OK;
}

static gvn_status copy_elements(const stretch *place, const char *data, gvn_arena *arena,
                                gvn_error *error) {
    gvn_array *values = &place->tensor->values;
    size_t count = 1;
    for (int axis = values->rank - 1; axis >= 0; count *= (size_t)values->shape[axis--])
        values->strides[axis] = (int64_t)count;
    values->data = gvn_arena_allocate(arena, count, gvn_type_size(values->type));
    if (!values->data)
        return GVN_OUT_OF_MEMORY(error);
    if (!place->type->widen)
        memcpy(values->data, data + place->begin, (size_t)(place->end - place->begin));
    for (size_t i = 0; place->type->widen && i < count; i++) {
        uint16_t bits;
        memcpy(&bits, data + place->begin + i * sizeof bits, sizeof bits);
        ((float *)values->data)[i] = place->type->widen(bits);
    }
    return GVN_OK;
}

/* It is empty where another program has written a model's tensors. */
static gvn_status compare_checksum(const gvn_tensors *tensors, gvn_error *error) {
    const char *stored = gvn_tensors_text(tensors, GVN_CHECKSUM_KEY);
    if (!stored || !*stored)
        return GVN_OK;
    const gvn_checksum found = gvn_tensors_checksum(tensors, GVN_CHECKSUM_KEY, true);
    if (strcmp(stored, found.text) != 0)
        return DAMAGED(error, "the file is damaged: its checksum does not match (if it was changed "
                              "on purpose, drop '" GVN_CHECKSUM_KEY "' from its metadata)");
    return GVN_OK;
}

static gvn_status read_tensors(const cJSON *header, const char *data, size_t bytes,
                               owned_tensors *owned, gvn_error *error) {
    gvn_tensor *tensors;
    stretch *places;
    int most = cJSON_GetArraySize(header);
    if (!GVN_NEW(&owned->arena, tensors, most) || !GVN_NEW(&owned->arena, places, most))
        return GVN_OUT_OF_MEMORY(error);
    owned->view.tensors = tensors;
    for (const cJSON *entry = header->child; entry; entry = entry->next) {
        if (strcmp(entry->string, GVN_METADATA_KEY) == 0) {
            GVN_TRY(read_metadata(entry, owned, error));
            continue;
        }
        stretch *place = &places[owned->view.count];
        place->tensor = &tensors[owned->view.count++];
        place->tensor->name = gvn_arena_print(&owned->arena, "%s", entry->string);
        if (!place->tensor->name)
            return GVN_OUT_OF_MEMORY(error);
        GVN_TRY(read_entry(entry, place, error));
    }
    GVN_TRY(gvn_tensors_check_names(&owned->view, GVN_ERROR_INPUT, error));
    GVN_TRY(check_stretches(places, owned->view.count, bytes, error));
    for (int64_t i = 0; i < owned->view.count; i++)
        GVN_TRY(copy_elements(&places[i], data, &owned->arena, error));
    return compare_checksum(&owned->view, error);
}

static gvn_status read_file(const char *file, size_t bytes, owned_tensors *owned,
                            gvn_error *error) {
    uint64_t length;
    if (bytes <= sizeof length || file[sizeof length] != '{')
        return DAMAGED(error, "this is not a safetensors file");
    memcpy(&length, file, sizeof length);
    file += sizeof length;
    bytes -= sizeof length;
    if (length > bytes || length > GVN_LONGEST_HEADER)
        return DAMAGED(error, "the file is cut short within its header, or damaged");
    cJSON *header;
    GVN_TRY(gvn_json_parse(file, length, false, &header, error));
    gvn_status status = header ? read_tensors(header, file + length, bytes - length, owned, error)
                               : DAMAGED(error, "the header is damaged");
    cJSON_Delete(header);
    return status;
}

gvn_status gvn_tensors_load(const void *file, size_t bytes, gvn_tensors **tensors,
                            gvn_error *error) {
    owned_tensors *owned = gvn_allocate(1, sizeof *owned);
    gvn_status status = owned ? read_file(file, bytes, owned, error) : GVN_OUT_OF_MEMORY(error);
    if (status == GVN_OK)
        *tensors = &owned->view;
    else
        gvn_tensors_release((gvn_tensors *)owned);
    return status;
}

gvn_status gvn_tensors_read(const char *path, gvn_tensors **tensors, gvn_error *error) {
    if (tensors)
        *tensors = NULL;
    if (!path || !tensors)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the path or the place for tensors is missing");
    void *file;
    size_t bytes;
    GVN_TRY(gvn_map_file(path, &file, &bytes, error));
    gvn_status status = gvn_tensors_load(file, bytes, tensors, error);
    munmap(file, bytes);
    if (status != GVN_OK)
        gvn_error_prefix(error, "%s: ", path);
    return status;
}

void gvn_tensors_release(gvn_tensors *tensors) {
    if (!tensors)
        return;
    gvn_arena_release(&((owned_tensors *)tensors)->arena);
    gvn_free(tensors);
}
