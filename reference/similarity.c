/* Local NCC and SSIM, from each window's means and then its deviations from them. */
#include "window.h"

typedef struct pair {
  window images[2], mask;
  const vox_similarity_params *params;
} pair;

static int is_missing(const vox_similarity_params *params, int image, vox_type type, double value) {
  const double *padding = image ? params->other_padding : params->counting.padding;
  const int rounds = ref_holds_fractions(type) && type != VOX_FLOAT64;
  if (isnan(value))
    return params->counting.nan == VOX_NAN_OMIT;
  return (image ? params->other_has_padding : params->counting.has_padding) &&
         value >= (rounds ? (float)padding[0] : padding[0]) &&
         value <= (rounds ? (float)padding[1] : padding[1]);
}

typedef enum standing { COUNTS, MISSING_IN_IMAGE, MASKED, MISSING_IN_OTHER, CROPPED } standing;

static standing read_both(const pair *p, const int64_t position[3], double values[2]) {
  const window *w = &p->images[0];
  double in_mask = 1;
  if (!sample(w, position, &values[0]) || !sample(&p->images[1], position, &values[1]))
    return CROPPED;
  for (int axis = 0; axis < 3; ++axis)
    if (inside(w->first[axis] + position[axis], w->image->extent[axis], w->boundary) < 0)
      return COUNTS;
  if (p->mask.image)
    sample(&p->mask, position, &in_mask);
  return is_missing(p->params, 0, w->image->type, values[0])             ? MISSING_IN_IMAGE
         : !(in_mask > 0)                                                ? MASKED
         : is_missing(p->params, 1, p->images[1].image->type, values[1]) ? MISSING_IN_OTHER
                                                                         : COUNTS;
}

static ref_result uncounted(const vox_counting *counting, standing why, const double values[2]) {
  double value = why == MISSING_IN_OTHER && isnan(values[1]) ? values[1] : 0;
  if (counting->outside == VOX_OUTSIDE_KEEP || why == MISSING_IN_IMAGE)
    value = values[0];
  if (counting->outside == VOX_OUTSIDE_VALUE)
    value = counting->outside_value;
  return (ref_result){.value = value, .holds_nan = isnan(value) != 0, .exact = 1};
}

ref_result ref_similarity(const vox_view *image, const vox_view *other, const vox_view *mask,
                          const vox_similarity_params *params, const int64_t at[3]) {
  const int is_ssim = params->data_range > 0;
  window box = {image,
                params->boundary ? params->boundary
                : is_ssim        ? VOX_BOUNDARY_REFLECT
                                 : VOX_BOUNDARY_NEAREST,
                params->value,
                {0},
                {0}};
  int64_t centre[3], position[3] = {0};
  for (int axis = 0; axis < 3; ++axis) {
    centre[axis] = (int64_t)params->radius.along[axis];
    box.first[axis] = at[axis] - centre[axis];
    box.size[axis] = 2 * centre[axis] + 1;
  }
  pair p = {{box, box}, box, params};
  p.images[1].image = other;
  p.mask.image = mask;

  double own[2], values[2], first[2] = {0, 0}, largest[2] = {0, 0}, count = 0;
  int is_finite = 1;
  const standing why = read_both(&p, centre, own);
  do {
    if (read_both(&p, position, values) != COUNTS)
      continue;
    for (int i = 0; i < 2; ++i) {
      first[i] = count == 0 ? values[i] : first[i];
      largest[i] = fmax(largest[i], fabs(values[i]));
      is_finite &= isfinite(values[i]) != 0;
    }
    count += 1;
  } while (advance(&box, position));
  if (why != COUNTS && (count == 0 || params->counting.outside != VOX_OUTSIDE_FILL))
    return uncounted(&params->counting, why, own);
  if (!is_finite)
    return (ref_result){.value = NAN, .holds_nan = 1};

  if (is_ssim)
    largest[0] = largest[1] = fmax(fmax(largest[0], largest[1]), params->data_range);
  const double unit[2] = {unit_for(largest[0]), unit_for(largest[1])};
  sum steps[2] = {{0, 0}, {0, 0}}, aa = {0, 0}, bb = {0, 0}, ab = {0, 0};
  do
    for (int i = 0; i < 2 && read_both(&p, position, values) == COUNTS; ++i)
      add(&steps[i], values[i] / unit[i] - first[i] / unit[i]);
  while (advance(&box, position));
  const double rise[2] = {total_of(steps[0]) / count, total_of(steps[1]) / count};
  do {
    if (read_both(&p, position, values) != COUNTS)
      continue;
    const double a = values[0] / unit[0] - first[0] / unit[0] - rise[0],
                 b = values[1] / unit[1] - first[1] / unit[1] - rise[1];
    add(&aa, a * a), add(&bb, b * b), add(&ab, a * b);
  } while (advance(&box, position));

  if (!is_ssim && (total_of(aa) == 0 || total_of(bb) == 0))
    return (ref_result){.value = 0, .exact = 1};
  if (!is_ssim)
    return (ref_result){.value = total_of(ab) / sqrt(total_of(aa)) / sqrt(total_of(bb)), .tolerance = 1e-4};
  const double a = first[0] / unit[0] + rise[0], b = first[1] / unit[1] + rise[1],
               freedom = fmax(count - 1, 1);
  const double range = fmax(params->data_range / unit[0], 1e-150), c1 = pow(0.01 * range, 2),
               c2 = pow(0.03 * range, 2);
  const double luminance = (2 * a * b + c1) / (a * a + b * b + c1),
               structure = (2 * total_of(ab) / freedom + c2) / ((total_of(aa) + total_of(bb)) / freedom + c2);
  return (ref_result){.value = luminance * structure, .tolerance = 1e-4};
}
