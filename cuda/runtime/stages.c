#include "core/stages.h"

#include "cuda/runtime/batch.h"

static int64_t scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  const vox_stages *held = plan->operation;
  vox_stage_jobs laid;
  vox_arena arena = {NULL, 0};
  vox_stages_lay_out(&laid, &arena, plan, size, 1);
  int64_t most = 0;
  for (int i = 0; i < held->count; ++i) {
    const vox_plan *stage = held->stages[i].plan;
    most = vox_max(most, vox_inner_scratch(stage->cuda, stage, limits, laid.full_sizes[i]) +
                             vox_counted_bytes(stage, laid.full_sizes[i]));
  }
  return arena.used + most;
}

static void launch_stages(const vox_cuda_launch *launch) {
  const vox_job *job = &launch->job;
  const vox_stages *held = job->plan->operation;
  vox_stage_jobs laid;
  vox_arena arena = {launch->scratch, 0};
  vox_stages_lay_out(&laid, &arena, job->plan, job->box.size, job->items);
  vox_stages_place(&laid, job);
  for (int i = 0; i < held->count; ++i) {
    vox_cuda_launch stage = *launch;
    stage.job = laid.jobs[i];
    stage.method = vox_method_for(stage.job.plan->cuda, &stage.job.inputs[0]);
    stage.scratch = arena.block + arena.used;
    stage.scratch_bytes -= arena.used;
    vox_launch_batch(&stage, NULL);
  }
}

const vox_cuda_method vox_cuda_stages = {
    .name = "stages", .batching = VOX_TAKES_PLANAR_BATCH, .scratch = scratch, .launch = launch_stages};
