/* Makes plans. Each function takes the context, the image's format and the output type, then its own
 * parameters. */
#include "array.h"

static const char PLAN[] = "voxfilt.plan";

typedef struct subject {
  vox_context *context;
  vox_view image;
  vox_type output_type;
} subject;

static int read_subject(PyObject *object, void *address) {
  subject *read = address;
  return PyArg_ParseTuple(object, "O&O&i", py_read_context, &read->context, py_read_format, &read->image,
                          &read->output_type);
}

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

static PyObject *plan_stats(PyObject *Py_UNUSED(module), PyObject *arguments) {
  subject s;
  vox_stats_params params = VOX_INIT(vox_stats_params);
  int mean = 0, std = 0;
  if (!PyArg_ParseTuple(arguments, "O&idO&ipp", read_subject, &s, &params.boundary, &params.value,
                        py_read_lengths, &params.radius, &params.std_form, &mean, &std))
    return NULL;
  vox_plan *plan = NULL;
  const vox_status status = (!std    ? vox_plan_mean
                             : !mean ? vox_plan_std
                                     : vox_plan_stats)(s.context, &s.image, s.output_type, &params, &plan);
  return own(status, plan);
}

static PyObject *plan_median(PyObject *Py_UNUSED(module), PyObject *arguments) {
  subject s;
  vox_median_params params = VOX_INIT(vox_median_params);
  if (!PyArg_ParseTuple(arguments, "O&idO&", read_subject, &s, &params.boundary, &params.value,
                        py_read_lengths, &params.radius))
    return NULL;
  vox_plan *plan = NULL;
  vox_status status;
  PY_RELEASED(status, vox_plan_median(s.context, &s.image, s.output_type, &params, &plan));
  return own(status, plan);
}

static PyObject *plan_gaussian(PyObject *Py_UNUSED(module), PyObject *arguments) {
  subject s;
  vox_gaussian_params params = VOX_INIT(vox_gaussian_params);
  PyObject *radius = NULL;
  if (!PyArg_ParseTuple(arguments, "O&idO&id(ddd)iO", read_subject, &s, &params.boundary, &params.value,
                        py_read_lengths, &params.sigma, &params.form, &params.truncate, &params.max_error[0],
                        &params.max_error[1], &params.max_error[2], &params.max_kernel_width, &radius))
    return NULL;
  params.use_radius = radius != Py_None;
  if (params.use_radius && !py_read_lengths(radius, &params.radius))
    return NULL;
  vox_plan *plan = NULL;
  vox_status status;
  PY_RELEASED(status, vox_plan_gaussian(s.context, &s.image, s.output_type, &params, &plan));
  return own(status, plan);
}

static PyObject *plan_convolve(PyObject *Py_UNUSED(module), PyObject *arguments) {
  subject s;
  vox_convolve_params params = VOX_INIT(vox_convolve_params);
  PyObject *source = NULL;
  if (!PyArg_ParseTuple(arguments, "O&idOiip", read_subject, &s, &params.boundary, &params.value, &source,
                        &params.shape, &params.method, &params.normalize))
    return NULL;
  py_array kernel;
  vox_plan *plan = NULL;
  vox_status status = VOX_OK;
  if (py_array_open_whole(&kernel, source, &params.kernel))
    PY_RELEASED(status, vox_plan_convolve(s.context, &s.image, s.output_type, &params, &plan));
  py_array_close(&kernel);
  return own(status, plan);
}

/* Each vector is the bytes of its doubles. */
static PyObject *plan_separable(PyObject *Py_UNUSED(module), PyObject *arguments) {
  subject s;
  vox_separable_params params = VOX_INIT(vox_separable_params);
  const char *taps[3];
  Py_ssize_t bytes[3];
  if (!PyArg_ParseTuple(arguments, "O&idy#y#y#ip", read_subject, &s, &params.boundary, &params.value,
                        &taps[0], &bytes[0], &taps[1], &bytes[1], &taps[2], &bytes[2], &params.shape,
                        &params.normalize))
    return NULL;
  for (int axis = 0; axis < 3; ++axis) {
    params.taps[axis] = (const double *)taps[axis];
    params.count[axis] = bytes[axis] / (Py_ssize_t)sizeof(double);
  }
  vox_plan *plan = NULL;
  const vox_status status = vox_plan_convolve_separable(s.context, &s.image, s.output_type, &params, &plan);
  return own(status, plan);
}

static PyObject *plan_ncc(PyObject *Py_UNUSED(module), PyObject *arguments) {
  subject s;
  vox_ncc_params params = VOX_INIT(vox_ncc_params);
  PyObject *sources[3];
  if (!PyArg_ParseTuple(arguments, "O&idOOOiidL", read_subject, &s, &params.boundary, &params.value,
                        &sources[0], &sources[1], &sources[2], &params.shape, &params.method,
                        &params.min_overlap, &params.min_overlap_voxels))
    return NULL;
  const vox_view **views[] = {&params.template_image, &params.mask, &params.template_mask};
  py_array arrays[3];
  int opened = 0;
  bool readable = true;
  for (; readable && opened < 3; ++opened)
    readable = py_array_open_whole(&arrays[opened], sources[opened], views[opened]);
  vox_plan *plan = NULL;
  vox_status status = VOX_OK;
  if (readable)
    PY_RELEASED(status, vox_plan_ncc(s.context, &s.image, s.output_type, &params, &plan));
  while (opened)
    py_array_close(&arrays[--opened]);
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
  vox_box out, in;
  if (!PyArg_ParseTuple(arguments, "O&(LLL)(LLL)", py_read_plan, &plan, &out.start[0], &out.start[1],
                        &out.start[2], &out.size[0], &out.size[1], &out.size[2]) ||
      !py_check(vox_plan_input_box(plan, &out, &in)))
    return NULL;
  return Py_BuildValue("(LLL)(LLL)", in.start[0], in.start[1], in.start[2], in.size[0], in.size[1],
                       in.size[2]);
}

PyMethodDef py_plan_functions[] = {{"plan_stats", plan_stats, METH_VARARGS, NULL},
                                   {"plan_median", plan_median, METH_VARARGS, NULL},
                                   {"plan_gaussian", plan_gaussian, METH_VARARGS, NULL},
                                   {"plan_convolve", plan_convolve, METH_VARARGS, NULL},
                                   {"plan_separable", plan_separable, METH_VARARGS, NULL},
                                   {"plan_ncc", plan_ncc, METH_VARARGS, NULL},
                                   {"plan_chain", plan_chain, METH_VARARGS, NULL},
                                   {"plan_info", plan_info, METH_O, NULL},
                                   {"input_box", input_box, METH_VARARGS, NULL},
                                   {0}};
