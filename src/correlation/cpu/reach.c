#include "correlation/cpu/reach.h"

#include <string.h>

void vox_reach_lay_out(vox_reach *reach, vox_arena *arena, const vox_plan *plan, const vox_fft_sums *sums,
                       const int64_t size[3]) {
  reach->pitch = vox_divide_up(size[0] + vox_window_width(&plan->window, 0) - 1, 64);
  reach->rows = size[1] + vox_window_width(&plan->window, 1) - 1;
  reach->voxel_words = vox_round_up(reach->rows * reach->pitch, VOX_BIT_LANES);
  reach->plane_words = vox_round_up(size[1] * reach->pitch, VOX_BIT_LANES);
  reach->slots = sums->slots;
  /* Shifted reads run on past the end. */
  reach->voxels = vox_arena_take(arena, reach->voxel_words + reach->pitch + VOX_BIT_LANES, sizeof(uint64_t));
  reach->copy = vox_arena_take(arena, reach->voxel_words + reach->pitch + VOX_BIT_LANES, sizeof(uint64_t));
  reach->planes = vox_arena_take(arena, reach->slots * reach->plane_words, sizeof(uint64_t));
  reach->is_full = vox_arena_take(arena, reach->slots, sizeof(bool));
}

void vox_reach_start(vox_reach *reach, const vox_cpu_tile *tile, const int64_t size[3]) {
  reach->kernels = vox_fft_of(&tile->kernels->doubles);
  reach->support = &vox_correlation_of(tile->job.plan)->cpu_support;
  memcpy(reach->size, size, sizeof reach->size);
  memset(reach->is_full, true, (size_t)reach->slots);
  reach->unfilled = 0;
}

static uint64_t *plane_of(const vox_reach *reach, int64_t slot) {
  return reach->planes + slot * reach->plane_words;
}

static void open_plane(vox_reach *reach, int64_t slot) {
  uint64_t *plane = plane_of(reach, slot);
  memset(plane, 0xFF, (size_t)reach->plane_words * sizeof *plane);
  for (int64_t x = 0; x < reach->size[0]; x += 64) {
    const uint64_t outside = reach->size[0] - x < 64 ? UINT64_MAX << (reach->size[0] - x) : 0;
    for (int64_t y = 0; y < reach->size[1]; ++y)
      plane[y * reach->pitch + x / 64] = outside;
  }
  reach->unfilled += reach->is_full[slot];
  reach->is_full[slot] = false;
}

/* Returns whether any is set. What the transform does not hold lies beyond an edge of zeros. */
static bool mark_voxels(const vox_reach *reach, const vox_fft_sums *sums, int part) {
  const int64_t *length = sums->shape.length;
  bool any = false;
  memset(reach->voxels, 0, (size_t)reach->voxel_words * sizeof *reach->voxels);
  for (int64_t y = 0; y < vox_min(reach->rows, length[1]); ++y)
    any |= vox_fft_of(sums->real)
               ->mark_nonzero(reach->voxels + y * reach->pitch, vox_fft_row(sums, part, y),
                              vox_min(64 * reach->pitch, length[0]));
  return any;
}

static void widen_marks(const vox_reach *reach, int64_t by) {
  memcpy(reach->copy, reach->voxels, (size_t)reach->voxel_words * sizeof *reach->copy);
  reach->kernels->add_bits(reach->voxels, reach->copy, by, reach->voxel_words);
}

void vox_reach_add(vox_reach *reach, const vox_fft_sums *sums, int part, int64_t z) {
  const int64_t newest = z % reach->slots;
  if (z < reach->size[2])
    open_plane(reach, newest);
  if (reach->unfilled == 0 || !mark_voxels(reach, sums, part))
    return;
  const vox_weight_run *run = reach->support->runs, *const end = run + reach->support->count;
  /* Each bit stands for this many voxels, from its own on. */
  for (int64_t spanned = 1; run < end && reach->unfilled > 0; ++run) {
    const int64_t output = z - run->start[2],
                  slot = newest - run->start[2] + (newest < run->start[2]) * reach->slots;
    if (output < 0 || output >= reach->size[2] || reach->is_full[slot])
      continue;
    for (int64_t more = 0; (more = vox_min(spanned, run->length - spanned)) > 0; spanned += more)
      widen_marks(reach, more);
    reach->is_full[slot] =
        reach->kernels->add_bits(plane_of(reach, slot), reach->voxels + run->start[1] * reach->pitch,
                                 run->start[0], reach->plane_words);
    reach->unfilled -= reach->is_full[slot];
  }
}

void vox_reach_apply(vox_reach *reach, const vox_fft_sums *sums, int part, int64_t z, double least) {
  const int64_t slot = z % reach->slots;
  if (reach->is_full[slot] && least == -(double)INFINITY)
    return;
  for (int64_t y = 0; y < reach->size[1]; ++y)
    vox_fft_of(sums->real)
        ->keep_marked(vox_fft_row(sums, part, y), plane_of(reach, slot) + y * reach->pitch, reach->size[0],
                      least);
  reach->unfilled -= !reach->is_full[slot];
  reach->is_full[slot] = true;
}
