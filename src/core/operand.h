/* The small images that parameters hold: kernels, templates and masks. */
#ifndef VOX_CORE_OPERAND_H
#define VOX_CORE_OPERAND_H

#include "core/view.h"

/* Copies and checks a view that must hold a whole image, in host memory. */
vox_status vox_read_whole_view(vox_view *view, const vox_view *theirs, const char *name);
/* Also checks the limits of size, and copies the voxels, x fastest. The caller frees them. */
vox_status vox_read_kernel(vox_view *view, double **values, const vox_view *theirs, const char *name);

/* Multiplies by a power of two until the largest magnitude is from 1/2 to 1, and returns the exponent that
 * undoes it. NaNs are passed over. */
int vox_scale_to_unit(double *values, int64_t count);

/* A sum, and what rounding has taken from it. */
typedef struct vox_careful_sum {
  double total, lost;
} vox_careful_sum;

static inline void vox_add_carefully(vox_careful_sum *sum, double value) {
  const double next = sum->total + value, added = next - sum->total;
  sum->lost += (sum->total - (next - added)) + (value - added);
  sum->total = next;
}

/* What a kernel is divided by to normalise it. */
vox_status vox_kernel_sum(const double *values, int64_t count, double *sum);

/* Whether the kernel is the product of a vector per axis, to within this share of its summed magnitudes, and
 * with its zeros in the same places. Each vector has room for the kernel's size. */
bool vox_factor_kernel(const double *values, const int64_t size[3], double tolerance, double *const taps[3]);

#endif
