/* Rows of NCC's window statistics, and its scores. Only for kernels.c. */
#ifndef VOX_CPU_KERNELS_SPREAD_H
#define VOX_CPU_KERNELS_SPREAD_H

#include "cpu/kernels.h"
#include "cpu/multiply_add.h"
#include "ops/score.h"

static void merge_spreads(vox_spreads merged, vox_spreads a, vox_spreads b, int64_t count) {
  const double share = b.samples / (a.samples + b.samples), weight = a.samples * share;
  for (int64_t x = 0; x < count; x += VOX_SPREAD_LANES) {
    double means[VOX_SPREAD_LANES], spreads[VOX_SPREAD_LANES];
    for (int i = 0; i < VOX_SPREAD_LANES; ++i) {
      const double step = b.means[x + i] - a.means[x + i];
      means[i] = multiply_add_double(step, share, a.means[x + i]);
      spreads[i] = multiply_add_double(step * weight, step, a.spreads[x + i] + b.spreads[x + i]);
    }
    for (int i = 0; i < VOX_SPREAD_LANES; ++i)
      merged.means[x + i] = means[i] + 0;
    for (int i = 0; i < VOX_SPREAD_LANES; ++i)
      merged.spreads[x + i] = spreads[i] + 0;
  }
}

/* A float root and a Newton step are as good as a double root, and several times as fast. Against the square
 * of the largest voxel, every spread that is not in doubt fits a float. */
static bool score_row(double *restrict products, const double *spreads, int64_t count, double gain,
                      double largest, int64_t samples) {
  const double scale = largest > 0 ? 1 / largest : 1, doubtful = vox_doubtful_spread(largest, samples);
  for (int64_t x = 0; x < count; ++x) {
    const double spread = spreads[x] * (scale * scale), guess = 1 / sqrtf((float)spread);
    const double root = guess * multiply_add_double(-0.5 * spread * guess, guess, 1.5);
    products[x] = vox_score_of(products[x] * (gain * scale) * root, spreads[x], doubtful);
  }
  int doubts = 0;
  for (int64_t x = 0; x < count; ++x)
    doubts |= products[x] == VOX_DOUBTFUL;
  return doubts;
}

static void add_steps(vox_step_sums *restrict run, const double *row, const double *weights, int64_t taps) {
  for (int64_t k = 0; k < taps; ++k)
    for (int i = 0; i < VOX_STEP_LANES; ++i) {
      const double step = row[k + i] - run->pivots[i];
      run->sums[i] += step;
      run->squares[i] = multiply_add_double(step, step, run->squares[i]);
      run->products[i] = multiply_add_double(step, weights[k], run->products[i]);
    }
}

#endif
