#ifndef VOXFILT_IO_NIFTI_FILE_H
#define VOXFILT_IO_NIFTI_FILE_H

#include "io/common/image_source.h"
#include "io/common/writing/file_encoder.h"

namespace voxfilt {

ImageSource OpenNifti(const std::filesystem::path &path, const ReadOptions &options);
Shortfall CheckNiftiHolds(const ImageHeader &header, const WriteOptions &options);
Encoder NewNiftiEncoder(const ImageHeader &header, const std::filesystem::path &path,
                        const WriteOptions &options);
bool NiftiEncodesInParts(const ImageHeader &header, const std::filesystem::path &path,
                         const WriteOptions &options);

} // namespace voxfilt

#endif
