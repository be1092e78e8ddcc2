#include <inttypes.h>
#include <stdlib.h>

#include "core/sized.h"
#include "cuda/method.h"
#include "ops/correlation.h"
#include "ops/kernel.h"
#include "ops/masks.h"
#include "ops/parameters.h"

static vox_status read_form(vox_plan *draft, vox_correlation *pattern, const vox_ncc_params *params) {
  if (!vox_method_name(params->method) || params->method == VOX_METHOD_SEPARABLE)
    return VOX_REFUSE("the method of NCC must be auto, direct or fft");
  if (!(params->min_overlap >= 0 && params->min_overlap <= 1))
    return VOX_REFUSE("the least overlap is %g; give a fraction from 0 to 1", params->min_overlap);
  if (params->min_overlap_voxels < 0)
    return VOX_REFUSE("the least overlap, %" PRId64 " voxels, is negative", params->min_overlap_voxels);
  pattern->masked = params->mask || params->template_mask || params->min_overlap > 0 ||
                    params->min_overlap_voxels > 0 || params->boundary == VOX_BOUNDARY_CROP;
  const vox_boundary usual = pattern->masked ? VOX_BOUNDARY_CROP : VOX_BOUNDARY_CONSTANT;
  VOX_TRY(
      vox_read_boundary(&draft->window, params->boundary ? params->boundary : usual, params->value, true));
  if (pattern->masked && draft->window.boundary != VOX_BOUNDARY_CROP)
    return VOX_REFUSE("with a mask or a least overlap only voxels inside the image count, so the boundary "
                      "must be crop, not %s",
                      vox_boundary_name(params->boundary));
  return VOX_OK;
}

static vox_status mask_template(vox_correlation *pattern, const int64_t size[3], const vox_view *theirs) {
  uint8_t *mask = NULL;
  if (theirs)
    VOX_TRY(vox_read_mask(&mask, theirs, size, "the template's mask", "the template"));
  bool finite = true;
  for (int64_t i = 0; i < pattern->count; ++i) {
    if (mask && !vox_mask_holds(mask, i)) {
      pattern->weights[i] = NAN;
      continue;
    }
    finite &= isfinite(pattern->weights[i]) != 0;
    ++pattern->present;
  }
  free(mask);
  return finite ? VOX_OK : VOX_REFUSE("the template holds a NaN or an infinity; replace it, or mask it out");
}

static double sum_of(const vox_correlation *pattern, vox_term term) {
  double sum = 0;
  for (int64_t i = 0; i < pattern->count; ++i)
    sum += vox_weight_term(pattern->weights[i], term);
  return sum;
}

static void subtract(vox_correlation *pattern, double level) {
  for (int64_t i = 0; i < pattern->count; ++i)
    pattern->weights[i] -= level;
}

/* Taking a voxel out first leaves a flat template exactly 0, and a bright one its digits. What rounding
 * leaves of the mean would be multiplied by the image's brightness, so it is taken out twice. */
static vox_status centre_template(vox_correlation *pattern) {
  double *weights = pattern->weights;
  vox_scale_to_unit(weights, pattern->count);
  int64_t first = 0;
  while (isnan(weights[first]))
    ++first;
  subtract(pattern, weights[first]);
  for (int round = 0; round < 2; ++round)
    subtract(pattern, sum_of(pattern, VOX_TERM_VALUE) / (double)pattern->present);
  vox_scale_to_unit(weights, pattern->count);
  const double norm = sqrt(sum_of(pattern, VOX_TERM_SQUARE));
  if (norm == 0)
    return VOX_REFUSE("the template is flat: its voxels%s all have one value, which correlates with nothing",
                      pattern->present < pattern->count ? " inside its mask" : "");
  for (int64_t i = 0; i < pattern->count && !pattern->masked; ++i)
    weights[i] /= norm;
  return VOX_OK;
}

static vox_status read_overlap(vox_plan *draft, vox_correlation *pattern, const vox_ncc_params *params) {
  if (params->mask)
    VOX_TRY(vox_read_mask(&pattern->mask, params->mask, draft->extent, "the mask", "the image"));
  VOX_TRY(vox_find_max_overlap(draft, &draft->max_overlap));
  pattern->least_overlap = vox_max((int64_t)(params->min_overlap * (double)draft->max_overlap),
                                   vox_min(params->min_overlap_voxels, draft->max_overlap));
  return VOX_OK;
}

static void choose_methods(vox_plan *draft, bool masked, vox_method asked) {
  const vox_chosen_methods chosen = vox_choose_correlation(draft, asked);
  if (chosen.cpu == VOX_METHOD_FFT)
    draft->cpu = masked ? &vox_cpu_masked_fft : &vox_cpu_ncc_fft;
  else
    draft->cpu = masked ? &vox_cpu_masked_direct : &vox_cpu_ncc_direct;
  draft->cuda = VOX_IF_CUDA(masked ? &vox_cuda_masked_direct : &vox_cuda_ncc_direct);
  if (chosen.cuda == VOX_METHOD_FFT) {
    draft->cuda_without_fft = asked == VOX_METHOD_AUTO ? draft->cuda : NULL;
    draft->cuda = VOX_IF_CUDA(masked ? &vox_cuda_masked_fft : &vox_cuda_ncc_fft);
  }
}

static vox_status draft_ncc(vox_plan *draft, vox_correlation *pattern, const vox_ncc_params *params) {
  vox_view view;
  VOX_TRY(read_form(draft, pattern, params));
  VOX_TRY(vox_read_kernel(&view, &pattern->weights, params->template_image, "the template"));
  const int64_t *size = view.extent, centre[3] = {size[0] / 2, size[1] / 2, size[2] / 2};
  pattern->count = vox_volume(size);
  pattern->gain = 1;
  VOX_TRY(vox_read_shape(draft, params->shape ? params->shape : VOX_SHAPE_VALID, size, centre, "template"));
  VOX_TRY(mask_template(pattern, size, params->template_mask));
  VOX_TRY(centre_template(pattern));
  if (pattern->masked)
    VOX_TRY(read_overlap(draft, pattern, params));
  draft->is_ncc = true;
  choose_methods(draft, pattern->masked, params->method);
  return VOX_OK;
}

vox_status vox_plan_ncc(vox_context *context, const vox_view *image, vox_type output_type,
                        const vox_ncc_params *params, vox_plan **plan) {
  vox_plan draft;
  vox_view format;
  vox_ncc_params ours;
  vox_correlation *pattern = NULL;
  VOX_TRY(vox_plan_begin(&draft, &format, context, image, output_type, plan));
  VOX_TRY(vox_sized_read(&ours, sizeof ours, params, "the parameter struct"));
  VOX_TRY(vox_correlation_begin(&draft, &pattern));
  return vox_correlation_finish(draft_ncc(&draft, pattern, &ours), &draft, plan);
}

vox_status vox_ncc(const vox_view *input, const vox_view *output, const vox_ncc_params *params,
                   vox_report *report) {
  vox_plan *plan = NULL;
  VOX_TRY(vox_plan_ncc(NULL, input, vox_type_asked_for(output), params, &plan));
  return vox_run_once(plan, input, &output, report);
}
