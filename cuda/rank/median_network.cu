// The median of the common windows, by generated networks that live in registers.
#include <utility>

#include "cuda/rank/median_compiled.cuh"

namespace vox {
namespace {

template <int Index>
constexpr __host__ __device__ BlockLayout layout_of() {
  return layout_for_registers(CompiledNetwork<Index>::shape());
}

struct Params {
  MedianJob job;
  Factors factors;
};

template <int Index, bool Packed>
struct Cell : Exchanger<Packed> {
  const uint32_t *__restrict__ keys;
  uint32_t *__restrict__ medians;

  __device__ __forceinline__ uint32_t load(int x, int y, int z) const {
    constexpr BlockLayout layout = layout_of<Index>();
    return keys[layout.key_at(x, y, z)];
  }
  __device__ __forceinline__ void store(int x, int y, int z, uint32_t key) const {
    constexpr BlockLayout layout = layout_of<Index>();
    medians[layout.median_at(x, y, z)] = key;
  }
};

template <int Index>
constexpr int kResident = resident_network_blocks(CompiledNetwork<Index>::kSlots);

template <int Index, bool Packed>
__global__ void __launch_bounds__(kNetworkThreads, kResident<Index>)
    run_network(const __grid_constant__ Params params) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
  if constexpr (!Packed)
#endif
  {
    constexpr BlockLayout layout = layout_of<Index>();
    NetworkBlock<Packed, batch_of(layout)>(params.job, layout, BlockTraits::of(params.job, batch_of(layout)))
        .run([&](const uint32_t *keys, uint32_t *medians) {
          CompiledNetwork<Index>::run(Cell<Index, Packed>{{params.factors}, keys, medians});
        });
  }
}

struct Kernel {
  BlockLayout layout;
  void (*plain)(Params), (*packed)(Params);
};

template <int... Indices>
Kernel kernel_at(int index, std::integer_sequence<int, Indices...> /*all*/) {
  static const Kernel kernels[] = {
      {layout_of<Indices>(), run_network<Indices, false>, run_network<Indices, true>}...};
  return kernels[index];
}

Kernel kernel_for(const vox_plan &plan) {
  return kernel_at(rank_operation(plan).cuda.compiled, std::make_integer_sequence<int, VOX_CUDA_NETWORKS>());
}

void launch_network(const vox_cuda_launch *launch) {
  const Kernel kernel = kernel_for(*launch->job.plan);
  const Params params = {network_job(*launch, kernel.layout), {}};
  start(packs(*launch) ? kernel.packed : kernel.plain, *launch, vox_volume(params.job.blocks),
        kNetworkThreads, kernel.layout.words() * sizeof(uint32_t), params, launch->job.items);
}

int64_t block_size(const vox_plan *plan, const vox_device_limits * /*limits*/, int axis) {
  return kernel_for(*plan).layout.size(axis);
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_median_network = {
    "network", VOX_TAKES_PLANAR_BATCH, vox::no_scratch, vox::launch_network,
    nullptr,   vox::block_size,        nullptr};
