// From NIfTI's header to ours, and back.
#ifndef VOXFILT_IO_NIFTI_HEADER_H
#define VOXFILT_IO_NIFTI_HEADER_H

#include "io/common/image.h"

#include <nifti1_io.h>

namespace voxfilt {

// A qform is a rotation. ITK too takes axes for perpendicular up to this Shear.
constexpr double most_qform_shear = 1e-4;

struct NiftiOrigin {
  // In this machine's byte order.
  nifti_1_header fields;
  mat44 qform;
  bool forms_differ;
};

// The geometry is the sform's, or without one the qform's. The type is the stored one.
ImageHeader HeaderFromNifti(const nifti_1_header &fields, const nifti_image &nifti);
// Keeps the forms of an image that came from NIfTI, moved to its first voxel.
nifti_1_header NiftiFromHeader(const ImageHeader &header, bool one_file);

// Only 8-bit colour is stored interleaved.
bool IsPlanarInNifti(const ImageHeader &header);

} // namespace voxfilt

#endif
