/* One point's refinement: see track/affine_fit.h. Fills the stage that VOX_REFINE_STAGE names. */
#include <string.h>

#include "cpu/kernels_track.h"
#include "track/affine_fit.h"

enum { LANES = 16 };

typedef struct box_layout {
  int radius[3], size[3];
  int64_t pitch, slice;
} box_layout;

typedef struct workspace {
  const vox_match_rules *rules;
  box_layout subset, patch; /* the subset has a rim of one voxel */
  double *voxels;           /* of either, as they are loaded */
  float *values, *coefficients;
  float *samples; /* a row of the warped frame */
  vox_affine_fit fit;
} workspace;

static int64_t size_box(box_layout *box) {
  for (int a = 0; a < 3; ++a)
    box->size[a] = 2 * box->radius[a] + 1;
  box->pitch = vox_round_up(box->size[0], LANES);
  box->slice = box->pitch * box->size[1];
  return box->slice * box->size[2] + 2 * LANES; /* lanes past a row's end are read, and not used */
}

static int64_t lay_out(workspace *w, const vox_match_rules *rules, char *block) {
  w->rules = rules;
  for (int a = 0; a < 3; ++a) {
    w->subset.radius[a] = rules->radius[a] + (a < rules->axes);
    w->patch.radius[a] = vox_patch_radius(rules, a);
  }
  vox_arena arena = {block, 0};
  w->values = vox_arena_take(&arena, size_box(&w->subset), sizeof(float));
  w->coefficients = vox_arena_take(&arena, size_box(&w->patch), sizeof(float));
  w->voxels = vox_arena_take(&arena, size_box(&w->patch), sizeof(double));
  w->samples = vox_arena_take(&arena, w->subset.pitch + LANES, sizeof(float));
  return arena.used;
}

static int64_t refine_scratch(const vox_match_rules *rules) {
  workspace w;
  return lay_out(&w, rules, NULL);
}

static void load_mirrored_row(double *row, const vox_point_job *job, const vox_view *image, int first,
                              int count, int64_t y, int64_t z) {
  const int begin = (int)vox_max(-first, 0), end = (int)vox_min(count, image->extent[0] - first);
  y = vox_fold(y, image->extent[1], VOX_BOUNDARY_MIRROR);
  z = vox_fold(z, image->extent[2], VOX_BOUNDARY_MIRROR);
  vox_load_doubles(row + begin, image, job->doubles, first + begin, (int)y, (int)z, end - begin);
  for (int x = begin ? 0 : end; x < count; x = x + 1 == begin ? end : x + 1)
    row[x] = vox_view_value(image, vox_fold(first + x, image->extent[0], VOX_BOUNDARY_MIRROR), y, z);
}

/* Returns false if a voxel further than `margin` from the rim is not finite; others become the mean. */
static bool replace_non_finite(const workspace *w, const box_layout *box, float *values, int margin) {
  const int z_margin = w->rules->axes == 3 ? margin : 0;
  for (int z = 0; z < box->size[2]; ++z)
    for (int y = 0; y < box->size[1]; ++y)
      for (int x = 0; x < box->size[0]; ++x) {
        const int64_t at = z * box->slice + y * box->pitch + x;
        if (vox_is_finite(w->voxels[at]))
          continue;
        if (x >= margin && x < box->size[0] - margin && y >= margin && y < box->size[1] - margin &&
            z >= z_margin && z < box->size[2] - z_margin)
          return false;
        values[at] = 0;
      }
  return true;
}

/* Scales a box so that the subset-sized one in its middle has mean 0 and std `gain`. */
static bool load_box(const workspace *w, const vox_point_job *job, const vox_view *image,
                     const box_layout *box, const int centre[3], float *restrict values, double gain,
                     int margin) {
  const int *radius = w->rules->radius;
  const int64_t count = box->slice * box->size[2];
  double *restrict voxels = w->voxels;
  for (int z = 0; z < box->size[2]; ++z)
    for (int y = 0; y < box->size[1]; ++y) {
      double *row = voxels + z * box->slice + y * box->pitch;
      memset(row + box->pitch - LANES, 0, LANES * sizeof(double));
      load_mirrored_row(row, job, image, centre[0] - box->radius[0], box->size[0],
                        centre[1] - box->radius[1] + y, centre[2] - box->radius[2] + z);
    }
  const vox_block middle = {voxels + (box->radius[2] - radius[2]) * box->slice +
                                (box->radius[1] - radius[1]) * box->pitch + box->radius[0] - radius[0],
                            box->pitch, box->slice};
  const vox_spread spread = vox_spread_of_block(middle, w->rules, NULL, NULL);
  gain *= vox_unit_gain(spread.spread, vox_subset_voxels(w->rules));
  double poison[LANES] = {0};
  for (int64_t x = 0; x < count; x += LANES) {
    VOX_ROLLED
    for (int i = 0; i < LANES; ++i) {
      values[x + i] = (float)((voxels[x + i] - spread.pivot - spread.mean_step) * gain);
      poison[i] += voxels[x + i] * 0;
    }
  }
  return vox_sum_of_lanes(poison) + vox_sum_of_lanes(poison + 8) == 0 ||
         replace_non_finite(w, box, values, margin);
}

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
VOX_ALWAYS_INLINE void prefilter(const workspace *w, const int axes) {
  enum { ROWS_AT_ONCE = 4 }; /* no more than the margin, which takes the excess */
  const box_layout *box = &w->patch;
  const int margin = vox_spline_margin(axes), z_margin = axes == 3 ? margin : 0;
  for (int64_t x = 0; axes == 3 && x < box->slice; x += LANES)
    prefilter_lines(w->coefficients + x, box->size[2], box->slice, 1, LANES, axes);
  for (int z = z_margin; z < box->size[2] - z_margin; ++z) {
    float *slice = w->coefficients + z * box->slice;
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

/* The warp is near the identity, so a row falls into a few runs that each read whole vectors, with no
 * gathers. */
VOX_ALWAYS_INLINE void warp_row(const workspace *w, int y, int z, const int axes) {
  const vox_affine_fit *fit = &w->fit;
  const int radius = w->rules->radius[0];
  const int64_t strides[3] = {1, w->patch.pitch, w->patch.slice};
  for (int x = -radius; x <= radius;) {
    float fraction[3], drift[3];
    const float *coefficients = w->coefficients;
    int run = LANES;
    VOX_UNROLLED
    for (int a = 0; a < axes; ++a) {
      const double *slopes = fit->slopes.at[a];
      const double place = w->patch.radius[a] + fit->shift[a] + slopes[0] * x + slopes[1] * y + slopes[2] * z;
      coefficients += ((int)place + 1 - vox_spline_taps(axes) / 2) * strides[a];
      fraction[a] = (float)(place - (int)place);
      drift[a] = (float)(slopes[0] - (a == 0));
      /* A spline's pieces meet so smoothly that one may run on a little. */
      const float room = 1e-3F + (drift[a] > 0 ? 1 - fraction[a] : fraction[a]);
      if (fabsf(drift[a]) * (float)(run - 1) > room)
        run = 1 + (int)(room / fabsf(drift[a]));
    }
    interpolate(w->samples + x + radius, coefficients, &w->patch, fraction, drift, axes);
    x += run;
  }
}

// NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)

/* Past the row's end a voxel is all 0, and so adds nothing. */
VOX_ALWAYS_INLINE vox_subset_voxel subset_voxel(const float *at, int64_t pitch, int64_t slice, bool inside,
                                                const float place[3], const int axes) {
  const float value = *at, across = at[1] - at[-1], down = at[pitch] - at[-pitch];
  const float deeper = axes == 3 ? at[slice] - at[-slice] : 0;
  return (vox_subset_voxel){inside ? value : 0,
                            {inside ? across / 2 : 0, inside ? down / 2 : 0, inside ? deeper / 2 : 0},
                            {place[0], place[1], place[2]}};
}

VOX_ALWAYS_INLINE void sum_over_subset(const workspace *w, double *totals, const bool of_residual,
                                       const int axes) {
  const int *radius = w->rules->radius, count = of_residual ? vox_residual_sums(axes) : vox_subset_sums(axes);
  const int64_t pitch = w->subset.pitch, slice = w->subset.slice;
  const float last = (float)radius[0], scale = 1 / last;
  float sums[VOX_MOST_SUBSET_SUMS * LANES];
  memset(totals, 0, (size_t)count * sizeof *totals);
  for (int z = -radius[2]; z <= radius[2]; ++z) {
    memset(sums, 0, (size_t)count * LANES * sizeof *sums);
    for (int y = -radius[1]; y <= radius[1]; ++y) {
      const float *row =
          w->values + (z + w->subset.radius[2]) * slice + (y + w->subset.radius[1]) * pitch + 1;
      const float *samples = w->samples;
      const float down = (float)y / (float)radius[1], deeper = axes == 3 ? (float)z / (float)radius[2] : 0;
      if (of_residual)
        warp_row(w, y, z, axes);
      for (int64_t x = 0; x <= 2 * radius[0]; x += LANES) {
        VOX_ROLLED
        for (int i = 0; i < LANES; ++i) {
          const float across = (float)(x - radius[0]) + lane_numbers[i],
                      place[3] = {across * scale, down, deeper};
          const vox_subset_voxel voxel = subset_voxel(row + x + i, pitch, slice, across <= last, place, axes);
          const float residual = of_residual ? samples[x + i] - voxel.value : 0;
          if (of_residual)
            vox_add_residual(sums + i, LANES, &voxel, across <= last ? residual : 0, axes);
          else
            vox_add_subset_voxel(sums + i, LANES, &voxel, axes);
        }
      }
    }
    for (int k = 0; k < count * LANES; ++k)
      totals[k / LANES] += sums[k];
  }
}

VOX_ALWAYS_INLINE void iterate(workspace *w, const int axes) {
  prefilter(w, axes);
  sum_over_subset(w, w->fit.subset_sums, false, axes);
  vox_factor_fit(&w->fit, w->rules, axes);
  while (!w->fit.finished) {
    double sums[VOX_MOST_UNKNOWNS + 3];
    sum_over_subset(w, sums, true, axes);
    vox_step_fit(&w->fit, w->rules, sums, axes);
  }
}

static void run_refinement(const vox_point_job *job, vox_motion *motion) {
  const int axes = job->rules->axes;
  workspace w;
  lay_out(&w, job->rules, job->scratch);
  vox_begin_fit(&w.fit, job->rules, job->place, motion);
  if (!load_box(&w, job, job->source, &w.subset, w.fit.centre, w.values, 1, 0) ||
      !load_box(&w, job, job->frame, &w.patch, w.fit.patch_centre, w.coefficients, vox_spline_gain(axes),
                vox_spline_margin(axes)))
    vox_fail_fit(&w.fit, job->rules, VOX_POINT_NON_FINITE);
  else if (axes == 2)
    iterate(&w, 2);
  else
    iterate(&w, 3);
  *motion = w.fit.motion;
}

const vox_track_stage VOX_REFINE_STAGE = {refine_scratch, run_refinement};
