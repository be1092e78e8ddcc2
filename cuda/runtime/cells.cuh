// For kernels with windows so small that a thread can read its own through the cache. A thread takes a cell
// of outputs. Threads are numbered across rows and images alike, so none idles in a small image, and
// neighbouring lanes take neighbouring images of an interleaved batch.
#ifndef VOX_CUDA_RUNTIME_CELLS_CUH
#define VOX_CUDA_RUNTIME_CELLS_CUH

#include "cuda/runtime/source.cuh"

namespace vox {

struct Cell {
  int64_t at[3], item; // of its first output, in the box
};

class Cells {
public:
  static constexpr int kThreads = 128;

  Cells(const vox_job &job, int64_t width, int64_t height, int64_t depth)
      : size_{width, height, depth}, items_(job.items) {
    for (int axis = 0; axis < 3; ++axis)
      count_[axis] = vox_divide_up(job.box.size[axis], size_[axis]);
    // A block should span several voxels along x, whose windows overlap.
    groups_ = vox_view_interleaves(&job.inputs[0]) ? vox_divide_up(items_, kWarp) : 0;
    lanes_ = groups_ ? vox_divide_up(items_, groups_) : 0;
    total_ = vox_volume(count_) * (groups_ ? groups_ * lanes_ : items_);
  }

  int64_t blocks() const { return vox_divide_up(total_, kThreads); }

  // Returns false for a thread that has none.
  __device__ __forceinline__ bool find(Cell &cell) const {
    const int64_t index = int64_t{blockIdx.x} * kThreads + thread_index();
    if (total_ <= UINT32_MAX - kThreads)
      place(static_cast<uint32_t>(index), cell);
    else
      place(index, cell);
    return index < total_ && cell.item < items_;
  }

private:
  template <typename Index>
  __device__ __forceinline__ void place(Index index, Cell &cell) const {
    const auto take = [&](int64_t count) {
      const Index rest = index % static_cast<Index>(count);
      index /= static_cast<Index>(count);
      return static_cast<int64_t>(rest);
    };
    cell.item = groups_ ? take(lanes_) : 0;
    cell.at[0] = take(count_[0]) * size_[0];
    if (groups_ > 1)
      cell.item += take(groups_) * lanes_;
    cell.at[1] = take(count_[1]) * size_[1];
    cell.at[2] = (groups_ || items_ == 1 ? index : take(count_[2])) * size_[2];
    if (!groups_ && items_ > 1)
      cell.item = index;
  }

  int64_t size_[3], count_[3] = {}, items_, groups_, lanes_, total_;
};

// The offsets of N indices in a row. Returns a bit for each that lies beyond a constant edge, whose offset is
// then 0.
template <typename Offset, int N>
__device__ __forceinline__ unsigned locate_run(const Source &source, int axis, int64_t first,
                                               Offset (&offsets)[N]) {
  const auto stride = static_cast<Offset>(source.stride[axis]);
  if (source.holds(axis, first, N)) {
#pragma unroll
    for (int i = 0; i < N; ++i)
      offsets[i] = (static_cast<Offset>(first - source.axis[axis].start) + i) * stride;
    return 0;
  }
  unsigned outside = 0;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const bool has_value = source.boundary == VOX_BOUNDARY_CONSTANT && !source.holds(axis, first + i, 1);
    offsets[i] = has_value ? 0 : static_cast<Offset>(source.locate(axis, first + i)) * stride;
    outside |= unsigned{has_value} << i;
  }
  return outside;
}

} // namespace vox

#endif
