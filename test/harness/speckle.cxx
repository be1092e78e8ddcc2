#include "speckle.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "matrix3.h"

#include "reference.h"

namespace {

constexpr int kWaveCount = 64;
constexpr double kFullTurn = 6.283185307179586;

struct Wave {
  Vector frequency;
  double phase;
};

// Every length of wave is there, so that a shrunken image has texture too.
std::vector<Wave> RandomWaves(Texture texture, bool volume) {
  std::mt19937_64 random(texture.seed);
  const auto share = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  std::vector<Wave> waves;
  for (int i = 0; i < kWaveCount; ++i) {
    const double frequency = kFullTurn / texture.shortest_wave * (i + 1) / kWaveCount;
    const double angle = kFullTurn * share(), z = volume ? 2 * share() - 1 : 0;
    const double in_plane = frequency * std::sqrt(1 - z * z);
    waves.push_back(
        {{in_plane * std::cos(angle), in_plane * std::sin(angle), frequency * z}, kFullTurn * share()});
  }
  return waves;
}

Wave Deformed(const Wave &wave, const Deformation &deformation) {
  ref_matrix3 gradient{};
  for (int row = 0; row < 3; ++row)
    std::copy_n(deformation.gradient[row].begin(), 3, gradient.at[row]);
  const ref_matrix3 inverse = ref_inverse(&gradient);
  const Vector origin = deformation.DisplacementAt({0, 0, 0});
  Wave moved = {{}, wave.phase};
  for (int axis = 0; axis < 3; ++axis) {
    for (int k = 0; k < 3; ++k)
      moved.frequency[axis] += wave.frequency[k] * inverse.at[k][axis];
    moved.phase -= moved.frequency[axis] * origin[axis];
  }
  return moved;
}

// Each cosine along a row follows from the two before it.
void AddAlongRow(const Wave &wave, Vector start, std::vector<double> &row) {
  const double phase = wave.phase + wave.frequency[1] * start[1] + wave.frequency[2] * start[2];
  const double twice_cosine = 2 * std::cos(wave.frequency[0]);
  double before = std::cos(phase - wave.frequency[0]), here = std::cos(phase);
  for (double &value : row) {
    value += here;
    const double next = twice_cosine * here - before;
    before = here;
    here = next;
  }
}

std::array<double, 2> RangeOfIntegers(vox_type type) {
  const double count = std::ldexp(1, 8 * static_cast<int>(vox_type_size(type)));
  const double low = type == VOX_INT8 || type == VOX_INT16 || type == VOX_INT32 ? -count / 2 : 0;
  return {low, low + count - 1};
}

} // namespace

Vector Deformation::DisplacementAt(Vector position) const {
  Vector displacement = shift;
  for (int axis = 0; axis < 3; ++axis)
    for (int along = 0; along < 3; ++along)
      displacement[axis] +=
          (gradient[axis][along] - kIdentity[axis][along]) * (position[along] - centre[along]);
  return displacement;
}

Matrix Turn(double degrees) {
  const double cosine = std::cos(kFullTurn * degrees / 360), sine = std::sin(kFullTurn * degrees / 360);
  return {{{cosine, -sine, 0}, {sine, cosine, 0}, {0, 0, 1}}};
}

Vector AsVector(Index index) {
  return {static_cast<double>(index[0]), static_cast<double>(index[1]), static_cast<double>(index[2])};
}

Image Speckle(Index size, const Deformation &deformation, Texture texture) {
  std::vector<Wave> waves = RandomWaves(texture, size[2] > 1);
  for (Wave &wave : waves)
    wave = Deformed(wave, deformation);
  std::vector<double> row;
  Image speckle(VOX_FLOAT64, size);
  speckle.Fill([&](Index at) {
    if (at[0] == 0) {
      row.assign(static_cast<size_t>(size[0]), 0);
      for (const Wave &wave : waves)
        AddAlongRow(wave, AsVector(at), row);
    }
    return row[static_cast<size_t>(at[0])] / std::sqrt(kWaveCount / 2.0);
  });
  return speckle;
}

Image Rescaled(const Image &image, vox_type type, double offset, double gain, Layout layout) {
  const std::array range = RangeOfIntegers(type);
  const bool rounded = !ref_holds_fractions(type);
  Image rescaled(type, image.Size(), layout);
  rescaled.Fill([&](Index at) {
    const double value = offset + gain * image.At(at);
    return rounded ? std::clamp(std::round(value), range[0], range[1]) : value;
  });
  return rescaled;
}

Image WithNoise(Image image, unsigned seed, double amplitude) {
  const Image noise = Image(VOX_FLOAT64, image.Size()).FillWithNoise(seed, -amplitude, amplitude);
  return image.Fill([&](Index at) { return image.At(at) + noise.At(at); });
}

Image InType(const Image &speckle, vox_type type, Layout layout) {
  const auto [low, high] = ref_holds_fractions(type) ? std::array{-1000.0, 1000.0} : RangeOfIntegers(type);
  return Rescaled(speckle, type, (low + high) / 2, (high - low) / 7, layout);
}
