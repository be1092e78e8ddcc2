/* Rows of sums and of moments. */
#include "stats/cpu/kernels.h"

#include "core/loops.h"
#include "cpu/multiply_add.h"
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
static void merge_sums(double *merged, const vox_part *parts, int terms, vox_row_shape shape) {
  for (int channel = 0; channel < shape.channels; ++channel)
    for (int64_t x = channel * shape.pitch; x < channel * shape.pitch + shape.count; x += SUM_LANES) {
      double lanes[SUM_LANES];
      for (int i = 0; i < SUM_LANES; ++i)
        lanes[i] = parts[0].row[x + i] + 0;
      for (int k = 1; k < terms; ++k) {
        const double *row = parts[k].row + x;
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

static bool std_of_sums(double *restrict std, const double *row, const vox_sample_counts *counts,
                        vox_row_shape shape) {
  const double *squares = row + shape.pitch, *samples = counts->samples, *scale = counts->variance_scale;
  const double noise = counts->noise;
  for (int64_t x = 0; x < shape.count; ++x) {
    const double squared_sum = row[x] * row[x], spread = samples[x] * squares[x] - squared_sum;
    std[x] = sqrt((spread <= noise * squared_sum ? 0 : spread) * scale[x]);
  }
  return true;
}

static void lift_moments(double *row, double repeats, vox_row_shape shape) {
  double *restrict means = row;
  for (int channel = 1; channel < shape.channels; ++channel) {
    double *restrict deviations = row + channel * shape.pitch;
    for (int64_t x = 0; x < shape.count; ++x)
      deviations[x] = vox_moments_of(means[x], repeats).deviations;
  }
  for (int64_t x = 0; x < shape.count; ++x)
    means[x] = vox_moments_of(means[x], repeats).mean;
}

/* What vox_moments_merge makes of the counts. All voxels of a row share it, so none of them divides. */
typedef struct merging {
  double share, weight;
} merging;

VOX_ALWAYS_INLINE void merge_lanes(double *merged, const vox_part *parts, const merging *factors, int terms,
                                   int64_t x, int64_t pitch, int channels, int lanes) {
  double means[SUM_LANES], deviations[SUM_LANES], large[SUM_LANES];
  const double *row = parts[0].row + x;
  VOX_ROLLED
  for (int i = 0; i < lanes; ++i) {
    means[i] = row[i] + 0;
    deviations[i] = channels >= VOX_STD_CHANNELS ? row[pitch + i] + 0 : 0;
    large[i] = channels == VOX_HUGE_STD_CHANNELS ? row[2 * pitch + i] + 0 : 0;
  }
  for (int k = 1; k < terms; ++k) {
    const double share = factors[k].share, weight = factors[k].weight;
    const double scaled_weight = weight * (VOX_MOMENTS_SCALE * VOX_MOMENTS_SCALE);
    row = parts[k].row + x;
    VOX_ROLLED
    for (int i = 0; i < lanes; ++i) {
      const double step = row[i] - means[i];
      const double large_step = (fabs(step) > VOX_MOMENTS_LARGE ? step : 0) * VOX_MOMENTS_LARGE_SCALE;
      means[i] = multiply_add_double(step, share, means[i]);
      if (channels >= VOX_STD_CHANNELS)
        deviations[i] += multiply_add_double(step, step * scaled_weight, row[pitch + i]);
      if (channels == VOX_HUGE_STD_CHANNELS)
        large[i] += multiply_add_double(large_step, large_step * weight, row[2 * pitch + i]);
    }
  }
  for (int channel = 0; channel < channels; ++channel) {
    VOX_ROLLED
    for (int i = 0; i < lanes; ++i)
      merged[channel * pitch + x + i] = (channel == 0 ? means : channel == 1 ? deviations : large)[i] + 0;
  }
}

static void merge_moments(double *merged, const vox_part *parts, int terms, vox_row_shape shape) {
  merging factors[VOX_MOST_PARTS];
  double samples = parts[0].samples;
  for (int k = 1; k < terms; samples += parts[k++].samples) {
    const double share = parts[k].samples > 0 ? parts[k].samples / (samples + parts[k].samples) : 0;
    factors[k] = (merging){share, samples * share};
  }
  if (shape.channels == VOX_MEAN_CHANNELS)
    for (int64_t x = 0; x < shape.count; x += SUM_LANES)
      merge_lanes(merged, parts, factors, terms, x, shape.pitch, VOX_MEAN_CHANNELS, SUM_LANES);
  else if (shape.channels == VOX_STD_CHANNELS)
    for (int64_t x = 0; x < shape.count; x += SUM_LANES / 2)
      merge_lanes(merged, parts, factors, terms, x, shape.pitch, VOX_STD_CHANNELS, SUM_LANES / 2);
  else
    for (int64_t x = 0; x < shape.count; x += SUM_LANES / 2)
      merge_lanes(merged, parts, factors, terms, x, shape.pitch, VOX_HUGE_STD_CHANNELS, SUM_LANES / 2);
}

static void mean_of_moments(double *restrict mean, const double *row, const vox_sample_counts *counts,
                            vox_row_shape shape) {
  (void)counts;
  for (int64_t x = 0; x < shape.count; ++x)
    mean[x] = row[x];
}

static bool std_of_moments(double *restrict std, const double *row, const vox_sample_counts *counts,
                           vox_row_shape shape) {
  const double *deviations = row + shape.pitch, *samples = counts->samples, *scale = counts->variance_scale;
  int64_t overflows = 0;
  for (int64_t x = 0; x < shape.count; ++x) {
    overflows += deviations[x] == INFINITY;
    std[x] = sqrt(deviations[x] * (samples[x] * scale[x])) / VOX_MOMENTS_SCALE;
  }
  if (overflows == 0 || shape.channels < VOX_HUGE_STD_CHANNELS)
    return overflows == 0;
  for (int64_t x = 0; x < shape.count; ++x) {
    const double huge = sqrt(deviations[shape.pitch + x] * (samples[x] * scale[x])) / VOX_MOMENTS_LARGE_SCALE;
    std[x] = deviations[x] == INFINITY ? huge : std[x];
  }
  return true;
}

const vox_stats_kernels VOX_THIS_COPY(vox_sum_kernels) = {lift_sums,   merge_sums,    mean_of_sums,
                                                          std_of_sums, exchange_sums, 1};
const vox_stats_kernels VOX_THIS_COPY(vox_moment_kernels) = {lift_moments,   merge_moments, mean_of_moments,
                                                             std_of_moments, NULL,          VOX_MOMENTS_GAIN};
