#include "progress_bar.h"

#include "io/common/errors.h"

#include <algorithm>
#include <iomanip>
#include <iostream>

#include <sys/ioctl.h>
#include <unistd.h>

namespace voxfilt {
namespace {

constexpr std::chrono::milliseconds between_draws{100};

size_t TerminalWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

} // namespace

ProgressBar::ProgressBar(bool wanted, Clock::duration delay) : due_(stage_start_ + delay) {
  if (wanted && isatty(STDERR_FILENO) != 0)
    ticker_ = std::thread([this] {
      std::unique_lock lock(mutex_);
      while (!ending_.wait_for(lock, between_draws, [this] { return ended_; }))
        DrawIfDue();
    });
}

ProgressBar::~ProgressBar() {
  if (!ticker_.joinable())
    return;
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
  }
  ending_.notify_one();
  ticker_.join();
  Erase();
}

void ProgressBar::Show(double fraction, const std::string &label) {
  if (!ticker_.joinable())
    return;
  const std::lock_guard lock(mutex_);
  fraction_ = std::clamp(fraction, 0.0, 1.0);
  label_ = label;
  DrawIfDue();
}

void ProgressBar::TimeStage(double from, double to) {
  const std::lock_guard lock(mutex_);
  if (from != stage_from_ || to != stage_to_)
    stage_start_ = Clock::now();
  stage_from_ = from;
  stage_to_ = to;
}

void ProgressBar::Print(std::ostream &stream, const std::string &lines) {
  if (lines.empty())
    return;
  const std::lock_guard lock(mutex_);
  Erase();
  stream << lines << std::flush;
}

void ProgressBar::Clear() {
  const std::lock_guard lock(mutex_);
  label_.clear();
  if (length_ > 0)
    due_ = Clock::now();
  Erase();
}

void ProgressBar::DrawIfDue() {
  const Clock::time_point now = Clock::now();
  if (label_.empty() || now < due_)
    return;
  due_ = now + between_draws;
  constexpr size_t cells = 30;
  const auto full = static_cast<size_t>(fraction_ * cells);
  std::string line = Text('[', std::string(full, '#'), std::string(cells - full, '.'), "] ", std::setw(3),
                          static_cast<int>(fraction_ * 100), " %  ", label_, TimeLeft(now));
  // A line that wraps cannot be drawn over.
  line.resize(std::min(std::max(line.size(), length_), TerminalWidth() - 1), ' ');
  length_ = line.size();
  std::clog << '\r' + line << std::flush;
}

void ProgressBar::Erase() {
  if (length_ > 0)
    std::clog << '\r' + std::string(length_, ' ') + '\r' << std::flush;
  length_ = 0;
}

std::string ProgressBar::TimeLeft(Clock::time_point now) const {
  const double spent = std::chrono::duration<double>(now - stage_start_).count();
  const double done = (fraction_ - stage_from_) / (stage_to_ - stage_from_);
  if (spent < 1 || done < 1e-4 || done >= 1)
    return "";
  const auto seconds = static_cast<int64_t>(spent * (1 - done) / done) + 1;
  return seconds < 120 ? Text(", ", seconds, " s left") : Text(", ", (seconds + 30) / 60, " min left");
}

} // namespace voxfilt
