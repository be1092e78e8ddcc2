/* What the filters' parameters share: edges, lengths and shapes. */
#ifndef VOXFILT_WINDOW_H
#define VOXFILT_WINDOW_H

#include "base.h"

VOX_BEGIN_DECLARATIONS

/* The largest radius, in voxels, of any window or kernel. */
#define VOX_MAX_RADIUS 100000

/* What lies beyond the edge of the image a b c d. */
typedef enum vox_boundary {
  VOX_BOUNDARY_DEFAULT = 0,  /* nearest; but constant for convolution and NCC, and crop with a mask */
  VOX_BOUNDARY_NEAREST = 1,  /* a a | a b c d | d d */
  VOX_BOUNDARY_CONSTANT = 2, /* v v | a b c d | v v */
  VOX_BOUNDARY_REFLECT = 3,  /* b a | a b c d | d c */
  VOX_BOUNDARY_MIRROR = 4,   /* c b | a b c d | c b */
  VOX_BOUNDARY_WRAP = 5,     /* c d | a b c d | a b */
  VOX_BOUNDARY_CROP = 6      /* nothing: the window shrinks. Mean, std and NCC only */
} vox_boundary;

/* "nearest" ... "crop"; NULL for any other value. */
VOX_API const char *vox_boundary_name(vox_boundary boundary);

typedef enum vox_units { VOX_UNITS_VOXELS = 0, VOX_UNITS_MM = 1 } vox_units;

/* A length per axis; 0 leaves that axis alone. A radius in voxels is a whole number, and one in
 * millimetres is rounded to the nearest voxel. */
typedef struct vox_lengths {
  double along[3];
  vox_units units;
} vox_lengths;

/* The output's extent, along an axis where the image has N voxels and the kernel or template K. */
typedef enum vox_shape {
  VOX_SHAPE_DEFAULT = 0, /* same for convolution, valid for NCC */
  VOX_SHAPE_SAME = 1,    /* N: the kernel's voxel K / 2 lies on each voxel of the image */
  VOX_SHAPE_FULL = 2,    /* N + K - 1: wherever the two overlap */
  VOX_SHAPE_VALID = 3    /* N - K + 1: wherever the kernel lies inside the image */
} vox_shape;

/* "same", "full" or "valid"; NULL for any other value. */
VOX_API const char *vox_shape_name(vox_shape shape);

VOX_END_DECLARATIONS

#endif
