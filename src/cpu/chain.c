/* Takes a chain tile by tile. All threads share each step of a tile, so that tiles can be large, and the
 * steps' halos cost little. */
#include <inttypes.h>

#include "core/chain.h"
#include "core/run/executor.h"
#include "cpu/batch.h"
#include "cpu/scratch.h"
#include "cpu/tile.h"

enum {
  CACHE_BYTES = 4 << 20,   /* about one core's share of the last cache */
  USUAL_BYTES = 128 << 20, /* for the images between the steps */
  MOST_BYTES = 1 << 30,    /* for the same, under wide windows */
  ROW_OVERHEAD = 200       /* in voxels */
};

/* The steps write to two buffers in turn. */
static int64_t lay_out(const vox_plan *chain, const int64_t tile[3], int64_t items, char *block,
                       void *buffers[2]) {
  int64_t size[3] = {tile[0], tile[1], tile[2]}, bytes[2] = {0, 0};
  for (int i = chain->step_count - 1; i > 0; --i) {
    const vox_plan *step = chain->steps[i];
    vox_grow_to_staged(&step->window, step->extent, size);
    bytes[i % 2] = vox_max(bytes[i % 2], vox_volume(size) * (int64_t)vox_type_size(step->input_types[0]));
  }
  vox_arena arena = {block, 0};
  for (int i = 0; i < 2; ++i)
    buffers[i] = vox_arena_take(&arena, bytes[i], (size_t)items);
  return arena.used;
}

static double buffer_bytes(const void *chain, const int64_t tile[3]) {
  void *unused[2];
  return (double)lay_out(chain, tile, 1, NULL, unused);
}

/* For this many images at once. */
static vox_tiling cut(const vox_plan *chain, const vox_box *box, int64_t items, int threads) {
  vox_tiling tiling = vox_chain_tiling(chain, box, ROW_OVERHEAD);
  const double share = 1 / (double)items;
  vox_tiling_shrink(&tiling, buffer_bytes, chain, share * CACHE_BYTES * threads, 1.1);
  vox_tiling_shrink(&tiling, buffer_bytes, chain, share * USUAL_BYTES, VOX_CHAIN_WORK);
  vox_tiling_shrink(&tiling, buffer_bytes, chain, share * MOST_BYTES, 8);
  return tiling;
}

/* What each step must give for a tile of the last. */
static void find_boxes(const vox_plan *chain, vox_box box, vox_box boxes[]) {
  for (int i = chain->step_count - 1; i >= 0; --i) {
    boxes[i] = box;
    box = vox_plan_reach(chain->steps[i], &box);
  }
}

uint64_t vox_cpu_chain_scratch(const vox_plan *chain, const vox_box *box, int threads) {
  const vox_tiling tiling = cut(chain, box, 1, threads);
  vox_box part = vox_tile(&tiling, 0);
  uint64_t most = 0;
  for (int i = chain->step_count - 1; i >= 0; --i) {
    const vox_plan *step = chain->steps[i];
    const uint64_t scratch = vox_cpu_scratch(step, &part, threads);
    most = scratch > most ? scratch : most;
    vox_grow_to_staged(&step->window, step->extent, part.size);
  }
  return most + (uint64_t)buffer_bytes(chain, tiling.size);
}

static int64_t count_voxels(const vox_plan *chain, const vox_tiling *tiling) {
  int64_t voxels = 0;
  for (int64_t index = 0; index < vox_tile_count(tiling); ++index) {
    vox_box boxes[VOX_MAX_CHAIN_STEPS];
    find_boxes(chain, vox_tile(tiling, index), boxes);
    for (int i = 0; i < chain->step_count; ++i)
      voxels += vox_volume(boxes[i].size) * chain->steps[i]->output_count;
  }
  return voxels;
}

static vox_status run_tile(vox_call *call, const vox_job *tile, void *const buffers[2],
                           vox_instruction_set limit) {
  const vox_plan *chain = tile->plan;
  vox_box boxes[VOX_MAX_CHAIN_STEPS];
  find_boxes(chain, tile->box, boxes);
  vox_view input = tile->inputs[0];
  for (int i = 0; i < chain->step_count && !call->progress->cancelled; ++i) {
    const vox_plan *step = chain->steps[i];
    vox_call part = *call;
    part.job = *tile;
    part.job.plan = step;
    part.job.box = boxes[i];
    for (int k = 0; k < step->input_count; ++k)
      part.job.inputs[k] = k == 0 ? input : vox_job_input(tile, i, k);
    if (i + 1 < chain->step_count) {
      const int64_t *extent = step->output_extent;
      input = vox_dense_view(buffers[(i + 1) % 2], step->output_type, extent[0], extent[1], extent[2]);
      input.batch_size = tile->items;
      vox_view_make_dense(&input, boxes[i]);
      part.job.outputs[0] = input;
    }
    VOX_TRY(vox_cpu_execute(&part, limit));
    vox_report_add(&call->report, &part.report);
  }
  return VOX_OK;
}

vox_status vox_cpu_execute_chain(vox_call *call, vox_instruction_set limit) {
  const vox_job *job = &call->job;
  const vox_plan *chain = job->plan;
  const int64_t group = vox_group_size(job);
  const vox_tiling tiling = cut(chain, &job->box, group, call->threads);
  const int64_t cached = (int64_t)CACHE_BYTES * call->threads / (int64_t)buffer_bytes(chain, tiling.size);
  const int64_t items = vox_min(vox_max(cached / group, 1) * group, job->items);
  void *buffers[2];
  const int64_t bytes = lay_out(chain, tiling.size, items, NULL, buffers);
  char *block = vox_allocate_scratch(bytes);
  if (!block)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for %" PRId64 " bytes between a chain's steps",
                    bytes);
  lay_out(chain, tiling.size, items, vox_aligned(block), buffers);
  call->progress->total = count_voxels(chain, &tiling) * job->items;

  vox_status status = VOX_OK;
  const int64_t boxes = vox_tile_count(&tiling), tiles = boxes * vox_divide_up(job->items, items);
  for (int64_t i = 0; i < tiles && status == VOX_OK && !call->progress->cancelled; ++i) {
    const int64_t first = i / boxes * items;
    const vox_box box = vox_tile(&tiling, i % boxes);
    const vox_job some = vox_job_items(job, first, vox_min(items, job->items - first)),
                  tile = vox_job_part(&some, &box);
    status = run_tile(call, &tile, buffers, limit);
  }
  free(block);
  call->report.method = chain->cpu->name;
  call->report.host_memory += (uint64_t)bytes;
  return status;
}
