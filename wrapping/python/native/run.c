/* Runs a plan on each image of a batch, and lists the peaks of its scores. */
#include <string.h>

#include "array.h"
#include "watch.h"

enum { MAX_ARRAYS = 3 };

/* The input, then the outputs. */
typedef struct operands {
  py_array arrays[MAX_ARRAYS];
  int count;
} operands;

static bool is_same_batch(const py_array *a, const py_array *b) {
  return a->batch_axes == b->batch_axes &&
         memcmp(a->batch_size, b->batch_size, (size_t)a->batch_axes * sizeof *a->batch_size) == 0;
}

static bool open_operands(operands *o, PyObject *sources, const py_place places[2], bool writes) {
  const Py_ssize_t count = PyTuple_Size(sources);
  bool agree = count >= 2 && count <= MAX_ARRAYS;
  for (o->count = 0; agree && o->count < count;) {
    const int i = o->count++;
    if (!py_array_open(&o->arrays[i], PyTuple_GetItem(sources, i), &places[i > 0], writes && i > 0))
      return false;
    agree = is_same_batch(&o->arrays[0], &o->arrays[i]);
  }
  if (!agree)
    PyErr_SetString(PyExc_ValueError, "the outputs do not match the input");
  return agree;
}

static void close_operands(operands *o) {
  while (o->count)
    py_array_close(&o->arrays[--o->count]);
}

/* The last image's back end and method stand for the batch. */
static void add_report(vox_report *total, vox_report report) {
  report.warnings |= total->warnings;
  report.host_memory = Py_MAX(report.host_memory, total->host_memory);
  report.gpu_memory = Py_MAX(report.gpu_memory, total->gpu_memory);
  report.bytes_uploaded += total->bytes_uploaded;
  report.bytes_downloaded += total->bytes_downloaded;
  *total = report;
}

static vox_status run_batch(const vox_plan *plan, const operands *o, py_watch *watch, vox_report *total) {
  vox_status status = VOX_OK;
  watch->parts = py_array_count(&o->arrays[0]);
  for (watch->part = 0; watch->part < watch->parts && status == VOX_OK; ++watch->part) {
    vox_view views[MAX_ARRAYS];
    for (int i = 0; i < o->count; ++i)
      views[i] = py_array_view(&o->arrays[i], watch->part);
    const vox_view *outputs[] = {&views[1], &views[2]};
    watch->options.runs_to_follow = watch->parts - 1 - watch->part;
    vox_report report = VOX_INIT(vox_report);
    status = vox_run(plan, &views[0], outputs, o->count - 1, &watch->options, &report);
    add_report(total, report);
  }
  return status;
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *arguments) {
  vox_plan *plan = NULL;
  PyObject *sources = NULL;
  py_place places[2];
  py_watch watch;
  if (!PyArg_ParseTuple(arguments, "O&O!O&O&O&", py_read_plan, &plan, &PyTuple_Type, &sources, py_read_place,
                        &places[0], py_read_place, &places[1], py_read_watch, &watch))
    return NULL;
  operands o;
  vox_report report = VOX_INIT(vox_report);
  vox_status status = VOX_OK;
  if (open_operands(&o, sources, places, true))
    PY_RELEASED(status, run_batch(plan, &o, &watch, &report));
  close_operands(&o);
  return py_check(status) ? py_report(&report) : NULL;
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
  PyObject *sources = NULL;
  py_place places[2];
  vox_peak_params params = VOX_INIT(vox_peak_params);
  py_watch watch;
  params.options = &watch.options;
  if (!PyArg_ParseTuple(arguments, "O&O!O&O&LO&", py_read_plan, &plan, &PyTuple_Type, &sources, py_read_place,
                        &places[0], py_read_place, &places[1], &params.max_count, py_read_silent_watch,
                        &watch))
    return NULL;
  vox_peak *peaks = PyMem_Calloc((size_t)Py_MAX(1, Py_MIN(params.max_count, VOX_MAX_PEAKS)), sizeof *peaks);
  if (!peaks)
    return PyErr_NoMemory();
  operands o;
  int64_t count = 0;
  vox_status status = VOX_OK;
  if (open_operands(&o, sources, places, false))
    PY_RELEASED(status, vox_find_peaks(plan, &o.arrays[0].view, &o.arrays[1].view, &params, peaks, &count));
  close_operands(&o);
  PyObject *list = py_check(status) ? list_peaks(peaks, count) : NULL;
  PyMem_Free(peaks);
  return list;
}

PyMethodDef py_run_functions[] = {
    {"run", run, METH_VARARGS, NULL}, {"find_peaks", find_peaks, METH_VARARGS, NULL}, {0}};
