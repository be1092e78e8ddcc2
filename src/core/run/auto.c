/* Times are in nanoseconds, fitted to bench/auto_sweep.c on 16 AVX-512 cores and an H100. */
#include "core/run/auto.h"

#include <math.h>

#include "core/context.h"
#include "core/costs.h"
#include "core/cuda_method.h"

/* Once per process, once per worker, and with the first transform. */
static const double CUDA_START = 2.6e8, WORKER_START = 3e7, CUFFT_START = 4e7;
/* Per call, for waking more threads, and per further step of a chain. */
static const double CPU_CALL = 3.5e3, CPU_WAKING = 3e4, GPU_CALL = 4.6e4, GPU_WAKING = 6e4, GPU_STEP = 2e4;
/* Per byte of the images: for one thread, and for what all share. */
static const double LOADED_BYTE = 0.06, MEMORY_BYTE = 0.008, COPIED_BYTE = 0.125, BUS_BYTE = 0.026;
/* A large output is new to the process. Both back ends fault it in, but the GPU's does so while it waits. */
static const double FRESH_BYTE = 0.025, FRESH_FROM = 32 << 20;
static const double CHUNK_BYTES = 128 << 10;

static double cpu_slowness(const vox_context *context) {
  const vox_instruction_set set = vox_cpu_instruction_set(vox_context_instruction_limit(context));
  return set == VOX_INSTRUCTIONS_AVX512 ? 1 : set == VOX_INSTRUCTIONS_AVX2 ? 1.3 : 3;
}

static double gpu_slowness(vox_context *context) {
  const vox_gpu *gpu = vox_context_gpu_if_open(context, 0);
  return (gpu ? VOX_H100_MULTIPROCESSORS / vox_gpu_multiprocessors(gpu) : 1) / vox_context_gpu_count(context);
}

vox_estimate vox_estimate_filter(const vox_plan *plan, int64_t items, int threads) {
  const double batch = (double)items;
  const double written = batch * (double)vox_volume(plan->output_extent) *
                         (double)vox_type_size(plan->output_type) * plan->output_count;
  const double bytes =
      written + batch * (double)vox_volume(plan->extent) * (double)vox_type_size(plan->input_types[0]);
  const double copying = fmin(threads, ceil(written / CHUNK_BYTES));
  vox_estimate estimate = {
      .cpu =
          bytes * (LOADED_BYTE / copying + MEMORY_BYTE) + (written > FRESH_FROM ? written * FRESH_BYTE : 0),
      .gpu = GPU_CALL + (copying > 1 ? GPU_WAKING : 0) + bytes * (COPIED_BYTE / copying + BUS_BYTE)};
  const double cpu_factor = cpu_slowness(plan->context), gpu_factor = gpu_slowness(plan->context);
  for (int i = 0; i < plan->step_count; ++i) {
    const vox_plan *step = vox_step(plan, i);
    const vox_cpu_sharing sharing = vox_cpu_sharing_of(step, items, threads);
    estimate.cpu += CPU_CALL + (sharing.threads > 1 ? CPU_WAKING : 0) +
                    batch * step->cost.cpu * cpu_factor * sharing.longest_share;
    estimate.gpu += batch * step->cost.gpu * gpu_factor + (i > 0 ? GPU_STEP : 0);
    estimate.needs_cufft |= step->cuda->prepares && step->cuda->prepares->needs_fft;
  }
  return estimate;
}

static double start_time(vox_context *context, bool with_cufft) {
  double time = vox_cuda_has_started() ? 0 : CUDA_START;
  for (int worker = 0; worker < vox_context_gpu_count(context); ++worker) {
    vox_gpu *gpu = vox_context_gpu_if_open(context, worker);
    time += gpu ? 0 : WORKER_START;
    if (worker == 0 && with_cufft && !(gpu && vox_gpu_has_opened_cufft(gpu)))
      time += CUFFT_START;
  }
  return time;
}

/* A program that makes many middling calls gives no notice of them. So the GPU is also started once it would
 * have repaid that, which at worst doubles the loss. */
bool vox_auto_takes_gpu(vox_context *context, vox_estimate each, double runs) {
  const double saving = each.cpu - each.gpu;
  if (saving <= 0)
    return false;
  const double start = start_time(context, each.needs_cufft);
  _Atomic int64_t *forgone = vox_context_forgone_time(context);
  if (saving * runs <= start && (double)*forgone <= start) {
    *forgone += (int64_t)saving;
    return false;
  }
  if (start > 0)
    *forgone = 0;
  return true;
}
