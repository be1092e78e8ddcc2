#include "track/mask.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "track/search.h"

vox_status vox_mask_view_read(vox_view *view, const vox_view *theirs, const vox_view *image) {
  *view = (vox_view){0};
  if (!theirs)
    return VOX_OK;
  VOX_TRY(vox_view_read(view, theirs, "the mask"));
  for (int a = 0; a < 3; ++a)
    if (view->extent[a] != image->extent[a])
      return VOX_REFUSE("the mask has %" PRId64 " voxels along %c, but the reference has %" PRId64,
                        view->extent[a], vox_axis_name(a), image->extent[a]);
  if (view->memory != VOX_MEMORY_HOST || vox_volume(view->box.size) != vox_volume(view->extent))
    return VOX_REFUSE("the mask must be a whole image in host memory");
  return VOX_OK;
}

vox_status vox_mask_read(vox_mask *mask, const vox_view *theirs, const vox_view *image) {
  vox_view view;
  *mask = (vox_mask){NULL, {(int)image->extent[0], (int)image->extent[1], (int)image->extent[2]}};
  VOX_TRY(vox_mask_view_read(&view, theirs, image));
  if (!theirs)
    return VOX_OK;
  const size_t voxels = (size_t)vox_volume(view.extent);
  uint8_t *inside = mask->inside = malloc(voxels);
  if (!inside)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a copy of the mask");
  for (int64_t z = 0; z < view.extent[2]; ++z)
    for (int64_t y = 0; y < view.extent[1]; ++y)
      for (int64_t x = 0; x < view.extent[0]; ++x)
        *inside++ = vox_view_value(&view, x, y, z) > 0;
  return memchr(mask->inside, 1, voxels) ? VOX_OK : VOX_REFUSE("the mask is empty: no voxel is above 0");
}

static bool nearest_voxel(const vox_mask *mask, const double position[3], int voxel[3]) {
  bool in_image = true;
  for (int a = 0; a < 3; ++a) {
    voxel[a] = a < 2 || mask->extent[2] > 1 ? vox_nearest_voxel(position[a]) : 0;
    in_image = in_image && vox_fits(voxel[a], 1, mask->extent[a]);
  }
  return in_image;
}

vox_coverage vox_mask_coverage(const vox_mask *mask, const double position[3], const int radius[3]) {
  int centre[3], counted = 0, voxels = 1;
  if (!mask->inside || !nearest_voxel(mask, position, centre))
    return VOX_COVERED;
  if (!vox_mask_covers(mask, centre[0], centre[1], centre[2]))
    return VOX_NOT_COVERED;
  for (int a = 0; a < 3; ++a) {
    if (!vox_fits(centre[a] - radius[a], 2 * radius[a] + 1, mask->extent[a]))
      return VOX_COVERED;
    voxels *= 2 * radius[a] + 1;
  }
  for (int64_t z = centre[2] - radius[2]; z <= centre[2] + radius[2]; ++z)
    for (int64_t y = centre[1] - radius[1]; y <= centre[1] + radius[1]; ++y) {
      const uint8_t *row = mask->inside + (z * mask->extent[1] + y) * mask->extent[0] + centre[0];
      for (int x = -radius[0]; x <= radius[0]; ++x)
        counted += row[x];
    }
  return counted == voxels ? VOX_COVERED : 2 * counted >= voxels ? VOX_PARTLY_COVERED : VOX_NOT_COVERED;
}

bool vox_mask_joins(const vox_mask *mask, const double from[3], const double to[3]) {
  int first[3], last[3], steps = 0;
  if (!mask->inside || !nearest_voxel(mask, from, first) || !nearest_voxel(mask, to, last))
    return true;
  /* One axis at a time, so that the line cannot slip through a slanted gap one voxel wide. */
  for (int a = 0; a < 3; ++a)
    steps = (int)vox_max(steps, abs(last[a] - first[a]));
  int voxel[3] = {first[0], first[1], first[2]};
  for (int step = 1; step <= steps; ++step)
    for (int a = 0; a < 3; ++a) {
      voxel[a] = first[a] + (int)floor((double)(last[a] - first[a]) * step / steps + 0.5);
      if (!vox_mask_covers(mask, voxel[0], voxel[1], voxel[2]))
        return false;
    }
  return true;
}
