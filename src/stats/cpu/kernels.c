/* Rows of sums and of moments. */
#include "stats/cpu/kernels.h"

#include "core/loops.h"
#include "cpu/multiply_add.h"
#include "stats/moments.h"

static void repeat_counts(double *row, double repeats, vox_row_shape shape) {
  for (int64_t x = 0; x < (shape.counts && repeats != 1 ? shape.count : 0); ++x)
    row[shape.pitch + x] *= repeats;
}

static bool count_samples(const vox_sample_counts *counts, uint8_t *is_empty, const double *row,
                          vox_row_shape shape, int ddof) {
  const double *restrict counted = row + shape.pitch;
  double *restrict samples = counts->samples, *restrict mean_scale = counts->mean_scale,
                   *restrict variance_scale = counts->variance_scale;
  int64_t empty = 0;
  for (int64_t x = 0; x < shape.count; ++x) {
    empty += counted[x] == 0;
    mean_scale[x] = 1 / (counted[x] > 1 ? counted[x] : 1);
  }
  for (int64_t x = 0; x < (shape.channels > VOX_MEAN_CHANNELS ? shape.count : 0); ++x) {
    samples[x] = counted[x];
    variance_scale[x] = mean_scale[x] / (counted[x] > 1 ? counted[x] - ddof : INFINITY);
  }
  for (int64_t x = 0; x < (empty ? shape.count : 0); ++x)
    is_empty[x] = counted[x] == 0;
  return empty > 0;
}

static void lift_sums(double *row, double repeats, vox_row_shape shape) {
  double *restrict sums = row, *restrict squares = row + vox_spread_offset(shape);
  repeat_counts(row, repeats, shape);
  if (shape.channels > 1)
    for (int64_t x = 0; x < shape.count; ++x)
      squares[x] = sums[x] * sums[x] * repeats;
  if (repeats != 1)
    for (int64_t x = 0; x < shape.count; ++x)
      sums[x] *= repeats;
}

/* Adding 0 keeps the compiler from calling memcpy, which would take the lanes out of their registers. */
static void merge_sums(double *merged, const vox_part *parts, int terms, vox_row_shape shape) {
  for (int channel = 0; channel < vox_all_channels(shape); ++channel)
    for (int64_t x = channel * shape.pitch; x < channel * shape.pitch + shape.count; x += VOX_STATS_LANES) {
      double lanes[VOX_STATS_LANES];
      for (int i = 0; i < VOX_STATS_LANES; ++i)
        lanes[i] = ((const double *)parts[0].row)[x + i] + 0;
      for (int k = 1; k < terms; ++k) {
        const double *row = (const double *)parts[k].row + x;
        for (int i = 0; i < VOX_STATS_LANES; ++i)
          lanes[i] += row[i];
      }
      for (int i = 0; i < VOX_STATS_LANES; ++i)
        merged[x + i] = lanes[i] + 0;
    }
}

static void exchange_sums(double *restrict sums, const double *entering, const double *leaving,
                          vox_row_shape shape) {
  for (int channel = 0; channel < vox_all_channels(shape); ++channel)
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
  const double *squares = row + vox_spread_offset(shape), *samples = counts->samples,
               *scale = counts->variance_scale;
  const double noise = counts->noise;
  for (int64_t x = 0; x < shape.count; ++x) {
    const double squared_sum = row[x] * row[x], spread = samples[x] * squares[x] - squared_sum;
    std[x] = sqrt((spread <= noise * squared_sum ? 0 : spread) * scale[x]);
  }
  return true;
}

static void lift_moments(double *row, double repeats, vox_row_shape shape) {
  double *restrict means = row;
  repeat_counts(row, repeats, shape);
  for (int channel = 1; channel < shape.channels; ++channel) {
    double *restrict deviations = row + (channel + shape.counts) * shape.pitch;
    for (int64_t x = 0; x < shape.count; ++x)
      deviations[x] = vox_moments_of(means[x], repeats).deviations;
  }
  for (int64_t x = 0; x < shape.count; ++x)
    means[x] = vox_moments_of(means[x], repeats).mean;
}

/* What vox_moments_merge makes of the counts. All voxels of a row without counts share it, so none of them
 * divides. */
typedef struct merging {
  double share, weight;
} merging;

static inline merging merging_of(double samples, double more) {
  const double share = more / (samples + more > 1 ? samples + more : 1);
  return (merging){share, samples * share};
}

/* `factors` is NULL for rows with counts. */
VOX_ALWAYS_INLINE void merge_lanes(double *merged, const vox_part *parts, const merging *factors, int terms,
                                   int64_t x, int64_t pitch, int channels, int lanes) {
  double means[VOX_STATS_LANES], counts[VOX_STATS_LANES], deviations[VOX_STATS_LANES], large[VOX_STATS_LANES];
  const int64_t spread = factors ? pitch : 2 * pitch;
  const double *row = (const double *)parts[0].row + x;
  VOX_ROLLED
  for (int i = 0; i < lanes; ++i) {
    means[i] = row[i] + 0;
    counts[i] = factors ? 0 : row[pitch + i] + 0;
    deviations[i] = channels >= VOX_STD_CHANNELS ? row[spread + i] + 0 : 0;
    large[i] = channels == VOX_HUGE_STD_CHANNELS ? row[spread + pitch + i] + 0 : 0;
  }
  for (int k = 1; k < terms; ++k) {
    const merging shared = factors ? factors[k] : (merging){0, 0};
    row = (const double *)parts[k].row + x;
    VOX_ROLLED
    for (int i = 0; i < lanes; ++i) {
      const merging own = factors ? shared : merging_of(counts[i], row[pitch + i]);
      const double scaled_weight = own.weight * (VOX_MOMENTS_SCALE * VOX_MOMENTS_SCALE);
      const double step = row[i] - means[i];
      const double large_step = (fabs(step) > VOX_MOMENTS_LARGE ? step : 0) * VOX_MOMENTS_LARGE_SCALE;
      means[i] = multiply_add_double(step, own.share, means[i]);
      if (!factors)
        counts[i] += row[pitch + i];
      if (channels >= VOX_STD_CHANNELS)
        deviations[i] += multiply_add_double(step, step * scaled_weight, row[spread + i]);
      if (channels == VOX_HUGE_STD_CHANNELS)
        large[i] += multiply_add_double(large_step, large_step * own.weight, row[spread + pitch + i]);
    }
  }
  for (int channel = 0; channel < channels; ++channel) {
    double *to = merged + (channel == 0 ? 0 : spread + (channel - 1) * pitch) + x;
    VOX_ROLLED
    for (int i = 0; i < lanes; ++i)
      to[i] = (channel == 0 ? means : channel == 1 ? deviations : large)[i] + 0;
  }
  if (factors)
    return;
  VOX_ROLLED
  for (int i = 0; i < lanes; ++i)
    merged[pitch + x + i] = counts[i] + 0;
}

VOX_ALWAYS_INLINE void merge_rows(double *merged, const vox_part *parts, const merging *factors, int terms,
                                  vox_row_shape shape) {
  if (shape.channels == VOX_MEAN_CHANNELS)
    for (int64_t x = 0; x < shape.count; x += VOX_STATS_LANES)
      merge_lanes(merged, parts, factors, terms, x, shape.pitch, VOX_MEAN_CHANNELS, VOX_STATS_LANES);
  else if (shape.channels == VOX_STD_CHANNELS)
    for (int64_t x = 0; x < shape.count; x += VOX_STATS_LANES / 2)
      merge_lanes(merged, parts, factors, terms, x, shape.pitch, VOX_STD_CHANNELS, VOX_STATS_LANES / 2);
  else
    for (int64_t x = 0; x < shape.count; x += VOX_STATS_LANES / 2)
      merge_lanes(merged, parts, factors, terms, x, shape.pitch, VOX_HUGE_STD_CHANNELS, VOX_STATS_LANES / 2);
}

static void merge_moments(double *merged, const vox_part *parts, int terms, vox_row_shape shape) {
  if (shape.counts) {
    merge_rows(merged, parts, NULL, terms, shape);
    return;
  }
  merging factors[VOX_MOST_PARTS];
  double samples = parts[0].samples;
  for (int k = 1; k < terms; samples += parts[k++].samples)
    factors[k] = merging_of(samples, parts[k].samples);
  merge_rows(merged, parts, factors, terms, shape);
}

static void mean_of_moments(double *restrict mean, const double *row, const vox_sample_counts *counts,
                            vox_row_shape shape) {
  (void)counts;
  for (int64_t x = 0; x < shape.count; ++x)
    mean[x] = row[x];
}

static bool std_of_moments(double *restrict std, const double *row, const vox_sample_counts *counts,
                           vox_row_shape shape) {
  const double *deviations = row + vox_spread_offset(shape), *samples = counts->samples,
               *scale = counts->variance_scale;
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

const vox_stats_kernels VOX_THIS_COPY(vox_sum_kernels) = {
    lift_sums, merge_sums, count_samples, mean_of_sums, std_of_sums, exchange_sums, 1};
const vox_stats_kernels VOX_THIS_COPY(vox_moment_kernels) = {
    lift_moments, merge_moments, count_samples, mean_of_moments, std_of_moments, NULL, VOX_MOMENTS_GAIN};
