// Rows of an image whose slices can each only be read whole.
#ifndef VOXFILT_IO_PLANE_ROWS_H
#define VOXFILT_IO_PLANE_ROWS_H

#include "image_source.h"

#include <algorithm>

namespace voxfilt {

// Reads `count` slices from `first` on, counted through all time points.
using ReadPlanes = std::function<void(size_t first, size_t count, std::byte *to)>;

inline RowReader RowsOfPlanes(const ImageHeader &header, const ReadPlanes &read) {
  return [header, read](int64_t first, int64_t count, std::byte *to) {
    const int64_t height = header.Size(1);
    const auto slice = static_cast<size_t>(first / height);
    if (count >= height)
      return read(slice, static_cast<size_t>(count / height), to);
    const Image whole(ImageHeader::Plain(header.type, {header.channels, header.Size(0), height}));
    read(slice, 1, whole.Data());
    std::copy_n(whole.Data() + static_cast<size_t>(first % height) * header.RowBytes(),
                static_cast<size_t>(count) * header.RowBytes(), to);
  };
}

} // namespace voxfilt

#endif
