/* Shares a host image among several GPU workers. The slabs do not depend on who takes them, so neither does
 * the result. */
#include "core/executor.h"
#include "core/parallel.h"

/* In voxels. A slab's pipeline must fill and empty, so only large slabs are cut for balance. */
enum { SMALLEST_SLAB = 1 << 16, SMALLEST_OF_MANY = 1 << 23, ROW_OVERHEAD = 512 };

typedef struct sharing {
  const vox_call *call;
  vox_gpu *const *gpus;
  int threads; /* per worker */
  vox_tiling slabs;
  vox_report reports[VOX_MAX_DEVICES];
} sharing;

static vox_status run_slab(void *user, int64_t index, int worker) {
  sharing *shared = user;
  if (shared->call->progress->cancelled)
    return VOX_OK;
  const vox_box slab = vox_tile(&shared->slabs, index);
  vox_call part = *shared->call;
  part.job = vox_job_part(&part.job, &slab);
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
                    .slabs = vox_tiling_start(&call->job.box, &call->job.plan->window, ROW_OVERHEAD)};
  vox_tiling_share(&shared.slabs, count, SMALLEST_SLAB, SMALLEST_OF_MANY);
  const int workers = (int)vox_min(count, vox_tile_count(&shared.slabs));
  shared.threads = (int)vox_max(call->threads / workers, 1);
  vox_pool_reserve(call->pool, workers * shared.threads);
  VOX_TRY(
      vox_share_tasks(call->pool, workers, vox_tile_count(&shared.slabs), run_slab, &shared, call->progress));
  for (int worker = 0; worker < workers; ++worker)
    if (shared.reports[worker].gpu_workers)
      vox_report_add_beside(&call->report, &shared.reports[worker]);
  return VOX_OK;
}
