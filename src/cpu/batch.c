#include "cpu/batch.h"

#include "cpu/rows.h"

static bool lies_side_by_side(const vox_view *view) {
  return view->batch_stride == 1 && vox_view_interleaves(view);
}

static bool is_copied(const vox_job *job, const vox_view *view) {
  return job->plan->row_items <= 1 && lies_side_by_side(view);
}

static int64_t even_share(int64_t items, int64_t most) {
  return vox_divide_up(items, vox_divide_up(items, most));
}

int64_t vox_items_side_by_side(const vox_job *job, int64_t most) {
  const vox_plan *plan = job->plan;
  const int64_t items = even_share(job->items, most);
  bool suits = !plan->counted.is_on && plan->cpu->takes_items && plan->cpu->takes_items(plan, items);
  for (int i = 0; i <= plan->output_count; ++i) {
    const vox_view *view = i < plan->output_count ? &job->outputs[i] : &job->inputs[0];
    suits = suits && lies_side_by_side(view) && (items >= VOX_MANY_ITEMS || vox_row_is_dense(view, items));
  }
  return suits ? items : 1;
}

int64_t vox_group_size(const vox_job *job) {
  if (job->plan->row_items > 1)
    return job->plan->row_items;
  const bool copies = lies_side_by_side(&job->inputs[0]) || lies_side_by_side(&job->outputs[0]);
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
  if (is_copied(group, &group->inputs[0]))
    copied.inputs[0] = take_copy(arena, group->inputs[0], *read);
  for (int i = 0; i < group->plan->output_count; ++i)
    if (is_copied(group, &group->outputs[i]))
      copied.outputs[i] = take_copy(arena, group->outputs[i], group->box);
  return copied;
}

int64_t vox_group_scratch(const vox_job *job, const int64_t size[3]) {
  vox_job group = vox_job_items(job, 0, vox_group_size(job));
  vox_box read = {{0, 0, 0}, {0, 0, 0}};
  for (int axis = 0; axis < 3; ++axis)
    read.size[axis] = group.box.size[axis] = size[axis];
  vox_grow_to_staged(&job->plan->window, job->plan->extent, read.size);
  vox_arena arena = {NULL, 0};
  lay_out(&group, &read, &arena);
  return arena.used;
}

/* Under wrap a copy runs past the image's edges. Rows that follow each other in memory are moved as one. */
static void move(void (*kernel)(const vox_interleaved_row *), const vox_view *view, const vox_view *copy) {
  const int64_t *start = copy->box.start, *size = copy->box.size, *extent = view->extent;
  const bool rows_join =
      view->stride[1] == view->stride[0] * size[0] && start[0] >= 0 && start[0] + size[0] <= extent[0];
  for (int64_t z = start[2]; z < start[2] + size[2]; ++z)
    for (int64_t y = start[1], rows; y < start[1] + size[1]; y += rows) {
      const int64_t row = vox_modulo(y, extent[1]);
      rows = rows_join ? vox_min(start[1] + size[1] - y, extent[1] - row) : 1;
      for (int64_t x = start[0], places; x < start[0] + size[0]; x += places) {
        const int64_t column = vox_modulo(x, extent[0]);
        places = vox_min(start[0] + size[0] - x, extent[0] - column);
        kernel(&(vox_interleaved_row){vox_view_at(view, column, row, vox_modulo(z, extent[2])),
                                      vox_view_at(copy, x, y, z), view->stride[0], copy->batch_stride,
                                      rows * places, copy->batch_size, vox_type_size(view->type)});
      }
    }
}

void vox_run_group(vox_cpu_tile *tile, const vox_job *group, char *scratch) {
  const vox_box read = vox_staged_box(&group->plan->window, group->plan->extent, &group->box);
  const vox_job copied = lay_out(group, &read, &(vox_arena){scratch, 0});
  if (is_copied(group, &group->inputs[0]))
    move(tile->kernels->separate, &group->inputs[0], &copied.inputs[0]);
  const int64_t at_once = group->plan->row_items > 1 ? group->items : 1;
  for (int64_t item = 0; item < group->items && !tile->progress->cancelled; item += at_once) {
    tile->job = vox_job_items(&copied, item, at_once);
    vox_run_tile(tile);
  }
  for (int i = 0; i < group->plan->output_count && !tile->progress->cancelled; ++i)
    if (is_copied(group, &group->outputs[i]))
      move(tile->kernels->interleave, &group->outputs[i], &copied.outputs[i]);
}
