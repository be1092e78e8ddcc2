#ifndef VOX_CORE_PLAN_H
#define VOX_CORE_PLAN_H

#include "core/view.h"

VOX_BEGIN_C

enum { VOX_MAX_OUTPUTS = 2 };

typedef struct vox_cpu_method vox_cpu_method;
typedef struct vox_cuda_method vox_cuda_method;

/* Nanoseconds for the whole image, on one AVX-512 core and in an H100's kernels. */
typedef struct vox_cost {
  double cpu, gpu;
} vox_cost;

struct vox_plan {
  vox_context *context;
  vox_type input_type, output_type;
  int output_count;
  int64_t extent[3], output_extent[3];
  vox_window window;
  int64_t output_origin[3], max_overlap; /* as in vox_plan_info */
  uint32_t warnings;
  bool keeps_rows_along_x; /* its CPU method cannot take a turned image */
  const vox_cpu_method *cpu;
  const vox_cuda_method *cuda;             /* NULL in a build without CUDA */
  const vox_cuda_method *cuda_without_fft; /* what may run instead where there is no cuFFT, or NULL */
  vox_cost cost;
  int step_count;
  vox_plan *const *steps; /* a chain's, none of them a chain; NULL for any other plan */
  struct vox_prepared *prepared;
  void *operation;                         /* the operation's own struct */
  void (*free_operation)(void *operation); /* free, unless the operation sets another */
};

/* A plan that is no chain is its own only step. */
static inline const vox_plan *vox_step(const vox_plan *plan, int index) {
  return plan->steps ? plan->steps[index] : plan;
}

/* The part of the input that a box of the output depends on, through all steps. */
vox_box vox_plan_reach(const vox_plan *plan, const vox_box *output);

/* What a method is asked to compute: one box of the outputs. */
typedef struct vox_job {
  const vox_plan *plan;
  vox_view input, outputs[VOX_MAX_OUTPUTS];
  vox_box box;
} vox_job;

/* The same job, with its outputs cut down to a part of its box. */
vox_job vox_job_part(const vox_job *job, const vox_box *part);

/* Checks and fills in what every operation has. `image` gets a copy of the caller's view. */
vox_status vox_plan_begin(vox_plan *draft, vox_view *image, vox_context *context, const vox_view *theirs,
                          vox_type output_type, vox_plan **plan);
/* Hands the draft to the caller, or frees its operation. */
vox_status vox_plan_finish(const vox_plan *draft, vox_plan **plan);
/* The plan then outlives one more vox_plan_destroy. */
vox_plan *vox_plan_share(const vox_plan *plan);
/* Runs a plan on the default options, and destroys it. */
vox_status vox_run_once(vox_plan *plan, const vox_view *input, const vox_view *const *outputs,
                        vox_report *report);

VOX_END_C

#endif
