#include "array.h"

#include <string.h>

static bool refuse(const char *message) {
  PyErr_SetString(PyExc_ValueError, message);
  return false;
}

int py_read_place(PyObject *object, void *place) {
  py_place *read = place;
  return PyArg_ParseTuple(object, "(iii)(LLL)(LLL)", &read->axes[0], &read->axes[1], &read->axes[2],
                          &read->extent[0], &read->extent[1], &read->extent[2], &read->start[0],
                          &read->start[1], &read->start[2]);
}

static bool read_address(py_array *array, PyObject *holder) {
  if (PyLong_Check(holder))
    array->view.data = PyLong_AsVoidPtr(holder);
  else if (PyObject_GetBuffer(holder, &array->buffer, PyBUF_STRIDES) == 0)
    array->view.data = array->buffer.buf;
  return !PyErr_Occurred();
}

static void add_axis(py_array *array, const py_place *place, int axis, int64_t size, int64_t stride) {
  for (int i = 0; i < 3; ++i)
    if (place->axes[i] == axis) {
      array->view.box.size[i] = size;
      array->view.stride[i] = stride;
      return;
    }
  array->size[array->other_axes] = size;
  array->stride[array->other_axes++] = stride;
}

bool py_array_open(py_array *array, PyObject *voxels, const py_place *place) {
  vox_view *view = &array->view;
  *view = (vox_view){.struct_size = sizeof *view, .box.size = {1, 1, 1}};
  memcpy(view->box.start, place->start, sizeof place->start);
  memcpy(view->extent, place->extent, sizeof place->extent);
  array->other_axes = 0;
  array->buffer.obj = NULL;
  PyObject *holder = NULL, *shape = NULL, *strides = NULL;
  int is_on_device = 0, units_per_voxel = 1;
  if (!PyArg_ParseTuple(voxels, "OipOOi", &holder, &view->type, &is_on_device, &shape, &strides,
                        &units_per_voxel) ||
      !read_address(array, holder))
    return false;
  view->memory = is_on_device ? VOX_MEMORY_DEVICE : VOX_MEMORY_HOST;
  if (PyTuple_Size(shape) > PyBUF_MAX_NDIM)
    return refuse("an array has more than 64 axes");
  for (int axis = (int)PyTuple_Size(shape) - 1; axis >= 0; --axis) {
    const int64_t size = PyLong_AsLongLong(PyTuple_GetItem(shape, axis)),
                  stride = PyLong_AsLongLong(PyTuple_GetItem(strides, axis));
    if (size > 1 && stride % units_per_voxel)
      return refuse("an array's strides are not whole voxels");
    add_axis(array, place, axis, size, stride / units_per_voxel);
  }
  return !PyErr_Occurred();
}

void py_array_close(py_array *array) { PyBuffer_Release(&array->buffer); }

int64_t py_array_count(const py_array *array) {
  int64_t count = 1;
  for (int axis = 0; axis < array->other_axes; ++axis)
    count *= array->size[axis];
  return count;
}

vox_view py_array_view(const py_array *array, int64_t index) {
  vox_view view = array->view;
  for (int axis = 0; index > 0 && axis < array->other_axes; ++axis) {
    const int64_t offset = index % array->size[axis] * array->stride[axis];
    view.data = (char *)view.data + offset * (int64_t)vox_type_size(view.type);
    index /= array->size[axis];
  }
  return view;
}

bool py_array_open_whole(py_array *array, PyObject *voxels, const vox_view **view) {
  array->buffer.obj = NULL;
  *view = NULL;
  if (voxels == Py_None)
    return true;
  if (!py_array_open(array, voxels, &(py_place){.axes = {2, 1, 0}}))
    return false;
  memcpy(array->view.extent, array->view.box.size, sizeof array->view.extent);
  *view = &array->view;
  return true;
}
