#ifndef VOXFILT_IO_NIFTI_FILE_H
#define VOXFILT_IO_NIFTI_FILE_H

#include "io/common/file_encoder.h"
#include "io/common/image_source.h"

namespace voxfilt {

ImageSource OpenNifti(const std::filesystem::path &path);
std::unique_ptr<FileEncoder> NewNiftiEncoder(const ImageHeader &header, const std::filesystem::path &path,
                                             bool compress);

} // namespace voxfilt

#endif
