#include "track/find/texture.h"

#include <stdlib.h>

#include "voxfilt/separable.h"

/* In the texture's voxels. */
static const double FINE_SIGMA = 1.1, COARSE_SIGMA = 3;

static int64_t voxels_in(const int extent[3]) { return (int64_t)extent[0] * extent[1] * extent[2]; }

/* Free its voxels, even if this fails. */
static vox_status fetch(vox_thumbnail *thumbnail, vox_matcher *matcher, int slot,
                        const vox_match_rules *rules) {
  for (int a = 0; a < 3; ++a)
    thumbnail->extent[a] = rules->extent[a] / thumbnail->factor[a];
  thumbnail->voxels = malloc((size_t)voxels_in(thumbnail->extent) * sizeof *thumbnail->voxels);
  return thumbnail->voxels ? matcher->shrink(matcher, slot, thumbnail)
                           : VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a small copy of the image");
}

/* Brings the values to 0 to 1, whatever their offset and size. Those that are not finite become the mean. */
static void normalise(const vox_thumbnail *thumbnail, float *values) {
  const int64_t count = voxels_in(thumbnail->extent);
  double low = INFINITY, high = -INFINITY, sum = 0, finite = 0;
  for (int64_t i = 0; i < count; ++i) {
    const double value = thumbnail->voxels[i];
    if (!vox_is_finite(value))
      continue;
    low = value < low ? value : low;
    high = value > high ? value : high;
    sum += value;
    ++finite;
  }
  const double gain = 1 / (high - low), mean = sum / finite;
  const bool varies = high > low && vox_is_finite(mean * gain);
  for (int64_t i = 0; i < count; ++i)
    values[i] =
        varies ? (float)(((vox_is_finite(thumbnail->voxels[i]) ? thumbnail->voxels[i] : mean) - low) * gain)
               : 0;
}

static vox_status blur(const vox_track_setup *setup, const float *from, float *to, const int extent[3],
                       double sigma, const int scale[3]) {
  const vox_view input = vox_dense_view(from, VOX_FLOAT32, extent[0], extent[1], extent[2]);
  const vox_view output = vox_dense_view(to, VOX_FLOAT32, extent[0], extent[1], extent[2]),
                 *outputs = &output;
  const vox_gaussian_params params = {
      .struct_size = sizeof params,
      .sigma.along = {sigma * scale[0], sigma * scale[1], extent[2] > 1 ? sigma * scale[2] : 0},
      .boundary = VOX_BOUNDARY_REFLECT,
      .truncate = 3};
  const vox_run_options options = {sizeof options, VOX_BACKEND_CPU, .max_threads = setup->threads};
  vox_plan *plan = NULL;
  VOX_TRY(vox_plan_gaussian(setup->context, &input, VOX_FLOAT32, &params, &plan));
  const vox_status status = vox_run(plan, &input, &outputs, 1, &options, NULL);
  vox_plan_destroy(plan);
  return status;
}

/* Means of boxes alone would alias fine speckle, so the last halving follows the blur. */
static vox_status filter(vox_texture *texture, const vox_track_setup *setup, const vox_thumbnail *thumbnail,
                         const int step[3], float *plain) {
  float *blurred = (float *)thumbnail->voxels, *kept = texture->voxels;
  normalise(thumbnail, plain);
  VOX_TRY(blur(setup, plain, blurred, thumbnail->extent, FINE_SIGMA, step));
  for (int64_t z = 0; z < texture->extent[2]; ++z)
    for (int64_t y = 0; y < texture->extent[1]; ++y)
      for (int64_t x = 0; x < texture->extent[0]; ++x)
        *kept++ =
            blurred[(z * step[2] * thumbnail->extent[1] + y * step[1]) * thumbnail->extent[0] + x * step[0]];
  VOX_TRY(blur(setup, texture->voxels, plain, texture->extent, COARSE_SIGMA, (const int[]){1, 1, 1}));
  for (int64_t i = 0; i < voxels_in(texture->extent); ++i)
    texture->voxels[i] -= plain[i];
  return VOX_OK;
}

vox_status vox_make_texture(vox_texture *texture, const vox_track_setup *setup, vox_matcher *matcher,
                            int slot, const int factor[3]) {
  vox_thumbnail thumbnail;
  int step[3];
  for (int a = 0; a < 3; ++a) {
    step[a] = factor[a] > 1 ? 2 : 1;
    thumbnail.factor[a] = factor[a] / step[a];
    texture->factor[a] = factor[a];
    texture->extent[a] = setup->rules[0].extent[a] / factor[a];
    texture->origin[a] = (thumbnail.factor[a] - 1) / 2.0;
  }
  vox_status status = fetch(&thumbnail, matcher, slot, setup->rules);
  float *plain = malloc((size_t)voxels_in(thumbnail.extent) * sizeof *plain);
  texture->voxels = malloc((size_t)voxels_in(texture->extent) * sizeof *texture->voxels);
  if (status == VOX_OK)
    status = plain && texture->voxels
                 ? filter(texture, setup, &thumbnail, step, plain)
                 : VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a small copy of the image");
  free(plain);
  free(thumbnail.voxels);
  return status;
}

static const float *voxel_of(const vox_texture *texture, const int voxel[3]) {
  return texture->voxels + ((int64_t)voxel[2] * texture->extent[1] + voxel[1]) * texture->extent[0] +
         voxel[0];
}

static inline float in_slice(const float *at, int width, float across, float down) {
  const float left = at[0] + down * (at[width] - at[0]), right = at[1] + down * (at[width + 1] - at[1]);
  return left + across * (right - left);
}

void vox_sample_texture(const vox_texture *texture, const float centre[3], const float warp[3][3],
                        const vox_pattern *pattern, float *samples) {
  const int *extent = texture->extent, count = pattern->count, width = extent[0], slice = width * extent[1];
  float past[3][VOX_MOST_SAMPLES], corners[VOX_MOST_SAMPLES] = {0}; /* float32 holds any texture's indices */
  for (int a = 0; a < 3; ++a) {
    const float last = fmaxf((float)extent[a] - 1.1F, 0), stride = (float)(a == 0   ? 1
                                                                           : a == 1 ? width
                                                                                    : slice);
    const float start = centre[a], x = warp[a][0], y = warp[a][1], z = warp[a][2];
    for (int k = 0; k < count; ++k) {
      const float place = start + pattern->offsets[a][k] + x * pattern->offsets[0][k] +
                          y * pattern->offsets[1][k] + z * pattern->offsets[2][k];
      const float above = place > 0 ? place : 0, held = above < last ? above : last, whole = (float)(int)held;
      past[a][k] = held - whole;
      corners[k] += whole * stride;
    }
  }
  for (int k = 0; k < count; ++k) {
    const float *at = texture->voxels + (int)corners[k], near = in_slice(at, width, past[0][k], past[1][k]);
    samples[k] = extent[2] > 1
                     ? near + past[2][k] * (in_slice(at + slice, width, past[0][k], past[1][k]) - near)
                     : near;
  }
}

bool vox_climb(const vox_texture *texture, int voxel[3], float sign) {
  const int *extent = texture->extent, deep = extent[2] > 1;
  const float *own = voxel_of(texture, voxel);
  float highest = sign * *own;
  int way[3] = {0, 0, 0};
  for (int z = -deep; z <= deep; ++z)
    for (int y = -1; y <= 1; ++y)
      for (int x = -1; x <= 1; ++x)
        if (sign * own[(z * extent[1] + y) * extent[0] + x] > highest) {
          highest = sign * own[(z * extent[1] + y) * extent[0] + x];
          way[0] = x, way[1] = y, way[2] = z;
        }
  for (int a = 0; a < 3; ++a)
    voxel[a] += way[a];
  return highest > sign * *own;
}

void vox_place_spot(const vox_texture *texture, const int voxel[3], float place[3]) {
  const float *own = voxel_of(texture, voxel);
  for (int a = 0, stride = 1; a < 3; stride *= texture->extent[a++]) {
    const float bend = texture->extent[a] > 1 ? 2 * *own - own[-stride] - own[stride] : 0;
    place[a] = (float)voxel[a] + (bend != 0 ? (own[stride] - own[-stride]) / (2 * bend) : 0);
  }
}

/* A pattern can have one mean in every box of one size, but not of the next size too. */
vox_status vox_is_blank(vox_matcher *matcher, int slot, const vox_match_rules *rules, bool *blank) {
  vox_status status = VOX_OK;
  *blank = true;
  for (int more = 1; more <= 2 && *blank; ++more) {
    vox_thumbnail thumbnail;
    for (int a = 0; a < 3; ++a)
      thumbnail.factor[a] = (int)vox_min(rules->extent[a] / 64 + more, rules->extent[a]);
    status = fetch(&thumbnail, matcher, slot, rules);
    *blank = status == VOX_OK;
    for (int64_t i = 1; *blank && i < voxels_in(thumbnail.extent); ++i)
      *blank = thumbnail.voxels[i] == thumbnail.voxels[0] ||
               (isnan(thumbnail.voxels[i]) && isnan(thumbnail.voxels[0]));
    free(thumbnail.voxels);
  }
  return status;
}
