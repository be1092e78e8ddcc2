// Weighted sums by overlap-save. Batches of tiles are gathered in pairs, as real and imaginary parts,
// transformed, summed with the kernel's spectra, transformed back and scattered.
#include "cuda/correlation/spectra.cuh"
#include "cuda/correlation/tiles.cuh"
#include "cuda/runtime/transforms.h"

namespace vox {
namespace {

constexpr int kThreads = 256, kWarps = kThreads / kWarp, kAtOnce = 6, kPatch = 4 * kAtOnce * kWarp;

// A warp takes a patch of one slice of a pair of tiles: a stretch of a long row, or a few short rows.
template <typename Real>
struct Batch {
  Tiles tiles;
  Complex<Real> *data;
  unsigned first_pair = 0, pairs = 0, slices = 0;
  int size[2] = {}, patch[2] = {};
  unsigned patches[2] = {};

  int64_t blocks_for(const int64_t (&used)[3]) {
    slices = static_cast<unsigned>(used[2]);
    for (int i = 0; i < 2; ++i) {
      size[i] = static_cast<int>(used[i]);
      patches[i] = static_cast<unsigned>(vox_divide_up(size[i], i == 0 ? kPatch : kPatch / patch[0]));
      patch[i] = static_cast<int>(vox_round_up(vox_divide_up(size[i], patches[i]), i == 0 ? kWarp : 1));
    }
    return vox_divide_up(int64_t{pairs} * slices * patches[0] * patches[1], kWarps);
  }
};

template <typename Real>
struct Patch {
  int begin[2], end[2];  // columns and rows
  int64_t place[2][3];   // of the slice's first point in each tile, from the box's first
  Complex<Real> *values; // of the slice
  unsigned plane;        // the slice's number in the batch

  __device__ __forceinline__ explicit Patch(const Batch<Real> &batch) {
    const Tiles &tiles = batch.tiles;
    plane = blockIdx.x * kWarps + threadIdx.x / kWarp;
#pragma unroll
    for (int i = 0; i < 2; plane /= batch.patches[i++]) {
      begin[i] = static_cast<int>(plane % batch.patches[i]) * batch.patch[i];
      end[i] = min(begin[i] + batch.patch[i], batch.size[i]);
    }
    const unsigned pair = plane / batch.slices;
    if (pair >= batch.pairs)
      end[1] = 0;
    values = batch.data + plane * tiles.length[1] * tiles.length[0];
    const auto columns = static_cast<unsigned>(tiles.count[0]), rows = static_cast<unsigned>(tiles.count[1]);
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      const unsigned tile = 2 * (batch.first_pair + pair) + part, layer = tile / columns / rows;
      place[part][0] = tile % columns * tiles.step[0];
      place[part][1] = tile / columns % rows * tiles.step[1];
      // A tile past the last lies past the box.
      place[part][2] =
          layer < tiles.count[2] ? layer * tiles.step[2] + plane % batch.slices : tiles.covered[2];
    }
  }

  // The patch's end in a tile, short of a limit on the box's axis.
  __device__ __forceinline__ int end_before(const int64_t (&limit)[3], int part, int i) const {
    return place[part][2] < limit[2] ? static_cast<int>(vox_min(limit[i] - place[part][i], end[i])) : 0;
  }
};

template <typename Real>
struct Gather {
  Batch<Real> batch;
  Source source;
  Real outside, scale;
  FftSums sums;
  vox_view mask;
  unsigned *marks; // a convolution's
  int64_t words;   // in a row of them
  bool finds_least;
};

// Loads a lane's next columns of a tile's row. What the box does not cover may not have arrived, and is left
// 0.
template <typename Real, bool Masked>
__device__ __forceinline__ void load_columns(const Gather<Real> &gather, const Patch<Real> &patch, int part,
                                             int first, int row, Real (&values)[kAtOnce]) {
  const Tiles &tiles = gather.batch.tiles;
  const Source &source = gather.source;
  const int end =
      row < patch.end_before(tiles.covered, part, 1) ? patch.end_before(tiles.covered, part, 0) : 0;
  const int column = first + thread_index() % kWarp;
  const int64_t left = tiles.first[0] + patch.place[part][0], x = left + column;
  const int64_t across = tiles.first[1] + patch.place[part][1] + row,
                along = tiles.first[2] + patch.place[part][2];
  const int64_t y = tiles.axes[1] == 1 ? across : along, z = tiles.axes[1] == 1 ? along : across;
  const int64_t line = add_offsets(offset_along(source, 1, y), offset_along(source, 2, z));
  if (!Masked && line != kOutsideOffset && source.holds(0, left + first, min(end - first, kAtOnce * kWarp))) {
    // Columns past the end repeat the last, which spares a test for each load.
    if (end > first)
      load_voxels(source, line + (left - source.axis[0].start) * source.stride[0], values,
                  [&](int i) { return min(column + i * kWarp, end - 1) * source.stride[0]; });
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      values[i] = column + i * kWarp < end ? values[i] : 0;
    return;
  }
  int64_t offsets[kAtOnce];
#pragma unroll
  for (int i = 0; i < kAtOnce; ++i)
    offsets[i] =
        column + i * kWarp < end ? add_offsets(line, offset_along(source, 0, x + i * kWarp)) : kOutsideOffset;
  load_several(source, offsets, gather.outside, values);
#pragma unroll
  for (int i = 0; i < kAtOnce; ++i) {
    if constexpr (Masked) {
      const bool counts = offsets[i] != kOutsideOffset && vox_mask_counts(&gather.mask, x + i * kWarp, y, z);
      const FftSums &sums = gather.sums;
      values[i] =
          counts ? vox_voxel_term(values[i], sums.voxels, sums.range ? sums.range->levels() : sums.levels)
                 : 0;
    }
    values[i] = column + i * kWarp < end ? values[i] : 0;
  }
}

// Marks which of the warp's values are not 0, and keeps each lane's least of those.
template <typename Real>
__device__ __forceinline__ void mark_nonzero(const Real (&values)[kAtOnce], unsigned *marks, int columns,
                                             Real &least) {
  const int lane = thread_index() % kWarp;
  unsigned own = 0;
#pragma unroll
  for (int i = 0; i < kAtOnce; ++i) {
    const unsigned word = __ballot_sync(~0U, values[i] != 0);
    own = lane == i ? word : own;
    if (values[i] != 0)
      least = fmin(least, values[i]);
  }
  if (lane < kAtOnce && lane * kWarp < columns)
    marks[lane] = own;
}

template <typename Real>
__device__ __forceinline__ void report_least(Real least, Range *nonzero) {
  for (unsigned step = kWarp / 2; step > 0; step /= 2)
    least = fmin(least, __shfl_xor_sync(~0U, least, step));
  const unsigned long long key = Range::key_of(-static_cast<double>(least));
  // Few warps have news, and the others should not queue for the atomic.
  if (thread_index() % kWarp == 0 && key > __ldg(nonzero->keys))
    atomicMax(nonzero->keys, key);
}

enum class Use { kConvolution, kPlainNcc, kMaskedNcc };

template <typename Real, Use For>
__global__ void __launch_bounds__(kThreads, 3) gather_tiles(const __grid_constant__ Gather<Real> gather) {
  const Patch<Real> patch(gather.batch);
  const Tiles &tiles = gather.batch.tiles;
  Real least = INFINITY;
  bool all_finite = true;
  const auto finite = [&](Real value) {
    all_finite &= isfinite(value);
    return isfinite(value) ? value * gather.scale : 0;
  };
#pragma unroll 1
  for (int row = patch.begin[1]; row < patch.end[1]; ++row) {
#pragma unroll 1
    for (int first = patch.begin[0]; first < patch.end[0]; first += kAtOnce * kWarp) {
      Real values[2][kAtOnce];
      load_columns<Real, For == Use::kMaskedNcc>(gather, patch, 0, first, row, values[0]);
      load_columns<Real, For == Use::kMaskedNcc>(gather, patch, 1, first, row, values[1]);
      const int column = first + thread_index() % kWarp;
      Complex<Real> *const to = patch.values + row * tiles.length[0] + column;
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i)
        if (column + i * kWarp < patch.end[0])
          to[i * kWarp] = {finite(values[0][i]), finite(values[1][i])};
      if constexpr (For == Use::kConvolution) {
        unsigned *const marks =
            gather.marks + (2 * tiles.length[1] * patch.plane + row) * gather.words + first / kWarp;
        mark_nonzero(values[0], marks, patch.end[0] - first, least);
        mark_nonzero(values[1], marks + tiles.length[1] * gather.words, patch.end[0] - first, least);
      }
    }
  }
  if constexpr (For == Use::kConvolution) {
    if (!all_finite)
      gather.sums.findings->saw_non_finite = 1;
    if (gather.finds_least)
      report_least(least, &gather.sums.findings->nonzero);
  }
}

// NCC sums only in float64.
template <typename Real>
auto gather_for(const vox_plan &plan) {
  if constexpr (std::is_same_v<Real, double>)
    if (vox_is_ncc(&plan))
      return vox_correlation_of(&plan)->masked ? gather_tiles<Real, Use::kMaskedNcc>
                                               : gather_tiles<Real, Use::kPlainNcc>;
  return gather_tiles<Real, Use::kConvolution>;
}

template <typename Real>
struct Scatter {
  Batch<Real> batch;
  Sink sink;
  Real gain;
  const Range *nonzero; // set if no weight is negative
  double least_weight;  // with the FFT's headroom
};

template <typename Real>
__global__ void __launch_bounds__(kThreads, 4) scatter_tiles(const __grid_constant__ Scatter<Real> scatter) {
  const Tiles &tiles = scatter.batch.tiles;
  const Sink &sink = scatter.sink;
  const Patch<Real> patch(scatter.batch);
  const int64_t row_stride = sink.stride[tiles.axes[1]];
  const auto least = static_cast<Real>(
      scatter.nonzero ? vox_least_sum(-scatter.nonzero->value(0), scatter.least_weight) : -INFINITY);
#pragma unroll 1
  for (int row = patch.begin[1]; row < patch.end[1]; ++row) {
#pragma unroll 1
    for (int x = patch.begin[0] + thread_index() % kWarp; x < patch.end[0]; x += kAtOnce * kWarp) {
      Complex<Real> points[kAtOnce] = {};
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i)
        if (x + i * kWarp < patch.end[0])
          points[i] = patch.values[row * tiles.length[0] + x + i * kWarp];
#pragma unroll
      for (int part = 0; part < 2; ++part) {
        const int64_t(&place)[3] = patch.place[part];
        const int end =
            row < patch.end_before(tiles.size, part, 1) ? patch.end_before(tiles.size, part, 0) : 0;
        Real values[kAtOnce];
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i)
          values[i] = scaled(fmax(part ? points[i].im : points[i].re, least), scatter.gain);
        if (x < end)
          sink.report_nan(sink.store((place[0] + x) * sink.stride[0] + (place[1] + row) * row_stride +
                                         place[2] * sink.stride[tiles.axes[2]],
                                     kWarp * sink.stride[0], values, (end - x + kWarp - 1) / kWarp));
      }
    }
  }
}

template <typename Real>
struct Placing {
  Complex<Real> *spectra;
  const double *weights;
  int64_t length[3], width[3], stride[3];
  vox_term term;
  vox_levels levels;
};

template <typename Real>
__global__ void place_weights(const __grid_constant__ Placing<Real> placing) {
  const int64_t index = int64_t{blockIdx.x} * kThreads + thread_index();
  int64_t rest = index, offset = 0;
  bool inside = true;
  for (int i = 0; i < 3; rest /= placing.length[i++]) {
    inside &= rest % placing.length[i] < placing.width[i];
    offset += rest % placing.length[i] * placing.stride[i];
  }
  if (rest == 0)
    placing.spectra[index] = {
        inside ? static_cast<Real>(vox_weight_term(placing.weights[offset], placing.term, placing.levels))
               : 0,
        0};
}

template <typename Real>
vox_transform_shape shape_of(const Tiles &tiles, int64_t count) {
  return {{tiles.length[0], tiles.length[1]}, count, std::is_same_v<Real, double>};
}

template <typename Real>
void prepare_spectra(const vox_cuda_launch *launch) {
  const vox_plan &plan = *launch->job.plan;
  const vox_correlation &correlation = *vox_correlation_of(&plan);
  const vox_support &support = correlation.cuda_support;
  const Prepared prepared(plan, launch->prepared, sizeof(Real));
  prepare_weights(launch);
  if (support.count > 0)
    cudaMemcpyAsync(prepared.runs, support.runs, support.count * sizeof *prepared.runs,
                    cudaMemcpyHostToDevice, static_cast<cudaStream_t>(launch->stream));
  for (int term = 0; term < vox_spectrum_count(&correlation); ++term)
    transform_weights<Real>(*launch, Room(*launch, 0), static_cast<vox_term>(term), correlation.levels,
                            reinterpret_cast<Complex<Real> *>(prepared.spectra) +
                                term * spectrum_points(plan));
}

template <int RealSize>
int64_t prepared_bytes(const vox_plan *plan) {
  return Prepared(*plan, nullptr, RealSize).bytes;
}

// Each slice has a second, for the sums and for cuFFT to work in. A convolution's has marks too.
template <typename Real>
int64_t slice_bytes(const vox_plan &plan, const Tiles &tiles) {
  const int64_t marks =
      vox_is_ncc(&plan) ? 0 : 2 * tiles.length[1] * tiles.words() * int64_t{sizeof(unsigned)};
  return 2 * tiles.points() * int64_t{sizeof(Complex<Real>)} + marks;
}

} // namespace

const vox_cuda_preparation kPrepareWeights = {prepared_bytes<0>, prepare_weights, false};
const vox_cuda_preparation kPrepareFloatSpectra = {prepared_bytes<sizeof(float)>, prepare_spectra<float>,
                                                   true};
const vox_cuda_preparation kPrepareDoubleSpectra = {prepared_bytes<sizeof(double)>, prepare_spectra<double>,
                                                    true};

template <typename Real>
void transform_weights(const vox_cuda_launch &launch, Room room, vox_term term, vox_levels levels,
                       void *spectra) {
  const vox_plan &plan = *launch.job.plan;
  const Tiles one(plan, {{0, 0, 0}, {1, 1, 1}});
  const int64_t strides[3] = {1, vox_window_width(&plan.window, 0),
                              vox_window_width(&plan.window, 0) * vox_window_width(&plan.window, 1)};
  Placing<Real> placing = {static_cast<Complex<Real> *>(spectra),
                           Prepared(plan, launch.prepared, 0).weights,
                           {},
                           {},
                           {},
                           term,
                           levels};
  for (int i = 0; i < 3; ++i)
    placing.length[i] = one.length[i], placing.width[i] = one.covered[i],
    placing.stride[i] = strides[one.axes[i]];
  const vox_transform_shape shape = shape_of<Real>(one, one.length[2]);
  start(place_weights<Real>, launch, vox_divide_up(vox_volume(one.length), kThreads), kThreads, 0, placing);
  vox_transform(&launch, &shape, false, spectra, room.block, room.bytes);
}

template <typename Real>
int64_t fft_room(const vox_plan &plan, const vox_device_limits &limits, const int64_t size[3]) {
  Tiles tiles(plan, box_of_size(size));
  const int64_t taps = tiles.covered[2] - tiles.size[2] + 1;
  const int64_t most =
      vox_max(vox_min(2 * limits.spare_memory, int64_t{1} << 30) / slice_bytes<Real>(plan, tiles), 2 * taps);
  tiles.cut_along(most);
  return vox_min(tiles.pairs(), most / tiles.length[2]) * tiles.length[2] * slice_bytes<Real>(plan, tiles);
}

template <typename Real>
void sum_by_fft(const vox_cuda_launch &launch, Room room, const FftSums &sums) {
  const vox_job &job = launch.job;
  const vox_plan &plan = *job.plan;
  const vox_correlation &correlation = *vox_correlation_of(&plan);
  const Prepared prepared(plan, launch.prepared, sizeof(Real));
  Tiles tiles(plan, job.box);
  const int64_t slices =
      vox_min(room.bytes / slice_bytes<Real>(plan, tiles), INT32_MAX / tiles.points() * kWarp);
  const int64_t taps = tiles.covered[2] - tiles.size[2] + 1;
  tiles.cut_along(slices);
  const int64_t at_once =
      vox_divide_up(tiles.pairs(), vox_divide_up(tiles.pairs(), slices / tiles.length[2]));
  auto *const input = reinterpret_cast<Complex<Real> *>(room.block), *const spare =
                                                                         input +
                                                                         at_once * vox_volume(tiles.length);
  const int64_t buffer_bytes = (spare - input) * int64_t{sizeof *input};
  const auto *const kernel = sums.spectra ? static_cast<const Complex<Real> *>(sums.spectra)
                                          : reinterpret_cast<const Complex<Real> *>(prepared.spectra) +
                                                sums.weights * spectrum_points(plan);

  Gather<Real> gather = {{tiles, input},
                         Source(job.inputs[0], plan.window.boundary),
                         static_cast<Real>(plan.window.value),
                         static_cast<Real>(VOX_FFT_HEADROOM / static_cast<double>(tiles.points())),
                         sums,
                         vox_mask_of(&job),
                         reinterpret_cast<unsigned *>(spare + (spare - input)),
                         tiles.words(),
                         correlation.cuda_support.least_weight > 0};
  Scatter<Real> scatter = {{tiles, taps == 1 ? input : spare},
                           sums.sink,
                           static_cast<Real>(correlation.gain / VOX_FFT_HEADROOM),
                           gather.finds_least ? &sums.findings->nonzero : nullptr,
                           correlation.cuda_support.least_weight * VOX_FFT_HEADROOM};
  Complex<Real> *const output = scatter.batch.data;
  for (int64_t first = 0; first < tiles.pairs(); first += at_once) {
    const int64_t pairs = vox_min(at_once, tiles.pairs() - first);
    gather.batch.first_pair = scatter.batch.first_pair = static_cast<unsigned>(first);
    gather.batch.pairs = scatter.batch.pairs = static_cast<unsigned>(pairs);
    const int64_t gathering = gather.batch.blocks_for(tiles.length);
    const int64_t scattering = scatter.batch.blocks_for(tiles.step);
    const vox_transform_shape forward = shape_of<Real>(tiles, pairs * tiles.length[2]),
                              back = shape_of<Real>(tiles, pairs * tiles.step[2]);

    start(gather_for<Real>(plan), launch, gathering, kThreads, 0, gather);
    vox_transform(&launch, &forward, false, input, spare, buffer_bytes);
    start_sums<Real>(launch, {input, kernel, output, tiles.points(), pairs, static_cast<int>(tiles.step[2]),
                              static_cast<int>(taps)});
    vox_transform(&launch, &back, true, output, output == input ? spare : input, buffer_bytes);
    start(scatter_tiles<Real>, launch, scattering, kThreads, 0, scatter);
    if (!vox_is_ncc(&plan))
      zero_unreached(launch, {tiles, first, pairs, gather.marks}, prepared.runs, sums,
                     reinterpret_cast<unsigned *>(input));
  }
}

int64_t fft_block_size(const vox_plan *plan, const vox_device_limits * /*limits*/, int axis) {
  const vox_fft_tiles &tiles = vox_correlation_of(plan)->cuda_tiles;
  return axis == tiles.along ? vox_window_width(&plan->window, axis) : tiles.step[axis > 0];
}

template void transform_weights<double>(const vox_cuda_launch &, Room, vox_term, vox_levels, void *);
template int64_t fft_room<float>(const vox_plan &, const vox_device_limits &, const int64_t *);
template int64_t fft_room<double>(const vox_plan &, const vox_device_limits &, const int64_t *);
template void sum_by_fft<float>(const vox_cuda_launch &, Room, const FftSums &);
template void sum_by_fft<double>(const vox_cuda_launch &, Room, const FftSums &);

} // namespace vox
