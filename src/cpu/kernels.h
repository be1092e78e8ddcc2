/* The row loops. kernels.c is compiled once per instruction set, and each build fills one table. */
#ifndef VOX_CPU_KERNELS_H
#define VOX_CPU_KERNELS_H

#include <stdbool.h>

#include "voxfilt.h"

/* Rows in scratch are padded to a multiple of this many values, so that sums need no scalar tail. */
enum { VOX_ROW_PADDING = 64, VOX_CACHE_LINE = 64 };

/* Conversions of exactly `count` contiguous values. A store multiplies by gain, rounds and saturates, and
 * returns whether a NaN became an integer. */
typedef void (*vox_load_fn)(void *row, const void *voxels, int64_t count);
typedef bool (*vox_store_fn)(void *voxels, const void *row, int64_t count, double gain);

/* Neighbouring rows of sums read nearly the same rows, so a band of them is taken at once. */
enum { VOX_BAND = 4, VOX_LOWEST_BAND = VOX_BAND - 1 };

typedef struct vox_column {
  int64_t offset, first_weight;
} vox_column;

/* sums[r][x] = the sum over the columns, and over j < height, of
 * weights[first_weight + j weight_step] rows[r + j][offset + x]
 * The columns come in runs of `width`, with consecutive offsets and evenly spaced weights. */
typedef struct vox_band {
  const void *const *rows;
  const vox_column *columns;
  const void *weights;
  int64_t width, height, column_count, weight_step; /* the height is at least VOX_LOWEST_BAND */
} vox_band;

/* Rows of the images that will soon be read or written. A sum prefetches as many of their voxels as it has
 * values, so that the memory works while it does. */
typedef struct vox_upcoming {
  int count;
  struct {
    const char *first;
    int64_t step; /* in bytes */
  } rows[2 * VOX_BAND];
} vox_upcoming;

/* The kernels that work on rows of float, or of double. Tables are indexed by vox_type. */
typedef struct vox_real_kernels {
  int64_t size;
  vox_load_fn load[VOX_FLOAT64 + 1];
  vox_store_fn store[VOX_FLOAT64 + 1];
  bool (*holds_nan)(const void *row, int64_t count);
  /* sum[x] = the sum over k of weights[k] rows[k][offset + x] */
  void (*weighted_sum)(void *sum, const void *const *rows, int64_t offset, const void *weights, int64_t terms,
                       int64_t count, const vox_upcoming *upcoming);
  void (*sum_band)(void *const *sums, const vox_band *band, int64_t count, const vox_upcoming *upcoming);
  const struct vox_fft_kernels *fft;
} vox_real_kernels;

/* A row of statistics is `channels` rows of double, `pitch` apart. All zero stands for no samples. */
typedef struct vox_row_shape {
  int64_t count, pitch;
  int channels;
} vox_row_shape;

/* What turns sums into results, per voxel of a row; it varies only under crop. */
typedef struct vox_sample_counts {
  double *samples, *mean_scale, *variance_scale;
  double ddof, noise;
} vox_sample_counts;

/* One way of keeping statistics: sums and sums of squares, or moments. */
typedef struct vox_stats_kernels {
  /* Expands the samples in channel 0, each standing for `repeats` equal ones, into all channels. */
  void (*lift)(double *row, double repeats, vox_row_shape shape);
  /* `merged` may be one of the rows. */
  void (*merge)(double *merged, const double *const *rows, int terms, vox_row_shape shape);
  void (*mean)(double *mean, const double *row, const vox_sample_counts *counts, vox_row_shape shape);
  void (*std)(double *std, const double *row, const vox_sample_counts *counts, vox_row_shape shape);
  double gain; /* for the store */
} vox_stats_kernels;

/* A row of means and of sums of squared deviations, each of as many samples. */
typedef struct vox_spreads {
  double *means, *spreads;
  double samples;
} vox_spreads;

enum { VOX_SPREAD_LANES = 32, VOX_STEP_LANES = 16, VOX_STRIP_LANES = 8, VOX_BIT_LANES = 8 };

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

typedef struct vox_cpu_kernels {
  vox_real_kernels floats, doubles;
  vox_stats_kernels sums, moments;
  /* Moves exact sums on by one voxel. */
  void (*exchange)(double *sums, const double *entering, const double *leaving, vox_row_shape shape);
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
  /* Sets each bit that is set in `from`, `shift` bits further on, and returns whether all are set now. The
   * words are a multiple of the lanes. */
  bool (*add_bits)(uint64_t *to, const uint64_t *from, int64_t shift, int64_t words);
  const struct vox_median_kernels *median;
  const struct vox_track_stage *track[3]; /* by vox_stage */
} vox_cpu_kernels;

const vox_cpu_kernels *vox_cpu_kernels_for(vox_instruction_set set);

#endif
