/* Arrays as the bytes of a file format. */
#ifndef GRAVANE_SRC_IO_WRITE_ARRAY_H
#define GRAVANE_SRC_IO_WRITE_ARRAY_H

#include <gravane/core.h>

#include <zlib.h>

/* Writes an element as text, with enough digits to read back as the same number. */
char *gvn_element_write(char *target, const gvn_array *array, int64_t index);

#define GVN_NPY_HEADER_BYTES 256

/* Writes what precedes the elements in a .npy file, and returns its length. */
size_t gvn_npy_header(const gvn_array *array, char header[GVN_NPY_HEADER_BYTES]);

size_t gvn_elements_bytes(const gvn_array *array);

/* These take a checked host array, and return false with errno set if a write fails. */
bool gvn_elements_write(gzFile file, const gvn_array *array); /* Bare, in C order. */
bool gvn_npy_write(gzFile file, const gvn_array *array);
bool gvn_csv_write(gzFile file, const gvn_array *array);

#endif
