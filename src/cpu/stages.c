#include "core/stages.h"

#include "cpu/tile.h"

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  const vox_stages *held = plan->operation;
  vox_stage_jobs laid;
  vox_arena arena = {NULL, 0};
  vox_stages_lay_out(&laid, &arena, plan, size, 1);
  int64_t most = 0;
  for (int i = 0; i < held->count; ++i)
    most = vox_max(most, vox_tile_scratch(held->stages[i].plan, laid.full_sizes[i]));
  return arena.used + most;
}

/* The stages share their scratch, so none may expect it to start as zeros. */
static void run(vox_cpu_tile *tile) {
  const vox_stages *held = tile->job.plan->operation;
  vox_stage_jobs laid;
  vox_arena arena = {tile->scratch, 0};
  vox_stages_lay_out(&laid, &arena, tile->job.plan, tile->full_size, 1);
  vox_stages_place(&laid, &tile->job);
  for (int i = 0; i < held->count && !tile->progress->cancelled; ++i) {
    vox_cpu_tile stage = *tile;
    stage.job = laid.jobs[i];
    stage.full_size = laid.full_sizes[i];
    stage.scratch += arena.used;
    stage.is_inner = true;
    stage.is_mixed = false;
    vox_run_tile(&stage);
    tile->saw_nan |= stage.saw_nan;
  }
  vox_count_rows(tile, tile->job.box.size[1] * tile->job.box.size[2]);
}

const vox_cpu_method vox_cpu_stages = {.name = "stages", .scratch = scratch, .run = run};
