#include "channel_filter.h"

#include "jobs/progress.h"
#include "saturation.h"

#include <cmath>
#include <limits>

namespace voxfilt {
namespace {

// Opaque is an integer type's highest value. Floats have no such rule, and keep the numbers.
double OpaqueValue(vox_type type) {
  double opaque = 0;
  VisitType(type, [&](auto zero) {
    opaque = std::is_integral_v<decltype(zero)>
                 ? static_cast<double>(std::numeric_limits<decltype(zero)>::max())
                 : 0;
  });
  return opaque;
}

// A voxel that the output adds beyond an edge takes the nearest.
void CopyAlpha(const vox_view &input, const vox_view &output, const int64_t (&origin)[3]) {
  const double from = OpaqueValue(input.type), to = OpaqueValue(output.type),
               scale = from > 0 && to > 0 ? to / from : 1;
  const auto source = [&](size_t axis, int64_t index) {
    return std::clamp<int64_t>(output.box.start[axis] + index + origin[axis] - input.box.start[axis], 0,
                               input.box.size[axis] - 1) *
           input.stride[axis];
  };
  std::vector<double> row(static_cast<size_t>(output.box.size[0]));
  for (int64_t z = 0; z < output.box.size[2]; ++z)
    for (int64_t y = 0; y < output.box.size[1]; ++y) {
      VisitType(input.type, [&](auto zero) {
        const auto *const values =
            static_cast<const decltype(zero) *>(input.data) + source(2, z) + source(1, y);
        for (size_t x = 0; x < row.size(); ++x)
          row[x] = values[source(0, static_cast<int64_t>(x))] * scale;
      });
      VisitType(output.type, [&](auto zero) {
        auto *value =
            static_cast<decltype(zero) *>(output.data) + z * output.stride[2] + y * output.stride[1];
        for (size_t x = 0; x < row.size(); ++x, value += output.stride[0])
          *value = static_cast<decltype(zero)>(to == 0      ? row[x]
                                               : row[x] > 0 ? std::min(std::nearbyint(row[x]), to)
                                                            : 0);
      });
    }
}

} // namespace

void ChannelFilter::Run(int64_t channel, const vox_view &input, const std::vector<vox_view> &outputs,
                        int64_t runs_to_follow, const Workers &workers) {
  if (channel == alpha_) {
    for (const vox_view &output : outputs)
      CopyAlpha(input, output, InfoOf(plans_.Of(0)).output_origin);
    return workers.Report(1);
  }
  if (plans_.exact.empty())
    return RunPlan(plans_.Of(channel), input, outputs, runs_to_follow, workers, report_);
  RunPlan(plans_.Of(channel), input, outputs, runs_to_follow, workers.Part(0, 0.5), report_);
  const std::vector<int64_t> counts = CountSaturated(
      plans_.exact[static_cast<size_t>(channel) % plans_.exact.size()], input, outputs, workers.Part(0.5, 1));
  saturated_.resize(counts.size());
  std::transform(counts.begin(), counts.end(), saturated_.begin(), saturated_.begin(), std::plus());
}

} // namespace voxfilt
