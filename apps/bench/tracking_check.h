#ifndef VOXFILT_APPS_TRACKING_CHECK_H
#define VOXFILT_APPS_TRACKING_CHECK_H

#include "tracking_workload.h"

namespace voxfilt {

// The reference's motions for a workload's first and last point, and for random ones.
class TrackingCheck {
public:
  TrackingCheck(const TrackingWorkload &workload, const SpecklePair &images, int threads);

  // Throws unless every point is ok, and the sampled ones are right.
  void Verify(const std::vector<vox_motion> &motions) const;

private:
  struct Sample {
    size_t point;
    vox_motion expected;
  };
  double tolerance_;
  std::vector<Sample> samples_;
};

} // namespace voxfilt

#endif
