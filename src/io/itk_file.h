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

namespace voxfilt {

// A header that has been read, and the way to read its voxels into ByteCount() bytes.
struct ImageSource {
  ImageHeader header;
  std::function<void(std::byte *, const Effort &)> read;
  std::vector<std::string> warnings;
  // Why the spacing may not be true millimetres, or "".
  std::string spacing_doubt;
  // What `voxfilt info` prints beside the header, as labels and texts.
  std::vector<std::pair<std::string, std::string>> facts;
};

ImageSource OpenWithItk(const std::filesystem::path &path, Format format);
void WriteWithItk(const Image &image, const std::filesystem::path &path, Format format);

[[noreturn]] void RefusePixelType(const std::string &name);
[[noreturn]] void RefuseShortFile();

} // namespace voxfilt

#endif
