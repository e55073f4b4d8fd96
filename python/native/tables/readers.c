/* tables.h */
#include "python/native/table.h"

CHOICE(gvn_first_row, "auto|names|data")
RECORD(gvn_reader_options, GVN_READER_OPTIONS_INIT, FIELD_AS(gvn_first_row, first_row),
       FIELD(threads))
HANDLE_TYPE(gvn_reader, gvn_reader_close, PY_EXCLUSIVE)

static void list_columns(const gvn_reader *reader, gvn_name_callback *read, void *read_data,
                         gvn_name_callback *left_out, void *left_out_data) {
    const gvn_reader_info *info = gvn_reader_describe(reader);
    for (int64_t i = 0; info->names && i < info->shape[info->rank - 1]; i++)
        read(read_data, info->names[i]);
    for (const char *const *name = info->left_out; name && *name; name++)
        left_out(left_out_data, *name);
}

typedef struct piece {
    const gvn_reader *reader;
    gvn_array view;
} piece;

static gvn_status take_piece(gvn_reader *reader, int64_t count, piece *next, gvn_error *error) {
    next->reader = reader;
    return gvn_reader_next(reader, count, &next->view, error);
}

static PyObject *empty_like(const gvn_array *array) {
    PyObject *shape = PyTuple_New(array->rank);
    for (int axis = 0; shape && axis < array->rank; axis++) {
        PyObject *extent = PyLong_FromLongLong(array->shape[axis]);
        if (!extent || PyTuple_SetItem(shape, axis, extent) != 0)
            Py_CLEAR(shape);
    }
    return shape ? PyObject_CallFunction(py_helpers.ndarray, "Ns", shape,
                                         array->type == GVN_FLOAT32 ? "f" : "d")
                 : NULL;
}

/* The reader's threads copy a piece in C order. NumPy copies one in Fortran order, as it is. */
static PyObject *piece_to(py_call *call, const py_type *type, const void *source) {
    const piece *next = source;
    gvn_array target = next->view;
    int64_t count = 1;
    for (int axis = target.rank - 1; axis >= 0; count *= target.shape[axis--])
        if (target.strides[axis] != count)
            return py_gvn_array.to_python(call, type, &target);
    PyObject *copy = empty_like(&target);
    Py_buffer buffer;
    gvn_error error;
    if (!copy || PyObject_GetBuffer(copy, &buffer, PyBUF_WRITABLE) != 0) {
        Py_XDECREF(copy);
        return NULL;
    }
    target.data = buffer.buf;
    const gvn_status status = gvn_reader_copy(next->reader, &target, &error);
    PyBuffer_Release(&buffer);
    if (status == GVN_OK)
        return copy;
    Py_DECREF(copy);
    return py_raise(&error);
}

static const py_type py_piece = {sizeof(piece), .to_python = piece_to};

FUNCTION(reader_open, VALUE(c_path, path), POINTER(gvn_reader_options, options), NEW(gvn_reader))
PROCEDURE_AS(reader_columns, list_columns, HANDLE(gvn_reader, reader), TEXTS, TEXTS)
FUNCTION_AS(reader_next, take_piece, HANDLE(gvn_reader, reader), VALUE(int64_t, count),
            RESULT(piece))
FUNCTION(names_read, VALUE(c_path, path), TEXTS)
