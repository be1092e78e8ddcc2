// ITK's readers and writers behind a type-erased image.
//
// Several threads may each read or write a file of their own.
//
// The first use takes over std::cerr, where MetaIO explains its failures: print through std::clog.
#ifndef VOXFILT_IO_ITK_FILE_H
#define VOXFILT_IO_ITK_FILE_H

#include "formats.h"
#include "options.h"

#include <functional>
#include <mutex>

namespace voxfilt {

// Reads `count` rows from `first` on, counted through all slices and time points. They are whole slices of
// one time point, or lie in one slice.
using RowReader = std::function<void(int64_t first, int64_t count, std::byte *to)>;

// A header that has been read, and the way to read its voxels into ByteCount() bytes.
struct ImageSource {
  ImageHeader header;
  std::function<void(std::byte *, const Effort &)> read;
  std::vector<std::string> warnings;
  // Why the spacing may not be true millimetres, or "".
  std::string spacing_doubt;
  // What `voxfilt info` prints beside the header, as labels and texts.
  std::vector<std::pair<std::string, std::string>> facts;
  // The bytes before the voxels that `read` may overwrite.
  size_t lead = 0;
  // Empty if the file can only be read whole.
  std::function<RowReader()> open_rows{};
};

ImageSource OpenWithItk(const std::filesystem::path &path, Format format);
void WritePng(const ImageHeader &header, const std::byte *data, const std::filesystem::path &path);
// To be held round a direct call of the library beneath ITK's class.
std::unique_lock<std::mutex> LockLibrary(Format format);

[[noreturn]] void RefusePixelType(const std::string &name);
[[noreturn]] void RefuseShortFile();

} // namespace voxfilt

#endif
