/* The statistics' row loops, as the method sees them. */
#ifndef VOX_STATS_CPU_KERNELS_H
#define VOX_STATS_CPU_KERNELS_H

#include "cpu/merger.h"

/* A row of statistics is `channels` rows of double, `pitch` apart. All zero stands for no samples. */
typedef struct vox_row_shape {
  int64_t count, pitch;
  int channels;
  int64_t items; /* the images that lie side by side in it */
  bool counts;   /* whether a further channel, the second, has the samples behind each voxel */
} vox_row_shape;

/* Moments are a mean, and for a std its squared deviations. Those overflow only past about 1e30, and only
 * then is the third channel kept. */
enum { VOX_MEAN_CHANNELS = 1, VOX_STD_CHANNELS = 2, VOX_HUGE_STD_CHANNELS = 3 };

static inline int vox_all_channels(vox_row_shape shape) { return shape.channels + shape.counts; }
/* Where the squares or the deviations start. */
static inline int64_t vox_spread_offset(vox_row_shape shape) { return (1 + shape.counts) * shape.pitch; }

/* A merge takes whole groups of lanes, so it passes the end of a row. */
enum { VOX_MOST_PARTS = 48, VOX_STATS_LANES = 32 };

/* What turns sums into results, per voxel of a row; it varies only where some do not count. */
typedef struct vox_sample_counts {
  double *samples, *mean_scale, *variance_scale;
  double noise;
} vox_sample_counts;

/* One way of keeping statistics: sums and sums of squares, or moments. */
typedef struct vox_stats_kernels {
  /* Expands the samples in channel 0, each standing for `repeats` equal ones, into all channels. */
  void (*lift)(double *row, double repeats, vox_row_shape shape);
  /* `merged` may be the row of a part. The parts' samples are read only if the rows have no counts. */
  void (*merge)(double *merged, const vox_part *parts, int terms, vox_row_shape shape);
  /* From a row that has counts. Flags its empty windows, and returns whether there are any. */
  bool (*count)(const vox_sample_counts *counts, uint8_t *is_empty, const double *row, vox_row_shape shape,
                int ddof);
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
