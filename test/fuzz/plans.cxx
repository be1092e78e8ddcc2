// Makes plans, chains and tracking grids from the bytes, and runs a plan wherever a small part of it can be.
#include "common/core.h"
#include "draw.h"
#include "targets.h"

#include <utility>

namespace voxfilt::fuzz {
namespace {

vox_context *CpuContext() {
  static const Context context = [] {
    auto options = VOX_INIT(vox_context_options);
    options.backend = VOX_BACKEND_CPU;
    options.threads = 4;
    return MakeContext(options);
  }();
  return context.get();
}

bool Accepted(vox_status status) {
  Require(status == VOX_OK || status == VOX_ERROR_ARGUMENT || status == VOX_ERROR_MEMORY,
          "only an argument or memory is ever blamed");
  Require(status == VOX_OK || *vox_last_error() != '\0', "a failure gives its cause");
  return status == VOX_OK;
}

vox_stats_params DrawStats(Draw &draw) {
  auto params = VOX_INIT(vox_stats_params);
  params.radius = draw.Lengths(12);
  params.std_form = draw.Choice<vox_std_form>(2);
  return params;
}

vox_median_params DrawMedian(Draw &draw) {
  auto params = VOX_INIT(vox_median_params);
  params.radius = draw.Lengths(6);
  return params;
}

vox_gaussian_params DrawGaussian(Draw &draw) {
  auto params = VOX_INIT(vox_gaussian_params);
  params.sigma = draw.Lengths(6);
  params.form = draw.Choice<vox_gaussian_form>(3);
  if (draw.Below(8) == 1)
    params.fwhm = std::exchange(params.sigma, draw.Rarely() ? draw.Lengths(6) : vox_lengths{});
  for (int32_t &order : params.order)
    order = draw.Below(6) == 1 ? static_cast<int32_t>(draw.Integer(3)) : 0;
  params.scale_normalize = draw.Below(2);
  params.truncate = draw.Real(6);
  for (double &error : params.max_error)
    error = draw.Real(1);
  params.max_kernel_width = static_cast<int32_t>(draw.Integer(40));
  params.use_radius = draw.Below(2);
  params.radius = draw.Lengths(12);
  return params;
}

vox_similarity_params DrawSimilarity(Draw &draw) {
  auto params = VOX_INIT(vox_similarity_params);
  params.radius = draw.Lengths(6);
  params.data_range = draw.Below(2) ? draw.Real(300) : 0;
  return params;
}

vox_convolve_params DrawConvolution(Draw &draw) {
  auto params = VOX_INIT(vox_convolve_params);
  params.kernel = draw.Operand(draw.Format(9));
  params.shape = draw.Choice<vox_shape>(4);
  params.method = draw.Choice<vox_method>(4);
  params.normalize = draw.Below(2);
  return params;
}

vox_separable_params DrawSeparable(Draw &draw) {
  auto params = VOX_INIT(vox_separable_params);
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t count = params.count[axis] = draw.Integer(12);
    // A count past the limit must be refused before a tap is read.
    const int64_t stored = count > 0 && count <= 2 * VOX_MAX_RADIUS + 1 ? count : 0;
    auto *taps = reinterpret_cast<double *>(draw.Allocate(static_cast<size_t>(stored) * sizeof(double) + 1));
    for (int64_t index = 0; index < stored; ++index)
      taps[index] = index < 12 ? draw.Real(8) : taps[index - 12];
    params.taps[axis] = draw.Rarely() ? nullptr : taps;
  }
  params.shape = draw.Choice<vox_shape>(4);
  params.normalize = draw.Below(2);
  return params;
}

const vox_view *DrawMask(Draw &draw, vox_view masked) {
  if (draw.Below(3) != 1 || Voxels(masked.extent) > Draw::most_stored_voxels)
    return nullptr;
  masked.type = draw.Choice<vox_type>(11);
  return draw.Operand(draw.Rarely() ? draw.Format(9) : masked);
}

vox_ncc_params DrawCorrelation(Draw &draw, const vox_view &image) {
  auto params = VOX_INIT(vox_ncc_params);
  const vox_view pattern = draw.Format(9);
  params.template_image = draw.Operand(pattern);
  params.shape = draw.Choice<vox_shape>(4);
  params.method = draw.Choice<vox_method>(4);
  params.mask = DrawMask(draw, image);
  params.template_mask = DrawMask(draw, pattern);
  params.min_overlap = draw.Real(1);
  params.min_overlap_voxels = draw.Below(4) == 1 ? draw.Integer(50) : 0;
  return params;
}

// Null if it was refused.
template <typename Params>
Plan TryPlanner(Draw &draw, Planner<Params> *planner, const vox_view &image, Params params) {
  params.boundary = draw.Choice<vox_boundary>(7);
  params.value = draw.Real(4);
  const auto type = draw.Choice<vox_type>(11);
  const vox_view *view = draw.Sized(image);
  vox_plan *plan = nullptr;
  const bool accepted = Accepted(planner(CpuContext(), view, type, draw.Sized(params), &plan));
  Require(accepted == (plan != nullptr), "there is a plan just if the call succeeds");
  return {plan, vox_plan_destroy};
}

Plan DrawPlan(Draw &draw, const vox_view &image) {
  switch (draw.Below(11)) {
  case 0: return TryPlanner(draw, vox_plan_mean, image, DrawStats(draw));
  case 1: return TryPlanner(draw, vox_plan_std, image, DrawStats(draw));
  case 2: return TryPlanner(draw, vox_plan_stats, image, DrawStats(draw));
  case 3: return TryPlanner(draw, vox_plan_median, image, DrawMedian(draw));
  case 4: return TryPlanner(draw, vox_plan_gaussian, image, DrawGaussian(draw));
  case 5: return TryPlanner(draw, vox_plan_convolve, image, DrawConvolution(draw));
  case 6: return TryPlanner(draw, vox_plan_convolve_separable, image, DrawSeparable(draw));
  case 7: return TryPlanner(draw, vox_plan_gradient_magnitude, image, DrawGaussian(draw));
  case 8: return TryPlanner(draw, vox_plan_laplace, image, DrawGaussian(draw));
  case 9: {
    const vox_similarity_params params = DrawSimilarity(draw);
    return TryPlanner(draw, params.data_range != 0 ? vox_plan_ssim : vox_plan_local_ncc, image, params);
  }
  default: return TryPlanner(draw, vox_plan_ncc, image, DrawCorrelation(draw, image));
  }
}

vox_view OutputFormat(const Plan &plan) {
  const vox_plan_info info = InfoOf(plan);
  return vox_dense_view(nullptr, info.output_type, info.output_extent[0], info.output_extent[1],
                        info.output_extent[2]);
}

// A step may be a chain, a repeat of the one before, missing, or planned for another image.
Plan DrawChain(Draw &draw, vox_view image, bool may_nest) {
  std::vector<Plan> plans;
  std::vector<const vox_plan *> steps;
  for (int count = draw.Below(5); count > 0; --count) {
    if (draw.Rarely())
      image = draw.Format(20);
    const Plan &plan =
        plans.emplace_back(may_nest && draw.Rarely() ? DrawChain(draw, image, false) : DrawPlan(draw, image));
    steps.insert(steps.end(), draw.Rarely() ? draw.Below(VOX_MAX_CHAIN_STEPS + 2) : 1, plan.get());
    if (plan)
      image = OutputFormat(plan);
  }
  vox_plan *chain = nullptr;
  Accepted(vox_plan_chain(steps.data(), static_cast<int32_t>(steps.size()), &chain));
  return {chain, vox_plan_destroy};
}

// The work grows with the window, even where that reaches far beyond the image.
bool IsQuick(const Plan &plan, const vox_box &part) {
  const vox_plan_info info = InfoOf(plan);
  int64_t padded[3];
  for (int axis = 0; axis < 3; ++axis)
    padded[axis] = part.size[axis] + 2 * info.radius[axis];
  return Voxels(padded) <= 4 * VOX_MAX_RADIUS;
}

void RunPart(Draw &draw, const Plan &plan, vox_view input) {
  vox_view outputs[2] = {OutputFormat(plan)};
  vox_box &part = outputs[0].box;
  for (int axis = 0; axis < 3; ++axis)
    if (draw.Below(4) == 1) {
      part.size[axis] = draw.Integer(8);
      part.start[axis] = draw.Below(2) ? outputs[0].extent[axis] - 8 + draw.Below(8) : draw.Integer(8);
    }
  if (!Accepted(vox_plan_input_box(plan.get(), &part, &input.box)) ||
      std::max(Voxels(part.size), Voxels(input.box.size)) > Draw::most_stored_voxels || !IsQuick(plan, part))
    return;
  outputs[1] = outputs[0];
  for (vox_view *view : {&input, &outputs[0], &outputs[1]})
    draw.Store(*view);
  auto options = VOX_INIT(vox_run_options);
  options.max_threads = 1;
  const vox_view *const targets[] = {&outputs[0], &outputs[1]};
  // A similarity compares the image with itself.
  const std::vector<const vox_view *> inputs(static_cast<size_t>(InfoOf(plan).input_count), &input);
  Accepted(vox_run_inputs(plan.get(), inputs.data(), static_cast<int32_t>(inputs.size()), targets,
                          InfoOf(plan).output_count, &options, draw.Sized(VOX_INIT(vox_report))));
}

void TryTracking(Draw &draw) {
  const vox_view *image = draw.Sized(draw.Format(200));
  auto params = VOX_INIT(vox_track_params);
  params.method = draw.Choice<vox_track_method>(3);
  params.reference = draw.Choice<vox_track_reference>(2);
  params.radius = draw.Lengths(16);
  params.search = draw.Lengths(16);
  params.min_score = draw.Real(2);
  params.round_step = draw.Real(2);
  params.passes = static_cast<int32_t>(draw.Integer(VOX_MAX_PASSES + 2));
  params.frame_count = draw.Integer(4);
  const vox_track_params *sized = draw.Sized(params);
  Accepted(vox_track_resolve(image, sized, draw.Sized(params)));

  const vox_lengths step = draw.Lengths(32);
  int64_t count = 0;
  if (!Accepted(vox_track_grid(image, sized, &step, nullptr, &count)))
    return;
  Require(count > 0 && count <= VOX_MAX_POINTS, "a grid's count is within the limit");
  std::vector<vox_point> points(static_cast<size_t>(std::min<int64_t>(count, 4096)));
  if (count == static_cast<int64_t>(points.size()))
    Require(vox_track_grid(image, sized, &step, points.data(), &count) == VOX_OK, "a counted grid is given");
}

} // namespace

void FuzzPlans(const std::string &bytes) {
  Draw draw(bytes);
  const int call = draw.Below(8);
  if (call == 7)
    return TryTracking(draw);
  const vox_view image = draw.Format(20);
  if (const Plan plan = call >= 5 ? DrawChain(draw, image, true) : DrawPlan(draw, image)) {
    Accepted(vox_plan_get_info(plan.get(), draw.Sized(VOX_INIT(vox_plan_info))));
    if (vox_type_size(image.type) != 0)
      RunPart(draw, plan, image);
  }
}

} // namespace voxfilt::fuzz
