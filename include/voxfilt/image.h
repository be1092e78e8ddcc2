/* Images in memory. */
#ifndef VOXFILT_IMAGE_H
#define VOXFILT_IMAGE_H

#include "base.h"

VOX_BEGIN_DECLARATIONS

#define VOX_MAX_BATCH 2147483647

typedef enum vox_type {
  VOX_TYPE_DEFAULT = 0, /* for an output: float32, but the input's type for float64 and for a rank filter */
  VOX_UINT8 = 1,
  VOX_INT8 = 2,
  VOX_UINT16 = 3,
  VOX_INT16 = 4,
  VOX_UINT32 = 5,
  VOX_INT32 = 6,
  VOX_FLOAT32 = 7,
  VOX_FLOAT64 = 8,
  VOX_FLOAT16 = 9, /* IEEE's half */
  VOX_BFLOAT16 = 10
} vox_type;

/* "uint8" ... "bfloat16", and the size in bytes. NULL and 0 for any other value. */
VOX_API const char *vox_type_name(vox_type type);
VOX_API size_t vox_type_size(vox_type type);

typedef enum vox_memory { VOX_MEMORY_HOST = 0, VOX_MEMORY_DEVICE = 1 } vox_memory;

/* Voxel indices count from 0 at the whole image's first voxel. */
typedef struct vox_box {
  int64_t start[3];
  int64_t size[3];
} vox_box;

/* Voxels in memory, and where they lie in the whole image. Edge rules apply at the extent, not at the
 * box, so an image filtered piece by piece equals the image filtered whole. */
typedef struct vox_view {
  size_t struct_size;
  void *data; /* the voxel at box.start; an input's is never written */
  vox_type type;
  vox_memory memory;
  int64_t stride[3]; /* in voxels, of either sign */
  vox_box box;       /* the part of the image that data holds */
  int64_t extent[3]; /* the size of the whole image */
  double spacing[3]; /* millimetres per voxel; read only for lengths in millimetres */
  /* A batch is this many images, such as time points or channels, which a run filters each by itself. 0
   * means 1. Only the views of a run may hold more. */
  int64_t batch_size;
  int64_t batch_stride; /* in voxels, of either sign; it may be the smallest of the strides */
} vox_view;

/* A whole image in host memory, x fastest, with spacing 1. */
static inline vox_view vox_dense_view(const void *data, vox_type type, int64_t nx, int64_t ny, int64_t nz) {
  const int64_t slice = (int64_t)((uint64_t)nx * (uint64_t)ny);
  vox_view view = {sizeof(vox_view),
                   (void *)data,
                   type,
                   VOX_MEMORY_HOST,
                   {1, nx, slice},
                   {{0, 0, 0}, {nx, ny, nz}},
                   {nx, ny, nz},
                   {1, 1, 1},
                   0,
                   0};
  return view;
}

VOX_END_DECLARATIONS

#endif
