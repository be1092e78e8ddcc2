// Files of voxels alone, with no header.
#ifndef VOXFILT_IO_RAW_FILE_H
#define VOXFILT_IO_RAW_FILE_H

#include "io/common/file_encoder.h"
#include "io/common/image_source.h"

namespace voxfilt {

// Each throws UsageError if the layout does not say enough.
void CheckRawInput(const RawLayout &layout);
// Returns a warning of what the file will hold, or "" if that is what the layout says.
std::string CheckRawOutput(const ImageHeader &header, const RawLayout &layout);

ImageSource OpenRaw(const std::filesystem::path &path, const RawLayout &layout);
std::unique_ptr<FileEncoder> NewRawEncoder(const ImageHeader &header, const std::filesystem::path &path,
                                           const RawLayout &layout);

} // namespace voxfilt

#endif
