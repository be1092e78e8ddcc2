/* Weighted sums by overlap-save, for two inputs at once. Slices are transformed along x and y, and their
 * spectra roll through a ring, where they are summed along z. */
#ifndef VOX_CORRELATION_CPU_FFT_SUMS_H
#define VOX_CORRELATION_CPU_FFT_SUMS_H

#include "correlation/correlation.h"
#include "correlation/cpu/kernels_fft.h"
#include "correlation/cpu/slices.h"

/* Fills a row of part 0 or 1 from its start, and returns how many values it wrote. The rest become 0. */
typedef int64_t (*vox_part_source)(const void *user, int part, void *row, int64_t y, int64_t z);

typedef struct vox_fft_sums {
  const vox_real_kernels *real;
  vox_progress *progress; /* once the run is cancelled, the sums are left undone */
  vox_fft_shape shape;
  int64_t taps, block, slots; /* all along z */
  char *ring;
  void **spectra;
  const char *kernel;
  vox_part_source source;
  const void *user;
  /* If set, hears of each slice while the parts hold it. */
  void (*on_load)(void *listener, int64_t z);
  void *listener;
  int64_t size[3], loaded;
  int64_t filled[2]; /* the loaded slices before the first of these, and from the second on, are all 0 */
  /* The sums of the current slice, shape.pitch values to a row. They are too small by VOX_FFT_HEADROOM. */
  void *parts[2];
  vox_survey survey; /* of the slices read so far */
} vox_fft_sums;

/* For tiles of this depth. */
void vox_fft_lay_out(vox_fft_sums *sums, vox_arena *arena, const vox_plan *plan, int64_t depth,
                     int64_t real_size);
void vox_fft_start(vox_fft_sums *sums, const vox_cpu_tile *tile, const vox_real_kernels *real,
                   vox_term weights, const int64_t size[3]);
/* Slices come in order, from 0. */
void vox_fft_move_to(vox_fft_sums *sums, int64_t z);

/* Uses sums that have been started to make a spectrum for each slice of a term of the weights. Under the
 * squares, an input without a second part gets there the count of the weights outside the levels. */
void vox_fft_transform_weights(vox_fft_sums sums, const vox_cpu_tile *tile, vox_term term, vox_levels levels,
                               char *spectra);
/* Roughly what all the slices take, in nanoseconds. */
double vox_fft_time(const vox_fft_sums *sums);

static inline void *vox_fft_row(const vox_fft_sums *sums, int part, int64_t y) {
  return (char *)sums->parts[part] + y * sums->shape.pitch * sums->real->size;
}

/* What a method needs beside its scratch and its run. The scratch starts with a vox_fft_sums. */
void vox_fft_tile_size(const vox_plan *plan, const vox_box *box, int threads, int64_t size[3]);
int64_t vox_fft_float_bytes(const vox_plan *plan);
int64_t vox_fft_double_bytes(const vox_plan *plan);
void vox_fft_prepare_floats(vox_cpu_tile *tile);
void vox_fft_prepare_doubles(vox_cpu_tile *tile);

/* The two halves of a tile as the two parts. The second may be empty or smaller. */
typedef struct vox_fft_pair {
  vox_fft_sums sums;
  vox_box halves[2];
  vox_slices inputs[2];
} vox_fft_pair;

/* Gives the size of a half. */
void vox_fft_pair_lay_out(vox_fft_pair *pair, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                          int64_t real_size, int64_t half[3]);
void vox_fft_pair_start(vox_fft_pair *pair, const vox_cpu_tile *tile, const vox_real_kernels *real);

static inline bool vox_half_has_slice(const vox_box *half, int64_t z) {
  return z < half->size[2] && vox_volume(half->size) > 0;
}

#endif
