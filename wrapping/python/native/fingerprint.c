/* Tells a repeated call by its arguments, far quicker than they can be read. */
#include <string.h>

#include "module.h"

typedef struct record {
  PyObject *array_types;
  size_t used;
  char bytes[16 << 10];
} record;

static bool add(record *r, const void *bytes, size_t count) {
  if (count > sizeof r->bytes - r->used)
    return false;
  memcpy(r->bytes + r->used, bytes, count);
  r->used += count;
  return true;
}

static bool add_count(record *r, long long count) { return add(r, &count, sizeof count); }

static bool add_array(record *r, PyObject *value) {
  Py_buffer array;
  if (PyObject_GetBuffer(value, &array, PyBUF_RECORDS_RO) < 0)
    return false;
  bool added = !strchr(array.format, 'O') && add(r, array.format, strlen(array.format) + 1) &&
               add_count(r, array.ndim);
  for (int axis = 0; added && axis < array.ndim; ++axis)
    added = add_count(r, array.shape[axis]);
  added = added && (size_t)array.len <= sizeof r->bytes - r->used &&
          PyBuffer_ToContiguous(r->bytes + r->used, &array, array.len, 'C') == 0;
  r->used += added ? (size_t)array.len : 0;
  PyBuffer_Release(&array);
  return added;
}

/* Only exact types count: a subclass may mean anything. A list that holds itself fills the record. */
static bool add_value(record *r, PyObject *value) { // NOLINT(misc-no-recursion)
  PyTypeObject *type = Py_TYPE(value);
  if (!add_count(r, (intptr_t)type))
    return false;
  if (value == Py_None)
    return true;
  if (type == &PyFloat_Type)
    return add(r, &(double){PyFloat_AsDouble(value)}, sizeof(double));
  if (type == &PyLong_Type || type == &PyBool_Type)
    return add_count(r, PyLong_AsLongLong(value)) && !PyErr_Occurred();
  Py_ssize_t size = 0;
  if (type == &PyUnicode_Type) {
    const char *text = PyUnicode_AsUTF8AndSize(value, &size);
    return text && add_count(r, size) && add(r, text, (size_t)size);
  }
  if (type != &PyTuple_Type && type != &PyList_Type && type != &PyDict_Type)
    return PySet_Contains(r->array_types, (PyObject *)type) == 1 && add_array(r, value);
  size = PyObject_Size(value);
  bool added = add_count(r, size);
  PyObject *key = NULL, *item = NULL;
  for (Py_ssize_t i = 0; added && type == &PyDict_Type && PyDict_Next(value, &i, &key, &item);)
    added = add_value(r, key) && add_value(r, item);
  for (Py_ssize_t i = 0; added && type != &PyDict_Type && i < size; ++i) {
    item = (type == &PyList_Type ? PyList_GetItem : PyTuple_GetItem)(value, i);
    added = item && add_value(r, item);
  }
  return added;
}

static PyObject *fingerprint(PyObject *Py_UNUSED(module), PyObject *arguments) {
  record r;
  PyObject *value = NULL;
  r.used = 0;
  if (!PyArg_UnpackTuple(arguments, "fingerprint", 2, 2, &value, &r.array_types))
    return NULL;
  if (add_value(&r, value))
    return PyBytes_FromStringAndSize(r.bytes, (Py_ssize_t)r.used);
  PyErr_Clear();
  Py_RETURN_NONE;
}

PyMethodDef py_fingerprint_functions[] = {{"fingerprint", fingerprint, METH_VARARGS, NULL}, {0}};
