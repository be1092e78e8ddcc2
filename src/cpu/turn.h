/* The CPU's methods work on rows, and a short row costs nearly as much as a long one. So a narrow image is
 * turned: x changes places with a longer axis. That depends on the plan alone, so all pieces sum alike. */
#ifndef VOX_CPU_TURN_H
#define VOX_CPU_TURN_H

#include "core/plan.h"

/* The image's axis along which the CPU's rows run. */
int vox_row_axis(const vox_plan *plan);

/* The image's axis for one of the turned plan's, and the other way around. */
static inline int vox_turned_axis(int axis, int row_axis) {
  return axis == 0 ? row_axis : axis == row_axis ? 0 : axis;
}

/* The plan as the CPU's methods see it. Its operation is not turned. */
vox_plan vox_turned_plan(const vox_plan *plan);
vox_box vox_turned_box(vox_box box, int row_axis);
vox_job vox_turned_job(const vox_job *job, const vox_plan *turned);

/* Along each axis of a turned window, the step between the weights of a kernel that was not turned. */
void vox_turned_weight_steps(const vox_window *window, int row_axis, int64_t steps[3]);

/* A turned image is read and written a voxel at a time, unless it is one column. */
static inline double vox_turning_time(const vox_plan *draft) {
  return vox_row_axis(draft) && draft->extent[0] > 1 ? 2 * (double)vox_volume(draft->extent) : 0;
}

#endif
