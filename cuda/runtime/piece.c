#include "cuda/runtime/piece.h"

#include <string.h>

#include "cuda/runtime/batch.h"

/* Enough for a launch to fill the GPU. */
enum { BAND_VOXELS = 1 << 20 };

static int last_step(const vox_piece *piece) { return piece->call->plan->step_count - 1; }
static bool is_staged(const vox_piece *piece) { return piece->call->inputs[0].memory == VOX_MEMORY_HOST; }

static bool bands_are_images(const vox_piece *piece) {
  return is_staged(piece) && piece->full_items > 1 && !vox_piece_interleaves(piece);
}

static int64_t band_items(const vox_piece *piece) {
  return bands_are_images(piece)
             ? vox_min(vox_divide_up(BAND_VOXELS, vox_volume(piece->full_size)), piece->full_items)
             : piece->full_items;
}

static int band_axis(const vox_piece *piece) {
  return piece->full_size[2] > 1 ? 2 : piece->full_size[1] > 1 ? 1 : 0;
}

static int64_t band_depth(const vox_piece *piece) {
  const int axis = band_axis(piece);
  if (!is_staged(piece) || bands_are_images(piece))
    return piece->full_size[axis];
  const int64_t layer = vox_volume(piece->full_size) / piece->full_size[axis] * piece->full_items;
  /* A band much thinner than the window would repeat too much of its neighbours' work. */
  const int64_t depth =
      vox_max(vox_divide_up(BAND_VOXELS, layer), vox_window_width(&piece->call->plan->window, axis) / 4);
  int64_t block = 1;
  for (const vox_cuda_launch *step = piece->steps; step <= piece->steps + last_step(piece); ++step)
    if (step->method->block_size)
      block = vox_max(block, step->method->block_size(step->job.plan, &step->limits, axis));
  return vox_min(vox_round_up(depth, block), piece->full_size[axis]);
}

int64_t vox_piece_band_count(const vox_piece *piece) {
  const vox_job *last = vox_piece_last(piece);
  return bands_are_images(piece) ? vox_divide_up(last->items, band_items(piece))
                                 : vox_divide_up(last->box.size[band_axis(piece)], piece->band_depth);
}

static bool may_repack(const vox_piece *piece) {
  bool interleaves = vox_piece_interleaves(piece);
  for (int k = 0; k < piece->call->plan->output_count && !is_staged(piece); ++k)
    interleaves |= vox_view_interleaves(&piece->call->outputs[k]);
  return interleaves;
}

/* The steps run one after the other, so they share it. */
static void take_scratch(vox_piece *piece, vox_arena *arena) {
  int64_t size[3], most = 0, most_repacked = 0;
  const int64_t items = band_items(piece);
  memcpy(size, piece->full_size, sizeof size);
  size[band_axis(piece)] = piece->band_depth;
  for (int i = last_step(piece); i >= 0; --i) {
    vox_cuda_launch *step = &piece->steps[i];
    step->scratch_bytes = (step->method->scratch(step->job.plan, &step->limits, size) +
                           vox_counted_bytes(step->job.plan, size)) *
                          (step->method->batching == VOX_TAKES_ONE_IMAGE ? 1 : items);
    most = vox_max(most, step->scratch_bytes);
    most_repacked = vox_max(most_repacked, may_repack(piece) ? vox_repacking_bytes(step, size, items) : 0);
    vox_grow_to_staged(&step->job.plan->window, step->job.plan->extent, size);
  }
  void *scratch = vox_arena_take(arena, most, 1);
  for (int i = 0; i <= last_step(piece); ++i)
    piece->steps[i].scratch = scratch;
  piece->room_for_repacking = vox_arena_take(arena, most_repacked, 1);
}

static vox_view take_image(vox_arena *arena, vox_type type, const int64_t extent[3], int64_t voxels) {
  vox_view view = vox_dense_view(vox_arena_take(arena, voxels, vox_type_size(type)), type, extent[0],
                                 extent[1], extent[2]);
  view.memory = VOX_MEMORY_DEVICE;
  return view;
}

void vox_piece_lay_out(vox_piece *piece, vox_arena *arena, const int64_t full_size[3], int64_t full_items) {
  const vox_job *call = piece->call;
  int64_t size[3];
  memcpy(size, full_size, sizeof size);
  memcpy(piece->full_size, full_size, sizeof size);
  piece->full_items = full_items;
  piece->band_depth = band_depth(piece);
  take_scratch(piece, arena);
  for (int k = 0; k < call->plan->output_count && is_staged(piece); ++k)
    piece->steps[last_step(piece)].job.outputs[k] =
        take_image(arena, call->plan->output_type, call->plan->output_extent, vox_volume(size) * full_items);
  for (int i = last_step(piece); i >= 0; --i) {
    vox_job *job = &piece->steps[i].job;
    vox_grow_to_staged(&job->plan->window, job->plan->extent, size);
    for (int k = 0; k < (is_staged(piece) ? job->plan->input_count : i > 0); ++k) {
      const int64_t items = k > 0 && vox_job_input(call, i, k).batch_size <= 1 ? 1 : full_items;
      job->inputs[k] =
          take_image(arena, job->plan->input_types[k], job->plan->extent, vox_volume(size) * items);
    }
  }
}

static vox_box box_read_by(const vox_job *step, const vox_box *box) {
  return vox_staged_box(&step->plan->window, step->plan->extent, box);
}

static void make_own_buffer(const vox_piece *piece, vox_view *view, vox_box box) {
  view->batch_size = piece->share.items;
  vox_view_make_batch(view, box, vox_piece_interleaves(piece));
}

static void place_further_input(vox_piece *piece, int step, int index) {
  vox_job *job = &piece->steps[step].job;
  vox_view *view = &job->inputs[index];
  const vox_view given = vox_job_input(&piece->share, step, index);
  if (is_staged(piece)) {
    view->batch_size = given.batch_size;
    vox_view_make_batch(view, job->inputs[0].box, vox_view_interleaves(&given));
    return;
  }
  *view = given;
  view->data = given.memory == VOX_MEMORY_HOST ? piece->own_inputs[step] : given.data;
  view->memory = VOX_MEMORY_DEVICE;
}

void vox_piece_place(vox_piece *piece, const vox_box *box, int64_t first_item) {
  piece->share =
      vox_job_items(piece->call, first_item, vox_min(piece->full_items, piece->call->items - first_item));
  vox_job *last = &piece->steps[last_step(piece)].job;
  last->box = *box;
  for (int k = 0; k < last->plan->output_count; ++k)
    if (is_staged(piece))
      make_own_buffer(piece, &last->outputs[k], *box);
    else
      last->outputs[k] = piece->share.outputs[k];
  for (int i = last_step(piece); i >= 0; --i) {
    vox_job *job = &piece->steps[i].job;
    job->items = piece->share.items;
    piece->layers_done[i] = 0;
    if (i > 0 || is_staged(piece))
      make_own_buffer(piece, &job->inputs[0], box_read_by(job, &job->box));
    else
      job->inputs[0] = piece->share.inputs[0];
    for (int k = 1; k < job->plan->input_count; ++k)
      place_further_input(piece, i, k);
    if (i > 0) {
      piece->steps[i - 1].job.outputs[0] = job->inputs[0];
      piece->steps[i - 1].job.box = job->inputs[0].box;
    }
  }
}

/* The layers that each step must add for a band. Earlier bands have made those before, so none is made twice.
 * There may be none to add. */
static void find_layers(const vox_piece *piece, int64_t band, vox_box layers[]) {
  const int axis = band_axis(piece);
  const vox_box *whole = &vox_piece_last(piece)->box;
  int64_t end = whole->start[axis] + vox_min((band + 1) * piece->band_depth, whole->size[axis]);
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

int64_t vox_piece_input_needed(const vox_piece *piece, int64_t band) {
  const vox_job *first = vox_piece_first(piece);
  const vox_box *held = &first->inputs[0].box;
  if (bands_are_images(piece))
    return vox_min((band + 1) * band_items(piece), first->items) * vox_volume(held->size);
  vox_box layers[VOX_MAX_CHAIN_STEPS];
  find_layers(piece, band, layers);
  if (vox_volume(layers[0].size) == 0)
    return 0;
  const vox_box read = box_read_by(first, &layers[0]);
  int64_t last = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t end = read.start[axis] + read.size[axis] - held->start[axis];
    const bool wraps = read.start[axis] < held->start[axis] || end > held->size[axis];
    last += ((wraps ? held->size[axis] : end) - 1) * first->inputs[0].stride[axis];
  }
  return last + first->items;
}

int64_t vox_piece_launch(vox_piece *piece, int64_t band) {
  const int64_t first_item = bands_are_images(piece) ? band * band_items(piece) : 0;
  const int64_t items = vox_min(band_items(piece), piece->share.items - first_item);
  vox_box layers[VOX_MAX_CHAIN_STEPS];
  find_layers(piece, band, layers);
  for (int i = 0; i <= last_step(piece); ++i) {
    if (vox_volume(layers[i].size) == 0)
      continue;
    vox_cuda_launch launch = piece->steps[i];
    launch.job = vox_job_items(&piece->steps[i].job, first_item, items);
    launch.job.box = layers[i];
    vox_launch_batch(&launch, piece->room_for_repacking);
    piece->layers_done[i] += bands_are_images(piece) ? 0 : layers[i].size[band_axis(piece)];
  }
  return vox_volume(layers[last_step(piece)].size) * items;
}
