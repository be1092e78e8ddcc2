/* A window as a short series of merges, for anything that can be merged: extremes, sums or moments. Each node
 * is an image, and merges shifted copies of earlier ones. Node 0 is the input, and the last is the result.
 * Runs along x are made of shorter runs, a footprint's planes of runs, and the window of planes. A box grows
 * an axis at a time.
 */
#ifndef VOX_CORE_WINDOWS_MERGES_H
#define VOX_CORE_WINDOWS_MERGES_H

#include "core/plan.h"

VOX_BEGIN_C

typedef struct vox_merge_term {
  int32_t node, at[3];
} vox_merge_term;

/* Places count from the corner of the first output's window. */
typedef struct vox_merge_node {
  int32_t first_term, term_count;
  int32_t margin[3], first_slice; /* it is needed that far past the outputs' size, from that slice on */
  int32_t lag, depth; /* slice by slice: how far it follows the input, and how many of its slices are held */
  double voxels;      /* that it stands for */
} vox_merge_node;

/* One block, for free(). */
typedef struct vox_merges {
  int32_t node_count, term_count;
  vox_merge_node *nodes;
  vox_merge_term *terms;
} vox_merges;

/* The terms may overlap if merging a voxel twice does no harm. NULL when out of memory. */
vox_merges *vox_merges_create(const vox_plan *plan, bool may_overlap);

VOX_END_C

#endif
