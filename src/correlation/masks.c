#include "correlation/masks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/operand.h"
#include "correlation/correlation.h"

enum { COUNTS_AT_ONCE = 1 << 24 };

static bool is_empty(const vox_view *mask) {
  for (int64_t z = 0; z < mask->extent[2]; ++z)
    for (int64_t y = 0; y < mask->extent[1]; ++y)
      for (int64_t x = 0; x < mask->extent[0]; ++x)
        if (vox_mask_counts(mask, x, y, z))
          return false;
  return true;
}

static vox_status check_extent(const vox_view *mask, const int64_t extent[3], const char *name,
                               const char *masked) {
  if (memcmp(mask->extent, extent, sizeof mask->extent) == 0)
    return VOX_OK;
  return VOX_REFUSE("%s is %" PRId64 "x%" PRId64 "x%" PRId64 ", but %s is %" PRId64 "x%" PRId64 "x%" PRId64
                    "; they must have the same size",
                    name, mask->extent[0], mask->extent[1], mask->extent[2], masked, extent[0], extent[1],
                    extent[2]);
}

vox_status vox_read_mask(vox_view *mask, const vox_view *theirs, const int64_t extent[3], const char *name,
                         const char *masked) {
  VOX_TRY(vox_read_whole_view(mask, theirs, name));
  VOX_TRY(check_extent(mask, extent, name, masked));
  return is_empty(mask)
             ? VOX_REFUSE("%s is empty: none of its voxels is above 0, so nothing is left to compare", name)
             : VOX_OK;
}

vox_status vox_copy_mask(vox_view *copy, const vox_view *mask) {
  const int64_t *start = mask->box.start, *size = mask->box.size;
  uint8_t *byte = malloc((size_t)vox_volume(size));
  *copy = vox_dense_view(byte, VOX_UINT8, size[0], size[1], size[2]);
  if (!byte)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a copy of the mask");
  for (int64_t z = start[2]; z < start[2] + size[2]; ++z)
    for (int64_t y = start[1]; y < start[1] + size[1]; ++y)
      for (int64_t x = start[0]; x < start[0] + size[0]; ++x)
        *byte++ = vox_mask_counts(mask, x, y, z);
  return VOX_OK;
}

/* The largest output of a convolution, a piece at a time, until one reaches the most that there can be. */
static vox_status largest_count(const vox_plan *counting, const vox_view *input, int64_t most,
                                int64_t *largest) {
  const int64_t *extent = counting->output_extent;
  vox_view output = vox_dense_view(NULL, VOX_FLOAT64, extent[0], extent[1], extent[2]);
  vox_tiling pieces = vox_tiling_start(&output.box, &counting->window, 0);
  vox_tiling_shrink(&pieces, vox_tile_volume, NULL, COUNTS_AT_ONCE, INFINITY);
  double *counts = output.data = malloc((size_t)vox_volume(pieces.size) * sizeof *counts);
  vox_status status = counts ? VOX_OK : VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the overlaps");
  const vox_view *const outputs[] = {&output};
  const vox_run_options options = {.struct_size = sizeof options, .backend = VOX_BACKEND_CPU};
  *largest = 0;
  for (int64_t piece = 0; piece < vox_tile_count(&pieces) && status == VOX_OK && *largest < most; ++piece) {
    output.box = vox_tile(&pieces, piece);
    output.stride[1] = output.box.size[0];
    output.stride[2] = output.box.size[0] * output.box.size[1];
    status = vox_run(counting, input, outputs, 1, &options, NULL);
    for (int64_t i = 0; i < vox_volume(output.box.size) && status == VOX_OK; ++i)
      *largest =
          vox_max(*largest, (int64_t)(counts[i] + 0.5)); // NOLINT(bugprone-incorrect-roundings): > -0.5
  }
  free(counts);
  return status;
}

static vox_status convolve_masks(const vox_plan *plan, const vox_view *mask, const vox_view *flipped,
                                 int64_t *overlap) {
  const vox_correlation *pattern = vox_correlation_of(plan);
  for (int64_t i = 0; i < pattern->count; ++i)
    ((uint8_t *)flipped->data)[pattern->count - 1 - i] = !isnan(pattern->weights[i]);
  const vox_convolve_params params = {
      .struct_size = sizeof params, .kernel = flipped, .shape = VOX_SHAPE_FULL};
  vox_plan *counting = NULL;
  VOX_TRY(vox_plan_convolve(plan->context, mask, VOX_FLOAT64, &params, &counting));
  const vox_status status = largest_count(counting, mask, pattern->present, overlap);
  vox_plan_destroy(counting);
  return status;
}

vox_status vox_find_max_overlap(const vox_plan *plan, const vox_view *mask, int64_t *overlap) {
  const vox_correlation *pattern = vox_correlation_of(plan);
  int64_t size[3], shared[3];
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = vox_window_width(&plan->window, axis);
    shared[axis] = vox_min(size[axis], mask->box.size[axis]);
  }
  *overlap = vox_min(vox_volume(shared), pattern->present);
  if (!mask->data && (pattern->present == pattern->count || vox_volume(shared) == pattern->count))
    return VOX_OK;
  vox_view ones;
  VOX_TRY(vox_copy_mask(&ones, mask));
  const vox_view flipped =
      vox_dense_view(malloc((size_t)pattern->count), VOX_UINT8, size[0], size[1], size[2]);
  const vox_status status = flipped.data ? convolve_masks(plan, &ones, &flipped, overlap)
                                         : VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the overlaps");
  free(flipped.data);
  free(ones.data);
  return status;
}

vox_status vox_ncc_overlap(const vox_plan *plan, const vox_view *mask, int64_t *overlap) {
  if (!plan || !overlap || !vox_is_ncc(plan) || !vox_correlation_of(plan)->masked)
    return VOX_REFUSE("an overlap needs a plan of masked NCC, and a pointer that receives it");
  vox_view part;
  VOX_TRY(vox_view_read(&part, mask, "the mask"));
  VOX_TRY(check_extent(&part, plan->extent, "the mask", "the image"));
  if (part.memory != VOX_MEMORY_HOST)
    return VOX_REFUSE("the mask must be in host memory for its overlap to be found");
  return vox_find_max_overlap(plan, &part, overlap);
}
