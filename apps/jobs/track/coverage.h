// How much of the image the points speak for.
#ifndef VOXFILT_APPS_TRACK_COVERAGE_H
#define VOXFILT_APPS_TRACK_COVERAGE_H

#include "io/common/voxel_places.h"

namespace voxfilt {

// The usual distance between points along each axis, in voxels: a grid's step, or that of a grid as dense as
// the points. 0 along an axis on which they all agree.
Place PitchOf(const std::vector<vox_point> &points);

// Above 0 where a voxel is in the mask, and within a subset or a pitch of a point that has a strain.
Image VoxelsWithStrain(vox_context *context, const ImageHeader &reference, const vox_track_params &params,
                       const std::vector<vox_point> &points, const std::vector<vox_strain> &strains);

} // namespace voxfilt

#endif
