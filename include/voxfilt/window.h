/* What the filters' parameters share: edges, lengths, windows, which voxels count, and shapes. */
#ifndef VOXFILT_WINDOW_H
#define VOXFILT_WINDOW_H

#include "image.h"

VOX_BEGIN_DECLARATIONS

/* The largest radius, in voxels, of any window or kernel. */
#define VOX_MAX_RADIUS 100000
/* The box around a ball or a footprint: its most voxels, 4095 x 4095 or 255 x 255 x 255, and its longest
 * side. */
#define VOX_MAX_FOOTPRINT_VOXELS 16777216
#define VOX_MAX_FOOTPRINT_WIDTH 4095

/* What lies beyond the edge of the image a b c d. */
typedef enum vox_boundary {
  VOX_BOUNDARY_DEFAULT = 0,  /* nearest; but constant for convolution and NCC, and crop for masked NCC */
  VOX_BOUNDARY_NEAREST = 1,  /* a a | a b c d | d d */
  VOX_BOUNDARY_CONSTANT = 2, /* v v | a b c d | v v */
  VOX_BOUNDARY_REFLECT = 3,  /* b a | a b c d | d c */
  VOX_BOUNDARY_MIRROR = 4,   /* c b | a b c d | c b */
  VOX_BOUNDARY_WRAP = 5,     /* c d | a b c d | a b */
  VOX_BOUNDARY_CROP = 6      /* nothing: the window shrinks. Not for convolution */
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

typedef enum vox_window_form {
  VOX_WINDOW_BOX = 0, /* 2 radius + 1 voxels along each axis */
  VOX_WINDOW_BALL = 1 /* the offsets d with a sum of (d / (radius + 0.5))^2 of at most 1, as in ITK */
} vox_window_form;

typedef enum vox_nan {
  VOX_NAN_PROPAGATE = 0, /* a window that counts a NaN gives NaN */
  VOX_NAN_OMIT = 1       /* NaNs are missing */
} vox_nan;

/* What a voxel gets that does not count. */
typedef enum vox_outside {
  VOX_OUTSIDE_DEFAULT = 0, /* its input; but in a std or a similarity 0, unless it is missing */
  VOX_OUTSIDE_KEEP = 1,    /* its input */
  VOX_OUTSIDE_FILL = 2,    /* the filter's result, from the voxels near it that count */
  VOX_OUTSIDE_VALUE = 3
} vox_outside;

/* Which voxels enter a window: those that are inside the mask and not missing. All zero stands for every
 * voxel. The edge rule extends the mask as it does the image, and a constant edge always counts. A window
 * with nothing to count gives what VOX_OUTSIDE_DEFAULT would. */
typedef struct vox_counting {
  /* The type of a mask that each run is given as its last input, or 0. Voxels where it is above 0 count. */
  vox_type mask_type;
  vox_nan nan;
  vox_outside outside;
  /* Nonzero: the values from the first of `padding` to the second are missing. For floats of up to 32 bits
   * they are rounded to float32. */
  int32_t has_padding;
  double padding[2];
  double outside_value; /* for VOX_OUTSIDE_VALUE */
} vox_counting;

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
