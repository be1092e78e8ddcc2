/* Rows of sums and of moments. */
#include "stats/cpu/kernels.h"
#include "stats/moments.h"

enum { SUM_LANES = 32 };

static void lift_sums(double *row, double repeats, vox_row_shape shape) {
  double *restrict sums = row, *restrict squares = row + shape.pitch;
  if (shape.channels > 1)
    for (int64_t x = 0; x < shape.count; ++x)
      squares[x] = sums[x] * sums[x] * repeats;
  if (repeats != 1)
    for (int64_t x = 0; x < shape.count; ++x)
      sums[x] *= repeats;
}

/* Adding 0 keeps the compiler from calling memcpy, which would take the lanes out of their registers. */
static void merge_sums(double *merged, const double *const *rows, int terms, vox_row_shape shape) {
  for (int channel = 0; channel < shape.channels; ++channel)
    for (int64_t x = channel * shape.pitch; x < channel * shape.pitch + shape.count; x += SUM_LANES) {
      double lanes[SUM_LANES];
      for (int i = 0; i < SUM_LANES; ++i)
        lanes[i] = rows[0][x + i] + 0;
      for (int k = 1; k < terms; ++k) {
        const double *row = rows[k] + x;
        for (int i = 0; i < SUM_LANES; ++i)
          lanes[i] += row[i];
      }
      for (int i = 0; i < SUM_LANES; ++i)
        merged[x + i] = lanes[i] + 0;
    }
}

static void exchange_sums(double *restrict sums, const double *entering, const double *leaving,
                          vox_row_shape shape) {
  for (int channel = 0; channel < shape.channels; ++channel)
    for (int64_t x = channel * shape.pitch; x < channel * shape.pitch + shape.count; ++x)
      sums[x] += entering[x] - leaving[x];
}

static void mean_of_sums(double *restrict mean, const double *row, const vox_sample_counts *counts,
                         vox_row_shape shape) {
  const double *scale = counts->mean_scale;
  for (int64_t x = 0; x < shape.count; ++x)
    mean[x] = row[x] * scale[x];
}

static void std_of_sums(double *restrict std, const double *row, const vox_sample_counts *counts,
                        vox_row_shape shape) {
  const double *squares = row + shape.pitch, *samples = counts->samples, *scale = counts->variance_scale;
  const double noise = counts->noise;
  for (int64_t x = 0; x < shape.count; ++x) {
    const double squared_sum = row[x] * row[x], spread = samples[x] * squares[x] - squared_sum;
    std[x] = sqrt((spread <= noise * squared_sum ? 0 : spread) * scale[x]);
  }
}

static inline vox_moments moments_at(const double *row, int64_t x, int64_t pitch) {
  return (vox_moments){row[x], row[x + pitch], row[x + 2 * pitch], row[x + 3 * pitch]};
}

static inline void put_moments(double *row, int64_t x, int64_t pitch, vox_moments moments) {
  row[x] = moments.count;
  row[x + pitch] = moments.mean;
  row[x + 2 * pitch] = moments.deviations;
  row[x + 3 * pitch] = moments.large_deviations;
}

static void lift_moments(double *row, double repeats, vox_row_shape shape) {
  for (int64_t x = 0; x < shape.count; ++x)
    put_moments(row, x, shape.pitch, vox_moments_of(row[x], repeats));
}

static void merge_moments(double *merged, const double *const *rows, int terms, vox_row_shape shape) {
  for (int64_t x = 0; x < shape.count; x += SUM_LANES) {
    double lanes[4 * SUM_LANES];
    for (int i = 0; i < SUM_LANES; ++i)
      put_moments(lanes, i, SUM_LANES, moments_at(rows[0] + x, i, shape.pitch));
    for (int k = 1; k < terms; ++k)
      for (int i = 0; i < SUM_LANES; ++i)
        put_moments(
            lanes, i, SUM_LANES,
            vox_moments_merge(moments_at(lanes, i, SUM_LANES), moments_at(rows[k] + x, i, shape.pitch)));
    for (int channel = 0; channel < 4; ++channel)
      for (int i = 0; i < SUM_LANES; ++i)
        merged[channel * shape.pitch + x + i] = lanes[channel * SUM_LANES + i];
  }
}

static void mean_of_moments(double *restrict mean, const double *row, const vox_sample_counts *counts,
                            vox_row_shape shape) {
  (void)counts;
  for (int64_t x = 0; x < shape.count; ++x)
    mean[x] = moments_at(row, x, shape.pitch).mean;
}

static void std_of_moments(double *restrict std, const double *row, const vox_sample_counts *counts,
                           vox_row_shape shape) {
  const double ddof = counts->ddof;
  for (int64_t x = 0; x < shape.count; ++x)
    std[x] = vox_moments_std(moments_at(row, x, shape.pitch), ddof);
}

const vox_stats_kernels VOX_THIS_COPY(vox_sum_kernels) = {lift_sums,   merge_sums,    mean_of_sums,
                                                          std_of_sums, exchange_sums, 1};
const vox_stats_kernels VOX_THIS_COPY(vox_moment_kernels) = {lift_moments,   merge_moments, mean_of_moments,
                                                             std_of_moments, NULL,          VOX_MOMENTS_GAIN};
