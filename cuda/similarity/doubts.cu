#include "cuda/similarity/scores.cuh"
#include "similarity/window_score.h"

namespace vox {
namespace {

constexpr int kThreads = 256;

struct Params {
  Doubts doubts;
  vox_box box;
  vox_pair_source source;
  Sink sink;
};

// Each lane reads a word, and then the warp takes the words that have any bit set, with a lane for each bit.
__global__ void __launch_bounds__(kThreads, 2) rescore(const __grid_constant__ Params params) {
  static_assert(Doubts::kBits == kWarp);
  const Dense &dense = params.doubts.dense;
  const int lane = thread_index() % kWarp;
  const int64_t index = int64_t{blockIdx.x} * kThreads + thread_index();
  const unsigned own = index < params.doubts.word_count ? params.doubts.words[index] : 0;
  for (unsigned rest = __ballot_sync(~0U, own != 0); rest; rest &= rest - 1) {
    const int holder = __ffs(static_cast<int>(rest)) - 1;
    if (!(__shfl_sync(~0U, own, holder) >> lane & 1))
      continue;
    const int64_t bit = (index - lane + holder) * Doubts::kBits + lane, item = bit / dense.item;
    const int64_t x = bit % dense.row, y = bit % dense.slice / dense.row, z = bit % dense.item / dense.slice;
    const int64_t centre[3] = {params.box.start[0] + x, params.box.start[1] + y, params.box.start[2] + z};
    store_one(params.sink, params.sink.offset(x, y, z) + item * params.sink.item_stride,
              vox_score_window(&params.source, centre, item));
  }
}

} // namespace

void Doubts::clear(const vox_cuda_launch &launch) const {
  cudaMemsetAsync(words, 0, static_cast<size_t>(word_count) * sizeof *words,
                  static_cast<cudaStream_t>(launch.stream));
}

void Doubts::settle(const vox_cuda_launch &launch) const {
  const vox_job &job = launch.job;
  start(rescore, launch, vox_divide_up(word_count, kThreads), kThreads, 0,
        Params{*this, job.box, vox_pair_source_of(&job), Sink(job.outputs[0], job.box, launch.saw_nan)});
}

} // namespace vox
