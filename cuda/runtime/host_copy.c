#include "cuda/runtime/host_copy.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* The longest run from voxel `index` of the box that is evenly spaced in the host's memory. */
static int64_t host_run(const vox_view *host, const vox_box *box, int64_t index, char **voxel) {
  int64_t place[3], at[3];
  for (int axis = 0; axis < 3; ++axis) {
    place[axis] = index % box->size[axis];
    index /= box->size[axis];
    at[axis] = vox_modulo(box->start[axis] + place[axis], host->extent[axis]);
  }
  *voxel = vox_view_at(host, at[0], at[1], at[2]);
  int64_t run = 1, layer = 1;
  for (int axis = 0; axis < 3 && host->stride[axis] == layer * host->stride[0]; ++axis) {
    const int64_t remaining = box->size[axis] - place[axis], before_wrap = host->extent[axis] - at[axis];
    run += (vox_min(remaining, before_wrap) - 1) * layer;
    if (box->start[axis] < 0 || box->start[axis] + box->size[axis] > host->extent[axis])
      break;
    layer *= box->size[axis];
  }
  return run;
}

/* A long run is not read again soon, so stores that pass the cache spare a read of their target. */
static void copy_run(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t count,
                     size_t size) {
#ifdef __SSE2__
  enum { LINE = 64, LONG_RUN = 4096 };
  size_t bytes = (size_t)count * size;
  if (to_stride == 1 && from_stride == 1 && bytes >= LONG_RUN) {
    const size_t head = (LINE - (uintptr_t)to % LINE) % LINE;
    memcpy(to, from, head);
    for (to += head, from += head, bytes -= head; bytes >= LINE; to += LINE, from += LINE, bytes -= LINE)
      for (int i = 0; i < 4; ++i)
        _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
    _mm_sfence();
    memcpy(to, from, bytes);
    return;
  }
#endif
  vox_copy_row(to, to_stride, from, from_stride, count, size);
}

void vox_gather(char *dense, const vox_view *host, const vox_box *box, int64_t first, int64_t count) {
  const size_t size = vox_type_size(host->type);
  for (int64_t done = 0, run; done < count; done += run) {
    char *voxel = NULL;
    run = vox_min(host_run(host, box, first + done, &voxel), count - done);
    copy_run(dense + (size_t)done * size, 1, voxel, host->stride[0], run, size);
  }
}

void vox_scatter(const char *dense, const vox_view *host, const vox_box *box, int64_t first, int64_t count) {
  const size_t size = vox_type_size(host->type);
  for (int64_t done = 0, run; done < count; done += run) {
    char *voxel = NULL;
    run = vox_min(host_run(host, box, first + done, &voxel), count - done);
    copy_run(voxel, host->stride[0], dense + (size_t)done * size, 1, run, size);
  }
}
