#ifndef VOXFILT_APPS_MEMORY_BUDGET_H
#define VOXFILT_APPS_MEMORY_BUDGET_H

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace voxfilt {

// Bytes that threads take shares of.
class MemoryBudget {
public:
  explicit MemoryBudget(size_t bytes) : total_(bytes), free_(bytes) {}

  class Share {
  public:
    // Waits until the bytes are free. More than the whole budget waits for the whole, and so runs alone.
    Share(MemoryBudget &budget, size_t bytes) : budget_(budget), bytes_(std::min(bytes, budget.total_)) {
      std::unique_lock lock(budget_.mutex_);
      budget_.returned_.wait(lock, [this] { return budget_.free_ >= bytes_; });
      budget_.free_ -= bytes_;
    }
    Share(const Share &) = delete;
    Share &operator=(const Share &) = delete;
    ~Share() {
      const std::lock_guard lock(budget_.mutex_);
      budget_.free_ += bytes_;
      budget_.returned_.notify_all();
    }

  private:
    MemoryBudget &budget_;
    size_t bytes_;
  };

private:
  const size_t total_;
  size_t free_;
  std::mutex mutex_;
  std::condition_variable returned_;
};

} // namespace voxfilt

#endif
