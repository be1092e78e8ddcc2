#include "rank/voxelwise.h"

#include "rank/cpu/kernels_order.h"

enum { CHUNK = 1024 };

typedef struct chunk {
  int64_t x, y, z, count;
  double room[3][CHUNK], values[2][CHUNK];
} chunk;

static const void *dense_input(const vox_job *job, chunk *c, int index) {
  const vox_view *view = &job->inputs[index];
  const char *voxels = vox_view_at(view, c->x, c->y, c->z);
  if (view->stride[0] == 1)
    return voxels;
  vox_copy_row(c->room[index], 1, voxels, view->stride[0], c->count, (size_t)vox_voxel_bytes(view->type));
  return c->room[index];
}

static void run_chunk(vox_cpu_tile *tile, chunk *c, const uint64_t labels[2]) {
  const vox_job *job = &tile->job;
  const vox_voxelwise *rule = job->plan->operation;
  const vox_view *output = &job->outputs[0];
  const vox_order_kernels *kernels = vox_order_kernels_for(tile->kernels->set);
  const vox_real_kernels *doubles = &tile->kernels->doubles;
  char *to = vox_view_at(output, c->x, c->y, c->z);
  void *results = output->stride[0] == 1 ? (void *)to : c->room[2];
  if (rule->task == VOX_FIND_FOREGROUND) {
    kernels->of_size[vox_voxel_bytes(job->inputs[0].type)]->find_label(results, dense_input(job, c, 0),
                                                                       c->count, labels[0]);
  } else if (rule->task == VOX_RESTORE_LABELS) {
    kernels->of_size[vox_voxel_bytes(output->type)]->restore_labels(
        results, dense_input(job, c, 0), dense_input(job, c, 1), c->count, labels[0], labels[1],
        rule->keeps_other_labels);
  } else {
    for (int index = 0; index < 2; ++index)
      doubles->load[job->inputs[index].type](c->values[index], dense_input(job, c, index), c->count);
    kernels->despeckle(c->values[0], c->values[1], c->count, *rule);
    tile->saw_nan |= doubles->store[output->type](results, c->values[0], c->count, 1);
  }
  if (results != to)
    vox_copy_row(to, output->stride[0], results, 1, c->count, (size_t)vox_voxel_bytes(output->type));
}

static void run(vox_cpu_tile *tile) {
  const vox_voxelwise *rule = tile->job.plan->operation;
  const int64_t *start = tile->job.box.start, *size = tile->job.box.size;
  const uint64_t labels[2] = {(uint64_t)(int64_t)rule->foreground, (uint64_t)(int64_t)rule->background};
  chunk *c = (chunk *)tile->scratch;
  for (c->z = start[2]; c->z < start[2] + size[2] && vox_count_rows(tile, size[1]); ++c->z)
    for (c->y = start[1]; c->y < start[1] + size[1]; ++c->y)
      for (c->x = start[0]; c->x < start[0] + size[0]; c->x += CHUNK) {
        c->count = vox_min(CHUNK, start[0] + size[0] - c->x);
        run_chunk(tile, c, labels);
      }
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3]) {
  (void)plan, (void)size;
  return vox_round_up(sizeof(chunk), VOX_ARENA_ALIGNMENT);
}

const vox_cpu_method vox_cpu_voxelwise = {.name = "voxelwise", .scratch = scratch, .run = run};
