// What an output leaves out of what its input said.
#ifndef VOXFILT_IO_LOSSES_H
#define VOXFILT_IO_LOSSES_H

#include "io/common/writing/file_encoder.h"

namespace voxfilt {

// One warning that names all of it, with the format's own remarks. "" if there is nothing to tell.
std::string TellLosses(const ImageHeader &header, Format format, Shortfall shortfall);

} // namespace voxfilt

#endif
