// A run with a progress callback that records its calls, and may cancel.
#ifndef VOXFILT_TEST_WATCHER_H
#define VOXFILT_TEST_WATCHER_H

#include <algorithm>
#include <thread>

#include "harness.h"

struct Watcher {
  std::vector<double> fractions;
  double cancel_from = 2;
  int32_t max_threads = 1;
  size_t most_calls = SIZE_MAX;
  std::thread::id caller = std::this_thread::get_id();

  vox_run_options Options() {
    auto options = VOX_INIT(vox_run_options);
    options.max_threads = max_threads;
    options.progress_user = this;
    options.progress = [](void *user, double fraction) {
      auto &self = *static_cast<Watcher *>(user);
      EXPECT_EQ(std::this_thread::get_id(), self.caller);
      self.fractions.push_back(fraction);
      return fraction >= self.cancel_from || self.fractions.size() >= self.most_calls ? 1 : 0;
    };
    return options;
  }

  vox_status Run(const Runner &runner, const Filter &filter, const Image &input) {
    const Image output(VOX_FLOAT32, filter.OutputSize(input.Size()));
    const vox_view in = input.View(), out = output.View(), *outputs = &out;
    const vox_run_options options = Options();
    return vox_run(filter.MakePlan(runner.Context(), in).get(), &in, &outputs, 1, &options, nullptr);
  }
};

// For a call that has work enough to report on the way.
inline void ExpectProgressAndCancelling(const std::function<vox_status(const vox_run_options *)> &call) {
  Watcher patient, impatient{{}, 0.01};
  vox_run_options options = patient.Options();
  ASSERT_EQ(call(&options), VOX_OK) << vox_last_error();
  EXPECT_TRUE(std::is_sorted(patient.fractions.begin(), patient.fractions.end()));
  EXPECT_EQ(patient.fractions.front(), 0);
  EXPECT_EQ(patient.fractions.back(), 1);
  options = impatient.Options();
  EXPECT_EQ(call(&options), VOX_ERROR_CANCELLED);
  EXPECT_LT(impatient.fractions.back(), 0.5);
}

#endif
