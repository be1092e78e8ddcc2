/* Cuts a call into tiles that fit the caches, and shares them among threads. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/prepared.h"
#include "core/run/executor.h"
#include "cpu/batch.h"
#include "cpu/scratch.h"
#include "cpu/tile.h"

enum {
  CACHE_BYTES = 1 << 20,   /* about one core's second-level cache */
  GROUP_BYTES = 4 << 20,   /* about its share of the last cache */
  FRESH_BYTES = 32 << 20,  /* a block this large comes zeroed from the system, as its pages are used */
  SMALLEST_TILE = 1 << 15, /* voxels that repay waking a thread */
  ROW_OVERHEAD = 200       /* the calls and cache misses that start a row, in voxels */
  ,
  MOST_ROW_ITEMS = 256
};

/* A task is one tile of one group of images. */
typedef struct schedule {
  vox_tiling tiling;
  int64_t group, groups;
  int threads;
  int64_t scratch, group_scratch; /* per thread */
} schedule;

static int64_t task_count(const schedule *s) { return vox_tile_count(&s->tiling) * s->groups; }

static double method_bytes(const void *job, const int64_t size[3]) {
  const vox_plan *plan = ((const vox_job *)job)->plan;
  return (double)vox_tile_scratch(plan, size);
}

static double group_bytes(const void *job, const int64_t size[3]) {
  return (double)vox_group_scratch(job, size);
}

static vox_tiling tiling_for(const vox_job *job, int64_t groups, int threads) {
  const vox_plan *plan = job->plan;
  const int threads_each = (int)vox_divide_up(threads, groups);
  const double budget = (double)VOX_CPU_BUDGET / threads,
               smallest = (double)SMALLEST_TILE / (double)vox_group_size(job);
  vox_tiling tiling =
      vox_tiling_start(&job->box, &plan->window, (double)ROW_OVERHEAD / (double)plan->row_items);
  if (plan->cpu->tile_size) {
    plan->cpu->tile_size(plan, &job->box, threads_each, tiling.size);
    return tiling;
  }
  vox_tiling_shrink(&tiling, method_bytes, job, CACHE_BYTES, 1.4);
  vox_tiling_shrink(&tiling, method_bytes, job, budget, 64);
  vox_tiling_shrink(&tiling, group_bytes, job, GROUP_BYTES, 1.1);
  vox_tiling_shrink(&tiling, group_bytes, job, budget, 2);
  /* A few groups are cut as one image is, so that the threads finish together. */
  vox_tiling_share(&tiling, groups < 4 * threads ? threads : 1, smallest, smallest);
  return tiling;
}

static schedule schedule_for(const vox_job *job, int threads) {
  schedule s = {.group = vox_group_size(job)};
  s.groups = vox_divide_up(job->items, s.group);
  s.tiling = tiling_for(job, s.groups, threads);
  s.scratch = vox_tile_scratch(job->plan, s.tiling.size);
  s.group_scratch = vox_group_scratch(job, s.tiling.size);
  if (s.group_scratch > VOX_CPU_BUDGET) /* the images are read where they lie */
    s.group = 1, s.groups = job->items, s.group_scratch = 0;
  const int64_t repaid =
      vox_max(vox_tile_count(&s.tiling), vox_volume(job->box.size) * job->items / SMALLEST_TILE);
  s.threads = (int)vox_min(vox_min(threads, repaid),
                           vox_min(task_count(&s), vox_affordable_threads(s.scratch + s.group_scratch)));
  return s;
}

static double time_of(const schedule *s) { return vox_tiling_work(&s->tiling) / s->threads; }

/* More images in a row make longer runs in memory, but leave room for fewer places. Under a wide window such
 * tiles repeat more work than copying the images apart costs. */
static void choose_row_items(vox_plan *plan, const vox_job *job, int threads) {
  if (vox_items_side_by_side(job, MOST_ROW_ITEMS) == 1)
    return;
  const schedule apart = schedule_for(job, threads);
  for (int64_t most = MOST_ROW_ITEMS; most > VOX_INTERLEAVED_ITEMS; most /= 2) {
    plan->row_items = vox_items_side_by_side(job, most);
    const schedule together = schedule_for(job, threads);
    if (together.scratch <= 4 * GROUP_BYTES && time_of(&together) <= 1.5 * time_of(&apart))
      return;
  }
  plan->row_items = 1;
}

/* Under a large window, fewer threads with larger tiles can finish first. */
static schedule best_schedule(const vox_job *job, int threads) {
  schedule best = schedule_for(job, threads);
  while (!job->plan->cpu->tile_size && (threads /= 2) > 0 && vox_tiling_work(&best.tiling) > 2) {
    const schedule fewer = schedule_for(job, threads);
    if (time_of(&fewer) < time_of(&best))
      best = fewer;
  }
  return best;
}

static int64_t prepared_bytes(const vox_plan *plan) {
  return plan->cpu->prepared_bytes ? plan->cpu->prepared_bytes(plan) : 0;
}

uint64_t vox_cpu_scratch(const vox_plan *plan, const vox_box *box, int threads) {
  if (plan->cpu->run_call)
    return (uint64_t)plan->cpu->call_scratch(plan, box, threads);
  const vox_plan turned = vox_turned_plan(plan);
  const vox_job job = {.plan = &turned, .box = vox_turned_box(*box, vox_row_axis(plan)), .items = 1};
  const schedule chosen = best_schedule(&job, threads);
  return (uint64_t)(chosen.scratch * chosen.threads + prepared_bytes(&turned));
}

vox_cpu_sharing vox_cpu_sharing_of(const vox_plan *plan, int64_t items, int threads) {
  /* Such a method's cost already counts its halos and its idle threads. */
  if (plan->cpu->tile_size || plan->cpu->run_call)
    return (vox_cpu_sharing){threads, 1.0 / threads};
  const vox_plan turned = vox_turned_plan(plan);
  const int64_t *extent = turned.output_extent;
  const vox_job job = {.plan = &turned, .box.size = {extent[0], extent[1], extent[2]}, .items = items};
  const schedule chosen = best_schedule(&job, threads);
  const int64_t tiles = task_count(&chosen);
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
  _Atomic int64_t next_page[VOX_MAX_OUTPUTS], next_task;
  atomic_bool saw_nan;
} shared_work;

static vox_cpu_tile tile_of(const shared_work *work, int worker) {
  vox_call *call = work->call;
  return (vox_cpu_tile){.job = work->job,
                        .row_axis = vox_row_axis(call->job.plan),
                        .kernels = work->kernels,
                        .full_size = work->schedule.tiling.size,
                        .scratch =
                            work->scratch + worker * (work->schedule.scratch + work->schedule.group_scratch),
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

  const schedule *s = &work->schedule;
  vox_cpu_tile tile = tile_of(work, worker);
  if (!work->is_zeroed)
    memset(tile.scratch, 0, (size_t)s->scratch);
  for (int64_t index; !call->progress->cancelled && (index = work->next_task++) < task_count(s);) {
    /* Groups that follow each other share their cache lines. */
    const int64_t first = index % s->groups * s->group;
    vox_job group = vox_job_items(&work->job, first, vox_min(s->group, work->job.items - first));
    group.box = vox_tile(&s->tiling, index / s->groups);
    vox_run_group(&tile, &group, tile.scratch + s->scratch);
  }
  if (tile.saw_nan)
    work->saw_nan = true;
}

vox_status vox_cpu_execute(vox_call *call, vox_instruction_set limit) {
  const vox_instruction_set set = vox_cpu_instruction_set(limit);
  if (call->job.plan->cpu->run_call)
    return call->job.plan->cpu->run_call(call, set);
  vox_plan turned = vox_turned_plan(call->job.plan), *plan = &turned;
  shared_work work = {
      .call = call, .job = vox_turned_job(&call->job, plan), .kernels = vox_cpu_kernels_for(set)};
  choose_row_items(plan, &work.job, call->threads);
  work.schedule = best_schedule(&work.job, call->threads);
  const int64_t scratch = (work.schedule.scratch + work.schedule.group_scratch) * work.schedule.threads,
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
