#include "cpu/batch.h"

static bool is_copied(const vox_view *view) { return view->batch_stride == 1 && vox_view_interleaves(view); }

int64_t vox_group_size(const vox_job *job) {
  const bool copies = is_copied(&job->inputs[0]) || is_copied(&job->outputs[0]);
  return copies ? vox_min(job->items, VOX_INTERLEAVED_ITEMS) : 1;
}

/* The odd line keeps the images out of each other's cache sets. */
static vox_view take_copy(vox_arena *arena, vox_view view, vox_box box) {
  const int64_t size = (int64_t)vox_type_size(view.type);
  vox_view_make_dense(&view, box);
  view.batch_stride = (vox_round_up(view.batch_stride * size, 2 * VOX_CACHE_LINE) + VOX_CACHE_LINE) / size;
  view.data = vox_arena_take(arena, view.batch_stride * view.batch_size, (size_t)size);
  return view;
}

static vox_job lay_out(const vox_job *group, const vox_box *read, vox_arena *arena) {
  vox_job copied = *group;
  if (is_copied(&group->inputs[0]))
    copied.inputs[0] = take_copy(arena, group->inputs[0], *read);
  for (int i = 0; i < group->plan->output_count; ++i)
    if (is_copied(&group->outputs[i]))
      copied.outputs[i] = take_copy(arena, group->outputs[i], group->box);
  return copied;
}

int64_t vox_group_scratch(const vox_job *job, const int64_t size[3]) {
  vox_job group = vox_job_items(job, 0, vox_group_size(job));
  vox_box read = {{0, 0, 0}, {0, 0, 0}};
  for (int axis = 0; axis < 3; ++axis) {
    group.box.size[axis] = size[axis];
    read.size[axis] = vox_input_size(&job->plan->window, job->plan->extent, axis, size[axis]);
  }
  vox_arena arena = {NULL, 0};
  lay_out(&group, &read, &arena);
  return arena.used;
}

/* Rows that follow each other in memory are moved as one. */
static void move(void (*kernel)(const vox_interleaved_row *), const vox_view *view, const vox_view *copy) {
  const vox_box *box = &copy->box;
  const int64_t rows = view->stride[1] == view->stride[0] * box->size[0] ? box->size[1] : 1;
  for (int64_t z = box->start[2]; z < box->start[2] + box->size[2]; ++z)
    for (int64_t y = box->start[1]; y < box->start[1] + box->size[1]; y += rows)
      kernel(&(vox_interleaved_row){
          vox_view_at(view, box->start[0], y, z), vox_view_at(copy, box->start[0], y, z), view->stride[0],
          copy->batch_stride, rows * box->size[0], copy->batch_size, vox_type_size(view->type)});
}

void vox_run_group(vox_cpu_tile *tile, const vox_job *group, char *scratch) {
  const vox_box read = vox_input_box(&group->plan->window, group->plan->extent, &group->box);
  const vox_job copied = lay_out(group, &read, &(vox_arena){scratch, 0});
  if (is_copied(&group->inputs[0]))
    move(tile->kernels->separate, &group->inputs[0], &copied.inputs[0]);
  for (int64_t item = 0; item < group->items && !tile->progress->cancelled; ++item) {
    tile->job = vox_job_items(&copied, item, 1);
    group->plan->cpu->run(tile);
  }
  for (int i = 0; i < group->plan->output_count && !tile->progress->cancelled; ++i)
    if (is_copied(&group->outputs[i]))
      move(tile->kernels->interleave, &group->outputs[i], &copied.outputs[i]);
}
