/* What the median's methods share. Each takes a tile in blocks of its own choosing, so its scratch does not
 * grow with the tile. */
#ifndef VOX_RANK_CPU_MEDIAN_H
#define VOX_RANK_CPU_MEDIAN_H

#include "cpu/rows.h"
#include "rank/cpu/kernels.h"

typedef struct vox_median_rows {
  vox_cpu_tile *tile; /* its job's box is the block */
  const vox_median_operation *operation;
  const vox_key_kernels *kernels;
  int64_t key_size;
  vox_row_map map;
  char *line; /* pixels, with room for a padded row of each of four planes */
  double *values;
  int32_t *last_nan_row, *last_nan_slice;
  bool holds_nan;
} vox_median_rows;

/* The size of the blocks that cut `size` evenly, and are no larger than `most`. */
static inline int64_t vox_even_block(int64_t size, int64_t most) {
  return vox_divide_up(size, vox_divide_up(size, most));
}

void vox_median_lay_out(vox_median_rows *rows, vox_arena *arena, const vox_plan *plan,
                        const int64_t block[3]);
/* Calls filter_block for each block of the tile, and then marks the windows that hold a NaN. */
void vox_median_run(vox_median_rows *rows, vox_cpu_tile *tile, const int64_t block[3],
                    void (*filter_block)(void *method), void *method);

/* Fills the line with a row of the block's input. y and z count from the corner of its first window. */
void vox_median_load_line(vox_median_rows *rows, int64_t y, int64_t z);
/* Stores the line as a row of the block. y and z count from its corner. */
void vox_median_store_line(vox_median_rows *rows, int64_t y, int64_t z);

#endif
