/* Makes plans, and asks about them. */
#include "arguments.h"

static const char PLAN[] = "voxfilt.plan";

int py_read_plan(PyObject *object, void *plan) {
  *(vox_plan **)plan = PyCapsule_GetPointer(object, PLAN);
  return !PyErr_Occurred();
}

static void destroy(PyObject *capsule) {
  vox_plan *plan = PyCapsule_GetPointer(capsule, PLAN);
  PyThreadState *released = PyEval_SaveThread(); /* it may wait for the GPU */
  vox_plan_destroy(plan);
  PyEval_RestoreThread(released);
}

static PyObject *own(vox_status status, vox_plan *plan) {
  PyObject *capsule = py_check(status) ? PyCapsule_New(plan, PLAN, destroy) : NULL;
  if (!capsule)
    vox_plan_destroy(plan);
  return capsule;
}

static PyObject *plan_operation(PyObject *Py_UNUSED(module), PyObject *arguments) {
  vox_context *context = NULL;
  vox_view image;
  PyObject *source = NULL;
  if (!PyArg_ParseTuple(arguments, "O&O&O", py_read_context, &context, py_read_format, &image, &source))
    return NULL;
  py_arguments given;
  vox_plan *plan = NULL;
  vox_status status = VOX_OK;
  if (py_arguments_open(&given, source))
    PY_RELEASED(status, vox_plan_operation(context, &image, &given.core, &plan));
  py_arguments_close(&given);
  return own(status, plan);
}

static PyObject *plan_chain(PyObject *Py_UNUSED(module), PyObject *arguments) {
  const vox_plan *steps[VOX_MAX_CHAIN_STEPS];
  const Py_ssize_t count = PyTuple_Size(arguments);
  if (count > VOX_MAX_CHAIN_STEPS)
    return PyErr_Format(PyExc_ValueError, "the chain has %zd steps; the limit is %d", count,
                        VOX_MAX_CHAIN_STEPS);
  for (int i = 0; i < count; ++i)
    if (!py_read_plan(PyTuple_GetItem(arguments, i), (void *)&steps[i]))
      return NULL;
  vox_plan *plan = NULL;
  const vox_status status = vox_plan_chain(steps, (int32_t)count, &plan);
  return own(status, plan);
}

static PyObject *plan_info(PyObject *Py_UNUSED(module), PyObject *argument) {
  vox_plan *plan = NULL;
  vox_plan_info info = VOX_INIT(vox_plan_info);
  if (!py_read_plan(argument, &plan) || !py_check(vox_plan_get_info(plan, &info)))
    return NULL;
  const int64_t *extent = info.output_extent, *origin = info.output_origin, *radius = info.radius;
  return Py_BuildValue("i(LLL)(LLL)(LLL)", info.output_type, extent[0], extent[1], extent[2], origin[0],
                       origin[1], origin[2], radius[0], radius[1], radius[2]);
}

static PyObject *input_box(PyObject *Py_UNUSED(module), PyObject *arguments) {
  vox_plan *plan = NULL;
  int index = 0;
  vox_box out, in;
  if (!PyArg_ParseTuple(arguments, "O&i(LLL)(LLL)", py_read_plan, &plan, &index, &out.start[0], &out.start[1],
                        &out.start[2], &out.size[0], &out.size[1], &out.size[2]) ||
      !py_check(vox_plan_box_of_input(plan, index, &out, &in)))
    return NULL;
  return Py_BuildValue("(LLL)(LLL)", in.start[0], in.start[1], in.start[2], in.size[0], in.size[1],
                       in.size[2]);
}

PyMethodDef py_plan_functions[] = {{"plan_operation", plan_operation, METH_VARARGS, NULL},
                                   {"plan_chain", plan_chain, METH_VARARGS, NULL},
                                   {"plan_info", plan_info, METH_O, NULL},
                                   {"input_box", input_box, METH_VARARGS, NULL},
                                   {0}};
