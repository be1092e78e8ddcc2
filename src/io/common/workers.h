#ifndef VOXFILT_IO_WORKERS_H
#define VOXFILT_IO_WORKERS_H

#include <cstddef>
#include <functional>

namespace voxfilt {

template <typename Count>
double Fraction(Count part, Count whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// How a long read or write runs.
struct Workers {
  int threads = 1;
  // Gets a fraction that rises from 0 to 1, on the caller's thread. It cancels the work by throwing.
  std::function<void(double)> progress{};

  void Report(double fraction) const;
  // For a step whose 0 to 1 is this one's `from` to `to`.
  Workers Part(double from, double to) const;
  // For one of `count` equal steps.
  template <typename Count>
  Workers Step(Count index, Count count) const {
    return Part(Fraction(index, count), Fraction(index + 1, count));
  }
  // Calls work(0) to work(count - 1) on the threads, starting them in order, and reports. After a failure no
  // more are started, and the one with the lowest index is thrown.
  void ForEach(size_t count, const std::function<void(size_t)> &work) const;
  // The same with work(first, end), for ranges of `step` indices that cover 0 to count.
  void ForRanges(size_t count, size_t step, const std::function<void(size_t, size_t)> &work) const;
};

} // namespace voxfilt

#endif
