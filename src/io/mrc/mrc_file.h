#ifndef VOXFILT_IO_MRC_FILE_H
#define VOXFILT_IO_MRC_FILE_H

#include "io/common/image_source.h"
#include "io/common/writing/file_encoder.h"

namespace voxfilt {

ImageSource OpenMrc(const std::filesystem::path &path, const ReadOptions &options);
Shortfall CheckMrcHolds(const ImageHeader &header, const WriteOptions &options);
Encoder NewMrcEncoder(const ImageHeader &header, const std::filesystem::path &path,
                      const WriteOptions &options);
bool MrcHoldsType(vox_type type);

} // namespace voxfilt

#endif
