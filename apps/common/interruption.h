#ifndef VOXFILT_APPS_INTERRUPTION_H
#define VOXFILT_APPS_INTERRUPTION_H

#include <array>
#include <atomic>
#include <csignal>
#include <exception>

namespace voxfilt {

// No runtime_error, so that nothing takes it for the fault of a file.
struct Interrupted : std::exception {
  const char *what() const noexcept override { return "interrupted; nothing was written"; }
};

// While one lives, Ctrl-C, a kill and a hang-up only ask the job to stop. A second Ctrl-C ends the process.
class Interruption {
public:
  Interruption() {
    for (size_t index = 0; index < signals.size(); ++index) {
      struct sigaction action {};
      action.sa_handler = [](int) { requested_ = true; };
      action.sa_flags = SA_RESTART | (signals[index] == SIGINT ? static_cast<int>(SA_RESETHAND) : 0);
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

  static bool Requested() { return requested_; }
  static void ThrowIfRequested() {
    if (requested_)
      throw Interrupted();
  }

private:
  static constexpr std::array<int, 3> signals = {SIGINT, SIGTERM, SIGHUP};
  static inline std::atomic<bool> requested_ = false;
  std::array<struct sigaction, signals.size()> before_{};
};

} // namespace voxfilt

#endif
