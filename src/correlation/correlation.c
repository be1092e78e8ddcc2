#include "correlation/correlation.h"

#include <stdlib.h>

static void free_correlation(void *operation) {
  vox_correlation *correlation = operation;
  free(correlation->separable_block);
  free(correlation->weights);
  free(correlation->cpu_support.runs);
  free(correlation->cuda_support.runs);
  free(correlation);
}

bool vox_is_ncc(const vox_plan *plan) {
  return plan->free_operation == free_correlation && vox_correlation_of(plan)->is_ncc;
}

vox_status vox_correlation_begin(vox_plan *draft, vox_correlation **correlation) {
  draft->operation = *correlation = calloc(1, sizeof **correlation);
  draft->free_operation = free_correlation;
  if (!*correlation)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a plan");
  (*correlation)->levels = vox_levels_of(-1, 1);
  return VOX_OK;
}

vox_status vox_correlation_finish(vox_status status, const vox_plan *draft, vox_plan **plan) {
  if (status == VOX_OK)
    return vox_plan_finish(draft, plan);
  vox_plan_abandon(draft);
  return status;
}
