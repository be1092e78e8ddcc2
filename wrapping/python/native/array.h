/* Arrays of any library, as the core's views. */
#ifndef VOX_PYTHON_ARRAY_H
#define VOX_PYTHON_ARRAY_H

#include "module.h"

/* Which of an array's axes are x, y and z (-1 for none), and where the array lies in the whole image. */
typedef struct py_place {
  int axes[3];
  int64_t extent[3], start[3];
} py_place;

/* A converter for PyArg_ParseTuple's "O&". */
int py_read_place(PyObject *object, void *place);

/* Views that differ in their data alone: one for each index along the array's other axes. */
typedef struct py_array {
  vox_view view;
  int other_axes;
  int64_t size[PyBUF_MAX_NDIM], stride[PyBUF_MAX_NDIM]; /* of those axes, in voxels */
  Py_buffer buffer;
} py_array;

/* `voxels` is a _Voxels of _native.pyi, and must outlive the array. Close the array even if this fails. */
bool py_array_open(py_array *array, PyObject *voxels, const py_place *place);
void py_array_close(py_array *array);

int64_t py_array_count(const py_array *array);
vox_view py_array_view(const py_array *array, int64_t index);

/* A whole image in host memory, from an array of three axes, z first; NULL for None. */
bool py_array_open_whole(py_array *array, PyObject *voxels, const vox_view **view);

#endif
