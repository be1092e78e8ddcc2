/* A tile's weighted sums, tap by tap. Input slices roll through a ring. */
#ifndef VOX_CPU_DIRECT_SUMS_H
#define VOX_CPU_DIRECT_SUMS_H

#include "cpu/slices.h"

typedef struct vox_direct_sums {
  vox_slices input;
  int64_t pitch, slice_bytes;
  char *ring;
  const void **taps; /* where each weight's voxel lies, for the slice's first output */
  const void *weights;
  void *row;
  /* With `tames`, what is not finite counts as 0, and the largest magnitude so far is kept. */
  bool tames;
  double largest;
} vox_direct_sums;

void vox_direct_lay_out(vox_direct_sums *sums, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                        int64_t real_size);
void vox_direct_start(vox_direct_sums *sums, const vox_job *job, const vox_real_kernels *real,
                      const void *weights);
/* Slices come in order. Both count from the tile's first. */
void vox_direct_move_to(vox_direct_sums *sums, int64_t z);
void *vox_direct_row(const vox_direct_sums *sums, int64_t y);

#endif
