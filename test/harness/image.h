// Images for tests, in any type and layout, with marked bytes round and between their voxels.
#ifndef VOXFILT_TEST_IMAGE_H
#define VOXFILT_TEST_IMAGE_H

#include <array>
#include <functional>
#include <vector>

#include "voxfilt.h"

using Index = std::array<int64_t, 3>;

enum class Layout { Dense, PaddedRows, Interleaved, Reversed, Transposed };

constexpr std::array<vox_type, 10> kTypes = {VOX_UINT8, VOX_INT8,    VOX_UINT16,  VOX_INT16,   VOX_UINT32,
                                             VOX_INT32, VOX_FLOAT32, VOX_FLOAT64, VOX_FLOAT16, VOX_BFLOAT16};

// The types by turns, in rounds that shift, so that each meets every case of a shorter round.
inline vox_type TypeOfTurn(size_t turn) { return kTypes.at((turn + turn / kTypes.size()) % kTypes.size()); }

// What lies round and between an image's voxels.
constexpr unsigned char kMark = 0xA5;

class Image {
public:
  Image(vox_type type, Index size, Layout layout = Layout::Dense);

  vox_view View() const;
  // The same memory, holding only this box.
  vox_view View(const vox_box &box) const;
  vox_type Type() const { return type_; }
  Index Size() const { return size_; }
  std::vector<unsigned char> &Bytes() { return bytes_; }
  const std::vector<unsigned char> &Bytes() const { return bytes_; }

  // A dense copy of a box.
  Image Cut(Index start, Index size) const;

  double At(Index at) const;
  unsigned char *Address(Index at) { return &bytes_[Offset(at)]; }
  const unsigned char *Address(Index at) const { return &bytes_[Offset(at)]; }
  void Set(Index at, double value);
  void ForEach(const std::function<void(Index)> &visit) const;
  Image &Fill(double value);
  Image &Fill(const std::function<double(Index)> &value_at);
  Image &Paste(Index start, const Image &part);
  // Over the whole range of an integer type, or from -1000 to 1000.
  Image &FillWithNoise(unsigned seed);
  Image &FillWithNoise(unsigned seed, double low, double high);
  bool PaddingIsIntact() const;

private:
  size_t Offset(Index at) const;

  vox_type type_;
  Index size_, stride_{};
  int64_t origin_ = 0;
  std::vector<unsigned char> bytes_;
};

#endif
