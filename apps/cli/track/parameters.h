// The flags of track, and what they ask of the library.
#ifndef VOXFILT_APPS_TRACK_PARAMETERS_H
#define VOXFILT_APPS_TRACK_PARAMETERS_H

#include "cli/arguments.h"
#include "io/common/image.h"

#include <optional>

namespace voxfilt {

const std::vector<Parameter> &TrackParameters();

// An image of one slice is 2D.
inline size_t TrackedAxes(const ImageHeader &image) { return image.Size(2) > 1 ? 3 : 2; }

// With the defaults filled in, and the lengths in voxels.
vox_track_params ResolveTrackParams(const Arguments &arguments, const ImageHeader &reference);
std::vector<vox_point> GridPoints(const Arguments &arguments, const ImageHeader &reference,
                                  const vox_track_params &params);
// Nothing without --strain.
std::optional<vox_strain_params> StrainParams(const Arguments &arguments, const ImageHeader &reference);

} // namespace voxfilt

#endif
