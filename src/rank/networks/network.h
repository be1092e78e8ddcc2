/* Min/max networks that find one rank, such as the median, in each of a small tile of neighbouring windows.
 * The build turns the common shapes into code (emit.c); a plan makes any other shape, which a back end then
 * follows step by step, or the GPU's driver compiles (ptx.c). */
#ifndef VOX_RANK_NETWORKS_NETWORK_H
#define VOX_RANK_NETWORKS_NETWORK_H

#include <stddef.h>

#include "core/portable.h"

VOX_BEGIN_C

enum { VOX_NETWORK_MAX_TILE = 64 };

/* The window is odd, and the tile is no wider than it. */
typedef struct vox_network_shape {
  int window[3], tile[3];
} vox_network_shape;

VOX_INLINE int vox_tile_reach(const vox_network_shape *shape, int axis) {
  return shape->window[axis] + shape->tile[axis] - 1;
}

VOX_INLINE int vox_network_inputs(const vox_network_shape *shape) {
  return vox_tile_reach(shape, 0) * vox_tile_reach(shape, 1) * vox_tile_reach(shape, 2);
}

VOX_INLINE int vox_network_outputs(const vox_network_shape *shape) {
  return shape->tile[0] * shape->tile[1] * shape->tile[2];
}

/* Doubles the tile along the axis where its windows overlap most, while they overlap by more than half. */
vox_network_shape vox_tiled_shape(const int window[3], int largest_tile);

/* An operand is a slot, from 0 up, or ~i for voxel i of the box that the tile's windows reach, x fastest.
 * Slot 0 takes the results that nothing reads. A step's two operands and two results are four different
 * places. */
enum { VOX_UNREAD_SLOT = 0 };

typedef struct vox_exchange {
  int32_t a, b, low, high;
} vox_exchange;

typedef struct vox_network {
  vox_network_shape shape;
  int slots, step_count;
  int32_t results[VOX_NETWORK_MAX_TILE]; /* operands, x fastest */
  vox_exchange *steps;
} vox_network;

/* Finds the value that has `rank` of its window's below it. `members` is NULL for a box, and otherwise has a
 * byte for each of the box's voxels, 1 for the window's. One block, for free(). NULL when out of memory. */
vox_network *vox_network_create(const vox_network_shape *shape, const uint8_t *members, int rank);

static inline vox_network *vox_median_network(const vox_network_shape *shape) {
  // NOLINTNEXTLINE(modernize-use-nullptr): C includes this too
  return vox_network_create(shape, NULL, shape->window[0] * shape->window[1] * shape->window[2] / 2);
}

/* Where in that box an input operand lies. */
VOX_INLINE void vox_input_place(const vox_network_shape *shape, int32_t operand, int place[3]) {
  int index = ~operand;
  for (int axis = 0; axis < 3; ++axis) {
    place[axis] = index % vox_tile_reach(shape, axis);
    index /= vox_tile_reach(shape, axis);
  }
}

VOX_END_C

#endif
