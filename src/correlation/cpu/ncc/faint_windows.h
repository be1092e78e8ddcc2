/* Plain NCC of windows that are too faint for their tile's sums: direct sums around a voxel of each window.
 */
#ifndef VOX_CORRELATION_CPU_NCC_FAINT_WINDOWS_H
#define VOX_CORRELATION_CPU_NCC_FAINT_WINDOWS_H

#include "correlation/cpu/ncc/kernels.h"
#include "correlation/cpu/slices.h"

typedef struct vox_faint_windows {
  vox_slices input;
  double *row;
  vox_step_sums *runs;
} vox_faint_windows;

void vox_faint_lay_out(vox_faint_windows *faint, vox_arena *arena, const vox_plan *plan, int64_t width);
/* Replaces the doubtful scores of the tile's row, except where float64 cannot hold the sums. */
void vox_score_faint(vox_faint_windows *faint, const vox_cpu_tile *tile, double *scores, int64_t y,
                     int64_t z);

#endif
