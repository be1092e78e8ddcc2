#ifndef VOXFILT_IO_META_FILE_H
#define VOXFILT_IO_META_FILE_H

#include "io/common/file_encoder.h"
#include "io/common/image_source.h"

namespace voxfilt {

ImageSource OpenMetaImage(const std::filesystem::path &path);
std::unique_ptr<FileEncoder> NewMetaImageEncoder(const ImageHeader &header, const std::filesystem::path &path,
                                                 bool compress);

} // namespace voxfilt

#endif
