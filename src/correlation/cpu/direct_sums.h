/* A tile's weighted sums, tap by tap. Input slices roll through a ring, or for a flat kernel, rows do. */
#ifndef VOX_CORRELATION_CPU_DIRECT_SUMS_H
#define VOX_CORRELATION_CPU_DIRECT_SUMS_H

#include "correlation/cpu/slices.h"

typedef struct vox_direct_sums {
  vox_slices input;
  int64_t pitch, held_rows; /* of each slice */
  char *ring;
  const void **rows;   /* of the ring's first slice: those that the band's windows cover */
  vox_column *columns; /* of the kernel */
  const void **taps;   /* for a kernel too low for bands: where each weight's voxel lies */
  const void *weights;
  int64_t widths[3], weight_steps[3];
  void *results[VOX_BAND];
  int64_t z;
  int64_t loaded_rows; /* of the last slice that the windows cover */
  /* With `tames`, what is not finite counts as 0, and the largest magnitude so far is kept. */
  bool tames;
  double largest;
} vox_direct_sums;

void vox_direct_lay_out(vox_direct_sums *sums, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                        int64_t real_size);
void vox_direct_start(vox_direct_sums *sums, const vox_cpu_tile *tile, const vox_real_kernels *real,
                      const void *weights);
/* Slices come in order, and so do the rows of each. Both count from the tile's first. */
void vox_direct_move_to(vox_direct_sums *sums, int64_t z);
void *vox_direct_row(vox_direct_sums *sums, int64_t y);

#endif
