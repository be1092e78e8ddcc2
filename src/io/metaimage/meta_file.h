#ifndef VOXFILT_IO_META_FILE_H
#define VOXFILT_IO_META_FILE_H

#include "io/common/image_source.h"
#include "io/common/writing/file_encoder.h"

namespace voxfilt {

ImageSource OpenMetaImage(const std::filesystem::path &path, const ReadOptions &options);
Shortfall CheckMetaImageHolds(const ImageHeader &header, const WriteOptions &options);
Encoder NewMetaImageEncoder(const ImageHeader &header, const std::filesystem::path &path,
                            const WriteOptions &options);

} // namespace voxfilt

#endif
