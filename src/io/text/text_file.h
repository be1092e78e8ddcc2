// Matrices in text files.
#ifndef VOXFILT_IO_TEXT_FILE_H
#define VOXFILT_IO_TEXT_FILE_H

#include "io/common/image_source.h"

namespace voxfilt {

// A whole file as UTF-8, from that or UTF-16. `cure` ends the message for anything else.
std::string ReadText(const std::filesystem::path &path, const std::string &cure);

// A float64 image of two or three axes, from UTF-8 or UTF-16.
ImageSource OpenText(const std::filesystem::path &path, const ReadOptions &options);

} // namespace voxfilt

#endif
