// For kernels that go between voxels and their bits. A warp takes a patch of 32 words. Each lane has a voxel
// of each word, so a transposition turns a lane's 32 answers into one of the words, and back.
#ifndef VOX_CUDA_RUNTIME_PATCHES_CUH
#define VOX_CUDA_RUNTIME_PATCHES_CUH

#include "cuda/runtime/bits.cuh"
#include "cuda/runtime/source.cuh"

namespace vox {

constexpr int kPatchThreads = 256, kPatchColumns = 4, kPatchRows = 8;

// A lane's voxel i, and lane i's word, are in column i / kPatchRows and row i % kPatchRows.
struct Patch {
  int64_t x, y, z;   // in the box
  int width, height; // that lie in the box

  static __device__ __forceinline__ int lane() { return thread_index() % kWarp; }
  __device__ __forceinline__ int64_t word_x() const { return x + lane() / kPatchRows * kWarp; }
  __device__ __forceinline__ int64_t word_y() const { return y + lane() % kPatchRows; }
  // The bits of this lane's word that lie in the box.
  __device__ __forceinline__ uint32_t word_in_box() const {
    return lane() % kPatchRows < height ? lowest_bits(width - lane() / kPatchRows * kWarp) : 0;
  }
};

class Patches {
public:
  vox_box box;

  explicit Patches(const vox_box &whole)
      : box(whole), across_(static_cast<unsigned>(vox_divide_up(box.size[0], kPatchColumns * kWarp))),
        down_(static_cast<unsigned>(vox_divide_up(box.size[1], kPatchRows))),
        count_(uint64_t{across_} * down_ * box.size[2]) {}

  // `params` holds these patches. With fewer blocks, a warp takes several.
  template <typename Params>
  void start(void (*kernel)(Params), const vox_cuda_launch &launch, const Params &params,
             int64_t most_blocks = INT64_MAX, size_t shared_bytes = 0) const {
    // Too many become none, which CUDA reports.
    const int64_t blocks =
        count_ > UINT32_MAX ? 0 : vox_min(vox_divide_up(static_cast<int64_t>(count_), kWarps), most_blocks);
    vox::start(kernel, launch, blocks, kPatchThreads, shared_bytes, params, launch.job.items);
  }

  // Calls body with each of this warp's patches.
  template <typename Body>
  __device__ __forceinline__ void run(Body body) const {
#pragma unroll 1
    for (uint64_t index = blockIdx.x * kWarps + threadIdx.x / kWarp; index < count_;
         index += gridDim.x * kWarps) {
      const unsigned band = static_cast<unsigned>(index) / across_, z = band / down_;
      const int64_t x = int64_t{static_cast<unsigned>(index) - band * across_} * kPatchColumns * kWarp,
                    y = int64_t{band - z * down_} * kPatchRows;
      body(Patch{x, y, z, static_cast<int>(vox_min(box.size[0] - x, kPatchColumns * kWarp)),
                 static_cast<int>(vox_min(box.size[1] - y, kPatchRows))});
    }
  }

private:
  static constexpr unsigned kWarps = kPatchThreads / kWarp;

  unsigned across_, down_;
  uint64_t count_;
};

// Where a lane's voxels lie in a source. Those past the box repeat its last.
class PatchOffsets {
public:
  uint32_t outside = 0; // a bit for each voxel beyond a constant or cropped edge

  __device__ __forceinline__ PatchOffsets(const Source &source, const vox_box &box, const Patch &patch) {
    const int64_t row = add_offsets(
        offset_along(source, 1, box.start[1] + patch.y + min(Patch::lane() % kPatchRows, patch.height - 1)),
        offset_along(source, 2, box.start[2] + patch.z));
    outside = __ballot_sync(kWholeWarp, row == kOutsideOffset);
#pragma unroll
    for (int i = 0; i < kPatchRows; ++i)
      rows_[i] = __shfl_sync(kWholeWarp, row == kOutsideOffset ? 0 : row, i);
#pragma unroll
    for (int i = 0; i < kPatchColumns; ++i) {
      const int64_t column =
          offset_along(source, 0, box.start[0] + patch.x + min(i * kWarp + Patch::lane(), patch.width - 1));
      outside |= column == kOutsideOffset ? 0xFFU << i * kPatchRows : 0;
      columns_[i] = column == kOutsideOffset ? 0 : column;
    }
  }

  __device__ __forceinline__ int64_t operator()(int i) const {
    return columns_[i / kPatchRows] + rows_[i % kPatchRows];
  }

private:
  int64_t columns_[kPatchColumns], rows_[kPatchRows];
};

// A bit for each value that passes the test.
template <typename Value, typename Test>
__device__ __forceinline__ uint32_t passing(const Value (&values)[kWarp], Test test) {
  uint32_t bits = 0;
#pragma unroll
  for (int i = 0; i < kWarp; ++i)
    if (test(values[i]))
      bits |= 1U << i;
  return bits;
}

} // namespace vox

#endif
