/* The module itself: sessions, their reports, and the engine's facts. */
#include "bridge.h"

#include <dlfcn.h>

#define SESSION_CAPSULE "cubevec.Session"

static PyObject *refused;

PyObject *raise_refused(void) {
    PyErr_SetNone(refused);
    return NULL;
}

int take_session(PyObject *capsule, void *session) {
    return (*(Session **)session = PyCapsule_GetPointer(capsule, SESSION_CAPSULE)) != NULL;
}

static void free_session(PyObject *capsule) {
    cv_session_free_(PyCapsule_GetPointer(capsule, SESSION_CAPSULE));
}

static PyObject *engine_new(PyObject *module, PyObject *args) {
    (void)module;
    const char *name, *preset;
    if (!PyArg_ParseTuple(args, "ys", &name, &preset)) return NULL;
    Session *session = cv_session_new_(name, preset);
    if (!session) return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(session, SESSION_CAPSULE, free_session);
    if (!capsule) cv_session_free_(session);
    return capsule;
}

static PyObject *engine_set_option(PyObject *module, PyObject *args) {
    (void)module;
    Session *session;
    const char *name, *value;
    if (!PyArg_ParseTuple(args, "O&sy", take_session, &session, &name, &value)) return NULL;
    if (!cv_session_set_(session, name, value)) return raise_refused();
    Py_RETURN_NONE;
}

static PyObject *engine_report(PyObject *module, PyObject *capsule) {
    (void)module;
    Session *session;
    SessionReport report;
    if (!take_session(capsule, &session)) return NULL;
    if (!cv_session_report_(session, &report)) return PyErr_NoMemory();
    return Py_BuildValue("{sysysysysNsNsN}", "json", report.json, "findings_text",
                         report.findings_text, "profile_text", report.profile_text, "kernel_output",
                         report.kernel_output, "is_printed", PyBool_FromLong(report.is_printed),
                         "keeps_going", PyBool_FromLong(report.keeps_going), "pauses",
                         PyBool_FromLong(report.pauses));
}

static PyObject *engine_cube_cores(PyObject *module, PyObject *args) {
    (void)module;
    const char *chip;
    return PyArg_ParseTuple(args, "s", &chip) ? PyLong_FromLongLong(cv_cube_cores_(chip)) : NULL;
}

static PyObject *engine_chip_cores(PyObject *module, PyObject *args) {
    (void)module;
    const char *chip;
    if (!PyArg_ParseTuple(args, "s", &chip)) return NULL;
    int cores = cv_chip_cores_(chip);
    return cores ? PyLong_FromLong(cores)
                 : PyErr_Format(PyExc_ValueError, "there is no chip %s", chip);
}

static PyObject *engine_take_device_errors(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return PyBytes_FromString(cv_take_device_errors_());
}

static PyObject *engine_command(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    Dl_info engine;
    dladdr(cv_version(), &engine);
    int folder_length = (int)(strrchr(engine.dli_fname, '/') - engine.dli_fname);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/" CUBEVEC_BIN_FROM_LIB "/cubevec", folder_length,
             engine.dli_fname);
    return PyUnicode_DecodeFSDefault(path);
}

static PyMethodDef methods[] = {
    {"new", engine_new, METH_VARARGS, NULL},
    {"set_option", engine_set_option, METH_VARARGS, NULL},
    {"report", engine_report, METH_O, NULL},
    {"begin", engine_begin, METH_VARARGS, NULL},
    {"call", engine_call, METH_VARARGS, NULL},
    {"finish", engine_finish, METH_O, NULL},
    {"source", engine_source, METH_VARARGS, NULL},
    {"run_traced", engine_run_traced, METH_VARARGS, NULL},
    {"load", engine_load, METH_VARARGS, NULL},
    {"run_compiled", engine_run_compiled, METH_VARARGS, NULL},
    {"new_fresh", engine_new_fresh, METH_NOARGS, NULL},
    {"add_fresh", engine_add_fresh, METH_VARARGS, NULL},
    {"return_fresh", engine_return_fresh, METH_VARARGS, NULL},
    {"chip_cores", engine_chip_cores, METH_VARARGS, NULL},
    {"cube_cores", engine_cube_cores, METH_VARARGS, NULL},
    {"take_device_errors", engine_take_device_errors, METH_NOARGS, NULL},
    {"command", engine_command, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static bool add_type_bits(PyObject *module) {
#define PAIR_FORMAT(...) "si"
#define PAIR(constant, name, bits) , name, bits
    PyObject *bits = Py_BuildValue("{" CV_DTYPES_(PAIR_FORMAT) "}" CV_DTYPES_(PAIR));
    bool is_added = PyModule_AddObjectRef(module, "TYPE_BITS", bits) == 0;
    Py_XDECREF(bits);
    return is_added;
}

PyMODINIT_FUNC PyInit__engine(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cubevec._engine",
                                     .m_size = -1, .m_methods = methods};
    PyObject *module = PyModule_Create(&definition);
    refused = module ? PyErr_NewException("cubevec._engine.Refused", NULL, NULL) : NULL;
    if (refused && PyModule_AddObjectRef(module, "Refused", refused) == 0 &&
        PyModule_AddStringConstant(module, "VERSION", cv_version()) == 0 &&
        PyModule_AddIntMacro(module, VECTORS_A_CUBE) == 0 && add_type_bits(module))
        return module;
    Py_XDECREF(module);
    return NULL;
}
