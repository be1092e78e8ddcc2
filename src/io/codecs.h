// The table of formats that lie in one file, or in a header and its data file.
#ifndef VOXFILT_IO_CODECS_H
#define VOXFILT_IO_CODECS_H

#include "io/common/image_source.h"
#include "io/common/writing/file_encoder.h"

namespace voxfilt {

// What a format has room for, beside its own extras.
enum Holds : uint8_t {
  holds_place = 1,
  holds_spacing = 2,
  holds_polarity = 4,
  holds_palette = 8,
  holds_dpi = 16,
  holds_key_values = 32
};

struct Codec {
  ImageSource (*open)(const std::filesystem::path &, const ReadOptions &) = nullptr;
  // Null if it holds every pixel type.
  bool (*holds_type)(vox_type) = nullptr;
  // Throws if it cannot hold the voxels or their grid.
  Shortfall (*check)(const ImageHeader &, const WriteOptions &) = nullptr;
  Encoder (*new_encoder)(const ImageHeader &, const std::filesystem::path &, const WriteOptions &) = nullptr;
  // Whether its encoder takes slabs. Null for always.
  bool (*encodes_in_parts)(const ImageHeader &, const std::filesystem::path &,
                           const WriteOptions &) = nullptr;
  unsigned holds = 0;
};

const Codec &CodecOf(Format format);
// Throws the cause, unless this is a folder or a file that holds something and may be read.
void CheckReadable(const std::filesystem::path &path);
// Its values are as they are stored.
ImageSource OpenFile(const std::filesystem::path &path, Format format, const ReadOptions &options);

} // namespace voxfilt

#endif
