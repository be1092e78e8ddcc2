#include "correlation/masks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/operand.h"
#include "correlation/correlation.h"

enum { COUNTS_AT_ONCE = 1 << 24 };

vox_status vox_read_mask(uint8_t **bits, const vox_view *theirs, const int64_t extent[3], const char *name,
                         const char *masked) {
  vox_view view;
  VOX_TRY(vox_read_whole_view(&view, theirs, name));
  if (memcmp(view.extent, extent, sizeof view.extent) != 0)
    return VOX_REFUSE("%s is %" PRId64 "x%" PRId64 "x%" PRId64 ", but %s is %" PRId64 "x%" PRId64 "x%" PRId64
                      "; they must have the same size",
                      name, view.extent[0], view.extent[1], view.extent[2], masked, extent[0], extent[1],
                      extent[2]);
  uint8_t *mask = calloc((size_t)vox_mask_bytes(extent), 1);
  if (!mask)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for %s", name);
  unsigned any = 0;
  for (int64_t z = 0, i = 0; z < extent[2]; ++z)
    for (int64_t y = 0; y < extent[1]; ++y)
      for (int64_t x = 0; x < extent[0]; ++x, ++i)
        any |= mask[i >> 3] |= (uint8_t)((vox_view_value(&view, x, y, z) > 0) << (i & 7));
  if (!any) {
    free(mask);
    return VOX_REFUSE("%s is empty: none of its voxels is above 0, so nothing is left to compare", name);
  }
  *bits = mask;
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

static vox_status convolve_masks(const vox_plan *draft, const int64_t size[3], uint8_t *image,
                                 uint8_t *flipped, int64_t *overlap) {
  const vox_correlation *pattern = vox_correlation_of(draft);
  const int64_t *extent = draft->extent;
  for (int64_t i = 0; i < vox_volume(extent); ++i)
    image[i] = !pattern->mask || vox_mask_holds(pattern->mask, i);
  for (int64_t i = 0; i < pattern->count; ++i)
    flipped[pattern->count - 1 - i] = !isnan(pattern->weights[i]);
  const vox_view input = vox_dense_view(image, VOX_UINT8, extent[0], extent[1], extent[2]);
  const vox_view kernel = vox_dense_view(flipped, VOX_UINT8, size[0], size[1], size[2]);
  const vox_convolve_params params = {
      .struct_size = sizeof params, .kernel = &kernel, .shape = VOX_SHAPE_FULL};
  vox_plan *counting = NULL;
  VOX_TRY(vox_plan_convolve(draft->context, &input, VOX_FLOAT64, &params, &counting));
  const vox_status status = largest_count(counting, &input, pattern->present, overlap);
  vox_plan_destroy(counting);
  return status;
}

vox_status vox_find_max_overlap(const vox_plan *draft, int64_t *overlap) {
  const vox_correlation *pattern = vox_correlation_of(draft);
  int64_t size[3], shared[3];
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = vox_window_width(&draft->window, axis);
    shared[axis] = vox_min(size[axis], draft->extent[axis]);
  }
  *overlap = vox_min(vox_volume(shared), pattern->present);
  if (!pattern->mask && (pattern->present == pattern->count || vox_volume(shared) == pattern->count))
    return VOX_OK;
  uint8_t *bytes = malloc((size_t)(vox_volume(draft->extent) + pattern->count));
  if (!bytes)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the overlaps");
  const vox_status status = convolve_masks(draft, size, bytes + pattern->count, bytes, overlap);
  free(bytes);
  return status;
}
