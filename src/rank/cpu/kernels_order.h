/* Loops over ordered keys, for extremes and for selection. These keys are signed, but for bytes. */
#ifndef VOX_RANK_CPU_KERNELS_ORDER_H
#define VOX_RANK_CPU_KERNELS_ORDER_H

#include "cpu/merger.h"
#include "rank/rank.h"
#include "rank/voxelwise.h"

/* A NaN gets the highest key. A pixel that does not count gets the lowest. */
typedef struct vox_ordering {
  vox_key_code code; /* for minima, its flip also reverses the order */
  uint64_t infinity;
} vox_ordering;

static inline vox_ordering vox_ordering_of(const vox_rank_operation *rank, bool is_reversed) {
  return (vox_ordering){{is_reversed ? ~rank->code.flip : rank->code.flip, rank->code.negative_flip},
                        rank->infinity};
}

/* Loops over keys pass the end of a row by up to this many bytes. */
enum { VOX_ORDER_BYTES = 128 };

/* One window of a staged block. */
typedef struct vox_staged_window {
  const void *keys;
  const uint8_t *flags;
  const int32_t *offsets;
  int32_t voxels;
  vox_percentile percentile;
  void *room; /* for its keys, padded */
} vox_staged_window;

typedef struct vox_ordered_kernels {
  /* Makes the pixels 0 whose flags are. */
  void (*clear)(void *pixels, const uint8_t *flags, int64_t count);
  /* `flags` may be NULL. */
  void (*encode)(void *keys, const void *pixels, const uint8_t *flags, int64_t count, vox_ordering ordering);
  void (*decode)(void *pixels, const void *keys, int64_t count, vox_ordering ordering);
  /* `highest` may be the row of a part. */
  void (*find_highest)(void *highest, const vox_part *parts, int terms, int64_t count);
  /* Returns false if none of the window's voxels counts. */
  bool (*select)(void *pixel, const vox_staged_window *window, vox_ordering ordering);
  /* Labels are given by their bits. */
  void (*find_label)(uint8_t *found, const void *labels, int64_t count, uint64_t label);
  void (*restore_labels)(void *results, const uint8_t *found, const void *labels, int64_t count,
                         uint64_t foreground, uint64_t background, bool keeps_others);
} vox_ordered_kernels;

typedef struct vox_order_kernels {
  const vox_ordered_kernels *of_size[sizeof(uint64_t) + 1];
  /* Clears each flag whose neighbour `step` further on is clear. */
  void (*erode_flags)(uint8_t *eroded, const uint8_t *flags, int64_t step, int64_t count);
  void (*despeckle)(double *medians, const double *voxels, int64_t count, vox_voxelwise rule);
} vox_order_kernels;

VOX_DECLARE_TABLE(vox_order_kernels, vox_order_kernels)

#endif
