#include "core/plan.h"

#include <stdlib.h>

#include "core/context.h"
#include "core/kept.h"
#include "core/sized.h"
#include "cpu/method.h"
#include "cuda/method.h"

vox_status vox_plan_begin(vox_plan *draft, vox_view *image, vox_context *context, const vox_view *theirs,
                          vox_type output_type, vox_plan **plan) {
  if (!plan)
    return VOX_REFUSE("the pointer that receives the plan is null");
  *plan = NULL;
  VOX_TRY(vox_view_read_format(image, theirs, "the input"));
  if (output_type == VOX_TYPE_DEFAULT)
    output_type = image->type == VOX_FLOAT64 ? VOX_FLOAT64 : VOX_FLOAT32;
  if (!vox_type_name(output_type))
    return VOX_REFUSE("the output type, %d, is not a vox_type", (int)output_type);
  *draft = (vox_plan){.context = vox_context_or_shared(context),
                      .input_type = image->type,
                      .output_type = output_type,
                      .output_count = 1,
                      .free_operation = free,
                      .extent = {image->extent[0], image->extent[1], image->extent[2]},
                      .output_extent = {image->extent[0], image->extent[1], image->extent[2]}};
  return VOX_OK;
}

vox_status vox_plan_finish(const vox_plan *draft, vox_plan **plan) {
  *plan = malloc(sizeof **plan);
  vox_kept *kept = calloc(1, sizeof *kept);
  if (!*plan || !kept) {
    free(*plan);
    free(kept);
    *plan = NULL;
    draft->free_operation(draft->operation);
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a plan");
  }
  **plan = *draft;
  (*plan)->kept = kept;
  return VOX_OK;
}

void vox_plan_destroy(vox_plan *plan) {
  if (!plan)
    return;
  /* In a forked child no GPU is open, and the parent's memory cannot be freed. */
  for (int i = 0; i < 2; ++i) {
    vox_gpu *gpu = plan->kept->on_gpu[i] ? vox_context_open_gpu(plan->context) : NULL;
    if (gpu)
      vox_gpu_free(gpu, plan->kept->on_gpu[i]);
  }
  free(plan->kept->on_host);
  free(plan->kept);
  plan->free_operation(plan->operation);
  free(plan);
}

vox_status vox_plan_get_info(const vox_plan *plan, vox_plan_info *info) {
  if (!plan)
    return VOX_REFUSE("the plan is null");
  const vox_box whole = {{0, 0, 0}, {plan->output_extent[0], plan->output_extent[1], plan->output_extent[2]}};
  vox_plan_info ours = {.output_count = plan->output_count,
                        .output_type = plan->output_type,
                        .cpu_method = plan->cpu->name,
                        .cpu_scratch = vox_cpu_scratch(plan, &whole, vox_context_threads(plan->context)),
                        .warnings = plan->warnings,
                        .max_overlap = plan->max_overlap};
  if (plan->cuda) {
    ours.cuda_method = plan->cuda->name;
    /* Stands for the GPU, which a plan does not touch. */
    const vox_device_limits any_card = {256, VOX_LEAST_SHARED_MEMORY, VOX_DEFAULT_GPU_BUDGET / 4, false};
    ours.cuda_scratch = (uint64_t)plan->cuda->scratch(plan, &any_card, whole.size) +
                        (uint64_t)vox_cuda_kept_bytes(plan->cuda, plan);
  }
  for (int axis = 0; axis < 3; ++axis) {
    ours.radius[axis] = vox_window_width(&plan->window, axis) / 2;
    ours.output_extent[axis] = plan->output_extent[axis];
    ours.output_origin[axis] = plan->output_origin[axis];
  }
  return vox_sized_write(info, &ours, sizeof ours, "the plan info");
}

vox_status vox_plan_input_box(const vox_plan *plan, const vox_box *output, vox_box *input) {
  if (!plan || !output || !input)
    return VOX_REFUSE("the plan or a box is null");
  VOX_TRY(vox_box_check(output, plan->output_extent, "the output"));
  *input = vox_input_box(&plan->window, plan->extent, output);
  return VOX_OK;
}
