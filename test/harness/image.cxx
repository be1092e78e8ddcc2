#include "image.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "reference.h"

namespace {

// Odd, so that rows start at every alignment.
constexpr int64_t kMargin = 3;

template <typename Pixel>
void Put(unsigned char *to, double value) {
  const auto pixel = static_cast<Pixel>(value);
  std::memcpy(to, &pixel, sizeof pixel);
}

// The halves' sizes rise with their bits, so this finds the last that is not too large.
template <vox_type half>
void PutHalf(unsigned char *to, double value) {
  uint16_t bits = 0;
  const vox_view view = vox_dense_view(&bits, half, 1, 1, 1);
  for (int bit = 1 << 14; bit > 0; bit /= 2) {
    bits ^= bit;
    if (!std::isnan(value) && !(ref_voxel(&view, 0, 0, 0) <= std::abs(value)))
      bits ^= bit;
  }
  Put<uint16_t>(to, bits + (std::signbit(value) ? 1 << 15 : 0));
}

Index Sum(Index a, Index b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }

} // namespace

Image::Image(vox_type type, Index size, Layout layout) : type_(type), size_(size), origin_(kMargin) {
  const auto [nx, ny, nz] = size;
  switch (layout) {
  case Layout::Dense: stride_ = {1, nx, nx * ny}; break;
  case Layout::PaddedRows: stride_ = {1, nx + 5, (nx + 5) * (ny + 2)}; break;
  case Layout::Interleaved: stride_ = {3, 3 * nx, 3 * nx * ny}; break;
  case Layout::Reversed: stride_ = {-1, -nx, -nx * ny}; break;
  case Layout::Transposed: stride_ = {ny * nz, nz, 1}; break;
  }
  int64_t span = 1;
  for (int axis = 0; axis < 3; ++axis)
    span += std::abs(stride_[axis]) * (size[axis] - 1);
  if (layout == Layout::Reversed)
    origin_ += span - 1;
  bytes_.assign(static_cast<size_t>(span + 2 * kMargin) * vox_type_size(type), kMark);
}

size_t Image::Offset(Index at) const {
  return static_cast<size_t>(origin_ + at[0] * stride_[0] + at[1] * stride_[1] + at[2] * stride_[2]) *
         vox_type_size(type_);
}

vox_view Image::View() const { return View({{0, 0, 0}, {size_[0], size_[1], size_[2]}}); }

vox_view Image::View(const vox_box &box) const {
  vox_view view = vox_dense_view(&bytes_[Offset({box.start[0], box.start[1], box.start[2]})], type_, size_[0],
                                 size_[1], size_[2]);
  std::copy(stride_.begin(), stride_.end(), view.stride);
  view.box = box;
  return view;
}

Image Image::Cut(Index start, Index size) const {
  Image part(type_, size);
  part.ForEach([&](Index at) {
    std::memcpy(&part.bytes_[part.Offset(at)], &bytes_[Offset(Sum(start, at))], vox_type_size(type_));
  });
  return part;
}

double Image::At(Index at) const {
  const vox_view view = View();
  return ref_voxel(&view, at[0], at[1], at[2]);
}

void Image::Set(Index at, double value) {
  static constexpr std::array put = {Put<uint8_t>,         Put<int8_t>,          Put<uint16_t>, Put<int16_t>,
                                     Put<uint32_t>,        Put<int32_t>,         Put<float>,    Put<double>,
                                     PutHalf<VOX_FLOAT16>, PutHalf<VOX_BFLOAT16>};
  put.at(type_ - VOX_UINT8)(&bytes_[Offset(at)], value);
}

void Image::ForEach(const std::function<void(Index)> &visit) const {
  for (int64_t z = 0; z < size_[2]; ++z)
    for (int64_t y = 0; y < size_[1]; ++y)
      for (int64_t x = 0; x < size_[0]; ++x)
        visit({x, y, z});
}

Image &Image::Fill(double value) {
  ForEach([&](Index at) { Set(at, value); });
  return *this;
}

Image &Image::Fill(const std::function<double(Index)> &value_at) {
  ForEach([&](Index at) { Set(at, value_at(at)); });
  return *this;
}

Image &Image::Paste(Index start, const Image &part) {
  part.ForEach([&](Index at) { Set(Sum(start, at), part.At(at)); });
  return *this;
}

Image &Image::FillWithNoise(unsigned seed) {
  if (ref_holds_fractions(type_))
    return FillWithNoise(seed, -1000, 1000);
  const double range = std::ldexp(1, 8 * static_cast<int>(vox_type_size(type_)));
  const double low = type_ == VOX_INT8 || type_ == VOX_INT16 || type_ == VOX_INT32 ? -range / 2 : 0;
  return FillWithNoise(seed, low, low + range);
}

Image &Image::FillWithNoise(unsigned seed, double low, double high) {
  std::mt19937_64 random(seed);
  ForEach([&](Index at) {
    const double share = static_cast<double>(random() >> 11) * 0x1p-53;
    Set(at, low * (1 - share) + high * share);
  });
  return *this;
}

bool Image::PaddingIsIntact() const {
  std::vector<unsigned char> padding = bytes_;
  ForEach([&](Index at) { std::memset(&padding[Offset(at)], kMark, vox_type_size(type_)); });
  return std::count(padding.begin(), padding.end(), kMark) == static_cast<std::ptrdiff_t>(padding.size());
}
