// What the frame of a network that is made at run time is given.
#ifndef VOX_CUDA_RANK_NETWORK_FRAME_CUH
#define VOX_CUDA_RANK_NETWORK_FRAME_CUH

#include "cuda/rank/median_block.cuh"

namespace vox {

struct FrameParams {
  MedianJob job;
  Factors factors;
  uint32_t members[VOX_CUDA_MADE_BOX / kWarp];
};

// The build puts the first blank into the kernel's launch bounds. Those of a layout take one for each axis.
enum Blank : uint8_t {
  kResidentBlank,
  kPixelBytesBlank,
  kConstantEdgeBlank,
  kConvertsBlank,
  kBatchBlank,
  kWindowBlanks,
  kTileBlanks = kWindowBlanks + 3,
  kCellBlanks = kTileBlanks + 3,
  kBlanks = kCellBlanks + 3
};

} // namespace vox

#endif
