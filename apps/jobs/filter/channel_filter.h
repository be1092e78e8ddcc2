#ifndef VOXFILT_APPS_CHANNEL_FILTER_H
#define VOXFILT_APPS_CHANNEL_FILTER_H

#include "io/common/workers.h"
#include "plan_cache.h"
#include "volumes.h"

namespace voxfilt {

// Runs the plans on every channel and time point, in as few batches as may be, and gathers what there is to
// tell of them all.
class ChannelFilter {
public:
  ChannelFilter(const Plans &plans, const ImageHeader &input) : plans_(plans), has_alpha_(input.alpha) {}

  // Alpha is copied, so that the picture stays as visible as it was. Every call gets the count of all calls,
  // so that all take one back end.
  void Run(const std::vector<Volumes> &inputs, const std::vector<Volumes> &outputs, int64_t calls,
           const Workers &workers);

  int64_t RunCount() const { return runs_; }
  // The last run's, with the warnings of all.
  const vox_report &Report() const { return report_; }
  int64_t Saturated(size_t output) const { return saturated_[output]; }

private:
  const Plans &plans_;
  bool has_alpha_;
  int64_t runs_ = 0;
  vox_report report_ = VOX_INIT(vox_report);
  std::vector<int64_t> saturated_;
};

} // namespace voxfilt

#endif
