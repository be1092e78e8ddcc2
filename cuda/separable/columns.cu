// A short kernel along z. A thread walks one column and keeps the unfinished outputs in registers, so each
// voxel is read once and the pass runs at the speed of a copy.
#include <algorithm>

#include "cuda/runtime/walk.cuh"
#include "cuda/separable/pass.cuh"

namespace vox {
namespace {

constexpr int kRadius = 16, kThreads = 256, kBlocksPerSm = 4;

struct Pass {
  Walk walk;
  Sink sink;
  float outside, gain;
  float weights[2 * kRadius + 1] = {};
};

template <typename Pixel>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    convolve_columns(const __grid_constant__ Pass pass) {
  const Walk &walk = pass.walk;
  const Lines lines = {walk.box, 2};
  const int64_t first = walk.first_place(blockIdx.x % walk.stretches);
  const int64_t index = int64_t{blockIdx.x / walk.stretches} * kThreads + thread_index();
  int64_t *const offsets = shared_memory<int64_t>();
  walk.list_offsets(first, walk.source.bytes, offsets);
  // Threads past the last column repeat it and store nothing, so the weights can stay uniform.
  const Line line(lines, vox_min(index, lines.count() - 1));
  const int64_t source_line = line.offset(lines, walk.source) * walk.source.bytes, step = pass.sink.stride[2];
  const int warm_up = 2 * walk.radius, begin = walk.begin(first) + warm_up, end = walk.end(first) + warm_up;
  int64_t at = line.offset(lines, pass.sink.stride) + (first - warm_up) * step;

  float unfinished[2 * kRadius] = {};
#pragma unroll 1
  for (int t = 0; t < end; t += kChunk, at += kChunk * step) {
    float values[kChunk];
#pragma unroll
    for (int i = 0; i < kChunk; ++i) {
      const int64_t offset = offsets[t + i];
      values[i] = offset == kOutsideOffset ? pass.outside
                                           : load_bytes<float, Pixel>(walk.source, source_line + offset);
    }
    with_constant<kRadius>(walk.radius, [&](auto radius) {
#pragma unroll
      for (int i = 0; i < kChunk; ++i)
        values[i] = advance<radius>(unfinished, pass.weights, values[i]);
    });
    if (t + kChunk <= begin || index >= lines.count())
      continue;
#pragma unroll
    for (int i = 0; i < kChunk; ++i)
      values[i] = scaled(values[i], pass.gain);
    pass.sink.report_nan(pass.sink.store(at, step, values, end - t, begin - t));
  }
}

} // namespace

bool can_walk_columns(const AxisPass &pass) {
  return pass.lines.axis == 2 && pass.count == 2 * pass.before + 1 && pass.before <= kRadius;
}

void walk_columns(const vox_cuda_launch &launch, const AxisPass &axis, const float *weights) {
  Pass pass = {{axis.source, axis.lines.box, 2, axis.before},
               axis.sink,
               static_cast<float>(axis.outside),
               static_cast<float>(axis.gain)};
  std::copy_n(weights, axis.count, pass.weights);
  const int64_t blocks = vox_divide_up(axis.lines.count(), kThreads);
  pass.walk.cut(blocks, int64_t{kBlocksPerSm} * launch.limits.multiprocessors);
  with_tuned_type(axis.source.type, [&](auto pixel) {
    start(convolve_columns<decltype(pixel)>, launch, blocks * pass.walk.stretches, kThreads,
          kOffsets * sizeof(int64_t), pass);
  });
}

} // namespace vox
