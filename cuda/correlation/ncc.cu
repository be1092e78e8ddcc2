// Plain NCC, which scores one sum of products for each window.
#include "cuda/correlation/correlation.cuh"

namespace vox {
namespace {

// The start of the scratch.
struct Buffers {
  Range *range;
  double *sums;
  int64_t bytes;

  Buffers(void *block, const int64_t size[3]) {
    vox_arena arena = {static_cast<char *>(block), 0};
    range = static_cast<Range *>(vox_arena_take(&arena, 1, sizeof *range));
    sums = static_cast<double *>(vox_arena_take(&arena, vox_volume(size), sizeof *sums));
    bytes = arena.used;
  }
};

template <bool ByFft>
int64_t scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  return Buffers(nullptr, size).bytes +
         vox_max(scoring_room(*plan, *limits, size), ByFft ? fft_room<double>(*plan, *limits, size) : 0);
}

template <bool ByFft>
void launch_plain(const vox_cuda_launch *launch) {
  const Buffers buffers(launch->scratch, launch->job.box.size);
  const Room room(*launch, buffers.bytes);
  const Sink products = dense_sink(launch->job, buffers.sums);
  find_range(*launch, buffers.range);
  if (ByFft)
    sum_by_fft<double>(*launch, room, {products});
  else
    sum_directly<double>(*launch, products, buffers.sums);
  score_windows(*launch, room, buffers.sums, buffers.range);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_ncc_direct = {
    "direct", VOX_TAKES_ONE_IMAGE,    vox::scratch<false>,  vox::launch_plain<false>,
    nullptr,  vox::direct_block_size, &vox::kPrepareWeights};
const vox_cuda_method vox_cuda_ncc_fft = {
    "fft",   VOX_TAKES_ONE_IMAGE, vox::scratch<true>,         vox::launch_plain<true>,
    nullptr, vox::fft_block_size, &vox::kPrepareDoubleSpectra};
