// Speckle with known motion. It is a sum of waves, so a moved image is computed and not interpolated.
#ifndef VOXFILT_TEST_SPECKLE_H
#define VOXFILT_TEST_SPECKLE_H

#include "image.h"

using Vector = std::array<double, 3>;
using Matrix = std::array<Vector, 3>;

constexpr Matrix kIdentity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

// Takes p to centre + gradient (p - centre) + shift.
struct Deformation {
  Vector shift = {};
  Matrix gradient = kIdentity;
  Vector centre = {};

  Vector DisplacementAt(Vector position) const;
};

// About the z axis.
Matrix Turn(double degrees);
Vector AsVector(Index index);

struct Texture {
  unsigned seed = 1;
  double shortest_wave = 5; // voxels
};

// float64, with a mean of 0 and a standard deviation of 1.
Image Speckle(Index size, const Deformation &deformation = {}, Texture texture = {});
// offset + gain x image, rounded and saturated for an integer type.
Image Rescaled(const Image &image, vox_type type, double offset, double gain, Layout layout = Layout::Dense);
// With uniform noise of this amplitude added.
Image WithNoise(Image image, unsigned seed, double amplitude);
// Speckle spread over the range of an integer type, or from about -1000 to 1000.
Image InType(const Image &speckle, vox_type type, Layout layout = Layout::Dense);

#endif
