// Sets to 0 the outputs of a convolution by FFT whose terms are all 0. The marks of the voxels that are not 0
// are dilated by the kernel's support, and a thread takes a word of them.
//
// In most images a few of the kernel's runs reach every output, and nothing more is done. Otherwise the marks
// are dilated by the whole window, an axis at a time, which settles the empty regions. Only what is left goes
// through all the runs.
#include "cuda/correlation/tiles.cuh"

namespace vox {
namespace {

constexpr int kThreads = 128, kFewRuns = 8, kBlocksPerMultiprocessor = 16;

// Counts are along the tiles' three axes, with words along x.
struct Pass {
  MarkedTiles batch;
  int *unreached_batch;
  int64_t width[3] = {};
  unsigned held[3] = {}, taken[3] = {}; // in a tile's marks, and those of them that get a thread
  int64_t stride[3] = {};
  const unsigned *from = nullptr;
  unsigned *to = nullptr;
  int axis = 0;
  const vox_weight_run *runs = nullptr;
  int64_t run_count = 0;
  Sink sink = {};

  __device__ __forceinline__ int number() const { return static_cast<int>(batch.first_pair) + 1; }
  __host__ __device__ int64_t tasks() const { return 2 * batch.pairs * taken[0] * taken[1] * taken[2]; }
};

struct Word {
  unsigned at[3], tile;
  int64_t row; // the offset of its first word

  __device__ __forceinline__ Word(const Pass &pass, unsigned task) {
#pragma unroll
    for (int i = 0; i < 3; task /= pass.taken[i++])
      at[i] = task % pass.taken[i];
    tile = task;
    row = (int64_t{tile / 2} * pass.held[2] + at[2]) * pass.stride[2] +
          (tile % 2 * pass.held[1] + at[1]) * pass.stride[1];
  }
};

// Which of 32 neighbouring stretches hold a mark, if the first starts at this bit of the row. What a tile
// does not hold lies beyond an edge of zeros.
__device__ __forceinline__ unsigned stretches_marked(const unsigned *row, unsigned words, unsigned first,
                                                     int length) {
  const auto word_at = [&](unsigned i) { return i < words ? row[i] : 0; };
  unsigned marked = 0;
  for (unsigned i = first / kWarp; length > 0 && marked != ~0U; length -= kWarp, ++i) {
    const unsigned middle = word_at(i + 1), starts = __funnelshift_r(word_at(i), middle, first);
    if (starts == ~0U)
      return starts;
    uint64_t bits = uint64_t{__funnelshift_r(middle, word_at(i + 2), first)} << kWarp | starts;
    for (int spanned = 1, wanted = min(length, kWarp); spanned < wanted && bits != 0; spanned *= 2)
      bits |= bits >> min(spanned, wanted - spanned);
    marked |= static_cast<unsigned>(bits);
  }
  return marked;
}

// The word's outputs that one of the runs reaches. They count from the longest.
__device__ __forceinline__ unsigned reached_by(const Pass &pass, const Word &word, int64_t index) {
  const bool rows_lie_across = pass.batch.tiles.axes[1] == 1;
  const vox_weight_run run = pass.runs[pass.run_count - 1 - index];
  const int across = run.start[rows_lie_across ? 1 : 2], along = run.start[rows_lie_across ? 2 : 1];
  if (word.at[1] + across >= pass.held[1])
    return 0;
  return stretches_marked(pass.batch.marks + word.row + across * pass.stride[1] + along * pass.stride[2],
                          pass.held[0], word.at[0] * kWarp + run.start[0], run.length);
}

__device__ __forceinline__ unsigned left_by_few_runs(const Pass &pass, const Word &word, unsigned outputs) {
  for (int i = 0; i < kFewRuns && i < pass.run_count && outputs != 0; ++i)
    outputs &= ~reached_by(pass, word, i);
  return outputs;
}

// The lanes share the other runs for one word.
__device__ __forceinline__ unsigned left_by_other_runs(const Pass &pass, const Word &word, unsigned outputs) {
  for (int64_t first = kFewRuns; first < pass.run_count && outputs != 0; first += kWarp) {
    const int64_t index = first + thread_index() % kWarp;
    const unsigned reached = index < pass.run_count ? reached_by(pass, word, index) & outputs : 0;
    for (unsigned news = 0; (news = __ballot_sync(~0U, (reached & outputs) != 0)) != 0;)
      outputs &= ~__shfl_sync(~0U, reached, __ffs(static_cast<int>(news)) - 1);
  }
  return outputs;
}

// Which of the word's bits are outputs in the box, and where the first lies in the sink.
__device__ __forceinline__ unsigned outputs_of(const Pass &pass, const Word &word, int64_t &offset) {
  const Tiles &tiles = pass.batch.tiles;
  unsigned tile = 2 * static_cast<unsigned>(pass.batch.first_pair) + word.tile;
  int64_t count = kWarp;
  offset = 0;
#pragma unroll
  for (int i = 0; i < 3; tile /= static_cast<unsigned>(tiles.count[i++])) {
    const int64_t within = i == 0 ? word.at[0] * kWarp : word.at[i];
    const int64_t place =
        (i < 2 ? tile % static_cast<unsigned>(tiles.count[i]) : tile) * tiles.step[i] + within;
    const int64_t left = vox_min(tiles.size[i] - place, tiles.step[i] - within);
    count = i == 0 || left <= 0 ? vox_min(count, left) : count;
    offset += place * pass.sink.stride[tiles.axes[i]];
  }
  return count <= 0 ? 0 : ~0U >> (kWarp - count);
}

__device__ __forceinline__ int64_t first_task() { return int64_t{blockIdx.x} * kThreads + thread_index(); }

__global__ void __launch_bounds__(kThreads) try_few_runs(const __grid_constant__ Pass pass) {
  if (first_task() >= pass.tasks())
    return;
  const Word word(pass, static_cast<unsigned>(first_task()));
  if (pass.run_count > 0 && reached_by(pass, word, 0) == ~0U)
    return;
  int64_t offset = 0;
  if (left_by_few_runs(pass, word, outputs_of(pass, word, offset)) != 0)
    *pass.unreached_batch = pass.number();
}

// Along the tiles' second or third axis.
__global__ void __launch_bounds__(kThreads) dilate_words(const __grid_constant__ Pass pass) {
  if (*pass.unreached_batch != pass.number())
    return;
  const int axis = pass.axis;
  for (int64_t task = first_task(); task < pass.tasks(); task += int64_t{gridDim.x} * kThreads) {
    const Word word(pass, static_cast<unsigned>(task));
    const auto count =
        static_cast<int>(vox_min(pass.width[axis], pass.held[axis] - word.at[axis == 1 ? 1 : 2]));
    const unsigned *from = pass.from + word.row + word.at[0];
    unsigned marks = 0;
#pragma unroll 8
    for (int i = 0; i < count; ++i)
      marks |= from[i * pass.stride[axis]];
    pass.to[word.row + word.at[0]] = marks;
  }
}

// The pass reads marks that lack only the dilation along x. It takes no runs if no weight is 0.
template <typename Real>
__global__ void __launch_bounds__(kThreads) store_zeros(const __grid_constant__ Pass pass) {
  if (*pass.unreached_batch != pass.number())
    return;
  const int lane = thread_index() % kWarp;
  for (int64_t task = first_task(); task - lane < pass.tasks(); task += int64_t{gridDim.x} * kThreads) {
    const Word word(pass, static_cast<unsigned>(task));
    int64_t offset = 0;
    const unsigned outputs = task < pass.tasks() ? outputs_of(pass, word, offset) : 0;
    const unsigned near =
        outputs == 0 ? 0
                     : outputs & stretches_marked(pass.from + word.row, pass.held[0], word.at[0] * kWarp,
                                                  static_cast<int>(pass.width[0]));
    const unsigned far = outputs & ~near, open = pass.runs ? left_by_few_runs(pass, word, near) : 0;
    for (unsigned owners = __ballot_sync(~0U, (far | open) != 0); owners != 0; owners &= owners - 1) {
      const unsigned owner = __ffs(static_cast<int>(owners)) - 1;
      unsigned zeros = __shfl_sync(~0U, open, owner);
      if (zeros != 0)
        zeros = left_by_other_runs(pass, Word(pass, static_cast<unsigned>(task - lane + owner)), zeros);
      zeros |= __shfl_sync(~0U, far, owner);
      const int64_t first = __shfl_sync(~0U, offset, owner);
      if (zeros >> lane & 1)
        store_one(pass.sink, first + lane * pass.sink.stride[0], Real{0});
    }
  }
}

} // namespace

void zero_unreached(const vox_cuda_launch &launch, const MarkedTiles &batch, const vox_weight_run *runs,
                    const FftSums &sums, unsigned *room) {
  const Tiles &tiles = batch.tiles;
  const vox_correlation &kernel = *vox_correlation_of(launch.job.plan);
  const vox_support &support = kernel.cuda_support;
  Pass pass = {batch, &sums.findings->unreached_batch};
  pass.sink = sums.sink;
  for (int i = 0; i < 3; ++i) {
    pass.width[i] = tiles.covered[i] - tiles.size[i] + 1;
    pass.held[i] = static_cast<unsigned>(i == 0 ? tiles.words() : tiles.length[i]);
    pass.taken[i] = static_cast<unsigned>(i == 0 ? vox_divide_up(tiles.step[0], kWarp) : tiles.step[i]);
  }
  pass.stride[1] = tiles.words();
  pass.stride[2] = 2 * tiles.length[1] * tiles.words();
  pass.runs = runs;
  pass.run_count = support.count;
  const int64_t all_blocks = vox_divide_up(pass.tasks(), kThreads);
  start(try_few_runs, launch, all_blocks, kThreads, 0, pass);

  const int64_t blocks =
      vox_min(all_blocks, int64_t{kBlocksPerMultiprocessor} * launch.limits.multiprocessors);
  pass.from = batch.marks;
  for (int axis = 2; axis > 0; --axis) {
    if (pass.width[axis] == 1)
      continue;
    Pass dilation = pass;
    dilation.axis = axis;
    std::copy_n(pass.held, axis, dilation.taken);
    pass.from = dilation.to = room + (axis - 1) * batch.pairs * tiles.length[2] * pass.stride[2];
    start(dilate_words, launch, blocks, kThreads, 0, dilation);
  }
  pass.runs = support.is_whole ? nullptr : runs;
  start(kernel.in_float ? store_zeros<float> : store_zeros<double>, launch, blocks, kThreads, 0, pass);
}

} // namespace vox
