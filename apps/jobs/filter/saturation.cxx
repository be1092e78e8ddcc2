#include "saturation.h"

#include "io/common/image.h"
#include "jobs/progress.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace voxfilt {
namespace {

std::pair<double, double> LimitsOf(vox_type type) {
  std::pair<double, double> range;
  VisitType(type, [&](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    range = {Limits::lowest(), Limits::max()};
  });
  return range;
}

// `part` lies within the view's box.
template <typename Test>
int64_t CountIn(const vox_view &view, const vox_box &part, Test test) {
  int64_t count = 0;
  VisitType(view.type, [&](auto zero) {
    for (int64_t z = 0; z < part.size[2]; ++z)
      for (int64_t y = 0; y < part.size[1]; ++y) {
        const auto *const row = static_cast<const decltype(zero) *>(view.data) +
                                (part.start[2] - view.box.start[2] + z) * view.stride[2] +
                                (part.start[1] - view.box.start[1] + y) * view.stride[1];
        for (int64_t x = 0; x < part.size[0]; ++x)
          count += test(static_cast<double>(row[x * view.stride[0]])) ? 1 : 0;
      }
  });
  return count;
}

} // namespace

bool RangeHolds(vox_type type, vox_type other) {
  return LimitsOf(type).first <= LimitsOf(other).first && LimitsOf(type).second >= LimitsOf(other).second;
}

std::vector<int64_t> CountSaturated(const Plan &exact, const std::vector<vox_view> &inputs,
                                    const std::vector<vox_view> &outputs, const Workers &workers) {
  constexpr int64_t voxels_in_band = int64_t{4} << 20;
  const vox_view &first = outputs.front();
  const std::pair<double, double> range = LimitsOf(first.type);
  const auto at_end = [range](double value) { return value == range.first || value == range.second; };
  const auto beyond = [range, whole = range.second <= UINT32_MAX](double value) {
    return (std::nearbyint(value) < range.first || std::nearbyint(value) > range.second) &&
           (whole || std::isfinite(value));
  };
  const size_t axis = first.box.size[2] > 1 ? 2 : 1;
  const int64_t layers = first.box.size[axis],
                layer = first.box.size[0] * (axis == 2 ? first.box.size[1] : 1);
  const int64_t thickness = std::clamp<int64_t>(voxels_in_band / layer, 1, layers);
  std::vector<int64_t> counts(outputs.size());
  std::vector<Image> bands;
  auto report = VOX_INIT(vox_report);
  for (int64_t done = 0; done < layers; done += thickness) {
    vox_box band = first.box;
    band.start[axis] += done;
    band.size[axis] = std::min(thickness, layers - done);
    if (std::none_of(outputs.begin(), outputs.end(),
                     [&](const vox_view &output) { return CountIn(output, band, at_end) > 0; }))
      continue;
    std::vector<vox_view> views;
    while (views.size() < outputs.size()) {
      if (bands.size() == views.size())
        bands.emplace_back(ImageHeader::Plain(InfoOf(exact).output_type, {layer * thickness}));
      const Image &room = bands[views.size()];
      vox_view &view = views.emplace_back(
          vox_dense_view(room.Data(), room.Header().type, band.size[0], band.size[1], band.size[2]));
      std::copy_n(first.extent, 3, view.extent);
      view.box = band;
    }
    RunPlan(exact, inputs, views, 0,
            workers.Part(Fraction(done, layers), Fraction(done + band.size[axis], layers)), report);
    for (size_t index = 0; index < views.size(); ++index)
      counts[index] += CountIn(views[index], band, beyond);
  }
  return counts;
}

} // namespace voxfilt
