/* Direct convolution of a tile. */
#include "correlation/correlation.h"
#include "correlation/cpu/direct_sums.h"

static void run(vox_cpu_tile *tile, const vox_real_kernels *real, const void *weights) {
  const vox_job *job = &tile->job;
  const vox_box *box = &job->box;
  vox_direct_sums sums = {0};
  vox_direct_lay_out(&sums, &(vox_arena){tile->scratch, 0}, job->plan, tile->full_size, real->size);
  vox_direct_start(&sums, tile, real, weights);
  for (int64_t z = 0; z < box->size[2]; ++z) {
    vox_direct_move_to(&sums, z);
    for (int64_t y = 0; y < box->size[1]; ++y) {
      vox_store_row(tile, 0, real, vox_direct_row(&sums, y), vox_correlation_of(job->plan)->gain,
                    box->start[1] + y, box->start[2] + z);
      if (!vox_count_rows(tile, 1))
        return;
    }
  }
}

static int64_t scratch(const vox_plan *plan, const int64_t size[3], int64_t real_size) {
  vox_direct_sums sums;
  vox_arena arena = {NULL, 0};
  vox_direct_lay_out(&sums, &arena, plan, size, real_size);
  return arena.used;
}

static int64_t float_scratch(const vox_plan *plan, const int64_t size[3]) {
  return scratch(plan, size, sizeof(float));
}
static int64_t double_scratch(const vox_plan *plan, const int64_t size[3]) {
  return scratch(plan, size, sizeof(double));
}
static void run_float(vox_cpu_tile *tile) { run(tile, &tile->kernels->floats, tile->prepared); }
static void run_double(vox_cpu_tile *tile) {
  run(tile, &tile->kernels->doubles, vox_correlation_of(tile->job.plan)->weights);
}

static int64_t float_weight_bytes(const vox_plan *plan) {
  return vox_correlation_of(plan)->count * (int64_t)sizeof(float);
}

static void round_weights(vox_cpu_tile *tile) {
  const vox_correlation *kernel = vox_correlation_of(tile->job.plan);
  tile->kernels->doubles.store[VOX_FLOAT32](tile->prepared, kernel->weights, kernel->count, 1);
}

const vox_cpu_method vox_cpu_direct_float = {.name = "direct",
                                             .scratch = float_scratch,
                                             .run = run_float,
                                             .prepared_bytes = float_weight_bytes,
                                             .prepare = round_weights,
                                             .takes_items = vox_takes_any_items};
const vox_cpu_method vox_cpu_direct_double = {.name = "direct-float64",
                                              .scratch = double_scratch,
                                              .run = run_double,
                                              .takes_items = vox_takes_any_items};
