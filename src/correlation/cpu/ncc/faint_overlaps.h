/* Scores the doubtful windows of the masked form where nothing is masked out, so that overlaps are boxes.
 * Neighbours along x take their steps from one voxel that they all hold, so nothing outside a window spoils
 * it. They then share their columns' sums, and only the products take a step for each tap. */
#ifndef VOX_CORRELATION_CPU_NCC_FAINT_OVERLAPS_H
#define VOX_CORRELATION_CPU_NCC_FAINT_OVERLAPS_H

#include "correlation/cpu/ncc/kernels.h"
#include "correlation/cpu/slices.h"
#include "correlation/window_score.h"

/* The voxels or the weights, in strips of columns, for the slices that overlap at present. In a strip, z runs
 * fastest, and a line is what has one y. Lines are loaded when they are first needed. */
typedef struct vox_strips {
  int64_t start[3], size[3]; /* in the image, or in the template */
  double *values;
  vox_strip_summary *lines;
  bool *is_loaded; /* for each y */
  /* For the present run. */
  int64_t first_line;
  double pivot;
  double *sums, *squares; /* for each column */
  double *norms;          /* for each strip */
} vox_strips;

typedef struct vox_faint_overlaps {
  const vox_slices *input;
  const vox_ncc_kernels *kernels;
  vox_scorer scorer;
  vox_strips sides[2];
  double *row;
  struct vox_overlap_sums *windows;
} vox_faint_overlaps;

bool vox_overlaps_are_boxes(const vox_plan *plan);
void vox_overlaps_lay_out(vox_faint_overlaps *faint, vox_arena *arena, const vox_plan *plan);
void vox_overlaps_start(vox_faint_overlaps *faint, const vox_cpu_tile *tile, const vox_slices *input);
/* y and z count from the tile's first. A window stays in doubt if its squares leave float64's range. */
void vox_score_overlaps(vox_faint_overlaps *faint, const vox_cpu_tile *tile, double *scores, int64_t y,
                        int64_t z);

#endif
