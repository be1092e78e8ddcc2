#ifndef VOXFILT_APPS_PROGRESS_BAR_H
#define VOXFILT_APPS_PROGRESS_BAR_H

#include "io/errors.h"

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>

#include <sys/ioctl.h>
#include <unistd.h>

namespace voxfilt {

// One line on standard error, if that is a terminal. It leaves no trace. For one thread at a time.
class ProgressBar {
public:
  explicit ProgressBar(bool wanted) : shown_(wanted && isatty(STDERR_FILENO) != 0) {}
  ProgressBar(const ProgressBar &) = delete;
  ProgressBar &operator=(const ProgressBar &) = delete;
  ~ProgressBar() { Clear(); }

  // Cheap enough to call often: it draws ten times a second at most.
  void Show(double fraction, const std::string &label) {
    const Clock::time_point now = Clock::now();
    if (!shown_ || (length_ > 0 && now - drawn_ < std::chrono::milliseconds(100)))
      return;
    drawn_ = now;
    constexpr size_t cells = 30;
    fraction = std::clamp(fraction, 0.0, 1.0);
    const auto full = static_cast<size_t>(fraction * cells);
    std::string line = Text('[', std::string(full, '#'), std::string(cells - full, '.'), "] ", std::setw(3),
                            static_cast<int>(fraction * 100), " %  ", label, TimeLeft(fraction, now));
    // A line that wraps cannot be drawn over.
    line.resize(std::min(std::max(line.size(), length_), TerminalWidth() - 1), ' ');
    length_ = line.size();
    std::clog << '\r' + line << std::flush;
  }

  // Makes room for a message. The next Show draws the bar again.
  void Clear() {
    if (length_ > 0)
      std::clog << '\r' + std::string(length_, ' ') + '\r' << std::flush;
    length_ = 0;
  }

private:
  using Clock = std::chrono::steady_clock;

  static size_t TerminalWidth() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  }

  std::string TimeLeft(double fraction, Clock::time_point now) const {
    const double spent = std::chrono::duration<double>(now - start_).count();
    if (spent < 1 || fraction < 1e-4)
      return "";
    const auto seconds = static_cast<int64_t>(spent * (1 - fraction) / fraction) + 1;
    return seconds < 120 ? Text(", ", seconds, " s left") : Text(", ", (seconds + 30) / 60, " min left");
  }

  bool shown_;
  size_t length_ = 0;
  Clock::time_point start_ = Clock::now(), drawn_;
};

} // namespace voxfilt

#endif
