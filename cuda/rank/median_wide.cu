// The median of 64-bit pixels in the smallest windows. A thread reads its cell's keys through the cache,
// straight into a generated network.
#include <utility>

#include "cuda/rank/median_compiled.cuh"
#include "cuda/runtime/cells.cuh"

namespace vox {
namespace {

struct Params {
  MedianJob job;
  Cells cells;
};

template <int Index>
class WideCell {
public:
  using Key = uint64_t;

  __device__ __forceinline__ WideCell(const MedianJob &job, const Cell &cell)
      : job_(job), cell_(cell), pixels_(job.source.voxels<Key>() + cell.item * job.source.item_stride) {
    const auto first = [&](int axis) { return job.box.start[axis] + cell.at[axis] - window(axis) / 2; };
    outside_[0] = locate_run(job.source, 0, first(0), columns_);
    outside_[1] = locate_run(job.source, 1, first(1), rows_);
    outside_[2] = locate_run(job.source, 2, first(2), slices_);
  }

  static __device__ __forceinline__ Key lower(Key a, Key b) { return a < b ? a : b; }
  static __device__ __forceinline__ Key higher(Key a, Key b) { return a < b ? b : a; }
  static __device__ __forceinline__ Key other(Key /*low*/, Key a, Key b) { return higher(a, b); }

  __device__ __forceinline__ Key load(int x, int y, int z) const {
    const Key held = __ldg(pixels_ + slices_[z] + (rows_[y] + columns_[x]));
    const Key pixel = (outside_[0] >> x | outside_[1] >> y | outside_[2] >> z) & 1 ? job_.outside : held;
    nans_ |= job_.is_nan(pixel) ? bit_of(x, y, z) : 0;
    return job_.key_of(pixel);
  }

  // By now all of this window has been loaded.
  __device__ __forceinline__ void store(int x, int y, int z, Key key) const {
    uint64_t own = 0;
#pragma unroll
    for (int i = 0; i < window(0) * window(1) * window(2); ++i)
      own |= bit_of(x + i % window(0), y + i / window(0) % window(1), z + i / window(0) / window(1));
    const int64_t at[3] = {cell_.at[0] + x, cell_.at[1] + y, cell_.at[2] + z};
    if (at[0] >= job_.box.size[0] || at[1] >= job_.box.size[1] || at[2] >= job_.box.size[2])
      return;
    const Sink &sink = job_.sink;
    const int64_t offset = sink.offset(at[0], at[1], at[2]) + cell_.item * sink.item_stride;
    const Key pixel = nans_ & own ? job_.nan : job_.pixel_of(key);
    if (sink.type == VOX_FLOAT64)
      static_cast<Key *>(sink.data)[offset] = pixel;
    else
      job_.store(offset, pixel);
  }

private:
  static constexpr __host__ __device__ int window(int axis) {
    return CompiledNetwork<Index>::shape().window[axis];
  }
  static constexpr __host__ __device__ int read(int axis) {
    return window(axis) + CompiledNetwork<Index>::shape().tile[axis] - 1;
  }
  static __device__ __forceinline__ uint64_t bit_of(int x, int y, int z) {
    static_assert(read(0) * read(1) * read(2) <= 64);
    return uint64_t{1} << ((z * read(1) + y) * read(0) + x);
  }

  const MedianJob &job_;
  const Cell &cell_;
  const Key *pixels_;
  int columns_[read(0)] = {}, rows_[read(1)] = {};
  int64_t slices_[read(2)] = {};
  unsigned outside_[3] = {};
  mutable uint64_t nans_ = 0;
};

template <int Index>
__global__ void __launch_bounds__(Cells::kThreads) run_wide_network(const __grid_constant__ Params params) {
  if (Cell cell; params.cells.find(cell))
    CompiledNetwork<Index>::run(WideCell<Index>(params.job, cell));
}

template <int Index>
void start_if_chosen(const vox_cuda_launch &launch) {
  constexpr vox_network_shape shape = CompiledNetwork<Index>::shape();
  if constexpr (shape.window[0] * shape.window[1] * shape.window[2] <= VOX_CUDA_WIDE_WINDOW) {
    if (median_of(*launch.job.plan).cuda.compiled != Index)
      return;
    const Params params = {{launch, shape.tile}, {launch.job, shape.tile[0], shape.tile[1], shape.tile[2]}};
    start(run_wide_network<Index>, launch, params.cells.blocks(), Cells::kThreads, 0, params);
  }
}

template <int... Indices>
void start_chosen(const vox_cuda_launch &launch, std::integer_sequence<int, Indices...> /*all*/) {
  (start_if_chosen<Indices>(launch), ...);
}

void launch_wide(const vox_cuda_launch *launch) {
  start_chosen(*launch, std::make_integer_sequence<int, VOX_CUDA_NETWORKS>());
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_median_wide_network = {
    "network", VOX_TAKES_ANY_BATCH, vox::no_scratch, vox::launch_wide, &vox_cuda_median_ranks, nullptr,
    nullptr};
