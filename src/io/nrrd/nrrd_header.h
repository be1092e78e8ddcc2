// From NRRD's header to ours.
#ifndef VOXFILT_IO_NRRD_HEADER_H
#define VOXFILT_IO_NRRD_HEADER_H

#include "io/common/image_source.h"
#include "nrrd_origin.h"

namespace voxfilt {

// With no way to read the voxels yet. Its origin lists the axes as the file has them.
ImageSource SourceFromNrrd(const Nrrd &nrrd);

} // namespace voxfilt

#endif
