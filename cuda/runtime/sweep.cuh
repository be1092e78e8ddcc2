// For kernels that take each voxel of a box by itself.
#ifndef VOX_CUDA_RUNTIME_SWEEP_CUH
#define VOX_CUDA_RUNTIME_SWEEP_CUH

#include "cuda/runtime/launch.cuh"

namespace vox {

constexpr int kSweepThreads = 256;

// A block takes a part of one slice, and each thread a few rows of it.
class Sweep {
public:
  vox_box box;

  explicit Sweep(const vox_box &whole, int rows_a_thread = 4) : box(whole), rows_(rows_a_thread) {
    while (1 << shift_ < vox_min(box.size[0], 64))
      ++shift_;
    if (box.size[1] == 1)
      while (1 << shift_ < kSweepThreads)
        ++shift_;
    across_ = vox_divide_up(box.size[0], 1 << shift_);
    down_ = vox_divide_up(box.size[1], (kSweepThreads >> shift_) * rows_);
  }

  // `params` holds this sweep.
  template <typename Params>
  void start(void (*kernel)(Params), const vox_cuda_launch &launch, const Params &params) const {
    vox::start(kernel, launch, across_ * down_ * box.size[2], kSweepThreads, 0, params, launch.job.items);
  }

  // Calls body with each of this thread's places in the box.
  template <typename Body>
  __device__ __forceinline__ void run(Body body) const {
    const unsigned band = blockIdx.x / static_cast<unsigned>(across_),
                   z = band / static_cast<unsigned>(down_);
    const int64_t x = ((blockIdx.x - band * across_) << shift_) + (thread_index() & ((1 << shift_) - 1));
    const int height = kSweepThreads >> shift_;
    int64_t y = (band - z * down_) * height * rows_ + (thread_index() >> shift_);
    for (int i = 0; i < rows_ && x < box.size[0] && y < box.size[1]; ++i, y += height)
      body(x, y, int64_t{z});
  }

private:
  int rows_, shift_ = 0;
  int64_t across_, down_;
};

// The offsets of a box in a dense buffer that holds it for each image.
struct Dense {
  int64_t row, slice, item;

  explicit Dense(const int64_t size[3]) : row(size[0]), slice(size[0] * size[1]), item(vox_volume(size)) {}
  __device__ __forceinline__ int64_t at(int64_t x, int64_t y, int64_t z) const {
    return x + y * row + z * slice + item_of_block() * item;
  }
};

} // namespace vox

#endif
