#ifndef VOXFILT_IO_TIFF_FILE_H
#define VOXFILT_IO_TIFF_FILE_H

#include "io/common/image_source.h"
#include "io/common/writing/file_encoder.h"

namespace voxfilt {

ImageSource OpenTiff(const std::filesystem::path &path, const ReadOptions &options);
Shortfall CheckTiffHolds(const ImageHeader &header, const WriteOptions &options);
Encoder NewTiffEncoder(const ImageHeader &header, const std::filesystem::path &path,
                       const WriteOptions &options);
Shortfall CheckOmeTiffHolds(const ImageHeader &header, const WriteOptions &options);
Encoder NewOmeTiffEncoder(const ImageHeader &header, const std::filesystem::path &path,
                          const WriteOptions &options);

} // namespace voxfilt

#endif
