#include "tracking_check.h"

#include "common/noise.h"
#include "io/common/workers.h"
#include "track_reference.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace voxfilt {
namespace {

constexpr double displacement_tolerance = 1e-3, score_tolerance = 1e-5;
constexpr size_t fewest_samples = 8, most_samples = 200;
// The reference takes a fraction of a second for this many products.
constexpr double products_per_thread = 2e7;

size_t CountSamples(const TrackingWorkload &workload, int threads) {
  double products = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    const double radius = workload.params.radius.along[axis];
    const double reach =
        workload.params.method == VOX_TRACK_CPCORR ? 3 * radius : workload.params.search.along[axis];
    products *= (2 * radius + 1) * (2 * reach + 1);
  }
  const auto affordable = static_cast<size_t>(products_per_thread * threads / products);
  return std::min(std::clamp(affordable, fewest_samples, most_samples), workload.points.size());
}

std::string DescribeMotion(const vox_motion &motion) {
  const auto [x, y, z] = motion.displacement;
  return Text(std::setprecision(9), x, ",", y, ",", z, " with the score ", motion.score);
}

} // namespace

TrackingCheck::TrackingCheck(const TrackingWorkload &workload, const SpecklePair &images, int threads)
    : tolerance_(displacement_tolerance +
                 (workload.params.method == VOX_TRACK_CPCORR ? workload.params.round_step : 0)),
      samples_(CountSamples(workload, threads)) {
  const vox_view reference = images.reference.Volume(0), frame = images.frame.Volume(0);
  const size_t count = workload.points.size();
  Workers{threads}.ForEach(samples_.size(), [&](size_t index) {
    const size_t point = index < 2 ? index * (count - 1) : NoiseAt(index) % count;
    samples_[index] = {point, ref_track(&reference, &frame, &workload.points[point], &workload.params)};
  });
}

void TrackingCheck::Verify(const std::vector<vox_motion> &motions) const {
  for (size_t point = 0; point < motions.size(); ++point)
    if (motions[point].status != VOX_POINT_OK)
      throw std::runtime_error(Text("point ", point, " is ", vox_point_status_name(motions[point].status),
                                    ", and only a run that finds every point is timed"));
  for (const auto &[point, expected] : samples_) {
    const vox_motion &actual = motions.at(point);
    bool right = std::abs(actual.score - expected.score) <= score_tolerance;
    for (size_t axis = 0; axis < 3; ++axis)
      right &= std::abs(actual.displacement[axis] - expected.displacement[axis]) <= tolerance_;
    if (!right)
      throw std::runtime_error(Text("wrong result: point ", point, " moves by ", DescribeMotion(actual),
                                    ", and the reference gives ", DescribeMotion(expected)));
  }
}

} // namespace voxfilt
