#ifndef VOX_CORE_PLAN_H
#define VOX_CORE_PLAN_H

#include "core/view.h"

VOX_BEGIN_C

enum { VOX_MAX_OUTPUTS = 2 };

typedef struct vox_cpu_method vox_cpu_method;
typedef struct vox_cuda_method vox_cuda_method;

struct vox_plan {
  vox_context *context;
  vox_type input_type, output_type;
  int output_count;
  int64_t extent[3], output_extent[3];
  vox_window window;
  int64_t output_origin[3], max_overlap; /* as in vox_plan_info */
  uint32_t warnings;
  bool is_ncc;
  const vox_cpu_method *cpu;
  const vox_cuda_method *cuda;             /* NULL in a build without CUDA */
  const vox_cuda_method *cuda_without_fft; /* what may run instead where there is no cuFFT, or NULL */
  struct vox_kept *kept;
  void *operation;                         /* the operation's own struct */
  void (*free_operation)(void *operation); /* free, unless the operation sets another */
};

/* What a method is asked to compute: one box of the outputs. */
typedef struct vox_job {
  const vox_plan *plan;
  vox_view input, outputs[VOX_MAX_OUTPUTS];
  vox_box box;
} vox_job;

/* Checks and fills in what every operation has. `image` gets a copy of the caller's view. */
vox_status vox_plan_begin(vox_plan *draft, vox_view *image, vox_context *context, const vox_view *theirs,
                          vox_type output_type, vox_plan **plan);
/* Hands the draft to the caller, or frees its operation. */
vox_status vox_plan_finish(const vox_plan *draft, vox_plan **plan);
/* Runs a plan on the default options, and destroys it. */
vox_status vox_run_once(vox_plan *plan, const vox_view *input, const vox_view *const *outputs,
                        vox_report *report);

VOX_END_C

#endif
