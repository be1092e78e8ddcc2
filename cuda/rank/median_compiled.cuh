// The generated networks. Each runs on a cell: an Exchanger that also has load and store.
#ifndef VOX_CUDA_RANK_MEDIAN_COMPILED_CUH
#define VOX_CUDA_RANK_MEDIAN_COMPILED_CUH

#include "cuda/rank/median_block.cuh"
#include "rank/networks/compiled.h"

namespace vox {

#include "cuda_networks.inc"

template <bool Packed>
struct Exchanger {
  using Key = uint32_t;
  Factors factors;

  __device__ __forceinline__ uint32_t lower(uint32_t a, uint32_t b) const { return lower_key<Packed>(a, b); }
  __device__ __forceinline__ uint32_t higher(uint32_t a, uint32_t b) const {
    return higher_key<Packed>(a, b);
  }
  // The maximum by two multiply-adds, whose unit would otherwise idle. Carries between packed halves cancel.
  __device__ __forceinline__ uint32_t other(uint32_t low, uint32_t a, uint32_t b) const {
    return low * factors.minus_one + (a * factors.one + b);
  }
};

} // namespace vox

#endif
