// Marks the voxels that count, ahead of a method for which some may not.
#include "core/arena.h"
#include "cuda/runtime/batch.h"
#include "cuda/runtime/counted.cuh"
#include "cuda/runtime/patches.cuh"

namespace vox {
namespace {

template <typename Real>
struct MarkingParams {
  Patches patches;
  Counter counter;
  Missing<Real> is_missing;
  BitVolume bits;
};

template <typename Real>
__global__ void __launch_bounds__(kPatchThreads)
    mark_counted(const __grid_constant__ MarkingParams<Real> params) {
  const Counter &counter = params.counter;
  const bool has_missing = vox_has_missing(&counter.counted);
  params.patches.run([&](const Patch &patch) {
    uint32_t lost = 0, outside = 0;
    Real values[kWarp];
    if (counter.counted.has_mask) {
      const PatchOffsets offsets(counter.mask, params.patches.box, patch);
      load_voxels(counter.mask, 0, values, offsets);
      lost = ~passing(values, [](Real value) { return value > 0; });
      outside = offsets.outside;
    }
    if (has_missing || !counter.counted.has_mask) {
      const PatchOffsets offsets(counter.image, params.patches.box, patch);
      outside = offsets.outside;
      if (has_missing) {
        load_voxels(counter.image, 0, values, offsets);
        lost |= passing(values, params.is_missing);
      }
    }
    const uint32_t word =
        transposed(counter.image.boundary == VOX_BOUNDARY_CONSTANT ? ~lost | outside : ~(lost | outside));
    if (const uint32_t in_box = patch.word_in_box())
      *params.bits.word(patch.word_x(), patch.word_y(), patch.z) = word & in_box;
  });
}

// Of 16 bytes.
__device__ __forceinline__ uint32_t nonzero_bytes(uint4 bytes) {
  const auto of = [](uint32_t word) {
    return ((word | ((word & 0x7F7F7F7F) + 0x7F7F7F7F)) & 0x80808080) * 0x00204081 >> 28;
  };
  return of(bytes.x) | of(bytes.y) << 4 | of(bytes.z) << 8 | of(bytes.w) << 12;
}

// For the usual mask, of adjacent bytes, a lane makes its own word. Only a row's ends go voxel by voxel.
__global__ void __launch_bounds__(kPatchThreads)
    mark_bytes(const __grid_constant__ MarkingParams<float> params) {
  constexpr int kBytes = sizeof(uint4);
  const Source &mask = params.counter.mask;
  const int64_t *start = params.patches.box.start;
  const uint32_t beyond = mask.boundary == VOX_BOUNDARY_CONSTANT ? ~0U : 0;
  params.patches.run([&](const Patch &patch) {
    const uint32_t in_box = patch.word_in_box();
    if (in_box == 0)
      return;
    const int64_t offset = add_offsets(offset_along(mask, 1, start[1] + patch.word_y()),
                                       offset_along(mask, 2, start[2] + patch.z));
    uint32_t word = beyond;
    if (offset != kOutsideOffset) {
      const uint8_t *row = mask.voxels<uint8_t>() + offset;
      const int64_t first = start[0] + patch.word_x() - mask.axis[0].start;
      const auto skew = static_cast<int>((reinterpret_cast<uintptr_t>(row) + first) % kBytes);
      uint4 bytes[3] = {};
      uint64_t known = 0;
#pragma unroll
      for (int i = 0; i < 3; ++i) {
        const int64_t at = first - skew + i * kBytes;
        if (at >= 0 && at + kBytes <= mask.axis[0].size) {
          bytes[i] = __ldg(reinterpret_cast<const uint4 *>(row + at));
          known |= uint64_t{0xFFFF} << i * kBytes;
        }
      }
      word = __funnelshift_r(nonzero_bytes(bytes[0]) | nonzero_bytes(bytes[1]) << kBytes,
                             nonzero_bytes(bytes[2]), skew);
      const bool repeats_ends = vox_period(1, mask.boundary) == 0;
#pragma unroll 1
      for (uint32_t rest = in_box & ~static_cast<uint32_t>(known >> skew); rest;) {
        const int bit = __ffs(static_cast<int>(rest)) - 1;
        const int64_t index = start[0] + patch.word_x() + bit, x = mask.locate(0, index);
        const uint32_t alike = repeats_ends && index < 0 ? rest & lowest_bits(bit - index)
                               : repeats_ends && index >= mask.axis[0].extent ? rest
                                                                              : 1U << bit;
        word |= (x == VOX_OUTSIDE ? beyond : __ldg(row + x) ? ~0U : 0) & alike;
        rest &= ~alike;
      }
    }
    *params.bits.word(patch.word_x(), patch.word_y(), patch.z) = word & in_box;
  });
}

template <typename Real>
void mark_by(void (*kernel)(MarkingParams<Real>), const vox_cuda_launch &launch) {
  const vox_job &job = launch.job;
  const MarkingParams<Real> params = {Patches(vox_covered_box(&job.plan->window, &job.box)), Counter(job),
                                      Missing<Real>(job.plan->counted), counted_bits(launch)};
  params.patches.start(kernel, launch, params);
}

} // namespace
} // namespace vox

int64_t vox_counted_bytes(const vox_plan *plan, const int64_t size[3]) {
  const vox_box box = {{0, 0, 0}, {size[0], size[1], size[2]}},
                covered = vox_covered_box(&plan->window, &box);
  const double words = static_cast<double>(vox_divide_up(covered.size[0], vox::kWarp)) *
                       static_cast<double>(covered.size[1]) * static_cast<double>(covered.size[2]);
  const auto bytes = static_cast<int64_t>(fmin(4 * (words + 1), static_cast<double>(vox::kPastAnyCard)));
  return plan->counted.is_on ? vox_round_up(bytes, VOX_ARENA_ALIGNMENT) : 0;
}

void vox_cuda_mark_counted(const vox_cuda_launch *launch) {
  const vox::Counter counter(launch->job);
  const bool in_float = (!counter.counted.has_mask || vox::fits_float(counter.mask.type)) &&
                        (!vox_has_missing(&counter.counted) || vox::fits_float(counter.image.type));
  if (counter.counted.has_mask && !vox_has_missing(&counter.counted) && counter.mask.type == VOX_UINT8 &&
      counter.mask.stride[0] == 1)
    vox::mark_by(vox::mark_bytes, *launch);
  else if (in_float)
    vox::mark_by(vox::mark_counted<float>, *launch);
  else
    vox::mark_by(vox::mark_counted<double>, *launch);
}
