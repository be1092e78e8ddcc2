#include "crowd.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "jobs.h"

namespace {

Crowd TakeInThisProcess([[maybe_unused]] size_t bytes_left) {
  const auto blocks = std::make_shared<std::vector<Crowd>>();
#ifdef VOX_HAVE_CUDA
  // A card hands out pages of 2 MiB.
  constexpr size_t smallest = kGpuIsEmulated ? 256 : 2 << 20;
  for (size_t bytes = size_t{1} << 32; bytes >= smallest; bytes /= 2)
    for (void *block = nullptr;
         FreeGpuMemory() >= bytes_left + bytes && cudaMalloc(&block, bytes) == cudaSuccess;)
      blocks->emplace_back(block, cudaFree);
#endif
  if (blocks->empty())
    throw std::runtime_error("no GPU memory could be taken");
  return blocks;
}

} // namespace

size_t FreeGpuMemory() {
  size_t available = 0;
#ifdef VOX_HAVE_CUDA
  size_t total = 0;
  cudaMemGetInfo(&available, &total);
#endif
  return available;
}

// The first byte says that the memory is taken. Writing then blocks, and fails once the reader has gone.
int HoldGpuMemory(size_t bytes_left) {
  std::signal(SIGPIPE, SIG_IGN);
  const Crowd taken = TakeInThisProcess(bytes_left);
  const std::string filling(4096, '.');
  while (write(STDOUT_FILENO, filling.data(), filling.size()) > 0) {
  }
  return 0;
}

Crowd TakeGpuMemory(size_t bytes_left) {
  if (kGpuIsEmulated)
    return TakeInThisProcess(bytes_left);
  const std::string command =
      "exec /proc/" + std::to_string(getpid()) + "/exe " + kCrowdFlag + " " + std::to_string(bytes_left);
  FILE *holder = popen(command.c_str(), "re");
  if (!holder || std::fgetc(holder) == EOF)
    throw std::runtime_error("the second process did not take the GPU's memory");
  return {holder, pclose};
}
