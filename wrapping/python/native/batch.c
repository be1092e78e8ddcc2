#include "batch.h"

#include <inttypes.h>

static bool continues(const py_array *arrays, int count, int inner, int outer) {
  bool merges = inner != outer && arrays->size[inner] > 1 && arrays->size[outer] > 1;
  for (int i = 0; merges && i < count; ++i)
    merges = arrays[i].stride[outer] == arrays[i].stride[inner] * arrays[i].size[inner];
  return merges;
}

static bool merge_a_pair(py_array *arrays, int count) {
  for (int inner = 0; inner < arrays->other_axes; ++inner)
    for (int outer = 0; outer < arrays->other_axes; ++outer)
      if (continues(arrays, count, inner, outer)) {
        for (int i = 0; i < count; ++i) {
          arrays[i].size[inner] *= arrays[i].size[outer];
          arrays[i].size[outer] = 1;
        }
        return true;
      }
  return false;
}

/* Channels that lie between the voxels come first, as a run for each would read all of them. */
static int64_t gain_as_batch(const py_array *image, int axis) {
  const int64_t step = imaxabs(image->stride[axis]);
  const bool interleaves = image->size[axis] > 1 && step > 0 && step < imaxabs(image->view.stride[0]);
  return interleaves ? INT64_MAX - step : image->size[axis];
}

void py_form_batch(py_array *arrays, int count) {
  while (merge_a_pair(arrays, count))
    continue;
  int best = 0;
  for (int axis = 1; axis < arrays->other_axes; ++axis)
    best = gain_as_batch(arrays, axis) > gain_as_batch(arrays, best) ? axis : best;
  for (int i = 0; i < count && best < arrays[i].other_axes; ++i) {
    arrays[i].view.batch_size = arrays[i].size[best];
    arrays[i].view.batch_stride = arrays[i].stride[best];
    arrays[i].size[best] = 1;
  }
}
