#include "core/windows/footprint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/operand.h"
#include "core/window.h"

/* `image` is NULL for a ball. */
static bool holds(const vox_window *window, const vox_view *image, int64_t x, int64_t y, int64_t z) {
  if (image)
    return vox_view_value(image, x, y, z) > 0;
  const int64_t at[3] = {x, y, z};
  double distance = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double radius = (double)window->before[axis], offset = ((double)at[axis] - radius) / (radius + 0.5);
    distance += offset * offset;
  }
  return distance <= 1;
}

/* With no room for the runs, it only counts. */
static vox_footprint trace(const vox_window *window, const vox_view *image, vox_window_run *runs) {
  const int64_t *centre = window->before;
  vox_footprint found = {.holds_centre = holds(window, image, centre[0], centre[1], centre[2]), .runs = runs};
  for (int32_t z = 0; z < vox_window_width(window, 2); ++z)
    for (int32_t y = 0; y < vox_window_width(window, 1); ++y)
      for (int32_t x = 0, length = 0; x <= vox_window_width(window, 0); ++x) {
        if (x < vox_window_width(window, 0) && holds(window, image, x, y, z)) {
          ++length;
        } else if (length > 0) {
          if (runs)
            runs[found.run_count] = (vox_window_run){x - length, y, z, length};
          ++found.run_count;
          found.voxels += length;
          length = 0;
        }
      }
  return found;
}

static vox_status check_size(const int64_t size[3], const char *name) {
  if (vox_max(size[0], vox_max(size[1], size[2])) > VOX_MAX_FOOTPRINT_WIDTH ||
      vox_volume(size) > VOX_MAX_FOOTPRINT_VOXELS)
    return VOX_REFUSE("the %s is %" PRId64 "x%" PRId64 "x%" PRId64
                      " voxels; the limit is %d in all, and %d along an axis",
                      name, size[0], size[1], size[2], VOX_MAX_FOOTPRINT_VOXELS, VOX_MAX_FOOTPRINT_WIDTH);
  return VOX_OK;
}

static vox_status read_footprint(vox_view *view, int64_t radius[3], const vox_view *theirs) {
  VOX_TRY(vox_read_whole_view(view, theirs, "the footprint"));
  for (int axis = 0; axis < 3; ++axis) {
    if (view->extent[axis] % 2 == 0)
      return VOX_REFUSE("the footprint has an even size along %c, %" PRId64
                        ", and so no centre; give it odd sizes",
                        vox_axis_name(axis), view->extent[axis]);
    radius[axis] = view->extent[axis] / 2;
  }
  return VOX_OK;
}

vox_status vox_read_neighbourhood(vox_plan *draft, const vox_view *image, const vox_lengths *radius,
                                  vox_window_form form, const vox_view *footprint) {
  vox_window *window = &draft->window;
  vox_view given;
  if (form != VOX_WINDOW_BOX && form != VOX_WINDOW_BALL)
    return VOX_REFUSE("the window, %d, is not a vox_window_form", (int)form);
  if (footprint &&
      (form != VOX_WINDOW_BOX || radius->along[0] != 0 || radius->along[1] != 0 || radius->along[2] != 0))
    return VOX_REFUSE("give either a footprint, or a radius and a window, not both");
  VOX_TRY(footprint ? read_footprint(&given, window->before, footprint)
                    : vox_read_radius(window->before, radius, image));
  memcpy(window->after, window->before, sizeof window->after);
  if (!footprint && form == VOX_WINDOW_BOX)
    return VOX_OK;

  const int64_t size[3] = {vox_window_width(window, 0), vox_window_width(window, 1),
                           vox_window_width(window, 2)};
  VOX_TRY(check_size(size, footprint ? "footprint" : "ball"));
  const vox_footprint counts = trace(window, footprint ? &given : NULL, NULL);
  if (counts.voxels == 0)
    return VOX_REFUSE("the footprint is empty: none of its voxels is above 0");
  if (counts.voxels == vox_volume(size))
    return VOX_OK;
  vox_footprint *made = malloc(sizeof *made + (size_t)counts.run_count * sizeof *made->runs);
  if (!made)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a footprint");
  *made = trace(window, footprint ? &given : NULL, (vox_window_run *)(made + 1));
  draft->footprint = made;
  draft->keeps_rows_along_x = true;
  return VOX_OK;
}

static vox_window_run mirrored(vox_window_run run, const int64_t radius[3]) {
  return (vox_window_run){2 * (int32_t)radius[0] + 1 - run.x - run.length, 2 * (int32_t)radius[1] - run.y,
                          2 * (int32_t)radius[2] - run.z, run.length};
}

void vox_mirror_window(vox_plan *draft) {
  if (!draft->footprint)
    return;
  vox_window_run *runs = draft->footprint->runs;
  for (int64_t first = 0, last = draft->footprint->run_count - 1; first <= last; ++first, --last) {
    const vox_window_run was_first = runs[first];
    runs[first] = mirrored(runs[last], draft->window.before);
    runs[last] = mirrored(was_first, draft->window.before);
  }
}

void vox_draw_window(uint8_t *members, const vox_plan *plan, const int64_t block[3]) {
  for (int64_t i = 0; i < vox_run_count(plan); ++i) {
    const vox_window_run run = vox_run_at(plan, i);
    memset(members + vox_run_offset(run, block), 1, (size_t)run.length);
  }
}
