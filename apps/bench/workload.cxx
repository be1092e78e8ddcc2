#include "workload.h"

#include "common/noise.h"
#include "io/common/workers.h"

namespace voxfilt {

ImageHeader Workload::Output() const {
  std::vector<int64_t> size = image.Sizes();
  for (size_t axis = 0; family == Family::Ncc && axis < size.size(); ++axis)
    size[axis] -= kernel->Header().Size(axis) - 1;
  return ImageHeader::Plain(family == Family::Median ? image.type : VOX_FLOAT32, size);
}

vox_convolve_params Workload::ConvolveParams(const vox_view &view) const {
  auto params = VOX_INIT(vox_convolve_params);
  params.kernel = &view;
  params.method = method;
  return params;
}

vox_ncc_params Workload::NccParams(const vox_view &view) const {
  auto params = VOX_INIT(vox_ncc_params);
  params.template_image = &view;
  params.method = method;
  return params;
}

std::array<Workload, 3> Workload::Steps() const {
  const auto step = [&](Family which, double scale, vox_type type) {
    return Workload{name,
                    which,
                    ImageHeader::Plain(type, image.Sizes()),
                    {length[0] * scale, length[1] * scale, length[2] * scale}};
  };
  return {step(Family::Median, chain_median_radius, image.type),
          step(Family::Gaussian, chain_sigma, image.type),
          step(Family::Statistics, chain_std_radius, VOX_FLOAT32)};
}

Plan Workload::MakePlan(vox_context *context) const {
  const auto plan = [&](auto *planner, const auto &params) {
    return voxfilt::MakePlan(planner, context, image.VolumeLayout(), VOX_TYPE_DEFAULT, params);
  };
  switch (family) {
  case Family::Statistics: return plan(vox_plan_stats, BoxParams<vox_stats_params>());
  case Family::Median: return plan(vox_plan_median, BoxParams<vox_median_params>());
  case Family::Convolution: return plan(vox_plan_convolve, ConvolveParams(kernel->Volume(0)));
  case Family::Ncc: return plan(vox_plan_ncc, NccParams(kernel->Volume(0)));
  case Family::Chain: {
    const auto [median, gaussian, statistics] = Steps();
    const std::array<Plan, 3> steps = {median.MakePlan(context), gaussian.MakePlan(context),
                                       voxfilt::MakePlan(vox_plan_std, context,
                                                         statistics.image.VolumeLayout(), VOX_TYPE_DEFAULT,
                                                         statistics.BoxParams<vox_stats_params>())};
    return ChainPlans({steps[0].get(), steps[1].get(), steps[2].get()});
  }
  case Family::Gaussian: break;
  }
  auto params = VOX_INIT(vox_gaussian_params);
  std::copy(length.begin(), length.end(), params.sigma.along);
  return plan(vox_plan_gaussian, params);
}

Image MakeNoise(const ImageHeader &header, int threads, uint64_t seed) {
  Image image(header);
  VisitType(header.type, [&](auto zero) {
    using Pixel = decltype(zero);
    auto *const values = static_cast<Pixel *>(image.Volume(0).data);
    Workers{threads}.ForRanges(
        header.ValueCount(), size_t{1} << 20, [values, seed](size_t first, size_t end) {
          for (size_t index = first; index < end; ++index)
            values[index] =
                static_cast<Pixel>(NoiseAt((seed << 60) + index) * (sizeof(Pixel) == 1 ? 0x1p-24 : 0x1p-20));
        });
  });
  return image;
}

} // namespace voxfilt
