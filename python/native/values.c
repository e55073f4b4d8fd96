/* Numbers, texts and enumerations, from Python and to it. */
#include "python/native/native.h"

/* Numbers */

static bool out_of_range(const char *name, PyObject *object) {
    PyErr_Format(PyExc_ValueError, "%s is out of range: %R", name, object);
    return false;
}

static bool is_signed(const py_type *type) {
    return type == &py_int || type == &py_int64_t;
}

static bool integer_from(py_call *call, const py_type *type, const char *name, PyObject *object,
                         void *target) {
    if (!PyIndex_Check(object))
        return py_wrong_type(name, "an integer", object);
    PyObject *integer = PyNumber_Index(object);
    if (!integer)
        return false;
    uint64_t bits =
        is_signed(type) ? (uint64_t)PyLong_AsLongLong(integer) : PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    if (PyErr_Occurred()) {
        PyErr_Clear();
        return out_of_range(name, object);
    }
    if (type->size == sizeof(uint64_t)) {
        memcpy(target, &bits, sizeof bits);
        return true;
    }
    uint32_t low = (uint32_t)bits;
    memcpy(target, &low, sizeof low);
    return (is_signed(type) ? (int64_t)bits == (int32_t)low : bits == low) ||
           out_of_range(name, object);
}

static PyObject *integer_to(py_call *call, const py_type *type, const void *source) {
    if (type->size == sizeof(uint32_t))
        return PyLong_FromLongLong(is_signed(type) ? (long long)*(const int32_t *)source
                                                   : (long long)*(const uint32_t *)source);
    return is_signed(type) ? PyLong_FromLongLong(*(const int64_t *)source)
                           : PyLong_FromUnsignedLongLong(*(const uint64_t *)source);
}

const py_type py_int = {sizeof(int), integer_from, .to_python = integer_to};
const py_type py_int64_t = {sizeof(int64_t), integer_from, .to_python = integer_to};
const py_type py_uint32_t = {sizeof(uint32_t), integer_from, .to_python = integer_to};
const py_type py_uint64_t = {sizeof(uint64_t), integer_from, .to_python = integer_to};
const py_type py_size_t = {sizeof(size_t), integer_from, .to_python = integer_to};

static bool double_from(py_call *call, const py_type *type, const char *name, PyObject *object,
                        void *target) {
    *(double *)target = PyFloat_AsDouble(object);
    if (!PyErr_Occurred() || !PyErr_ExceptionMatches(PyExc_TypeError))
        return !PyErr_Occurred();
    PyErr_Clear();
    return py_wrong_type(name, "a number", object);
}

static PyObject *double_to(py_call *call, const py_type *type, const void *source) {
    return PyFloat_FromDouble(*(const double *)source);
}

const py_type py_double = {sizeof(double), double_from, .to_python = double_to};

static bool bool_from(py_call *call, const py_type *type, const char *name, PyObject *object,
                      void *target) {
    /* "no" and "false" would be true. */
    if (!PyNumber_Check(object))
        return py_wrong_type(name, "True or False", object);
    int truth = PyObject_IsTrue(object);
    *(bool *)target = truth > 0;
    return truth >= 0;
}

static PyObject *bool_to(py_call *call, const py_type *type, const void *source) {
    return PyBool_FromLong(*(const bool *)source);
}

const py_type py_c_bool = {sizeof(bool), bool_from, .to_python = bool_to};

/* Texts */

static bool text_from(py_call *call, const py_type *type, const char *name, PyObject *object,
                      void *target) {
    if (object == Py_None)
        return true;
    if (!PyUnicode_Check(object))
        return py_wrong_type(name, "a string", object);
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(object, &length);
    if (text && strlen(text) != (size_t)length) {
        PyErr_Format(PyExc_ValueError, "%s has a null character", name);
        return false;
    }
    *(const char **)target = text;
    return text != NULL;
}

/* File names need not be UTF-8, and messages may be cut inside a character. */
static PyObject *characters_to(py_call *call, const py_type *type, const void *source) {
    return PyUnicode_DecodeUTF8(source, (Py_ssize_t)strlen(source), "replace");
}

static PyObject *text_to(py_call *call, const py_type *type, const void *source) {
    const char *text = *(const char *const *)source;
    return text ? characters_to(call, type, text) : Py_NewRef(Py_None);
}

static bool path_from(py_call *call, const py_type *type, const char *name, PyObject *object,
                      void *target) {
    PyObject *bytes;
    if (object == Py_None)
        return true;
    if (!PyUnicode_FSConverter(object, &bytes) || !py_keep(call, bytes))
        return false;
    *(const char **)target = PyBytes_AsString(bytes);
    return true;
}

static bool bytes_from(py_call *call, const py_type *type, const char *name, PyObject *object,
                       void *target) {
    const Py_buffer *buffer = py_keep_buffer(call, object, PyBUF_SIMPLE);
    if (buffer)
        *(py_list *)target = (py_list){buffer->buf, buffer->len};
    return buffer != NULL;
}

void py_collect(void *list, const py_type *type, const void *source) {
    PyGILState_STATE state;
    if (!py_enter(&state))
        return;
    PyObject *item = PyErr_Occurred() ? NULL : type->to_python(NULL, type, source);
    if (item)
        PyList_Append(*(PyObject **)list, item);
    Py_XDECREF(item);
    PyGILState_Release(state);
}

void py_collect_text(void *list, const char *text) {
    py_collect(list, &py_characters, text);
}

static PyObject *collected_to(py_call *call, const py_type *type, const void *source) {
    return Py_NewRef(*(PyObject *const *)source);
}

const py_type py_c_text = {sizeof(c_text), text_from, .to_python = text_to};
const py_type py_c_path = {sizeof(c_path), path_from, .to_python = text_to};
const py_type py_characters = {.to_python = characters_to};
const py_type py_bytes = {sizeof(py_list), .from_python = bytes_from};
const py_type py_collected = {sizeof(PyObject *), .to_python = collected_to};

/* Enumerations */

static const char *next_word(const char *words) {
    words += strcspn(words, "|");
    return words + (*words == '|');
}

bool py_choice_from(py_call *call, const py_type *type, const char *name, PyObject *object,
                    void *target) {
    const char *text = NULL;
    if (!text_from(call, type, name, object, &text))
        return false;
    int *place = target;
    *place = 0;
    if (!text)
        return true;
    for (const char *word = type->words; *word; word = next_word(word), ++*place)
        if (strcspn(word, "|") == strlen(text) && strncmp(word, text, strlen(text)) == 0)
            return true;
    PyErr_Format(PyExc_ValueError, "%s must be one of %s, not %R", name, type->words, object);
    return false;
}

PyObject *py_choice_to(py_call *call, const py_type *type, const void *source) {
    const char *word = type->words;
    for (int place = *(const int *)source; place > 0; place--)
        word = next_word(word);
    return PyUnicode_FromStringAndSize(word, (Py_ssize_t)strcspn(word, "|"));
}
