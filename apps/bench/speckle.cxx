#include "speckle.h"

#include "common/noise.h"
#include "io/common/workers.h"

#include <algorithm>
#include <cmath>

namespace voxfilt {
namespace {

// Each cell of a lattice has one spot, somewhere inside it.
constexpr int64_t spot_cell = 3;
constexpr double spot_sigma = 1.1;
constexpr int64_t spot_width = 8;
constexpr double wave_number = 0.025, wave_height = 0.4;
// In units of a spot's greatest height. The pattern's standard deviation is about 0.35.
constexpr double speckle_noise = 0.024, speckle_range = 4;

double UniformAt(uint64_t index) { return NoiseAt(index) * 0x1p-32; }

struct SpeckleMotion {
  std::array<double, 3> shift;
  double wave;
};

// The part of an image that one thread paints, as sums of spots.
class SpeckleSlab {
public:
  SpeckleSlab(const ImageHeader &header, int64_t first, int64_t end)
      : axes_(header.Size(2) > 1 ? 3 : 2), end_{header.Size(0), header.Size(1), header.Size(2)} {
    first_[axes_ - 1] = first;
    end_[axes_ - 1] = end;
    sums_.resize(static_cast<size_t>(Span(0) * Span(1) * Span(2)));
  }

  const std::vector<float> &Paint(const SpeckleMotion &motion) {
    std::array<int64_t, 3> low{}, high{}, cell{};
    for (size_t axis = 0; axis < axes_; ++axis) {
      low[axis] = (first_[axis] - std::llround(motion.shift[axis]) - spot_width) / spot_cell - 1;
      high[axis] = (end_[axis] - std::llround(motion.shift[axis]) + spot_width) / spot_cell;
    }
    for (cell[2] = low[2]; cell[2] <= high[2]; ++cell[2])
      for (cell[1] = low[1]; cell[1] <= high[1]; ++cell[1])
        for (cell[0] = low[0]; cell[0] <= high[0]; ++cell[0])
          PaintSpotOf(cell, motion);
    return sums_;
  }

private:
  int64_t Span(size_t axis) const { return end_[axis] - first_[axis]; }

  void PaintSpotOf(const std::array<int64_t, 3> &cell, const SpeckleMotion &motion) {
    const auto key = 4 * static_cast<uint64_t>(cell[0] + cell[1] * (1LL << 20) + cell[2] * (1LL << 40));
    std::array<double, 3> home{};
    for (size_t axis = 0; axis < axes_; ++axis)
      home[axis] = (static_cast<double>(cell[axis]) + UniformAt(key + axis)) * spot_cell;

    std::array<int64_t, 3> from{}, count = {1, 1, 1};
    std::array<std::array<float, spot_width>, 3> bell{};
    bell[2][0] = 1;
    for (size_t axis = 0; axis < axes_; ++axis) {
      const double phase = wave_number * (home[axis] - home[(axis + 1) % axes_]);
      const double centre = home[axis] + motion.shift[axis] + motion.wave * std::sin(phase + double(axis));
      const int64_t start = static_cast<int64_t>(std::ceil(centre)) - spot_width / 2;
      from[axis] = std::max(start, first_[axis]);
      count[axis] = std::min(start + spot_width, end_[axis]) - from[axis];
      for (int64_t tap = 0; tap < count[axis]; ++tap) {
        const auto sigmas = static_cast<float>((static_cast<double>(from[axis] + tap) - centre) / spot_sigma);
        bell[axis][tap] = std::exp(-sigmas * sigmas / 2);
      }
    }

    const auto height = static_cast<float>(2 * UniformAt(key + 3) - 1);
    for (int64_t z = 0; z < count[2]; ++z)
      for (int64_t y = 0; y < count[1]; ++y) {
        const int64_t row =
            from[0] + Span(0) * (from[1] + y - first_[1] + Span(1) * (from[2] + z - first_[2]));
        const float weight = height * bell[2][z] * bell[1][y];
        for (int64_t x = 0; x < count[0]; ++x)
          sums_[row + x] += weight * bell[0][x];
      }
  }

  size_t axes_;
  std::array<int64_t, 3> first_{}, end_;
  std::vector<float> sums_;
};

Image MakeSpeckle(const ImageHeader &header, const SpeckleMotion &motion, uint64_t noise_seed, int threads) {
  Image image(header);
  const auto layers = static_cast<size_t>(header.Size(header.Size(2) > 1 ? 2 : 1));
  const double brightest = header.type == VOX_UINT8 ? 255 : 4095;
  Workers{threads}.ForRanges(
      layers, (layers - 1) / static_cast<size_t>(threads) + 1, [&](size_t first, size_t end) {
        SpeckleSlab slab(header, static_cast<int64_t>(first), static_cast<int64_t>(end));
        const std::vector<float> &sums = slab.Paint(motion);
        VisitType(header.type, [&](auto zero) {
          size_t index = header.ValueCount() / layers * first;
          auto *const values = static_cast<decltype(zero) *>(image.Volume(0).data);
          for (const float sum : sums) {
            const double noisy = sum + speckle_noise * (UniformAt((noise_seed << 60) + index) - 0.5);
            values[index++] =
                static_cast<decltype(zero)>(brightest * std::clamp(0.5 + noisy / speckle_range, 0.0, 1.0));
          }
        });
      });
  return image;
}

} // namespace

SpecklePair MakeSpecklePair(const ImageHeader &header, const std::array<double, 3> &shift, int threads) {
  return {MakeSpeckle(header, {{}, 0}, 1, threads), MakeSpeckle(header, {shift, wave_height}, 2, threads)};
}

} // namespace voxfilt
