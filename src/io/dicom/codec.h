// Compressed pixels, one frame at a time.
#ifndef VOXFILT_IO_DICOM_CODEC_H
#define VOXFILT_IO_DICOM_CODEC_H

#include "encoding.h"

namespace voxfilt::dicom {

bool CanDecompress(const std::string &transfer_syntax);

// Returns FrameBytes() bytes, with colours interleaved. Several threads may call it.
std::string Decompress(const std::string &stream, const Encoding &encoding);

} // namespace voxfilt::dicom

#endif
