/* How both executors cut a chain. */
#ifndef VOX_CORE_CHAIN_H
#define VOX_CORE_CHAIN_H

#include "core/plan.h"

/* The most work, over that of one tile, to spend on keeping to the usual memory. Past it, the steps would be
 * quicker one by one. */
#define VOX_CHAIN_WORK 1.4

/* Unlike one filter's, a chain's first steps work on the whole of a tile's halo. */
static inline vox_tiling vox_chain_tiling(const vox_plan *chain, const vox_box *box, double row_overhead) {
  vox_tiling tiling = vox_tiling_start(box, &chain->window, row_overhead);
  for (int axis = 0; axis < 3; ++axis)
    tiling.halo[axis] += 0.5 * (double)(vox_window_width(&chain->window, axis) - 1);
  return tiling;
}

#endif
