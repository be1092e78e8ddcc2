// Gives the voxels that do not count their results.
#include "cuda/runtime/batch.h"
#include "cuda/runtime/counted.cuh"
#include "cuda/runtime/patches.cuh"

namespace vox {
namespace {

struct Images {
  Patches patches;
  WantedOutputs wanted;
  Source image;
  Sink sink;

  // This lane's word of the voxels that do not count.
  __device__ __forceinline__ uint32_t lost_word(const Patch &patch) const {
    const uint32_t in_box = patch.word_in_box();
    return in_box ? ~wanted.from(patch.word_x(), patch.word_y(), patch.z) & in_box : 0;
  }

  // Calls body for each of the lane's columns that has a lost voxel: with its offset in the image and those
  // of its rows, its offset in the output, and which rows are lost.
  template <typename Body>
  __device__ __forceinline__ void each_column(const Patch &patch, uint32_t word, Body body) const {
    uint32_t lost = transposed(word);
    if (lost == 0)
      return;
    const int64_t *start = patches.box.start, slice = offset_along(image, 2, start[2] + patch.z);
    int64_t rows[kPatchRows];
#pragma unroll
    for (int i = 0; i < kPatchRows; ++i)
      rows[i] = offset_along(image, 1, start[1] + patch.y + min(i, patch.height - 1));
#pragma unroll 1
    for (int64_t x = patch.x + Patch::lane(); lost; lost >>= kPatchRows, x += kWarp)
      if (lost & 0xFF)
        body(
            slice + offset_along(image, 0, start[0] + x), [&](int i) { return rows[i]; },
            sink.offset(x, patch.y, patch.z), [&](int i) { return lost >> i & 1; });
  }
};

// 16 bytes at a time. Returns false, having done nothing, unless the patch's rows allow that.
template <typename Pixel>
__device__ __forceinline__ bool copy_spans(const Images &images, const Patch &patch, uint32_t word) {
  constexpr int kSpan = sizeof(uint4) / sizeof(Pixel), kAcross = kPatchColumns * kWarp / kSpan;
  constexpr int kEach = kAcross * kPatchRows / kWarp;
  const Source &image = images.image;
  const int64_t at[3] = {patch.x, patch.y, patch.z}, size[3] = {kPatchColumns * kWarp, kPatchRows, 1};
  const Pixel *from = image.voxels<Pixel>();
  Pixel *to = static_cast<Pixel *>(images.sink.data) + images.sink.offset(patch.x, patch.y, patch.z);
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t first = images.patches.box.start[axis] + at[axis];
    if (!image.holds(axis, first, size[axis]))
      return false;
    from += (first - image.axis[axis].start) * image.stride[axis];
  }
  const int64_t from_row = image.stride[1], to_row = images.sink.stride[1];
  if (image.stride[0] != 1 || images.sink.stride[0] != 1 || (from_row | to_row) % kSpan != 0 ||
      (reinterpret_cast<uintptr_t>(from) | reinterpret_cast<uintptr_t>(to)) % sizeof(uint4) != 0)
    return false;
  struct alignas(uint4) Span {
    Pixel pixels[kSpan];
  };
  constexpr uint32_t kAll = (1U << kSpan) - 1;
  Span spans[kEach] = {};
  uint32_t lost[kEach];
#pragma unroll
  for (int i = 0, index = Patch::lane(); i < kEach; ++i, index += kWarp) {
    const int x = index % kAcross * kSpan, y = index / kAcross;
    lost[i] = __shfl_sync(kWholeWarp, word, x / kWarp * kPatchRows + y) >> x % kWarp & kAll;
    if (lost[i])
      spans[i] = *reinterpret_cast<const Span *>(from + y * from_row + x);
  }
#pragma unroll
  for (int i = 0, index = Patch::lane(); i < kEach; ++i, index += kWarp) {
    Pixel *first = to + index / kAcross * to_row + index % kAcross * kSpan;
    if (lost[i] == kAll) {
      *reinterpret_cast<Span *>(first) = spans[i];
    } else if (lost[i]) {
#pragma unroll
      for (int k = 0; k < kSpan; ++k)
        if (lost[i] >> k & 1)
          first[k] = spans[i].pixels[k];
    }
  }
  return true;
}

template <typename Pixel>
__global__ void __launch_bounds__(kPatchThreads) copy_outside(const __grid_constant__ Images images) {
  images.patches.run([&](const Patch &patch) {
    const uint32_t lost = images.lost_word(patch);
    if (__ballot_sync(kWholeWarp, lost != 0) == 0 || copy_spans<Pixel>(images, patch, lost))
      return;
    images.each_column(patch, lost, [&](int64_t from, auto row, int64_t to, auto is_lost) {
      Pixel pixels[kPatchRows];
      load_voxels<Pixel>(images.image, from, pixels, row);
#pragma unroll
      for (int i = 0; i < kPatchRows; ++i)
        if (is_lost(i))
          static_cast<Pixel *>(images.sink.data)[to + i * images.sink.stride[1]] = pixels[i];
    });
  });
}

template <typename Real>
struct Params : Images {
  Missing<Real> is_missing;
  // As vox_outside_result: a voxel gets the value, unless the rule keeps it.
  bool keeps_all, keeps_missing;
  Real value;
};

template <typename Real>
__global__ void __launch_bounds__(kPatchThreads)
    convert_outside(const __grid_constant__ Params<Real> params) {
  params.patches.run([&](const Patch &patch) {
    params.each_column(patch, params.lost_word(patch), [&](int64_t from, auto row, int64_t to, auto is_lost) {
      Real values[kPatchRows] = {};
      if (params.keeps_all || params.keeps_missing)
        load_voxels(params.image, from, values, row);
#pragma unroll
      for (Real &value : values)
        value = params.keeps_all || (params.keeps_missing && params.is_missing(value)) ? value : params.value;
      params.sink.report_nan(params.sink.store_where(to, params.sink.stride[1], values, is_lost));
    });
  });
}

void put_outside(const vox_cuda_launch &launch, int output) {
  const vox_job &job = launch.job;
  const vox_counted &counted = job.plan->counted;
  // Only under wrap may a step's outputs lie beyond the image.
  const vox_boundary edge =
      job.plan->window.boundary == VOX_BOUNDARY_WRAP ? VOX_BOUNDARY_WRAP : VOX_BOUNDARY_NEAREST;
  const Images images = {Patches(job.box), WantedOutputs(launch), Source(job.inputs[0], edge),
                         Sink(job.outputs[output], job.box, launch.saw_nan)};
  const bool is_value = counted.outside == VOX_OUTSIDE_VALUE;
  const bool keeps_all = !is_value && (counted.outside == VOX_OUTSIDE_KEEP || !counted.zeroes[output]);
  const double value = is_value ? counted.outside_value : 0;
  const auto convert_in = [&](auto zero) {
    using Real = decltype(zero);
    images.patches.start(convert_outside<Real>, launch,
                         Params<Real>{images, Missing<Real>(counted), keeps_all,
                                      !is_value && vox_has_missing(&counted), static_cast<Real>(value)});
  };
  if (keeps_all && images.image.type == images.sink.type)
    with_bits_of(images.image.type,
                 [&](auto pixel) { images.patches.start(copy_outside<decltype(pixel)>, launch, images); });
  else if (fits_float(images.image.type) && fits_float(images.sink.type) &&
           (std::isnan(value) || static_cast<float>(value) == value))
    convert_in(0.0F);
  else
    convert_in(0.0);
}

} // namespace
} // namespace vox

void vox_cuda_put_outside(const vox_cuda_launch *launch) {
  for (int output = 0; output < launch->job.plan->output_count; ++output)
    vox::put_outside(*launch, output);
}
