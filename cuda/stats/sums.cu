// Mean and std of larger windows, from sums and sums of squares: exact integers where the samples are whole
// numbers, else float64. One kernel takes z, if the window has depth, and a second y and x.
#include "cuda/stats/outputs.cuh"
#include "cuda/stats/sliding_sums.cuh"

namespace vox {
namespace {

static_assert(VOX_STATS_SUMS_RADIUS <= kLargestWalkRadius);

// The samples of a window, and what its sums are multiplied by.
template <typename Real>
struct Divisor {
  int samples = 0;
  Real per_sample = 0, variance_scale = 0;

  __device__ __forceinline__ void update(int count, int ddof) {
    if (count == samples)
      return;
    samples = count;
    per_sample = Real{1} / static_cast<Real>(count);
    variance_scale = Real{1} / static_cast<Real>(max(count - ddof, 1));
  }
};

// Samples are shifted to start at 0. Then the two sums along z fit one word together.
struct WholeNumbers {
  using Sample = int;
  using Column = uint64_t;
  using Window = Sums<uint64_t>;
  using Real = float;
  template <typename State>
  using Walker = RunningWalker<State>;
  static constexpr int kSumBits = 24;
  static_assert(2 * VOX_STATS_SUMS_RADIUS + 1 <= 1 << (kSumBits - 16));

  static __host__ __device__ __forceinline__ Column column_of(Sample sample, int lowest) {
    const auto shifted = static_cast<uint32_t>(sample - lowest);
    return (uint64_t{shifted * shifted} << kSumBits) + shifted;
  }

  static __host__ __device__ __forceinline__ Window window_of(Column column) {
    return {column & ((1 << kSumBits) - 1), column >> kSumBits};
  }

  // Taking out the nearest integer to the mean leaves small exact sums, which float32 can finish.
  static __device__ __forceinline__ void finish(Window sums, const Divisor<float> &divisor, int lowest,
                                                float &mean, float &std) {
    const auto level =
        static_cast<uint32_t>(__float2int_rn(static_cast<float>(sums.sum) * divisor.per_sample));
    const uint64_t at_level = uint64_t{level} * static_cast<uint32_t>(divisor.samples);
    const auto rest = static_cast<float>(static_cast<int32_t>(sums.sum - at_level));
    const auto squares = static_cast<float>(sums.squares - level * (2 * sums.sum - at_level));
    mean = fmaf(rest, divisor.per_sample, static_cast<float>(static_cast<int>(level) + lowest));
    std = sqrtf(fmaf(-rest * divisor.per_sample, rest, squares) * divisor.variance_scale);
  }
};

struct AnyNumbers {
  using Sample = double;
  using Column = Sums<double>;
  using Window = Sums<double>;
  using Real = double;
  template <typename State>
  using Walker = BlockWalker<State>;

  static __host__ __device__ __forceinline__ Column column_of(Sample sample, int /*lowest*/) {
    return {sample, sample * sample};
  }
  static __host__ __device__ __forceinline__ Window window_of(Column column) { return column; }

  static __device__ __forceinline__ void finish(Window sums, const Divisor<double> &divisor, int /*lowest*/,
                                                float &mean, float &std) {
    const double squared_sum = sums.sum * sums.sum, spread = divisor.samples * sums.squares - squared_sum;
    const double variance =
        spread <= VOX_SUMS_NOISE * squared_sum ? 0 : spread * divisor.per_sample * divisor.variance_scale;
    mean = static_cast<float>(sums.sum * divisor.per_sample);
    std = sqrtf(static_cast<float>(variance));
    if (std == INFINITY || (std < 1e-18F && variance > 0)) // float32 holds the root, but not its square
      std = narrow(sqrt(variance));
  }
};

template <typename Numbers>
struct ColumnPass {
  Walk walk;
  Lines lines;
  int lowest;
  typename Numbers::Sample value;
  Sink result; // of columns
};

constexpr int kColumnThreads = 256, kBlocksPerSmAlongZ = 4;

template <typename Numbers, typename Pixel>
__global__ void __launch_bounds__(kColumnThreads)
    sum_along_z(const __grid_constant__ ColumnPass<Numbers> pass) {
  using Column = typename Numbers::Column;
  const Walk &walk = pass.walk;
  const Lines &lines = pass.lines;
  const int64_t first = walk.first_place(blockIdx.x % walk.stretches);
  const int64_t index = int64_t{blockIdx.x / walk.stretches} * kColumnThreads + thread_index();
  int64_t *const offsets = shared_memory<int64_t>();
  walk.list_offsets(first, 1, offsets);
  if (index >= lines.count())
    return;
  const Line line(lines, index);
  const int64_t source_line = line.offset(lines, walk.source);
  const auto read = [&](int t) {
    typename Numbers::Sample sample[1];
    load_or_fill<Pixel>(walk.source, source_line, pass.value, sample, [&](int /*i*/) { return offsets[t]; });
    return Numbers::column_of(sample[0], pass.lowest);
  };

  const int begin = walk.begin(first), end = walk.end(first);
  int64_t at = line.offset(lines, pass.result) + first * pass.result.stride[2];
  typename Numbers::template Walker<Column>::Memory memory;
  typename Numbers::template Walker<Column> walker(memory, read, walk.radius, walk.box.start[2] + first);
#pragma unroll 1
  for (int t = 0; t < end; t += kChunk) {
    Column windows[kChunk];
    walker.next(read, t, windows);
#pragma unroll
    for (int i = 0; i < kChunk; ++i, at += pass.result.stride[2])
      if (t + i >= begin && t + i < end)
        static_cast<Column *>(pass.result.data)[at] = windows[i];
  }
}

template <typename Numbers>
struct SlicePass {
  Walk walk;
  StatsOutputs outputs;
  int lowest;
  typename Numbers::Column outside;
  int chunks = 0; // along x, with the halo's
  unsigned tiles = 0;
};

constexpr int kFewestChunks = 24, kMostChunks = 96, kBlocksPerSmAlongY = 8;

// A block walks down a slice. Along y a thread has one column, and along x one chunk of one row.
// Its elements are pixels, or the columns that the pass along z left.
template <typename Numbers, typename Element>
__global__ void __launch_bounds__(kMostChunks *kChunk)
    sum_along_y_and_x(const __grid_constant__ SlicePass<Numbers> pass) {
  using Column = typename Numbers::Column;
  using Window = typename Numbers::Window;
  const Walk &walk = pass.walk;
  const Source &source = walk.source;
  const StatsOutputs &outputs = pass.outputs;
  const vox_box &box = walk.box;
  const int useful = pass.chunks - halo_chunks(outputs.radius[0]);
  const int64_t x = chunk_start(box.start[0]) - box.start[0] +
                    int64_t{blockIdx.x % pass.tiles} * useful * kChunk + thread_index();
  const int64_t first = walk.first_place(blockIdx.x / pass.tiles % walk.stretches);
  const int64_t z = blockIdx.x / pass.tiles / walk.stretches;
  int64_t *const offsets = shared_memory<int64_t>();
  walk.list_offsets(first, sizeof(Element), offsets);

  const int64_t column = source.locate(0, box.start[0] + x - outputs.radius[0]);
  const bool is_outside = column == VOX_OUTSIDE;
  const int64_t corner =
      (is_outside ? 0 : column) * source.stride[0] + source.locate(2, box.start[2] + z) * source.stride[2];
  const auto *const line = reinterpret_cast<const char *>(source.voxels<Element>() + corner);
  const auto read = [&](int t) {
    const int64_t offset = offsets[t];
    const bool is_inside = !is_outside && offset != kOutsideOffset;
    Column element = pass.outside;
    if constexpr (std::is_same_v<Element, Column>) {
      if (is_inside)
        element = *reinterpret_cast<const Column *>(line + offset);
    } else {
      const Element pixel = is_inside ? __ldg(reinterpret_cast<const Element *>(line + offset)) : 0;
      element = is_inside ? Numbers::column_of(pixel, pass.lowest) : element;
    }
    return Numbers::window_of(element);
  };

  Window *const cells = reinterpret_cast<Window *>(offsets + kOffsets);
  Window *const own_column = cells + thread_index() + thread_index() / kChunk;
  const int pitch = pass.chunks * kChunkPitch;
  const bool is_halo = thread_index() % pass.chunks >= useful;
  const bool has_output = thread_index() < useful * kChunk && x >= 0 && x < box.size[0];
  const int across = has_output ? outputs.samples(0, x) * outputs.samples(2, z) : 0;
  const int begin = walk.begin(first), end = walk.end(first);

  typename Numbers::template Walker<Window>::Memory memory;
  typename Numbers::template Walker<Window> walker(memory, read, walk.radius, box.start[1] + first);
#pragma unroll 1
  for (int t = 0; t < end; t += kChunk) {
    Window windows[kChunk];
    walker.next(read, t, windows);
#pragma unroll
    for (int i = 0; i < kChunk; ++i)
      own_column[i * pitch] = windows[i];
    __syncthreads();
    slide_in_place(cells + thread_index() * kChunkPitch, outputs.radius[0], is_halo);
    __syncthreads();
    if (!has_output)
      continue;
    const int64_t y = first + t;
    const bool counts_vary =
        outputs.samples(1, y) + outputs.samples(1, y + kChunk - 1) != 2 * (2 * walk.radius + 1);
    Divisor<typename Numbers::Real> divisor;
    divisor.update(across * (2 * walk.radius + 1), outputs.ddof);
    float means[kChunk], stds[kChunk];
#pragma unroll
    for (int i = 0; i < kChunk; ++i) {
      if (counts_vary)
        divisor.update(across * max(outputs.samples(1, y + i), 1), outputs.ddof);
      Numbers::finish(own_column[i * pitch], divisor, pass.lowest, means[i], stds[i]);
    }
    outputs.store(x, y, z, 1, means, stds, end - t, begin - t);
  }
}

template <typename Numbers>
void start_columns(const vox_cuda_launch &launch, ColumnPass<Numbers> pass) {
  const int64_t blocks = vox_divide_up(pass.lines.count(), kColumnThreads);
  pass.walk.cut(blocks, int64_t{kBlocksPerSmAlongZ} * launch.limits.multiprocessors);
  const auto start_for = [&](auto kernel) {
    start(kernel, launch, blocks * pass.walk.stretches, kColumnThreads, kOffsets * sizeof(int64_t), pass);
  };
  const vox_type type = pass.walk.source.type;
  if constexpr (std::is_same_v<Numbers, WholeNumbers>)
    start_for(type == VOX_UINT8    ? sum_along_z<Numbers, uint8_t>
              : type == VOX_INT8   ? sum_along_z<Numbers, int8_t>
              : type == VOX_UINT16 ? sum_along_z<Numbers, uint16_t>
                                   : sum_along_z<Numbers, int16_t>);
  else
    start_for(type == VOX_FLOAT32 ? sum_along_z<Numbers, float>
              : type == VOX_INT32 ? sum_along_z<Numbers, int32_t>
                                  : sum_along_z<Numbers, AnyPixel>);
}

template <typename Numbers, typename Element>
void start_slices(const vox_cuda_launch &launch, SlicePass<Numbers> pass) {
  constexpr int64_t kTableBytes = kOffsets * sizeof(int64_t),
                    kChunkBytes = kChunk * kChunkPitch * sizeof(typename Numbers::Window);
  const vox_box &box = pass.walk.box;
  const int64_t chunks = vox_divide_up(box.start[0] + box.size[0] - chunk_start(box.start[0]), kChunk);
  const int64_t halo = halo_chunks(pass.outputs.radius[0]);
  // Small blocks hide each other's barriers, but the halo should stay the smaller part of one.
  const int64_t most = vox_min(vox_min(vox_max(kFewestChunks, 4 * halo), kMostChunks),
                               (launch.limits.shared_memory - kTableBytes) / kChunkBytes);
  const int64_t useful = vox_divide_up(chunks, vox_divide_up(chunks, most - halo));
  pass.chunks = static_cast<int>(useful + halo);
  pass.tiles = static_cast<unsigned>(vox_divide_up(chunks, useful));
  const int64_t blocks = pass.tiles * box.size[2];
  pass.walk.cut(blocks * launch.job.items, int64_t{kBlocksPerSmAlongY} * launch.limits.multiprocessors);
  start(sum_along_y_and_x<Numbers, Element>, launch, blocks * pass.walk.stretches, pass.chunks * kChunk,
        kTableBytes + pass.chunks * kChunkBytes, pass, launch.job.items);
}

// Rarer types, and small integers beside a fractional edge value, have no kernels of their own for a slice.
bool skips_z(const vox_plan &plan) {
  const vox_type type = plan.input_types[0];
  return plan.window.before[2] == 0 &&
         (stats_operation(plan).whole_numbers ? type != VOX_INT8 : type == VOX_FLOAT32 || type == VOX_INT32);
}

template <typename Numbers>
auto slices_of_pixels(vox_type type) {
  if constexpr (std::is_same_v<Numbers, WholeNumbers>)
    return type == VOX_UINT8    ? start_slices<Numbers, uint8_t>
           : type == VOX_UINT16 ? start_slices<Numbers, uint16_t>
                                : start_slices<Numbers, int16_t>;
  else
    return type == VOX_FLOAT32 ? start_slices<Numbers, float> : start_slices<Numbers, int32_t>;
}

template <typename Numbers>
void launch_passes(const vox_cuda_launch &launch) {
  using Column = typename Numbers::Column;
  const vox_job &job = launch.job;
  const vox_window &window = job.plan->window;
  const StatsOutputs outputs(launch);
  const int lowest = stats_operation(*job.plan).lowest;
  // What crop leaves out adds nothing to either sum.
  const auto value = static_cast<typename Numbers::Sample>(outputs.crops ? lowest : window.value);
  const Column outside = Numbers::column_of(value, lowest) * vox_window_width(&window, 2);

  if (skips_z(*job.plan))
    return slices_of_pixels<Numbers>(job.inputs[0].type)(
        launch,
        {{Source(job.inputs[0], window.boundary), job.box, 1, outputs.radius[1]}, outputs, lowest, outside});
  const vox_box columns = after_pass(staged_box(job), job.box, 2);
  const vox_view summed = scratch_view(job, launch.scratch, VOX_TYPE_DEFAULT, columns);
  start_columns<Numbers>(launch, {{Source(job.inputs[0], window.boundary), columns, 2, outputs.radius[2]},
                                  lines_of(job, columns, 2),
                                  lowest,
                                  value,
                                  Sink(summed, columns, nullptr)});
  start_slices<Numbers, Column>(
      launch, {{Source(summed, window.boundary), job.box, 1, outputs.radius[1]}, outputs, lowest, outside});
}

void launch_sums(const vox_cuda_launch *launch) {
  (stats_operation(*launch->job.plan).whole_numbers ? launch_passes<WholeNumbers>
                                                    : launch_passes<AnyNumbers>)(*launch);
}

int64_t scratch(const vox_plan *plan, const vox_device_limits * /*limits*/, const int64_t size[3]) {
  if (skips_z(*plan))
    return 0;
  const int64_t bytes =
      stats_operation(*plan).whole_numbers ? sizeof(WholeNumbers::Column) : sizeof(AnyNumbers::Column);
  return bytes * vox_volume(after_pass(largest_staged_box(*plan, size), box_of_size(size), 2).size);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_stats_sums = {
    "sums", VOX_TAKES_PLANAR_BATCH, vox::scratch, vox::launch_sums, nullptr, nullptr, nullptr};
