#ifndef VOXFILT_APPS_SPOT_CHECK_H
#define VOXFILT_APPS_SPOT_CHECK_H

#include "reference.h"
#include "workload.h"

#include <functional>

namespace voxfilt {

// The reference's values at the corners, edges and faces of a workload's outputs, and at random voxels.
class SpotCheck {
public:
  SpotCheck(const Workload &workload, const Image &input, int threads);

  // Throws unless value_at(output, offset of the voxel) is right at every spot.
  void Verify(const std::function<float(size_t, size_t)> &value_at) const;

private:
  struct Spot {
    std::array<int64_t, 3> at;
    size_t offset;
    std::vector<ref_result> expected;
  };
  std::vector<Spot> spots_;
};

} // namespace voxfilt

#endif
