/* The rank filters' plans: one rank of a window, or a few stages around such ranks. */
#include "rank/rank.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/costs.h"
#include "core/cuda_method.h"
#include "core/sized.h"
#include "core/stages.h"
#include "core/window.h"
#include "cpu/row_kernels.h"
#include "rank/voxelwise.h"

static bool has_two_passes(vox_rank_filter filter) {
  return filter == VOX_RANK_OPEN || filter == VOX_RANK_CLOSE;
}

static vox_percentile percentile_of(const vox_rank_params *params) {
  switch (params->filter) {
  case VOX_RANK_PERCENTILE: return (vox_percentile){params->percent, params->form};
  case VOX_RANK_MIN: return (vox_percentile){0, VOX_PERCENTILE_SCIPY};
  case VOX_RANK_MAX: return (vox_percentile){100, VOX_PERCENTILE_SCIPY};
  default: return (vox_percentile){50, VOX_PERCENTILE_SCIPY};
  }
}

static double as_pixel(vox_type type, double value) {
  const vox_real_kernels *doubles = &vox_cpu_kernels_for(VOX_INSTRUCTIONS_BASELINE)->doubles;
  uint64_t pixel = 0;
  doubles->store[type](&pixel, &value, 1, 1);
  return vox_value_at(&pixel, type, 0);
}

static vox_status check_binary(const vox_plan *draft, const vox_rank_params *params) {
  const vox_type type = draft->input_types[0];
  if (params->filter == VOX_RANK_DESPECKLE || draft->window.boundary == VOX_BOUNDARY_WRAP)
    return VOX_REFUSE("a foreground is not for despeckle, or for the boundary wrap");
  if (vox_type_is_float(type) || draft->output_type != type)
    return VOX_REFUSE("a foreground needs an image of integers, and an output of the same type");
  if (as_pixel(type, params->foreground) != params->foreground ||
      as_pixel(type, params->background) != params->background)
    return VOX_REFUSE("the foreground is %g and the background %g, but the image is %s", params->foreground,
                      params->background, vox_type_name(type));
  return VOX_OK;
}

static vox_status check_params(const vox_plan *draft, const vox_rank_params *params) {
  if ((unsigned)params->filter > VOX_RANK_DESPECKLE)
    return VOX_REFUSE("the filter, %d, is not a vox_rank_filter", (int)params->filter);
  if ((unsigned)params->form > VOX_PERCENTILE_ITK || (unsigned)params->which > VOX_SPECKS_DARK)
    return VOX_REFUSE("form is not a vox_percentile_form, or which is not a vox_specks");
  if (!(params->percent >= 0 && params->percent <= 100))
    return VOX_REFUSE("the percent is %g; give a number from 0 to 100", params->percent);
  if (!(params->threshold >= 0))
    return VOX_REFUSE("the threshold is %g; give a number of at least 0", params->threshold);
  if (isnan(draft->window.value) && !vox_type_is_float(draft->input_types[0]))
    return VOX_REFUSE("the value beyond the edge is NaN, which %s pixels cannot hold; give a number",
                      vox_type_name(draft->input_types[0]));
  if ((params->is_binary || params->safe_border) && vox_leaves_out(&draft->counted))
    return VOX_REFUSE(
        "with a foreground or a safe border every voxel must count; leave out the mask and what is missing");
  return params->is_binary ? check_binary(draft, params) : VOX_OK;
}

/* One rank, of the window that the parameters give. `like` has the rest, and holds nothing yet. */
static vox_status plan_pass(const vox_plan *like, const vox_view *image, const vox_rank_params *params,
                            vox_percentile percentile, bool is_mirrored, vox_plan **plan) {
  vox_plan draft = *like;
  VOX_TRY(vox_read_neighbourhood(&draft, image, &params->radius, params->window, params->footprint));
  if (is_mirrored)
    vox_mirror_window(&draft);
  /* A wider box holds no other values. */
  for (int axis = 0; axis < 3 && !draft.footprint && (percentile.percent == 0 || percentile.percent == 100);
       ++axis)
    draft.window.after[axis] = draft.window.before[axis] =
        vox_min(draft.window.before[axis], draft.extent[axis]);
  const bool lacks_centre = draft.footprint && !draft.footprint->holds_centre;
  const vox_status status = (params->is_binary || params->safe_border) && lacks_centre && draft.counted.is_on
                                ? VOX_REFUSE("with a foreground or a safe border, the boundary crop needs a "
                                             "footprint that holds its centre")
                                : vox_choose_rank_methods(&draft, percentile);
  return vox_plan_conclude(status, &draft, plan);
}

static vox_status add_pass(vox_plan *draft, const vox_plan *like, const vox_view *image,
                           const vox_rank_params *params, vox_percentile percentile, bool is_second) {
  vox_stage stage = {.reads_beyond = is_second && params->safe_border};
  VOX_TRY(plan_pass(like, image, params, percentile, is_second, &stage.plan));
  vox_stages_add(draft, stage);
  return VOX_OK;
}

static vox_status add_voxelwise(vox_plan *draft, vox_type from, vox_type to, vox_voxelwise rule) {
  const bool reads_image = rule.task != VOX_FIND_FOREGROUND;
  const double voxels = (double)vox_volume(draft->extent);
  vox_plan own = {.context = draft->context,
                  .input_types = {from, draft->input_types[0]},
                  .output_type = to,
                  .input_count = 1 + reads_image,
                  .output_count = 1,
                  .row_items = 1,
                  .step_count = 1,
                  .window.boundary = VOX_BOUNDARY_NEAREST,
                  .cpu = &vox_cpu_voxelwise,
                  .cuda = VOX_IF_CUDA(&vox_cuda_voxelwise),
                  .cost = {voxels * (rule.task == VOX_REPLACE_SPECKS ? 1 : 0.1), voxels * VOX_GPU_SWEEP},
                  .operation = malloc(sizeof rule),
                  .free_operation = free};
  if (!own.operation)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a plan");
  memcpy(own.operation, &rule, sizeof rule);
  memcpy(own.extent, draft->extent, sizeof own.extent);
  vox_stage stage = {.reads_image = reads_image};
  VOX_TRY(vox_plan_finish(&own, &stage.plan));
  vox_stages_add(draft, stage);
  return VOX_OK;
}

/* The first of two passes leaves alone what does not count, so that the second can tell it too. But an edge
 * with the padding's value would make results that pass for padding. What does not count then gets a value
 * that never wins the second pass, and the executor gives it its result. */
static vox_status add_passes(vox_plan *draft, const vox_plan *like, const vox_view *image,
                             const vox_rank_params *params) {
  if (!has_two_passes(params->filter))
    return add_pass(draft, like, image, params, percentile_of(params), false);
  const vox_type type = like->input_types[0];
  vox_plan first = *like, second = *like;
  first.output_type = type;
  first.counted.outside = VOX_OUTSIDE_KEEP;
  const double percent = params->filter == VOX_RANK_OPEN ? 0 : 100;
  const bool edge_is_padding = like->window.boundary == VOX_BOUNDARY_CONSTANT &&
                               vox_is_padding(&like->counted, as_pixel(type, like->window.value));
  if (edge_is_padding) {
    first.counted.outside = VOX_OUTSIDE_VALUE;
    first.counted.outside_value = as_pixel(type, percent == 0 ? -INFINITY : INFINITY);
    second.counted = (vox_counted){.padding = {1, 0}};
    second.input_count = 1;
    draft->counted.is_on = true;
  }
  VOX_TRY(add_pass(draft, &first, image, params, (vox_percentile){percent, VOX_PERCENTILE_SCIPY}, false));
  const vox_footprint *footprint = ((const vox_stages *)draft->operation)->stages[0].plan->footprint;
  if (edge_is_padding &&
      (like->counted.outside == VOX_OUTSIDE_FILL || (footprint && !footprint->holds_centre)))
    return VOX_REFUSE("the value beyond the edge, %g, is also the padding's; to fill, or for a footprint "
                      "without its centre, give another value or boundary",
                      like->window.value);
  if (params->safe_border) /* it meets no edge */
    second.window.boundary = VOX_BOUNDARY_NEAREST, second.counted.is_on = false;
  return add_pass(draft, &second, image, params, (vox_percentile){100 - percent, VOX_PERCENTILE_SCIPY}, true);
}

static vox_status add_stages(vox_plan *draft, const vox_view *image, const vox_rank_params *params) {
  const vox_type type = draft->input_types[0];
  vox_plan pass = *draft;
  VOX_TRY(vox_stages_begin(draft));
  /* Only despeckle's last stage would undo what the passes give the voxels that do not count. */
  draft->counted.is_on = params->filter == VOX_RANK_DESPECKLE && vox_leaves_out(&draft->counted);
  if (params->filter == VOX_RANK_DESPECKLE) {
    pass.output_type = type;
    pass.counted.outside_value = 0;
    VOX_TRY(add_passes(draft, &pass, image, params));
    return add_voxelwise(
        draft, type, draft->output_type,
        (vox_voxelwise){.task = VOX_REPLACE_SPECKS,
                        .brightest = params->which == VOX_SPECKS_DARK ? INFINITY : params->threshold,
                        .darkest = params->which == VOX_SPECKS_BRIGHT ? INFINITY : params->threshold,
                        .counted = pass.counted});
  }
  if (!params->is_binary)
    return add_passes(draft, &pass, image, params);
  vox_voxelwise labels = {.task = VOX_FIND_FOREGROUND,
                          .foreground = params->foreground,
                          .background = params->background,
                          .keeps_other_labels = params->filter != VOX_RANK_MEDIAN};
  pass.input_types[0] = pass.output_type = VOX_UINT8;
  pass.window.value =
      pass.window.boundary == VOX_BOUNDARY_CONSTANT && pass.window.value == params->foreground;
  VOX_TRY(add_voxelwise(draft, type, VOX_UINT8, labels));
  VOX_TRY(add_passes(draft, &pass, image, params));
  labels.task = VOX_RESTORE_LABELS;
  return add_voxelwise(draft, VOX_UINT8, type, labels);
}

vox_status vox_plan_rank(vox_context *context, const vox_view *their_image, vox_type output_type,
                         const vox_rank_params *their_params, vox_plan **plan) {
  vox_plan draft;
  vox_view image;
  vox_rank_params params;
  VOX_TRY(vox_plan_begin(&draft, &image, context, their_image, output_type, plan));
  if (output_type == VOX_TYPE_DEFAULT)
    draft.output_type = image.type;
  VOX_TRY(vox_sized_read(&params, sizeof params, their_params, "the parameter struct"));
  VOX_TRY(vox_read_boundary(&draft.window, params.boundary, params.value, true));
  VOX_TRY(vox_read_counting(&draft, &params.counting));
  params.safe_border = params.safe_border && has_two_passes(params.filter);
  VOX_TRY(check_params(&draft, &params));
  if (!params.is_binary && !has_two_passes(params.filter) && params.filter != VOX_RANK_DESPECKLE)
    return plan_pass(&draft, &image, &params, percentile_of(&params), false, plan);
  return vox_plan_conclude(add_stages(&draft, &image, &params), &draft, plan);
}

vox_status vox_rank(const vox_view *input, const vox_view *output, const vox_rank_params *params,
                    vox_report *report) {
  vox_plan *plan = NULL;
  VOX_TRY(vox_plan_rank(NULL, input, vox_type_asked_for(output), params, &plan));
  return vox_run_once(plan, input, &output, report);
}

vox_status vox_plan_median(vox_context *context, const vox_view *image, vox_type output_type,
                           const vox_median_params *params, vox_plan **plan) {
  vox_median_params median;
  if (plan)
    *plan = NULL;
  VOX_TRY(vox_sized_read(&median, sizeof median, params, "the parameter struct"));
  const vox_rank_params rank = {.struct_size = sizeof rank,
                                .radius = median.radius,
                                .boundary = median.boundary,
                                .value = median.value};
  return vox_plan_rank(context, image, output_type, &rank, plan);
}

vox_status vox_median(const vox_view *input, const vox_view *output, const vox_median_params *params,
                      vox_report *report) {
  vox_plan *plan = NULL;
  VOX_TRY(vox_plan_median(NULL, input, vox_type_asked_for(output), params, &plan));
  return vox_run_once(plan, input, &output, report);
}
