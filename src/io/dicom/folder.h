#ifndef VOXFILT_IO_DICOM_FOLDER_H
#define VOXFILT_IO_DICOM_FOLDER_H

#include "file.h"
#include "io/common/workers.h"

namespace voxfilt::dicom {

// The images in a folder and in those below it, in the order of their names and without copies, or the image
// in one file. Throws if there is none, and for a damaged file that might belong to any series.
std::vector<Header> IndexImages(const std::filesystem::path &path, const Workers &workers,
                                std::vector<std::string> &warnings);

} // namespace voxfilt::dicom

#endif
