#include "correlation/support.h"

#include <stdlib.h>

#include "core/error.h"

/* Counts the runs, and lists them if there is a list. */
static void find_runs(vox_support *support, const double *weights, const int64_t size[3],
                      const int64_t steps[3]) {
  support->count = 0;
  for (int32_t z = 0; z < size[2]; ++z)
    for (int32_t y = 0; y < size[1]; ++y)
      for (int32_t x = 0, length = 0; x < size[0]; ++x) {
        const double weight = weights[x * steps[0] + y * steps[1] + z * steps[2]];
        length = weight == 0 ? 0 : length + 1;
        support->is_whole &= length > 0;
        support->count += length == 1;
        if (length > 0 && weight < support->least_weight)
          support->least_weight = weight;
        if (length > 0 && support->runs)
          support->runs[support->count - 1] = (vox_weight_run){{x + 1 - length, y, z}, length};
      }
}

/* A run's start is twice its middle's offset from the kernel's while it is sorted. */
static int64_t squared_offset(const vox_weight_run *run) {
  const int64_t x = run->start[0], y = run->start[1], z = run->start[2];
  return x * x + y * y + z * z;
}

static int shorter_then_outer(const void *first, const void *second) {
  const vox_weight_run *a = first, *b = second;
  const int64_t order =
      a->length != b->length ? a->length - b->length : squared_offset(b) - squared_offset(a);
  return (order > 0) - (order < 0);
}

static int32_t slack(const vox_weight_run *run, const int64_t size[3], int axis) {
  return (int32_t)size[axis] - (axis == 0 ? run->length : 1);
}

static void sort_runs(const vox_support *support, const int64_t size[3]) {
  vox_weight_run *const end = support->runs + support->count;
  for (vox_weight_run *run = support->runs; run < end; ++run)
    for (int axis = 0; axis < 3; ++axis)
      run->start[axis] = 2 * run->start[axis] - slack(run, size, axis);
  qsort(support->runs, (size_t)support->count, sizeof *support->runs, shorter_then_outer);
  for (vox_weight_run *run = support->runs; run < end; ++run)
    for (int axis = 0; axis < 3; ++axis)
      run->start[axis] = (run->start[axis] + slack(run, size, axis)) / 2;
}

vox_status vox_find_support(vox_support *support, const double *weights, const vox_window *window,
                            const int64_t steps[3]) {
  const int64_t size[3] = {vox_window_width(window, 0), vox_window_width(window, 1),
                           vox_window_width(window, 2)};
  *support = (vox_support){.is_whole = true, .least_weight = INFINITY};
  find_runs(support, weights, size, steps);
  support->runs = malloc((size_t)vox_max(support->count, 1) * sizeof *support->runs);
  if (!support->runs)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a plan");
  find_runs(support, weights, size, steps);
  sort_runs(support, size);
  return VOX_OK;
}
