#include "spot_check.h"

#include "common/noise.h"
#include "io/common/workers.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace voxfilt {
namespace {

// The first, middle and last voxel of each axis, combined.
constexpr size_t landmarks = 27;
constexpr size_t most_spots = 1000;
// The reference reads about this many voxels in a quarter of a second.
constexpr double reads_per_thread = 5e6;

std::array<int64_t, 3> Position(size_t spot, const ImageHeader &image) {
  std::array<int64_t, 3> at{};
  size_t digits = spot;
  for (size_t axis = 0; axis < 3; ++axis, digits /= 3) {
    const int64_t size = image.Size(axis);
    at[axis] = spot < landmarks ? (size - 1) * static_cast<int64_t>(digits % 3) / 2
                                : NoiseAt(3 * spot + axis) % size;
  }
  return at;
}

// What the outputs should hold at a voxel, and how many voxels it reads to say so.
struct Reference {
  double reads;
  std::function<std::vector<ref_result>(const int64_t *at)> expected;
};

Reference GaussianReference(const Workload &workload, const vox_view &image, const vox_view *mask) {
  std::array<std::vector<double>, 3> taps;
  for (size_t axis = 0; axis < 3; ++axis) {
    const int64_t radius = std::llround(4 * workload.length[axis]);
    taps[axis].resize(static_cast<size_t>(2 * radius + 1));
    ref_sampled_gaussian_taps(workload.length[axis], radius, taps[axis].data());
  }
  return {static_cast<double>(taps[0].size() * taps[1].size() * taps[2].size()), [=](const int64_t *at) {
            auto params = VOX_INIT(vox_separable_params);
            params.boundary = VOX_BOUNDARY_NEAREST;
            for (size_t axis = 0; axis < 3; ++axis) {
              params.taps[axis] = taps[axis].data();
              params.count[axis] = static_cast<int64_t>(taps[axis].size());
            }
            const vox_counting counting{};
            return std::vector{ref_weighted_mean(&image, mask, &params, &counting, at)};
          }};
}

Reference DerivativeReference(const Workload &workload, const vox_view &image) {
  const auto [x, y, z] = workload.length;
  return {3 * (8 * x + 1) * (8 * y + 1) * (8 * z + 1), [&workload, image](const int64_t *at) {
            const vox_gaussian_params params = workload.GaussianParams();
            return std::vector{ref_sampled_gaussian(
                &image, &params, workload.family == Family::Gradient ? REF_GRADIENT : REF_LAPLACE, at)};
          }};
}

Reference PairReference(const Workload &workload, const vox_view &image, const vox_view &other,
                        const vox_view *mask) {
  const auto [x, y, z] = workload.length;
  return {4 * (2 * x + 1) * (2 * y + 1) * (2 * z + 1), [&workload, image, other, mask](const int64_t *at) {
            const vox_similarity_params params = workload.SimilarityParams();
            return std::vector{ref_similarity(&image, &other, mask, &params, at)};
          }};
}

Reference WindowReference(const Workload &workload, const vox_view &image, const vox_view *mask) {
  const auto [x, y, z] = workload.length;
  return {(2 * x + 1) * (2 * y + 1) * (2 * z + 1), [&workload, image, mask](const int64_t *at) {
            if (workload.family == Family::Rank) {
              const vox_rank_params params = workload.RankParams();
              return std::vector{ref_rank(&image, mask, &params, at)};
            }
            const vox_stats_params params = workload.StatsParams();
            std::vector<ref_result> both(2);
            ref_masked_stats(&image, mask, &params, at, &both.front(), &both.back());
            both.resize(workload.family == Family::Mean ? 1 : 2);
            return both;
          }};
}

Reference KernelReference(const Workload &workload, const vox_view &image) {
  const vox_view kernel = workload.kernel->Volume(0);
  const auto reads = static_cast<double>(workload.kernel->Header().ValueCount());
  if (workload.family == Family::Ncc)
    return {reads, [&workload, image, kernel](const int64_t *at) {
              const vox_ncc_params params = workload.NccParams(kernel);
              return std::vector{ref_ncc(&image, &params, 0, at)};
            }};
  const vox_convolve_params edges = workload.ConvolveParams(kernel);
  return {reads,
          [&workload, image, kernel, largest = ref_largest_magnitude(&image, &edges)](const int64_t *at) {
            const vox_convolve_params params = workload.ConvolveParams(kernel);
            return std::vector{ref_convolve(&image, &params, largest, at)};
          }};
}

Reference ReferenceFor(const Workload &workload, const vox_view &image, const vox_view *mask = nullptr);

// Works each step out on just the box that the next one reads.
Reference ChainReference(const Workload &workload, const vox_view &image) {
  constexpr auto last_reach = static_cast<int64_t>(chain_std_radius);
  constexpr auto reach = static_cast<int64_t>(4 * chain_sigma) + last_reach;
  return {5e5, [steps = workload.Steps(), image](const int64_t *at) {
            const auto around = [](const vox_view &whole, const std::array<int64_t, 3> &centre,
                                   int64_t radius) {
              vox_box box{};
              for (size_t axis = 0; axis < 3; ++axis) {
                box.start[axis] = std::max<int64_t>(centre[axis] - radius, 0);
                box.size[axis] = std::min(centre[axis] + radius + 1, whole.extent[axis]) - box.start[axis];
              }
              return box;
            };
            std::array<int64_t, 3> centre = {at[0], at[1], at[2]};
            std::array<std::vector<double>, 2> values;
            vox_view input = image;
            double inherited = 0;
            for (size_t step = 0; step < 2; ++step) {
              const vox_box box = around(input, centre, step == 0 ? reach : last_reach);
              const Reference reference = ReferenceFor(steps[step], input);
              for (int64_t i = 0; i < box.size[0] * box.size[1] * box.size[2]; ++i) {
                const int64_t voxel[] = {box.start[0] + i % box.size[0],
                                         box.start[1] + i / box.size[0] % box.size[1],
                                         box.start[2] + i / box.size[0] / box.size[1]};
                const ref_result result = reference.expected(voxel).front();
                values[step].push_back(result.value);
                inherited = std::max(inherited, result.tolerance);
              }
              input = vox_dense_view(values[step].data(), VOX_FLOAT64, box.size[0], box.size[1], box.size[2]);
              for (size_t axis = 0; axis < 3; ++axis)
                centre[axis] -= box.start[axis];
            }
            // An error in each sample moves a sample std by little more than itself.
            ref_result result = ReferenceFor(steps[2], input).expected(centre.data()).back();
            result.tolerance += 1.1 * inherited;
            return std::vector{result};
          }};
}

Reference ReferenceFor(const Workload &workload, const vox_view &image, const vox_view *mask) {
  if (workload.family == Family::Chain)
    return ChainReference(workload, image);
  if (workload.IsDerivative())
    return DerivativeReference(workload, image);
  if (workload.kernel)
    return KernelReference(workload, image);
  return workload.family == Family::Gaussian ? GaussianReference(workload, image, mask)
                                             : WindowReference(workload, image, mask);
}

} // namespace

SpotCheck::SpotCheck(const Workload &workload, const Image &input, const Image *other, const Image *mask,
                     int threads)
    : output_type_(workload.Output().type) {
  const vox_view mask_view = mask != nullptr ? mask->Volume(0) : vox_view{};
  const vox_view *const in_mask = mask != nullptr ? &mask_view : nullptr;
  const Reference reference = other != nullptr
                                  ? PairReference(workload, input.Volume(0), other->Volume(0), in_mask)
                                  : ReferenceFor(workload, input.Volume(0), in_mask);
  const ImageHeader output = workload.Output();
  spots_.resize(
      std::clamp(static_cast<size_t>(reads_per_thread * threads / reference.reads), landmarks, most_spots));
  Workers{threads}.ForEach(spots_.size(), [&](size_t index) {
    Spot &spot = spots_[index];
    spot.at = Position(index, output);
    spot.offset =
        static_cast<size_t>(spot.at[0] + output.Size(0) * (spot.at[1] + output.Size(1) * spot.at[2]));
    spot.expected = reference.expected(spot.at.data());
  });
}

void SpotCheck::Verify(const std::vector<const void *> &outputs, const Fetch &fetch) const {
  for (const Spot &spot : spots_)
    for (size_t output = 0; output < spot.expected.size(); ++output) {
      const ref_result &expected = spot.expected[output];
      double actual = 0;
      VisitType(output_type_, [&](auto value) {
        fetch(&value, static_cast<const decltype(value) *>(outputs.at(output)) + spot.offset, sizeof value);
        actual = static_cast<double>(value);
      });
      if (ref_accepts(expected, output_type_, actual) == 0)
        throw std::runtime_error(Text(std::setprecision(9), "wrong result: output ", output, " is ", actual,
                                      " at ", Join(spot.at, ","), ", and the reference gives ",
                                      expected.value, " within ", expected.tolerance));
    }
}

} // namespace voxfilt
