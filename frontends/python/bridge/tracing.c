/* Passes the calls of a traced kernel to the engine. A handle is a pair of its kind and its number.
 */
#include "bridge.h"

PyObject *engine_begin(PyObject *module, PyObject *args) {
    (void)module;
    Session *session;
    int vector_only, for_source;
    if (!PyArg_ParseTuple(args, "O&pp", take_session, &session, &vector_only, &for_source))
        return NULL;
    if (!cv_session_begin_(session, vector_only, for_source)) return raise_refused();
    Py_RETURN_NONE;
}

static bool take_argument(Argument *argument, PyObject *object) {
    *argument = (Argument){ARGUMENT_NONE, 0, 0, ""};
    if (PyLong_Check(object)) {
        int overflow;
        argument->whole = PyLong_AsLongLongAndOverflow(object, &overflow);
        argument->kind = overflow ? ARGUMENT_UINT : ARGUMENT_INT;
        if (overflow) argument->whole = (int64_t)PyLong_AsUnsignedLongLong(object);
        if (PyErr_Occurred())
            *argument = (Argument){ARGUMENT_OTHER, 0, 0, "an int of over 64 bits"};
        PyErr_Clear();
    } else if (PyFloat_Check(object)) {
        argument->kind = ARGUMENT_REAL;
        argument->real = PyFloat_AsDouble(object);
    } else if (PyBytes_Check(object)) {
        argument->kind = ARGUMENT_TEXT;
        argument->text = PyBytes_AsString(object);
    } else if (PyUnicode_Check(object)) {
        argument->kind = ARGUMENT_OTHER;
        argument->text = PyUnicode_AsUTF8AndSize(object, NULL);
    } else if (object != Py_None) {
        long long number = 0;
        int kind = 0;
        if (!PyArg_ParseTuple(object, "iL", &kind, &number)) return false;
        *argument = (Argument){(ArgumentKind)kind, number, 0, ""};
    }
    return !PyErr_Occurred();
}

static PyObject *give_result(const Argument *result) {
    switch (result->kind) {
    case ARGUMENT_NONE: Py_RETURN_NONE;
    case ARGUMENT_INT: return PyLong_FromLongLong(result->whole);
    case ARGUMENT_UINT: return PyLong_FromUnsignedLongLong((uint64_t)result->whole);
    case ARGUMENT_REAL: return PyFloat_FromDouble(result->real);
    case ARGUMENT_TEXT: return PyUnicode_FromString(result->text);
    default: return Py_BuildValue("(iL)", (int)result->kind, (long long)result->whole);
    }
}

PyObject *engine_call(PyObject *module, PyObject *args) {
    (void)module;
    Session *session;
    PyObject *list;
    const char *name;
    cv_site site;
    if (!PyArg_ParseTuple(args, "O&syiO!", take_session, &session, &name, &site.file, &site.line,
                          &PyTuple_Type, &list))
        return NULL;
    Argument arguments[MOST_ARGUMENTS + 1];
    int count = 0;
    for (; count < PyTuple_Size(list) && count <= MOST_ARGUMENTS; count++)
        if (!take_argument(&arguments[count], PyTuple_GetItem(list, count))) return NULL;
    Argument result;
    return cv_session_call_(session, name, site, arguments, count, &result) ? give_result(&result)
                                                                            : raise_refused();
}

PyObject *engine_finish(PyObject *module, PyObject *capsule) {
    (void)module;
    Session *session;
    if (!take_session(capsule, &session)) return NULL;
    if (!cv_session_finish_(session)) return raise_refused();
    PyObject *written = PyList_New(0);
    const ProgramTensor *tensor;
    for (size_t i = 0; written && (tensor = cv_session_tensor_(session, i)); i++)
        if (!tensor->is_workspace &&
            PyList_Append(written, tensor->is_written ? Py_True : Py_False))
            Py_CLEAR(written);
    return written;
}

static bool take_names(Argument *names, PyObject *list) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(list); i++) {
        long long number;
        int kind;
        if (!PyArg_Parse(PyTuple_GetItem(list, i), "((iL)y)", &kind, &number, &names[i].text))
            return false;
        names[i].kind = (ArgumentKind)kind;
        names[i].whole = number;
    }
    return true;
}

PyObject *engine_source(PyObject *module, PyObject *args) {
    (void)module;
    Session *session;
    PyObject *list;
    Py_ssize_t parameters;
    TracedNames source;
    if (!PyArg_ParseTuple(args, "O&yO!n", take_session, &session, &source.kernel_name,
                          &PyTuple_Type, &list, &parameters))
        return NULL;
    source.name_count = (size_t)PyTuple_Size(list);
    source.parameter_count =
        (size_t)(parameters < PyTuple_Size(list) ? parameters : PyTuple_Size(list));
    Argument *names = calloc(source.name_count + 1, sizeof *names);
    if (!names) return PyErr_NoMemory();
    source.names = names;
    PyObject *result = NULL;
    if (take_names(names, list)) {
        const char *text = cv_session_source_(session, &source);
        result = text ? PyUnicode_FromString(text) : raise_refused();
    }
    free(names);
    return result;
}
