#ifndef VOXFILT_APPS_TRACK_SPACE_H
#define VOXFILT_APPS_TRACK_SPACE_H

#include "io/common/voxel_places.h"
#include "io/reader.h"

namespace voxfilt {

// Where results are given: in the reference's voxels, or in the millimetres of the displacement field.
class TrackSpace {
public:
  // Refuses millimetres for a reference that has no calibration.
  TrackSpace(const ImageReader &reference, const std::filesystem::path &name, bool millimetres);

  bool InMillimetres() const { return millimetres_; }
  // A single slice that has a place in space has three in millimetres.
  size_t Axes() const { return axes_; }
  double ShortestStep() const;

  Place Position(const vox_point &point) const;
  Place Displacement(const vox_motion &motion) const;
  // A row for each component of the displacement.
  std::array<Place, 3> Gradient(const vox_motion_details &details) const;
  Place Error(const vox_motion_details &details) const;

private:
  bool millimetres_;
  size_t image_axes_, axes_;
  VoxelPlaces places_;
  // The voxels that one unit along each axis of the space makes.
  std::array<Place, 3> per_unit_{};
};

} // namespace voxfilt

#endif
