// Images that were exported more than once.
#ifndef VOXFILT_IO_DICOM_COPIES_H
#define VOXFILT_IO_DICOM_COPIES_H

#include "file.h"
#include "io/common/workers.h"

namespace voxfilt::dicom {

// Removes each image that has the series, the place and the pixels of another, and returns the names of their
// files. Pixels are read only where places coincide.
std::vector<std::filesystem::path> RemoveCopies(std::vector<Header> &images, const Workers &workers);

} // namespace voxfilt::dicom

#endif
