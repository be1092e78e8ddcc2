/* Box arithmetic, shared by both executors: what an output box reads, and how to cut it into tiles. */
#ifndef VOX_CORE_REGION_H
#define VOX_CORE_REGION_H

#include "core/edge.h"

VOX_BEGIN_C

/* Output i depends on inputs i - before to i + after. */
typedef struct vox_window {
  int64_t before[3], after[3];
  vox_boundary boundary;
  double value;
} vox_window;

VOX_INLINE int64_t vox_window_width(const vox_window *window, int axis) {
  return window->before[axis] + 1 + window->after[axis];
}

VOX_INLINE int64_t vox_volume(const int64_t size[3]) { return size[0] * size[1] * size[2]; }

VOX_INLINE vox_axis vox_box_axis(const vox_box *box, const int64_t extent[3], int axis) {
  const vox_axis held = {box->start[axis], box->size[axis], extent[axis]};
  return held;
}

bool vox_box_contains(const vox_box *outer, const vox_box *inner);

/* The indices that an output box's windows cover, inside the image or not. */
VOX_INLINE vox_box vox_covered_box(const vox_window *window, const vox_box *output) {
  vox_box covered = *output;
  for (int axis = 0; axis < 3; ++axis) {
    covered.start[axis] -= window->before[axis];
    covered.size[axis] += vox_window_width(window, axis) - 1;
  }
  return covered;
}

/* The box of the image that an output box depends on. */
vox_box vox_input_box(const vox_window *window, const int64_t extent[3], const vox_box *output);
/* The same for a buffer of our own: under wrap it runs past the edges, if that is shorter than the axis. */
vox_box vox_staged_box(const vox_window *window, const int64_t extent[3], const vox_box *output);
/* The largest staged size of an output box of this size, wherever it lies. */
int64_t vox_staged_size(const vox_window *window, const int64_t extent[3], int axis, int64_t size);
/* The same along every axis, in place. */
void vox_grow_to_staged(const vox_window *window, const int64_t extent[3], int64_t size[3]);

/* A box cut into equal tiles; the last along each axis may be smaller. */
typedef struct vox_tiling {
  vox_box whole;
  int64_t size[3];
  double halo[3]; /* the work that a tile repeats, in voxels along each axis */
} vox_tiling;

typedef double (*vox_tile_cost)(const void *user, const int64_t size[3]);

/* A cost that is the tile's voxels. */
double vox_tile_volume(const void *unused, const int64_t size[3]);

/* Starts with one tile. Each tile's rows are taken to cost row_overhead voxels more than they hold. */
vox_tiling vox_tiling_start(const vox_box *whole, const vox_window *window, double row_overhead);

/* Halves the tile, always along the axis that adds least work for the cost it saves, until its cost is
 * within the limit. Returns false if it stops short, where the work would pass max_work times that of one
 * tile. */
bool vox_tiling_shrink(vox_tiling *tiling, vox_tile_cost cost, const void *user, double limit,
                       double max_work);
/* Gives each of several workers a tile, and then a few each so that they finish together, as far as the work
 * that tiles repeat is repaid. No tile is cut below `least` voxels at first, or `least_of_many` then. */
void vox_tiling_share(vox_tiling *tiling, int workers, double least, double least_of_many);
double vox_tiling_work(const vox_tiling *tiling);
int64_t vox_tile_count(const vox_tiling *tiling);
vox_box vox_tile(const vox_tiling *tiling, int64_t index);

VOX_END_C

#endif
