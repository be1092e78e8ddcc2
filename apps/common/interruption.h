#ifndef VOXFILT_APPS_INTERRUPTION_H
#define VOXFILT_APPS_INTERRUPTION_H

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <exception>

namespace voxfilt {

// No runtime_error, so that nothing takes it for the fault of a file.
struct Interrupted : std::exception {
  const char *what() const noexcept override { return "interrupted; nothing was written"; }
};

// While one lives, Ctrl-C, a kill and a hang-up only ask the job to stop. Ctrl-C again, a second or more
// later, ends the process.
class Interruption {
public:
  Interruption() {
    for (size_t index = 0; index < signals.size(); ++index) {
      struct sigaction action {};
      action.sa_handler = Handle;
      action.sa_flags = SA_RESTART;
      sigaction(signals[index], nullptr, &before_[index]);
      // nohup and the like must keep their effect.
      if (before_[index].sa_handler != SIG_IGN)
        sigaction(signals[index], &action, nullptr);
    }
  }
  Interruption(const Interruption &) = delete;
  Interruption &operator=(const Interruption &) = delete;
  ~Interruption() {
    for (size_t index = 0; index < signals.size(); ++index)
      sigaction(signals[index], &before_[index], nullptr);
  }

  static bool Requested() { return requested_ms_ != never; }
  static void ThrowIfRequested() {
    if (Requested())
      throw Interrupted();
  }

private:
  // A key that repeats, or `timeout`, sends two signals at once. They must not cut the cleaning up short.
  static void Handle(int number) {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const int64_t now_ms = int64_t{now.tv_sec} * 1000 + now.tv_nsec / 1000000;
    if (int64_t first_ms = never; !requested_ms_.compare_exchange_strong(first_ms, now_ms) &&
                                  number == SIGINT && now_ms - first_ms >= 1000) {
      std::signal(SIGINT, SIG_DFL);
      std::raise(SIGINT);
    }
  }

  static constexpr int64_t never = -1;
  static constexpr std::array<int, 3> signals = {SIGINT, SIGTERM, SIGHUP};
  static inline std::atomic<int64_t> requested_ms_ = never;
  std::array<struct sigaction, signals.size()> before_{};
};

} // namespace voxfilt

#endif
