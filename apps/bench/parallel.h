#ifndef VOXFILT_APPS_PARALLEL_H
#define VOXFILT_APPS_PARALLEL_H

#include <future>
#include <vector>

namespace voxfilt {

// Calls work(first, end) on an equal share of 0..count in each thread.
template <typename Work>
void InParallel(size_t count, int threads, Work work) {
  const auto parts = static_cast<size_t>(threads);
  std::vector<std::future<void>> shares(parts);
  for (size_t part = 0; part < parts; ++part)
    shares[part] = std::async(std::launch::async, work, count * part / parts, count * (part + 1) / parts);
  for (std::future<void> &share : shares)
    share.get();
}

} // namespace voxfilt

#endif
