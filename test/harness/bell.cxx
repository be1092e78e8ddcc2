#include "bell.h"

#include <cmath>

#include <gtest/gtest.h>

vox_gaussian_params BellParams(vox_gaussian_form form, AxisNumbers sigma, Index order, Edge edge) {
  auto params = VOX_INIT(vox_gaussian_params);
  params.form = form;
  params.boundary = edge.boundary;
  params.value = edge.value;
  std::copy(sigma.begin(), sigma.end(), params.sigma.along);
  std::copy(order.begin(), order.end(), params.order);
  return params;
}

Filter Bell(ref_gaussian_kind kind, const vox_gaussian_params &params, AxisNumbers spacing) {
  const auto spaced = [spacing](vox_view image) {
    std::copy(spacing.begin(), spacing.end(), image.spacing);
    return image;
  };
  const bool is_recursive = params.form == VOX_GAUSSIAN_RECURSIVE;
  Index width = {1, 1, 1};
  for (int axis = 0; axis < 3 && !is_recursive; ++axis)
    width[axis] = 3 + 2 * std::llround(4 * params.sigma.along[axis] / spacing[axis]);
  return {std::array{"Gaussian", "gradient", "Laplacian"}.at(kind) + std::string(" of sigma ") +
              testing::PrintToString(params.sigma.along) + " and order " +
              testing::PrintToString(params.order) + ", " + vox_boundary_name(params.boundary),
          width,
          [=](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
            const vox_view format = spaced(*image);
            return std::array{vox_plan_gaussian, vox_plan_gradient_magnitude, vox_plan_laplace}.at(kind)(
                context, &format, type, &params, plan);
          },
          [=](const vox_view &given) -> Expected {
            const vox_view image = spaced(given);
            const int64_t *extent = image.extent;
            if (!is_recursive)
              return [=](Index at) {
                return std::vector{ref_sampled_gaussian(&image, &params, kind, at.data())};
              };
            std::vector<ref_result> all(static_cast<size_t>(extent[0] * extent[1] * extent[2]));
            ref_recursive_gaussian(&image, &params, kind, all.data());
            return [all, row = extent[0], rows = extent[1]](Index at) {
              return std::vector{all.at(static_cast<size_t>(at[0] + row * (at[1] + rows * at[2])))};
            };
          }};
}
