/* voxfilt._native: the C ABI in Python's terms. voxfilt/_native.pyi gives the signatures. */
#ifndef VOX_PYTHON_MODULE_H
#define VOX_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>

#include "voxfilt.h"

/* For any status but VOX_OK, leaves an exception set and returns false. */
bool py_check(vox_status status);

/* Runs a call of the library without the GIL. */
#define PY_RELEASED(status, call)                                                                            \
  do {                                                                                                       \
    PyThreadState *released = PyEval_SaveThread();                                                           \
    (status) = (call);                                                                                       \
    PyEval_RestoreThread(released);                                                                          \
  } while (0)

/* Converters for PyArg_ParseTuple's "O&". */
int py_read_context(PyObject *object, void *context); /* vox_context *, NULL for None */
int py_read_plan(PyObject *object, void *plan);       /* vox_plan * */
int py_read_format(PyObject *object, void *view);     /* vox_view, from (type, extent, spacing) */
int py_read_lengths(PyObject *object, void *lengths); /* vox_lengths, from (along, units) */

PyObject *py_report(const vox_report *report);

extern PyMethodDef py_argument_functions[], py_fingerprint_functions[], py_machine_functions[],
    py_plan_functions[], py_run_functions[], py_tracker_functions[];

#endif
