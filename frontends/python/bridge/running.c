/* Runs a launch without the GIL, on a thread of its own, so that Python can go on handling signals.
 */
#include "bridge.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

#define ENTRY_CAPSULE "cubevec.Entry"
#define FRESH_CAPSULE "cubevec.FreshTensors"
enum { POLL_NANOSECONDS = 50 * 1000 * 1000 };

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Waits a short while without the GIL, and gives whether the thread has ended. */
static bool join_soon(pthread_t thread) {
    PyThreadState *saved = PyEval_SaveThread();
    struct timespec until;
    timespec_get(&until, TIME_UTC);
    until.tv_sec += (until.tv_nsec + POLL_NANOSECONDS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + POLL_NANOSECONDS) % 1000000000;
    bool has_ended = pthread_timedjoin_np(thread, NULL, &until) == 0;
    PyEval_RestoreThread(saved);
    return has_ended;
}

/* No exception can be raised while a core still uses the caller's tensors. */
static void end_process(void) {
    PySys_WriteStderr("cubevec: ending the process, whose kernel cannot be stopped\n");
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
}

static PyObject *run_on_thread(Session *session, void *(*run)(void *), void *launch,
                               double timeout_seconds) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, launch) != 0) return PyErr_NoMemory();
    bool interrupted = false, has_told = false;
    for (double deadline = seconds() + timeout_seconds; !join_soon(thread);) {
        interrupted = interrupted || PyErr_CheckSignals();
        if (interrupted || seconds() > deadline)
            cv_session_cancel_(session,
                               interrupted ? "interrupted" : "stopped by execution_timeout_s");
        const char *stuck = cv_session_stuck_(session);
        if (stuck && !has_told) has_told = true, PySys_FormatStderr("%s", stuck);
        if (stuck && interrupted) end_process();
    }
    if (interrupted) return NULL;
    Py_RETURN_NONE;
}

/* An array with an item for each one of the tuple, or NULL with an exception set. */
static void *take_each(PyObject *tuple, size_t item_bytes, bool (*take)(PyObject *, void *)) {
    char *items = calloc((size_t)PyTuple_Size(tuple) + 1, item_bytes);
    if (!items) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++)
        if (!take(PyTuple_GetItem(tuple, i), items + (size_t)i * item_bytes))
            return free(items), NULL;
    return items;
}

static int take_address(PyObject *number, void *address) {
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

/* ---- A traced kernel ---- */

typedef struct {
    Session *session;
    TracedTensor *tensors;
    size_t count;
    int shows_profile;
} TracedLaunch;

static bool take_tensor(PyObject *pair, void *item) {
    TracedTensor *tensor = item;
    int is_returned = 0;
    bool is_taken = PyArg_Parse(pair, "(O&p)", take_address, &tensor->data, &is_returned);
    tensor->is_returned = is_returned;
    return is_taken;
}

static void *run_traced(void *context) {
    const TracedLaunch *launch = context;
    cv_session_run_traced_(launch->session, launch->tensors, launch->count, launch->shows_profile);
    return NULL;
}

PyObject *engine_run_traced(PyObject *module, PyObject *args) {
    (void)module;
    TracedLaunch launch;
    PyObject *tensors;
    double timeout_seconds;
    if (!PyArg_ParseTuple(args, "O&O!dp", take_session, &launch.session, &PyTuple_Type, &tensors,
                          &timeout_seconds, &launch.shows_profile))
        return NULL;
    launch.count = (size_t)PyTuple_Size(tensors);
    launch.tensors = take_each(tensors, sizeof *launch.tensors, take_tensor);
    PyObject *result =
        launch.tensors ? run_on_thread(launch.session, run_traced, &launch, timeout_seconds) : NULL;
    free(launch.tensors);
    return result;
}

/* ---- A compiled kernel ---- */

/* The library stays loaded, since findings point to the file names in it. */
PyObject *engine_load(PyObject *module, PyObject *args) {
    (void)module;
    const char *path, *kernel_name;
    if (!PyArg_ParseTuple(args, "ys", &path, &kernel_name)) return NULL;
    PyObject *symbol = PyBytes_FromFormat(CV_ENTRY_SYMBOL_, kernel_name);
    if (!symbol) return NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *entry = library ? dlsym(library, PyBytes_AsString(symbol)) : NULL;
    Py_DECREF(symbol);
    return entry ? PyCapsule_New(entry, ENTRY_CAPSULE, NULL)
                 : PyErr_Format(PyExc_OSError, "%s", dlerror());
}

typedef struct {
    Session *session;
    const cv_entry_ *entry;
    long long blocks;
    uint64_t *arguments;
    LentMemory *memories;
    size_t argument_count, memory_count;
    FreshTensors *fresh;
} CompiledLaunch;

static int take_fresh(PyObject *capsule, void *fresh) {
    return (*(FreshTensors **)fresh = PyCapsule_GetPointer(capsule, FRESH_CAPSULE)) != NULL;
}

static void free_fresh(PyObject *capsule) {
    cv_fresh_free_(PyCapsule_GetPointer(capsule, FRESH_CAPSULE));
}

PyObject *engine_new_fresh(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    FreshTensors *fresh = cv_fresh_new_();
    if (!fresh) return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(fresh, FRESH_CAPSULE, free_fresh);
    if (!capsule) cv_fresh_free_(fresh);
    return capsule;
}

PyObject *engine_add_fresh(PyObject *module, PyObject *args) {
    (void)module;
    FreshTensors *fresh;
    const char *name;
    void *start;
    long long bytes;
    int is_result;
    if (!PyArg_ParseTuple(args, "O&sO&Lp", take_fresh, &fresh, &name, take_address, &start, &bytes,
                          &is_result))
        return NULL;
    if (!cv_fresh_add_(fresh, name, start, bytes, is_result)) return PyErr_NoMemory();
    Py_RETURN_NONE;
}

PyObject *engine_return_fresh(PyObject *module, PyObject *args) {
    (void)module;
    Session *session;
    FreshTensors *fresh;
    const char *chip;
    if (!PyArg_ParseTuple(args, "O&sO&", take_session, &session, &chip, take_fresh, &fresh))
        return NULL;
    return PyBool_FromLong(cv_session_return_(session, chip, fresh));
}

static bool take_word(PyObject *number, void *item) {
    *(uint64_t *)item = PyLong_AsUnsignedLongLongMask(number);
    return !PyErr_Occurred();
}

static bool take_memory(PyObject *fields, void *item) {
    LentMemory *memory = item;
    long long bytes = 0;
    int is_written = 0;
    bool is_taken = PyArg_ParseTuple(fields, "sO&Lp", &memory->name, take_address, &memory->start,
                                     &bytes, &is_written);
    memory->bytes = bytes;
    memory->is_written = is_written;
    return is_taken;
}

static void *run_compiled(void *context) {
    const CompiledLaunch *launch = context;
    cv_session_run_compiled_(launch->session, launch->entry, launch->blocks, launch->arguments,
                             launch->argument_count, launch->memories, launch->memory_count,
                             launch->fresh);
    return NULL;
}

PyObject *engine_run_compiled(PyObject *module, PyObject *args) {
    (void)module;
    CompiledLaunch launch = {0};
    PyObject *entry, *arguments, *memories;
    if (!PyArg_ParseTuple(args, "O&OLO!O!O&", take_session, &launch.session, &entry, &launch.blocks,
                          &PyTuple_Type, &arguments, &PyTuple_Type, &memories, take_fresh,
                          &launch.fresh))
        return NULL;
    launch.argument_count = (size_t)PyTuple_Size(arguments);
    launch.memory_count = (size_t)PyTuple_Size(memories);
    launch.entry = PyCapsule_GetPointer(entry, ENTRY_CAPSULE);
    if (launch.entry) launch.arguments = take_each(arguments, sizeof(uint64_t), take_word);
    if (launch.arguments) launch.memories = take_each(memories, sizeof(LentMemory), take_memory);
    PyObject *result =
        launch.memories ? run_on_thread(launch.session, run_compiled, &launch, INFINITY) : NULL;
    free(launch.arguments);
    free(launch.memories);
    return result;
}
