/* Which of a box's outputs have a term that is not 0: the voxels that are not 0, dilated by the kernel's
 * support, at a bit per voxel. Each slice of voxels is added to the slices of outputs that it reaches. */
#ifndef VOX_CORRELATION_CPU_REACH_H
#define VOX_CORRELATION_CPU_REACH_H

#include "correlation/cpu/fft_sums.h"

typedef struct vox_reach {
  const vox_fft_kernels *kernels;
  const vox_support *support;
  int64_t size[3];
  int64_t pitch, rows, voxel_words, plane_words, slots; /* the pitch is in words */
  uint64_t *voxels, *copy;
  uint64_t *planes; /* a ring of output slices, whose bits outside the box are set */
  bool *is_full;    /* for each of them */
  int64_t unfilled; /* how many are not */
} vox_reach;

/* For sums that have been laid out, and boxes of up to this size. */
void vox_reach_lay_out(vox_reach *reach, vox_arena *arena, const vox_plan *plan, const vox_fft_sums *sums,
                       const int64_t size[3]);
void vox_reach_start(vox_reach *reach, const vox_cpu_tile *tile, const int64_t size[3]);
/* Takes the slice that the sums have just loaded. */
void vox_reach_add(vox_reach *reach, const vox_fft_sums *sums, int part, int64_t z);
/* Mends the slice that the sums have just finished: 0 where nothing reaches, and else at least `least`. */
void vox_reach_apply(vox_reach *reach, const vox_fft_sums *sums, int part, int64_t z, double least);

#endif
