#ifndef VOXFILT_APPS_SPOT_CHECK_H
#define VOXFILT_APPS_SPOT_CHECK_H

#include "reference.h"
#include "workload.h"

#include <functional>

namespace voxfilt {

// The reference's values at the corners, edges and faces of a workload's outputs, and at random voxels.
class SpotCheck {
public:
  SpotCheck(const Workload &workload, const Image &input, const Image *other, const Image *mask, int threads);

  // Copies a voxel of an output, which may lie in GPU memory.
  using Fetch = std::function<void(void *to, const void *from, size_t bytes)>;
  // Throws unless the dense outputs are right at every spot.
  void Verify(const std::vector<const void *> &outputs, const Fetch &fetch) const;

private:
  struct Spot {
    std::array<int64_t, 3> at;
    size_t offset;
    std::vector<ref_result> expected;
  };
  vox_type output_type_;
  std::vector<Spot> spots_;
};

} // namespace voxfilt

#endif
