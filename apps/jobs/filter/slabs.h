// Filters from file to file, holding only a slab of each image.
#ifndef VOXFILT_APPS_SLABS_H
#define VOXFILT_APPS_SLABS_H

#include "channel_filter.h"
#include "io/reader.h"
#include "io/writer.h"

namespace voxfilt {

// A slab is a run of layers of one time point, with all their channels. A layer is a slice, or a row if the
// images have one slice.
class Slabs {
public:
  // Throws if the input cannot be read in parts, or if not even one layer fits in `budget` bytes.
  Slabs(const ImageReader &reader, const Plans &plans, std::vector<ImageHeader> outputs, size_t budget);
  Slabs(const Slabs &) = delete;

  size_t ByteCount() const { return BytesFor(thickness_); }
  // As in "slabs of 12 slices".
  std::string Describe() const;
  // `context` leads the message of a failed filter.
  void Run(const ImageWriter &writer, ChannelFilter &filter, int64_t runs_to_follow, const Workers &workers,
           const std::string &context) const;

private:
  vox_box OutputBox(int64_t first, int64_t count) const;
  vox_box InputBox(const vox_box &output) const;
  int64_t InputLayersFor(int64_t thickness) const;
  size_t BytesFor(int64_t thickness) const;
  int64_t Thickest(size_t budget) const;

  const ImageReader &reader_;
  const Plans &plans_;
  // They have one grid and type.
  std::vector<ImageHeader> outputs_;
  const ImageHeader &output_ = outputs_.front();
  vox_plan_info info_;
  size_t axis_;
  // In layers of the outputs.
  int64_t thickness_;
};

// Rounded up, as --memory takes it.
std::string MemorySize(size_t bytes);

} // namespace voxfilt

#endif
