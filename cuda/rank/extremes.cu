// The minimum or the maximum of any window. Where no tile holds its merges, they go through the GPU's memory.
#include "cuda/rank/extremes.cuh"

#include "cuda/runtime/merger.cuh"

namespace vox {
namespace {

// A word holds as many keys as fit in 32 bits.
template <typename Key>
struct Highest {
  using Value = Key;
  using Word = std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t>;
  static constexpr int kBits = 8 * sizeof(Key);

  static __device__ __forceinline__ Word merge(Word a, Word b) {
    if constexpr (sizeof(Key) == 1)
      return __vmaxu4(a, b);
    else if constexpr (sizeof(Key) == 2)
      return __vmaxu2(a, b);
    else
      return a > b ? a : b;
  }
};

template <typename Key>
struct Params {
  Sweep sweep;
  Gate gate;
  MedianJob job;
  ExtremeCoding<Key> coding;
  BitVolume counted;
  Dense dense;
  Key *keys;
};

template <typename Key>
__global__ void __launch_bounds__(kSweepThreads) stage_keys(const __grid_constant__ Params<Key> params) {
  if (params.gate.is_shut())
    return;
  const Source &source = params.job.source;
  const int64_t *start = params.sweep.box.start;
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    const int64_t offset = offset_in(source, start[0] + x, start[1] + y, start[2] + z);
    const Key pixel =
        offset == kOutsideOffset ? static_cast<Key>(params.job.outside) : source.voxels<Key>()[offset];
    const bool counts = !params.counted.words || *params.counted.word(x, y, z) >> x % kWarp & 1;
    params.keys[params.dense.at(x, y, z)] = counts ? params.coding.key_of(pixel) : 0;
  });
}

template <typename Key>
__global__ void __launch_bounds__(kSweepThreads) store_extremes(const __grid_constant__ Params<Key> params) {
  if (params.gate.is_shut())
    return;
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    params.job.put(params.job.sink.offset(x, y, z),
                   params.coding.pixel_of(params.keys[params.dense.at(x, y, z)]));
  });
}

void merge_in_memory(const vox_cuda_launch &launch, Gate gate, vox_arena &arena) {
  const vox_job &job = launch.job;
  const vox_rank_operation &operation = rank_operation(*job.plan);
  const vox_box covered = vox_covered_box(&job.plan->window, &job.box);
  with_bits_of(job.plan->input_types[0], [&](auto key) {
    using Key = decltype(key);
    const Merger<Highest<Key>> merger(*operation.merges, covered, job.items, arena);
    Params<Key> params = {Sweep(covered),       gate,
                          {launch, {1, 1, 1}},  ExtremeCoding<Key>(operation),
                          counted_bits(launch), Dense(covered.size),
                          merger.input()};
    params.sweep.start(stage_keys<Key>, launch, params);
    params.sweep = Sweep(job.box);
    params.keys = merger.run(launch, gate);
    params.sweep.start(store_extremes<Key>, launch, params);
  });
}

// Looking for two values takes a launch for each node, and about as long as a small window's merges.
bool tries_two_values(const vox_plan &plan, const vox_device_limits &limits, bool is_in_passes) {
  constexpr int kTermsOfTheSearch = 24;
  constexpr double kTermsALaunchCosts = 5e5; // for each multiprocessor
  const vox_merges &merges = *rank_operation(plan).merges;
  const double saved = static_cast<double>(vox_volume(plan.extent)) *
                       (plan.footprint ? merges.term_count - kTermsOfTheSearch : 0);
  return vox_type_size(plan.input_types[0]) <= 4 &&
         (!is_in_passes || saved > kTermsALaunchCosts * merges.node_count * limits.multiprocessors / 4);
}

void launch_extremes(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const bool is_in_passes = ExtremesInPasses::fits(*job.plan, launch->limits);
  vox_arena arena = {static_cast<char *>(launch->scratch), 0};
  const Gate gate = tries_two_values(*job.plan, launch->limits, is_in_passes)
                        ? TwoValuedExtremes(*job.plan, job.box.size, job.items, arena).run(*launch)
                        : Gate{};
  if (is_in_passes)
    ExtremesInPasses(*job.plan, job.box.size, job.items, arena).run(*launch, gate);
  else
    merge_in_memory(*launch, gate, arena);
}

int64_t scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  const bool is_in_passes = ExtremesInPasses::fits(*plan, *limits);
  vox_arena arena = {};
  if (tries_two_values(*plan, *limits, is_in_passes))
    TwoValuedExtremes(*plan, size, 1, arena);
  if (is_in_passes)
    ExtremesInPasses(*plan, size, 1, arena);
  else
    with_bits_of(plan->input_types[0], [&](auto key) {
      Merger<Highest<decltype(key)>>(*rank_operation(*plan).merges, covered_by(*plan, size), 1, arena);
    });
  return arena.used;
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_extremes = {
    "extremes", VOX_TAKES_PLANAR_BATCH, vox::scratch, vox::launch_extremes, nullptr, nullptr, nullptr};
