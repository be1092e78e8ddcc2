/* Any operation's arguments, read as its declaration says. */
#ifndef VOX_PYTHON_ARGUMENTS_H
#define VOX_PYTHON_ARGUMENTS_H

#include "array.h"

enum { PY_MOST_ARGUMENTS = 24 };

typedef struct py_arguments {
  vox_arguments core;
  const vox_argument *list[PY_MOST_ARGUMENTS + 1];
  vox_argument values[PY_MOST_ARGUMENTS];
  py_array arrays[PY_MOST_ARGUMENTS];
  int count;
} py_arguments;

/* `source` is an _Arguments of _native.pyi, and must outlive them. Close them even if this fails. */
bool py_arguments_open(py_arguments *arguments, PyObject *source);
void py_arguments_close(py_arguments *arguments);
/* Opens them, and fills in the operation's struct, which may point at them. */
bool py_arguments_read(py_arguments *arguments, PyObject *source, void *params);

#endif
