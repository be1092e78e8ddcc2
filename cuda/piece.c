#include "cuda/piece.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Enough for a launch to fill the GPU. */
enum { BAND_VOXELS = 1 << 20 };

vox_tiling vox_piece_bands(const vox_cuda_launch *launch, const int64_t full_size[3], const vox_box *piece) {
  const vox_plan *plan = launch->job.plan;
  vox_tiling bands = vox_tiling_start(piece, &plan->window, 0);
  const int axis = full_size[2] > 1 ? 2 : full_size[1] > 1 ? 1 : 0;
  const int64_t layer = vox_volume(full_size) / full_size[axis];
  /* A band much thinner than the window would repeat too much of its neighbours' work. */
  const int64_t depth = vox_max(vox_divide_up(BAND_VOXELS, layer), vox_window_width(&plan->window, axis) / 4);
  const int64_t block =
      launch->method->block_size ? launch->method->block_size(plan, &launch->limits, axis) : 1;
  bands.size[axis] = vox_min(vox_round_up(depth, block), piece->size[axis]);
  return bands;
}

static void take_scratch(vox_cuda_launch *launch, vox_arena *arena, const int64_t size[3]) {
  launch->scratch_bytes = launch->method->scratch(launch->job.plan, &launch->limits, size);
  launch->scratch = vox_arena_take(arena, launch->scratch_bytes, 1);
}

void vox_piece_lay_out(vox_cuda_launch *launch, vox_arena *arena, const int64_t full_size[3]) {
  vox_job *job = &launch->job;
  const vox_plan *plan = job->plan;
  if (job->input.memory == VOX_MEMORY_DEVICE) {
    take_scratch(launch, arena, full_size);
    return;
  }
  const vox_box full = {{0, 0, 0}, {full_size[0], full_size[1], full_size[2]}};
  const vox_tiling bands = vox_piece_bands(launch, full_size, &full);
  take_scratch(launch, arena, bands.size);
  int64_t staged[3];
  for (int axis = 0; axis < 3; ++axis)
    staged[axis] = vox_staged_size(&plan->window, plan->extent, axis, full_size[axis]);
  job->input.data = vox_arena_take(arena, vox_volume(staged), vox_type_size(plan->input_type));
  for (int i = 0; i < plan->output_count; ++i)
    job->outputs[i].data = vox_arena_take(arena, vox_volume(full_size), vox_type_size(plan->output_type));
}

static void make_dense(vox_view *view, vox_box box) {
  view->memory = VOX_MEMORY_DEVICE;
  view->box = box;
  view->stride[0] = 1;
  view->stride[1] = box.size[0];
  view->stride[2] = box.size[0] * box.size[1];
}

void vox_piece_place(vox_cuda_launch *launch, const vox_box *piece) {
  vox_job *job = &launch->job;
  job->box = *piece;
  make_dense(&job->input, vox_staged_box(&job->plan->window, job->plan->extent, piece));
  for (int i = 0; i < job->plan->output_count; ++i)
    make_dense(&job->outputs[i], *piece);
}

int64_t vox_piece_input_needed(const vox_job *piece, const vox_box *band) {
  const vox_box *held = &piece->input.box;
  const vox_box read = vox_staged_box(&piece->plan->window, piece->plan->extent, band);
  int64_t last = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t end = read.start[axis] + read.size[axis] - held->start[axis];
    const bool wraps = read.start[axis] < held->start[axis] || end > held->size[axis];
    last += ((wraps ? held->size[axis] : end) - 1) * piece->input.stride[axis];
  }
  return last + 1;
}

/* The longest run from voxel `index` of the box that is evenly spaced in the host's memory. */
static int64_t host_run(const vox_view *host, const vox_box *box, int64_t index, char **voxel) {
  int64_t place[3], at[3];
  for (int axis = 0; axis < 3; ++axis) {
    place[axis] = index % box->size[axis];
    index /= box->size[axis];
    at[axis] = vox_modulo(box->start[axis] + place[axis], host->extent[axis]);
  }
  *voxel = vox_view_at(host, at[0], at[1], at[2]);
  int64_t run = 1, layer = 1;
  for (int axis = 0; axis < 3 && host->stride[axis] == layer * host->stride[0]; ++axis) {
    const int64_t remaining = box->size[axis] - place[axis], before_wrap = host->extent[axis] - at[axis];
    run += (vox_min(remaining, before_wrap) - 1) * layer;
    if (box->start[axis] < 0 || box->start[axis] + box->size[axis] > host->extent[axis])
      break;
    layer *= box->size[axis];
  }
  return run;
}

/* A long run is not read again soon, so stores that pass the cache spare a read of their target. */
static void copy_run(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t count,
                     size_t size) {
#ifdef __SSE2__
  enum { LINE = 64, LONG_RUN = 4096 };
  size_t bytes = (size_t)count * size;
  if (to_stride == 1 && from_stride == 1 && bytes >= LONG_RUN) {
    const size_t head = (LINE - (uintptr_t)to % LINE) % LINE;
    memcpy(to, from, head);
    for (to += head, from += head, bytes -= head; bytes >= LINE; to += LINE, from += LINE, bytes -= LINE)
      for (int i = 0; i < 4; ++i)
        _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
    _mm_sfence();
    memcpy(to, from, bytes);
    return;
  }
#endif
  vox_copy_row(to, to_stride, from, from_stride, count, size);
}

void vox_piece_gather(char *dense, const vox_view *host, const vox_box *box, int64_t first, int64_t count) {
  const size_t size = vox_type_size(host->type);
  for (int64_t done = 0, run; done < count; done += run) {
    char *voxel = NULL;
    run = vox_min(host_run(host, box, first + done, &voxel), count - done);
    copy_run(dense + (size_t)done * size, 1, voxel, host->stride[0], run, size);
  }
}

void vox_piece_scatter(const char *dense, const vox_view *host, const vox_box *box, int64_t first,
                       int64_t count) {
  const size_t size = vox_type_size(host->type);
  for (int64_t done = 0, run; done < count; done += run) {
    char *voxel = NULL;
    run = vox_min(host_run(host, box, first + done, &voxel), count - done);
    copy_run(voxel, host->stride[0], dense + (size_t)done * size, 1, run, size);
  }
}
