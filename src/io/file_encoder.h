#ifndef VOXFILT_IO_FILE_ENCODER_H
#define VOXFILT_IO_FILE_ENCODER_H

#include "formats.h"
#include "options.h"

namespace voxfilt {

// Writes `path`, and beside it any data file. Throws unless every byte was written. Other files may be made
// in that folder meanwhile, and a failure leaves whatever it made.
void EncodeFile(const Image &image, const std::filesystem::path &path, const Extension &extension,
                const WriteOptions &options, const Effort &effort);

} // namespace voxfilt

#endif
