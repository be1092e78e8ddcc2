#ifndef VOXFILT_APPS_STOPWATCH_H
#define VOXFILT_APPS_STOPWATCH_H

#include "io/errors.h"

#include <chrono>
#include <iomanip>

namespace voxfilt {

class Stopwatch {
public:
  // Milliseconds since it was made, or since the last lap.
  double Lap() {
    const auto previous = start_;
    start_ = std::chrono::steady_clock::now();
    return std::chrono::duration<double, std::milli>(start_ - previous).count();
  }

private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

inline std::string Fixed(double value, int decimals) {
  return Text(std::fixed, std::setprecision(decimals), value);
}

} // namespace voxfilt

#endif
