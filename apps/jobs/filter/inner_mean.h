// The mean of a map of similarities, as scikit-image takes it: without the voxels whose windows pass an edge.
#ifndef VOXFILT_APPS_INNER_MEAN_H
#define VOXFILT_APPS_INNER_MEAN_H

#include "missing.h"

namespace voxfilt {

class InnerMean {
public:
  // Adds the box that `map` holds, less the voxels outside `mask`, which may be null, and those that are
  // padding or NaN in any of `sources`. An axis that no window fits in is taken whole.
  void Add(const vox_view &map, const int64_t (&radius)[3], const vox_view *mask,
           const std::vector<PaddingPlaces> &sources);
  // NaN if no voxel counted.
  double Value() const;

private:
  double sum_ = 0;
  int64_t count_ = 0;
};

} // namespace voxfilt

#endif
