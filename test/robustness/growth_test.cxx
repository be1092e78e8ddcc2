// A long-lived process does not grow.
#include <malloc.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "crowd.h"
#include "jobs.h"
#include "resources.h"

namespace {

int64_t EntriesOf(const char *folder) {
  return std::distance(std::filesystem::directory_iterator(folder), std::filesystem::directory_iterator());
}

// 0 where a sanitizer has replaced the allocator.
int64_t HeapBytes() {
  const auto heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

int64_t ResidentBytes() {
  int64_t all = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

struct Footprint {
  explicit Footprint(bool on_gpu) : free_on_gpu(on_gpu ? static_cast<int64_t>(FreeGpuMemory()) : 0) {}

  Holdings held = HeldByLibrary();
  int64_t free_on_gpu;
  int64_t threads = EntriesOf("/proc/self/task"), descriptors = EntriesOf("/proc/self/fd");
  int64_t heap = HeapBytes(), resident = ResidentBytes();
};

// A thread that was joined may stay listed for a moment.
int64_t ThreadsOnceSettled(int64_t expected) {
  for (int tries = 0; tries < 500 && EntriesOf("/proc/self/task") > expected; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return EntriesOf("/proc/self/task");
}

using Growth = InSetting;

TEST_P(Growth, TenThousandCallsLeaveNothingBehind) {
  const bool on_gpu = GetParam().backend == VOX_BACKEND_CUDA;
  const Image kernel = RandomKernel({3, 2, 1}, 1);
  const Index size = {6, 5, 1};
  // Each makes at least three calls that create, plan or run.
  const std::vector jobs = {
      OneCallJob(), TrackingJob(VOX_TRACK_QUADRATIC, VOX_REFERENCE_PREVIOUS, 1, 1),
      FilterJob(Chain({Median({2, 1, 0}), Gaussian({0.5, 0.5, 0})}), VOX_INT16, size),
      FilterJob(Chain({Convolution(kernel, VOX_METHOD_FFT, VOX_SHAPE_SAME, {}, true), Mean({1, 1, 0})}),
                VOX_UINT8, size)};
  const Job with_threads = SharedJobs().front();
  Caller lasting(GetParam());
  const auto run = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      // A GPU's context takes tens of milliseconds to pin its memory.
      Caller passing(GetParam());
      Caller &caller = round % (on_gpu ? 10 : 2) == 0 ? passing : lasting;
      for (const Job &job : jobs)
        ASSERT_TRUE(job.IsRight(caller));
      if (round % (on_gpu && kGpuIsEmulated ? 200 : 20) == 0) {
        ASSERT_TRUE(with_threads.IsRight(passing));
      }
    }
  };
  const int rounds = 10000 / (3 * static_cast<int>(jobs.size())) + 1;
  run(21);
  const Footprint before(on_gpu);
  run(rounds);
  const Footprint after(on_gpu);

  EXPECT_EQ(after.held, before.held);
  EXPECT_LE(ThreadsOnceSettled(before.threads), before.threads);
  EXPECT_LE(after.descriptors, before.descriptors);
  // The allocator and the GPU's driver keep caches, which are bounded but not constant.
  EXPECT_LE(before.free_on_gpu - after.free_on_gpu, kGpuIsEmulated ? 0 : 4 << 20);
  if (before.heap > 0) {
    EXPECT_LE(after.heap - before.heap, on_gpu ? 1 << 20 : 64 << 10);
    EXPECT_LE(after.resident - before.resident, 32 << 20);
  }
  std::cout << "  The heap grew by " << after.heap - before.heap << " bytes, resident memory by "
            << after.resident - before.resident << ", and GPU memory by "
            << before.free_on_gpu - after.free_on_gpu << ".\n";
}

RUN_ON(Growth, kOnCpu, kOnGpu, kOnDevice, kOnTwoWorkers);

} // namespace
