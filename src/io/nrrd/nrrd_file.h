#ifndef VOXFILT_IO_NRRD_FILE_H
#define VOXFILT_IO_NRRD_FILE_H

#include "io/common/image_source.h"
#include "io/common/writing/file_encoder.h"

namespace voxfilt {

ImageSource OpenNrrd(const std::filesystem::path &path, const ReadOptions &options);
Shortfall CheckNrrdHolds(const ImageHeader &header, const WriteOptions &options);
Encoder NewNrrdEncoder(const ImageHeader &header, const std::filesystem::path &path,
                       const WriteOptions &options);
bool NrrdEncodesInParts(const ImageHeader &header, const std::filesystem::path &path,
                        const WriteOptions &options);

} // namespace voxfilt

#endif
