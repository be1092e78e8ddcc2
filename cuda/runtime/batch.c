#include "cuda/runtime/batch.h"

#include <string.h>

#include "core/arena.h"

int64_t vox_repacking_bytes(const vox_cuda_launch *step, const int64_t size[3], int64_t items) {
  const vox_plan *plan = step->job.plan;
  if (items == 1 || step->method->batching == VOX_TAKES_ANY_BATCH)
    return 0;
  int64_t read[3];
  memcpy(read, size, sizeof read);
  vox_grow_to_staged(&plan->window, plan->extent, read);
  vox_arena arena = {NULL, 0};
  vox_arena_take(&arena, vox_volume(read) * items, vox_type_size(plan->input_types[0]));
  for (int i = 0; i < plan->output_count; ++i)
    vox_arena_take(&arena, vox_volume(size) * items, vox_type_size(plan->output_type));
  return arena.used;
}

/* Returns false, and leaves it alone, if it is planar already. */
static bool make_planar(vox_view *view, vox_box box, vox_arena *arena) {
  if (!vox_view_interleaves(view))
    return false;
  view->data = vox_arena_take(arena, vox_volume(box.size) * view->batch_size, vox_type_size(view->type));
  vox_view_make_dense(view, box);
  return true;
}

static void launch_method(const vox_cuda_launch *launch) {
  const vox_job *job = &launch->job;
  const int64_t bytes = vox_counted_bytes(job->plan, job->box.size) * job->items;
  vox_cuda_launch marked = *launch;
  marked.counted_bits = bytes ? launch->scratch : NULL;
  if (bytes) {
    marked.scratch = (char *)launch->scratch + bytes;
    marked.scratch_bytes -= bytes;
    vox_cuda_mark_counted(&marked);
  }
  launch->method->launch(&marked);
  if (vox_puts_outside(&job->plan->counted))
    vox_cuda_put_outside(&marked);
}

static void launch_planar(const vox_cuda_launch *launch) {
  const int64_t at_once = launch->method->batching == VOX_TAKES_ONE_IMAGE ? 1 : launch->job.items;
  vox_cuda_launch part = *launch;
  for (int64_t first = 0; first < launch->job.items; first += at_once) {
    part.job = vox_job_items(&launch->job, first, at_once);
    launch_method(&part);
  }
}

void vox_launch_batch(const vox_cuda_launch *launch, void *room_for_repacking) {
  const vox_job *given = &launch->job;
  const vox_plan *plan = given->plan;
  if (given->items == 1 || launch->method->batching == VOX_TAKES_ANY_BATCH) {
    launch_method(launch);
    return;
  }
  vox_arena arena = {room_for_repacking, 0};
  vox_cuda_launch planar = *launch;
  if (make_planar(&planar.job.inputs[0], vox_staged_box(&plan->window, plan->extent, &given->box), &arena))
    vox_cuda_repack(launch, &planar.job.inputs[0], &given->inputs[0], true);
  for (int i = 0; i < plan->output_count; ++i)
    make_planar(&planar.job.outputs[i], given->box, &arena);
  launch_planar(&planar);
  for (int i = 0; i < plan->output_count; ++i)
    if (vox_view_interleaves(&given->outputs[i]))
      vox_cuda_repack(launch, &planar.job.outputs[i], &given->outputs[i], false);
}
