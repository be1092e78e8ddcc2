/* What the rank filters' methods share. Those that sort take a tile in blocks of their own choosing, so their
 * scratch does not grow with the tile. */
#ifndef VOX_RANK_CPU_ROWS_H
#define VOX_RANK_CPU_ROWS_H

#include "cpu/counting.h"
#include "rank/cpu/kernels.h"

typedef struct vox_rank_rows {
  vox_cpu_tile *tile; /* its job's box is the block */
  const vox_rank_operation *operation;
  const vox_key_kernels *kernels;
  int64_t key_size;
  vox_row_map map;
  char *line; /* pixels, with room for a padded row of each of four planes */
  double *values;
  const uint8_t *flags; /* of the line's pixels, if some may not count. Those are then 0 */
  uint8_t *spoiled;     /* for each output of the block */
  bool holds_nan;
} vox_rank_rows;

/* The size of the blocks that cut `size` evenly, and are no larger than `most`. */
static inline int64_t vox_even_block(int64_t size, int64_t most) {
  return vox_divide_up(size, vox_divide_up(size, most));
}

void vox_rank_lay_out(vox_rank_rows *rows, vox_arena *arena, const vox_plan *plan, const int64_t block[3]);
void vox_rank_begin(vox_rank_rows *rows, vox_cpu_tile *tile);
/* Calls filter_block for each block of the tile, and then marks the windows that hold a NaN. */
void vox_rank_run(vox_rank_rows *rows, vox_cpu_tile *tile, const int64_t block[3],
                  void (*filter_block)(void *method), void *method);

/* Fills the line with a row of the block's input. y and z count from the corner of its first window. */
void vox_rank_copy_pixels(const vox_rank_rows *rows, int64_t y, int64_t z);
/* Also finds its flags. */
void vox_rank_copy_line(vox_rank_rows *rows, int64_t y, int64_t z);
/* Also notes any NaN that counts. */
void vox_rank_load_line(vox_rank_rows *rows, int64_t y, int64_t z);
/* Puts right a line of a network's results: see VOX_CROWDED_PIXEL. */
void vox_rank_settle_doubts(const vox_rank_rows *rows, int64_t y, int64_t z);
/* Stores the line as a row of the block. y and z count from its corner. */
void vox_rank_store_line(vox_rank_rows *rows, int64_t y, int64_t z);
/* Stores one pixel of the block. */
void vox_rank_store_pixel(vox_cpu_tile *tile, const void *pixel, int64_t x, int64_t y, int64_t z);

#endif
