/* The naive float64 reference: one voxel at a time, straight from the definitions. It takes the public
 * header's types and calls nothing in the library. Views hold the whole image, in host memory. */
#ifndef VOXFILT_TEST_REFERENCE_H
#define VOXFILT_TEST_REFERENCE_H

#include "voxfilt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The right value of one output voxel, and the error that the manual allows a float32 output there. The
 * value is NaN where the window holds anything non-finite. */
typedef struct ref_result {
  double value;
  double tolerance;
  int holds_nan;
  int exact;            /* the output must be the nearest value of its type, down to the sign of a zero */
  int same_for_float64; /* a float64 output is allowed the same error */
} ref_result;

int ref_holds_fractions(vox_type type);
double ref_voxel(const vox_view *image, int64_t x, int64_t y, int64_t z);

/* Radii are taken as voxels, and a mask may be NULL. */
void ref_masked_stats(const vox_view *image, const vox_view *mask, const vox_stats_params *params,
                      const int64_t at[3], ref_result *mean, ref_result *std);
void ref_stats(const vox_view *image, const vox_stats_params *params, const int64_t at[3], ref_result *mean,
               ref_result *std);
/* Exact, with -0 below +0; NaN only where the window counts a NaN. */
ref_result ref_rank(const vox_view *image, const vox_view *mask, const vox_rank_params *params,
                    const int64_t at[3]);
ref_result ref_median(const vox_view *image, const vox_median_params *params, const int64_t at[3]);
/* With odd counts of positive taps, in the shape same. */
ref_result ref_weighted_mean(const vox_view *image, const vox_view *mask, const vox_separable_params *params,
                             const vox_counting *counting, const int64_t at[3]);

/* The output's extent along an axis. In the functions below, `at` is an index into that output. */
int64_t ref_output_extent(int64_t image, int64_t kernel, vox_shape shape);

ref_result ref_separable(const vox_view *image, const vox_separable_params *params, const int64_t at[3]);

/* The largest finite magnitude in the image and at its constant edge, which sets convolution's bound. */
double ref_largest_magnitude(const vox_view *image, const vox_convolve_params *params);
ref_result ref_convolve(const vox_view *image, const vox_convolve_params *params, double largest_magnitude,
                        const int64_t at[3]);

/* Tries every position of the shape full. */
int64_t ref_max_overlap(const vox_view *image, const vox_ncc_params *params);
/* The fewest voxels that must overlap. It costs nothing where the parameters ask for none. */
int64_t ref_least_overlap(const vox_view *image, const vox_ncc_params *params);
/* Plain or masked, as the parameters ask. */
ref_result ref_ncc(const vox_view *image, const vox_ncc_params *params, int64_t least_overlap,
                   const int64_t at[3]);

/* Each writes 2 radius + 1 normalised taps. */
void ref_sampled_gaussian_taps(double sigma, int64_t radius, double *taps);
void ref_bessel_gaussian_taps(double sigma, int64_t radius, double *taps);

typedef enum ref_gaussian_kind { REF_GAUSSIAN, REF_GRADIENT, REF_LAPLACE } ref_gaussian_kind;

/* These read sigma, and not fwhm. The recursive form's bound depends on the whole result, so that is written
 * at once, x fastest, for an image that is finite. */
ref_result ref_sampled_gaussian(const vox_view *image, const vox_gaussian_params *params,
                                ref_gaussian_kind kind, const int64_t at[3]);
void ref_recursive_gaussian(const vox_view *image, const vox_gaussian_params *params, ref_gaussian_kind kind,
                            ref_result *results);

/* SSIM if there is a data range, and otherwise local NCC. The radius is in voxels, and the mask may be NULL.
 */
ref_result ref_similarity(const vox_view *image, const vox_view *other, const vox_view *mask,
                          const vox_similarity_params *params, const int64_t at[3]);

/* Whether an output of this type may hold `actual`: tighter for float64, rounded and saturated for
 * integers and halves. */
int ref_accepts(ref_result expected, vox_type type, double actual);

#ifdef __cplusplus
}
#endif

#endif
