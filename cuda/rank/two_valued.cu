// The extremes of an image with two values, 32 voxels to a word.
#include "cuda/rank/extremes.cuh"
#include "cuda/runtime/merger.cuh"
#include "cuda/runtime/patches.cuh"

namespace vox {
namespace {

struct AnyBit {
  using Value = uint32_t;
  using Word = uint32_t;
  static constexpr int kBits = 1;

  static __device__ __forceinline__ Word merge(Word a, Word b) { return a | b; }
};

// It starts as all zeros.
struct Levels {
  static constexpr unsigned long long kTaken = 1ULL << 32;
  unsigned long long pixels[2]; // with that bit set
  int has_more;

  __device__ __forceinline__ void note(unsigned long long pixel) {
    for (unsigned long long &level : pixels) {
      const unsigned long long known = atomicCAS(&level, 0ULL, pixel);
      if (known == 0 || known == pixel)
        return;
    }
    atomicMax(&has_more, 1);
  }
};

struct Params {
  Patches patches;
  MedianJob job;
  BitVolume counted, bits;
  Levels *levels;
  bool is_minimum, edge_never_wins;

  // Returns a bit for each of the lane's pixels that counts.
  __device__ __forceinline__ uint32_t load(const Patch &patch, uint32_t (&pixels)[kWarp]) const {
    const PatchOffsets offsets(job.source, patches.box, patch);
    load_bits(job.source, job.source.origin(), pixels, offsets);
    const uint32_t in_box = patch.word_in_box();
    const uint32_t counts =
        counted.words ? transposed(in_box ? *counted.word(patch.word_x(), patch.word_y(), patch.z) : 0) : ~0U;
    if (edge_never_wins)
      return counts & ~offsets.outside;
    if (offsets.outside) {
#pragma unroll
      for (int i = 0; i < kWarp; ++i)
        pixels[i] = offsets.outside >> i & 1 ? static_cast<uint32_t>(job.outside) : pixels[i];
    }
    return counts;
  }

  struct Ranking {
    uint32_t loser, winner;
  };

  __device__ __forceinline__ Ranking ranking() const {
    const auto first = static_cast<uint32_t>(levels->pixels[0]),
               second = levels->pixels[1] ? static_cast<uint32_t>(levels->pixels[1]) : first;
    const bool first_wins =
        job.is_nan(first) || (!job.is_nan(second) && (job.key_of(first) < job.key_of(second)) == is_minimum);
    return first_wins ? Ranking{second, first} : Ranking{first, second};
  }
};

// A warp stops looking when it has met three values.
__global__ void __launch_bounds__(kPatchThreads) find_levels(const __grid_constant__ Params params) {
  Levels &ours = *shared_memory<Levels>();
  if (thread_index() == 0)
    ours = {};
  __syncthreads();
  uint32_t first = 0, second = 0;
  bool has_any = false, has_more = false;
  params.patches.run([&](const Patch &patch) {
    if (has_more)
      return;
    uint32_t pixels[kWarp];
    const uint32_t counts = params.load(patch, pixels);
    uint32_t others =
        counts & (has_any ? passing(pixels, [&](uint32_t p) { return p != first && p != second; }) : ~0U);
    for (; others && first == second; has_any = true) {
#pragma unroll
      for (int i = 0; i < kWarp; ++i)
        second = others >> i & 1 ? pixels[i] : second;
      first = has_any ? first : second;
      others &= passing(pixels, [&](uint32_t pixel) { return pixel != second; });
    }
    has_more = __ballot_sync(kWholeWarp, others != 0) != 0;
  });
  if (has_more) {
    atomicMax(&ours.has_more, 1);
  } else if (has_any) {
    ours.note(Levels::kTaken | first);
    ours.note(Levels::kTaken | second);
  }
  __syncthreads();
  if (thread_index() == 0 && ours.has_more)
    atomicMax(&params.levels->has_more, 1);
  if (thread_index() < 2 && !ours.has_more && ours.pixels[thread_index()])
    params.levels->note(ours.pixels[thread_index()]);
}

__global__ void __launch_bounds__(kPatchThreads) pack_winners(const __grid_constant__ Params params) {
  if (params.levels->has_more)
    return;
  const uint32_t winner = params.ranking().winner;
  params.patches.run([&](const Patch &patch) {
    uint32_t pixels[kWarp];
    const uint32_t counts = params.load(patch, pixels);
    const uint32_t word =
        transposed(counts & passing(pixels, [&](uint32_t pixel) { return pixel == winner; }));
    if (patch.word_in_box())
      *params.bits.word(patch.word_x(), patch.word_y(), patch.z) = word;
  });
}

template <typename Pixel>
__global__ void __launch_bounds__(kPatchThreads) unpack_extremes(const __grid_constant__ Params params) {
  if (params.levels->has_more)
    return;
  const MedianJob &job = params.job;
  const Params::Ranking ranking = params.ranking();
  const auto settled = [&](uint32_t pixel) {
    return static_cast<Pixel>(job.is_nan(pixel) ? job.nan : pixel);
  };
  const Pixel loser = settled(ranking.loser), winner = settled(ranking.winner);
  params.patches.run([&](const Patch &patch) {
    uint32_t wins =
        transposed(patch.word_in_box() ? *params.bits.word(patch.word_x(), patch.word_y(), patch.z) : 0);
#pragma unroll 1
    for (int x = Patch::lane(); x < patch.width; x += kWarp, wins >>= kPatchRows) {
      Pixel pixels[kPatchRows];
#pragma unroll
      for (int y = 0; y < kPatchRows; ++y)
        pixels[y] = wins >> y & 1 ? winner : loser;
      job.put_line(job.sink.offset(patch.x + x, patch.y, patch.z), job.sink.stride[1], pixels, 0,
                   patch.height);
    }
  });
}

Merger<AnyBit> bit_merger(const vox_plan &plan, const int64_t size[3], int64_t items, vox_arena &arena) {
  vox_box covered = covered_by(plan, size);
  covered.size[0] = vox_round_up(covered.size[0], kWarp);
  return {*rank_operation(plan).merges, covered, items, arena};
}

} // namespace

TwoValuedExtremes::TwoValuedExtremes(const vox_plan &plan, const int64_t size[3], int64_t items,
                                     vox_arena &arena)
    : levels_(vox_arena_take(&arena, 1, sizeof(Levels))), for_bits_(arena) {
  bit_merger(plan, size, items, arena);
}

Gate TwoValuedExtremes::run(const vox_cuda_launch &launch) const {
  const vox_job &job = launch.job;
  const vox_rank_operation &operation = rank_operation(*job.plan);
  const vox_box covered = vox_covered_box(&job.plan->window, &job.box);
  vox_arena arena = for_bits_;
  const Merger<AnyBit> merger = bit_merger(*job.plan, job.box.size, job.items, arena);
  Params params = {Patches(covered),
                   {launch, {1, 1, 1}},
                   counted_bits(launch),
                   {merger.input(), covered.size},
                   static_cast<Levels *>(levels_),
                   operation.percentile.percent == 0,
                   operation.edge_never_wins};
  const int64_t blocks = vox_divide_up(int64_t{6} * launch.limits.multiprocessors, job.items);
  cudaMemsetAsync(levels_, 0, sizeof(Levels), static_cast<cudaStream_t>(launch.stream));
  params.patches.start(find_levels, launch, params, blocks, sizeof(Levels));
  params.patches.start(pack_winners, launch, params, blocks);
  params.bits.words = merger.run(launch, {&params.levels->has_more, false});
  params.patches = Patches(job.box);
  const int bytes = params.job.source.bytes;
  params.patches.start(bytes == 1   ? unpack_extremes<uint8_t>
                       : bytes == 2 ? unpack_extremes<uint16_t>
                                    : unpack_extremes<uint32_t>,
                       launch, params, blocks);
  return {&params.levels->has_more, true};
}

} // namespace vox
