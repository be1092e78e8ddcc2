#include "cuda/runtime/piece.h"

#include <string.h>

/* Enough for a launch to fill the GPU. */
enum { BAND_VOXELS = 1 << 20 };

static int last_step(const vox_piece *piece) { return piece->call->plan->step_count - 1; }
static bool is_staged(const vox_piece *piece) { return piece->call->inputs[0].memory == VOX_MEMORY_HOST; }

static int band_axis(const vox_piece *piece) {
  return piece->full_size[2] > 1 ? 2 : piece->full_size[1] > 1 ? 1 : 0;
}

static int64_t band_depth(const vox_piece *piece) {
  const int axis = band_axis(piece);
  const int64_t layer = vox_volume(piece->full_size) / piece->full_size[axis];
  /* A band much thinner than the window would repeat too much of its neighbours' work. */
  const int64_t depth =
      vox_max(vox_divide_up(BAND_VOXELS, layer), vox_window_width(&piece->call->plan->window, axis) / 4);
  int64_t block = 1;
  for (const vox_cuda_launch *step = piece->steps; step <= piece->steps + last_step(piece); ++step)
    if (step->method->block_size)
      block = vox_max(block, step->method->block_size(step->job.plan, &step->limits, axis));
  return vox_min(vox_round_up(depth, block), piece->full_size[axis]);
}

vox_tiling vox_piece_bands(const vox_piece *piece) {
  vox_tiling bands = vox_tiling_start(&vox_piece_last(piece)->box, &piece->call->plan->window, 0);
  bands.size[band_axis(piece)] = vox_min(band_depth(piece), bands.size[band_axis(piece)]);
  return bands;
}

/* The steps run one after the other, so they share it. */
static void take_scratch(vox_piece *piece, vox_arena *arena) {
  int64_t size[3], most = 0;
  memcpy(size, piece->full_size, sizeof size);
  if (is_staged(piece))
    size[band_axis(piece)] = band_depth(piece);
  for (int i = last_step(piece); i >= 0; --i) {
    vox_cuda_launch *step = &piece->steps[i];
    step->scratch_bytes = step->method->scratch(step->job.plan, &step->limits, size);
    most = vox_max(most, step->scratch_bytes);
    vox_grow_to_staged(&step->job.plan->window, step->job.plan->extent, size);
  }
  void *scratch = vox_arena_take(arena, most, 1);
  for (int i = 0; i <= last_step(piece); ++i)
    piece->steps[i].scratch = scratch;
}

static vox_view take_image(vox_arena *arena, vox_type type, const int64_t extent[3], const int64_t size[3]) {
  vox_view view = vox_dense_view(vox_arena_take(arena, vox_volume(size), vox_type_size(type)), type,
                                 extent[0], extent[1], extent[2]);
  view.memory = VOX_MEMORY_DEVICE;
  return view;
}

void vox_piece_lay_out(vox_piece *piece, vox_arena *arena, const int64_t full_size[3]) {
  const vox_job *call = piece->call;
  int64_t size[3];
  memcpy(size, full_size, sizeof size);
  memcpy(piece->full_size, full_size, sizeof size);
  take_scratch(piece, arena);
  for (int k = 0; k < call->plan->output_count; ++k)
    piece->steps[last_step(piece)].job.outputs[k] =
        is_staged(piece) ? take_image(arena, call->plan->output_type, call->plan->output_extent, size)
                         : call->outputs[k];
  for (int i = last_step(piece); i >= 0; --i) {
    vox_job *job = &piece->steps[i].job;
    vox_grow_to_staged(&job->plan->window, job->plan->extent, size);
    job->inputs[0] = i > 0 || is_staged(piece)
                         ? take_image(arena, job->plan->input_types[0], job->plan->extent, size)
                         : call->inputs[0];
  }
}

static vox_box box_read_by(const vox_job *step, const vox_box *box) {
  return vox_staged_box(&step->plan->window, step->plan->extent, box);
}

void vox_piece_place(vox_piece *piece, const vox_box *box) {
  vox_job *last = &piece->steps[last_step(piece)].job;
  last->box = *box;
  for (int k = 0; k < last->plan->output_count && is_staged(piece); ++k)
    vox_view_make_dense(&last->outputs[k], *box);
  for (int i = last_step(piece); i >= 0; --i) {
    vox_job *job = &piece->steps[i].job;
    piece->layers_done[i] = 0;
    if (i > 0 || is_staged(piece))
      vox_view_make_dense(&job->inputs[0], box_read_by(job, &job->box));
    if (i > 0) {
      piece->steps[i - 1].job.outputs[0] = job->inputs[0];
      piece->steps[i - 1].job.box = job->inputs[0].box;
    }
  }
}

/* The layers that each step must add for a band. Earlier bands have made those before, so none is made twice.
 * There may be none to add. */
static void find_layers(const vox_piece *piece, const vox_box *band, vox_box layers[]) {
  const int axis = band_axis(piece);
  int64_t end = band->start[axis] + band->size[axis];
  for (int i = last_step(piece); i >= 0; --i) {
    const vox_job *job = &piece->steps[i].job;
    vox_box so_far = job->box;
    so_far.size[axis] = end - so_far.start[axis];
    layers[i] = so_far;
    layers[i].start[axis] += piece->layers_done[i];
    layers[i].size[axis] -= piece->layers_done[i];
    const vox_box read = box_read_by(job, &so_far);
    end = read.start[axis] + read.size[axis];
  }
}

int64_t vox_piece_input_needed(const vox_piece *piece, const vox_box *band) {
  const vox_job *first = vox_piece_first(piece);
  vox_box layers[VOX_MAX_CHAIN_STEPS];
  find_layers(piece, band, layers);
  if (vox_volume(layers[0].size) == 0)
    return 0;
  const vox_box *held = &first->inputs[0].box, read = box_read_by(first, &layers[0]);
  int64_t last = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t end = read.start[axis] + read.size[axis] - held->start[axis];
    const bool wraps = read.start[axis] < held->start[axis] || end > held->size[axis];
    last += ((wraps ? held->size[axis] : end) - 1) * first->inputs[0].stride[axis];
  }
  return last + 1;
}

void vox_piece_launch(vox_piece *piece, const vox_box *band) {
  vox_box layers[VOX_MAX_CHAIN_STEPS];
  find_layers(piece, band, layers);
  for (int i = 0; i <= last_step(piece); ++i) {
    if (vox_volume(layers[i].size) == 0)
      continue;
    vox_cuda_launch launch = piece->steps[i];
    launch.job.box = layers[i];
    launch.method->launch(&launch);
    piece->layers_done[i] += layers[i].size[band_axis(piece)];
  }
}
