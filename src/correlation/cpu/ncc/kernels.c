/* Rows of NCC's window statistics, and its scores. */
#include "correlation/cpu/ncc/kernels.h"
#include "core/loops.h"
#include "correlation/score.h"
#include "cpu/multiply_add.h"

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

static void summarise_strip(vox_strip_summary *restrict summary, const double *rows, int64_t count) {
  double total[VOX_STRIP_LANES] = {0}, lowest[VOX_STRIP_LANES], highest[VOX_STRIP_LANES];
  for (int i = 0; i < VOX_STRIP_LANES; ++i)
    lowest[i] = INFINITY, highest[i] = -INFINITY;
  for (const double *row = rows; row < rows + count * VOX_STRIP_LANES; row += VOX_STRIP_LANES) {
    VOX_ROLLED
    for (int i = 0; i < VOX_STRIP_LANES; ++i) {
      total[i] += row[i] - rows[i];
      lowest[i] = row[i] < lowest[i] ? row[i] : lowest[i];
      highest[i] = row[i] > highest[i] ? row[i] : highest[i];
    }
  }
  *summary = (vox_strip_summary){.lowest = INFINITY, .highest = -INFINITY};
  for (int i = 0; i < VOX_STRIP_LANES; ++i) {
    summary->means[i] = rows[i] + total[i] / (double)count;
    summary->lowest = lowest[i] < summary->lowest ? lowest[i] : summary->lowest;
    summary->highest = highest[i] > summary->highest ? highest[i] : summary->highest;
  }
  for (const double *row = rows; row < rows + count * VOX_STRIP_LANES; row += VOX_STRIP_LANES) {
    VOX_ROLLED
    for (int i = 0; i < VOX_STRIP_LANES; ++i) {
      const double step = row[i] - summary->means[i];
      summary->sums[i] += step;
      summary->squares[i] = multiply_add_double(step, step, summary->squares[i]);
    }
  }
}

static void multiply_strips(double products[][VOX_STRIP_LANES], const double *const rows[2],
                            const double pivots[2], int64_t count) {
  double sums[VOX_STRIP_LANES][VOX_STRIP_LANES] = {{0}};
  for (int64_t at = 0; at < count * VOX_STRIP_LANES; at += VOX_STRIP_LANES)
    for (int k = 0; k < VOX_STRIP_LANES; ++k) {
      const double step = rows[1][at + k] - pivots[1];
      VOX_ROLLED
      for (int i = 0; i < VOX_STRIP_LANES; ++i)
        sums[k][i] = multiply_add_double(rows[0][at + i] - pivots[0], step, sums[k][i]);
    }
  for (int k = 0; k < VOX_STRIP_LANES; ++k) {
    VOX_ROLLED
    for (int i = 0; i < VOX_STRIP_LANES; ++i)
      products[k][i] = sums[k][i] + 0;
  }
}

const vox_ncc_kernels VOX_THIS_COPY(vox_ncc_kernels) = {merge_spreads, score_row, add_steps, summarise_strip,
                                                        multiply_strips};
