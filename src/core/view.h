#ifndef VOX_CORE_VIEW_H
#define VOX_CORE_VIEW_H

#include <inttypes.h>

#include "core/error.h"
#include "core/halves.h"
#include "core/region.h"

VOX_BEGIN_C

static inline char vox_axis_name(int axis) { return (char)('x' + axis); }

enum { VOX_TYPE_LIMIT = VOX_BFLOAT16 + 1 };

/* The size of a type that has been checked. Code that runs for each row cannot afford a call. */
static inline int64_t vox_voxel_bytes(vox_type type) {
  static const int8_t bytes[VOX_TYPE_LIMIT] = {0, 1, 1, 2, 2, 4, 4, 4, 8, 2, 2};
  return bytes[type];
}

VOX_INLINE bool vox_type_is_half(vox_type type) { return type == VOX_FLOAT16 || type == VOX_BFLOAT16; }
/* Those that hold a NaN. */
VOX_INLINE bool vox_type_is_float(vox_type type) { return type >= VOX_FLOAT32; }
/* Those that sums are taken in. */
VOX_INLINE bool vox_type_is_real(vox_type type) { return type == VOX_FLOAT32 || type == VOX_FLOAT64; }

/* The address of a voxel, by its index in the whole image. */
static inline char *vox_view_at(const vox_view *view, int64_t x, int64_t y, int64_t z) {
  const int64_t offset = (x - view->box.start[0]) * view->stride[0] +
                         (y - view->box.start[1]) * view->stride[1] +
                         (z - view->box.start[2]) * view->stride[2];
  return (char *)view->data + offset * vox_voxel_bytes(view->type);
}

/* Makes the view hold the box with no gaps, x fastest, and the images of its batch one after the other. */
static inline void vox_view_make_dense(vox_view *view, vox_box box) {
  view->box = box;
  view->stride[0] = 1;
  view->stride[1] = box.size[0];
  view->stride[2] = box.size[0] * box.size[1];
  view->batch_stride = view->batch_size > 1 ? vox_volume(box.size) : 0;
}

/* The same, or with the batch faster than x. */
static inline void vox_view_make_batch(vox_view *view, vox_box box, bool interleaved) {
  vox_view_make_dense(view, box);
  if (!interleaved || view->batch_size <= 1)
    return;
  for (int axis = 0; axis < 3; ++axis)
    view->stride[axis] *= view->batch_size;
  view->batch_stride = 1;
}

/* Whether the batch is the fastest axis in memory, as channels or time points often are. */
static inline bool vox_view_interleaves(const vox_view *view) {
  bool is_fastest = view->batch_size > 1 && view->batch_stride != 0 && vox_volume(view->box.size) > 1;
  for (int axis = 0; axis < 3; ++axis)
    is_fastest = is_fastest &&
                 (view->box.size[axis] == 1 || imaxabs(view->batch_stride) < imaxabs(view->stride[axis]));
  return is_fastest;
}

/* Some images of its batch. A view of one image serves for any. */
static inline vox_view vox_view_items(vox_view view, int64_t first, int64_t count) {
  if (view.batch_size <= 1)
    return view;
  view.data = (char *)view.data + first * view.batch_stride * vox_voxel_bytes(view.type);
  view.batch_size = count;
  view.batch_stride = count > 1 ? view.batch_stride : 0;
  return view;
}

/* The offset is in voxels. */
VOX_INLINE double vox_value_at(const void *data, vox_type type, int64_t offset) {
  switch (type) {
  case VOX_UINT8: return ((const uint8_t *)data)[offset];
  case VOX_INT8: return ((const int8_t *)data)[offset];
  case VOX_UINT16: return ((const uint16_t *)data)[offset];
  case VOX_INT16: return ((const int16_t *)data)[offset];
  case VOX_UINT32: return ((const uint32_t *)data)[offset];
  case VOX_INT32: return ((const int32_t *)data)[offset];
  case VOX_FLOAT32: return ((const float *)data)[offset];
  case VOX_FLOAT16: return vox_float16_value(((const uint16_t *)data)[offset]);
  case VOX_BFLOAT16: return vox_bfloat16_value(((const uint16_t *)data)[offset]);
  default: return ((const double *)data)[offset];
  }
}

/* A voxel of a view that holds the whole image. */
static inline double vox_view_value(const vox_view *view, int64_t x, int64_t y, int64_t z) {
  return vox_value_at(view->data, view->type,
                      x * view->stride[0] + y * view->stride[1] + z * view->stride[2]);
}

/* Copies a caller's view and checks its type and extent. */
vox_status vox_view_read_format(vox_view *view, const vox_view *theirs, const char *name);
/* Also checks its memory, box and strides. Its batch_size is then at least 1, and with one image its
 * batch_stride is 0. */
vox_status vox_view_read_batch(vox_view *view, const vox_view *theirs, const char *name);
/* The same, where only one image will do. */
vox_status vox_view_read(vox_view *view, const vox_view *theirs, const char *name);
vox_status vox_box_check(const vox_box *box, const int64_t extent[3], const char *name);

/* From the view's lowest byte to just past its highest. */
typedef struct vox_span {
  char *begin;
  size_t bytes;
} vox_span;

vox_span vox_view_span(const vox_view *view);
bool vox_view_overlaps_itself(const vox_view *view);
/* False for separate buffers, and for channels or sub-boxes that interleave in one buffer. */
bool vox_views_may_overlap(const vox_view *a, const vox_view *b);

/* Copies voxels of one size between strided rows. Strides are in voxels. */
void vox_copy_row(void *to, int64_t to_stride, const void *from, int64_t from_stride, int64_t count,
                  size_t voxel_size);

VOX_END_C

#endif
