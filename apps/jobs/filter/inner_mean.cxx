#include "inner_mean.h"

#include "bands.h"

#include <cmath>

namespace voxfilt {

void InnerMean::Add(const vox_view &map, const int64_t (&radius)[3], const vox_view *mask,
                    const std::vector<PaddingPlaces> &sources) {
  vox_box inner{};
  for (size_t axis = 0; axis < 3; ++axis) {
    const int64_t margin = map.extent[axis] > 2 * radius[axis] ? radius[axis] : 0;
    inner.start[axis] = std::max(map.box.start[axis], margin);
    inner.size[axis] =
        std::min(map.box.start[axis] + map.box.size[axis], map.extent[axis] - margin) - inner.start[axis];
  }
  std::vector<uint8_t> counts(static_cast<size_t>(inner.size[0]));
  for (int64_t z = 0; z < inner.size[2]; ++z)
    for (int64_t y = 0; y < inner.size[1]; ++y) {
      const vox_box row{{inner.start[0], inner.start[1] + y, inner.start[2] + z}, {inner.size[0], 1, 1}};
      const auto keep_if = [&](const vox_view &view, auto test) {
        ForEachValue(view, row,
                     [test, next = counts.data()](double value) mutable { *next++ &= test(value); });
      };
      std::fill(counts.begin(), counts.end(), 1);
      if (mask != nullptr)
        keep_if(*mask, [](double value) { return value > 0; });
      for (const PaddingPlaces &source : sources)
        keep_if(source.witness, [padding = source.values.value_or(no_padding)](double value) {
          return !std::isnan(value) && !padding.Holds(value);
        });
      double sum = 0;
      ForEachValue(map, row,
                   [&sum, next = counts.data()](double value) mutable { sum += *next++ != 0 ? value : 0; });
      sum_ += sum;
      count_ += std::count(counts.begin(), counts.end(), 1);
    }
}

double InnerMean::Value() const { return count_ > 0 ? sum_ / static_cast<double>(count_) : NAN; }

} // namespace voxfilt
