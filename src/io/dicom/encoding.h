// How a DICOM file stores its pixels.
#ifndef VOXFILT_IO_DICOM_ENCODING_H
#define VOXFILT_IO_DICOM_ENCODING_H

#include "io/common/metadata.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace voxfilt::dicom {

class Attributes;

enum class Colour : uint8_t { Grey, Palette, Rgb, Ybr, HalvedYbr };

struct LookupTable {
  // The stored value that the first entry stands for.
  double first = 0;
  unsigned bits = 16;
  std::vector<uint16_t> entries;

  uint16_t operator()(double stored) const;
};

struct Encoding {
  // The transfer syntax's UID, or "" for pixels that are not compressed.
  std::string compression;
  size_t columns = 0, rows = 0, samples = 1, frames = 1;
  unsigned bits_allocated = 0, bits_stored = 0, high_bit = 0;
  bool is_signed = false, floating = false;
  // Whether a frame holds one colour after another.
  bool planar = false;
  Colour colour = Colour::Grey;
  // A palette's three, a modality's one, or none.
  std::vector<LookupTable> tables;
  // In stored values. Only grey pixels and a palette's indices have any.
  std::optional<Padding> padding;

  size_t Channels() const { return colour == Colour::Grey ? 1 : 3; }
  // Once decompressed.
  size_t FrameBytes() const;
};

// Throws for pixels that cannot be read.
Encoding ReadEncoding(const Attributes &data, const std::string &compression);

} // namespace voxfilt::dicom

#endif
