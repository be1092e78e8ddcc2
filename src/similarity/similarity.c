#include "similarity/similarity.h"

#include "core/error.h"

vox_status vox_plan_local_ncc(vox_context *context, const vox_view *image, vox_type output_type,
                              const vox_similarity_params *params, vox_plan **plan) {
  (void)context, (void)image, (void)output_type, (void)params, (void)plan;
  return VOX_FAIL(VOX_ERROR_UNAVAILABLE, "not built yet");
}
vox_status vox_plan_ssim(vox_context *context, const vox_view *image, vox_type output_type,
                         const vox_similarity_params *params, vox_plan **plan) {
  return vox_plan_local_ncc(context, image, output_type, params, plan);
}
