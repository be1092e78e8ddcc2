/* Runs a plan's method on a tile. Where voxels may not count, the method gets only the box around those that
 * do, a band of the tile at a time, and is told whether it must look at the flags. */
#include <string.h>

#include "cpu/counting.h"

/* A band is this many times as thick as the voxels that its windows add. */
enum { THINNEST_BAND = 16, HALOS_A_BAND = 6 };

static int64_t flag_bytes(const vox_plan *plan, const int64_t size[3]) {
  return plan->counted.is_on ? vox_round_up(size[0] + vox_window_width(&plan->window, 0), VOX_ARENA_ALIGNMENT)
                             : 0;
}

int64_t vox_tile_scratch(const vox_plan *plan, const int64_t size[3]) {
  return flag_bytes(plan, size) + plan->cpu->scratch(plan, size);
}

/* Whether any voxel that the windows of the tile's box cover has this flag. */
static bool covers_flag(const vox_cpu_tile *tile, uint8_t flag) {
  const vox_plan *plan = tile->job.plan;
  const vox_box covered = vox_covered_box(&plan->window, &tile->job.box),
                image = {{0, 0, 0}, {plan->extent[0], plan->extent[1], plan->extent[2]}};
  if (plan->window.boundary == (flag ? VOX_BOUNDARY_CONSTANT : VOX_BOUNDARY_CROP) &&
      !vox_box_contains(&image, &covered))
    return true;
  if (!vox_leaves_out(&plan->counted))
    return flag;
  const vox_box read = vox_staged_box(&plan->window, plan->extent, &tile->job.box);
  for (int64_t z = read.start[2]; z < read.start[2] + read.size[2]; ++z)
    for (int64_t y = read.start[1]; y < read.start[1] + read.size[1]; ++y)
      if (memchr(vox_counted_row(tile, read.start[0], read.size[0], y, z), flag, (size_t)read.size[0]))
        return true;
  return false;
}

/* Its size is 0 if none counts. */
static vox_box box_around_counted(const vox_cpu_tile *tile) {
  const int64_t *start = tile->job.box.start, *size = tile->job.box.size;
  int64_t begin[3] = {size[0], size[1], size[2]}, end[3] = {0, 0, 0};
  for (int64_t z = 0; z < size[2]; ++z)
    for (int64_t y = 0; y < size[1]; ++y) {
      const uint8_t *flags = vox_counted_row(tile, start[0], size[0], start[1] + y, start[2] + z);
      const uint8_t *first = memchr(flags, 1, (size_t)size[0]);
      if (!first)
        continue;
      if (memchr(flags + end[0], 1, (size_t)(size[0] - end[0])))
        for (end[0] = size[0]; !flags[end[0] - 1];)
          --end[0];
      begin[0] = vox_min(begin[0], first - flags);
      begin[1] = vox_min(begin[1], y), end[1] = vox_max(end[1], y + 1);
      begin[2] = vox_min(begin[2], z), end[2] = z + 1;
    }
  vox_box around = tile->job.box;
  for (int axis = 0; axis < 3; ++axis) {
    around.start[axis] += begin[axis];
    around.size[axis] = vox_max(end[axis] - begin[axis], 0);
  }
  return around;
}

static bool spans(const vox_box *box, int axis, int64_t i) {
  return i >= box->start[axis] && i < box->start[axis] + box->size[axis];
}

static void run_band(vox_cpu_tile *tile) {
  const vox_plan *plan = tile->job.plan;
  const vox_box band = tile->job.box;
  const bool fills = plan->counted.outside == VOX_OUTSIDE_FILL;
  tile->is_mixed = covers_flag(tile, 0);
  const bool loses_voxels = tile->is_mixed && vox_leaves_out(&plan->counted);
  vox_box filtered = band;
  if (loses_voxels && !fills)
    filtered = box_around_counted(tile);
  else if (loses_voxels && !covers_flag(tile, 1))
    filtered = (vox_box){0};
  if (vox_volume(filtered.size) > 0) {
    tile->job.box = filtered;
    plan->cpu->run(tile);
    tile->job.box = band;
  }
  for (int64_t z = band.start[2]; loses_voxels && z < band.start[2] + band.size[2]; ++z)
    for (int64_t y = band.start[1]; y < band.start[1] + band.size[1]; ++y)
      if (!spans(&filtered, 1, y) || !spans(&filtered, 2, z))
        vox_put_outside(tile, plan->counted.outside, band.start[0], band.size[0], y, z);
      else if (!fills)
        vox_put_flagged(tile, plan->counted.outside, vox_counted_row(tile, band.start[0], band.size[0], y, z),
                        0, y, z);
}

void vox_run_tile(vox_cpu_tile *tile) {
  const vox_plan *plan = tile->job.plan;
  if (!plan->counted.is_on) {
    plan->cpu->run(tile);
    return;
  }
  const int64_t *size = tile->job.box.size;
  vox_tiling bands = {.whole = tile->job.box, .size = {size[0], size[1], size[2]}};
  for (int axis = 1; axis < 3; ++axis) {
    const int64_t thinnest = vox_max(THINNEST_BAND * (axis == 1 ? 4 : 1),
                                     HALOS_A_BAND * (vox_window_width(&plan->window, axis) - 1));
    bands.size[axis] = vox_divide_up(size[axis], vox_max(size[axis] / thinnest, 1));
  }
  vox_cpu_tile band = *tile;
  band.flags = (uint8_t *)tile->scratch;
  band.scratch += flag_bytes(plan, tile->full_size);
  band.is_inner = true;
  for (int64_t i = 0; i < vox_tile_count(&bands) && !tile->progress->cancelled; ++i) {
    band.job.box = vox_tile(&bands, i);
    run_band(&band);
    vox_count_rows(tile, band.job.box.size[1] * band.job.box.size[2]);
  }
  tile->saw_nan |= band.saw_nan;
}
