#include "filter.h"

#include <cmath>
#include <random>
#include <stdexcept>

namespace {

std::string Describe(Edge edge) {
  return std::string(" ") + vox_boundary_name(edge.boundary) + " " + std::to_string(edge.value);
}

vox_lengths Voxels(Index radius) {
  return {{static_cast<double>(radius[0]), static_cast<double>(radius[1]), static_cast<double>(radius[2])},
          VOX_UNITS_VOXELS};
}

Filter StatsFilter(const std::string &name, decltype(&vox_plan_stats) planner, Index radius, Edge edge,
                   vox_std_form form) {
  auto params = VOX_INIT(vox_stats_params);
  params.radius = Voxels(radius);
  params.boundary = edge.boundary;
  params.value = edge.value;
  params.std_form = form;
  return {name + " radius " + ::Describe(radius) + Describe(edge),
          {2 * radius[0] + 1, 2 * radius[1] + 1, 2 * radius[2] + 1},
          [=](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
            return planner(context, image, type, &params, plan);
          },
          [=](const vox_view &image, Index at) {
            std::vector<ref_result> both(2);
            ref_stats(&image, &params, at.data(), &both.front(), &both.back());
            if (planner != vox_plan_stats)
              both.erase(both.begin() + (planner == vox_plan_mean));
            return both;
          }};
}

vox_separable_params SeparableParams(const Taps &taps, Edge edge) {
  auto params = VOX_INIT(vox_separable_params);
  for (int axis = 0; axis < 3; ++axis) {
    params.taps[axis] = taps[axis].data();
    params.count[axis] = static_cast<int64_t>(taps[axis].size());
  }
  params.boundary = edge.boundary;
  params.value = edge.value;
  return params;
}

Filter GaussianFilter(vox_gaussian_params params, std::array<double, 3> sigma, Index radius, Edge edge) {
  Taps taps;
  for (int axis = 0; axis < 3; ++axis) {
    params.sigma.along[axis] = sigma[axis];
    if (sigma[axis] == 0)
      continue;
    taps[axis].resize(static_cast<size_t>(2 * radius[axis] + 1));
    (params.form == VOX_GAUSSIAN_ITK ? ref_bessel_gaussian_taps : ref_sampled_gaussian_taps)(
        sigma[axis], radius[axis], taps[axis].data());
  }
  params.boundary = edge.boundary;
  params.value = edge.value;
  Filter filter = Separable(taps, edge);
  filter.name = "Gaussian as " + filter.name;
  filter.make_plan = [=](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
    return vox_plan_gaussian(context, image, type, &params, plan);
  };
  return filter;
}

} // namespace

std::string Describe(Index index) {
  return std::to_string(index[0]) + "," + std::to_string(index[1]) + "," + std::to_string(index[2]);
}

Plan Filter::MakePlan(vox_context *context, const vox_view &image, vox_type output_type) const {
  vox_plan *plan = nullptr;
  if (make_plan(context, &image, output_type, &plan) != VOX_OK)
    throw std::runtime_error(name + ": " + vox_last_error());
  return {plan, vox_plan_destroy};
}

Filter Mean(Index radius, Edge edge) {
  return StatsFilter("mean", vox_plan_mean, radius, edge, VOX_STD_SAMPLE);
}

Filter Std(Index radius, Edge edge, vox_std_form form) {
  return StatsFilter("std", vox_plan_std, radius, edge, form);
}

Filter Stats(Index radius, Edge edge, vox_std_form form) {
  return StatsFilter("stats", vox_plan_stats, radius, edge, form);
}

Filter Gaussian(std::array<double, 3> sigma, Edge edge) {
  Index radius{};
  for (int axis = 0; axis < 3; ++axis)
    radius[axis] = static_cast<int64_t>(std::floor(4 * sigma[axis] + 0.5));
  return GaussianFilter(VOX_INIT(vox_gaussian_params), sigma, radius, edge);
}

Filter BesselGaussian(std::array<double, 3> sigma, Index radius, Edge edge) {
  auto params = VOX_INIT(vox_gaussian_params);
  params.form = VOX_GAUSSIAN_ITK;
  params.use_radius = 1;
  params.radius = Voxels(radius);
  return GaussianFilter(params, sigma, radius, edge);
}

Filter Separable(const Taps &taps, Edge edge) {
  Index width{};
  for (int axis = 0; axis < 3; ++axis)
    width[axis] = std::max<int64_t>(static_cast<int64_t>(taps[axis].size()), 1);
  return {"separable " + Describe(width) + Describe(edge), width,
          [=](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
            const vox_separable_params params = SeparableParams(taps, edge);
            return vox_plan_convolve_separable(context, image, type, &params, plan);
          },
          [=](const vox_view &image, Index at) {
            const vox_separable_params params = SeparableParams(taps, edge);
            return std::vector{ref_separable(&image, &params, at.data())};
          }};
}

Filter Median(Index radius, Edge edge) {
  auto params = VOX_INIT(vox_median_params);
  params.radius = Voxels(radius);
  params.boundary = edge.boundary;
  params.value = edge.value;
  return {
      "median radius " + Describe(radius) + Describe(edge),
      {2 * radius[0] + 1, 2 * radius[1] + 1, 2 * radius[2] + 1},
      [=](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
        return vox_plan_median(context, image, type, &params, plan);
      },
      [=](const vox_view &image, Index at) { return std::vector{ref_median(&image, &params, at.data())}; }};
}

Taps RandomTaps(Index count, unsigned seed) {
  std::mt19937 random(seed);
  Taps taps;
  for (int axis = 0; axis < 3; ++axis)
    for (int64_t i = 0; i < count[axis]; ++i)
      taps[axis].push_back(static_cast<double>(random() % 3000) / 1000 - 1.0005);
  return taps;
}
