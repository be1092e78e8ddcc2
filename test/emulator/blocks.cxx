// Runs a kernel block by block. Each thread is a coroutine that yields at __syncthreads.
#include <sanitizer/asan_interface.h>
#include <ucontext.h>

#include <array>
#include <vector>

#include "cuda_runtime.h"

dim3 threadIdx, blockIdx, blockDim;
float4 vox_shared_memory[kEmulatedSharedBytes / sizeof(float4)];

namespace {

constexpr size_t kStackBytes = 64 << 10, kMostThreads = 1024;

// Callers must assume that these functions change every register.
#ifdef __clang__
#define OPAQUE __attribute__((noinline, no_sanitize_address))
#else
#define OPAQUE __attribute__((noipa, no_sanitize_address))
#endif

// Where a coroutine left off. swapcontext would do, but its system call costs more than the kernels.
using Place = std::array<void *, 5>;

OPAQUE void JumpTo(Place &place) { __builtin_longjmp(place.data(), 1); }

OPAQUE void Switch(Place &from, Place &to) {
  if (__builtin_setjmp(from.data()) == 0)
    JumpTo(to);
}

struct Thread {
  Place place{};
  bool finished = false;
  std::vector<char> stack = std::vector<char>(kStackBytes);
};

Place scheduler;
Thread *running;
const std::function<void()> *running_kernel;

void ThreadMain() {
  for (;;) {
    __syncthreads();
    (*running_kernel)();
    running->finished = true;
  }
}

OPAQUE void Start(Thread &thread) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {thread.stack.data(), 0, kStackBytes};
  makecontext(&context, ThreadMain, 0);
  running = &thread;
  if (__builtin_setjmp(scheduler.data()) == 0)
    setcontext(&context);
}

std::vector<Thread> MakeThreads() {
  std::vector<Thread> threads(kMostThreads);
  std::for_each(threads.begin(), threads.end(), Start);
  return threads;
}

} // namespace

void __syncthreads() { Switch(running->place, scheduler); }

int __syncthreads_or(int predicate) {
  static bool any = false;
  any = false;
  __syncthreads();
  any |= predicate != 0;
  __syncthreads();
  const bool result = any;
  __syncthreads();
  return result;
}

void RunBlocks(const cudaLaunchConfig_t &config, const std::function<void()> &kernel) {
  static std::vector<Thread> threads = MakeThreads();
  running_kernel = &kernel;
  blockDim = config.blockDim;
  ASAN_POISON_MEMORY_REGION(vox_shared_memory, sizeof vox_shared_memory);
  ASAN_UNPOISON_MEMORY_REGION(vox_shared_memory, config.dynamicSmemBytes);
  for (blockIdx.x = 0; blockIdx.x < config.gridDim.x; ++blockIdx.x) {
    std::memset(vox_shared_memory, 0xFF, config.dynamicSmemBytes);
    for (unsigned i = 0; i < blockDim.x; ++i)
      threads[i].finished = false;
    for (bool any_left = true; any_left;) {
      any_left = false;
      for (threadIdx.x = 0; threadIdx.x < blockDim.x; ++threadIdx.x) {
        running = &threads[threadIdx.x];
        if (!running->finished)
          Switch(scheduler, running->place);
        any_left |= !running->finished;
      }
    }
  }
}
