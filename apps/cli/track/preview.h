#ifndef VOXFILT_APPS_TRACK_PREVIEW_H
#define VOXFILT_APPS_TRACK_PREVIEW_H

#include "common/canvas.h"
#include "common/slice.h"

namespace voxfilt {

// Displacements as arrows over the reference, or over the three middle planes of a volume.
class TrackPreview {
public:
  // Keeps only the planes, at the picture's size. A point shows on a plane that is within `radius` of it.
  TrackPreview(const vox_view &reference, const vox_lengths &radius);

  Image Draw(int64_t frame, const std::vector<vox_point> &points,
             const std::vector<vox_motion> &motions) const;

  struct Plane : Cut {
    double reach;
    // Pixels per voxel, across and down.
    Spot zoom;
    Slice slice;
  };

private:
  std::vector<Plane> planes_;
};

} // namespace voxfilt

#endif
