#include "watch.h"

#include <math.h>

/* Taking the GIL can mean a wait of 5 ms for a busy thread, so a run looks for signals only this often. */
static const double SECONDS_BETWEEN_LOOKS = 0.05;

static bool is_time_to_look(py_watch *watch) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  const double waited =
      difftime(now.tv_sec, watch->last_look.tv_sec) + 1e-9 * (double)(now.tv_nsec - watch->last_look.tv_nsec);
  if (fabs(waited) < SECONDS_BETWEEN_LOOKS)
    return false;
  watch->last_look = now;
  return true;
}

/* An exception cancels the run, and stays set for py_check to find. */
static int tell(void *user, double fraction) {
  py_watch *watch = user;
  const bool tells = watch->progress != Py_None;
  if (!tells && !is_time_to_look(watch))
    return 0;
  const PyGILState_STATE state = PyGILState_Ensure();
  if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && tells)
    Py_XDECREF(
        PyObject_CallFunction(watch->progress, "d", ((double)watch->part + fraction) / (double)watch->parts));
  const bool raised = PyErr_Occurred();
  PyGILState_Release(state);
  return raised;
}

int py_read_watch(PyObject *object, void *address) {
  py_watch *watch = address;
  *watch = (py_watch){.options = VOX_INIT(vox_run_options), .parts = 1};
  PyObject *stream = NULL;
  int is_main_thread = 0;
  if (!PyArg_ParseTuple(object, "iiOOp", &watch->options.backend, &watch->options.max_threads, &stream,
                        &watch->progress, &is_main_thread))
    return 0;
  watch->options.stream = PyLong_AsVoidPtr(stream);
  /* Only the main thread gets signals. */
  if (is_main_thread || watch->progress != Py_None) {
    watch->options.progress = tell;
    watch->options.progress_user = watch;
    timespec_get(&watch->last_look, TIME_UTC);
  }
  return !PyErr_Occurred();
}

int py_read_silent_watch(PyObject *object, void *address) {
  const int read = py_read_watch(object, address);
  ((py_watch *)address)->progress = Py_None;
  return read;
}
