#ifndef VOXFILT_IO_NUMBERED_NAME_H
#define VOXFILT_IO_NUMBERED_NAME_H

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace voxfilt {

// The names of a volume's slices, as in out/slice_{}.tif.
struct NumberedName {
  std::filesystem::path folder;
  // Round the number.
  std::string before, after;

  // Empty unless the last part of the path holds {}.
  static std::optional<NumberedName> OfPattern(const std::filesystem::path &pattern);

  std::string Pattern() const { return before + "{}" + after; }
  std::string NameOf(int64_t number, size_t digits) const;
  // Empty for a file of another name.
  std::optional<int64_t> NumberOf(const std::filesystem::path &file) const;
  // Those that exist, by number.
  std::vector<std::filesystem::path> Files() const;
};

// Where the slices of an image came from.
struct SlicesOrigin {
  std::vector<std::filesystem::path> files;
  int64_t first = 0, step = 1;
  // With the zeros that lead the first number.
  size_t digits = 0;
};

} // namespace voxfilt

#endif
