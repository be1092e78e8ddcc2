// What the user says about files, beside their names.
#ifndef VOXFILT_IO_OPTIONS_H
#define VOXFILT_IO_OPTIONS_H

#include "effort.h"
#include "voxfilt.h"

#include <optional>
#include <string>
#include <vector>

namespace voxfilt {

enum class ByteOrder : uint8_t { Big, Little };

// In place of a header.
struct RawLayout {
  // Of raw inputs; empty if there are none.
  std::vector<int64_t> size;
  vox_type type = VOX_UINT8;
  // Of raw inputs and outputs. There is no default: ImageJ's is big, and that of most others little.
  std::optional<ByteOrder> byte_order;
};

struct ReadOptions {
  RawLayout raw{};
  // Picks one of a folder's DICOM series; "" for the only one.
  std::string series{};
  // For the headers of a folder.
  Effort effort{};
};

struct WriteOptions {
  RawLayout raw{};
  // For the formats whose extension leaves it open.
  bool compress = false;
  // What made each output, in the order of their paths, as in "median, radius 1,1,1 voxels". May be empty.
  std::vector<std::string> descriptions{};
  // Likewise, whether it is another quantity than the input, as a score is, and so has other units and
  // windows.
  std::vector<bool> new_quantities{};
};

} // namespace voxfilt

#endif
