#include "core/view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/sized.h"

/* Leaves room in 64 bits for byte offsets and for scratch of several values a voxel. */
static const double MAX_VOXELS = 0x1p48;

vox_status vox_view_read_format(vox_view *view, const vox_view *theirs, const char *name) {
  VOX_TRY(vox_sized_read(view, sizeof *view, theirs, name));
  if (!vox_type_name(view->type))
    return VOX_REFUSE("%s has pixel type %d, which is not one of uint8, int8, uint16, int16, uint32, int32, "
                      "float32, float64, float16 and bfloat16",
                      name, (int)view->type);
  const int64_t *extent = view->extent;
  if (extent[0] < 1 || extent[1] < 1 || extent[2] < 1 ||
      (double)extent[0] * (double)extent[1] * (double)extent[2] > MAX_VOXELS)
    return VOX_REFUSE("%s has extent %" PRId64 "x%" PRId64 "x%" PRId64
                      "; each axis needs at least 1 voxel, and the image at most 2^48",
                      name, extent[0], extent[1], extent[2]);
  return VOX_OK;
}

vox_status vox_box_check(const vox_box *box, const int64_t extent[3], const char *name) {
  for (int axis = 0; axis < 3; ++axis)
    if (box->size[axis] < 1 || box->start[axis] < 0 || box->start[axis] > extent[axis] - box->size[axis])
      return VOX_REFUSE("the box of %s is empty or outside the image along %c: start %" PRId64
                        ", size %" PRId64 ", extent %" PRId64,
                        name, vox_axis_name(axis), box->start[axis], box->size[axis], extent[axis]);
  return VOX_OK;
}

static vox_status check_batch(vox_view *view, const char *name) {
  if (view->batch_size < 0 || view->batch_size > VOX_MAX_BATCH ||
      (double)view->batch_size * (double)vox_volume(view->extent) > MAX_VOXELS)
    return VOX_REFUSE("the batch of %s has %" PRId64 " images; give 0 to %d, with at most 2^48 voxels in all",
                      name, view->batch_size, VOX_MAX_BATCH);
  view->batch_size = vox_max(view->batch_size, 1);
  view->batch_stride = view->batch_size > 1 ? view->batch_stride : 0;
  if (fabs((double)view->batch_stride) * (double)view->batch_size > MAX_VOXELS)
    return VOX_REFUSE("the batch stride of %s, %" PRId64 ", reaches past any memory", name,
                      view->batch_stride);
  return VOX_OK;
}

vox_status vox_view_read_batch(vox_view *view, const vox_view *theirs, const char *name) {
  VOX_TRY(vox_view_read_format(view, theirs, name));
  if (!view->data)
    return VOX_REFUSE("the buffer of %s is null", name);
  if (view->memory != VOX_MEMORY_HOST && view->memory != VOX_MEMORY_DEVICE)
    return VOX_REFUSE("the memory of %s is neither host nor device", name);
  if ((uintptr_t)view->data % vox_type_size(view->type))
    return VOX_REFUSE("the buffer of %s is not aligned for %s", name, vox_type_name(view->type));
  VOX_TRY(vox_box_check(&view->box, view->extent, name));
  for (int axis = 0; axis < 3; ++axis) {
    if (view->box.size[axis] == 1)
      view->stride[axis] = axis == 0; /* never stepped along, so callers leave anything there */
    if (fabs((double)view->stride[axis]) * (double)view->box.size[axis] > MAX_VOXELS)
      return VOX_REFUSE("the stride of %s along %c, %" PRId64 ", reaches past any memory", name,
                        vox_axis_name(axis), view->stride[axis]);
  }
  return check_batch(view, name);
}

vox_status vox_view_read(vox_view *view, const vox_view *theirs, const char *name) {
  VOX_TRY(vox_view_read_batch(view, theirs, name));
  return view->batch_size > 1 ? VOX_REFUSE("%s holds a batch of %" PRId64 " images, where one is needed",
                                           name, view->batch_size)
                              : VOX_OK;
}

/* In what follows, the batch is a fourth axis. */
enum { AXES = 4 };

static int64_t size_along(const vox_view *view, int axis) {
  return axis < 3 ? view->box.size[axis] : vox_max(view->batch_size, 1);
}

static int64_t stride_along(const vox_view *view, int axis) {
  return axis < 3 ? view->stride[axis] : view->batch_stride;
}

static int64_t step_bytes(const vox_view *view, int axis) {
  return size_along(view, axis) == 1 ? 0
                                     : imaxabs(stride_along(view, axis)) * (int64_t)vox_type_size(view->type);
}

vox_span vox_view_span(const vox_view *view) {
  vox_span span = {view->data, vox_type_size(view->type)};
  for (int axis = 0; axis < AXES; ++axis) {
    const int64_t length = step_bytes(view, axis) * (size_along(view, axis) - 1);
    span.bytes += (size_t)length;
    if (stride_along(view, axis) < 0)
      span.begin -= length;
  }
  return span;
}

/* The bytes that the view covers when it moves only by steps shorter than `step`. */
static int64_t bytes_below(const vox_view *view, int64_t step) {
  int64_t bytes = (int64_t)vox_type_size(view->type);
  for (int axis = 0; axis < AXES; ++axis)
    if (step_bytes(view, axis) < step)
      bytes += step_bytes(view, axis) * (size_along(view, axis) - 1);
  return bytes;
}

bool vox_view_overlaps_itself(const vox_view *view) {
  bool overlaps = false;
  for (int axis = 0; axis < AXES; ++axis) {
    const int64_t step = step_bytes(view, axis);
    overlaps |= size_along(view, axis) > 1 && step < bytes_below(view, step);
    for (int other = 0; other < axis; ++other)
      overlaps |= step > 0 && step == step_bytes(view, other);
  }
  return overlaps;
}

/* Whether both views repeat with this period, and keep to different parts of it. */
static bool take_turns(const vox_view *a, const vox_view *b, int64_t period) {
  if (period == 0)
    return false;
  for (int axis = 0; axis < AXES; ++axis)
    if ((step_bytes(a, axis) >= period && step_bytes(a, axis) % period) ||
        (step_bytes(b, axis) >= period && step_bytes(b, axis) % period))
      return false;
  const int64_t distance = (int64_t)((uintptr_t)vox_view_span(b).begin - (uintptr_t)vox_view_span(a).begin);
  const int64_t phase = vox_modulo(distance, period);
  return phase >= bytes_below(a, period) && phase + bytes_below(b, period) <= period;
}

bool vox_views_may_overlap(const vox_view *a, const vox_view *b) {
  const vox_span first = vox_view_span(a), second = vox_view_span(b);
  if ((uintptr_t)first.begin + first.bytes <= (uintptr_t)second.begin ||
      (uintptr_t)second.begin + second.bytes <= (uintptr_t)first.begin)
    return false;
  for (int axis = 0; axis < AXES; ++axis)
    if (take_turns(a, b, step_bytes(a, axis)) || take_turns(a, b, step_bytes(b, axis)))
      return false;
  return true;
}

static inline void copy_voxels(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                               int64_t count, int64_t size) {
  for (int64_t i = 0; i < count; ++i)
    memcpy(to + i * to_stride * size, from + i * from_stride * size, (size_t)size);
}

void vox_copy_row(void *to, int64_t to_stride, const void *from, int64_t from_stride, int64_t count,
                  size_t voxel_size) {
  if (to_stride == 1 && from_stride == 1) {
    memcpy(to, from, (size_t)count * voxel_size);
    return;
  }
  if (to_stride == 1 && from_stride == 0 && voxel_size == 1) {
    memset(to, *(const uint8_t *)from, (size_t)count);
    return;
  }
  switch (voxel_size) { /* a constant size makes each copy one move */
  case 1: copy_voxels(to, to_stride, from, from_stride, count, 1); break;
  case 2: copy_voxels(to, to_stride, from, from_stride, count, 2); break;
  case 4: copy_voxels(to, to_stride, from, from_stride, count, 4); break;
  default: copy_voxels(to, to_stride, from, from_stride, count, 8); break;
  }
}
