/* cubevec._engine, the one way from Python into the engine. It only turns objects into the
 * arguments of api/session.h, and results back. _engine.pyi has the signatures. */
#ifndef BRIDGE_H
#define BRIDGE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "api/session.h"

/* ---- module.c ---- */

/* A converter for "O&", to a Session *. */
int take_session(PyObject *capsule, void *session);
PyObject *raise_refused(void);

/* ---- tracing.c ---- */

PyObject *engine_begin(PyObject *module, PyObject *args);
PyObject *engine_call(PyObject *module, PyObject *args);
PyObject *engine_finish(PyObject *module, PyObject *capsule);
PyObject *engine_source(PyObject *module, PyObject *args);

/* ---- running.c ---- */

PyObject *engine_run_traced(PyObject *module, PyObject *args);
PyObject *engine_load(PyObject *module, PyObject *args);
PyObject *engine_new_fresh(PyObject *module, PyObject *unused);
PyObject *engine_add_fresh(PyObject *module, PyObject *args);
PyObject *engine_return_fresh(PyObject *module, PyObject *args);
PyObject *engine_run_compiled(PyObject *module, PyObject *args);

#endif
