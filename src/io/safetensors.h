/*
 * What the reader and the writer of safetensors share. A file is a 64-bit length, that much JSON,
 * and then the tensors' elements without a gap, all little-endian.
 */
#ifndef GRAVANE_SRC_IO_SAFETENSORS_H
#define GRAVANE_SRC_IO_SAFETENSORS_H

#include <gravane/tensors.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "safetensors are read and written as they lie in memory"
#endif

#define GVN_METADATA_KEY "__metadata__"

/* In metadata that have this key, writing sets its value, and reading checks it. */
#define GVN_CHECKSUM_KEY "gravane_checksum"

/* The format's own limit. */
#define GVN_LONGEST_HEADER 100000000

/* SIZE_MAX if it overflows. */
size_t gvn_tensor_elements(const gvn_array *array);

typedef struct gvn_checksum {
    char text[9];
} gvn_checksum;

/* Of all tensors and all metadata but those under `key`, in any order. */
gvn_checksum gvn_tensors_checksum(const gvn_tensors *tensors, const char *key, bool with_types);

/* Checks what a caller has filled in. */
gvn_status gvn_tensors_check(const gvn_tensors *tensors, gvn_error *error);

/* Fails with `status` if two tensors have one name, or two metadata one key. */
gvn_status gvn_tensors_check_names(const gvn_tensors *tensors, gvn_status status, gvn_error *error);

/* Like gvn_tensors_read, for a file in memory. */
gvn_status gvn_tensors_load(const void *file, size_t bytes, gvn_tensors **tensors,
                            gvn_error *error);

/* Sets `*bytes` to the size of contiguous tensors' file, and writes it if `capacity` allows. */
gvn_status gvn_tensors_save(const gvn_tensors *tensors, void *file, size_t capacity, size_t *bytes,
                            gvn_error *error);

#endif
