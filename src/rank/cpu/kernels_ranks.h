/* Finding a window's rank among a block's ranks. Only for kernels.c. */
#ifndef VOX_RANK_CPU_KERNELS_RANKS_H
#define VOX_RANK_CPU_KERNELS_RANKS_H

#include <string.h>

#include "core/loops.h"
#include "rank/cpu/kernels.h"

static inline void add_found(int32_t *restrict counts, int16_t *restrict found, int32_t sign) {
  for (int lane = 0; lane < VOX_RANK_LANES; ++lane) {
    counts[lane] += (int16_t)(found[lane] * sign);
    found[lane] = 0;
  }
}

static void count_ranks(int32_t *restrict counts, const int16_t *restrict pivots,
                        const int16_t *restrict words, int64_t outputs, const vox_staged_run *runs,
                        int64_t run_count, int32_t sign) {
  for (int64_t x = 0; x < outputs; x += VOX_RANK_LANES) {
    int16_t found[VOX_RANK_LANES] = {0};
    int32_t taken = 0;
    for (const vox_staged_run *run = runs; run < runs + run_count; taken += run++->length) {
      if (taken + run->length > VOX_LONGEST_STAGED_RUN)
        add_found(counts + x, found, sign), taken = 0;
      const int16_t *first = words + x + run->offset;
      for (int64_t k = 0; k < run->length; ++k) {
        VOX_ROLLED
        for (int lane = 0; lane < VOX_RANK_LANES; ++lane)
          found[lane] = (int16_t)(found[lane] + (first[k + lane] < pivots[x + lane]));
      }
    }
    add_found(counts + x, found, sign);
  }
}

/* Compilers make this one instruction where there is one. */
static inline int32_t count_bits(uint64_t bits) {
  bits -= (bits >> 1) & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
  return (int32_t)((((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101) >> 56);
}

/* The place of the set bit that has `lower` set bits under it. */
static inline int32_t find_bit(uint64_t bits, int32_t lower) {
  int32_t place = 0;
  for (int32_t step = 32; step > 0; step /= 2)
    place += step & -(count_bits(bits << (64 - place - step)) <= lower);
  return place;
}

/* Each voxel's bit is flipped at the first position whose window spans it and after the last, and a running
 * XOR fills in those between. */
static void make_masks(uint64_t *masks, const vox_ranked_block *block, int32_t word) {
  const int32_t positions = block->size[0] + block->size[1] + block->size[2];
  memset(masks, 0, (size_t)(positions + 1) * sizeof *masks);
  for (int32_t bit = 0; bit < vox_min(64, block->voxels - 64 * word); ++bit) {
    uint32_t index = block->order[64 * word + bit];
    uint64_t *along = masks;
    for (int axis = 0; axis < 3; along += block->size[axis++]) {
      const int32_t at = (int32_t)(axis < 2 ? index % (uint32_t)block->staged[axis] : index);
      index = axis < 2 ? index / (uint32_t)block->staged[axis] : 0;
      along[vox_max(at - block->window[axis] + 1, 0)] ^= UINT64_C(1) << bit;
      along[vox_min(at + 1, block->size[axis])] ^= UINT64_C(1) << bit;
    }
  }
  for (int32_t i = 1; i < positions; ++i)
    masks[i] ^= masks[i - 1];
  block->has_masks[word] = true;
}

/* `corner` is the index of the window's. The voxels in its box are looked up in a footprint one by one. */
static inline uint64_t ranks_in_window(const vox_ranked_block *block, int32_t word, const int32_t at[3],
                                       uint32_t corner) {
  uint64_t *masks = block->masks + (int64_t)word * (block->size[0] + block->size[1] + block->size[2] + 1);
  if (!block->has_masks[word])
    make_masks(masks, block, word);
  const uint64_t in_box = masks[at[0]] & masks[at[1]] & masks[at[2]];
  if (!block->members)
    return in_box;
  uint64_t inside = 0;
  for (uint64_t left = in_box; left; left &= left - 1) {
    const int32_t bit = count_bits(~left & (left - 1));
    inside |= (uint64_t)block->members[block->order[64 * word + bit] - corner] << bit;
  }
  return inside;
}

static void select_ranks(uint32_t *results, const vox_ranked_block *block, int32_t y, int32_t z) {
  for (int32_t x = 0; x < block->size[0]; ++x) {
    const int32_t at[3] = {x, block->size[0] + y, block->size[0] + block->size[1] + z},
                  rank = block->wanted[x];
    const uint32_t corner = (uint32_t)(x + block->staged[0] * (y + block->staged[1] * z));
    int32_t word = block->pivots[x], below = block->below[x];
    uint64_t bits;
    if (rank < 0) {
      results[x] = corner;
      continue;
    }
    if (below > rank) {
      do {
        bits = ranks_in_window(block, --word, at, corner);
        below -= count_bits(bits);
      } while (below > rank);
    } else {
      while (below + count_bits(bits = ranks_in_window(block, word, at, corner)) <= rank) {
        below += count_bits(bits);
        ++word;
      }
    }
    block->pivots[x] = (int16_t)word;
    block->below[x] = below;
    results[x] = block->order[64 * word + find_bit(bits, rank - below)];
  }
}

#endif
