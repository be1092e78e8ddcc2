/* Runs a plan on arrays, and for NCC finds a mask's overlap and lists the peaks. */
#include <string.h>

#include "batch.h"
#include "watch.h"

/* The image, another image and a mask for each step, and the outputs. */
enum { MAX_ARRAYS = 2 * VOX_MAX_CHAIN_STEPS + 8 };

/* The inputs, then the outputs. */
typedef struct operands {
  py_array *arrays;
  int count, input_count;
} operands;

static bool have_same_other_axes(const py_array *a, const py_array *b) {
  return a->other_axes == b->other_axes &&
         memcmp(a->size, b->size, (size_t)a->other_axes * sizeof *a->size) == 0;
}

static bool open_operands(operands *o, PyObject *voxels, PyObject *places) {
  const Py_ssize_t count = PyTuple_Size(voxels);
  bool agree = o->input_count <= count && count <= MAX_ARRAYS && count == PyTuple_Size(places);
  o->arrays = PyMem_Malloc((size_t)count * sizeof *o->arrays);
  if (!o->arrays)
    return PyErr_NoMemory() != NULL;
  for (int i = 0; agree && i < count; ++i) {
    py_place place;
    if (!py_read_place(PyTuple_GetItem(places, i), &place) ||
        !py_array_open(&o->arrays[o->count++], PyTuple_GetItem(voxels, i), &place))
      return false;
    agree = have_same_other_axes(&o->arrays[0], &o->arrays[i]);
  }
  if (!agree)
    PyErr_SetString(PyExc_ValueError, "the arrays do not match the image");
  return agree;
}

static void close_operands(operands *o) {
  while (o->count)
    py_array_close(&o->arrays[--o->count]);
  PyMem_Free(o->arrays);
}

/* The last run's back end and method stand for all. A run may see a part of a mask, so the package itself
 * warns of an empty one. */
static void add_report(vox_report *total, vox_report report) {
  report.warnings = (report.warnings | total->warnings) & ~(uint32_t)VOX_WARNING_EMPTY_MASK;
  report.host_memory = Py_MAX(report.host_memory, total->host_memory);
  report.gpu_memory = Py_MAX(report.gpu_memory, total->gpu_memory);
  report.bytes_uploaded += total->bytes_uploaded;
  report.bytes_downloaded += total->bytes_downloaded;
  *total = report;
}

static vox_status run_batches(const vox_plan *plan, const operands *o, py_watch *watch, vox_report *total) {
  py_form_batch(o->arrays, o->count);
  for (int i = 1; i < o->input_count; ++i)
    if (o->arrays[i].view.batch_stride == 0) /* one serves the whole batch */
      o->arrays[i].view.batch_size = 1;
  vox_status status = VOX_OK;
  watch->parts = py_array_count(&o->arrays[0]);
  for (watch->part = 0; watch->part < watch->parts && status == VOX_OK; ++watch->part) {
    vox_view views[MAX_ARRAYS];
    const vox_view *list[MAX_ARRAYS];
    for (int i = 0; i < o->count; ++i) {
      views[i] = py_array_view(&o->arrays[i], watch->part);
      list[i] = &views[i];
    }
    watch->options.runs_to_follow = watch->parts - 1 - watch->part;
    vox_report report = VOX_INIT(vox_report);
    status = vox_run_inputs(plan, list, o->input_count, list + o->input_count, o->count - o->input_count,
                            &watch->options, &report);
    add_report(total, report);
  }
  return status;
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *arguments) {
  vox_plan *plan = NULL;
  PyObject *voxels = NULL, *places = NULL;
  operands o = {0};
  py_watch watch;
  if (!PyArg_ParseTuple(arguments, "O&O!O!iO&", py_read_plan, &plan, &PyTuple_Type, &voxels, &PyTuple_Type,
                        &places, &o.input_count, py_read_watch, &watch))
    return NULL;
  vox_report report = VOX_INIT(vox_report);
  vox_status status = VOX_OK;
  if (open_operands(&o, voxels, places))
    PY_RELEASED(status, run_batches(plan, &o, &watch, &report));
  close_operands(&o);
  return py_check(status) ? py_report(&report) : NULL;
}

static PyObject *overlap(PyObject *Py_UNUSED(module), PyObject *arguments) {
  vox_plan *plan = NULL;
  PyObject *voxels = NULL;
  py_place place;
  if (!PyArg_ParseTuple(arguments, "O&OO&", py_read_plan, &plan, &voxels, py_read_place, &place))
    return NULL;
  py_array mask;
  int64_t largest = 0;
  vox_status status = VOX_OK;
  if (py_array_open(&mask, voxels, &place))
    PY_RELEASED(status, vox_ncc_overlap(plan, &mask.view, &largest));
  py_array_close(&mask);
  return py_check(status) ? PyLong_FromLongLong(largest) : NULL;
}

static PyObject *list_peaks(const vox_peak *peaks, int64_t count) {
  PyObject *list = PyList_New(count);
  for (int64_t i = 0; list && i < count; ++i) {
    const double *at = peaks[i].position;
    PyObject *row = Py_BuildValue("dddd", at[0], at[1], at[2], peaks[i].score);
    if (!row || PyList_SetItem(list, i, row) < 0)
      Py_CLEAR(list);
  }
  return list;
}

static PyObject *find_peaks(PyObject *Py_UNUSED(module), PyObject *arguments) {
  vox_plan *plan = NULL;
  PyObject *voxels = NULL, *places = NULL;
  vox_peak_params params = VOX_INIT(vox_peak_params);
  py_watch watch;
  params.options = &watch.options;
  if (!PyArg_ParseTuple(arguments, "O&O!O!LO&", py_read_plan, &plan, &PyTuple_Type, &voxels, &PyTuple_Type,
                        &places, &params.max_count, py_read_silent_watch, &watch))
    return NULL;
  vox_peak *peaks = PyMem_Calloc((size_t)Py_MAX(1, Py_MIN(params.max_count, VOX_MAX_PEAKS)), sizeof *peaks);
  if (!peaks)
    return PyErr_NoMemory();
  operands o = {.input_count = 1};
  int64_t count = 0;
  vox_status status = VOX_OK;
  if (open_operands(&o, voxels, places)) {
    params.mask = o.count > 2 ? &o.arrays[1].view : NULL;
    PY_RELEASED(status,
                vox_find_peaks(plan, &o.arrays[0].view, &o.arrays[o.count - 1].view, &params, peaks, &count));
  }
  close_operands(&o);
  PyObject *list = py_check(status) ? list_peaks(peaks, count) : NULL;
  PyMem_Free(peaks);
  return list;
}

PyMethodDef py_run_functions[] = {{"run", run, METH_VARARGS, NULL},
                                  {"overlap", overlap, METH_VARARGS, NULL},
                                  {"find_peaks", find_peaks, METH_VARARGS, NULL},
                                  {0}};
