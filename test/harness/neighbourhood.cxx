#include "neighbourhood.h"

#include <cmath>

namespace {

// Parameters, with the memory that they point to.
template <typename Params>
struct Held {
  Params params;
  Window window;
  Counting counting;
  vox_view footprint{}, mask{};

  Held(const Params &given, Window its_window, Edge edge, Counting its_counting)
      : params(given), window(std::move(its_window)), counting(std::move(its_counting)) {
    params.boundary = edge.boundary;
    params.value = edge.value;
    params.counting = counting.rules;
    if (counting.mask) {
      mask = counting.mask->View();
      params.counting.mask_type = mask.type;
    }
  }
  Held(const Held &) = delete;

  const vox_view *Mask() const { return counting.mask ? &mask : nullptr; }

  // Returns its width.
  Index TakeWindow() {
    params.window = window.form;
    std::copy(window.radius.begin(), window.radius.end(), params.radius.along);
    if (window.footprint) {
      footprint = window.footprint->View();
      params.footprint = &footprint;
      return window.footprint->Size();
    }
    return {2 * window.radius[0] + 1, 2 * window.radius[1] + 1, 2 * window.radius[2] + 1};
  }

  std::string Name(const std::string &filter, Index width) const {
    return filter +
           (window.footprint ? " footprint "
            : window.form    ? " ball "
                             : " box ") +
           Describe(width) + " " + (params.boundary ? vox_boundary_name(params.boundary) : "default edge") +
           (counting.mask ? std::string(" mask ") + vox_type_name(mask.type) : "") + " nan " +
           std::to_string(params.counting.nan) + " padding " + std::to_string(params.counting.has_padding) +
           " outside " + std::to_string(params.counting.outside);
  }
};

} // namespace

Filter Rank(vox_rank_params params, const Window &window, Edge edge, const Counting &counting) {
  const auto own = std::make_shared<Held<vox_rank_params>>(params, window, edge, counting);
  Index width = own->TakeWindow();
  const std::string name = own->Name(
      "rank filter " + std::to_string(params.filter) + " at " + std::to_string(params.percent), width);
  // The width tells what the reference costs.
  for (int64_t &length : width)
    length *= params.filter == VOX_RANK_OPEN || params.filter == VOX_RANK_CLOSE ? length : 1;
  return {name, width,
          [own](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
            return vox_plan_rank(context, image, type, &own->params, plan);
          },
          [own](const vox_view &image) {
            return [own, image](Index at) {
              return std::vector{ref_rank(&image, own->Mask(), &own->params, at.data())};
            };
          }};
}

Filter Rank(vox_rank_filter filter, const Window &window, Edge edge, const Counting &counting) {
  auto params = VOX_INIT(vox_rank_params);
  params.filter = filter;
  return Rank(params, window, edge, counting);
}

Filter Percentile(double percent, const Window &window, Edge edge, const Counting &counting) {
  auto params = VOX_INIT(vox_rank_params);
  params.filter = VOX_RANK_PERCENTILE;
  params.percent = percent;
  return Rank(params, window, edge, counting);
}

Filter StatsOf(decltype(&vox_plan_stats) planner, const Window &window, Edge edge, const Counting &counting,
               vox_std_form form) {
  const auto own =
      std::make_shared<Held<vox_stats_params>>(VOX_INIT(vox_stats_params), window, edge, counting);
  own->params.std_form = form;
  const Index width = own->TakeWindow();
  return {own->Name(planner == vox_plan_mean  ? "mean"
                    : planner == vox_plan_std ? "std"
                                              : "stats",
                    width),
          width,
          [=](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
            return planner(context, image, type, &own->params, plan);
          },
          [=](const vox_view &image) {
            return [=](Index at) {
              std::vector<ref_result> both(2);
              ref_masked_stats(&image, own->Mask(), &own->params, at.data(), &both.front(), &both.back());
              if (planner != vox_plan_stats)
                both.erase(both.begin() + (planner == vox_plan_mean));
              return both;
            };
          }};
}

Filter GaussianOf(std::array<double, 3> sigma, Edge edge, const Counting &counting) {
  const auto own =
      std::make_shared<Held<vox_gaussian_params>>(VOX_INIT(vox_gaussian_params), Window{}, edge, counting);
  Taps taps;
  Index width{};
  for (int axis = 0; axis < 3; ++axis) {
    own->params.sigma.along[axis] = sigma[axis];
    width[axis] = 2 * std::llround(4 * sigma[axis]) + 1;
    taps[axis].resize(static_cast<size_t>(width[axis]));
    ref_sampled_gaussian_taps(sigma[axis], width[axis] / 2, taps[axis].data());
  }
  return {own->Name("Gaussian", width), width,
          [own](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
            return vox_plan_gaussian(context, image, type, &own->params, plan);
          },
          [=](const vox_view &image) {
            return [=](Index at) {
              auto params = VOX_INIT(vox_separable_params);
              params.boundary = edge.boundary;
              params.value = edge.value;
              for (int axis = 0; axis < 3; ++axis) {
                params.taps[axis] = taps[axis].data();
                params.count[axis] = width[axis];
              }
              return std::vector{
                  ref_weighted_mean(&image, own->Mask(), &params, &own->params.counting, at.data())};
            };
          }};
}
