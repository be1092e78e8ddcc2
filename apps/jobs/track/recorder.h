#ifndef VOXFILT_APPS_TRACK_RECORDER_H
#define VOXFILT_APPS_TRACK_RECORDER_H

#include "io/common/writing/growing_file.h"
#include "table.h"

#include <deque>
#include <functional>
#include <future>

namespace voxfilt {

// Turns frames' motions into rows on other threads, several frames at a time, and writes them in order.
class Recorder {
public:
  struct Steps {
    // Each may be empty. The first runs for several frames at once.
    std::function<std::vector<vox_strain>(const std::vector<vox_motion> &)> strain;
    std::function<void(int64_t frame, const Measured &)> after_rows;
  };
  // Summed over the threads.
  struct Totals {
    int64_t frames = 0;
    double strain_ms = 0, format_ms = 0, write_ms = 0;
  };

  Recorder(GrowingFile &file, TrackTable table, Steps steps, int threads);

  // Waits while too many frames are under way. Throws if an earlier one failed.
  void Add(Measured measured);
  // Waits for every frame, and throws if one failed. No later frame is then written.
  void Finish();
  // After Finish, even one that threw.
  const Totals &Written() const { return totals_; }

private:
  void Record(int64_t frame, Measured measured, std::shared_future<void> previous);

  GrowingFile &file_;
  TrackTable table_;
  Steps steps_;
  size_t threads_;
  int64_t frames_added_ = 0;
  Totals totals_;
  // Last, so that the threads end before what they use is gone.
  std::deque<std::shared_future<void>> under_way_;
};

} // namespace voxfilt

#endif
