// Takes most of the GPU's memory for as long as it lives: in a second process, unless the GPU is emulated.
#ifndef VOXFILT_TEST_CROWD_H
#define VOXFILT_TEST_CROWD_H

#include <cstddef>
#include <memory>

using Crowd = std::shared_ptr<void>;
Crowd TakeGpuMemory(size_t bytes_left);

// What the second process is started with, and does.
constexpr const char *kCrowdFlag = "--take-gpu-memory-but";
int HoldGpuMemory(size_t bytes_left);

// 0 in a build without CUDA.
size_t FreeGpuMemory();

#endif
