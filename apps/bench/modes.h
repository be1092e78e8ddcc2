// The ways to time a workload. Each checks its result before it times anything.
#ifndef VOXFILT_APPS_MODES_H
#define VOXFILT_APPS_MODES_H

#include "common/stopwatch.h"
#include "spot_check.h"
#include "tracking_check.h"

#include <algorithm>
#include <optional>

namespace voxfilt {

struct Trial {
  const Workload &workload;
  const Image &input;
  const Image *other, *mask; // null for none
  const SpotCheck &check;
  vox_context *context;

  // In the order that a run takes them.
  std::vector<const Image *> Inputs() const {
    std::vector<const Image *> inputs = {&input, other, mask};
    inputs.erase(std::remove(inputs.begin(), inputs.end(), nullptr), inputs.end());
    return inputs;
  }
};

struct TrackingTrial {
  const TrackingWorkload &workload;
  const SpecklePair &images;
  const TrackingCheck &check;
  vox_context *context;
};

struct Timing {
  double ms;
  vox_report report;
  // Making the plan, or the tracker.
  double plan_ms;
  // A new plan and its first run, where `ms` leaves out what that run prepares.
  std::optional<double> first_ms{};
};

template <typename Measure>
double MedianOfFive(Measure measure) {
  std::array<double, 5> times{};
  std::generate(times.begin(), times.end(), measure);
  std::sort(times.begin(), times.end());
  return times[2];
}

// Destroying what `make` returns does not count.
template <typename Make>
double TimeMaking(Make make) {
  return MedianOfFive([&] {
    Stopwatch stopwatch;
    const auto made = make();
    return stopwatch.Lap();
  });
}

// The C interface on images in GPU memory. Only builds with the CUDA back end define these.
Timing TimeOnDevice(const Trial &trial, int device);
Timing TimeOnDevice(const TrackingTrial &trial, int device);

// Update() of a new Vox filter. For derivatives and similarities, what it does: a new plan, output and run.
Timing TimeItkFilter(const Trial &trial, vox_backend backend);
Timing TimeItkFilter(const TrackingTrial &trial, vox_backend backend);

void SetItkThreads(int threads);

} // namespace voxfilt

#endif
