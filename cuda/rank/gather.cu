// Any rank of a window of a few voxels, with any of them left out: a thread gathers one window, and sorts it
// in registers. A block first lists the windows that it must take, so that a mask's thin rim fills its warps.
#include "cuda/rank/whole_windows.cuh"

namespace vox {
namespace {

constexpr int kThreads = 256, kMostVoxels = VOX_CUDA_GATHERED_WINDOW;

struct Params {
  MedianJob job;
  Counter counter;
  BitVolume counted;
  bool skips_whole;
  int voxels = 0;
  int block_words = 0; // of 32 outputs each
  int width[3] = {};
  int32_t places[kMostVoxels][3] = {};
  int64_t offsets[kMostVoxels] = {}, bit_offsets[kMostVoxels] = {};
  uint8_t ranks[kMostVoxels + 1] = {}; // by the number that count
};

struct Shared {
  int64_t corners[kThreads][3];
  uint16_t listed[kThreads * kWarp];
  int count;
};

template <typename Key>
__device__ __forceinline__ void order(Key &low, Key &high) {
  const Key least = low < high ? low : high;
  high = low < high ? high : low;
  low = least;
}

// Batcher's odd-even merge of every Step-th key, and his sort.
template <int First, int Count, int Step, typename Key>
__device__ __forceinline__ void merge_keys(Key *keys) {
  if constexpr (2 * Step < Count) {
    merge_keys<First, Count, 2 * Step>(keys);
    merge_keys<First + Step, Count, 2 * Step>(keys);
#pragma unroll
    for (int i = Step; i + Step < Count; i += 2 * Step)
      order(keys[First + i], keys[First + i + Step]);
  } else {
    order(keys[First], keys[First + Step]);
  }
}

template <int First, int Count, typename Key>
__device__ __forceinline__ void sort_keys(Key *keys) {
  if constexpr (Count > 1) {
    sort_keys<First, Count / 2>(keys);
    sort_keys<First + Count / 2, Count / 2>(keys);
    merge_keys<First, Count, 1>(keys);
  }
}

template <typename Key, int N, typename OffsetOf>
__device__ __forceinline__ void load_pixels(const Source &source, int64_t base, Key (&pixels)[N],
                                            OffsetOf offset_of) {
  if constexpr (sizeof(Key) == 8)
    load_voxels<uint64_t>(source, base, pixels, offset_of);
  else
    load_bits(source, source.origin() + base * source.bytes, pixels, offset_of);
}

template <typename Key, int N>
__device__ __forceinline__ void gather(const Params &params, const int64_t (&corner)[3], Key (&pixels)[N]) {
  const Source &source = params.job.source;
  int64_t first[3], base = 0;
  bool is_held = true;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] = params.job.box.start[axis] + corner[axis] - params.width[axis] / 2;
    is_held &= source.holds(axis, first[axis], params.width[axis]);
    base += (first[axis] - source.axis[axis].start) * source.stride[axis];
  }
  if (is_held)
    return load_pixels(source, base, pixels, [&](int i) { return params.offsets[i]; });
  int64_t offsets[N];
#pragma unroll 1
  for (int i = 0; i < N; ++i) {
    const int32_t *place = params.places[i];
    offsets[i] = offset_in(source, first[0] + place[0], first[1] + place[1], first[2] + place[2]);
  }
  load_pixels(source, 0, pixels, [&](int i) { return offsets[i] == kOutsideOffset ? 0 : offsets[i]; });
#pragma unroll
  for (int i = 0; i < N; ++i)
    pixels[i] = offsets[i] == kOutsideOffset ? static_cast<Key>(params.job.outside) : pixels[i];
}

template <typename Key, int N>
__device__ __forceinline__ void rank_window(const Params &params, const int64_t (&corner)[3]) {
  const MedianJob &job = params.job;
  uint32_t counts = lowest_bits(params.voxels);
  if (params.counted.words) {
    const uint32_t *word = params.counted.word(corner[0], corner[1], corner[2]);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const int64_t bit = (corner[0] & (kWarp - 1)) + params.bit_offsets[i];
      counts &= ~((~__ldg(word + (bit >> 5)) >> (bit & (kWarp - 1)) & 1) << i);
    }
    if (counts == 0)
      return store_unfiltered(job, params.counter, corner[0], corner[1], corner[2]);
  }
  Key keys[N];
  gather(params, corner, keys);
  bool holds_nan = false;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    holds_nan |= (counts >> i & 1) && job.is_nan(keys[i]);
    keys[i] = counts >> i & 1 ? job.key_of(keys[i]) : ~Key{0};
  }
  sort_keys<0, N>(keys);
  const int rank = params.ranks[__popc(counts)];
#pragma unroll
  for (int half = N / 2; half > 0; half /= 2)
#pragma unroll
    for (int i = 0; i < half; ++i)
      keys[i] = rank & half ? keys[i + half] : keys[i];
  const Key pixel = holds_nan ? static_cast<Key>(job.nan) : job.pixel_of(keys[0]);
  const int64_t offset = job.sink.offset(corner[0], corner[1], corner[2]);
  if (job.source.bytes == sizeof(Key))
    job.put(offset, pixel);
  else if (job.source.bytes == 2)
    job.put(offset, static_cast<uint16_t>(pixel));
  else
    job.put(offset, static_cast<uint8_t>(pixel));
}

// A bit for each of 32 outputs, from this corner on.
__device__ __forceinline__ uint32_t windows_to_take(const Params &params, const int64_t (&corner)[3]) {
  const uint32_t wanted = params.job.wanted.from(corner[0], corner[1], corner[2]) &
                          lowest_bits(params.job.box.size[0] - corner[0]);
  if (!params.skips_whole || wanted == 0)
    return wanted;
  const uint32_t *word = params.counted.word(corner[0], corner[1], corner[2]);
  uint32_t whole = ~0U;
#pragma unroll 9
  for (int i = 0; i < params.voxels; ++i) {
    const uint32_t *first = word + (params.bit_offsets[i] >> 5);
    whole &= __funnelshift_r(__ldg(first), __ldg(first + 1), static_cast<unsigned>(params.bit_offsets[i]));
  }
  return wanted & ~whole;
}

template <typename Key, int N>
__global__ void __launch_bounds__(kThreads) gather_ranks(const __grid_constant__ Params params) {
  Shared &shared = *shared_memory<Shared>();
  if (thread_index() == 0)
    shared.count = 0;
  __syncthreads();
  const int64_t *blocks = params.job.blocks, word = int64_t{blockIdx.x} * params.block_words + thread_index();
  const int64_t row = word / blocks[0];
  const int64_t corner[3] = {(word - row * blocks[0]) * kWarp, row % blocks[1], row / blocks[1]};
  uint32_t taken =
      thread_index() < params.block_words && corner[2] < blocks[2] ? windows_to_take(params, corner) : 0;
  if (taken) {
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
      shared.corners[thread_index()][axis] = corner[axis];
    for (int at = atomicAdd(&shared.count, __popc(taken)); taken; taken &= taken - 1)
      shared.listed[at++] =
          static_cast<uint16_t>(thread_index() * kWarp + __ffs(static_cast<int>(taken)) - 1);
  }
  __syncthreads();
#pragma unroll 1
  for (int i = thread_index(); i < shared.count; i += kThreads) {
    const int64_t *first = shared.corners[shared.listed[i] / kWarp];
    rank_window<Key, N>(params, {first[0] + shared.listed[i] % kWarp, first[1], first[2]});
  }
}

void list_voxels(Params &params, const vox_plan &plan) {
  const int64_t *stride = params.job.source.stride;
  for (int64_t index = 0; index < vox_run_count(&plan); ++index) {
    const vox_window_run run = vox_run_at(&plan, index);
    for (int32_t x = run.x; x < run.x + run.length; ++x, ++params.voxels) {
      int32_t *place = params.places[params.voxels];
      place[0] = x, place[1] = run.y, place[2] = run.z;
      params.offsets[params.voxels] = x * stride[0] + run.y * stride[1] + run.z * stride[2];
      params.bit_offsets[params.voxels] =
          x + kWarp * (run.y * params.counted.row + run.z * params.counted.slice);
    }
  }
  for (int count = 1; count <= params.voxels; ++count)
    params.ranks[count] = static_cast<uint8_t>(vox_rank_among(rank_operation(plan).percentile, count));
  for (int axis = 0; axis < 3; ++axis)
    params.width[axis] = static_cast<int>(vox_window_width(&plan.window, axis));
}

template <typename Key>
auto kernel_for(int voxels) {
  return voxels <= 16 ? gather_ranks<Key, 16> : gather_ranks<Key, kMostVoxels>;
}

void launch_gather(const vox_cuda_launch *launch) {
  const bool has_whole = take_whole_windows(*launch, launch->scratch);
  if (has_whole && !launch->counted_bits)
    return;
  Params params = {{*launch, {kWarp, 1, 1}}, Counter(launch->job), counted_bits(*launch), has_whole};
  list_voxels(params, *launch->job.plan);
  const int64_t words = vox_volume(params.job.blocks);
  params.block_words = static_cast<int>(std::clamp<int64_t>(
      words * launch->job.items / (16 * launch->limits.multiprocessors), kThreads / kWarp, kThreads));
  start(params.job.source.bytes == 8 ? kernel_for<uint64_t>(params.voxels)
                                     : kernel_for<uint32_t>(params.voxels),
        *launch, vox_divide_up(words, params.block_words), kThreads, sizeof(Shared), params,
        launch->job.items);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_rank_gather = {
    "gather", VOX_TAKES_PLANAR_BATCH, vox::scratch_for_whole, vox::launch_gather, nullptr, nullptr, nullptr};
