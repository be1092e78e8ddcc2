/* Loads all that a box's windows cover, a slice at a time, with the edge rule applied. */
#ifndef VOX_CORRELATION_CPU_SLICES_H
#define VOX_CORRELATION_CPU_SLICES_H

#include "correlation/terms.h"
#include "cpu/rows.h"

typedef struct vox_slices {
  const vox_job *job;
  const vox_real_kernels *real;
  vox_box covered;
  vox_row_map map;
  /* May be set after the start, for rows of double. Voxels are then levelled, and NaN outside the levels. */
  const vox_levels *levels;
} vox_slices;

void vox_slices_lay_out(vox_slices *slices, vox_arena *arena, const vox_plan *plan);
void vox_slices_start(vox_slices *slices, const vox_job *job, const vox_real_kernels *real,
                      const vox_box *box);
/* Stops short of what lies past this many columns and rows. */
void vox_slices_limit(vox_slices *slices, const int64_t most[2]);

/* y and z count from the first that is covered. */
void vox_load_covered_row(const vox_slices *slices, void *row, int64_t y, int64_t z);

#endif
