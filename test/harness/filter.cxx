#include "filter.h"

#include <cmath>
#include <list>
#include <random>
#include <stdexcept>

#include "neighbourhood.h"

namespace {

std::string DescribeEdge(Edge edge) {
  const char *name = edge.boundary ? vox_boundary_name(edge.boundary) : "default edge";
  return std::string(" ") + name + " " + std::to_string(edge.value);
}

std::string DescribeKernel(Index width, vox_method method, vox_shape shape, Edge edge) {
  return Describe(width) + " " + vox_method_name(method) + " " +
         (shape ? vox_shape_name(shape) : "default shape") + DescribeEdge(edge);
}

Index WidthOf(const Taps &taps) {
  Index width{};
  for (int axis = 0; axis < 3; ++axis)
    width[axis] = std::max<int64_t>(static_cast<int64_t>(taps[axis].size()), 1);
  return width;
}

vox_lengths Voxels(Index radius) {
  return {{static_cast<double>(radius[0]), static_cast<double>(radius[1]), static_cast<double>(radius[2])},
          VOX_UNITS_VOXELS};
}

// Parameters, with the memory that they point to.
template <typename Params>
struct Owning {
  Params params = VOX_INIT(Params);
  Taps taps;
  std::list<std::pair<Image, vox_view>> images;

  Owning(vox_shape shape, Edge edge) {
    params.shape = shape;
    params.boundary = edge.boundary;
    params.value = edge.value;
  }
  const vox_view *Keep(const Image &image) {
    auto &[copy, view] = images.emplace_back(image, vox_view{});
    view = copy.View();
    return &view;
  }
};

Filter NccFilter(const Image &pattern, vox_method method, vox_shape shape, Edge edge,
                 const Masking &masking) {
  const auto own = std::make_shared<Owning<vox_ncc_params>>(shape, edge);
  own->params.template_image = own->Keep(pattern);
  own->params.method = method;
  own->params.mask = masking.mask ? own->Keep(*masking.mask) : nullptr;
  own->params.template_mask = masking.template_mask ? own->Keep(*masking.template_mask) : nullptr;
  own->params.min_overlap = masking.least_fraction;
  own->params.min_overlap_voxels = masking.least_voxels;
  vox_ncc_params planned = own->params;
  if (masking.mask && masking.mask_is_input) {
    planned.mask = nullptr;
    planned.mask_type = masking.mask->Type();
    planned.max_overlap = masking.max_overlap;
  }
  return {"NCC " + DescribeKernel(pattern.Size(), method, shape, edge),
          pattern.Size(),
          [own, planned](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
            return vox_plan_ncc(context, image, type, &planned, plan);
          },
          [own](const vox_view &image) {
            return [own, image, least = ref_least_overlap(&image, &own->params)](Index at) {
              return std::vector{ref_ncc(&image, &own->params, least, at.data())};
            };
          },
          shape ? shape : VOX_SHAPE_VALID,
          method};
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

Index Filter::OutputSize(Index input) const {
  for (const Filter &step : steps)
    input = step.OutputSize(input);
  for (int axis = 0; axis < 3; ++axis)
    input[axis] = ref_output_extent(input[axis], width[axis], shape);
  return input;
}

Plan Filter::MakePlan(vox_context *context, const vox_view &image, vox_type output_type) const {
  vox_plan *plan = nullptr;
  if (make_plan(context, &image, output_type, &plan) != VOX_OK)
    throw std::runtime_error(name + ": " + vox_last_error());
  return {plan, vox_plan_destroy};
}

Filter Mean(Index radius, Edge edge) { return StatsOf(vox_plan_mean, {radius}, edge); }

Filter Std(Index radius, Edge edge, vox_std_form form) {
  return StatsOf(vox_plan_std, {radius}, edge, {}, form);
}

Filter Stats(Index radius, Edge edge, vox_std_form form) {
  return StatsOf(vox_plan_stats, {radius}, edge, {}, form);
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

Filter Separable(const Taps &taps, Edge edge, vox_shape shape, bool normalize) {
  const auto own = std::make_shared<Owning<vox_separable_params>>(shape, edge);
  own->taps = taps;
  for (int axis = 0; axis < 3; ++axis) {
    own->params.taps[axis] = own->taps[axis].data();
    own->params.count[axis] = static_cast<int64_t>(taps[axis].size());
  }
  own->params.normalize = normalize;
  return {"taps " + DescribeKernel(WidthOf(taps), VOX_METHOD_SEPARABLE, shape, edge),
          WidthOf(taps),
          [own](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
            return vox_plan_convolve_separable(context, image, type, &own->params, plan);
          },
          [own](const vox_view &image) {
            return [own, image](Index at) {
              return std::vector{ref_separable(&image, &own->params, at.data())};
            };
          },
          shape,
          VOX_METHOD_SEPARABLE};
}

Filter Median(Index radius, Edge edge) {
  auto params = VOX_INIT(vox_median_params);
  params.radius = Voxels(radius);
  params.boundary = edge.boundary;
  params.value = edge.value;
  return {"median radius " + Describe(radius) + DescribeEdge(edge),
          {2 * radius[0] + 1, 2 * radius[1] + 1, 2 * radius[2] + 1},
          [=](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
            return vox_plan_median(context, image, type, &params, plan);
          },
          [=](const vox_view &image) {
            return [=](Index at) { return std::vector{ref_median(&image, &params, at.data())}; };
          }};
}

Filter Convolution(const Image &kernel, vox_method method, vox_shape shape, Edge edge, bool normalize) {
  const auto own = std::make_shared<Owning<vox_convolve_params>>(shape, edge);
  own->params.kernel = own->Keep(kernel);
  own->params.method = method;
  own->params.normalize = normalize;
  return {"convolution " + DescribeKernel(kernel.Size(), method, shape, edge),
          kernel.Size(),
          [own](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
            return vox_plan_convolve(context, image, type, &own->params, plan);
          },
          [own](const vox_view &image) {
            return [own, image, largest = ref_largest_magnitude(&image, &own->params)](Index at) {
              return std::vector{ref_convolve(&image, &own->params, largest, at.data())};
            };
          },
          shape,
          method};
}

Filter Ncc(const Image &pattern, vox_method method, vox_shape shape, Edge edge) {
  return NccFilter(pattern, method, shape, edge, {});
}

Filter MaskedNcc(const Image &pattern, vox_method method, vox_shape shape, const Masking &masking) {
  Filter filter = NccFilter(pattern, method, shape, kDefaultEdge, masking);
  filter.name = "masked " + filter.name;
  return filter;
}

Filter Chain(const std::vector<Filter> &steps) {
  Filter chain{"chain", {1, 1, 1}, {}, {}, VOX_SHAPE_SAME, VOX_METHOD_AUTO, steps};
  for (const Filter &step : steps)
    chain.name += "; " + step.name;
  chain.make_plan = [steps](vox_context *context, const vox_view *first, vox_type type, vox_plan **plan) {
    std::vector<Plan> owned;
    std::vector<const vox_plan *> plans;
    vox_view image = *first;
    for (const Filter &step : steps) {
      owned.push_back(step.MakePlan(context, image, &step == &steps.back() ? type : VOX_TYPE_DEFAULT));
      plans.push_back(owned.back().get());
      auto info = VOX_INIT(vox_plan_info);
      vox_plan_get_info(plans.back(), &info);
      image.type = info.output_type;
      std::copy_n(info.output_extent, 3, image.extent);
    }
    return vox_plan_chain(plans.data(), static_cast<int32_t>(plans.size()), plan);
  };
  return chain;
}

Taps RandomTaps(Index count, unsigned seed) {
  std::mt19937 random(seed);
  Taps taps;
  for (int axis = 0; axis < 3; ++axis)
    for (int64_t i = 0; i < count[axis]; ++i)
      taps[axis].push_back(static_cast<double>(random() % 3000) / 1000 - 1.0005);
  return taps;
}

Image RandomKernel(Index size, unsigned seed, vox_method method) {
  return method == VOX_METHOD_SEPARABLE ? OuterProduct(RandomTaps(size, seed))
                                        : Image(VOX_FLOAT64, size).FillWithNoise(~seed, -1, 2);
}

Image OuterProduct(const Taps &taps, vox_type type) {
  Image kernel(type, WidthOf(taps));
  return kernel.Fill([&](Index at) {
    double product = 1;
    for (int axis = 0; axis < 3; ++axis)
      product *= taps[axis].empty() ? 1 : taps[axis][static_cast<size_t>(at[axis])];
    return product;
  });
}
