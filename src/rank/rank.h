/* The rank filters: what the plan tells the kernels. */
#ifndef VOX_RANK_RANK_H
#define VOX_RANK_RANK_H

#include "core/windows/footprint.h"
#include "core/windows/merges.h"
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
  VOX_CUDA_FOLLOWED_BOX = 96,
  /* A network that is made at run time lives in registers. */
  VOX_CUDA_MADE_WINDOW = 256,
  VOX_CUDA_MADE_BOX = 1024,
  VOX_CUDA_GATHERED_WINDOW = 32,
  /* In a larger window, the 64-bit keys of a compiled network outgrow the registers. */
  VOX_CUDA_WIDE_WINDOW = 27
};

/* Neither is set for the ranks method. */
typedef struct vox_chosen_network {
  int compiled; /* an index into the back end's table in rank/networks/compiled.h */
  vox_network *general;
} vox_chosen_network;

/* What the GPU needs to compile a network at run time, once that repays the wait. */
typedef struct vox_network_offer {
  double saving;                            /* nanoseconds for each output; 0 if there is no offer */
  uint32_t members[VOX_CUDA_MADE_BOX / 32]; /* a bit for each voxel of the window's box */
} vox_network_offer;

typedef struct vox_percentile {
  double percent;
  vox_percentile_form form;
} vox_percentile;

/* How many of a window's values lie below the result. */
VOX_INLINE int32_t vox_rank_among(vox_percentile percentile, int32_t count) {
  if (percentile.form == VOX_PERCENTILE_ITK)
    return (int32_t)((float)(percentile.percent / 100) * (float)(count - 1));
  return (int32_t)vox_min((int64_t)(count * percentile.percent / 100), count - 1);
}

typedef struct vox_rank_operation {
  vox_key_code code;
  uint64_t outside;     /* its first bytes are the pixel beyond a constant edge */
  uint64_t infinity;    /* a pixel; 0 for integers */
  bool edge_never_wins; /* of extremes: that pixel stands for a cropped edge */
  vox_percentile percentile;
  int32_t rank; /* in a whole window */
  vox_chosen_network cpu, cuda;
  vox_network_offer made;
  /* Where some voxels do not count: the methods for the windows in which all do. The GPU may have none. */
  const vox_cpu_method *cpu_for_whole;
  const vox_cuda_method *cuda_for_whole;
  vox_merges *merges; /* for extremes */
} vox_rank_operation;

static inline uint64_t vox_nan_pixel(const vox_rank_operation *rank) {
  return rank->infinity | rank->infinity >> 1;
}

/* Completes a draft whose window, edge rule and counting are set. */
vox_status vox_choose_rank_methods(vox_plan *draft, vox_percentile percentile);

extern const vox_cpu_method vox_cpu_median_strips, vox_cpu_rank_network, vox_cpu_rank_general_network,
    vox_cpu_ranks, vox_cpu_rank_selection, vox_cpu_extremes;
extern const vox_cuda_method vox_cuda_median_3x3, vox_cuda_median_network, vox_cuda_median_wide_network,
    vox_cuda_rank_general_network, vox_cuda_ranks, vox_cuda_rank_gather, vox_cuda_rank_tally,
    vox_cuda_extremes;

VOX_END_C

#endif
