#ifndef VOXFILT_APPS_PROGRESS_BAR_H
#define VOXFILT_APPS_PROGRESS_BAR_H

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <ostream>
#include <string>
#include <thread>

namespace voxfilt {

// One line on standard error, if that is a terminal. It leaves no trace. Any thread may call it.
class ProgressBar {
public:
  using Clock = std::chrono::steady_clock;
  // A job that ends sooner gets no bar.
  static constexpr std::chrono::milliseconds short_job{300};

  explicit ProgressBar(bool wanted, Clock::duration delay = short_job);
  ProgressBar(const ProgressBar &) = delete;
  ProgressBar &operator=(const ProgressBar &) = delete;
  ~ProgressBar();

  // Cheap enough to call often: it draws ten times a second at most.
  void Show(double fraction, const std::string &label);
  // For a stage with a pace of its own: the time left is from now on that until the fraction is `to`.
  void TimeStage(double from, double to);
  // Writes whole lines above the bar.
  void Print(std::ostream &stream, const std::string &lines);
  // The next Show draws the bar again.
  void Clear();

private:
  void DrawIfDue();
  void Erase();
  std::string TimeLeft(Clock::time_point now) const;

  std::mutex mutex_;
  std::condition_variable ending_;
  bool ended_ = false;
  double fraction_ = 0, stage_from_ = 0, stage_to_ = 1;
  // Empty while there is nothing to show.
  std::string label_;
  size_t length_ = 0;
  Clock::time_point stage_start_ = Clock::now(), due_;
  // Draws during a long step that reports nothing. It runs only if the bar is shown.
  std::thread ticker_;
};

} // namespace voxfilt

#endif
