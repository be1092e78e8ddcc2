#ifndef VOXFILT_APPS_CHANNEL_FILTER_H
#define VOXFILT_APPS_CHANNEL_FILTER_H

#include "io/common/workers.h"
#include "plan_cache.h"

namespace voxfilt {

// Runs the plans on one channel after another, and gathers what there is to tell of them all.
class ChannelFilter {
public:
  ChannelFilter(const Plans &plans, const ImageHeader &input)
      : plans_(plans), alpha_(input.alpha ? input.channels - 1 : -1) {}

  // Alpha is copied, so that the picture stays as visible as it was.
  void Run(int64_t channel, const vox_view &input, const std::vector<vox_view> &outputs,
           int64_t runs_to_follow, const Workers &workers);

  // The last run's, with the warnings of all.
  const vox_report &Report() const { return report_; }
  int64_t Saturated(size_t output) const { return output < saturated_.size() ? saturated_[output] : 0; }

private:
  const Plans &plans_;
  int64_t alpha_;
  vox_report report_ = VOX_INIT(vox_report);
  std::vector<int64_t> saturated_;
};

} // namespace voxfilt

#endif
