#include "correlation/cpu/slices.h"

void vox_slices_lay_out(vox_slices *slices, vox_arena *arena, const vox_plan *plan) {
  slices->map.margin_sources = vox_arena_take(arena, 2 * vox_window_width(&plan->window, 0), sizeof(int64_t));
}

static void map_rows(vox_slices *slices) {
  const vox_job *job = slices->job;
  vox_map_row(&slices->map, slices->covered.start[0], slices->covered.size[0],
              vox_box_axis(&job->inputs[0].box, job->inputs[0].extent, 0), job->plan->window.boundary);
}

void vox_slices_start(vox_slices *slices, const vox_job *job, const vox_real_kernels *real,
                      const vox_box *box) {
  slices->job = job;
  slices->real = real;
  slices->levels = NULL;
  slices->covered = vox_covered_box(&job->plan->window, box);
  map_rows(slices);
}

void vox_slices_limit(vox_slices *slices, const int64_t most[2]) {
  for (int axis = 0; axis < 2; ++axis)
    slices->covered.size[axis] = vox_min(slices->covered.size[axis], most[axis]);
  map_rows(slices);
}

void vox_load_covered_row(const vox_slices *slices, void *row, int64_t y, int64_t z) {
  const vox_job *job = slices->job;
  y = vox_locate_input(job, 1, slices->covered.start[1] + y);
  z = vox_locate_input(job, 2, slices->covered.start[2] + z);
  if (y == VOX_OUTSIDE || z == VOX_OUTSIDE)
    vox_fill_row(row, slices->real, slices->map.count * job->items, job->plan->window.value);
  else
    vox_load_row(row, job, slices->real, &slices->map, y, z);
  if (!slices->levels)
    return;
  const vox_levels levels = *slices->levels;
  for (double *voxel = row; voxel < (double *)row + slices->map.count; ++voxel)
    *voxel = vox_levels_hold(levels, *voxel) ? vox_levelled(*voxel, levels) : NAN;
}
