/* Cuts a call into tiles that fit the caches, and shares them among threads. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/prepared.h"
#include "core/run/executor.h"
#include "cpu/scratch.h"
#include "cpu/tile.h"

enum {
  CACHE_BYTES = 1 << 20,   /* about one core's second-level cache */
  FRESH_BYTES = 32 << 20,  /* a block this large comes zeroed from the system, as its pages are used */
  SMALLEST_TILE = 1 << 15, /* voxels that repay waking a thread */
  ROW_OVERHEAD = 200       /* the calls and cache misses that start a row, in voxels */
};

typedef struct schedule {
  vox_tiling tiling;
  int threads;
  int64_t scratch; /* per thread */
} schedule;

static double scratch_cost(const void *plan, const int64_t size[3]) {
  return (double)((const vox_plan *)plan)->cpu->scratch(plan, size);
}

static vox_tiling tiling_for(const vox_plan *plan, const vox_box *box, int threads) {
  vox_tiling tiling = vox_tiling_start(box, &plan->window, ROW_OVERHEAD);
  if (plan->cpu->tile_size) {
    plan->cpu->tile_size(plan, box, threads, tiling.size);
    return tiling;
  }
  vox_tiling_shrink(&tiling, scratch_cost, plan, CACHE_BYTES, 1.4);
  vox_tiling_shrink(&tiling, scratch_cost, plan, (double)VOX_CPU_BUDGET / threads, 64);
  vox_tiling_share(&tiling, threads, SMALLEST_TILE, SMALLEST_TILE);
  return tiling;
}

static schedule schedule_for(const vox_plan *plan, const vox_box *box, int threads) {
  const vox_tiling tiling = tiling_for(plan, box, threads);
  const int64_t scratch = plan->cpu->scratch(plan, tiling.size);
  const int64_t affordable = vox_affordable_threads(scratch);
  return (schedule){tiling, (int)vox_min(threads, vox_min(vox_tile_count(&tiling), affordable)), scratch};
}

/* Under a large window, fewer threads with larger tiles can finish first. */
static schedule best_schedule(const vox_plan *plan, const vox_box *box, int threads) {
  schedule best = schedule_for(plan, box, threads);
  while (!plan->cpu->tile_size && (threads /= 2) > 0 && vox_tiling_work(&best.tiling) > 2) {
    const schedule fewer = schedule_for(plan, box, threads);
    if (vox_tiling_work(&fewer.tiling) / fewer.threads < vox_tiling_work(&best.tiling) / best.threads)
      best = fewer;
  }
  return best;
}

static int64_t prepared_bytes(const vox_plan *plan) {
  return plan->cpu->prepared_bytes ? plan->cpu->prepared_bytes(plan) : 0;
}

uint64_t vox_cpu_scratch(const vox_plan *plan, const vox_box *box, int threads) {
  const vox_plan turned = vox_turned_plan(plan);
  const vox_box turned_box = vox_turned_box(*box, vox_row_axis(plan));
  const schedule chosen = best_schedule(&turned, &turned_box, threads);
  return (uint64_t)(chosen.scratch * chosen.threads + prepared_bytes(&turned));
}

vox_cpu_sharing vox_cpu_sharing_of(const vox_plan *plan, int threads) {
  /* Such a method's cost already counts its halos and its idle threads. */
  if (plan->cpu->tile_size)
    return (vox_cpu_sharing){threads, 1.0 / threads};
  const vox_plan turned = vox_turned_plan(plan);
  const int64_t *extent = turned.output_extent;
  const schedule chosen =
      best_schedule(&turned, &(vox_box){{0, 0, 0}, {extent[0], extent[1], extent[2]}}, threads);
  const int64_t tiles = vox_tile_count(&chosen.tiling);
  const double share = (double)vox_divide_up(tiles, chosen.threads) / (double)tiles;
  return (vox_cpu_sharing){chosen.threads, share * vox_tiling_work(&chosen.tiling)};
}

typedef struct shared_work {
  vox_call *call;
  vox_job job; /* turned */
  const vox_cpu_kernels *kernels;
  schedule schedule;
  char *scratch;
  bool is_zeroed;
  vox_pages pages[VOX_MAX_OUTPUTS];
  _Atomic int64_t next_page[VOX_MAX_OUTPUTS], next_tile;
  atomic_bool saw_nan;
} shared_work;

static vox_cpu_tile tile_of(const shared_work *work, int worker) {
  vox_call *call = work->call;
  return (vox_cpu_tile){.job = work->job,
                        .row_axis = vox_row_axis(call->job.plan),
                        .kernels = work->kernels,
                        .full_size = work->schedule.tiling.size,
                        .scratch = work->scratch + worker * work->schedule.scratch,
                        .prepared = vox_aligned(call->job.plan->prepared->on_host),
                        .progress = call->progress};
}

/* Returns false when out of memory. A run that is cancelled meanwhile keeps nothing. */
static bool prepare_once(const shared_work *work) {
  const vox_plan *plan = work->job.plan;
  if (!plan->cpu->prepare || plan->prepared->on_host)
    return true;
  char *block = vox_allocate_scratch(prepared_bytes(plan));
  if (!block)
    return false;
  vox_cpu_tile tile = tile_of(work, 0);
  tile.prepared = vox_aligned(block);
  plan->cpu->prepare(&tile);
  void *none = NULL;
  if (tile.progress->cancelled || !atomic_compare_exchange_strong(&plan->prepared->on_host, &none, block))
    free(block);
  return true; // NOLINT(clang-analyzer-unix.Malloc): the exchange gave it to the plan
}

static void run_tiles(void *user, int worker) {
  shared_work *work = user;
  vox_call *call = work->call;
  for (int i = 0; i < call->job.plan->output_count; ++i)
    for (int64_t page; (page = work->next_page[i]++) < work->pages[i].count;)
      vox_pages_populate(&work->pages[i], page);

  const vox_tiling *tiling = &work->schedule.tiling;
  vox_cpu_tile tile = tile_of(work, worker);
  if (!work->is_zeroed)
    memset(tile.scratch, 0, (size_t)work->schedule.scratch);
  for (int64_t index; !call->progress->cancelled && (index = work->next_tile++) < vox_tile_count(tiling);) {
    tile.job.box = vox_tile(tiling, index);
    call->job.plan->cpu->run(&tile);
  }
  if (tile.saw_nan)
    work->saw_nan = true;
}

vox_status vox_cpu_execute(vox_call *call, vox_instruction_set limit) {
  const vox_plan turned = vox_turned_plan(call->job.plan), *plan = &turned;
  const vox_instruction_set set = vox_cpu_instruction_set(limit);
  shared_work work = {
      .call = call, .job = vox_turned_job(&call->job, plan), .kernels = vox_cpu_kernels_for(set)};
  work.schedule = best_schedule(plan, &work.job.box, call->threads);
  const int64_t scratch = work.schedule.scratch * work.schedule.threads,
                bytes = scratch + prepared_bytes(plan);
  work.is_zeroed = scratch >= FRESH_BYTES;
  char *block = vox_allocate_block(scratch, work.is_zeroed);
  work.scratch = vox_aligned(block);
  if (!block || !prepare_once(&work)) {
    free(block);
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for %" PRId64 " bytes of scratch", bytes);
  }
  for (int i = 0; i < plan->output_count; ++i)
    if (!vox_span_is_recycled(vox_view_span(&call->job.outputs[i])))
      work.pages[i] = vox_pages_of(&call->job.outputs[i]);

  vox_pool_run(call->pool, work.schedule.threads, run_tiles, &work, call->progress);
  free(block);

  call->report = (vox_report){.backend = VOX_BACKEND_CPU,
                              .instruction_set = set,
                              .method = plan->cpu->name,
                              .threads = work.schedule.threads,
                              .warnings = work.saw_nan ? VOX_WARNING_NAN_TO_ZERO : 0,
                              .host_memory = (uint64_t)bytes};
  return VOX_OK;
}
