/* Loops over ordered keys, for extremes and for selection. These keys are signed, but for bytes. */
#ifndef VOX_RANK_CPU_KERNELS_ORDER_H
#define VOX_RANK_CPU_KERNELS_ORDER_H

#include "cpu/merger.h"
#include "rank/cpu/kernels.h"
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
/* A window's keys cannot be read as vectors straight after they were gathered, without a long wait. */
enum { VOX_WINDOWS_AT_ONCE = 16 };

/* Of a row that is merged, for a tile this wide. */
static inline int64_t vox_merged_row_bytes(const vox_plan *plan, int64_t width, int64_t key_size) {
  return vox_round_up((width + vox_window_width(&plan->window, 0) - 1) * key_size, VOX_ORDER_BYTES) +
         VOX_CACHE_LINE;
}

/* Some windows of a staged block. Their runs are read in whole vectors, so they pass their ends. */
typedef struct vox_staged_windows {
  const void *keys;
  const uint8_t *flags;
  const vox_staged_run *runs;
  int32_t run_count, voxels;
  const int32_t *ranks; /* for each count of voxels */
  int32_t count, corners[VOX_WINDOWS_AT_ONCE];
  int32_t pitch; /* of the rooms, which hold each window's voxels and VOX_ORDER_BYTES more */
  void *key_room;
  uint8_t *flag_room;
} vox_staged_windows;

typedef struct vox_ordered_kernels {
  /* Makes the pixels 0 whose flags are. */
  void (*clear)(void *pixels, const uint8_t *flags, int64_t count);
  /* `flags` may be NULL. */
  void (*encode)(void *keys, const void *pixels, const uint8_t *flags, int64_t count, vox_ordering ordering);
  void (*decode)(void *pixels, const void *keys, int64_t count, vox_ordering ordering);
  /* `highest` may be the row of a part. */
  void (*find_highest)(void *highest, const vox_part *parts, int terms, int64_t count);
  /* Gives a pixel for each window, and returns a bit for each in which none counts. */
  uint32_t (*select)(uint64_t *pixels, const vox_staged_windows *windows, vox_ordering ordering);
  /* Labels are given by their bits. This gives the first that is neither of two, or else the second of them.
   */
  uint64_t (*other_label)(const void *labels, int64_t count, uint64_t first, uint64_t second);
  /* Sets a bit of each byte whose pixel is the label and counts. `flags` may be NULL. */
  void (*pack)(uint8_t *bytes, const void *pixels, const uint8_t *flags, int64_t count, uint64_t label,
               uint8_t bit);
  void (*unpack)(void *pixels, const uint8_t *bytes, int64_t count, uint64_t if_set, uint64_t if_clear,
                 uint8_t bit);
  void (*find_label)(uint8_t *found, const void *labels, int64_t count, uint64_t label);
  void (*restore_labels)(void *results, const uint8_t *found, const void *labels, int64_t count,
                         uint64_t foreground, uint64_t background, bool keeps_others);
} vox_ordered_kernels;

typedef struct vox_order_kernels {
  const vox_ordered_kernels *of_size[sizeof(uint64_t) + 1];
  /* As find_highest, for each bit of a byte. */
  void (*unite)(void *united, const vox_part *parts, int terms, int64_t count);
  /* Clears each flag whose neighbour `step` further on is clear. */
  void (*erode_flags)(uint8_t *eroded, const uint8_t *flags, int64_t step, int64_t count);
  void (*despeckle)(double *medians, const double *voxels, int64_t count, vox_voxelwise rule);
} vox_order_kernels;

VOX_DECLARE_TABLE(vox_order_kernels, vox_order_kernels)

#endif
