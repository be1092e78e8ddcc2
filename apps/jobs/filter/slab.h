#ifndef VOXFILT_APPS_SLAB_H
#define VOXFILT_APPS_SLAB_H

#include "io/reader.h"
#include "volumes.h"

#include <algorithm>
#include <cstring>

namespace voxfilt {

// A layer is a slice if the axis is 2, and a row if it is 1.
inline size_t LayerBytes(const ImageHeader &header, size_t axis) {
  return static_cast<size_t>(axis == 2 ? header.Size(1) : 1) * header.RowBytes();
}

// A run of an image's layers at some time points, with all their channels.
class Slab {
public:
  Slab(ImageHeader whole, size_t axis, int64_t most_layers, int64_t most_time_points = 1)
      : whole_(std::move(whole)), axis_(axis), voxels_(HeaderFor(most_layers, most_time_points)) {}
  // One that can be loaded.
  Slab(ImageReader reader, size_t axis, int64_t most_layers, int64_t most_time_points = 1)
      : Slab(reader.Header(), axis, most_layers, most_time_points) {
    open_ = [reader = std::move(reader)] { return reader.OpenRows(); };
  }

  const ImageHeader &Header() const { return whole_; }
  // Of one time point.
  size_t Bytes() const { return BytesOf(count_); }
  std::byte *Data(int64_t time = 0) const { return voxels_.Data() + BytesOf(time * count_); }

  void Place(int64_t first, int64_t count, int64_t time_points) {
    if (count > voxels_.Header().Size(axis_))
      throw std::logic_error("a slab is thicker than was planned");
    first_ = first;
    count_ = count;
    time_points_ = time_points;
  }

  // The layers that the last slab had too are moved, so that a compressed file is read only once.
  void Load(int64_t first, int64_t count, int64_t time = 0, int64_t time_points = 1) {
    const bool follows = time == time_ && first >= first_ && first < first_ + count_;
    const int64_t moved = follows ? std::min(first_ + count_ - first, count) : 0,
                  rows = axis_ == 2 ? whole_.Size(1) : 1;
    if (follows)
      std::memmove(Data(), Data() + BytesOf(first - first_), BytesOf(moved));
    Place(first, count, time_points);
    time_ = time;
    for (int64_t point = 0; point < time_points && moved < count; ++point) {
      const int64_t row = ((time + point) * whole_.Size(axis_) + first + moved) * rows;
      // A mask of one time point starts again for each of the image's time points.
      if (row < next_row_)
        read_ = open_();
      read_(row, (count - moved) * rows, Data(point) + BytesOf(moved));
      next_row_ = row + (count - moved) * rows;
    }
  }

  Volumes Held() const {
    vox_view view = whole_.VolumeLayout();
    view.data = Data();
    view.box.start[axis_] = first_;
    view.box.size[axis_] = count_;
    return {view, time_points_, whole_.FilteredChannels()};
  }

private:
  size_t BytesOf(int64_t layers) const { return static_cast<size_t>(layers) * LayerBytes(whole_, axis_); }

  ImageHeader HeaderFor(int64_t layers, int64_t time_points) const {
    std::vector<int64_t> sizes = {whole_.Size(0), whole_.Size(1), 1, time_points};
    sizes[axis_] = layers;
    ImageHeader header = ImageHeader::Plain(whole_.type, sizes);
    header.channels = whole_.channels;
    return header;
  }

  ImageHeader whole_;
  size_t axis_;
  Image voxels_;
  std::function<RowReader()> open_;
  RowReader read_;
  int64_t time_ = 0, time_points_ = 0, first_ = 0, count_ = 0, next_row_ = INT64_MAX;
};

} // namespace voxfilt

#endif
