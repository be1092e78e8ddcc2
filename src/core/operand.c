#include "core/operand.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/sized.h"
#include "voxfilt/correlation.h"

vox_status vox_read_whole_view(vox_view *view, const vox_view *theirs, const char *name) {
  VOX_TRY(vox_sized_read(view, sizeof *view, theirs, name));
  for (int axis = 0; axis < 3; ++axis)
    if (view->extent[axis] == 0)
      return VOX_REFUSE("%s is empty: it has no voxels along %c", name, vox_axis_name(axis));
  VOX_TRY(vox_view_read(view, theirs, name));
  if (view->memory != VOX_MEMORY_HOST)
    return VOX_REFUSE("%s must be in host memory", name);
  if (vox_volume(view->box.size) != vox_volume(view->extent))
    return VOX_REFUSE("the view of %s must hold all of it", name);
  return VOX_OK;
}

vox_status vox_read_kernel(vox_view *view, double **values, const vox_view *theirs, const char *name) {
  VOX_TRY(vox_read_whole_view(view, theirs, name));
  const int64_t *size = view->extent, longest = 2 * VOX_MAX_RADIUS + 1;
  if (vox_volume(size) > VOX_MAX_KERNEL_VOXELS || vox_max(size[0], vox_max(size[1], size[2])) > longest)
    return VOX_REFUSE("%s is %" PRId64 "x%" PRId64 "x%" PRId64 "; the limit is %d voxels, and %" PRId64
                      " along an axis",
                      name, size[0], size[1], size[2], VOX_MAX_KERNEL_VOXELS, longest);
  double *value = *values = malloc((size_t)vox_volume(size) * sizeof **values);
  if (!value)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for %s", name);
  for (int64_t z = 0; z < size[2]; ++z)
    for (int64_t y = 0; y < size[1]; ++y)
      for (int64_t x = 0; x < size[0]; ++x)
        *value++ = vox_view_value(view, x, y, z);
  return VOX_OK;
}

int vox_scale_to_unit(double *values, int64_t count) {
  double largest = 0;
  for (int64_t i = 0; i < count; ++i)
    largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
  int exponent = 0;
  (void)frexp(largest, &exponent);
  /* In two steps, as the whole factor may be out of range. */
  const double half = ldexp(1, -exponent / 2), rest = ldexp(1, exponent / 2 - exponent);
  for (int64_t i = 0; i < count; ++i)
    values[i] = values[i] * half * rest;
  return exponent;
}

vox_status vox_kernel_sum(const double *values, int64_t count, double *sum) {
  vox_careful_sum careful = {0, 0};
  double magnitude = 0;
  for (int64_t i = 0; i < count; ++i) {
    vox_add_carefully(&careful, values[i]);
    magnitude += fabs(values[i]);
  }
  *sum = careful.total + careful.lost;
  /* A smaller sum is the rounding of weights stored as float32. */
  if (fabs(*sum) <= 1e-7 * magnitude)
    return VOX_REFUSE("the kernel's sum is 0, so it cannot be normalized");
  return VOX_OK;
}

bool vox_factor_kernel(const double *values, const int64_t size[3], double tolerance, double *const taps[3]) {
  const int64_t stride[3] = {1, size[0], size[0] * size[1]};
  int64_t pivot = 0;
  for (int64_t i = 1; i < vox_volume(size); ++i)
    pivot = fabs(values[i]) > fabs(values[pivot]) ? i : pivot;
  /* The three lines through the largest weight. */
  for (int axis = 0; axis < 3; ++axis) {
    const double *line = values + pivot - pivot / stride[axis] % size[axis] * stride[axis];
    const double divisor = axis == 0 || values[pivot] == 0 ? 1 : values[pivot];
    for (int64_t i = 0; i < size[axis]; ++i)
      taps[axis][i] = line[i * stride[axis]] / divisor;
  }
  double error = 0, magnitude = 0;
  for (int64_t z = 0; z < size[2]; ++z)
    for (int64_t y = 0; y < size[1]; ++y)
      for (int64_t x = 0; x < size[0]; ++x, ++values) {
        if ((*values == 0) != (taps[0][x] == 0 || taps[1][y] == 0 || taps[2][z] == 0))
          return false;
        error += fabs(*values - taps[0][x] * taps[1][y] * taps[2][z]);
        magnitude += fabs(*values);
      }
  return error <= tolerance * magnitude;
}
