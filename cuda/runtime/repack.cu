// Copies between an interleaved batch and a planar one. A block turns a tile of voxels and images in shared
// memory, so that both its reads and its writes follow memory.
#include "cuda/runtime/batch.h"
#include "cuda/runtime/source.cuh"

namespace vox {
namespace {

constexpr int kThreads = 256, kAtOnce = 8, kMostBytesAcross = 128;

struct Repacking {
  Source interleaved;
  void *planar;
  vox_box box;
  int64_t voxels, items;
  bool is_even = true; // whether the box's voxels are evenly spaced in the interleaved batch
  int64_t first_offset = 0, step = 0;
  int lanes = 0, span_bits = 0, pitch = 0; // a tile has `lanes` images, and kThreads << span_bits voxels
  unsigned groups = 0;                     // of images
};

__device__ __noinline__ int64_t uneven_offset(const Repacking &job, int64_t voxel) {
  int64_t offset = 0;
  for (int axis = 0; axis < 3; voxel /= job.box.size[axis++])
    offset += offset_along(job.interleaved, axis, job.box.start[axis] + voxel % job.box.size[axis]);
  return offset;
}

// Moves `count` elements a thread between memory and the tile. Places past the last repeat it.
template <bool Reads, typename Element, typename InMemory, typename InTile>
__device__ __forceinline__ void move(int count, InMemory in_memory, InTile in_tile) {
#pragma unroll 1
  for (int first = 0; first < count; first += kAtOnce) {
    Element values[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      values[i] = Reads ? __ldg(in_memory(min(first + i, count - 1))) : *in_tile(min(first + i, count - 1));
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      if (first + i < count)
        *(Reads ? in_tile(first + i) : in_memory(first + i)) = values[i];
  }
}

template <typename Element, bool ToPlanar, bool Even>
__global__ void __launch_bounds__(kThreads, Even ? 4 : 2) repack(const __grid_constant__ Repacking job) {
  Element *const tile = shared_memory<Element>();
  const int64_t first_item = int64_t{blockIdx.x % job.groups} * job.lanes;
  const int64_t first_voxel = int64_t{blockIdx.x / job.groups} * (kThreads << job.span_bits);
  const int items = static_cast<int>(vox_min(job.items - first_item, job.lanes));
  const int voxels = static_cast<int>(vox_min(job.voxels - first_voxel, kThreads << job.span_bits));

  const auto move_interleaved = [&] {
    const int item = thread_index() % items, voxel = thread_index() / items, apart = kThreads / items;
    const int count = voxel < apart ? (voxels - voxel + apart - 1) / apart : 0;
    Element *const image = const_cast<Element *>(job.interleaved.voxels<Element>()) +
                           (first_item + item) * job.interleaved.item_stride;
    const auto in_tile = [&](int i) { return tile + item * job.pitch + voxel + i * apart; };
    if constexpr (Even) {
      Element *const own = image + job.first_offset + (first_voxel + voxel) * job.step;
      move<ToPlanar, Element>(
          count, [&](int i) { return own + i * (apart * job.step); }, in_tile);
    } else {
      move<ToPlanar, Element>(
          count, [&](int i) { return image + uneven_offset(job, first_voxel + voxel + i * apart); }, in_tile);
    }
  };
  const auto move_planar = [&] {
    Element *const own =
        static_cast<Element *>(job.planar) + first_item * job.voxels + first_voxel + thread_index();
    if (voxels == kThreads << job.span_bits) {
      const auto column = [&](int i) { return (i & ((1 << job.span_bits) - 1)) * kThreads; };
      return move<!ToPlanar, Element>(
          items << job.span_bits, [&](int i) { return own + (i >> job.span_bits) * job.voxels + column(i); },
          [&](int i) { return tile + (i >> job.span_bits) * job.pitch + column(i) + thread_index(); });
    }
    for (int column = 0; column + thread_index() < voxels; column += kThreads)
      move<!ToPlanar, Element>(
          items, [&](int i) { return own + i * job.voxels + column; },
          [&](int i) { return tile + i * job.pitch + column + thread_index(); });
  };
  ToPlanar ? move_interleaved() : move_planar();
  __syncthreads();
  ToPlanar ? move_planar() : move_interleaved();
}

template <typename Element>
auto kernel_for(bool to_planar, bool is_even) {
  if (is_even)
    return to_planar ? repack<Element, true, true> : repack<Element, false, true>;
  return to_planar ? repack<Element, true, false> : repack<Element, false, false>;
}

void find_spacing(Repacking &job) {
  const Source &source = job.interleaved;
  int64_t layer = 1;
  for (int axis = 0; axis < 3; layer *= job.box.size[axis++]) {
    const int64_t place = job.box.start[axis] - source.axis[axis].start;
    job.first_offset += place * source.stride[axis];
    job.step = layer == 1 ? source.stride[axis] : job.step;
    job.is_even &= place >= 0 && place + job.box.size[axis] <= source.axis[axis].size &&
                   (job.box.size[axis] == 1 || source.stride[axis] == layer * job.step);
  }
}

} // namespace
} // namespace vox

void vox_cuda_repack(const vox_cuda_launch *launch, const vox_view *planar, const vox_view *interleaved,
                     bool to_planar) {
  using namespace vox;
  Repacking job = {Source(*interleaved, launch->job.plan->window.boundary), planar->data, planar->box,
                   vox_volume(planar->box.size), planar->batch_size};
  find_spacing(job);
  const int bytes = job.interleaved.bytes;
  job.groups = static_cast<unsigned>(vox_divide_up(job.items, std::min(kWarp, kMostBytesAcross / bytes)));
  job.lanes = static_cast<int>(vox_divide_up(job.items, job.groups));
  while (job.lanes << job.span_bits < 2 * kAtOnce &&
         job.lanes * bytes << job.span_bits <= kMostBytesAcross / 4)
    ++job.span_bits;
  // So that a warp's images start in different banks.
  job.pitch = (kThreads << job.span_bits) + (kWarp / job.lanes | 1) * std::max(4 / bytes, 1);
  const auto kernel = bytes == 1   ? kernel_for<uint8_t>(to_planar, job.is_even)
                      : bytes == 2 ? kernel_for<uint16_t>(to_planar, job.is_even)
                      : bytes == 4 ? kernel_for<uint32_t>(to_planar, job.is_even)
                                   : kernel_for<uint64_t>(to_planar, job.is_even);
  start(kernel, *launch, job.groups * vox_divide_up(job.voxels, kThreads << job.span_bits), kThreads,
        size_t{1} * job.lanes * job.pitch * bytes, job);
}

const void *vox_cuda_probe_kernel(void) {
  return reinterpret_cast<const void *>(vox::repack<uint8_t, true, true>);
}
