// The flags of track, and what they ask of the library.
#ifndef VOXFILT_APPS_TRACK_PARAMETERS_H
#define VOXFILT_APPS_TRACK_PARAMETERS_H

#include "io/common/image.h"
#include "jobs/arguments.h"

namespace voxfilt {

const std::vector<Parameter> &TrackParameters();

// An image of one slice is 2D.
inline size_t TrackedAxes(const ImageHeader &image) { return image.Size(2) > 1 ? 3 : 2; }

inline bool WantsMillimetres(const Arguments &arguments) {
  return arguments.Chosen<vox_units>("units") == VOX_UNITS_MM;
}
// In the table, as images or in the preview.
bool WantsStrain(const Arguments &arguments);

// With the defaults filled in, and the lengths in voxels. Here and below, the mask may be null.
vox_track_params ResolveTrackParams(const Arguments &arguments, const ImageHeader &reference,
                                    const vox_view *mask);
std::vector<vox_point> GridPoints(const Arguments &arguments, const ImageHeader &reference,
                                  const vox_track_params &params);
vox_strain_params StrainParams(const Arguments &arguments, const ImageHeader &reference,
                               const vox_view *mask);

} // namespace voxfilt

#endif
