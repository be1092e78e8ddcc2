#include "stats/cpu/cropped.h"

#include "stats/moments.h"

/* Voxels are merged in groups, which keeps the rounding of a long window small. */
enum { GROUP = 256 };

static vox_moments voxel_at(const vox_cropped_row *row, int64_t x) {
  double values[VOX_HUGE_STD_CHANNELS] = {0};
  for (int channel = 0; channel < row->voxel_shape.channels; ++channel)
    values[channel] =
        ((const double *)row->voxels
             .row)[channel * row->voxel_shape.pitch + (x - row->first_voxel) * row->voxel_shape.items];
  return (vox_moments){row->voxels.samples, values[0], values[1], values[2]};
}

static void put_window(const vox_cropped_row *row, int64_t x, vox_moments moments) {
  double *window = row->windows + (x - row->first_window) * row->window_shape.items;
  window[0] = moments.mean;
  if (row->window_shape.channels >= VOX_STD_CHANNELS)
    window[row->window_shape.pitch] = moments.deviations;
  if (row->window_shape.channels == VOX_HUGE_STD_CHANNELS)
    window[2 * row->window_shape.pitch] = moments.large_deviations;
}

/* Gives the windows whose centres lie from `near` to `far` - 1 steps inwards of the voxel `end`. */
static void merge_inwards(const vox_cropped_row *row, int64_t end, int64_t step, int64_t near, int64_t far) {
  const vox_moments none = {0, 0, 0, 0};
  vox_moments groups = none, rest = none;
  for (int64_t centre = near, taken = 0; centre < far; ++centre) {
    for (; taken < vox_min(centre + row->radius + 1, row->extent); ++taken) {
      if (taken > 0 && taken % GROUP == 0)
        groups = vox_moments_merge(groups, rest), rest = none;
      rest = vox_moments_merge(rest, voxel_at(row, end + taken * step));
    }
    put_window(row, end + centre * step, taken > GROUP ? vox_moments_merge(groups, rest) : rest);
  }
}

void vox_merge_cropped_windows(vox_cropped_row row) {
  const int64_t items = row.window_shape.items, first = row.first_window,
                end = first + row.window_shape.count / items;
  for (int64_t item = 0; item < items;
       ++item, row.voxels.row = (const double *)row.voxels.row + 1, ++row.windows) {
    merge_inwards(&row, 0, 1, first, vox_min(end, row.radius));
    /* Those that pass both ends are done. */
    merge_inwards(&row, row.extent - 1, -1, row.extent - end,
                  vox_min(row.extent - vox_max(first, row.radius), row.radius));
  }
}
