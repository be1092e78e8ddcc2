// The build keeps this kernel as PTX, once for packed keys and once for plain ones. Its blanks and its
// network are filled in at run time, so the driver's compiler sees the layout as constants.
#include "cuda/rank/network_frame.cuh"

namespace vox {
namespace {

#ifdef VOX_PACKED_FRAME
constexpr bool kPacked = true;
#else
constexpr bool kPacked = false;
#endif

template <int Number>
__device__ __forceinline__ int blank() {
  int value = 0;
  asm("mov.u32 %0, 1; // VOX_BLANK_%1" : "=r"(value) : "n"(Number));
  return value;
}

__device__ __forceinline__ uint32_t address_of(const uint32_t *shared) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(shared));
}

} // namespace

extern "C" __global__ void __launch_bounds__(kNetworkThreads, 1)
    vox_entry(const __grid_constant__ FrameParams params) {
  const BlockLayout layout = {
      {blank<kWindowBlanks>(), blank<kWindowBlanks + 1>(), blank<kWindowBlanks + 2>()},
      {blank<kTileBlanks>(), blank<kTileBlanks + 1>(), blank<kTileBlanks + 2>()},
      {blank<kCellBlanks>(), blank<kCellBlanks + 1>(), blank<kCellBlanks + 2>()}};
  const BlockTraits traits = {blank<kPixelBytesBlank>(), blank<kConstantEdgeBlank>() != 0,
                              blank<kConvertsBlank>() != 0, blank<kBatchBlank>(), params.members};
  NetworkBlock<kPacked, kMostRowsAtOnce>(params.job, layout, traits)
      .run([&](const uint32_t *keys, uint32_t *results) {
        asm volatile("{\n.reg .u32 keys, results, one, minus_one;\n"
                     "mov.u32 keys, %0;\nmov.u32 results, %1;\nmov.u32 one, %2;\nmov.u32 minus_one, %3;\n"
                     "// VOX_NETWORK\n}"
                     :
                     : "r"(address_of(keys)), "r"(address_of(results)), "r"(params.factors.one),
                       "r"(params.factors.minus_one)
                     : "memory");
      });
}

} // namespace vox
