/* The statistics' row loops, as the method sees them. */
#ifndef VOX_STATS_CPU_KERNELS_H
#define VOX_STATS_CPU_KERNELS_H

#include "cpu/row_kernels.h"

/* A row of statistics is `channels` rows of double, `pitch` apart. All zero stands for no samples. */
typedef struct vox_row_shape {
  int64_t count, pitch;
  int channels;
  int64_t items; /* the images that lie side by side in it */
} vox_row_shape;

/* Moments are a mean, and for a std its squared deviations. Those overflow only past about 1e30, and only
 * then is the third channel kept. */
enum { VOX_MEAN_CHANNELS = 1, VOX_STD_CHANNELS = 2, VOX_HUGE_STD_CHANNELS = 3 };

/* A row, and how many samples each of its voxels stands for. */
typedef struct vox_part {
  const double *row;
  double samples;
} vox_part;

enum { VOX_MOST_PARTS = 48 };

/* What turns sums into results, per voxel of a row; it varies only under crop. */
typedef struct vox_sample_counts {
  double *samples, *mean_scale, *variance_scale;
  double noise;
} vox_sample_counts;

/* One way of keeping statistics: sums and sums of squares, or moments. */
typedef struct vox_stats_kernels {
  /* Expands the samples in channel 0, each standing for `repeats` equal ones, into all channels. */
  void (*lift)(double *row, double repeats, vox_row_shape shape);
  /* `merged` may be the row of a part. */
  void (*merge)(double *merged, const vox_part *parts, int terms, vox_row_shape shape);
  void (*mean)(double *mean, const double *row, const vox_sample_counts *counts, vox_row_shape shape);
  /* Returns false if the row needs another channel. */
  bool (*std)(double *std, const double *row, const vox_sample_counts *counts, vox_row_shape shape);
  /* Moves exact sums on by one voxel. */
  void (*exchange)(double *sums, const double *entering, const double *leaving, vox_row_shape shape);
  double gain; /* for the store */
} vox_stats_kernels;

VOX_DECLARE_TABLE(vox_stats_kernels, vox_sum_kernels)
VOX_DECLARE_TABLE(vox_stats_kernels, vox_moment_kernels)

#endif
