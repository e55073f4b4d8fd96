/*
 * What the files of the extension share. The library's functions are declared in tables (table.h),
 * and call.c makes every call. Unless said otherwise these functions need the GIL, and one that
 * gives false or NULL has set an exception.
 */
#ifndef GRAVANE_PYTHON_NATIVE_H
#define GRAVANE_PYTHON_NATIVE_H

#include <Python.h>

#include <gravane/gravane.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As many as table.h can spread out. */
#define PY_MOST_PARAMETERS 16

typedef struct py_call py_call;
typedef struct py_type py_type;

/* Types */

typedef struct py_field {
    const char *name;
    size_t offset;
    const py_type *type;
    int length; /* Of an array in place; otherwise 0. */
    /* For a pointer to several items: the field that counts them. */
    const py_type *count_type;
    size_t count_offset;
} py_field;

/* How values of one C type cross, in each direction. */
struct py_type {
    size_t size;
    bool (*from_python)(py_call *call, const py_type *type, const char *name, PyObject *object,
                        void *target);
    PyObject *(*to_python)(py_call *call, const py_type *type, const void *source);
    const char *words;      /* An enumeration's, in order, as "fast|slow". */
    const py_field *fields; /* A record's, which end with a zeroed one. */
    const void *defaults;   /* Likewise. */
    void (*release)(void *object);
    enum {
        PY_SHARED,     /* A handle that threads may use at once. */
        PY_EXCLUSIVE,  /* Its calls take turns. */
        PY_ON_CONTEXT, /* Its calls run on the context that made it. */
    } sharing;
};

/* Names for the C types whose spelling is not one word, or does not say how they cross. */
typedef bool c_bool;
typedef const char *c_text; /* A str; None is NULL. */
typedef const char *c_path; /* A str, bytes or os.PathLike; None is NULL. */
typedef gvn_array c_output; /* Written in place, so never converted. */

typedef struct py_list {
    void *items;
    int64_t count;
} py_list;

extern const py_type py_int, py_int64_t, py_uint32_t, py_uint64_t, py_size_t, py_double, py_c_bool,
    py_c_text, py_c_path, py_characters, py_bytes, py_collected, py_gvn_array, py_c_output;

bool py_choice_from(py_call *call, const py_type *type, const char *name, PyObject *object,
                    void *target);
PyObject *py_choice_to(py_call *call, const py_type *type, const void *source);

/* A record is a dict. A key that is absent or None keeps its default. */
bool py_record_from(py_call *call, const py_type *type, const char *name, PyObject *object,
                    void *target);
PyObject *py_record_to(py_call *call, const py_type *type, const void *source);

bool py_list_from(py_call *call, const py_type *type, const char *name, PyObject *object,
                  py_list *list);
PyObject *py_list_to(py_call *call, const py_type *type, const void *items, int64_t count);

/* These append to the list that a COLLECTED or TEXTS parameter made. They need no GIL. */
void py_collect(void *list, const py_type *type, const void *item);
void py_collect_text(void *list, const char *text);

/* Arrays */

/* A NumPy array with a copy of some memory. `format` is the struct module's; strides are bytes. */
PyObject *py_copy_array(const void *data, const char *format, size_t item_size, int rank,
                        const int64_t *shape, const int64_t *strides);

/* Makes buffers of the call's CUDA arrays, and releases them. They need no GIL. */
gvn_status py_wrap_device_arrays(py_call *call, gvn_context *context, gvn_error *error);
void py_release_device_arrays(py_call *call);

/* Handles */

/* An object of the library. It is released when the last reference goes, so never during a call. */
typedef struct py_handle {
    PyObject base;
    void *object;
    const py_type *type;
    struct py_handle *context; /* For PY_ON_CONTEXT. */
    bool is_card;              /* A context that was opened on one CUDA card. */
    pthread_mutex_t turn;
    int users;      /* The calls that have the turn or wait for it; guarded by the GIL. */
    unsigned forks; /* That this process had been through when the first of them came. */
} py_handle;

bool py_start_handles(PyObject *module);

/* Takes over `object`, even if it fails. */
py_handle *py_handle_new(const py_type *type, void *object);

bool py_handle_from(py_call *call, const py_type *type, const char *name, PyObject *object,
                    void *target);
PyObject *py_handle_to(py_call *call, const py_type *type, const void *source);

/* Notes that the call needs the handle to itself. */
bool py_ask_turn(py_call *call, py_handle *handle);

/* Waits for the turns that were asked for; this needs no GIL. */
gvn_status py_take_turns(py_call *call, gvn_error *error);
void py_end_turns(py_call *call);

/* Calls */

typedef struct py_parameter {
    const char *name;
    const py_type *type;
    enum {
        PY_CONTEXT,  /* Chosen by the keywords, and by where the arrays are. */
        PY_VALUE,    /* Takes the next argument. */
        PY_OPTIONAL, /* Likewise; None gives NULL. */
        PY_LIST,     /* Takes a sequence. */
        PY_UPDATED,  /* Takes the next argument, and is returned. */
        PY_RESULT,   /* Is only returned. */
    } role;
} py_parameter;

typedef struct py_function {
    PyMethodDef method;
    const py_parameter *parameters;
    int count;
    bool brief; /* Not worth giving up the GIL for. */
    /* `end` is past the last of the parameters' slots. */
    gvn_status (*run)(void **end, gvn_error *error);
    struct py_function *next;
} py_function;

struct py_call {
    struct py_block *blocks;
    py_handle *turns[PY_MOST_PARAMETERS + 1]; /* By address, so that no two calls deadlock. */
    int turn_count, turns_taken;
    py_handle *context;
    gvn_context_options options;
    PyObject *progress;
    double next_signal_check;
    struct py_device_array *device_arrays;
    int ordinal;        /* Of the card that they are on. */
    bool mixed_streams; /* They named more than one. */
};

/* Adds a function to the module, before that is made. It needs no GIL. */
void py_register(py_function *function);

/* What every function of the tables is to Python; `self` is a capsule of its py_function. */
PyObject *py_invoke(PyObject *self, PyObject *const *arguments, Py_ssize_t count,
                    PyObject *keywords);

/* Zeroed memory that lasts until the call ends. */
void *py_scratch(py_call *call, size_t count, size_t size);

/* Takes over a new reference, or NULL, and keeps it until the call ends. */
PyObject *py_keep(py_call *call, PyObject *object);

/* An object's buffer, which is held until the call ends. */
const Py_buffer *py_keep_buffer(py_call *call, PyObject *object, int flags);

/* Contexts */

/* Reads the keywords device, threads, memory, progress and verbose, and settles on a context. */
bool py_choose_context(py_call *call, PyObject *keywords, PyObject *const *values);

/* Runs a function on the call's context, whose turn it has. It needs no GIL. */
gvn_status py_run_on_context(py_call *call, const py_function *function, void **slots,
                             gvn_error *error);

PyObject *py_release_contexts(PyObject *module, PyObject *unused);

/* The module */

/* What is easier said in Python; module.c says where each comes from. */
extern struct py_helpers {
    PyObject *ndarray, *array, *describe, *wait_for_stream, *device_name, *byte_count,
        *progress_function, *print_note, *exception;
} py_helpers;

/* Raises a failure as the usual exception, unless a callback has raised one. It gives NULL. */
PyObject *py_raise(const gvn_error *error);

/* Raises TypeError, as in "k must be an integer, not str". It gives false. */
bool py_wrong_type(const char *name, const char *expected, PyObject *object);

/* Takes the GIL for a callback. A daemon thread can outlive the interpreter, and then gets false.
 */
static inline bool py_enter(PyGILState_STATE *state) {
    if (!Py_IsInitialized())
        return false;
    *state = PyGILState_Ensure();
    return true;
}

#endif
