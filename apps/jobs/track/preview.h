#ifndef VOXFILT_APPS_TRACK_PREVIEW_H
#define VOXFILT_APPS_TRACK_PREVIEW_H

#include "common/canvas.h"
#include "common/slice.h"
#include "shown.h"

namespace voxfilt {

// Displacements as arrows, or values as colours, over the reference, or over the three middle planes of a
// volume.
class TrackPreview {
public:
  // Keeps only the planes, at the picture's size. A point shows on a plane that is within its subset.
  TrackPreview(const vox_view &reference, const vox_track_params &params);

  Image DrawArrows(int64_t frame, const std::vector<vox_point> &points,
                   const std::vector<vox_motion> &motions) const;
  Image DrawColours(int64_t frame, const std::vector<vox_point> &points,
                    const std::vector<vox_motion> &motions, const ShownValues &shown) const;

  struct Plane : Cut {
    double reach;
    // Pixels per voxel, across and down.
    Spot zoom;
    Slice slice;
    // How much of each pixel the mask holds. Empty without one.
    Slice inside;

    bool Masks(size_t pixel) const { return !inside.values.empty() && inside.values[pixel] < 0.5F; }
  };

private:
  std::vector<Plane> planes_;
  vox_lengths radius_;
};

} // namespace voxfilt

#endif
