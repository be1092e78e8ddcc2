#include "space.h"

#include "io/common/errors.h"
#include "parameters.h"

#include <cmath>

namespace voxfilt {
namespace {

// In 2D, the library leaves z open.
Place AsPlace(const double (&voxels)[3], size_t axes) {
  return {voxels[0], voxels[1], axes == 3 ? voxels[2] : 0};
}

double LengthOf(const Place &vector) { return std::hypot(vector[0], vector[1], vector[2]); }

} // namespace

TrackSpace::TrackSpace(const ImageReader &reference, const std::filesystem::path &name, bool millimetres)
    : millimetres_(millimetres), image_axes_(TrackedAxes(reference.Header())), axes_(image_axes_) {
  if (millimetres) {
    const ImageHeader &header = reference.Header();
    if (const std::string doubt = reference.CalibrationDoubt(); !doubt.empty())
      throw UsageError(Text("--units mm needs the true size of a voxel of ", Quoted(name), " (", doubt,
                            "); state it, as in --spacing 0.05mm"));
    places_ = VoxelPlaces(header);
    if (header.axes.size() > 2 && header.states_place)
      axes_ = 3;
  }
  per_unit_ = {places_.InVoxels({1, 0, 0}), places_.InVoxels({0, 1, 0}), places_.InVoxels({0, 0, 1})};
}

double TrackSpace::ShortestStep() const {
  return std::min(
      {LengthOf(places_.Step(0)), LengthOf(places_.Step(1)), LengthOf(places_.Step(image_axes_ - 1))});
}

Place TrackSpace::Position(const vox_point &point) const {
  return places_.At(AsPlace(point.position, image_axes_));
}

Place TrackSpace::Displacement(const vox_motion &motion) const {
  return places_.Vector(AsPlace(motion.displacement, image_axes_));
}

std::array<Place, 3> TrackSpace::Gradient(const vox_motion_details &details) const {
  std::array<Place, 3> rows{};
  for (size_t column = 0; column < 3; ++column) {
    Place voxels{};
    for (size_t axis = 0; axis < 3; ++axis)
      for (size_t by = 0; by < 3; ++by)
        voxels[axis] += details.gradient[axis][by] * per_unit_[column][by];
    const Place change = places_.Vector(voxels);
    for (size_t row = 0; row < 3; ++row)
      rows[row][column] = change[row];
  }
  return rows;
}

// The errors along the image's axes are taken to be independent.
Place TrackSpace::Error(const vox_motion_details &details) const {
  Place errors{};
  for (size_t along = 0; along < 3; ++along) {
    double variance = 0;
    for (size_t axis = 0; axis < image_axes_; ++axis)
      variance += std::pow(details.error[axis] * places_.Step(axis)[along], 2);
    errors[along] = std::sqrt(variance);
  }
  return errors;
}

} // namespace voxfilt
