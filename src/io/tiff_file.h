#ifndef VOXFILT_IO_TIFF_FILE_H
#define VOXFILT_IO_TIFF_FILE_H

#include "itk_file.h"

namespace voxfilt {

ImageSource OpenTiff(const std::filesystem::path &path);

// libtiff prints by default. Its failures also reach the caller as exceptions.
void SilenceTiffLibrary();

} // namespace voxfilt

#endif
