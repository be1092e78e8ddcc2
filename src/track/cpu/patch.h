/* The spline of a patch of the frame: fitting it, and sampling it along a warped row. */
#ifndef VOX_TRACK_CPU_PATCH_H
#define VOX_TRACK_CPU_PATCH_H

#include <string.h>

#include "track/warp_fit.h"

enum { LANES = 16 };

typedef struct box_layout {
  int radius[3], size[3];
  int64_t pitch, slice;
} box_layout;

/* The lines lie `across` apart. */
VOX_ALWAYS_INLINE void prefilter_lines(float *lines, int length, int64_t along, const int64_t across,
                                       const int count, const int axes) {
  for (int way = 0; way < 2; ++way, along = -along) {
    float first[LANES], second[LANES];
    for (int i = 0; i < count; ++i)
      vox_start_sweep(&first[i], &second[i], lines[i * across], axes);
    for (int k = 0; k < length; ++k) {
      VOX_ROLLED
      for (int i = 0; i < count; ++i)
        lines[k * along + i * across] = vox_sweep(&first[i], &second[i], lines[k * along + i * across], axes);
    }
    lines += (length - 1) * along;
  }
}

/* x cannot use vectors, so it comes last, when the margins of the other axes are no longer needed. */
VOX_ALWAYS_INLINE void prefilter(float *coefficients, const box_layout *box, const int axes) {
  enum { ROWS_AT_ONCE = 4 }; /* no more than the margin, which takes the excess */
  const int margin = vox_spline_margin(axes), z_margin = axes == 3 ? margin : 0;
  for (int64_t x = 0; axes == 3 && x < box->slice; x += LANES)
    prefilter_lines(coefficients + x, box->size[2], box->slice, 1, LANES, axes);
  for (int z = z_margin; z < box->size[2] - z_margin; ++z) {
    float *slice = coefficients + z * box->slice;
    for (int x = 0; x < box->size[0]; x += LANES)
      prefilter_lines(slice + x, box->size[1], box->pitch, 1, LANES, axes);
    for (int y = margin; y < box->size[1] - margin; y += ROWS_AT_ONCE)
      prefilter_lines(slice + y * box->pitch, box->size[0], 1, box->pitch, ROWS_AT_ONCE, axes);
  }
}

static const float lane_numbers[LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): it does not know that axes is 2 or 3
/* Lane i lies past voxel i of `coefficients` by fraction + i drift. */
VOX_ALWAYS_INLINE void interpolate(float *restrict samples, const float *restrict coefficients,
                                   const box_layout *box, const float fraction[3], const float drift[3],
                                   const int axes) {
  const int taps = vox_spline_taps(axes);
  const int64_t pitch = box->pitch, slice = box->slice;
  float weights[3][VOX_MOST_SPLINE_TAPS][LANES], sums[LANES] = {0};
  VOX_UNROLLED
  for (int a = 0; a < axes; ++a) {
    VOX_ROLLED
    for (int i = 0; i < LANES; ++i) {
      VOX_UNROLLED
      for (int k = 0; k < taps; ++k)
        weights[a][k][i] =
            vox_spline_weight(k, vox_multiply_add(lane_numbers[i], drift[a], fraction[a]), axes);
    }
  }
  for (int z = 0; z < (axes == 3 ? taps : 1); ++z)
    for (int y = 0; y < taps; ++y) {
      const float *row = coefficients + z * slice + y * pitch;
      VOX_ROLLED
      for (int i = 0; i < LANES; ++i) {
        float along = weights[0][0][i] * row[i];
        VOX_UNROLLED
        for (int k = 1; k < taps; ++k)
          along = vox_multiply_add(weights[0][k][i], row[i + k], along);
        sums[i] = vox_multiply_add(axes == 3 ? weights[1][y][i] * weights[2][z][i] : weights[1][y][i], along,
                                   sums[i]);
      }
    }
  memcpy(samples, sums, sizeof sums);
}

/* Along each axis, the row's voxel x lies at start + x (slope + x bend) in the patch. */
typedef struct warped_row {
  double start[3];
  float slope[3], bend[3];
} warped_row;

/* Near the identity, a row falls into a few runs that each read whole vectors, with no gathers. */
VOX_ALWAYS_INLINE void sample_in_runs(float *samples, const float *patch, const box_layout *box,
                                      const warped_row *row, int radius, const int axes) {
  const int64_t strides[3] = {1, box->pitch, box->slice};
  for (int x = -radius; x <= radius;) {
    float fraction[3], drift[3];
    const float *coefficients = patch;
    int run = LANES;
    VOX_UNROLLED
    for (int a = 0; a < axes; ++a) {
      const double place = row->start[a] + (double)row->slope[a] * x;
      coefficients += ((int)place + 1 - vox_spline_taps(axes) / 2) * strides[a];
      fraction[a] = (float)(place - (int)place);
      drift[a] = row->slope[a] - (float)(a == 0);
      /* A spline's pieces meet so smoothly that one may run on a little. */
      const float room = 1e-3F + (drift[a] > 0 ? 1 - fraction[a] : fraction[a]);
      if (fabsf(drift[a]) * (float)(run - 1) > room)
        run = 1 + (int)(room / fabsf(drift[a]));
    }
    interpolate(samples + x + radius, coefficients, box, fraction, drift, axes);
    x += run;
  }
}

/* Under any other warp, each sample sums its rows as one short vector. */
VOX_ALWAYS_INLINE void sample_anywhere(float *restrict samples, const float *restrict patch,
                                       const box_layout *box, const warped_row *row, int x, int radius,
                                       const int axes) {
  const int taps = vox_spline_taps(axes), slices = axes == 3 ? taps : 1, wide = axes == 2 ? 8 : 4;
  const int strides[3] = {1, (int)box->pitch, (int)box->slice};
  float weights[3][VOX_MOST_SPLINE_TAPS][LANES], columns[LANES * 8];
  int offsets[LANES] = {0};
  VOX_UNROLLED
  for (int a = 0; a < axes; ++a) {
    const float start = (float)row->start[a], slope = row->slope[a], bend = row->bend[a];
    VOX_ROLLED
    for (int i = 0; i < LANES; ++i) {
      const float any = (float)x + lane_numbers[i], across = any < (float)radius ? any : (float)radius;
      const float place = vox_multiply_add(across, vox_multiply_add(across, bend, slope), start);
      const int whole = (int)place;
      offsets[i] += (whole + 1 - taps / 2) * strides[a];
      VOX_UNROLLED
      for (int k = 0; k < taps; ++k)
        weights[a][k][i] = vox_spline_weight(k, place - (float)whole, axes);
    }
  }
  const int used = (int)vox_min(LANES, radius + 1 - x);
  memset(columns, 0, (size_t)(LANES * wide) * sizeof *columns);
  for (int i = 0; i < used; ++i) {
    const float *corner = patch + offsets[i];
    VOX_NOT_UNROLLED
    for (int k = 0; k < wide; ++k) {
      float sum = 0;
      VOX_UNROLLED
      for (int z = 0; z < slices; ++z) {
        float in_slice = 0;
        VOX_UNROLLED
        for (int y = 0; y < taps; ++y)
          in_slice =
              vox_multiply_add(weights[1][y][i], corner[z * box->slice + y * box->pitch + k], in_slice);
        sum = axes == 3 ? vox_multiply_add(weights[2][z][i], in_slice, sum) : in_slice;
      }
      columns[i * wide + k] = sum;
    }
  }
  VOX_ROLLED
  for (int i = 0; i < LANES; ++i) {
    float sum = 0;
    VOX_UNROLLED
    for (int k = 0; k < taps; ++k)
      sum = vox_multiply_add(weights[0][k][i], columns[i * wide + k], sum);
    samples[i] = sum;
  }
}

VOX_ALWAYS_INLINE void warp_row(float *samples, const float *patch, const box_layout *box,
                                const vox_warp_fit *fit, int radius, int y, int z, const int model) {
  const int axes = vox_model_axes(model);
  const bool bends = model == VOX_BENDING_2D;
  const float place[3] = {0, (float)y * fit->scale[1], (float)z * fit->scale[2]};
  warped_row row;
  float drift = 0;
  VOX_UNROLLED
  for (int a = 0; a < axes; ++a) {
    const float *warp = fit->warp[a];
    row.start[a] = box->radius[a];
    VOX_UNROLLED
    for (int t = 0; t < model; ++t)
      row.start[a] += warp[t] * vox_term(t, place, model);
    row.slope[a] = (warp[1] + (bends ? warp[4] * place[1] : 0)) * fit->scale[0];
    row.bend[a] = bends ? warp[3] * fit->scale[0] * fit->scale[0] : 0;
    drift += fabsf(row.slope[a] - (float)(a == 0));
  }
  if (!bends && drift * LANES < 1.5F)
    sample_in_runs(samples, patch, box, &row, radius, axes);
  else
    for (int x = -radius; x <= radius; x += LANES)
      sample_anywhere(samples + x + radius, patch, box, &row, x, radius, axes);
}

// NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)

#endif
