#include "separable/cpu/ring.h"

void vox_lay_out_ring(vox_ring *r, vox_arena *arena, const vox_plan *plan, const int64_t size[3], int axis,
                      int64_t slot_bytes) {
  r->width = vox_window_width(&plan->window, axis);
  /* Bands round differently, so the tile has no say in this. */
  r->band = r->width >= VOX_LOWEST_BAND && plan->output_extent[axis] > 1 ? VOX_BAND : 1;
  r->slots = vox_min(r->width + r->band - 1, plan->extent[axis]);
  r->slot_bytes = slot_bytes;
  r->storage = vox_arena_take(arena, r->slots, (size_t)slot_bytes);
  r->slot_keys = vox_arena_take(arena, r->slots, sizeof *r->slot_keys);
  r->item = vox_arena_take(arena, size[axis] + r->width + VOX_BAND, sizeof *r->item);
  r->fill = vox_arena_take(arena, size[axis] + r->width, sizeof *r->fill);
  r->outside = vox_arena_take(
      arena, plan->window.boundary == VOX_BOUNDARY_CONSTANT || plan->window.boundary == VOX_BOUNDARY_CROP,
      (size_t)slot_bytes);
}

void vox_schedule_ring(vox_ring *r, const vox_job *job, int axis) {
  const vox_window *window = &job->plan->window;
  /* Within one band of windows the places in the buffer are consecutive, except where it wraps. */
  const bool keyed_by_position = window->boundary == VOX_BOUNDARY_WRAP && r->slots < job->plan->extent[axis];
  for (int64_t slot = 0; slot < r->slots; ++slot)
    r->slot_keys[slot] = -1;
  const int64_t count = job->box.size[axis] + r->width - 1;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t place = vox_locate_input(job, axis, job->box.start[axis] - window->before[axis] + i);
    r->item[i] = r->outside;
    r->fill[i] = VOX_NOTHING_TO_FILL;
    if (place == VOX_OUTSIDE)
      continue;
    const int64_t key = keyed_by_position ? i : place, slot = key % r->slots;
    r->item[i] = r->storage + slot * r->slot_bytes;
    if (r->slot_keys[slot] != key)
      r->fill[i] = place;
    r->slot_keys[slot] = key;
  }
  /* The last band may pass the tile's end, with sums that are not kept. */
  for (int64_t i = count; i < count + r->band - 1; ++i)
    r->item[i] = r->item[count - 1];
}

void vox_sum_ring(const vox_ring *r, const vox_real_kernels *real, void *const *sums, int64_t position,
                  int64_t offset, const void *weights, int64_t count, const vox_upcoming *upcoming) {
  const vox_column column = {offset, 0};
  if (r->band > 1)
    real->sum_band(sums,
                   &(vox_band){.rows = r->item + position,
                               .columns = &column,
                               .weights = weights,
                               .width = 1,
                               .height = r->width,
                               .column_count = 1,
                               .weight_step = 1},
                   count, upcoming);
  else
    real->weighted_sum(sums[0], r->item + position, offset, weights, r->width, count, upcoming);
}
