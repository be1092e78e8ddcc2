// ITK's readers and writers behind a type-erased image.
//
// Several threads may each read or write a file of their own.
//
// The first use takes over std::cerr, where MetaIO explains its failures: print through std::clog.
#ifndef VOXFILT_IO_ITK_FILE_H
#define VOXFILT_IO_ITK_FILE_H

#include "image_source.h"

#include <mutex>

namespace voxfilt {

ImageSource OpenWithItk(const std::filesystem::path &path, Format format);
void WritePng(const ImageHeader &header, const std::byte *data, const std::filesystem::path &path);
// To be held round a direct call of the library beneath ITK's class.
std::unique_lock<std::mutex> LockLibrary(Format format);

} // namespace voxfilt

#endif
