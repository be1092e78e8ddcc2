/* Contexts, and what the machine has. */
#include "module.h"

static const char CONTEXT[] = "voxfilt.context";

int py_read_context(PyObject *object, void *context) {
  *(vox_context **)context = object == Py_None ? NULL : PyCapsule_GetPointer(object, CONTEXT);
  return !PyErr_Occurred();
}

/* A context lasts as long as the process, since Python frees its plans in no set order at exit. */
static PyObject *context(PyObject *Py_UNUSED(module), PyObject *arguments) {
  vox_context_options options = VOX_INIT(vox_context_options);
  PyObject *devices = NULL;
  if (!PyArg_ParseTuple(arguments, "O!Ki", &PyTuple_Type, &devices, &options.gpu_memory, &options.threads))
    return NULL;
  options.device_count = (int32_t)Py_MIN(PyTuple_Size(devices), INT32_MAX);
  for (int i = 0; i < Py_MIN(options.device_count, VOX_MAX_DEVICES); ++i)
    if (!PyArg_Parse(PyTuple_GetItem(devices, i), "i", &options.devices[i]))
      return NULL;
  vox_context *made = NULL;
  return py_check(vox_context_create(&options, &made)) ? PyCapsule_New(made, CONTEXT, NULL) : NULL;
}

static PyObject *trim(PyObject *Py_UNUSED(module), PyObject *argument) {
  vox_context *trimmed = NULL;
  if (!py_read_context(argument, &trimmed))
    return NULL;
  PyThreadState *released = PyEval_SaveThread();
  vox_context_trim(trimmed);
  PyEval_RestoreThread(released);
  Py_RETURN_NONE;
}

static PyObject *device_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  int32_t count = 0;
  vox_status status;
  PY_RELEASED(status, vox_device_count(&count));
  return status == VOX_ERROR_UNAVAILABLE || py_check(status) ? PyLong_FromLong(count) : NULL;
}

static PyObject *device_info(PyObject *Py_UNUSED(module), PyObject *argument) {
  int device = 0;
  vox_device_info info = VOX_INIT(vox_device_info);
  if (!PyArg_Parse(argument, "i", &device) || !py_check(vox_device_get_info(device, &info)))
    return NULL;
  return Py_BuildValue("siiK", info.name, info.compute_capability, info.multiprocessors, info.memory);
}

PyMethodDef py_machine_functions[] = {{"context", context, METH_VARARGS, NULL},
                                      {"trim", trim, METH_O, NULL},
                                      {"device_count", device_count, METH_NOARGS, NULL},
                                      {"device_info", device_info, METH_O, NULL},
                                      {0}};
