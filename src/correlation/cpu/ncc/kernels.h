/* NCC's row loops, as the methods see them. */
#ifndef VOX_CORRELATION_CPU_NCC_KERNELS_H
#define VOX_CORRELATION_CPU_NCC_KERNELS_H

#include "cpu/row_kernels.h"

/* A row of means and of sums of squared deviations, each of as many samples. */
typedef struct vox_spreads {
  double *means, *spreads;
  double samples;
} vox_spreads;

enum { VOX_SPREAD_LANES = 32, VOX_STEP_LANES = 16, VOX_STRIP_LANES = 8 };

/* For a run of neighbouring windows: sums of their voxels' steps from a pivot. */
typedef struct vox_step_sums {
  double pivots[VOX_STEP_LANES], sums[VOX_STEP_LANES], squares[VOX_STEP_LANES], products[VOX_STEP_LANES];
  int64_t first;
} vox_step_sums;

/* Of rows of a strip of columns: each column's mean, the sums of its steps from that, and the strip's range.
 */
typedef struct vox_strip_summary {
  double means[VOX_STRIP_LANES], sums[VOX_STRIP_LANES], squares[VOX_STRIP_LANES], lowest, highest;
} vox_strip_summary;

typedef struct vox_ncc_kernels {
  /* Rounds the count up to the lanes. `merged` may be one of the rows, or lie before it. */
  void (*merge_spreads)(vox_spreads merged, vox_spreads a, vox_spreads b, int64_t count);
  /* Turns sums of products into NCC's scores, and returns whether any is doubtful. */
  bool (*score)(double *products, const double *spreads, int64_t count, double gain, double largest,
                int64_t samples);
  /* Adds one row of the windows. */
  void (*add_steps)(vox_step_sums *run, const double *row, const double *weights, int64_t taps);
  void (*summarise_strip)(vox_strip_summary *summary, const double *rows, int64_t count);
  /* products[k][i] sums the products of the steps in column i of the first strip and column k of the second.
   */
  void (*multiply_strips)(double products[][VOX_STRIP_LANES], const double *const rows[2],
                          const double pivots[2], int64_t count);
} vox_ncc_kernels;

VOX_DECLARE_TABLE(vox_ncc_kernels, vox_ncc_kernels)

#endif
