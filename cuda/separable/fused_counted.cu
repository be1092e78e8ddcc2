// A separable mean where some voxels do not count, in one kernel: a march that filters the values and the
// weights together. Most of a tile's slices lie wholly inside or outside a mask. Those need no weights, or
// nothing at all.
#include "cuda/runtime/bits.cuh"
#include "cuda/runtime/march.cuh"
#include "cuda/separable/pass.cuh"

namespace vox {
namespace {

constexpr int kSide = 32, kRows = 4, kSpan = 8;
// A span and its neighbours have one word of bits.
constexpr int kMostRadius = (kWarp - kSpan) / 2;

// A voxel that counts weighs 2, as that float is a single bit.
constexpr float kWeight = 2;
constexpr uint32_t kWeightBit = 1U << 30;

struct Params {
  March march;
  Sink sink;
  BitVolume counted;
  float weights[3][2 * kMostRadius + 1];
  Gain<float> gain;
  float outside_slice, whole_slice; // after x and y: the value beyond a constant edge, and a full weight
  int64_t sink_step = 0, counted_step = 0;
};

template <int Radius, int RadiusZ, int BlocksPerSm>
struct Shape {
  using Real = float;
  using Tile = vox::Tile<kSide, kSide, kRows, kSpan, BlocksPerSm>;
  static constexpr int kRadius = Radius, kRadiusZ = RadiusZ, kChannels = 2;
};

// What a slice of the tile and its rim holds.
constexpr unsigned kCounted = 1, kLost = 2, kWantedOutputs = 4;

template <typename S>
class CountedMarch {
  using Layout = MarchLayout<S>;
  static_assert(Layout::kTileRows * kSide / kSpan <= Layout::kThreads);

public:
  static constexpr size_t kSharedBytes = Layout::kSharedBytes + kMostSteps + kStepsAhead;

  __device__ __forceinline__ explicit CountedMarch(const Params &params)
      : params_(params), march_(params.march) {
    const MarchGrid::Run run = march_.grid.run_of(blockIdx.x);
    const int64_t across = run.tile / march_.tiles_across;
    place_ = {int64_t{run.tile % march_.tiles_across} * kSide,
              (march_.rows_a_step ? run.begin : across) * kSide, march_.rows_a_step ? across : run.begin};
    steps_ = run.depth + 2 * march_.radius[2];
  }

  __device__ __forceinline__ void run() {
    survey();
    if (!trim())
      return;
    list_slices<false>(march_, march_.box.start[2] + place_.z - march_.radius[2], steps_, slices());
    TileLoader<Layout> loader(march_, place_, reinterpret_cast<int *>(buffer(0) + Layout::kInputCells));
    offset_ = params_.sink.offset(place_.x + column(), place_.y + row(), place_.z);
    rows_left_ = column() < width() ? height() - row() : 0;
    unsigned current = 0, next = 0;
    bool is_loaded = false, next_is_loaded = false;
    SpanBits next_bits = {};
#pragma unroll 1
    for (int step = -kStepsAhead; step < steps_; ++step) {
      const unsigned incoming = step + kStepsAhead < steps_ ? holds()[step + kStepsAhead] : 0;
      const int64_t slice = slices()[step + kStepsAhead];
      const bool loads = incoming & kCounted && slice != kOutsideOffset;
      if (loads)
        loader.fetch(slice);
      const SpanBits bits = loads && incoming & kLost ? row_bits(span_row(), step + kStepsAhead) : SpanBits{};
      if (next_is_loaded)
        along_x(buffer(step + 1), next & kLost,
                __funnelshift_r(next_bits.low, next_bits.high, span_column()));
      if (step >= 0)
        along_y_and_z(step, current, is_loaded);
      if (loads)
        loader.deposit(buffer(step), [](float /*sample*/) {});
      __syncthreads();
      current = next, next = incoming;
      is_loaded = next_is_loaded, next_is_loaded = loads;
      next_bits = bits;
    }
  }

private:
  // They are joined only a step after they were asked for, which hides the wait.
  struct SpanBits {
    uint32_t low, high;
  };

  static __device__ __forceinline__ float *buffer(int step) {
    return shared_memory<float>() + (step & 1) * Layout::kBufferCells;
  }
  static __device__ __forceinline__ int64_t *slices() {
    return reinterpret_cast<int64_t *>(shared_memory<float>() + 2 * Layout::kBufferCells);
  }
  __device__ __forceinline__ uint8_t *holds() const {
    return shared_memory<uint8_t>() + Layout::kSharedBytes + dropped_;
  }
  static __device__ __forceinline__ int column() { return thread_index() % kSide; }
  static __device__ __forceinline__ int row() { return thread_index() / kSide * kRows; }
  static __device__ __forceinline__ int span_column() { return thread_index() / 8 % (kSide / kSpan) * kSpan; }
  static __device__ __forceinline__ int span_row() { return thread_index() / kWarp * 8 + thread_index() % 8; }

  // Outputs of the tile that lie in the box.
  __device__ __forceinline__ int width() const {
    return static_cast<int>(vox_min(march_.box.size[0] - place_.x, kSide));
  }
  __device__ __forceinline__ int height() const {
    return static_cast<int>(vox_min(march_.box.size[1] - place_.y, kSide));
  }

  // Rows past the tile's rim repeat its last.
  __device__ __forceinline__ SpanBits row_bits(int y, int step) const {
    const uint32_t *words =
        params_.counted.word(place_.x, place_.y + min(y, height() + 2 * march_.radius[1] - 1), place_.z) +
        step * params_.counted_step;
    return {__ldg(words), __ldg(words + 1)};
  }

  // Notes what each step's slice holds.
  __device__ __forceinline__ void survey() const {
    constexpr int kAtOnce = 4, kWarps = Layout::kThreads / kWarp;
    const int *radius = march_.radius, covered = width() + 2 * radius[0], lane = thread_index() % kWarp;
    const uint32_t in_tile[2] = {lowest_bits(covered), lowest_bits(covered - kWarp)},
                   outputs = lowest_bits(width());
#pragma unroll 1
    for (int first = thread_index() / kWarp; first < steps_; first += kAtOnce * kWarps) {
      SpanBits rows[kAtOnce][2];
#pragma unroll
      for (int i = 0; i < 2 * kAtOnce; ++i)
        rows[i / 2][i % 2] = row_bits(lane + i % 2 * kWarp, min(first + i / 2 * kWarps, steps_ - 1));
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        uint32_t counted = 0, lost = 0, wanted = 0;
#pragma unroll
        for (int half = 0; half < 2; ++half) {
          const SpanBits bits = rows[i][half];
          counted |= (bits.low & in_tile[0]) | (bits.high & in_tile[1]);
          lost |= (~bits.low & in_tile[0]) | (~bits.high & in_tile[1]);
          if (static_cast<unsigned>(lane + half * kWarp - radius[1]) < static_cast<unsigned>(height()))
            wanted |= __funnelshift_r(bits.low, bits.high, radius[0]) & outputs;
        }
        const unsigned found = (__ballot_sync(kWholeWarp, counted != 0) ? kCounted : 0) |
                               (__ballot_sync(kWholeWarp, lost != 0) ? kLost : 0) |
                               (__ballot_sync(kWholeWarp, wanted != 0) ? kWantedOutputs : 0);
        if (lane == 0 && first + i * kWarps < steps_)
          holds()[first + i * kWarps] = static_cast<uint8_t>(found);
      }
    }
    __syncthreads();
  }

  // Drops the steps before the first wanted output and after the last. Returns whether there is any.
  __device__ __forceinline__ bool trim() {
    const int radius = march_.radius[2];
    int first = steps_, last = 0;
    for (int step = radius + thread_index() % kWarp; step < steps_ - radius; step += kWarp)
      if (holds()[step] & kWantedOutputs)
        first = min(first, step), last = step;
#pragma unroll
    for (int apart = 1; apart < kWarp; apart *= 2) {
      first = min(first, __shfl_xor_sync(kWholeWarp, first, apart));
      last = max(last, __shfl_xor_sync(kWholeWarp, last, apart));
    }
    dropped_ = first - radius;
    steps_ = last - first + 1 + 2 * radius;
    place_.y += int64_t{dropped_} * march_.rows_a_step;
    place_.z += march_.rows_a_step ? 0 : dropped_;
    return first <= last;
  }

  __device__ __forceinline__ void along_x(float *cells, bool has_lost, uint32_t bits) const {
    if (span_row() >= kSide + 2 * march_.radius[1])
      return;
    float *to = cells + Layout::kInputCells + span_row() * Layout::kPitch + span_column();
    with_constant<S::kRadius>(march_.radius[0], [&](auto radius) {
      float values[kSpan + 2 * radius], results[kSpan];
      read_span(values, cells + span_row() * Layout::kInputPitch + span_column());
      if (has_lost) {
#pragma unroll
        for (int i = 0; i < kSpan + 2 * radius; ++i)
          values[i] = bits >> i & 1 ? values[i] : 0;
      }
#pragma unroll 1
      for (int channel = 0;; ++channel) {
        convolve_span<radius, 1>(params_.weights[0], values, results);
        write_span(to + channel * Layout::kChannelCells, results);
        if (channel == 1 || !has_lost)
          break;
#pragma unroll
        for (int i = 0; i < kSpan + 2 * radius; ++i)
          values[i] = vox_float_of_bits(__funnelshift_l(bits, bits, 62 - i) & kWeightBit);
      }
    });
  }

  __device__ __forceinline__ void along_y(const float *rows, float (&results)[kRows]) const {
    with_constant<S::kRadius>(march_.radius[1], [&](auto radius) {
      float values[kRows + 2 * radius];
#pragma unroll
      for (int i = 0; i < kRows + 2 * radius; ++i)
        values[i] = rows[i * Layout::kPitch];
      convolve_span<radius, 1>(params_.weights[1], values, results);
    });
  }

  using Queues = float[kRows][S::kRadiusZ ? 2 * S::kRadiusZ : 1];

  __device__ __forceinline__ void along_z(Queues &unfinished, float (&slice)[kRows]) const {
    with_constant<S::kRadiusZ>(march_.radius[2], [&](auto radius) {
#pragma unroll
      for (int i = 0; i < kRows; ++i)
        slice[i] = advance<radius>(unfinished[i], params_.weights[2], slice[i]);
    });
  }

  __device__ __forceinline__ void along_y_and_z(int step, unsigned held, bool is_loaded) {
    const int warm_up = 2 * march_.radius[2];
    const float *rows = buffer(step) + Layout::kInputCells + row() * Layout::kPitch + column();
    const bool is_mixed = held & kCounted && held & kLost;
    // After a window's depth of slices that are alike, another changes nothing.
    alike_ = !is_mixed && (held & kCounted) == last_held_ ? alike_ + 1 : 0;
    last_held_ = is_mixed ? kLost : held & kCounted;
    float sums[kRows], weights[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      sums[i] = held & kCounted ? params_.outside_slice : 0;
      weights[i] = held & kCounted ? params_.whole_slice : 0;
    }
    if (is_loaded)
      along_y(rows, sums);
    if (held & kCounted || alike_ <= warm_up)
      along_z(sums_, sums);
    if (alike_ <= warm_up) {
      if (is_mixed)
        along_y(rows + Layout::kChannelCells, weights);
      along_z(weights_, weights);
      is_divided_ = false;
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        factors_[i] = __fdividef(
            1, vox_divisor_float(fmaf(weights[i], params_.gain.high, weights[i] * params_.gain.low) *
                                 (1 / kWeight)));
        is_divided_ |= factors_[i] != 1;
      }
    }
    if (step < warm_up)
      return;
    if (holds()[step - march_.radius[2]] & kWantedOutputs) {
#pragma unroll
      for (float &sum : sums)
        sum = params_.gain.times(sum);
      if (is_divided_) {
#pragma unroll
        for (int i = 0; i < kRows; ++i)
          sums[i] = scaled(sums[i], factors_[i]);
      }
      params_.sink.report_nan(params_.sink.store(offset_, params_.sink.stride[1], sums, rows_left_));
    }
    offset_ += params_.sink_step;
  }

  const Params &params_;
  const March &march_;
  BlockPlace place_ = {};
  int steps_ = 0, dropped_ = 0, alike_ = 0, rows_left_ = 0;
  unsigned last_held_ = kLost;
  int64_t offset_ = 0;
  Queues sums_ = {}, weights_ = {};
  float factors_[kRows] = {};
  bool is_divided_ = false;
};

template <typename S>
__global__ void __launch_bounds__(S::Tile::kThreads, S::Tile::kBlocksPerSm)
    march_counted(const __grid_constant__ Params params) {
  CountedMarch<S>(params).run();
}

template <typename S>
void start_counted(const vox_cuda_launch &launch, Params params) {
  // A mask makes the blocks' work uneven, and shorter runs share it out.
  constexpr int kWaves = S::kRadiusZ > 4 ? 3 : 4;
  params.march.grid.items = launch.job.items;
  deal_out(params.march, kSide, kSide,
           int64_t{kWaves} * S::Tile::kBlocksPerSm * launch.limits.multiprocessors);
  params.sink_step = params.march.step_in(params.sink.stride);
  params.counted_step = params.march.step_in({0, params.counted.row, params.counted.slice});
  start(march_counted<S>, launch, params.march.grid.blocks, S::Tile::kThreads, CountedMarch<S>::kSharedBytes,
        params, launch.job.items);
}

// With the kernel's own roundings.
float filtered_constant(const float *weights, int64_t radius, float value) {
  float sum = weights[0] * value;
  for (int64_t k = 1; k <= 2 * radius; ++k)
    sum = fmaf(weights[k], value, sum);
  return sum;
}

} // namespace

bool fuses_counted(const vox_plan &plan) {
  const int64_t *radius = plan.window.before;
  const int64_t largest = vox_max(radius[0], vox_max(radius[1], radius[2]));
  return separable_of(plan).sums_type == VOX_FLOAT32 && std::equal(radius, radius + 3, plan.window.after) &&
         largest <= (radius[2] ? VOX_SEPARABLE_FUSED_RADIUS : kMostRadius);
}

void fuse_counted(const vox_cuda_launch &launch) {
  const vox_job &job = launch.job;
  const vox_window &window = job.plan->window;
  const vox_separable_operation &operation = separable_of(*job.plan);
  const int64_t *radius = window.before, largest = vox_max(radius[0], vox_max(radius[1], radius[2]));
  Params params = {make_march(Source(job.inputs[0], window.boundary), job.box, radius, window.value),
                   Sink(job.outputs[0], job.box, launch.saw_nan),
                   counted_bits(launch),
                   {},
                   Gain<float>(operation.gain),
                   static_cast<float>(window.value * operation.weight_sum[0] * operation.weight_sum[1]),
                   filtered_constant(operation.float_weights[1], radius[1],
                                     filtered_constant(operation.float_weights[0], radius[0], kWeight))};
  for (int axis = 0; axis < 3; ++axis)
    std::copy_n(operation.float_weights[axis], 2 * radius[axis] + 1, params.weights[axis]);
  (largest <= 2   ? start_counted<Shape<2, 2, 3>>
   : largest <= 4 ? start_counted<Shape<4, 4, 2>>
   : radius[2] == 0
       ? start_counted<Shape<kMostRadius, 0, 2>>
       : start_counted<Shape<VOX_SEPARABLE_FUSED_RADIUS, VOX_SEPARABLE_FUSED_RADIUS, 1>>)(launch, params);
}

} // namespace vox
