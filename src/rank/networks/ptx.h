/* Writes a network into a kernel's PTX. */
#ifndef VOX_RANK_NETWORKS_PTX_H
#define VOX_RANK_NETWORKS_PTX_H

#include "rank/networks/network.h"

VOX_BEGIN_C

/* In the frame, VOX_BLANK_n stands for the n-th of the blanks, and VOX_NETWORK for the network. There, the
 * registers `keys` and `results` hold addresses in shared memory, and `one` and `minus_one` those numbers. */
typedef struct vox_ptx_filling {
  const vox_network *network;
  bool is_packed; /* two 16-bit keys to a word */
  const int *blanks;
  const int *key_words, *result_words; /* of each input and output, from those addresses */
} vox_ptx_filling;

/* For free(). NULL when out of memory. */
char *vox_fill_ptx(const char *frame, const vox_ptx_filling *filling);

VOX_END_C

#endif
