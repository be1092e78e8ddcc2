// What opening a file gives, whatever its format.
#ifndef VOXFILT_IO_IMAGE_SOURCE_H
#define VOXFILT_IO_IMAGE_SOURCE_H

#include "formats.h"
#include "options.h"

#include <functional>
#include <stdexcept>

namespace voxfilt {

// Reads `count` rows from `first` on, counted through all slices and time points. They are whole slices of
// one time point, or lie in one slice.
using RowReader = std::function<void(int64_t first, int64_t count, std::byte *to)>;

// The stored types that no filter takes. The header's type then only gives their width.
enum class Carried : uint8_t { AsTyped, Half, Int64, Uint64 };

// A header that has been read, and the way to read its voxels into ByteCount() bytes.
struct ImageSource {
  ImageHeader header;
  std::function<void(std::byte *, const Workers &)> read;
  std::vector<std::string> warnings;
  // Why the spacing may not be true millimetres, or "".
  std::string spacing_doubt;
  // What `voxfilt info` prints beside the header, as labels and texts.
  std::vector<std::pair<std::string, std::string>> facts;
  // The bytes before the voxels that `read` may overwrite.
  size_t lead = 0;
  // Empty if the file can only be read whole.
  std::function<RowReader()> open_rows{};
  // If the header has such a map: writes a byte for each pixel, which is 1 for padding and otherwise 0.
  std::function<void(std::byte *, const Workers &)> read_padding_map{};
  Carried carried = Carried::AsTyped;
  // Still to be applied to the values that are read.
  Rescale rescale{};
  // The files that hold its voxels, where the one that was named may not.
  std::vector<std::filesystem::path> data_files{};
  // Whether ReadOptions::series was heeded.
  bool has_series = false;
};

[[noreturn]] inline void RefusePixelType(const std::string &name) {
  throw std::runtime_error("its pixel type, " + name +
                           ", is not supported; convert it to integers or floats");
}

[[noreturn]] inline void RefuseShortFile() {
  throw std::runtime_error("it is truncated or damaged: it holds fewer voxels than its header promises");
}

} // namespace voxfilt

#endif
