/* Shares a host image among several GPU workers. The shards do not depend on who takes them, so neither does
 * the result. */
#include "core/run/executor.h"
#include "core/threads/parallel.h"

/* In voxels. A shard's pipeline must fill and empty, so only large shards are cut for balance. */
enum { SMALLEST_SHARD = 1 << 16, SMALLEST_OF_MANY = 1 << 23, ROW_OVERHEAD = 512 };

typedef struct sharing {
  const vox_call *call;
  vox_gpu *const *gpus;
  int threads; /* per worker */
  vox_tiling shards;
  int64_t items; /* in a shard */
  vox_report reports[VOX_MAX_DEVICES];
} sharing;

static vox_status run_shard(void *user, int64_t index, int worker) {
  sharing *shared = user;
  if (shared->call->progress->cancelled)
    return VOX_OK;
  const vox_job *job = &shared->call->job;
  const int64_t boxes = vox_tile_count(&shared->shards), first = index / boxes * shared->items;
  const vox_box shard = vox_tile(&shared->shards, index % boxes);
  const vox_job some = vox_job_items(job, first, vox_min(shared->items, job->items - first));
  vox_call part = *shared->call;
  part.job = vox_job_part(&some, &shard);
  part.threads = shared->threads;
  VOX_TRY(vox_gpu_execute(&part, shared->gpus[worker]));
  vox_report_add(&shared->reports[worker], &part.report);
  return VOX_OK;
}

vox_status vox_gpus_execute(vox_call *call, vox_gpu *const gpus[], int count) {
  if (count == 1)
    return vox_gpu_execute(call, gpus[0]);
  sharing shared = {.call = call,
                    .gpus = gpus,
                    .shards = vox_tiling_start(&call->job.box, &call->job.plan->window, ROW_OVERHEAD)};
  /* Whole images repeat no work, unless they interleave and so would each be read by every worker. */
  const int64_t items = call->job.items,
                fewest = vox_divide_up(SMALLEST_SHARD, vox_volume(call->job.box.size));
  const bool shares_items = items >= count && !vox_view_interleaves(&call->job.inputs[0]);
  shared.items = shares_items ? vox_max(vox_divide_up(items, count), fewest) : items;
  if (!shares_items)
    vox_tiling_share(&shared.shards, count, (double)SMALLEST_SHARD / (double)items,
                     (double)SMALLEST_OF_MANY / (double)items);
  const int64_t tasks = vox_tile_count(&shared.shards) * vox_divide_up(items, shared.items);
  const int workers = (int)vox_min(count, tasks);
  shared.threads = (int)vox_max(call->threads / workers, 1);
  vox_pool_reserve(call->pool, workers * shared.threads);
  VOX_TRY(vox_share_tasks(call->pool, workers, tasks, run_shard, &shared, call->progress));
  for (int worker = 0; worker < workers; ++worker)
    if (shared.reports[worker].gpu_workers)
      vox_report_add_beside(&call->report, &shared.reports[worker]);
  return VOX_OK;
}
