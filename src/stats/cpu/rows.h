/* What the statistics' methods share: rows of samples from the input, and results from rows of windows. */
#ifndef VOX_STATS_CPU_ROWS_H
#define VOX_STATS_CPU_ROWS_H

#include "cpu/counting.h"
#include "stats/cpu/kernels.h"
#include "stats/stats.h"

/* Keeps channels and rows out of each other's cache sets, in doubles. */
enum { VOX_STATS_SKEW = 8 };

typedef struct vox_stats_rows {
  vox_cpu_tile *tile;
  const vox_stats_kernels *kernels;
  vox_row_map map; /* of the input */
  vox_sample_counts counts;
  double *result;
  uint8_t *is_empty;
} vox_stats_rows;

/* The widest shape that the plan may need, with rows of this pitch. */
vox_row_shape vox_stats_shape(const vox_plan *plan, int64_t pitch);
void vox_stats_lay_out(vox_stats_rows *rows, vox_arena *arena, const vox_plan *plan, const int64_t size[3]);
/* For input rows of `count` voxels from `first` on. */
void vox_stats_begin(vox_stats_rows *rows, vox_cpu_tile *tile, int64_t first, int64_t count);

/* y and z are places in the input's buffer. */
void vox_stats_load(const vox_stats_rows *rows, double *row, vox_row_shape shape, int64_t y, int64_t z);
/* What lies beyond a constant edge, with each voxel standing for that many. */
void vox_stats_load_constant(const vox_stats_rows *rows, double *row, vox_row_shape shape, double samples);
/* Gives some values of a row without counts this many samples. */
void vox_stats_count(const vox_stats_rows *rows, int64_t first, int64_t end, double samples);
/* y and z are indices in the image. Returns false if the row needs another channel. */
bool vox_stats_store(const vox_stats_rows *rows, const double *windows, vox_row_shape shape, int64_t y,
                     int64_t z);

#endif
