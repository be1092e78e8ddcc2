#ifndef VOXFILT_IO_DICOM_SERIES_H
#define VOXFILT_IO_DICOM_SERIES_H

#include "io/itk_file.h"

namespace voxfilt {

// A folder that holds one series of evenly spaced, parallel slices, or one slice's file.
ImageSource OpenDicom(const std::filesystem::path &path, const ReadOptions &options);

} // namespace voxfilt

#endif
