// From NIfTI's header to ours, and back.
#ifndef VOXFILT_IO_NIFTI_HEADER_H
#define VOXFILT_IO_NIFTI_HEADER_H

#include "io/common/image_source.h"
#include "nifti_fields.h"

namespace voxfilt {

// A qform is a rotation. ITK too takes axes for perpendicular up to this Shear.
constexpr double most_qform_shear = 1e-4;

// With no way to read the voxels yet. The geometry is the sform's, or without one the qform's. The type is
// the stored one.
ImageSource SourceFromNifti(const NiftiOrigin &nifti);
// Keeps what is still true of an image that came from NIfTI, with its forms moved to the first voxel.
NiftiOrigin NiftiFromHeader(const ImageHeader &header);

// Only 8-bit colour is stored interleaved.
bool IsPlanarInNifti(const ImageHeader &header);

} // namespace voxfilt

#endif
