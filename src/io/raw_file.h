// Files of voxels alone, with no header.
#ifndef VOXFILT_IO_RAW_FILE_H
#define VOXFILT_IO_RAW_FILE_H

#include "itk_file.h"

#include <optional>

namespace voxfilt {

enum class ByteOrder : uint8_t { Big, Little };

// What the user says in place of a header.
struct RawLayout {
  // Of raw inputs; empty if there are none.
  std::vector<int64_t> size;
  vox_type type = VOX_UINT8;
  // Of raw inputs and outputs. There is no default: ImageJ's is big, and that of most others little.
  std::optional<ByteOrder> byte_order;
};

// Each throws UsageError if the layout does not say enough.
void CheckRawInput(const RawLayout &layout);
// Returns a warning of what the file will hold, or "" if that is what the layout says.
std::string CheckRawOutput(const ImageHeader &header, const RawLayout &layout);

ImageSource OpenRaw(const std::filesystem::path &path, const RawLayout &layout);
void WriteRaw(const Image &image, const std::filesystem::path &path, const RawLayout &layout);

} // namespace voxfilt

#endif
