#include "workers.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <system_error>
#include <vector>

namespace voxfilt {

void Workers::Report(double fraction) const {
  if (progress)
    progress(fraction);
}

Workers Workers::Part(double from, double to) const {
  return {threads, [whole = *this, from, to](double share) { whole.Report(from + share * (to - from)); }};
}

void Workers::ForEach(size_t count, const std::function<void(size_t)> &work) const {
  std::atomic<size_t> next = 0, done = 0;
  std::mutex mutex;
  std::map<size_t, std::exception_ptr> failures;
  const auto take_turns = [&](bool reports) {
    for (size_t index = next++; index < count; index = next++)
      try {
        work(index);
        const double fraction = Fraction(++done, count);
        if (reports)
          Report(fraction);
      } catch (...) {
        next = count;
        const std::lock_guard lock(mutex);
        failures[index] = std::current_exception();
      }
  };
  std::vector<std::future<void>> helpers;
  try {
    while (helpers.size() + 1 < std::min(count, static_cast<size_t>(std::max(threads, 1))))
      helpers.push_back(std::async(std::launch::async, take_turns, false));
  } catch (const std::system_error &) {
    // Under a limit on memory or processes, the threads that did start do it all.
  }
  take_turns(true);
  helpers.clear();
  if (!failures.empty())
    std::rethrow_exception(failures.begin()->second);
  Report(1);
}

void Workers::ForRanges(size_t count, size_t step, const std::function<void(size_t, size_t)> &work) const {
  ForEach((count + step - 1) / step,
          [&](size_t index) { work(index * step, std::min((index + 1) * step, count)); });
}

} // namespace voxfilt
