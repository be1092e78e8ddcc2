#ifndef VOXFILT_IO_JPEG_FILE_H
#define VOXFILT_IO_JPEG_FILE_H

#include "io/common/image_source.h"
#include "io/common/writing/file_encoder.h"

namespace voxfilt {

ImageSource OpenJpeg(const std::filesystem::path &path, const ReadOptions &options);
Shortfall CheckJpegHolds(const ImageHeader &header, const WriteOptions &options);
Encoder NewJpegEncoder(const ImageHeader &header, const std::filesystem::path &path,
                       const WriteOptions &options);

} // namespace voxfilt

#endif
