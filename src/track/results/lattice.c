#include "track/results/lattice.h"

#include <stdlib.h>

#include "track/setup.h"

/* Beyond the points, each gap between nodes is twice the last, so this many span any image. */
enum { MOST_OUTER_NODES = 50 };

typedef struct layout {
  const vox_point *points;
  int64_t count;
  const vox_view *image;
} layout;

/* Of the points along one axis. */
typedef struct span {
  double low, high, step;
} span;

static bool is_in_image(const layout *all, int64_t point) {
  const double *position = all->points[point].position;
  for (int a = 0; a < vox_axes_of(all->image); ++a)
    if (!(position[a] >= 0 && position[a] <= (double)all->image->extent[a] - 1))
      return false;
  return true;
}

/* Returns whether the points lie at whole steps, of a voxel or more, along this axis. */
static bool measure_axis(const layout *all, int a, span *axis) {
  const vox_point *points = all->points;
  *axis = (span){.low = (double)all->image->extent[a] - 1, .step = (double)all->image->extent[a]};
  for (int64_t i = 0; i < all->count; ++i)
    if (is_in_image(all, i)) {
      axis->low = fmin(axis->low, points[i].position[a]);
      axis->high = fmax(axis->high, points[i].position[a]);
    }
  axis->low = fmin(axis->low, axis->high);
  for (int64_t i = 0; i < all->count; ++i)
    if (is_in_image(all, i) && points[i].position[a] > axis->low + 1e-6)
      axis->step = fmin(axis->step, points[i].position[a] - axis->low);
  for (int64_t i = 0; i < all->count; ++i)
    if (is_in_image(all, i) && fabs(remainder(points[i].position[a] - axis->low, axis->step)) > 1e-6)
      return false;
  return axis->step > 1 - 1e-6;
}

/* Between the points, too, the gaps double: an empty stretch keeps the steps a power of 2 from its nearer
 * end. */
static void place_inner_nodes(vox_lattice_axis *nodes, span axis, const bool *occupied, int64_t steps) {
  for (int64_t i = 0, last = 0, next = 0; i < steps; ++i) {
    last = i == next ? i : last;
    while (next <= i || (next < steps - 1 && !occupied[next]))
      ++next;
    const int64_t distance = vox_min(i - last, next - i);
    if ((distance & (distance - 1)) == 0)
      nodes->places[nodes->count++] = axis.low + (double)i * axis.step;
  }
}

static bool place_nodes(vox_lattice_axis *nodes, const layout *all, int a, span axis) {
  const int64_t steps = 1 + (int64_t)ceil((axis.high - axis.low) / axis.step - 1e-6);
  const double end = (double)all->image->extent[a] - 1;
  bool *occupied = calloc((size_t)steps, sizeof *occupied);
  nodes->places = occupied ? malloc((size_t)(steps + 2 * MOST_OUTER_NODES) * sizeof *nodes->places) : NULL;
  if (!nodes->places) {
    free(occupied);
    return false;
  }
  for (int64_t i = 0; i < all->count && steps > 1; ++i)
    if (is_in_image(all, i))
      occupied[llround((all->points[i].position[a] - axis.low) / axis.step)] = true;
  int before = 0;
  while (axis.low > axis.step * (ldexp(1, before) - 1))
    ++before;
  for (; before > 0; --before)
    nodes->places[nodes->count++] = fmax(axis.low - axis.step * (ldexp(1, before) - 1), 0);
  place_inner_nodes(nodes, axis, occupied, steps);
  for (int after = 0; nodes->places[nodes->count - 1] < end; ++after, ++nodes->count)
    nodes->places[nodes->count] = fmin(nodes->places[nodes->count - 1] + ldexp(axis.step, after), end);
  free(occupied);
  return true;
}

vox_status vox_lay_out_lattice(vox_lattice_axis lattice[3], const vox_point *points, int64_t count,
                               int64_t distinct, const vox_view *image) {
  const layout all = {points, count, image};
  const int axes = vox_axes_of(image);
  span spans[3] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
  bool on_grid = true;
  double grid_nodes = 1, volume = 1;
  for (int a = 0; a < axes; ++a) {
    on_grid &= measure_axis(&all, a, &spans[a]);
    grid_nodes *= 1 + (spans[a].high - spans[a].low) / spans[a].step;
    volume *= 1 + spans[a].high - spans[a].low;
  }
  for (int a = 0; a < 3; ++a) {
    if (a == axes || !on_grid || grid_nodes > 64 * (double)distinct)
      spans[a].step = fmax(1, pow(volume / (double)distinct, 1.0 / axes) / 2);
    if (!place_nodes(&lattice[a], &all, a, spans[a]))
      return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the field's nodes");
  }
  return VOX_OK;
}
