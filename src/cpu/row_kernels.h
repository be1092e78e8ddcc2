/* The row loops that several families share. */
#ifndef VOX_CPU_ROW_KERNELS_H
#define VOX_CPU_ROW_KERNELS_H

#include <stdbool.h>

#include "core/view.h"
#include "cpu/dispatch.h"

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
 * The columns come in runs of `width`, with evenly spaced offsets and weights. */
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
  vox_instruction_set set;
  int64_t size;
  vox_load_fn load[VOX_TYPE_LIMIT];
  vox_store_fn store[VOX_TYPE_LIMIT];
  bool (*holds_nan)(const void *row, int64_t count);
  /* Clears the flags of the values from `low` to `high`, and perhaps of NaNs. A flag is 0 or 1. */
  void (*leave_out)(uint8_t *flags, const void *row, int64_t count, double low, double high, bool omits_nan);
  /* Gives each value its flag as a weight, and makes it 0 if that is. */
  void (*weigh)(void *row, void *weights, const uint8_t *flags, int64_t count);
  /* Divides sums by their weights times the gain. Flags those that have none, and returns whether there are
   * any. */
  bool (*normalize)(void *sums, const void *weights, uint8_t *is_empty, int64_t count, double gain);
  /* sum[x] = the sum over k of weights[k] rows[k][offset + x] */
  void (*weighted_sum)(void *sum, const void *const *rows, int64_t offset, const void *weights, int64_t terms,
                       int64_t count, const vox_upcoming *upcoming);
  void (*sum_band)(void *const *sums, const vox_band *band, int64_t count, const vox_upcoming *upcoming);
} vox_real_kernels;

enum { VOX_INTERLEAVED_ITEMS = 16 };

/* A row of up to that many images: side by side at each place, and as rows of their own. Steps are in voxels.
 */
typedef struct vox_interleaved_row {
  char *interleaved, *separate;
  int64_t stride, pitch; /* between the places there, and between the images here */
  int64_t count, items;
  size_t voxel_size;
} vox_interleaved_row;

typedef struct vox_cpu_kernels {
  vox_instruction_set set;
  vox_real_kernels floats, doubles;
  void (*flag_nonzero)(uint8_t *flags, const uint8_t *bytes, int64_t count);
  void (*separate)(const vox_interleaved_row *row);
  void (*interleave)(const vox_interleaved_row *row);
} vox_cpu_kernels;

VOX_DECLARE_TABLE(vox_cpu_kernels, vox_cpu_kernels)

#endif
