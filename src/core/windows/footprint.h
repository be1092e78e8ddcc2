/* A window's voxels, as runs along x. */
#ifndef VOX_CORE_WINDOWS_FOOTPRINT_H
#define VOX_CORE_WINDOWS_FOOTPRINT_H

#include "core/plan.h"

VOX_BEGIN_C

/* It starts this far from the corner of the box around the window. */
typedef struct vox_window_run {
  int32_t x, y, z, length;
} vox_window_run;

/* One block, for free(). The runs are in the order of their voxels. */
struct vox_footprint {
  int64_t voxels, run_count;
  bool holds_centre;
  vox_window_run *runs;
};

/* Sets the reach of the draft's window, and its footprint unless that fills the box. */
vox_status vox_read_neighbourhood(vox_plan *draft, const vox_view *image, const vox_lengths *radius,
                                  vox_window_form form, const vox_view *footprint);
void vox_mirror_window(vox_plan *draft);

static inline int64_t vox_box_voxels(const vox_window *window) {
  return vox_window_width(window, 0) * vox_window_width(window, 1) * vox_window_width(window, 2);
}

/* These serve a box too. */
static inline int64_t vox_window_voxels(const vox_plan *plan) {
  return plan->footprint ? plan->footprint->voxels : vox_box_voxels(&plan->window);
}

static inline int64_t vox_run_count(const vox_plan *plan) {
  return plan->footprint ? plan->footprint->run_count
                         : vox_window_width(&plan->window, 1) * vox_window_width(&plan->window, 2);
}

static inline vox_window_run vox_run_at(const vox_plan *plan, int64_t index) {
  if (plan->footprint)
    return plan->footprint->runs[index];
  const int64_t height = vox_window_width(&plan->window, 1);
  const vox_window_run run = {0, (int32_t)(index % height), (int32_t)(index / height),
                              (int32_t)vox_window_width(&plan->window, 0)};
  return run;
}

/* Where a run starts in a dense block of this size, from the window's corner. */
static inline int64_t vox_run_offset(vox_window_run run, const int64_t block[3]) {
  return run.x + block[0] * (run.y + block[1] * run.z);
}

/* Sets the window's voxels to 1 in a dense block of this size. */
void vox_draw_window(uint8_t *members, const vox_plan *plan, const int64_t block[3]);

VOX_END_C

#endif
