/* What a CPU method is given to compute: a tile. */
#ifndef VOX_CPU_TILE_H
#define VOX_CPU_TILE_H

#include "core/arena.h"
#include "core/cpu_method.h"
#include "core/threads/progress.h"
#include "cpu/row_kernels.h"
#include "cpu/turn.h"

/* Bytes of scratch, for all threads together. */
enum { VOX_CPU_BUDGET = 224 << 20 };

static inline int64_t vox_affordable_threads(int64_t scratch) { return vox_max(VOX_CPU_BUDGET / scratch, 1); }

struct vox_cpu_tile {
  vox_job job; /* turned, and its box is the tile */
  int row_axis;
  const vox_cpu_kernels *kernels;
  /* The scratch starts as zeros and is laid out for this size, the largest of the call's tiles. */
  const int64_t *full_size;
  char *scratch;
  char *prepared;
  vox_progress *progress;
  int64_t uncounted; /* finished voxels that progress has not heard of */
  bool saw_nan;
  bool is_inner; /* its voxels are counted for progress by the tile that it is a part of */
  /* Whether some of the voxels that the windows cover do not count, and room for a row of their flags. */
  bool is_mixed;
  uint8_t *flags;
};

/* These stand for the plan's method, and deal with the voxels that do not count. */
int64_t vox_tile_scratch(const vox_plan *plan, const int64_t size[3]);
void vox_run_tile(vox_cpu_tile *tile);

static inline bool vox_takes_any_items(const vox_plan *plan, int64_t items) {
  (void)plan, (void)items;
  return true;
}

/* In a row of the tile. */
static inline int64_t vox_row_values(const vox_job *job) { return job->box.size[0] * job->items; }

/* Counts rows of the tile as done, in batches that spare the shared counter. Returns false once the run is
 * cancelled. */
static inline bool vox_count_rows(vox_cpu_tile *tile, int64_t rows) {
  if (!tile->is_inner)
    tile->uncounted += rows * vox_row_values(&tile->job) * tile->job.plan->output_count;
  if (tile->uncounted > vox_min(tile->progress->total >> 8, 1 << 17)) {
    const int64_t finished = tile->uncounted;
    tile->uncounted = 0;
    return vox_progress_add(tile->progress, finished);
  }
  return vox_progress_poll(tile->progress);
}

#endif
