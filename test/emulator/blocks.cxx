// Runs a kernel block by block. Each thread is a coroutine that yields where it meets its block or its warp.
#include <sanitizer/asan_interface.h>
#include <ucontext.h>

#include <array>
#include <vector>

#include "cuda_runtime.h"

dim3 threadIdx, blockIdx, blockDim, gridDim;
float4 vox_shared_memory[kEmulatedSharedBytes / sizeof(float4)];

namespace {

constexpr size_t kStackBytes = 64 << 10, kMostThreads = 1024;
constexpr unsigned kWarp = 32;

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
  bool finished = false, waits_for_warp = false;
  unsigned shares = 0;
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

// Runs a warp's lanes in turn, up to the block's next barrier. Returns whether they have more to do.
bool RunWarp(std::vector<Thread> &threads, unsigned first) {
  bool any_left = false;
  for (bool again = true; again;) {
    again = any_left = false;
    for (threadIdx.x = first; threadIdx.x < min(first + kWarp, blockDim.x); ++threadIdx.x) {
      running = &threads[threadIdx.x];
      if (!running->finished)
        Switch(scheduler, running->place);
      any_left |= !running->finished;
      again |= std::exchange(running->waits_for_warp, false);
    }
  }
  return any_left;
}

} // namespace

unsigned __vminu2(unsigned a, unsigned b) {
  return min(a >> 16, b >> 16) << 16 | min(a & 0xFFFF, b & 0xFFFF);
}
unsigned __vmaxu2(unsigned a, unsigned b) {
  return max(a >> 16, b >> 16) << 16 | max(a & 0xFFFF, b & 0xFFFF);
}

const uint64_t *ShareInWarp(uint64_t value) {
  // Two, because a lane may share again before later ones have read.
  static std::array<std::array<uint64_t, kWarp>, 2> buffers;
  uint64_t *values = buffers.at(running->shares++ % 2).data();
  values[threadIdx.x % kWarp] = value;
  running->waits_for_warp = true;
  Switch(running->place, scheduler);
  return values;
}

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
  gridDim = config.gridDim;
  ASAN_POISON_MEMORY_REGION(vox_shared_memory, sizeof vox_shared_memory);
  ASAN_UNPOISON_MEMORY_REGION(vox_shared_memory, config.dynamicSmemBytes);
  for (uint64_t block = 0; block < uint64_t{gridDim.x} * gridDim.y; ++block) {
    blockIdx = {static_cast<unsigned>(block % gridDim.x), static_cast<unsigned>(block / gridDim.x)};
    std::memset(vox_shared_memory, 0xFF, config.dynamicSmemBytes);
    for (unsigned i = 0; i < blockDim.x; ++i)
      threads[i].finished = false;
    for (bool any_left = true; any_left;) {
      any_left = false;
      for (unsigned first = 0; first < blockDim.x; first += kWarp)
        any_left |= RunWarp(threads, first);
    }
  }
}
