/* A chain is a plan made of other plans. The executors run its steps. */
#include <stdlib.h>
#include <string.h>

#include "core/cpu_method.h"
#include "core/cuda_method.h"

static const vox_cpu_method on_cpu = {.name = "chain"};
#ifdef VOX_HAVE_CUDA
static const vox_cuda_method on_gpu = {.name = "chain"};
#else
extern const vox_cuda_method on_gpu;
#endif

typedef struct chain {
  int count;
  vox_plan *steps[VOX_MAX_CHAIN_STEPS];
} chain;

static void free_chain(void *operation) {
  chain *held = operation;
  for (int i = 0; i < held->count; ++i)
    vox_plan_destroy(held->steps[i]);
  free(held);
}

/* Steps are numbered from 1 in messages. */
static vox_status check_link(const vox_plan *before, const vox_plan *step, int number) {
  if (step->context != before->context)
    return VOX_REFUSE("step %d of the chain belongs to another context than the step before it", number);
  if (before->output_count != 1)
    return VOX_REFUSE("step %d of the chain has two outputs, which only the last step may", number - 1);
  if (step->input_types[0] != before->output_type)
    return VOX_REFUSE("step %d of the chain is planned for %s, but the step before it gives %s", number,
                      vox_type_name(step->input_types[0]), vox_type_name(before->output_type));
  for (int axis = 0; axis < 3; ++axis)
    if (step->extent[axis] != before->output_extent[axis])
      return VOX_REFUSE("step %d of the chain is planned for extent %" PRId64
                        " along %c, but the step before it gives %" PRId64,
                        number, step->extent[axis], vox_axis_name(axis), before->output_extent[axis]);
  return VOX_OK;
}

static vox_status check_steps(const vox_plan *const *steps, int count) {
  if (!steps || count < 1)
    return VOX_REFUSE("a chain needs at least one step");
  int64_t total = count;
  for (int i = 0; i < count && total <= VOX_MAX_CHAIN_STEPS; ++i) {
    if (!steps[i])
      return VOX_REFUSE("step %d of the chain is null", i + 1);
    if (steps[i]->window.boundary == VOX_BOUNDARY_WRAP)
      return VOX_REFUSE(
          "step %d of the chain has the boundary wrap, which needs whole axes at once; run that "
          "step alone, or use another boundary",
          i + 1);
    if (i > 0)
      VOX_TRY(check_link(steps[i - 1], steps[i], i + 1));
    total += steps[i]->step_count - 1;
  }
  if (total > VOX_MAX_CHAIN_STEPS)
    return VOX_REFUSE("the chain has more than the limit of %d steps; split it in two", VOX_MAX_CHAIN_STEPS);
  return VOX_OK;
}

/* The chain's window only tells how far its steps reach together. Each keeps its own edge rule. */
static void append(vox_plan *draft, const vox_plan *step) {
  draft->output_type = step->output_type;
  draft->output_count = step->output_count;
  draft->warnings |= step->warnings;
  for (int axis = 0; axis < 3; ++axis) {
    draft->output_extent[axis] = step->output_extent[axis];
    draft->output_origin[axis] += step->output_origin[axis];
    draft->window.before[axis] += step->window.before[axis];
    draft->window.after[axis] += step->window.after[axis];
  }
}

vox_status vox_plan_chain(const vox_plan *const *steps, int32_t count, vox_plan **plan) {
  if (!plan)
    return VOX_REFUSE("the pointer that receives the plan is null");
  *plan = NULL;
  VOX_TRY(check_steps(steps, count));
  if (count == 1) {
    *plan = vox_plan_share(steps[0]);
    return VOX_OK;
  }
  chain *held = calloc(1, sizeof *held);
  if (!held)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a plan");
  vox_plan draft = {.context = steps[0]->context,
                    .input_count = steps[0]->input_count,
                    .cpu = &on_cpu,
                    .cuda = VOX_IF_CUDA(&on_gpu),
                    .steps = held->steps,
                    .operation = held,
                    .free_operation = free_chain};
  memcpy(draft.input_types, steps[0]->input_types, sizeof draft.input_types);
  memcpy(draft.extent, steps[0]->extent, sizeof draft.extent);
  for (int i = 0; i < count; ++i) {
    append(&draft, steps[i]);
    for (int k = 0; k < steps[i]->step_count; ++k)
      held->steps[held->count++] = vox_plan_share(vox_step(steps[i], k));
  }
  draft.step_count = held->count;
  return vox_plan_finish(&draft, plan);
}
