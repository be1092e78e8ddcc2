#include "phantom.h"

#include "common/noise.h"

#include <array>

namespace voxfilt {
namespace {

// Coordinates run from -1 to 1 across the image.
struct Ellipsoid {
  std::array<double, 3> centre, half_axes;
  int hounsfield;

  bool Holds(const std::array<double, 3> &point) const {
    double distance = 0;
    for (size_t axis = 0; axis < 3; ++axis) {
      const double along = (point[axis] - centre[axis]) / half_axes[axis];
      distance += along * along;
    }
    return distance <= 1;
  }
};

// The first that holds a point gives its value. The lesions are fainter than the noise.
constexpr std::array<Ellipsoid, 9> tissues = {{{{0.30, 0.40, 0}, {0.09, 0.09, 0.6}, 60}, // lesions
                                               {{-0.05, 0.52, 0}, {0.05, 0.05, 0.4}, 60},
                                               {{-0.32, 0.38, 0}, {0.025, 0.025, 0.3}, 220}, // calcification
                                               {{0.14, -0.08, 0}, {0.08, 0.26, 0.8}, 0},     // ventricles
                                               {{-0.14, -0.08, 0}, {0.08, 0.26, 0.8}, 0},
                                               {{0, -0.79, 0}, {0.12, 0.025, 0.7}, -1000}, // sinus
                                               {{0, 0, 0}, {0.62, 0.75, 2.0}, 35},         // brain
                                               {{0, 0, 0}, {0.69, 0.84, 2.2}, 900},        // skull
                                               {{0, 0, 0}, {0.74, 0.89, 2.3}, -40}}};      // scalp
constexpr int air = -1000;

int TissueAt(const std::array<double, 3> &point) {
  for (const Ellipsoid &tissue : tissues)
    if (tissue.Holds(point))
      return tissue.hounsfield;
  return air;
}

// Four 6-bit numbers add up to a bell curve with a standard deviation of 37.
int Grain(uint64_t index) {
  const uint32_t bits = NoiseAt(index);
  return static_cast<int>((bits & 63) + (bits >> 8 & 63) + (bits >> 16 & 63) + (bits >> 24 & 63)) - 126;
}

} // namespace

Image MakePhantom() {
  constexpr int64_t width = 384, slices = 32;
  Image image(ImageHeader::Plain(VOX_INT16, {width, width, slices}));
  auto *const values = static_cast<int16_t *>(image.Volume(0).data);
  const auto across = [](int64_t index, int64_t size) {
    return static_cast<double>(2 * index + 1) / static_cast<double>(size) - 1;
  };
  for (int64_t index = 0; index < width * width * slices; ++index) {
    const int tissue = TissueAt({across(index % width, width), across(index / width % width, width),
                                 across(index / width / width, slices)});
    values[index] = static_cast<int16_t>(tissue + Grain(static_cast<uint64_t>(index)));
  }
  return image;
}

} // namespace voxfilt
