#include "tracking_workload.h"

#include <cmath>

namespace voxfilt {
namespace {

double SearchAlong(const vox_track_params &params, size_t axis) {
  return (params.method == VOX_TRACK_CPCORR ? params.radius : params.search).along[axis];
}

} // namespace

TrackingWorkload::TrackingWorkload(std::string its_name, ImageHeader its_image,
                                   const vox_track_params &unresolved, int64_t count)
    : name(std::move(its_name)), image(std::move(its_image)) {
  const vox_view layout = image.VolumeLayout();
  Explained(name, [&] { Check(vox_track_resolve(&layout, &unresolved, &params)); });
  if (count > VOX_MAX_POINTS)
    throw UsageError(Text(name, ": the points are past the limit of ", VOX_MAX_POINTS));

  const size_t axes = image.Size(2) > 1 ? 3 : 2;
  std::array<int64_t, 3> margin{}, room{}, along = {1, 1, 1};
  for (size_t axis = 0; axis < axes; ++axis) {
    if (SearchAlong(params, axis) < 2)
      throw UsageError(name + ": the speckle's motion needs a search of 2 voxels or more");
    margin[axis] = std::llround(params.radius.along[axis] + SearchAlong(params, axis)) + 1;
    room[axis] = image.Size(axis) - 2 * margin[axis];
    if (room[axis] < 1)
      throw UsageError(name + ": a point's search is larger than the image");
  }
  // The axis whose points are furthest apart gets another, until there are enough.
  while (along[0] * along[1] * along[2] < count) {
    size_t sparsest = 0;
    for (size_t axis = 1; axis < axes; ++axis)
      if (room[axis] * along[sparsest] > room[sparsest] * along[axis])
        sparsest = axis;
    ++along[sparsest];
  }

  points.resize(static_cast<size_t>(count));
  for (int64_t index = 0; index < count; ++index) {
    int64_t digits = index;
    for (size_t axis = 0; axis < axes; digits /= along[axis++]) {
      const int64_t voxel = margin[axis] + (2 * (digits % along[axis]) + 1) * room[axis] / (2 * along[axis]);
      points[static_cast<size_t>(index)].position[axis] = static_cast<double>(voxel);
    }
  }
}

SpecklePair TrackingWorkload::MakeImages(int threads) const {
  std::array<double, 3> shift = {0.41, -0.27, image.Size(2) > 1 ? 0.19 : 0};
  for (size_t axis = 0; axis < 3; ++axis)
    shift[axis] *= SearchAlong(params, axis) - 2;
  return MakeSpecklePair(image, shift, threads);
}

} // namespace voxfilt
