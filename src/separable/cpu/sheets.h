/* One pass of the recursive Gaussian over a sheet: some lines of a plane, copied side by side into the lanes
 * of rows. */
#ifndef VOX_SEPARABLE_CPU_SHEETS_H
#define VOX_SEPARABLE_CPU_SHEETS_H

#include "core/arena.h"
#include "separable/cpu/kernels.h"

/* What all the sheets of a pass share. */
typedef struct vox_sheets {
  const vox_plan *plan;
  const vox_real_kernels *real;
  const vox_recursive_pass *pass;
  vox_box box; /* of its results */
  vox_recursive_line line;
  int lane_axis, plane_axis;
  int64_t lanes; /* of a full sheet */
  vox_view sources[VOX_MOST_CHANNELS], targets[VOX_MOST_CHANNELS];
} vox_sheets;

/* Chooses the axes and the lanes, so that a plane has about that many sheets or more. */
void vox_shape_sheets(vox_sheets *sheets, int64_t real_size, int64_t sheets_a_plane);
int64_t vox_sheet_scratch(const vox_sheets *sheets, int64_t real_size);

/* Lanes and planes count from the box's first. `level` is taken out in the first pass. Returns whether a NaN
 * became an integer. */
bool vox_filter_sheet(const vox_sheets *sheets, int64_t first_lane, int64_t plane, int64_t item, double level,
                      char *scratch);

#endif
