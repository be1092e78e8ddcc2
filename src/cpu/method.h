/* One way of computing an operation on the CPU, a tile at a time. */
#ifndef VOX_CPU_METHOD_H
#define VOX_CPU_METHOD_H

#include "core/arena.h"
#include "core/plan.h"
#include "core/progress.h"
#include "cpu/kernels.h"
#include "cpu/turn.h"

/* Bytes of scratch, for all threads together. */
enum { VOX_CPU_BUDGET = 224 << 20 };

static inline int64_t vox_affordable_threads(int64_t scratch) { return vox_max(VOX_CPU_BUDGET / scratch, 1); }

typedef struct vox_cpu_tile {
  vox_job job; /* turned, and its box is the tile */
  int row_axis;
  const vox_cpu_kernels *kernels;
  /* The scratch starts as zeros and is laid out for this size, the largest of the call's tiles. */
  const int64_t *full_size;
  char *scratch;
  char *kept;
  vox_progress *progress;
  int64_t uncounted; /* finished voxels that progress has not heard of */
  bool saw_nan;
} vox_cpu_tile;

struct vox_cpu_method {
  const char *name;
  /* Bytes that a tile of this size needs, wherever it lies. */
  int64_t (*scratch)(const vox_plan *plan, const int64_t size[3]);
  void (*run)(vox_cpu_tile *tile);
  /* Set by methods whose tiles must have a certain size. */
  void (*tile_size)(const vox_plan *plan, const vox_box *box, int threads, int64_t size[3]);
  /* Set by methods that keep data from run to run. The first run fills it, with a tile's scratch. */
  int64_t (*kept_bytes)(const vox_plan *plan);
  void (*fill_kept)(vox_cpu_tile *tile);
};

/* Counts rows of the tile as done, in batches that spare the shared counter. Returns false once the run is
 * cancelled. */
static inline bool vox_count_rows(vox_cpu_tile *tile, int64_t rows) {
  tile->uncounted += rows * tile->job.box.size[0] * tile->job.plan->output_count;
  if (tile->uncounted > vox_min(tile->progress->total >> 8, 1 << 17)) {
    const int64_t finished = tile->uncounted;
    tile->uncounted = 0;
    return vox_progress_add(tile->progress, finished);
  }
  return vox_progress_poll(tile->progress);
}

/* The scratch of all threads together, with what the plan keeps. */
uint64_t vox_cpu_scratch(const vox_plan *plan, const vox_box *box, int threads);
uint64_t vox_cpu_chain_scratch(const vox_plan *chain, const vox_box *box, int threads);

#endif
