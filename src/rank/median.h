/* The median: what the plan tells the kernels. */
#ifndef VOX_RANK_MEDIAN_H
#define VOX_RANK_MEDIAN_H

#include "core/plan.h"
#include "rank/networks/network.h"
#include "voxfilt/rank.h"

VOX_BEGIN_C

/* Every method compares keys: unsigned integers of the pixel's size, in the pixels' order. A pixel with its
 * top bit set is XORed with negative_flip, which spares that bit, and then every pixel with flip. */
typedef struct vox_key_code {
  uint64_t flip, negative_flip;
} vox_key_code;

enum {
  VOX_NOT_COMPILED = -1,
  /* A general network travels with the GPU's launch, and keeps its slots in shared memory. */
  VOX_CUDA_NETWORK_STEPS = 768,
  VOX_CUDA_NETWORK_SLOTS = 80,
  /* In a larger window, the 64-bit keys of a compiled network outgrow the registers. */
  VOX_CUDA_WIDE_WINDOW = 27
};

/* Neither is set for the ranks method. */
typedef struct vox_chosen_network {
  int compiled; /* an index into the back end's table in rank/networks/compiled.h */
  vox_network *general;
} vox_chosen_network;

typedef struct vox_median_operation {
  vox_key_code code;
  uint64_t outside; /* its first bytes are the pixel beyond a constant edge */
  vox_chosen_network cpu, cuda;
} vox_median_operation;

extern const vox_cpu_method vox_cpu_median_strips, vox_cpu_median_network, vox_cpu_median_general_network,
    vox_cpu_median_ranks;
extern const vox_cuda_method vox_cuda_median_strips, vox_cuda_median_network, vox_cuda_median_wide_network,
    vox_cuda_median_general_network, vox_cuda_median_ranks;

VOX_END_C

#endif
