// A run with a progress callback that records its calls, and may cancel.
#ifndef VOXFILT_TEST_WATCHER_H
#define VOXFILT_TEST_WATCHER_H

#include <thread>

#include "harness.h"

struct Watcher {
  std::vector<double> fractions;
  double cancel_from = 2;
  int32_t max_threads = 1;
  std::thread::id caller = std::this_thread::get_id();

  vox_status Run(const Runner &runner, const Filter &filter, const Image &input) {
    const Image output(VOX_FLOAT32, filter.OutputSize(input.Size()));
    const vox_view in = input.View(), out = output.View(), *outputs = &out;
    auto options = VOX_INIT(vox_run_options);
    options.max_threads = max_threads;
    options.progress_user = this;
    options.progress = [](void *user, double fraction) {
      auto &self = *static_cast<Watcher *>(user);
      EXPECT_EQ(std::this_thread::get_id(), self.caller);
      self.fractions.push_back(fraction);
      return fraction >= self.cancel_from ? 1 : 0;
    };
    return vox_run(filter.MakePlan(runner.Context(), in).get(), &in, &outputs, 1, &options, nullptr);
  }
};

#endif
