/* gvn_reader_copy. One thread cannot keep the memory busy while it faults a new array in. */
#include "src/io/reader.h"

#include "base/array.h"
#include "base/threads.h"
#include "src/context/context.h"

enum {
    STRETCH_BYTES = 1 << 21, /* A large page. */
    MOST_THREADS = 8,        /* More would only wait for the memory. */
};

static void copy_bytes(char *target, const char *source, size_t bytes, int threads) {
    threads = (int)GVN_MIN(1 + bytes / STRETCH_BYTES / 2, (size_t)GVN_MIN(threads, MOST_THREADS));
    gvn_threads_start(threads);
#pragma omp parallel for num_threads(threads)
    for (size_t at = 0; at < bytes; at += STRETCH_BYTES)
        memcpy(target + at, source + at, GVN_MIN(bytes - at, STRETCH_BYTES));
}

static void copy_elements(const gvn_array *target, int64_t to, const gvn_array *piece, int64_t from,
                          int axis) {
    if (axis == piece->rank)
        gvn_array_set(target, to, gvn_array_at(piece, from));
    for (int64_t index = 0; axis < piece->rank && index < piece->shape[axis]; index++)
        copy_elements(target, to + index * target->strides[axis], piece,
                      from + index * piece->strides[axis], axis + 1);
}

/* The bytes of both arrays, if they are of one type and in C order without gaps; else 0. */
static size_t bytes_alike(const gvn_array *target, const gvn_array *piece) {
    int64_t count = 1;
    for (int axis = piece->rank - 1; axis >= 0; count *= piece->shape[axis--])
        if (piece->strides[axis] != count || target->strides[axis] != count)
            return 0;
    return target->type == piece->type ? (size_t)count * gvn_type_size(piece->type) : 0;
}

gvn_status gvn_reader_copy(const gvn_reader *reader, const gvn_array *target, gvn_error *error) {
    if (!reader || reader->piece.type == GVN_NONE)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no reader that has given a piece");
    const gvn_array *piece = &reader->piece;
    GVN_TRY(gvn_array_require(target, "the target", piece->rank, piece->shape,
                              GVN_HOST_OUTPUT | GVN_REALS, error));
    const size_t bytes = bytes_alike(target, piece);
    if (bytes > 0)
        copy_bytes(target->data, piece->data, bytes, gvn_host_threads(reader->threads));
    else
        copy_elements(target, 0, piece, 0, 0);
    return GVN_OK;
}
