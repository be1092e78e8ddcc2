/* Strains and fields, from tracked points. */
#ifndef VOXFILT_STRAIN_H
#define VOXFILT_STRAIN_H

#include "track.h"

VOX_BEGIN_DECLARATIONS

/* From the deformation gradient F, with G = F - I. */
typedef enum vox_strain_form {
  VOX_STRAIN_BIOT = 0,         /* sqrt(F'F) - I: change of length over length, whatever the rotation */
  VOX_STRAIN_GREEN = 1,        /* (F'F - I) / 2 */
  VOX_STRAIN_INFINITESIMAL = 2 /* (G + G') / 2, which takes a rotation for a small compression */
} vox_strain_form;

/* "biot", "green" or "infinitesimal"; NULL for any other value. */
VOX_API const char *vox_strain_form_name(vox_strain_form form);

typedef struct vox_strain_params {
  size_t struct_size;
  vox_strain_form form;
  /* The nearest good points to fit, itself included, up to 1000; 0 means 21, or 27 in 3D. Those at one place
   * count as one. */
  int32_t neighbours;
  /* Its columns are the image's axes in physical space, at any angles. All 0 means the identity. */
  double direction[3][3];
  /* 0: the tensors lie along the image's axes. If those are sheared, x is kept, y is at right angles to it in
   * the plane of the two, and z is normal to that plane. Nonzero: they lie along the axes of physical space.
   */
  int32_t physical_axes;
  const vox_run_options *options; /* for their threads and progress callback; may be NULL */
  const vox_view *mask;           /* as for tracking, or NULL. No neighbour counts across a gap in it */
} vox_strain_params;

/* A tensor: xy is half the engineering shear. In 2D, it has no part out of the image's plane. */
typedef struct vox_strain {
  double xx, yy, zz, xy, xz, yz;
} vox_strain;

/* Each point's strain, from a least-squares fit to its good neighbours' displacements. It is NaN for a failed
 * point, and where the neighbours lie on a line, or in 3D on a plane. Of `image`, only the extent and the
 * spacing are read. */
VOX_API vox_status vox_track_strain(vox_context *context, const vox_view *image, const vox_point *points,
                                    const vox_motion *motions, int64_t count, const vox_strain_params *params,
                                    vox_strain *strains);

typedef struct vox_field_params {
  size_t struct_size;
  /* A displacement in voxels is multiplied by this, as a column: direction times spacing gives physical
   * units. All 0 means the identity. */
  double matrix[3][3];
  /* 0: failed points are filled in from good neighbours. Nonzero: the field is NaN where the nearest point
   * failed. */
  int32_t keep_gaps;
  const vox_run_options *options; /* for their threads and progress callback; may be NULL */
  const vox_view *mask;           /* as for tracking, or NULL. Outside it the field is NaN */
} vox_field_params;

/* A displacement for every voxel of the reference: linear between the points of a grid, and from local affine
 * fits elsewhere. `components` has a view for each axis, so 2 or 3: float32 or float64, in host memory, with
 * the reference's extent and one box. They may interleave. It is an error if no point is good. */
VOX_API vox_status vox_track_field(vox_context *context, const vox_point *points, const vox_motion *motions,
                                   int64_t count, const vox_field_params *params,
                                   const vox_view *const *components, int32_t component_count);

/* Strain images, made from the points' strains as a field is from their displacements. A point whose strain
 * is NaN counts as failed, and the matrix is not read. The components are xx, yy and xy, or the six of
 * vox_strain in its order. */
VOX_API vox_status vox_track_strain_field(vox_context *context, const vox_point *points,
                                          const vox_strain *strains, int64_t count,
                                          const vox_field_params *params, const vox_view *const *components,
                                          int32_t component_count);

VOX_END_DECLARATIONS

#endif
