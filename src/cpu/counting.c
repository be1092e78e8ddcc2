#include "cpu/counting.h"

#include <math.h>
#include <string.h>

enum { CHUNK = 512 };

/* NULL beyond an edge where no voxel stands in. */
static const char *voxel_at(const vox_view *view, vox_boundary boundary, int64_t x, int64_t y, int64_t z) {
  const int64_t at[3] = {x, y, z};
  int64_t offset = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t place = vox_locate(at[axis], vox_box_axis(&view->box, view->extent, axis), boundary);
    if (place == VOX_OUTSIDE)
      return NULL;
    offset += place * view->stride[axis];
  }
  return (const char *)view->data + offset * vox_voxel_bytes(view->type);
}

/* At most a chunk. It may give the voxels themselves. */
static const void *as_reals(void *room, const vox_real_kernels *real, const vox_view *view,
                            const char *voxels, int64_t count) {
  double packed[CHUNK];
  if (view->stride[0] != 1)
    vox_copy_row(packed, 1, voxels, view->stride[0], count, (size_t)vox_voxel_bytes(view->type));
  else if (vox_type_is_real(view->type) && vox_voxel_bytes(view->type) == real->size)
    return voxels;
  real->load[view->type](room, view->stride[0] == 1 ? voxels : (const char *)packed, count);
  return room;
}

static void leave_out(const vox_cpu_tile *tile, uint8_t *flags, const vox_view *view, const char *voxels,
                      int64_t count, const double range[2], bool omits_nan) {
  const int64_t size = vox_voxel_bytes(view->type);
  const vox_real_kernels *real =
      size <= 2 || view->type == VOX_FLOAT32 ? &tile->kernels->floats : &tile->kernels->doubles;
  double room[CHUNK];
  for (int64_t x = 0; x < count; x += CHUNK) {
    const int64_t length = vox_min(CHUNK, count - x);
    real->leave_out(flags + x, as_reals(room, real, view, voxels + x * view->stride[0] * size, length),
                    length, range[0], range[1], omits_nan);
  }
}

/* For voxels that follow each other in the views. */
static void flag_run(const vox_cpu_tile *tile, uint8_t *flags, int64_t x, int64_t count, int64_t y,
                     int64_t z) {
  const vox_plan *plan = tile->job.plan;
  const vox_counted *counted = &plan->counted;
  const vox_view *image = &tile->job.inputs[0], *mask = &tile->job.inputs[plan->input_count - 1];
  const char *in_mask = counted->has_mask ? voxel_at(mask, plan->window.boundary, x, y, z) : NULL;
  if (in_mask && mask->type == VOX_UINT8 && mask->stride[0] == 1) {
    tile->kernels->flag_nonzero(flags, (const uint8_t *)in_mask, count);
  } else {
    memset(flags, 1, (size_t)count);
    if (in_mask)
      leave_out(tile, flags, mask, in_mask, count, (const double[]){-INFINITY, 0}, true);
  }
  if (vox_has_missing(counted) && memchr(flags, 1, (size_t)count))
    leave_out(tile, flags, image, voxel_at(image, plan->window.boundary, x, y, z), count, counted->padding,
              counted->omits_nan);
}

const uint8_t *vox_counted_row(const vox_cpu_tile *tile, int64_t first, int64_t count, int64_t y, int64_t z) {
  const int64_t *extent = tile->job.plan->extent;
  const vox_boundary boundary = tile->job.plan->window.boundary;
  const uint8_t beyond = boundary == VOX_BOUNDARY_CONSTANT;
  uint8_t *flags = tile->flags;
  if (vox_fold(y, extent[1], boundary) == VOX_OUTSIDE || vox_fold(z, extent[2], boundary) == VOX_OUTSIDE)
    return memset(flags, beyond, (size_t)count);
  const int64_t end = first + count, inner = vox_min(vox_max(first, 0), end),
                inner_end = vox_max(vox_min(end, extent[0]), inner);
  if (inner < inner_end)
    flag_run(tile, flags + (inner - first), inner, inner_end - inner, y, z);
  for (int64_t entry = 0; entry < count - (inner_end - inner); ++entry) {
    const int64_t x = first + entry < inner ? first + entry : first + entry + inner_end - inner;
    const int64_t folded = vox_fold(x, extent[0], boundary);
    if (folded == VOX_OUTSIDE)
      flags[x - first] = beyond;
    else if (folded >= inner && folded < inner_end)
      flags[x - first] = flags[folded - first];
    else
      flag_run(tile, flags + (x - first), x, 1, y, z);
  }
  return flags;
}

static void put_number(vox_cpu_tile *tile, const vox_view *output, char *to, double number, int64_t count) {
  uint64_t pixel = 0;
  tile->saw_nan |= tile->kernels->doubles.store[output->type](&pixel, &number, 1, 1);
  if (pixel == 0 && output->stride[0] == 1)
    memset(to, 0, (size_t)(count * vox_voxel_bytes(output->type)));
  else
    vox_copy_row(to, output->stride[0], &pixel, 0, count, (size_t)vox_voxel_bytes(output->type));
}

static void put_through_doubles(vox_cpu_tile *tile, vox_outside rule, int index, char *to, const char *from,
                                int64_t count) {
  const vox_view *input = &tile->job.inputs[0], *output = &tile->job.outputs[index];
  const vox_real_kernels *doubles = &tile->kernels->doubles;
  const int64_t size = vox_voxel_bytes(output->type);
  const vox_counted counted = tile->job.plan->counted;
  double room[CHUNK], results[CHUNK];
  for (int64_t x = 0; x < count; x += CHUNK) {
    const int64_t length = vox_min(CHUNK, count - x);
    const double *values =
        as_reals(room, doubles, input, from + x * input->stride[0] * vox_voxel_bytes(input->type), length);
    for (int64_t i = 0; i < length; ++i)
      results[i] = vox_outside_result(&counted, rule, index, values[i]);
    tile->saw_nan |= doubles->store[output->type](room, results, length, 1);
    vox_copy_row(to + x * output->stride[0] * size, output->stride[0], room, 1, length, (size_t)size);
  }
}

static void put_run(vox_cpu_tile *tile, vox_outside rule, int index, char *to, const char *from,
                    int64_t count) {
  const vox_counted *counted = &tile->job.plan->counted;
  const vox_view *input = &tile->job.inputs[0], *output = &tile->job.outputs[index];
  const bool keeps = rule == VOX_OUTSIDE_KEEP || !counted->zeroes[index];
  if (rule == VOX_OUTSIDE_VALUE || (!keeps && !vox_has_missing(counted)))
    put_number(tile, output, to, vox_outside_result(counted, rule, index, 0), count);
  else if (keeps && output->type == input->type)
    vox_copy_row(to, output->stride[0], from, input->stride[0], count, (size_t)vox_voxel_bytes(input->type));
  else if (keeps && output->type == VOX_FLOAT32 && input->type != VOX_FLOAT64 && input->stride[0] == 1 &&
           output->stride[0] == 1)
    tile->kernels->floats.load[input->type](to, from, count);
  else
    put_through_doubles(tile, rule, index, to, from, count);
}

void vox_put_outside(vox_cpu_tile *tile, vox_outside rule, int64_t first, int64_t count, int64_t y,
                     int64_t z) {
  const vox_job *job = &tile->job;
  const vox_box *held = &job->inputs[0].box;
  /* Under wrap a stage's box may pass the voxels that are held. */
  for (int64_t x = first, length; x < first + count; x += length) {
    const bool is_held = x >= held->start[0] && x < held->start[0] + held->size[0];
    length = is_held ? vox_min(first + count, held->start[0] + held->size[0]) - x : 1;
    const char *from = voxel_at(&job->inputs[0], VOX_BOUNDARY_WRAP, x, y, z);
    for (int index = 0; index < job->plan->output_count; ++index)
      put_run(tile, rule, index, vox_view_at(&job->outputs[index], x, y, z), from, length);
  }
}

void vox_put_flagged(vox_cpu_tile *tile, vox_outside rule, const uint8_t *flags, uint8_t flag, int64_t y,
                     int64_t z) {
  const vox_box *box = &tile->job.box;
  const uint8_t *end = flags + box->size[0];
  for (const uint8_t *first = flags, *last; (first = memchr(first, flag, (size_t)(end - first)));
       first = last) {
    last = memchr(first, !flag, (size_t)(end - first));
    last = last ? last : end;
    vox_put_outside(tile, rule, box->start[0] + (first - flags), last - first, y, z);
  }
}
