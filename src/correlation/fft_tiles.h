/* Finds the FFT tiles that should take the least time. Times here and in costs.c are in
 * nanoseconds, for float32, on one AVX-512 core or an H100. They are fitted to timings like those of
 * bench/convolution_sweep.py. */
#ifndef VOX_CORRELATION_FFT_TILES_H
#define VOX_CORRELATION_FFT_TILES_H

#include "correlation/correlation.h"

#define VOX_GPU_LAUNCH_TIME 3000.0
#define VOX_CPU_SPREAD_TIME 4.0 /* NCC's statistics, for each voxel that they read */

/* How many times longer than in float32 the sums take. */
static inline double vox_precision_of(const vox_plan *plan) {
  return vox_correlation_of(plan)->in_float ? 1 : 2;
}

typedef struct vox_timed_tiles {
  vox_fft_tiles tiles;
  double time; /* for the whole image */
} vox_timed_tiles;

vox_timed_tiles vox_best_cpu_tiles(const vox_plan *draft, const vox_cpu_method *by_fft);
vox_timed_tiles vox_best_gpu_tiles(const vox_plan *draft);

#endif
