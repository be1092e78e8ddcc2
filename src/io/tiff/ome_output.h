#ifndef VOXFILT_IO_OME_OUTPUT_H
#define VOXFILT_IO_OME_OUTPUT_H

#include "tiff_origin.h"

namespace voxfilt {

// The OME-XML of a file whose pages run along the channels, then z and then time. It keeps what is still true
// of the input's.
std::string OmeDescription(const ImageHeader &header);

} // namespace voxfilt

#endif
