#include "core/region.h"

#include <math.h>

bool vox_box_contains(const vox_box *outer, const vox_box *inner) {
  for (int axis = 0; axis < 3; ++axis)
    if (inner->start[axis] < outer->start[axis] || inner->size[axis] > outer->size[axis] ||
        inner->start[axis] - outer->start[axis] > outer->size[axis] - inner->size[axis])
      return false;
  return true;
}

static vox_box reach(const vox_window *window, const int64_t extent[3], const vox_box *output, bool staged) {
  vox_box input;
  for (int axis = 0; axis < 3; ++axis) {
    int64_t first = output->start[axis] - window->before[axis];
    int64_t last = output->start[axis] + output->size[axis] - 1 + window->after[axis];
    if (window->boundary == VOX_BOUNDARY_WRAP && vox_window_width(window, axis) > 1) {
      if (!staged || last - first + 1 >= extent[axis])
        first = 0, last = extent[axis] - 1;
    } else {
      /* The mirror image of a window's longer side can pass its shorter side. */
      const int64_t final = extent[axis] - 1, repeats_edge = window->boundary == VOX_BOUNDARY_REFLECT;
      const bool folds = repeats_edge || window->boundary == VOX_BOUNDARY_MIRROR;
      const int64_t low = folds ? vox_min(first, 2 * final + repeats_edge - last) : first;
      const int64_t high = folds ? vox_max(last, -first - repeats_edge) : last;
      first = vox_max(low, 0), last = vox_min(high, final);
    }
    input.start[axis] = first;
    input.size[axis] = last - first + 1;
  }
  return input;
}

vox_box vox_input_box(const vox_window *window, const int64_t extent[3], const vox_box *output) {
  return reach(window, extent, output, false);
}

vox_box vox_staged_box(const vox_window *window, const int64_t extent[3], const vox_box *output) {
  return reach(window, extent, output, true);
}

int64_t vox_staged_size(const vox_window *window, const int64_t extent[3], int axis, int64_t size) {
  return vox_min(size + vox_window_width(window, axis) - 1, extent[axis]);
}

void vox_grow_to_staged(const vox_window *window, const int64_t extent[3], int64_t size[3]) {
  for (int axis = 0; axis < 3; ++axis)
    size[axis] = vox_staged_size(window, extent, axis, size[axis]);
}

double vox_tile_volume(const void *unused, const int64_t size[3]) {
  (void)unused;
  return (double)vox_volume(size);
}

vox_tiling vox_tiling_start(const vox_box *whole, const vox_window *window, double row_overhead) {
  vox_tiling tiling = {.whole = *whole};
  for (int axis = 0; axis < 3; ++axis) {
    tiling.size[axis] = whole->size[axis];
    /* A halo passes through only some of a separable method's stages. */
    tiling.halo[axis] = 0.5 * (double)(vox_window_width(window, axis) - 1);
  }
  tiling.halo[0] += row_overhead;
  return tiling;
}

static int64_t tiles_along(const vox_tiling *tiling, int axis) {
  return vox_divide_up(tiling->whole.size[axis], tiling->size[axis]);
}

double vox_tiling_work(const vox_tiling *tiling) {
  double work = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const double length = (double)tiling->whole.size[axis], halo = tiling->halo[axis];
    work *= (length + (double)tiles_along(tiling, axis) * halo) / (length + halo);
  }
  return work;
}

bool vox_tiling_shrink(vox_tiling *tiling, vox_tile_cost cost, const void *user, double limit,
                       double max_work) {
  double current = cost(user, tiling->size);
  while (current > limit) {
    vox_tiling best = *tiling;
    double best_price = INFINITY, best_cost = current;
    for (int axis = 2; axis >= 0; --axis) {
      vox_tiling halved = *tiling;
      halved.size[axis] = vox_divide_up(tiling->size[axis], 2);
      const double halved_cost = cost(user, halved.size), work = vox_tiling_work(&halved);
      if (halved_cost >= current || work > max_work)
        continue;
      const double price = log(work / vox_tiling_work(tiling)) / log(current / halved_cost);
      if (price < best_price)
        best = halved, best_price = price, best_cost = halved_cost;
    }
    if (best_cost >= current)
      return false;
    *tiling = best;
    current = best_cost;
  }
  return true;
}

void vox_tiling_share(vox_tiling *tiling, int workers, double least, double least_of_many) {
  enum { TILES_PER_WORKER = 4 };
  if (workers <= 1)
    return;
  const double share = (double)vox_volume(tiling->whole.size) / workers;
  vox_tiling_shrink(tiling, vox_tile_volume, NULL, fmax(share, least),
                    vox_tiling_work(tiling) * workers / 1.5);
  vox_tiling_shrink(tiling, vox_tile_volume, NULL, fmax(share / TILES_PER_WORKER, least_of_many),
                    vox_tiling_work(tiling) * 1.1);
}

int64_t vox_tile_count(const vox_tiling *tiling) {
  return tiles_along(tiling, 0) * tiles_along(tiling, 1) * tiles_along(tiling, 2);
}

vox_box vox_tile(const vox_tiling *tiling, int64_t index) {
  vox_box tile;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t offset = index % tiles_along(tiling, axis) * tiling->size[axis];
    index /= tiles_along(tiling, axis);
    tile.start[axis] = tiling->whole.start[axis] + offset;
    tile.size[axis] = vox_min(tiling->size[axis], tiling->whole.size[axis] - offset);
  }
  return tile;
}
