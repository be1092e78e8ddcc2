/* The row loops of the networks and of ranks, as the methods see them. */
#ifndef VOX_RANK_CPU_KERNELS_H
#define VOX_RANK_CPU_KERNELS_H

#include "cpu/dispatch.h"
#include "rank/rank.h"

enum {
  /* A network works on this many bytes of neighbouring tiles at a time: enough to repay decoding a step. */
  VOX_NETWORK_SLOT_BYTES = 256,
  /* Windows along x whose ranks are counted together. */
  VOX_RANK_LANES = 32,
  VOX_LONGEST_STAGED_RUN = INT16_MAX
};

/* Networks compare float64 pixels as float64, which is several times faster than as integers. To keep -0
 * below +0, the negative pixels nearer to 0 than this one move down by a step. So the last of them shares its
 * key with this one, and is given for both. Any value would do that images seldom hold. */
#define VOX_CROWDED_PIXEL UINT64_C(0x8000013579BDF135)

/* Pixel i of a row is key i / count of plane i % count. Length and pitch are in keys. */
typedef struct vox_planes {
  int count;
  int64_t length, pitch;
} vox_planes;

/* Writes a plane per median, a whole number of slots long. Input i starts at keys + inputs[i]. */
typedef void (*vox_network_fn)(void *medians, vox_planes planes, const void *keys, const int64_t *inputs);

/* Two rows of 3x3 medians, each at least two places longer than a cache line. */
typedef struct vox_strip {
  const void *rows[4];
  void *medians[2];
  const void *next[4];   /* rows that the next strip will read or write */
  int64_t count, items;  /* pixels in all, and at each place */
  int64_t before, after; /* the first pixels of the places beyond the two ends */
} vox_strip;

typedef struct vox_key_kernels {
  void (*split)(void *keys, vox_planes planes, const void *pixels, vox_key_code code);
  void (*join)(void *pixels, const void *keys, vox_planes planes, vox_key_code code);
  const vox_network_fn *networks; /* as in rank/networks/compiled.h */
  void (*strip)(const vox_strip *strip, vox_key_code code);
  /* The steps hold offsets from `slots`, in keys. The negative ones are inputs, and move on by `shift`. */
  void (*follow)(void *slots, const vox_exchange *steps, int64_t count, int64_t shift);
  /* Turns pixels into keys, and lists their indices in ascending order of key. */
  void (*sort)(uint32_t *order, uint32_t *spare, void *keys, uint32_t count, vox_key_code code);
  void (*look_up)(void *pixels, const void *keys, const uint32_t *indices, int64_t count, vox_key_code code);
} vox_key_kernels;

/* A block whose voxels have been sorted. Ranks go in words of 64. */
typedef struct vox_ranked_block {
  int32_t size[3], window[3], staged[3];
  int32_t voxels; /* that count */
  const uint32_t *order;
  int16_t *words;         /* of each voxel; INT16_MAX if it does not count */
  const uint8_t *members; /* the first output's footprint among the staged voxels; NULL for a box */
  /* Per word, a mask per output position along x, then y, then z: the ranks whose voxels its windows span.
   * Each word's are made when first needed. */
  uint64_t *masks;
  bool *has_masks;
  /* Per output along x: a word, how many of the window's voxels lie in lower ones, and the rank that is
   * wanted, if that is not negative. */
  int16_t *pivots;
  int32_t *below, *wanted;
} vox_ranked_block;

/* Voxels that follow each other in a staged block, from a window's corner. */
typedef struct vox_staged_run {
  int32_t offset, length;
} vox_staged_run;

typedef struct vox_rank_kernels {
  const vox_key_kernels *keys[sizeof(uint64_t) + 1]; /* by size */
  /* Adds `sign` to each output's count for each voxel of these runs that lies under its pivot. */
  void (*count_ranks)(int32_t *counts, const int16_t *pivots, const int16_t *words, int64_t outputs,
                      const vox_staged_run *runs, int64_t run_count, int32_t sign);
  /* Moves the pivots of row (y, z) to the wanted ranks, and gives their voxels' indices. */
  void (*select_ranks)(uint32_t *results, const vox_ranked_block *block, int32_t y, int32_t z);
  /* Whether some of these float64 medians of a network may stand for VOX_CROWDED_PIXEL. */
  bool (*holds_doubt)(const void *medians, int64_t count);
} vox_rank_kernels;

VOX_DECLARE_TABLE(vox_rank_kernels, vox_rank_kernels)

#endif
