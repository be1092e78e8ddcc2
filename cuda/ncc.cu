// NCC's methods. The plain form scores one sum of products for each window. The masked form scores nine sums
// over the overlap, or takes a window at a time.
#include "cuda/correlation.cuh"

namespace vox {
namespace {

constexpr int kThreads = 128;

// The start of the scratch.
struct Buffers {
  Range *range;
  double *sums;
  int64_t bytes;

  Buffers(void *block, const int64_t size[3], int sum_count) {
    vox_arena arena = {static_cast<char *>(block), 0};
    range = static_cast<Range *>(vox_arena_take(&arena, 1, sizeof *range));
    sums = static_cast<double *>(vox_arena_take(&arena, sum_count * vox_volume(size), sizeof *sums));
    bytes = arena.used;
  }
};

template <bool ByFft>
int64_t scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  return Buffers(nullptr, size, 1).bytes +
         vox_max(scoring_room(*plan, *limits, size), ByFft ? fft_room<double>(*plan, *limits, size) : 0);
}

template <bool ByFft>
void launch_plain(const vox_cuda_launch *launch) {
  const Buffers buffers(launch->scratch, launch->job.box.size, 1);
  const Room room(*launch, buffers.bytes);
  const Sink products = dense_sink(launch->job, buffers.sums);
  find_range(*launch, nullptr, buffers.range);
  if (ByFft)
    sum_by_fft<double>(*launch, room, {products});
  else
    sum_directly<double>(*launch, products, buffers.sums);
  score_windows(*launch, room, buffers.sums, buffers.range);
}

struct MaskedScoring {
  vox_scorer scorer;
  vox_box box;
  Sink sink;
  const double *sums; // null for the direct method
  double noise;
};

__global__ void __launch_bounds__(kThreads) score_masked(const __grid_constant__ MaskedScoring pass) {
  const vox_box &box = pass.box;
  const int64_t index = int64_t{blockIdx.x} * kThreads + thread_index(), count = vox_volume(box.size);
  if (index >= count)
    return;
  const int64_t x = index % box.size[0], y = index / box.size[0] % box.size[1],
                z = index / box.size[0] / box.size[1];
  const int64_t at[3] = {box.start[0] + x, box.start[1] + y, box.start[2] + z};
  double score = VOX_DOUBTFUL;
  if (pass.sums) {
    double sums[VOX_MASKED_SUMS];
#pragma unroll
    for (int i = 0; i < VOX_MASKED_SUMS; ++i)
      sums[i] = pass.sums[i * count + index];
    score = vox_masked_score(sums, pass.noise, pass.scorer.least_overlap);
    if (score == VOX_PERHAPS_FLAT)
      score = vox_overlap_is_flat(sums, pass.noise, &pass.scorer, at) ? 0 : VOX_DOUBTFUL;
  }
  store_one(pass.sink, pass.sink.offset(x, y, z),
            score == VOX_DOUBTFUL ? score_again(pass.scorer, at[0], at[1], at[2]) : score);
}

void score_overlaps(const vox_cuda_launch &launch, const double *sums) {
  const vox_job &job = launch.job;
  start(score_masked, launch, vox_divide_up(vox_volume(job.box.size), kThreads), kThreads, 0,
        {device_scorer(launch), job.box, Sink(job.outputs[0], job.box, launch.saw_nan), sums,
         vox_masked_noise(job.plan, &vox_correlation_of(job.plan)->cuda_tiles)});
}

void launch_masked_direct(const vox_cuda_launch *launch) { score_overlaps(*launch, nullptr); }

int64_t masked_scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  return Buffers(nullptr, size, VOX_MASKED_SUMS).bytes + fft_room<double>(*plan, *limits, size);
}

void launch_masked_fft(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const Buffers buffers(launch->scratch, job.box.size, VOX_MASKED_SUMS);
  find_range(*launch, Kept(*job.plan, launch->kept, 0).mask, buffers.range);
  for (int i = 0; i < VOX_MASKED_SUMS; ++i)
    sum_by_fft<double>(*launch, Room(*launch, buffers.bytes),
                       {dense_sink(job, buffers.sums + i * vox_volume(job.box.size)), nullptr, buffers.range,
                        vox_term_of_voxels(i), vox_term_of_weights(i)});
  score_overlaps(*launch, buffers.sums);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_ncc_direct = {"direct", vox::scratch<false>,    vox::launch_plain<false>,
                                             nullptr,  vox::direct_block_size, &vox::kKeepWeights};
const vox_cuda_method vox_cuda_ncc_fft = {"fft",   vox::scratch<true>,  vox::launch_plain<true>,
                                          nullptr, vox::fft_block_size, &vox::kKeepDoubleSpectra};
const vox_cuda_method vox_cuda_masked_direct = {"masked-direct", vox::no_scratch, vox::launch_masked_direct,
                                                nullptr,         nullptr,         &vox::kKeepWeights};
const vox_cuda_method vox_cuda_masked_fft = {"masked-fft", vox::masked_scratch, vox::launch_masked_fft,
                                             nullptr,      vox::fft_block_size, &vox::kKeepDoubleSpectra};
