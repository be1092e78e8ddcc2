#include "spot_check.h"

#include "common/noise.h"
#include "parallel.h"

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

} // namespace

SpotCheck::SpotCheck(const Workload &workload, const Image &input, int threads)
    : output_type_(workload.OutputType()) {
  const bool gaussian = workload.family == Family::Gaussian;
  const auto box = workload.BoxParams<vox_stats_params>();
  const auto median = workload.BoxParams<vox_median_params>();
  vox_separable_params kernel = VOX_INIT(vox_separable_params);
  kernel.boundary = VOX_BOUNDARY_NEAREST;
  std::array<std::vector<double>, 3> taps;
  double window = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    const int64_t radius = std::llround(workload.length[axis] * (gaussian ? 4 : 1));
    kernel.count[axis] = 2 * radius + 1;
    window *= static_cast<double>(kernel.count[axis]);
    if (gaussian) {
      taps[axis].resize(static_cast<size_t>(kernel.count[axis]));
      ref_sampled_gaussian_taps(workload.length[axis], radius, taps[axis].data());
      kernel.taps[axis] = taps[axis].data();
    }
  }

  spots_.resize(std::clamp(static_cast<size_t>(reads_per_thread * threads / window), landmarks, most_spots));
  const vox_view view = input.Volume(0);
  InParallel(spots_.size(), threads, [&](size_t first, size_t end) {
    for (size_t index = first; index < end; ++index) {
      Spot &spot = spots_[index];
      spot.at = Position(index, workload.image);
      spot.offset =
          static_cast<size_t>(spot.at[0] + spot.at[1] * view.stride[1] + spot.at[2] * view.stride[2]);
      if (gaussian) {
        spot.expected = {ref_separable(&view, &kernel, spot.at.data())};
      } else if (workload.family == Family::Median) {
        spot.expected = {ref_median(&view, &median, spot.at.data())};
      } else {
        spot.expected.resize(2);
        ref_stats(&view, &box, spot.at.data(), &spot.expected.front(), &spot.expected.back());
      }
    }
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
