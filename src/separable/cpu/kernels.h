/* The row loops of the Gaussian's derivatives and of its recursive form. */
#ifndef VOX_SEPARABLE_CPU_KERNELS_H
#define VOX_SEPARABLE_CPU_KERNELS_H

#include "cpu/row_kernels.h"
#include "separable/recursive.h"

/* Lines side by side, with a row for each place along them. Rows are `pitch` values apart, and are taken in
 * whole cache lines. */
typedef struct vox_sheet_sweep {
  const vox_recursive_pass *pass;
  vox_recursive_line line;
  int64_t lanes, pitch;
  const void *values; /* with the margins */
  void *states;       /* room for VOX_STATE_SIZE rows */
  int count;
  const vox_response *responses[2];
  void *results[2];
  bool adds; /* to what the results hold */
} vox_sheet_sweep;

typedef struct vox_gaussian_real_kernels {
  /* Of one to three rows of terms. The result may be the first. */
  void (*combine)(void *result, void *const *terms, int term_count, int64_t count,
                  vox_combination combination);
  /* values = (values - level) VOX_RECURSIVE_HEADROOM */
  void (*make_headroom)(void *values, int64_t count, double level);
  /* to[i to_pitch + j] = from[j from_pitch + i], for i < rows and j < columns */
  void (*transpose)(void *to, int64_t to_pitch, const void *from, int64_t from_pitch, int64_t rows,
                    int64_t columns);
  void (*sweep)(const vox_sheet_sweep *sheet);
} vox_gaussian_real_kernels;

typedef struct vox_gaussian_kernels {
  vox_gaussian_real_kernels floats, doubles;
} vox_gaussian_kernels;

VOX_DECLARE_TABLE(vox_gaussian_kernels, vox_gaussian_kernels)

static inline const vox_gaussian_real_kernels *vox_gaussian_kernels_like(const vox_real_kernels *real) {
  const vox_gaussian_kernels *both = vox_gaussian_kernels_for(real->set);
  return real->size == sizeof(float) ? &both->floats : &both->doubles;
}

#endif
