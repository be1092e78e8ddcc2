// itk::MetaImageIO behind a type-erased image.
//
// The first use takes over std::cerr, where MetaIO explains its failures: print through std::clog.
#ifndef VOXFILT_IO_ITK_READER_H
#define VOXFILT_IO_ITK_READER_H

#include "io/common/image_source.h"

#include <mutex>

namespace voxfilt {

ImageSource OpenWithItk(const std::filesystem::path &path);
// To be held around a direct call of MetaIO, whose parser keeps its state in globals.
std::unique_lock<std::mutex> LockMetaIO();

} // namespace voxfilt

#endif
