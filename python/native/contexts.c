/*
 * The contexts behind device=, threads=, memory=, progress= and verbose=. A call borrows an idle
 * one of its device, so threads run side by side, and a program of one thread has one a device.
 */
#include "python/native/table.h"

#include <time.h>

/* Each check takes the GIL, for which a busy thread makes us wait 5 ms. */
#define SECONDS_BETWEEN_SIGNAL_CHECKS 0.1
#define CUDA_LEGACY_STREAM ((void *)1)

HANDLE_TYPE(gvn_context, gvn_context_close, PY_EXCLUSIVE)

/* A list of handles for each device name. */
static PyObject *pools;

static _Thread_local gvn_report latest_report;

/* Callbacks */

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* An exception stays set on the calling thread until the call returns. */
static bool report_progress(void *data, const char *task, double done) {
    py_call *call = data;
    double now = seconds_now();
    if (!call->progress && now < call->next_signal_check)
        return true;
    PyGILState_STATE state;
    if (!py_enter(&state))
        return false;
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && call->progress)
        Py_XDECREF(PyObject_CallFunction(call->progress, "sd", task, done));
    bool goes_on = !PyErr_Occurred();
    PyGILState_Release(state);
    call->next_signal_check = goes_on ? now + SECONDS_BETWEEN_SIGNAL_CHECKS : 0;
    return goes_on;
}

static void report_note(void *data, const char *message) {
    PyGILState_STATE state;
    if (!py_enter(&state))
        return;
    if (!PyErr_Occurred())
        Py_XDECREF(PyObject_CallFunction(py_helpers.print_note, "y", message));
    PyGILState_Release(state);
}

/* Keywords */

static PyObject *ask(py_call *call, PyObject *helper, PyObject *value) {
    return py_keep(call, PyObject_CallFunctionObjArgs(helper, value, NULL));
}

static bool read_keyword(py_call *call, const char *name, PyObject *value) {
    gvn_context_options *options = &call->options;
    bool absent = value == Py_None;
    if (strcmp(name, "device") == 0) {
        if (!absent && !PyUnicode_Check(value))
            value = ask(call, py_helpers.device_name, value);
        return value && py_c_text.from_python(call, &py_c_text, name, value, &options->device);
    }
    if (strcmp(name, "threads") == 0)
        return absent || py_int.from_python(call, &py_int, name, value, &options->threads);
    if (strcmp(name, "memory") == 0)
        return absent ||
               ((value = ask(call, py_helpers.byte_count, value)) &&
                py_size_t.from_python(call, &py_size_t, name, value, &options->memory_limit));
    if (strcmp(name, "progress") == 0)
        return absent || value == Py_False ||
               (call->progress = ask(call, py_helpers.progress_function, value));
    if (strcmp(name, "verbose") == 0) {
        int verbose = PyObject_IsTrue(value);
        options->log = verbose > 0 ? report_note : NULL;
        return verbose >= 0;
    }
    PyErr_Format(PyExc_TypeError, "unexpected keyword argument '%s'", name);
    return false;
}

/* The pools */

static py_handle *open_context(const char *device) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.device = device;
    gvn_context *context;
    gvn_error error;
    PyThreadState *thread = PyEval_SaveThread();
    gvn_status status = gvn_context_open(&options, &context, &error);
    PyEval_RestoreThread(thread);
    return status == GVN_OK ? py_handle_new(&py_gvn_context, context)
                            : (py_handle *)py_raise(&error);
}

/* Gives a new reference. */
static py_handle *idle_context(const char *device) {
    const char *name = device ? device : getenv("GRAVANE_DEVICE");
    if (!pools && !(pools = PyDict_New()))
        return NULL;
    PyObject *key = PyBytes_FromString(name && *name ? name : device ? "" : "auto");
    PyObject *pool = key ? PyDict_GetItem(pools, key) : NULL;
    py_handle *context = NULL;
    for (Py_ssize_t i = 0; pool && !context && i < PyList_Size(pool); i++)
        if (((py_handle *)PyList_GetItem(pool, i))->users == 0)
            context = (py_handle *)Py_NewRef(PyList_GetItem(pool, i));
    if (key && !context && (context = open_context(device))) {
        name = PyBytes_AsString(key);
        context->is_card = strncmp(name, "cuda", strlen("cuda")) == 0 && !strchr(name, ',');
        pool = PyObject_CallMethod(pools, "setdefault", "O[]", key);
        if (!pool || PyList_Append(pool, (PyObject *)context) != 0)
            Py_CLEAR(context);
        Py_XDECREF(pool);
    }
    Py_XDECREF(key);
    return context;
}

PyObject *py_release_contexts(PyObject *module, PyObject *unused) {
    if (pools)
        PyDict_Clear(pools);
    return Py_NewRef(Py_None);
}

/* Data on a card stays there. */
static bool follow_arrays(py_call *call) {
    enum {
        NAME_SIZE = 32
    };
    char *card = py_scratch(call, NAME_SIZE, 1);
    if (!card)
        return false;
    snprintf(card, NAME_SIZE, "cuda:%d", call->ordinal);
    const char *asked = call->options.device;
    if (asked && strcmp(asked, "auto") != 0 && strcmp(asked, "cuda") != 0 &&
        strcmp(asked, card) != 0) {
        PyErr_Format(PyExc_ValueError, "the device is %s, but the arrays are on %s", asked, card);
        return false;
    }
    /* Another back end would take the addresses for its own. */
    if (call->context && !call->context->is_card) {
        PyErr_Format(PyExc_ValueError,
                     "the arrays are on %s, and the plan is not: give it device=\"%s\"", card,
                     card);
        return false;
    }
    call->options.device = card;
    if (!call->options.stream)
        call->options.stream = CUDA_LEGACY_STREAM;
    return true;
}

bool py_choose_context(py_call *call, PyObject *keywords, PyObject *const *values) {
    for (Py_ssize_t i = 0; keywords && i < PyTuple_Size(keywords); i++) {
        const char *name = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(keywords, i), NULL);
        if (!name || !read_keyword(call, name, values[i]))
            return false;
    }
    if (call->device_arrays && !follow_arrays(call))
        return false;
    if (!call->context)
        call->context = (py_handle *)py_keep(call, (PyObject *)idle_context(call->options.device));
    return call->context && py_ask_turn(call, call->context);
}

/* Running */

gvn_status py_run_on_context(py_call *call, const py_function *function, void **slots,
                             gvn_error *error) {
    gvn_context *context = call->context->object;
    for (int i = 0; i < function->count; i++)
        if (function->parameters[i].role == PY_CONTEXT)
            slots[i] = context;
    call->options.progress = report_progress;
    call->options.progress_data = call;
    call->next_signal_check = seconds_now() + SECONDS_BETWEEN_SIGNAL_CHECKS;
    gvn_status status = py_wrap_device_arrays(call, context, error);
    if (status == GVN_OK)
        status = gvn_context_configure(context, &call->options, error);
    if (status == GVN_OK)
        status = function->run(slots + function->count, error);
    if (status == GVN_OK && call->mixed_streams)
        status = gvn_context_synchronize(context, error);
    py_release_device_arrays(call);
    latest_report = gvn_context_report(context);
    return status;
}

RECORD(gvn_report, {0}, FIELD(device), FIELD(passed_over), FIELD(threads), FIELD(compile_seconds),
       FIELD(transfer_seconds), FIELD(peak_memory))

static void copy_latest_report(gvn_report *report) {
    *report = latest_report;
}

PROCEDURE_AS(latest_report, copy_latest_report, RESULT(gvn_report))
