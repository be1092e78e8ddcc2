#include "cpu/turn.h"

/* Turned rows are strided, which must be repaid. */
enum { WIDEST_TURNED = 20, LEAST_LENGTHENING = 4, LONG_ROW = 64 };

int vox_row_axis(const vox_plan *plan) {
  const int64_t *extent = plan->extent;
  const int longer = extent[1] >= vox_min(LONG_ROW, extent[2]) ? 1 : 2;
  const bool repays =
      extent[0] <= WIDEST_TURNED && extent[longer] >= vox_max(LEAST_LENGTHENING * extent[0], LONG_ROW);
  return repays && !plan->keeps_rows_along_x ? longer : 0;
}

static void turn(int64_t values[3], int row_axis) {
  const int64_t along_x = values[0];
  values[0] = values[row_axis];
  values[row_axis] = along_x;
}

vox_plan vox_turned_plan(const vox_plan *plan) {
  const int row_axis = vox_row_axis(plan);
  vox_plan turned = *plan;
  turn(turned.extent, row_axis);
  turn(turned.output_extent, row_axis);
  turn(turned.output_origin, row_axis);
  turn(turned.window.before, row_axis);
  turn(turned.window.after, row_axis);
  return turned;
}

vox_box vox_turned_box(vox_box box, int row_axis) {
  turn(box.start, row_axis);
  turn(box.size, row_axis);
  return box;
}

static void turn_view(vox_view *view, int row_axis) {
  view->box = vox_turned_box(view->box, row_axis);
  turn(view->stride, row_axis);
  turn(view->extent, row_axis);
}

vox_job vox_turned_job(const vox_job *job, const vox_plan *turned) {
  const int row_axis = vox_row_axis(job->plan);
  vox_job result = *job;
  result.plan = turned;
  result.box = vox_turned_box(job->box, row_axis);
  for (int i = 0; i < turned->input_count; ++i)
    turn_view(&result.inputs[i], row_axis);
  for (int i = 0; i < turned->output_count; ++i)
    turn_view(&result.outputs[i], row_axis);
  return result;
}

void vox_turned_weight_steps(const vox_window *window, int row_axis, int64_t steps[3]) {
  int64_t step = 1;
  for (int axis = 0; axis < 3; ++axis) {
    steps[vox_turned_axis(axis, row_axis)] = step;
    step *= vox_window_width(window, vox_turned_axis(axis, row_axis));
  }
}
