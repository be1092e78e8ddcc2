#ifndef VOXFILT_IO_NIFTI_FILE_H
#define VOXFILT_IO_NIFTI_FILE_H

#include "itk_file.h"

namespace voxfilt {

ImageSource OpenNifti(const std::filesystem::path &path);

} // namespace voxfilt

#endif
