#include "cpu/rows.h"

/* Strided voxels pass through a buffer of this many, so that the conversions see only contiguous ones. */
enum { PACKED_VOXELS = 256 };
enum { WIDEST_PREFETCHED_STRIDE = 4 };

void vox_map_row(vox_row_map *map, int64_t first, int64_t count, vox_axis held, vox_boundary boundary) {
  const int64_t begin = vox_max(first, held.start), end = vox_min(first + count, held.start + held.size);
  map->count = count;
  map->inner_first = begin - first;
  map->inner_count = end - begin;
  map->inner_source = begin - held.start;
  for (int64_t entry = 0; entry < count - map->inner_count; ++entry)
    map->margin_sources[entry] = vox_locate(first + vox_margin_place(map, entry), held, boundary);
}

static inline void repeat(void *row, const vox_real_kernels *real, int64_t x, int64_t from, int64_t count) {
  if (count > 1)
    memcpy((char *)row + x * real->size, (char *)row + from * real->size, (size_t)(count * real->size));
  else if (real->size == sizeof(float))
    ((float *)row)[x] = ((float *)row)[from];
  else
    ((double *)row)[x] = ((double *)row)[from];
}

void vox_fill_row(void *row, const vox_real_kernels *real, int64_t count, double value) {
  for (int64_t x = 0; x < count; ++x)
    vox_put(row, real, x, value);
}

void vox_load_row(void *row, const vox_job *job, const vox_real_kernels *real, const vox_row_map *map,
                  int64_t y, int64_t z) {
  const vox_view *input = &job->inputs[0];
  const vox_load_fn load = real->load[input->type];
  const int64_t size = vox_voxel_bytes(input->type), step = input->stride[0] * size;
  const int64_t items = job->items, place = items * real->size;
  const char *voxels = (const char *)input->data + (y * input->stride[1] + z * input->stride[2]) * size;

  char *inner = (char *)row + map->inner_first * place;
  if (vox_row_is_dense(input, items)) {
    load(inner, voxels + map->inner_source * step, map->inner_count * items);
  } else if (items > 1) {
    for (int64_t x = 0; x < map->inner_count; ++x)
      load(inner + x * place, voxels + (map->inner_source + x) * step, items);
  } else {
    double packed[PACKED_VOXELS];
    for (int64_t x = 0; x < map->inner_count; x += PACKED_VOXELS) {
      const int64_t count = vox_min(PACKED_VOXELS, map->inner_count - x);
      vox_copy_row(packed, 1, voxels + (map->inner_source + x) * step, input->stride[0], count, (size_t)size);
      load(inner + x * place, packed, count);
    }
  }

  for (int64_t entry = 0; entry < map->count - map->inner_count; ++entry) {
    const int64_t x = vox_margin_place(map, entry), source = map->margin_sources[entry];
    const int64_t within_inner = source - map->inner_source;
    if (source == VOX_OUTSIDE)
      vox_fill_row((char *)row + x * place, real, items, job->plan->window.value);
    else if (within_inner >= 0 && within_inner < map->inner_count)
      repeat(row, real, x * items, (map->inner_first + within_inner) * items, items);
    else
      load((char *)row + x * place, voxels + source * step, items);
  }
}

void vox_store_row(vox_cpu_tile *tile, int output, const vox_real_kernels *real, const void *row, double gain,
                   int64_t y, int64_t z) {
  const vox_view *view = &tile->job.outputs[output];
  const vox_store_fn store = real->store[view->type];
  const int64_t width = tile->job.box.size[0], items = tile->job.items;
  const int64_t size = vox_voxel_bytes(view->type), step = view->stride[0] * size;
  char *voxels = vox_view_at(view, tile->job.box.start[0], y, z);
  if (vox_row_is_dense(view, items)) {
    tile->saw_nan |= store(voxels, row, width * items, gain);
  } else if (items > 1) {
    for (int64_t x = 0; x < width; ++x)
      tile->saw_nan |= store(voxels + x * step, (const char *)row + x * items * real->size, items, gain);
  } else {
    double packed[PACKED_VOXELS];
    for (int64_t x = 0; x < width; x += PACKED_VOXELS) {
      const int64_t count = vox_min(PACKED_VOXELS, width - x);
      tile->saw_nan |= store(packed, (const char *)row + x * real->size, count, gain);
      vox_copy_row(voxels + x * step, view->stride[0], packed, 1, count, (size_t)size);
    }
  }
}

static void expect(vox_upcoming *upcoming, const vox_view *view, int64_t items, int64_t x, int64_t y,
                   int64_t z) {
  if (!vox_row_is_dense(view, items) && (view->stride[0] < 1 || view->stride[0] > WIDEST_PREFETCHED_STRIDE))
    return;
  upcoming->rows[upcoming->count].first = vox_view_at(view, x, y, z);
  upcoming->rows[upcoming->count++].step = (items > 1 ? 1 : view->stride[0]) * vox_voxel_bytes(view->type);
}

void vox_expect_load(vox_upcoming *upcoming, const vox_job *job, int64_t y, int64_t z) {
  const vox_box *held = &job->inputs[0].box;
  const int64_t x = vox_min(job->box.start[0], held->start[0] + held->size[0] - job->box.size[0]);
  if (x >= held->start[0] && y != VOX_OUTSIDE && z != VOX_OUTSIDE)
    expect(upcoming, &job->inputs[0], job->items, x, held->start[1] + y, held->start[2] + z);
}

void vox_expect_store(vox_upcoming *upcoming, const vox_job *job, int64_t y, int64_t z) {
  expect(upcoming, &job->outputs[0], job->items, job->box.start[0], y, z);
}
