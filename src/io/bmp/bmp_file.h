#ifndef VOXFILT_IO_BMP_FILE_H
#define VOXFILT_IO_BMP_FILE_H

#include "io/common/image_source.h"
#include "io/common/writing/file_encoder.h"

namespace voxfilt {

ImageSource OpenBmp(const std::filesystem::path &path, const ReadOptions &options);
Shortfall CheckBmpHolds(const ImageHeader &header, const WriteOptions &options);
Encoder NewBmpEncoder(const ImageHeader &header, const std::filesystem::path &path,
                      const WriteOptions &options);

} // namespace voxfilt

#endif
