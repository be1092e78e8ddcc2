// A plane of an image, and the greys that show it.
#ifndef VOXFILT_APPS_SLICE_H
#define VOXFILT_APPS_SLICE_H

#include "voxfilt.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <vector>

namespace voxfilt {

struct Slice {
  int64_t width = 0, height = 0;
  std::vector<float> values;
};

// A plane, by the volume's axes.
struct Cut {
  size_t across, down, normal;
  int64_t depth;
};

// Each pixel is the mean of the voxels that it covers, so that shrunken speckle does not alias.
Slice CutSlice(const vox_view &volume, const Cut &cut, int64_t width, int64_t height);

struct Window {
  double black = 0, white = 0;

  uint8_t Grey(float value) const {
    const double level = (value - black) / (white - black);
    return level > 0 ? static_cast<uint8_t>(std::lround(255 * std::min(level, 1.0))) : 0;
  }
};

// From the least finite value to the greatest.
inline Window RangeOf(const std::vector<float> &values) {
  Window range{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
  for (const double value : values)
    if (std::isfinite(value))
      range = {std::min(range.black, value), std::max(range.white, value)};
  return range.black <= range.white ? range : Window{};
}

// Percentiles, so that metal or a few hot voxels do not darken the rest.
inline Window FitWindow(const Slice &slice) {
  std::vector<float> finite;
  std::copy_if(slice.values.begin(), slice.values.end(), std::back_inserter(finite),
               [](float value) { return std::isfinite(value); });
  if (finite.empty())
    return {};
  const auto ranked = [&finite](size_t rank) {
    std::nth_element(finite.begin(), finite.begin() + static_cast<ptrdiff_t>(rank), finite.end());
    return finite[rank];
  };
  const size_t outliers = finite.size() / 100;
  const Window window{ranked(outliers), ranked(finite.size() - 1 - outliers)};
  return window.white > window.black ? window : RangeOf(finite);
}

} // namespace voxfilt

#endif
