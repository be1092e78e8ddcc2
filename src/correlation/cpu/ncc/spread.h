/* The spread of each of a box's windows: the sum of its squared deviations. Means and spreads of parts are
 * merged, along y, x and then z. Nothing cancels, so a flat window gives exactly 0, and what is not finite
 * reaches only the windows that hold it. */
#ifndef VOX_CORRELATION_CPU_NCC_SPREAD_H
#define VOX_CORRELATION_CPU_NCC_SPREAD_H

#include "correlation/cpu/ncc/kernels.h"
#include "correlation/cpu/slices.h"

/* The last `width` rows or slices. A window is the end of one run of that many and the start of the next. */
typedef struct vox_spread_queue {
  int64_t width, count; /* an item holds count means, then count spreads */
  double samples;       /* that each mean stands for */
  double *items, *start_of_run, *window;
} vox_spread_queue;

typedef struct vox_window_spreads {
  const vox_ncc_kernels *kernels;
  vox_slices input;
  vox_spread_queue rows, slices;
  double *spans;
  int64_t pitch;
} vox_window_spreads;

void vox_spreads_lay_out(vox_window_spreads *spreads, vox_arena *arena, const vox_plan *plan,
                         const int64_t size[3]);
void vox_spreads_start(vox_window_spreads *spreads, const vox_cpu_tile *tile, const vox_box *box);
/* Slices come in order, from 0. The result's rows are `pitch` apart. */
const double *vox_spreads_of_slice(const vox_window_spreads *spreads, int64_t z);

#endif
