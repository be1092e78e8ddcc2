#include "workload.h"

#include "common/noise.h"
#include "io/common/workers.h"

namespace voxfilt {

ImageHeader Workload::Output() const {
  std::vector<int64_t> size = image.Sizes();
  for (size_t axis = 0; family == Family::Ncc && axis < size.size(); ++axis)
    size[axis] -= kernel->Header().Size(axis) - 1;
  return ImageHeader::Plain(family == Family::Rank ? image.type : VOX_FLOAT32, size);
}

vox_counting Workload::Counting() const {
  vox_counting counting{};
  counting.mask_type = is_masked ? VOX_UINT8 : VOX_TYPE_DEFAULT;
  return counting;
}

vox_gaussian_params Workload::GaussianParams() const {
  auto params = VOX_INIT(vox_gaussian_params);
  std::copy(length.begin(), length.end(), params.sigma.along);
  params.counting = Counting();
  return params;
}

vox_similarity_params Workload::SimilarityParams() const {
  auto params = VOX_INIT(vox_similarity_params);
  std::copy(length.begin(), length.end(), params.radius.along);
  params.data_range = family != Family::Ssim ? 0 : image.type == VOX_UINT8 ? 256 : 4096;
  params.counting = Counting();
  return params;
}

vox_stats_params Workload::StatsParams() const {
  auto params = VOX_INIT(vox_stats_params);
  std::copy(length.begin(), length.end(), params.radius.along);
  params.window = window;
  params.counting = Counting();
  return params;
}

vox_rank_params Workload::RankParams() const {
  auto params = VOX_INIT(vox_rank_params);
  std::copy(length.begin(), length.end(), params.radius.along);
  params.filter = VOX_RANK_PERCENTILE;
  params.percent = percent;
  params.window = window;
  params.counting = Counting();
  return params;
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
  return {step(Family::Rank, chain_median_radius, image.type),
          step(Family::Gaussian, chain_sigma, image.type),
          step(Family::Statistics, chain_std_radius, VOX_FLOAT32)};
}

Plan Workload::MakePlan(vox_context *context) const {
  const auto plan = [&](auto *planner, const auto &params) {
    return voxfilt::MakePlan(planner, context, image.VolumeLayout(), VOX_TYPE_DEFAULT, params);
  };
  switch (family) {
  case Family::Statistics: return plan(vox_plan_stats, StatsParams());
  case Family::Mean: return plan(vox_plan_mean, StatsParams());
  case Family::Rank: return plan(vox_plan_rank, RankParams());
  case Family::Convolution: return plan(vox_plan_convolve, ConvolveParams(kernel->Volume(0)));
  case Family::Ncc: return plan(vox_plan_ncc, NccParams(kernel->Volume(0)));
  case Family::Chain: {
    const auto [median, gaussian, statistics] = Steps();
    const std::array<Plan, 3> steps = {median.MakePlan(context), gaussian.MakePlan(context),
                                       voxfilt::MakePlan(vox_plan_std, context,
                                                         statistics.image.VolumeLayout(), VOX_TYPE_DEFAULT,
                                                         statistics.StatsParams())};
    return ChainPlans({steps[0].get(), steps[1].get(), steps[2].get()});
  }
  case Family::Gradient: return plan(vox_plan_gradient_magnitude, GaussianParams());
  case Family::Laplace: return plan(vox_plan_laplace, GaussianParams());
  case Family::LocalNcc: return plan(vox_plan_local_ncc, SimilarityParams());
  case Family::Ssim: return plan(vox_plan_ssim, SimilarityParams());
  case Family::Gaussian: break;
  }
  return plan(vox_plan_gaussian, GaussianParams());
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

Image MakeLikeness(const Image &noise, int threads) {
  Image likeness = MakeNoise(noise.Header(), threads, 2);
  VisitWorkloadType(noise.Header().type, [&](auto zero) {
    using Pixel = decltype(zero);
    auto *const values = static_cast<Pixel *>(likeness.Volume(0).data);
    std::transform(values, values + noise.Header().ValueCount(),
                   static_cast<const Pixel *>(noise.Volume(0).data), values,
                   [](Pixel a, Pixel b) { return static_cast<Pixel>((a + b) / 2); });
  });
  return likeness;
}

Image MakeBlobs(const ImageHeader &header, vox_context *context) {
  const bool is_volume = header.Size(2) > 1;
  const Workload blur{
      "", Family::Gaussian, ImageHeader::Plain(VOX_UINT8, header.Sizes()), {4, 4, is_volume ? 4.0 : 0.0}};
  const Image noise = MakeNoise(blur.image, CpuOf(context).threads), smooth(blur.Output());
  const vox_view input = noise.Volume(0), output = smooth.Volume(0), *const outputs = &output;
  Check(vox_run(blur.MakePlan(context).get(), &input, &outputs, 1, nullptr, nullptr));
  // The smoothed noise's mean and one standard deviation.
  const float level = is_volume ? 128.9F : 132.7F;
  Image blobs(header);
  VisitType(header.type, [&](auto zero) {
    const auto *const values = static_cast<const float *>(output.data);
    std::transform(values, values + header.ValueCount(), static_cast<decltype(zero) *>(blobs.Volume(0).data),
                   [level](float value) { return static_cast<decltype(zero)>(value > level); });
  });
  return blobs;
}

Image MakeEllipsoid(const std::vector<int64_t> &size) {
  Image mask(ImageHeader::Plain(VOX_UINT8, size));
  const auto squared = [&](size_t axis, int64_t index) {
    const double half = static_cast<double>(size[axis] - 1) / 2,
                 offset = half > 0 ? static_cast<double>(index) / half - 1 : 0;
    return offset * offset;
  };
  auto *value = static_cast<uint8_t *>(mask.Volume(0).data);
  for (int64_t z = 0; z < size[2]; ++z)
    for (int64_t y = 0; y < size[1]; ++y)
      for (int64_t x = 0; x < size[0]; ++x)
        *value++ = squared(0, x) + squared(1, y) + squared(2, z) <= 1 ? 1 : 0;
  return mask;
}

} // namespace voxfilt
