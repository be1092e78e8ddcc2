/* The module's exceptions, constants and shared converters. */
#include "module.h"

static PyObject *unavailable_error, *device_error;

bool py_check(vox_status status) {
  if (PyErr_Occurred()) /* raised by a signal's handler or the progress callback */
    return false;
  if (status == VOX_OK)
    return true;
  PyErr_SetString(status == VOX_ERROR_ARGUMENT      ? PyExc_ValueError
                  : status == VOX_ERROR_MEMORY      ? PyExc_MemoryError
                  : status == VOX_ERROR_UNAVAILABLE ? unavailable_error
                                                    : device_error,
                  vox_last_error());
  return false;
}

int py_read_format(PyObject *object, void *view) {
  vox_view *format = view;
  *format = (vox_view)VOX_INIT(vox_view);
  return PyArg_ParseTuple(object, "i(LLL)(ddd)", &format->type, &format->extent[0], &format->extent[1],
                          &format->extent[2], &format->spacing[0], &format->spacing[1], &format->spacing[2]);
}

int py_read_lengths(PyObject *object, void *lengths) {
  vox_lengths *read = lengths;
  return PyArg_ParseTuple(object, "(ddd)i", &read->along[0], &read->along[1], &read->along[2], &read->units);
}

PyObject *py_report(const vox_report *report) {
  return Py_BuildValue("ssziiKKKKI", vox_backend_name(report->backend), report->method,
                       vox_instruction_set_name(report->instruction_set), report->threads,
                       report->gpu_workers, report->host_memory, report->gpu_memory, report->bytes_uploaded,
                       report->bytes_downloaded, report->warnings);
}

/* The name of each enumeration's value, in the order of their tables in add_names. */
static const char *name_of(int table, int value) {
  switch (table) {
  case 0: return vox_type_name((vox_type)value);
  case 1: return vox_backend_name((vox_backend)value);
  case 2: return vox_point_status_name((vox_point_status)value);
  default: return vox_warning_text((vox_warning)value);
  }
}

static bool add_object(PyObject *module, const char *name, PyObject *stolen) {
  const bool added = PyModule_AddObjectRef(module, name, stolen) == 0;
  Py_XDECREF(stolen);
  return added;
}

/* A dict from name to value for each enumeration, so that Python repeats none of the header's numbers. */
static bool add_names(PyObject *module) {
  static const char *const tables[] = {"TYPES", "BACKENDS", "STATUSES", "WARNINGS"};
  enum { TABLE_COUNT = sizeof tables / sizeof *tables, LARGEST_VALUE = 256 };
  for (int table = 0; table < TABLE_COUNT; ++table) {
    PyObject *names = PyDict_New();
    for (int value = 0; names && value <= LARGEST_VALUE; ++value) {
      const char *name = name_of(table, value);
      if (!name)
        continue;
      PyObject *number = PyLong_FromLong(value);
      if (!number || PyDict_SetItemString(names, name, number) < 0)
        Py_CLEAR(names);
      Py_XDECREF(number);
    }
    if (!add_object(module, tables[table], names))
      return false;
  }
  return true;
}

static bool add_errors(PyObject *module) {
  unavailable_error =
      PyErr_NewExceptionWithDoc("voxfilt.UnavailableError",
                                "The back end that was asked for cannot run here.", PyExc_RuntimeError, NULL);
  device_error =
      PyErr_NewExceptionWithDoc("voxfilt.DeviceError", "CUDA reported a failure.", PyExc_RuntimeError, NULL);
  return PyModule_AddObjectRef(module, "UnavailableError", unavailable_error) == 0 &&
         PyModule_AddObjectRef(module, "DeviceError", device_error) == 0;
}

PyMODINIT_FUNC PyInit__native(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "voxfilt._native", .m_size = -1};
  PyObject *module = PyModule_Create(&definition);
  if (module && add_errors(module) && add_names(module) &&
      PyModule_AddStringConstant(module, "VERSION", vox_version()) == 0 &&
      PyModule_AddFunctions(module, py_argument_functions) == 0 &&
      PyModule_AddFunctions(module, py_fingerprint_functions) == 0 &&
      PyModule_AddFunctions(module, py_machine_functions) == 0 &&
      PyModule_AddFunctions(module, py_plan_functions) == 0 &&
      PyModule_AddFunctions(module, py_run_functions) == 0 &&
      PyModule_AddFunctions(module, py_tracker_functions) == 0)
    return module;
  Py_XDECREF(module);
  return NULL;
}
