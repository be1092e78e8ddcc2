// Files of voxels alone, with no header.
#ifndef VOXFILT_IO_RAW_FILE_H
#define VOXFILT_IO_RAW_FILE_H

#include "io/common/image_source.h"
#include "io/common/writing/file_encoder.h"

namespace voxfilt {

// Each throws UsageError if the layout does not say enough.
void CheckRawInput(const RawLayout &layout);
// Remarks on what the file will hold, unless that is what the layout says.
Shortfall CheckRawHolds(const ImageHeader &header, const WriteOptions &options);

ImageSource OpenRaw(const std::filesystem::path &path, const ReadOptions &options);
Encoder NewRawEncoder(const ImageHeader &header, const std::filesystem::path &path,
                      const WriteOptions &options);

} // namespace voxfilt

#endif
