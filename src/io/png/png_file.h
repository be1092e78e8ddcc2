#ifndef VOXFILT_IO_PNG_FILE_H
#define VOXFILT_IO_PNG_FILE_H

#include "io/common/image_source.h"
#include "io/common/writing/file_encoder.h"

namespace voxfilt {

ImageSource OpenPng(const std::filesystem::path &path, const ReadOptions &options);
Shortfall CheckPngHolds(const ImageHeader &header, const WriteOptions &options);
Encoder NewPngEncoder(const ImageHeader &header, const std::filesystem::path &path,
                      const WriteOptions &options);

} // namespace voxfilt

#endif
