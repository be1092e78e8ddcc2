// The ways to time a workload. Each checks its result before it times anything.
#ifndef VOXFILT_APPS_MODES_H
#define VOXFILT_APPS_MODES_H

#include "spot_check.h"

#include <algorithm>
#include <optional>

namespace voxfilt {

struct Trial {
  const Workload &workload;
  const Image &input;
  const SpotCheck &check;
  vox_context *context;
};

struct Timing {
  double ms;
  vox_report report;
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

// vox_run on images in GPU memory. Only builds with the CUDA back end define it.
Timing TimeOnDevice(const Trial &trial, int device);

// Update() of a new Vox filter.
Timing TimeItkFilter(const Trial &trial, vox_backend backend);

void SetItkThreads(int threads);

} // namespace voxfilt

#endif
