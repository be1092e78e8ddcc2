// Weighted sums by overlap-save. Batches of tiles are gathered in pairs, as real and imaginary parts,
// transformed, summed with the kernel's spectra, transformed back and scattered.
#include "cuda/correlation.cuh"
#include "cuda/spectra.cuh"
#include "cuda/transforms.h"

namespace vox {
namespace {

constexpr int kThreads = 256, kWarps = kThreads / kWarp, kAtOnce = 4, kLongestStretch = 4 * kAtOnce * kWarp;

// How a box is cut. Its three axes are x, `across` and `along`.
struct Tiles {
  int axes[3];
  int64_t size[3], first[3], covered[3]; // the outputs, and the inputs that they read
  int64_t step[3], length[3], count[3];

  __host__ __device__ int64_t total() const { return count[0] * count[1] * count[2]; }
  int64_t pairs() const { return vox_divide_up(total(), 2); }
  int64_t points() const { return length[0] * length[1]; }

  Tiles(const vox_plan &plan, const vox_box &box) {
    const vox_fft_tiles &tiles = vox_correlation_of(&plan)->cuda_tiles;
    const vox_box input = vox_covered_box(&plan.window, &box);
    for (int i = 0; i < 3; ++i) {
      const int axis = axes[i] = i == 0 ? 0 : i == 1 ? tiles.across : tiles.along;
      size[i] = box.size[axis], first[i] = input.start[axis], covered[i] = input.size[axis];
      step[i] = i < 2 ? tiles.step[i] : size[i];
      length[i] = i < 2 ? tiles.length[i] : covered[i];
      count[i] = vox_divide_up(size[i], step[i]);
    }
  }

  // Into as few parts as have at most this many slices, or one more if that fills the last pair.
  void cut_along(int64_t most_slices) {
    const int64_t halo = covered[2] - size[2];
    const auto slices_with = [&](int64_t parts) {
      step[2] = vox_divide_up(size[2], parts);
      length[2] = step[2] + halo;
      count[2] = vox_divide_up(size[2], step[2]);
      return pairs() * (length[2] + step[2]);
    };
    const int64_t fewest = vox_divide_up(size[2], vox_min(most_slices, INT32_MAX / 2) - halo);
    const int64_t with_more = slices_with(fewest + 1), with_fewest = slices_with(fewest);
    slices_with(with_more < with_fewest ? fewest + 1 : fewest);
  }
};

// A warp takes a stretch of one row of a pair of tiles.
template <typename Real>
struct Batch {
  Tiles tiles;
  Complex<Real> *data;
  int64_t first_pair = 0;
  unsigned pairs = 0, slices = 0, rows = 0, stretches = 0, stretch = 0;

  int64_t blocks_for(int64_t slice_count, int64_t row_count, int64_t columns) {
    slices = static_cast<unsigned>(slice_count), rows = static_cast<unsigned>(row_count);
    stretches = static_cast<unsigned>(vox_divide_up(columns, kLongestStretch));
    stretch = static_cast<unsigned>(vox_round_up(vox_divide_up(columns, stretches), kWarp));
    return vox_divide_up(int64_t{pairs} * slices * rows * stretches, kWarps);
  }
};

template <typename Real>
struct Stretch {
  bool exists;
  int begin, end;        // this lane's columns
  int64_t place[2][3];   // of the row's first column in each tile, from the box's first
  Complex<Real> *values; // of the row

  __device__ __forceinline__ explicit Stretch(const Batch<Real> &batch) {
    const Tiles &tiles = batch.tiles;
    const unsigned warp = blockIdx.x * kWarps + threadIdx.x / kWarp, line = warp / batch.stretches;
    const unsigned plane = line / batch.rows, pair = plane / batch.slices, row = line % batch.rows;
    exists = pair < batch.pairs;
    begin = static_cast<int>(warp % batch.stretches * batch.stretch + threadIdx.x % kWarp);
    end = begin + static_cast<int>(batch.stretch);
    values = batch.data + (plane * tiles.length[1] + row) * tiles.length[0];
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      // A tile past the last lies past the box.
      const int64_t tile = 2 * (batch.first_pair + pair) + part, column = tile / tiles.count[0],
                    layer = column / tiles.count[1];
      place[part][0] = (tile - column * tiles.count[0]) * tiles.step[0];
      place[part][1] = (column - layer * tiles.count[1]) * tiles.step[1] + row;
      place[part][2] =
          layer < tiles.count[2] ? layer * tiles.step[2] + plane % batch.slices : tiles.covered[2];
    }
  }
};

template <typename Real>
struct Gather {
  Batch<Real> batch;
  Source source;
  Real outside, scale;
  FftSums sums;
  const uint8_t *mask;
};

// What the box does not cover may not have arrived, and is left 0.
template <typename Real, bool Masked>
__global__ void __launch_bounds__(kThreads, 4) gather_tiles(const __grid_constant__ Gather<Real> gather) {
  const Tiles &tiles = gather.batch.tiles;
  const Source &source = gather.source;
  const Stretch<Real> stretch(gather.batch);
  if (!stretch.exists)
    return;
  int64_t lines[2], first_bits[2];
  int columns[2];
#pragma unroll
  for (int part = 0; part < 2; ++part) {
    const int64_t(&place)[3] = stretch.place[part];
    const int64_t across = tiles.first[1] + place[1], along = tiles.first[2] + place[2];
    const bool is_covered = place[1] < tiles.covered[1] && place[2] < tiles.covered[2];
    columns[part] = is_covered ? static_cast<int>(vox_min(tiles.covered[0] - place[0], tiles.length[0])) : 0;
    lines[part] =
        add_offsets(offset_along(source, tiles.axes[1], across), offset_along(source, tiles.axes[2], along));
    const int64_t y = tiles.axes[1] == 1 ? across : along, z = tiles.axes[1] == 1 ? along : across;
    first_bits[part] = (z * source.axis[1].extent + y) * source.axis[0].extent + tiles.first[0] + place[0];
  }

  const int end = min(stretch.end, static_cast<int>(tiles.length[0]));
  bool finite = true;
#pragma unroll 1
  for (int first = stretch.begin; first < end; first += kAtOnce * kWarp) {
    int64_t offsets[2 * kAtOnce];
    Real values[2 * kAtOnce];
#pragma unroll
    for (int i = 0; i < 2 * kAtOnce; ++i) {
      const int part = i % 2, x = first + i / 2 * kWarp;
      offsets[i] =
          x < min(columns[part], end)
              ? add_offsets(lines[part], offset_along(source, 0, tiles.first[0] + stretch.place[part][0] + x))
              : kOutsideOffset;
    }
    load_several(source, offsets, gather.outside, values);
#pragma unroll
    for (int i = 0; i < 2 * kAtOnce; ++i) {
      const int part = i % 2, x = first + i / 2 * kWarp;
      if constexpr (Masked) {
        const bool counts = offsets[i] != kOutsideOffset &&
                            (!gather.mask || vox_mask_holds(gather.mask, first_bits[part] + x));
        values[i] = counts ? vox_voxel_term(values[i], gather.sums.voxels, gather.sums.range->levels()) : 0;
      }
      finite &= x >= columns[part] || isfinite(values[i]);
      values[i] = x < columns[part] && isfinite(values[i]) ? values[i] * gather.scale : 0;
      if (part == 1 && x < end)
        stretch.values[x] = {values[i - 1], values[i]};
    }
  }
  if (!finite && gather.sums.saw_non_finite)
    *gather.sums.saw_non_finite = 1;
}

template <typename Real>
struct Scatter {
  Batch<Real> batch;
  Sink sink;
  Real gain;
};

template <typename Real>
__global__ void __launch_bounds__(kThreads, 4) scatter_tiles(const __grid_constant__ Scatter<Real> scatter) {
  const Tiles &tiles = scatter.batch.tiles;
  const Sink &sink = scatter.sink;
  const Stretch<Real> stretch(scatter.batch);
  if (!stretch.exists)
    return;
  int64_t lines[2];
  int columns[2];
#pragma unroll
  for (int part = 0; part < 2; ++part) {
    const int64_t(&place)[3] = stretch.place[part];
    const bool is_wanted = place[1] < tiles.size[1] && place[2] < tiles.size[2];
    columns[part] =
        is_wanted ? min(static_cast<int>(vox_min(tiles.size[0] - place[0], tiles.step[0])), stretch.end) : 0;
    lines[part] = place[0] * sink.stride[0] + place[1] * sink.stride[tiles.axes[1]] +
                  place[2] * sink.stride[tiles.axes[2]];
  }
  const int end = max(columns[0], columns[1]);
#pragma unroll 1
  for (int first = stretch.begin; first < end; first += kAtOnce * kWarp) {
    Complex<Real> values[kAtOnce] = {};
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      if (first + i * kWarp < end)
        values[i] = stretch.values[first + i * kWarp];
#pragma unroll
    for (int i = 0; i < 2 * kAtOnce; ++i) {
      const int part = i % 2, x = first + i / 2 * kWarp;
      if (x < columns[part])
        store_one(sink, lines[part] + x * sink.stride[0],
                  scaled(part ? values[i / 2].im : values[i / 2].re, scatter.gain));
    }
  }
}

template <typename Real>
struct Placing {
  Complex<Real> *spectra;
  const double *weights;
  int64_t length[3], width[3], stride[3];
  vox_term term;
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
        inside ? static_cast<Real>(vox_weight_term(placing.weights[offset], placing.term)) : 0, 0};
}

template <typename Real>
vox_transform_shape shape_of(const Tiles &tiles, int64_t count) {
  return {{tiles.length[0], tiles.length[1]}, count, std::is_same_v<Real, double>};
}

template <typename Real>
void keep_spectra(const vox_cuda_launch *launch) {
  const vox_plan &plan = *launch->job.plan;
  const Kept kept(plan, launch->kept, sizeof(Real));
  const Tiles one(plan, {{0, 0, 0}, {1, 1, 1}});
  const int64_t strides[3] = {1, vox_window_width(&plan.window, 0),
                              vox_window_width(&plan.window, 0) * vox_window_width(&plan.window, 1)};
  Placing<Real> placing = {
      reinterpret_cast<Complex<Real> *>(kept.spectra), kept.weights, {}, {}, {}, VOX_TERM_VALUE};
  for (int i = 0; i < 3; ++i)
    placing.length[i] = one.length[i], placing.width[i] = one.covered[i],
    placing.stride[i] = strides[one.axes[i]];
  const vox_transform_shape shape = shape_of<Real>(one, one.length[2]);
  keep_weights(launch);
  for (int term = 0; term < vox_spectrum_count(vox_correlation_of(&plan)); ++term) {
    placing.term = static_cast<vox_term>(term);
    start(place_weights<Real>, *launch, vox_divide_up(vox_volume(one.length), kThreads), kThreads, 0,
          placing);
    vox_transform(launch, &shape, false, placing.spectra, launch->scratch, launch->scratch_bytes);
    placing.spectra += vox_volume(one.length);
  }
}

template <int RealSize>
int64_t kept_bytes(const vox_plan *plan) {
  return Kept(*plan, nullptr, RealSize).bytes;
}

// Each slice has a second, for the sums and for cuFFT to work in.
template <typename Real>
int64_t slice_bytes(const Tiles &tiles) {
  return 2 * tiles.points() * int64_t{sizeof(Complex<Real>)};
}

} // namespace

const vox_cuda_keeping kKeepWeights = {kept_bytes<0>, keep_weights, false};
const vox_cuda_keeping kKeepFloatSpectra = {kept_bytes<sizeof(float)>, keep_spectra<float>, true};
const vox_cuda_keeping kKeepDoubleSpectra = {kept_bytes<sizeof(double)>, keep_spectra<double>, true};

template <typename Real>
int64_t fft_room(const vox_plan &plan, const vox_device_limits &limits, const int64_t size[3]) {
  Tiles tiles(plan, box_of_size(size));
  const int64_t taps = tiles.covered[2] - tiles.size[2] + 1;
  const int64_t most =
      vox_max(vox_min(2 * limits.spare_memory, int64_t{1} << 30) / slice_bytes<Real>(tiles), 2 * taps);
  tiles.cut_along(most);
  return vox_min(tiles.pairs(), most / tiles.length[2]) * tiles.length[2] * slice_bytes<Real>(tiles);
}

template <typename Real>
void sum_by_fft(const vox_cuda_launch &launch, Room room, const FftSums &sums) {
  const vox_job &job = launch.job;
  const vox_plan &plan = *job.plan;
  const vox_correlation &correlation = *vox_correlation_of(&plan);
  const Kept kept(plan, launch.kept, sizeof(Real));
  Tiles tiles(plan, job.box);
  const int64_t slices = vox_min(room.bytes / slice_bytes<Real>(tiles), INT32_MAX / tiles.points() * kWarp);
  const int64_t taps = tiles.covered[2] - tiles.size[2] + 1;
  tiles.cut_along(slices);
  const int64_t at_once =
      vox_divide_up(tiles.pairs(), vox_divide_up(tiles.pairs(), slices / tiles.length[2]));
  auto *const input = reinterpret_cast<Complex<Real> *>(room.block), *const spare =
                                                                         input +
                                                                         at_once * vox_volume(tiles.length);
  const int64_t buffer_bytes = (spare - input) * int64_t{sizeof *input};
  const auto *const kernel =
      reinterpret_cast<const Complex<Real> *>(kept.spectra) + sums.weights * taps * tiles.points();

  Gather<Real> gather = {{tiles, input},
                         Source(job.input, plan.window.boundary),
                         static_cast<Real>(plan.window.value),
                         static_cast<Real>(VOX_FFT_HEADROOM / static_cast<double>(tiles.points())),
                         sums,
                         kept.mask};
  Scatter<Real> scatter = {
      {tiles, taps == 1 ? input : spare}, sums.sink, static_cast<Real>(correlation.gain / VOX_FFT_HEADROOM)};
  Complex<Real> *const output = scatter.batch.data;
  for (int64_t first = 0; first < tiles.pairs(); first += at_once) {
    const int64_t pairs = vox_min(at_once, tiles.pairs() - first);
    gather.batch.first_pair = scatter.batch.first_pair = first;
    gather.batch.pairs = scatter.batch.pairs = static_cast<unsigned>(pairs);
    const int64_t gathering = gather.batch.blocks_for(tiles.length[2], tiles.length[1], tiles.length[0]);
    const int64_t scattering = scatter.batch.blocks_for(tiles.step[2], tiles.step[1], tiles.step[0]);
    const vox_transform_shape forward = shape_of<Real>(tiles, pairs * tiles.length[2]),
                              back = shape_of<Real>(tiles, pairs * tiles.step[2]);

    start(correlation.masked ? gather_tiles<Real, std::is_same_v<Real, double>> : gather_tiles<Real, false>,
          launch, gathering, kThreads, 0, gather);
    vox_transform(&launch, &forward, false, input, spare, buffer_bytes);
    start_sums<Real>(launch, {input, kernel, output, tiles.points(), pairs, static_cast<int>(tiles.step[2]),
                              static_cast<int>(taps)});
    vox_transform(&launch, &back, true, output, output == input ? spare : input, buffer_bytes);
    start(scatter_tiles<Real>, launch, scattering, kThreads, 0, scatter);
  }
}

int64_t fft_block_size(const vox_plan *plan, const vox_device_limits * /*limits*/, int axis) {
  const vox_fft_tiles &tiles = vox_correlation_of(plan)->cuda_tiles;
  return axis == tiles.along ? vox_window_width(&plan->window, axis) : tiles.step[axis > 0];
}

template int64_t fft_room<float>(const vox_plan &, const vox_device_limits &, const int64_t *);
template int64_t fft_room<double>(const vox_plan &, const vox_device_limits &, const int64_t *);
template void sum_by_fft<float>(const vox_cuda_launch &, Room, const FftSums &);
template void sum_by_fft<double>(const vox_cuda_launch &, Room, const FftSums &);

} // namespace vox
