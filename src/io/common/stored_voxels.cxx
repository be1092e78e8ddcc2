#include "stored_voxels.h"

#include "errors.h"

#include "itkByteSwapper.h"

#include <algorithm>
#include <cstring>

namespace voxfilt {
namespace {

constexpr size_t values_per_step = size_t{1} << 18;

// Calls `visit` with a zero of the unsigned type of that many bytes.
template <typename Visitor>
void VisitWidth(size_t width, Visitor visit) {
  switch (width) {
  case 1: return visit(uint8_t{});
  case 2: return visit(uint16_t{});
  case 4: return visit(uint32_t{});
  default: return visit(uint64_t{});
  }
}

class VoxelDecoder {
public:
  VoxelDecoder(StoredVoxels voxels, const ImageHeader &header)
      : voxels_(std::move(voxels)), type_(header.type), width_(vox_type_size(type_)),
        stored_width_(vox_type_size(voxels_.type)),
        planes_(voxels_.planar ? static_cast<size_t>(header.channels) : 1),
        plane_size_(header.ValueCount() / planes_), row_size_(header.RowBytes() / width_ / planes_) {}

  uint64_t StoredBytes() const { return planes_ * plane_size_ * stored_width_; }
  size_t Lead() const {
    constexpr size_t most = size_t{16} << 20;
    return voxels_.bytes.deflated && voxels_.offset <= most ? voxels_.offset : 0;
  }
  bool ReadsInParts() const { return !voxels_.bytes.deflated || planes_ == 1; }

  void ReadRows(InputBytes &input, size_t first, size_t count, std::byte *to) const {
    Read(input, first * row_size_, count * row_size_, to, {});
  }

  void ReadAll(std::byte *to, const Workers &workers) const {
    if (!voxels_.bytes.deflated) {
      workers.ForRanges(plane_size_, 16 * values_per_step, [&](size_t first, size_t end) {
        InputBytes input(voxels_.bytes);
        Read(input, first, end - first, to + first * planes_ * width_, {});
      });
    } else if (!InflateInPlace(to, workers)) {
      InputBytes input(voxels_.bytes);
      Read(input, 0, plane_size_, to, workers);
    }
  }

private:
  // The stored values lie at the end of the room for the final ones, which so never overtake them.
  std::byte *StoredPlace(std::byte *values, size_t count) const {
    return values + count * (width_ - stored_width_);
  }

  void Decode(std::byte *values, size_t count) const {
    std::byte *const stored = StoredPlace(values, count);
    if (voxels_.swapped)
      SwapBytes(stored, count * stored_width_, stored_width_);
    std::vector<std::byte> step;
    for (size_t done = 0; done < count && (voxels_.type != type_ || voxels_.rescale.ChangesValues());
         done += values_per_step) {
      const size_t end = std::min(done + values_per_step, count);
      step.assign(stored + done * stored_width_, stored + end * stored_width_);
      ConvertToFloat(step.data(), voxels_.type, values + done * width_, type_, end - done, voxels_.rescale);
    }
  }

  bool InflateInPlace(std::byte *to, const Workers &workers) const {
    if (planes_ > 1 || Lead() != voxels_.offset ||
        !voxels_.bytes.InflateAtOnce(StoredPlace(to, plane_size_) - Lead(), Lead() + StoredBytes()))
      return false;
    Decode(to, plane_size_);
    workers.Report(1);
    return true;
  }

  // `first` and `count` hold for each plane.
  void Read(InputBytes &input, size_t first, size_t count, std::byte *to, const Workers &workers) const {
    std::vector<std::byte> apart(planes_ > 1 ? std::min(count, values_per_step) * width_ : 0);
    for (size_t plane = 0; plane < planes_; ++plane)
      for (size_t done = 0; done < count; done += values_per_step) {
        const size_t step = std::min(values_per_step, count - done);
        std::byte *const place = to + (done * planes_ + plane) * width_;
        std::byte *const values = planes_ > 1 ? apart.data() : place;
        input.Read(voxels_.offset + (plane * plane_size_ + first + done) * stored_width_,
                   StoredPlace(values, step), step * stored_width_);
        Decode(values, step);
        if (planes_ > 1)
          CopyValues(values, 1, place, planes_, step, width_);
        workers.Report(Fraction(plane * count + done + step, planes_ * count));
      }
    if (first + count == plane_size_)
      input.Finish();
  }

  StoredVoxels voxels_;
  vox_type type_;
  size_t width_, stored_width_, planes_, plane_size_, row_size_;
};

} // namespace

void ReadFrom(const StoredVoxels &voxels, ImageSource &source) {
  const VoxelDecoder decoder(voxels, source.header);
  const std::filesystem::path &path = voxels.bytes.path;
  if (!std::filesystem::is_regular_file(path))
    throw std::runtime_error("its voxel file, " + Quoted(path) + ", is missing");
  if (const uint64_t room = voxels.bytes.Capacity();
      room - std::min(room, voxels.offset) < decoder.StoredBytes())
    throw std::runtime_error(Text("it is truncated or damaged: its header promises ",
                                  Join(source.header.Sizes(), " x "), " voxels in ", decoder.StoredBytes(),
                                  " bytes, which ", Quoted(path.filename()), " is too short to hold"));
  source.data_files = {path};
  source.lead = decoder.Lead();
  source.read = [decoder](std::byte *to, const Workers &workers) { decoder.ReadAll(to, workers); };
  if (decoder.ReadsInParts())
    source.open_rows = [decoder, bytes = voxels.bytes]() -> RowReader {
      return [decoder, input = std::make_shared<InputBytes>(bytes)](int64_t first, int64_t count,
                                                                    std::byte *to) {
        decoder.ReadRows(*input, static_cast<size_t>(first), static_cast<size_t>(count), to);
      };
    };
}

ByteOrder NativeOrder() {
  return itk::ByteSwapper<uint16_t>::SystemIsBigEndian() ? ByteOrder::Big : ByteOrder::Little;
}

void SwapBytes(std::byte *data, size_t bytes, size_t width) {
  VisitWidth(width, [&](auto zero) {
    for (size_t done = 0; done < bytes && sizeof zero > 1; done += sizeof zero)
      std::reverse(data + done, data + done + sizeof zero);
  });
}

void CopyValues(const std::byte *from, size_t from_stride, std::byte *to, size_t to_stride, size_t count,
                size_t width) {
  if (from_stride == 1 && to_stride == 1) {
    std::memcpy(to, from, count * width);
    return;
  }
  VisitWidth(width, [&](auto zero) {
    for (size_t index = 0; index < count; ++index)
      std::memcpy(to + index * to_stride * sizeof zero, from + index * from_stride * sizeof zero,
                  sizeof zero);
  });
}

void UnpackBits(const std::byte *from, unsigned bits, std::byte *to, size_t count) {
  uint32_t waiting = 0;
  for (size_t index = 0, held = 0; index < count; ++index) {
    for (; held < bits; held += 8)
      waiting = waiting << 8 | static_cast<uint8_t>(*from++);
    held -= bits;
    const auto value = static_cast<uint16_t>(waiting >> held & ((1U << bits) - 1));
    if (bits > 8)
      std::memcpy(to + 2 * index, &value, sizeof value);
    else
      to[index] = static_cast<std::byte>(value);
  }
}

} // namespace voxfilt
