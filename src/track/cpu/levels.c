#include "track/cpu/levels.h"

#include <string.h>

#include "core/threads/parallel.h"
#include "track/cpu/kernels.h"

enum { VOXELS_PER_TASK = 1 << 18, HALVED_RUN = 256 };

typedef struct level_job {
  const vox_view *from, *to;
  const vox_real_kernels *doubles;
} level_job;

static void copy_rows(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const level_job *job = user;
  const int64_t *extent = job->to->extent;
  for (int64_t row = first; row < end; ++row)
    vox_copy_row(vox_view_at(job->to, 0, row % extent[1], row / extent[1]), 1,
                 vox_view_at(job->from, 0, row % extent[1], row / extent[1]), job->from->stride[0], extent[0],
                 vox_type_size(job->to->type));
}

static int taps_along(const level_job *job, int axis) {
  return job->to->extent[axis] < job->from->extent[axis] ? 4 : 1;
}

static int source_along(const level_job *job, int axis, int i, int tap) {
  return taps_along(job, axis) > 1 ? vox_halving_source(i, tap, (int)job->from->extent[axis]) : i;
}

static double weight_along(const level_job *job, int axis, int tap) {
  return taps_along(job, axis) > 1 ? vox_halving_weight(tap) : 1;
}

static void halve_run(const level_job *job, int x, int y, int z, int count) {
  const int first = source_along(job, 0, x, 0), length = source_along(job, 0, x + count - 1, 3) - first + 1;
  double row[2 * HALVED_RUN + 2], sums[2 * HALVED_RUN + 2] = {0};
  for (int deep = 0; deep < taps_along(job, 2); ++deep)
    for (int down = 0; down < taps_along(job, 1); ++down) {
      const double weight = weight_along(job, 1, down) * weight_along(job, 2, deep);
      vox_load_doubles(row, job->from, job->doubles, first, source_along(job, 1, y, down),
                       source_along(job, 2, z, deep), length);
      for (int i = 0; i < length; ++i)
        sums[i] += weight * row[i];
    }
  const int last = (int)job->from->extent[0];
  for (int i = 0; i < count && taps_along(job, 0) > 1; ++i) {
    row[i] = 0;
    for (int tap = 0; tap < 4; ++tap)
      row[i] += vox_halving_weight(tap) * sums[vox_halving_source(x + i, tap, last) - first];
  }
  job->doubles->store[job->to->type](vox_view_at(job->to, x, y, z), taps_along(job, 0) > 1 ? row : sums,
                                     count, 1);
}

static void halve_rows(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const level_job *job = user;
  const int64_t *extent = job->to->extent;
  for (int64_t row = first; row < end; ++row)
    for (int x = 0; x < extent[0]; x += HALVED_RUN)
      halve_run(job, x, (int)(row % extent[1]), (int)(row / extent[1]),
                (int)vox_min(HALVED_RUN, extent[0] - x));
}

vox_status vox_fill_level(const vox_track_setup *setup, const vox_real_kernels *doubles, const vox_view *from,
                          const vox_view *to) {
  level_job job = {from, to, doubles};
  const bool halves = vox_volume(to->extent) < vox_volume(from->extent);
  return vox_parallel_for(setup->context, setup->threads, to->extent[1] * to->extent[2],
                          vox_divide_up(halves ? VOXELS_PER_TASK / 8 : VOXELS_PER_TASK, to->extent[0]),
                          halves ? halve_rows : copy_rows, &job, NULL);
}

typedef struct shrink_job {
  const vox_view *image;
  const vox_thumbnail *thumbnail;
  const vox_real_kernels *doubles;
} shrink_job;

static void shrink_rows(void *user, int64_t first, int64_t end, int worker) {
  (void)worker;
  const shrink_job *job = user;
  const int *factor = job->thumbnail->factor, *extent = job->thumbnail->extent, width = extent[0] * factor[0];
  const double share = 1 / ((double)factor[0] * factor[1] * factor[2]);
  for (int64_t row = first; row < end; ++row) {
    double *means = job->thumbnail->voxels + row * extent[0];
    memset(means, 0, (size_t)extent[0] * sizeof *means);
    for (int x = 0, left = factor[0]; x < width; x += HALVED_RUN) {
      const int count = (int)vox_min(HALVED_RUN, width - x);
      double values[HALVED_RUN], sums[HALVED_RUN] = {0};
      for (int line = 0; line < factor[1] * factor[2]; ++line) {
        vox_load_doubles(values, job->image, job->doubles, x,
                         (int)(row % extent[1]) * factor[1] + line % factor[1],
                         (int)(row / extent[1]) * factor[2] + line / factor[1], count);
        for (int i = 0; i < count; ++i)
          sums[i] += values[i];
      }
      for (int i = 0; i < count; ++i) {
        *means += sums[i] * share;
        means += --left == 0;
        left = left ? left : factor[0];
      }
    }
  }
}

vox_status vox_shrink_image(const vox_track_setup *setup, const vox_real_kernels *doubles,
                            const vox_view *image, const vox_thumbnail *thumbnail) {
  const int *factor = thumbnail->factor, *extent = thumbnail->extent;
  shrink_job job = {image, thumbnail, doubles};
  return vox_parallel_for(setup->context, setup->threads, (int64_t)extent[1] * extent[2],
                          vox_divide_up(VOXELS_PER_TASK, image->extent[0] * factor[1] * factor[2]),
                          shrink_rows, &job, NULL);
}
