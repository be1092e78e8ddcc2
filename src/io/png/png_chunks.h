// What a PNG's chunks say beside its pixels.
#ifndef VOXFILT_IO_PNG_CHUNKS_H
#define VOXFILT_IO_PNG_CHUNKS_H

#include "io/common/image_source.h"

namespace voxfilt {

// With no way to read the pixels yet. Throws for a file that is cut short, or too short for its size.
ImageSource SourceFromPngChunks(const std::filesystem::path &path);
// Those to write before the palette and the pixels.
std::vector<KeyValue> PngChunksFor(const ImageHeader &header);

} // namespace voxfilt

#endif
