// The recursive Gaussian. A thread sweeps a line forwards and then backwards, a chunk of voxels at a time.
// Where lines are few, they are cut into segments that each warm up their own states.
#include "cuda/runtime/lines.cuh"
#include "cuda/separable/combine.cuh"
#include "separable/recursive.h"

namespace vox {
namespace {

constexpr int kThreads = 128;
template <typename Real>
constexpr int kChunk = 64 / sizeof(Real);

template <typename Real>
struct Response {
  Real level_gain, weights[2][VOX_STATE_SIZE]; // forwards, and backwards
  Real *results;                               // dense, or null
};

// One channel's part of a pass.
template <typename Real>
struct Params {
  Source source, image;
  Lines lines;
  vox_box read;
  int64_t strides[3], item_stride; // of the results
  int64_t margin, segment;
  unsigned line_blocks;
  bool is_first, drops_level, repeats, closes, adds;
  double edge, edge_gain;
  Real change[VOX_STATE_SIZE], closure[VOX_STATE_SIZE];
  Response<Real> responses[2];
};

// Along x, a warp reads and writes its lines' chunks together, and its lanes swap values through shared
// memory.
template <typename Real>
struct WarpRoom {
  int64_t sources[kWarp],
      results[kWarp]; // each line's offsets; negative in the results if there is no such line
  Real values[kWarp][kChunk<Real> + 1];
};

template <typename Real, bool Swaps>
class LineSweep {
  static constexpr int N = kChunk<Real>;

public:
  __device__ __forceinline__ explicit LineSweep(const Params<Real> &params)
      : params_(params), room_(shared_memory<WarpRoom<Real>>()[thread_index() / kWarp]) {
    const Lines &lines = params.lines;
    const int64_t index = int64_t{blockIdx.x % params.line_blocks} * kThreads + thread_index();
    const Line line(lines, vox_min(index, lines.count() - 1));
    room_.sources[lane()] = source_ = line.offset(lines, params.source);
    room_.results[lane()] = result_ = index >= lines.count()
                                          ? -1
                                          : line.lower * params.strides[lines.lower()] +
                                                line.upper * params.strides[lines.upper()] +
                                                item_of_block() * params.item_stride;
    __syncwarp();
    const double level = params.drops_level ? vox_level_from(voxel_read(0), voxel_read(1)) : 0;
    edge_ = static_cast<Real>((params.edge * VOX_RECURSIVE_HEADROOM - level * VOX_RECURSIVE_HEADROOM) *
                              params.edge_gain);
    shift_ = static_cast<Real>(-level * VOX_RECURSIVE_HEADROOM);
    whole_level_ = rounds_integers() ? static_cast<int64_t>(level) : 0;
  }

  // Takes `margin` voxels and then `count` results, the first of which has this index in the image.
  __device__ __forceinline__ void run(int64_t first, int64_t margin, int64_t count, int direction) {
    Real state[VOX_STATE_SIZE] = {}, previous = 0;
    for (int64_t done = -margin, taken; done < count; done += taken) {
      taken = vox_min((done < 0 ? 0 : count) - done, N);
      const Chunk chunk = {first + direction * done, static_cast<int>(taken), direction};
      Real loaded[N], values[N], parts[2][N];
      load(chunk, loaded);
#pragma unroll
      for (int i = 0; i < N; ++i)
        values[i] = loaded[i];
      swap<true>(values);
      previous = done == -margin ? values[0] : previous;
      if (done == 0 && params_.closes)
        turn(state, params_.closure, 0, 0);
#pragma unroll
      for (int i = 0; i < N; ++i) {
        if (i < chunk.count) {
          turn(state, params_.change, previous - values[i], 1);
          previous = values[i];
        }
        parts[0][i] = respond(state, 0, direction);
        parts[1][i] = respond(state, 1, direction);
      }
#pragma unroll
      for (int k = 0; k < 2; ++k)
        if (done >= 0 && params_.responses[k].results)
          store(chunk, params_.responses[k], parts[k], loaded);
    }
  }

private:
  struct Chunk {
    int64_t first;
    int count, direction;
  };

  static __device__ __forceinline__ int lane() { return thread_index() % kWarp; }
  // The line of the warp, and the place in the chunk, of a lane's access to memory.
  static __device__ __forceinline__ int line_of(int i) { return lane() / N + i * (kWarp / N); }
  static __device__ __forceinline__ int place_of(int i) { return Swaps ? lane() % N : i; }

  // At the corner of what the job reads, or half way along each axis.
  __device__ __forceinline__ double voxel_read(int halves) const {
    int64_t offset = 0;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
      offset +=
          offset_along(params_.image, axis, params_.read.start[axis] + halves * params_.read.size[axis] / 2);
    return load_one<double>(params_.image, offset);
  }

  // state = kept state + factors state + step, for each wave
  static __device__ __forceinline__ void turn(Real (&state)[VOX_STATE_SIZE],
                                              const Real (&factors)[VOX_STATE_SIZE], Real step, int kept) {
#pragma unroll
    for (int i = 0; i < VOX_STATE_SIZE; i += 2) {
      const Real real = state[i], imaginary = state[i + 1];
      const Real moved = fma(factors[i], real, fma(-factors[i + 1], imaginary, step));
      state[i] = kept ? real + moved : moved;
      state[i + 1] = fma(factors[i + 1], real, fma(factors[i], imaginary, kept ? imaginary : Real{0}));
    }
  }

  __device__ __forceinline__ Real respond(const Real (&state)[VOX_STATE_SIZE], int index,
                                          int direction) const {
    const Real *weights = params_.responses[index].weights[direction < 0];
    return fma(weights[3], state[3],
               fma(weights[2], state[2], fma(weights[1], state[1], weights[0] * state[0])));
  }

  // Those must lose their level before they become float32.
  __device__ __forceinline__ bool rounds_integers() const {
    return std::is_same_v<Real, float> &&
           (params_.source.type == VOX_INT32 || params_.source.type == VOX_UINT32);
  }

  __device__ __forceinline__ void load(Chunk chunk, Real (&values)[N]) const {
    const Source &source = params_.source;
    int64_t offsets[N];
    unsigned outside = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const int64_t along = offset_along(source, params_.lines.axis,
                                         chunk.first + chunk.direction * min(place_of(i), chunk.count - 1));
      offsets[i] = (Swaps ? room_.sources[line_of(i)] : source_) + (along == kOutsideOffset ? 0 : along);
      outside |= static_cast<unsigned>(along == kOutsideOffset) << i;
    }
    constexpr auto kHeadroom = static_cast<Real>(VOX_RECURSIVE_HEADROOM);
    if (rounds_integers()) {
#pragma unroll
      for (int i = 0; i < N; ++i) {
        const uint32_t bits = __ldg(source.voxels<uint32_t>() + offsets[i]);
        const int64_t whole = source.type == VOX_INT32 ? int64_t{static_cast<int32_t>(bits)} : int64_t{bits};
        values[i] = static_cast<Real>(whole - whole_level_) * kHeadroom;
      }
    } else {
      load_voxels(source, 0, values, [&](int i) { return offsets[i]; });
#pragma unroll
      for (int i = 0; i < N; ++i)
        values[i] = params_.is_first ? fma(values[i], kHeadroom, shift_) : values[i];
    }
#pragma unroll
    for (int i = 0; i < N; ++i)
      values[i] = outside >> i & 1 ? edge_ : values[i];
  }

  template <bool ToOwnLine>
  __device__ __forceinline__ void swap(Real (&values)[N]) const {
    if constexpr (Swaps) {
#pragma unroll
      for (int i = 0; i < N; ++i)
        (ToOwnLine ? room_.values[line_of(i)][place_of(i)] : room_.values[lane()][i]) = values[i];
      __syncwarp();
#pragma unroll
      for (int i = 0; i < N; ++i)
        values[i] = ToOwnLine ? room_.values[lane()][i] : room_.values[line_of(i)][place_of(i)];
      __syncwarp();
    }
  }

  // The voxel's own share comes last, so that a bright level is rounded only once.
  __device__ __forceinline__ void store(Chunk chunk, const Response<Real> &response, Real (&parts)[N],
                                        const Real (&loaded)[N]) const {
    swap<false>(parts);
    const int axis = params_.lines.axis;
    const bool is_backward = chunk.direction < 0;
    Real *const first =
        response.results + (chunk.first - params_.lines.box.start[axis]) * params_.strides[axis];
    const int64_t step = chunk.direction * params_.strides[axis];
    const auto line = [&](int i) { return Swaps ? room_.results[line_of(i)] : result_; };
#pragma unroll
    for (int i = 0; i < N; ++i)
      if ((is_backward || params_.adds) && line(i) >= 0 && place_of(i) < chunk.count)
        parts[i] += first[line(i) + place_of(i) * step];
#pragma unroll
    for (int i = 0; i < N; ++i)
      if (line(i) >= 0 && place_of(i) < chunk.count)
        first[line(i) + place_of(i) * step] =
            is_backward ? fma(response.level_gain, loaded[i], parts[i]) : parts[i];
  }

  const Params<Real> &params_;
  WarpRoom<Real> &room_;
  int64_t source_, result_, whole_level_;
  Real edge_, shift_;
};

template <typename Real, bool Swaps>
__global__ void __launch_bounds__(kThreads, 3) sweep_lines(const __grid_constant__ Params<Real> params) {
  const int axis = params.lines.axis;
  const int64_t skipped = blockIdx.x / params.line_blocks * params.segment,
                first = params.lines.box.start[axis] + skipped,
                count = vox_min(params.segment, params.lines.box.size[axis] - skipped);
  LineSweep<Real, Swaps> sweep(params);
#pragma unroll 1
  for (int direction = 1; direction >= -1; direction -= 2) {
    const int64_t start = direction > 0 ? first : first + count - 1;
    const int64_t to_edge = direction > 0 ? start + 1 : params.source.axis[axis].extent - start;
    sweep.run(start, params.repeats ? params.margin : vox_min(params.margin, to_edge), count, direction);
    __syncwarp();
  }
}

const vox_recursive_operation &operation_of(const vox_plan &plan) {
  return *static_cast<const vox_recursive_operation *>(plan.operation);
}

// The passes write to two sets of channels in turn.
template <typename Real>
struct Buffers {
  vox_box boxes[3] = {};
  Real *channels[3][VOX_MOST_CHANNELS] = {};

  Buffers(const vox_plan &plan, vox_box box, const vox_box &output, int64_t items, vox_arena &arena) {
    const vox_recursive_operation &operation = operation_of(plan);
    Real *sets[2][VOX_MOST_CHANNELS] = {};
    int taken[2] = {};
    for (int i = 0; i < operation.pass_count; ++i) {
      boxes[i] = box = after_pass(box, output, operation.passes[i].axis);
      const bool is_alone = operation.combination == VOX_ONE_TERM;
      const int first = !is_alone && i == operation.pass_count - 1,
                last = is_alone ? 0 : vox_derivative_channel(operation.combination, &operation.passes[i]);
      for (int &count = taken[i % 2]; count <= last - first; ++count)
        sets[i % 2][count] =
            static_cast<Real *>(vox_arena_take(&arena, vox_volume(box.size) * items, sizeof(Real)));
      std::copy_n(sets[i % 2], last - first + 1, channels[i] + first);
    }
  }
};

template <typename Real>
Response<Real> response_of(const vox_response &exact, Real *results) {
  Response<Real> response = {static_cast<Real>(exact.level_gain), {}, results};
  for (int i = 0; i < VOX_STATE_SIZE; ++i) {
    response.weights[0][i] = static_cast<Real>(exact.weights[i]);
    response.weights[1][i] = static_cast<Real>(exact.weights[i] * exact.backward_sign);
  }
  return response;
}

// Long enough to repay its margins, and short enough to fill the GPU.
int64_t segment_for(const vox_cuda_launch &launch, const Lines &lines, int64_t margin) {
  constexpr int64_t kThreadsAnSm = 1024, kShortest = 64;
  const int64_t length = lines.box.size[lines.axis];
  const int64_t wanted =
      vox_divide_up(kThreadsAnSm * launch.limits.multiprocessors, lines.count() * launch.job.items);
  return vox_divide_up(length, vox_max(vox_min(wanted, length / vox_max(margin, kShortest)), 1));
}

template <typename Real>
void sweep_channel(const vox_cuda_launch &launch, const Buffers<Real> &buffers, int index, int channel) {
  const vox_job &job = launch.job;
  const vox_window &window = job.plan->window;
  const vox_recursive_operation &operation = operation_of(*job.plan);
  const vox_recursive_pass &pass = operation.passes[index];
  const vox_view source = index == 0 ? job.inputs[0]
                                     : scratch_view(job, buffers.channels[index - 1][channel],
                                                    std::is_same_v<Real, float> ? VOX_FLOAT32 : VOX_FLOAT64,
                                                    buffers.boxes[index - 1]);
  const Lines lines = {buffers.boxes[index], pass.axis};
  const int64_t *size = lines.box.size, line_blocks = vox_divide_up(lines.count(), kThreads);
  const bool derives = channel == 0 && operation.combination != VOX_ONE_TERM;
  Real *const *results = buffers.channels[index];
  Params<Real> params = {
      Source(source, window.boundary),
      Source(job.inputs[0], window.boundary),
      lines,
      staged_box(job),
      {1, size[0], size[0] * size[1]},
      vox_volume(size),
      pass.margin,
      segment_for(launch, lines, pass.margin),
      static_cast<unsigned>(line_blocks),
      index == 0,
      operation.drops_level && channel == 0,
      vox_period(job.plan->extent[pass.axis], window.boundary) > 0,
      pass.closes,
      channel > 0 && operation.combination == VOX_SUM_OF_TERMS,
      window.value,
      channel == 0 ? pass.edge_gain : 0,
      {},
      {},
      {response_of(pass.own, results[channel]),
       response_of(pass.derivative,
                   derives ? results[vox_derivative_channel(operation.combination, &pass)] : nullptr)}};
  std::copy_n(pass.change, VOX_STATE_SIZE, params.change);
  std::copy_n(pass.closure, VOX_STATE_SIZE, params.closure);
  start(pass.axis == 0 ? sweep_lines<Real, true> : sweep_lines<Real, false>, launch,
        line_blocks * vox_divide_up(size[pass.axis], params.segment), kThreads,
        kThreads / kWarp * sizeof(WarpRoom<Real>), params, job.items);
}

template <typename Real>
void launch_passes(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const vox_recursive_operation &operation = operation_of(*job.plan);
  vox_arena arena = {static_cast<char *>(launch->scratch), 0};
  const Buffers<Real> buffers(*job.plan, staged_box(job), job.box, job.items, arena);
  for (int i = 0; i < operation.pass_count; ++i)
    for (int channel = 0; channel < operation.passes[i].channels; ++channel)
      sweep_channel(*launch, buffers, i, channel);
  Terms terms = {operation.combination, std::is_same_v<Real, float> ? VOX_FLOAT32 : VOX_FLOAT64,
                 operation.gain};
  for (const Real *term : buffers.channels[operation.pass_count - 1])
    if (term)
      terms.data[terms.count++] = term;
  combine_terms(*launch, terms);
}

template <typename Real>
int64_t scratch(const vox_plan *plan, const vox_device_limits * /*limits*/, const int64_t size[3]) {
  vox_arena arena = {};
  const Buffers<Real> buffers(*plan, largest_staged_box(*plan, size), box_of_size(size), 1, arena);
  return arena.used;
}

// A thinner band would spend most of its time warming up.
int64_t block_size(const vox_plan *plan, const vox_device_limits * /*limits*/, int axis) {
  return vox_window_width(&plan->window, axis);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_recursive_float = {"recursive",
                                                  VOX_TAKES_PLANAR_BATCH,
                                                  vox::scratch<float>,
                                                  vox::launch_passes<float>,
                                                  nullptr,
                                                  vox::block_size,
                                                  nullptr};
const vox_cuda_method vox_cuda_recursive_double = {"recursive-float64",
                                                   VOX_TAKES_PLANAR_BATCH,
                                                   vox::scratch<double>,
                                                   vox::launch_passes<double>,
                                                   nullptr,
                                                   vox::block_size,
                                                   nullptr};
