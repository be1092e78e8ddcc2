// A plane of an image, and the greys that show it.
#ifndef VOXFILT_APPS_SLICE_H
#define VOXFILT_APPS_SLICE_H

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <vector>

namespace voxfilt {

struct Slice {
  int64_t width = 0, height = 0;
  std::vector<float> values;
};

struct Window {
  double black = 0, white = 0;

  uint8_t Grey(float value) const {
    const double level = (value - black) / (white - black);
    return level > 0 ? static_cast<uint8_t>(std::lround(255 * std::min(level, 1.0))) : 0;
  }
};

// Percentiles, so that metal or a few hot voxels do not darken the rest.
inline Window FitWindow(const Slice &slice) {
  std::vector<float> finite;
  std::copy_if(slice.values.begin(), slice.values.end(), std::back_inserter(finite),
               [](float value) { return std::isfinite(value); });
  if (finite.empty())
    return {};
  std::sort(finite.begin(), finite.end());
  const size_t outliers = finite.size() / 100;
  const Window window{finite[outliers], finite[finite.size() - 1 - outliers]};
  return window.white > window.black ? window : Window{finite.front(), finite.back()};
}

} // namespace voxfilt

#endif
