/* Moves rows between views and scratch, and applies the edge rule along x, outside the inner loops. */
#ifndef VOX_CPU_ROWS_H
#define VOX_CPU_ROWS_H

#include "cpu/tile.h"

/* Enough images side by side to repay a call for each place. */
enum { VOX_MANY_ITEMS = 8 };

/* Whether a row of the view has no gaps, with this many images side by side. */
static inline bool vox_row_is_dense(const vox_view *view, int64_t items) { return view->stride[0] == items; }

/* How a run of indices reads a buffer: a contiguous inner part, with margins where the edge rule applies. */
typedef struct vox_row_map {
  int64_t count;
  int64_t inner_first, inner_count; /* in the run */
  int64_t inner_source;             /* in the buffer */
  int64_t *margin_sources;          /* left margin, then right; a place in the buffer, or VOX_OUTSIDE */
} vox_row_map;

/* The map's margin_sources needs room for every index that the buffer does not hold. */
void vox_map_row(vox_row_map *map, int64_t first, int64_t count, vox_axis held, vox_boundary boundary);

/* Where in the run a margin's entry lies. */
static inline int64_t vox_margin_place(const vox_row_map *map, int64_t entry) {
  return entry < map->inner_first ? entry : entry + map->inner_count;
}

static inline int64_t vox_padded(int64_t count) { return vox_round_up(count, VOX_ROW_PADDING); }

/* Where the input's row or slice i is read in its buffer, or VOX_OUTSIDE. */
static inline int64_t vox_locate_input(const vox_job *job, int axis, int64_t i) {
  return vox_locate(i, vox_box_axis(&job->inputs[0].box, job->inputs[0].extent, axis),
                    job->plan->window.boundary);
}

static inline void vox_put(void *row, const vox_real_kernels *real, int64_t x, double value) {
  if (real->size == sizeof(float))
    ((float *)row)[x] = (float)value;
  else
    ((double *)row)[x] = value;
}

/* Loads the mapped run of the input's row (y, z), both as places in its buffer. */
void vox_load_row(void *row, const vox_job *job, const vox_real_kernels *real, const vox_row_map *map,
                  int64_t y, int64_t z);
/* Stores the tile's part of an output's row (y, z), both as indices in the image. */
void vox_store_row(vox_cpu_tile *tile, int output, const vox_real_kernels *real, const void *row, double gain,
                   int64_t y, int64_t z);
/* These add the rows that the two above would read and write. */
void vox_expect_load(vox_upcoming *upcoming, const vox_job *job, int64_t y, int64_t z);
void vox_expect_store(vox_upcoming *upcoming, const vox_job *job, int64_t y, int64_t z);
void vox_fill_row(void *row, const vox_real_kernels *real, int64_t count, double value);

#endif
