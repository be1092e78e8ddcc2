/* Lets a run that has released the GIL tell its progress, and stop on Ctrl-C. */
#ifndef VOX_PYTHON_WATCH_H
#define VOX_PYTHON_WATCH_H

#include <time.h>

#include "module.h"

typedef struct py_watch {
  vox_run_options options;
  PyObject *progress; /* borrowed; None for none */
  int64_t part, parts;
  struct timespec last_look;
} py_watch;

/* A converter for PyArg_ParseTuple's "O&", from (backend, threads, stream, progress, is_main_thread). The
 * options point to the watch, so it must not move. */
int py_read_watch(PyObject *object, void *address);
/* The same for work that follows a run: it looks for signals, but tells no progress. */
int py_read_silent_watch(PyObject *object, void *address);

#endif
