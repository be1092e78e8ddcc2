/* Point tracking: digital image and volume correlation. */
#ifndef VOXFILT_TRACK_H
#define VOXFILT_TRACK_H

#include "plan.h"
#include "window.h"

VOX_BEGIN_DECLARATIONS

/* The most points and passes, the largest radius of a subset, and the most voxels that a point's
 * search may cover (4095 x 4095, or 255 x 255 x 255). */
#define VOX_MAX_POINTS 16777216
#define VOX_MAX_PASSES 12
#define VOX_MAX_SUBSET_RADIUS 127
#define VOX_MAX_SEARCH_VOXELS 16777216

/* Positions are voxel indices in the reference, counted from 0, and need not be whole. Displacements are in
 * voxels, from the reference to a frame. An image with one slice is 2D: z is then ignored. */
typedef struct vox_point {
  double position[3];
  double guess[3]; /* the displacement around which the first frame is searched first */
} vox_point;

typedef enum vox_point_status {
  VOX_POINT_OK = 0,
  VOX_POINT_OUTSIDE = 1,        /* the subset or its match leaves the image */
  VOX_POINT_FLAT = 2,           /* the subset has no texture */
  VOX_POINT_WEAK = 3,           /* the score is under min_score, or no better than chance */
  VOX_POINT_EDGE_OF_SEARCH = 4, /* the best match is on the rim of the search range */
  VOX_POINT_NOT_CONVERGED = 5,  /* the fit found no optimum */
  VOX_POINT_NON_FINITE = 6,     /* the point, or a voxel near it, is NaN or infinite */
  VOX_POINT_AMBIGUOUS = 7,      /* several matches score alike, and nothing decides between them */
  VOX_POINT_INCONSISTENT = 8,   /* its neighbours, or a part of its subset, contradict the match */
  VOX_POINT_MASKED = 9          /* the point, or over half of its subset, is outside the mask */
} vox_point_status;

/* "ok", "outside", "flat", "weak", "edge-of-search", "not-converged", "non-finite", "ambiguous",
 * "inconsistent" or "masked"; NULL for any other value. */
VOX_API const char *vox_point_status_name(vox_point_status status);
/* What most likely made points fail in this way, as a clause for a warning; NULL for ok and any other value.
 */
VOX_API const char *vox_point_status_cause(vox_point_status status);

typedef struct vox_motion {
  double displacement[3]; /* NaN unless the status is ok */
  double score;           /* NaN where nothing was matched */
  vox_point_status status;
  int32_t steps; /* of Gauss-Newton */
} vox_motion;

/* More about a motion, in voxels. All is NaN unless the point is ok; in 2D, what concerns z is otherwise 0.
 * It may grow. */
typedef struct vox_motion_details {
  double gradient[3][3]; /* [i][j]: of the displacement along axis i, by the position along axis j */
  double error[3];       /* the standard error of the displacement */
} vox_motion_details;

typedef enum vox_track_method {
  VOX_TRACK_REFINED = 0,   /* Gauss-Newton on a subset that deforms, from seeds and from neighbours */
  VOX_TRACK_QUADRATIC = 1, /* the highest NCC, and a quadratic fit to its neighbours */
  VOX_TRACK_CPCORR = 2     /* the rules of MATLAB's cpcorr, with the radius as its half-size */
} vox_track_method;

/* "refined", "quadratic" or "cpcorr"; NULL for any other value. */
VOX_API const char *vox_track_method_name(vox_track_method method);

/* What each frame is compared with. Either way, displacements count from the reference. */
typedef enum vox_track_reference { VOX_REFERENCE_FIXED = 0, VOX_REFERENCE_PREVIOUS = 1 } vox_track_reference;

/* "fixed" or "previous"; NULL for any other value. */
VOX_API const char *vox_track_reference_name(vox_track_reference reference);

/* Fields of vox_track_params whose 0 is meant, and does not stand for the default. */
typedef enum vox_given {
  VOX_GIVEN_RADIUS = 1,
  VOX_GIVEN_SEARCH = 2,
  VOX_GIVEN_MIN_SCORE = 4,
  VOX_GIVEN_ROUND_STEP = 8
} vox_given;

typedef struct vox_track_params {
  size_t struct_size;
  vox_track_method method;
  vox_track_reference reference;
  vox_lengths radius; /* of a subset; all 0 means 15 voxels in 2D, 10 in 3D and 5 for cpcorr */
  vox_lengths search; /* either side of the guess; all 0 means 15 voxels in 2D and 5 in 3D. Not for cpcorr */
  double min_score;   /* -1 to 1; 0 means 0.7, or 0.5 for cpcorr */
  double round_step;  /* cpcorr only: 0.001 to 1; 0 means MATLAB's 0.1 */
  int32_t passes;     /* each beyond the first starts from images half as large; 0 means 1 */
  /* Nonzero: every image stays alive and unchanged for as long as the tracker, so the CPU copies none. */
  int32_t images_persist;
  int64_t frame_count; /* how many frames will follow, if known: auto weighs the GPU's start against them */
  uint64_t given;      /* vox_given bits */
  /* NULL, or a whole image of the reference's extent, of any type, in host memory. Voxels above 0 count. A
   * tracker copies it. */
  const vox_view *mask;
  int32_t order; /* of refined's subset: 1 is affine, and 2, for 2D, also bends; 0 means 1 */
  /* Nonzero: refined follows any motion, and the search only says where it looks first. That is the default
   * where neither a search nor passes is given. */
  int32_t any_motion;
} vox_track_params;

/* Checks the parameters for an image, of which only the extent and the spacing are read. Writes them to
 * `resolved` with the defaults filled in, and the lengths in voxels. */
VOX_API vox_status vox_track_resolve(const vox_view *image, const vox_track_params *params,
                                     vox_track_params *resolved);

/* Points `step` apart, x fastest, that leave room for their subsets to move and are not masked; the step is
 * rounded to whole voxels. `count` gets their number. Call it with NULL for `points` first, to learn that. */
VOX_API vox_status vox_track_grid(const vox_view *image, const vox_track_params *params,
                                  const vox_lengths *step, vox_point *points, int64_t *count);

/* Follows points through a series. Its memory does not grow with the number of frames. */
typedef struct vox_tracker vox_tracker;

/* Copies the points and the reference, a whole image. The options may be NULL, and hold for the tracker's
 * life: the back end is chosen here, and the progress callback counts each frame from 0 to 1. */
VOX_API vox_status vox_tracker_create(vox_context *context, const vox_view *reference,
                                      const vox_point *points, int64_t count, const vox_track_params *params,
                                      const vox_run_options *options, vox_tracker **tracker);
VOX_API void vox_tracker_destroy(vox_tracker *tracker);

/* Copies the next frame: a whole image of the reference's extent, of any type. Device memory is read in the
 * order of the options' stream, and needs the cuda back end. Two frames may be loaded and not yet tracked,
 * and one thread may load while another runs, so the next frame uploads while this one is tracked. */
VOX_API vox_status vox_tracker_load(vox_tracker *tracker, const vox_view *frame);
/* Tracks the oldest loaded frame, and writes each point's motion to host memory. The motions become the next
 * frame's guesses. A failed or cancelled run drops its frame and leaves `motions` undefined, but keeps the
 * guesses. report may be NULL.
 */
VOX_API vox_status vox_tracker_run(vox_tracker *tracker, vox_motion *motions, vox_report *report);
/* Writes each point's details in the frame that was last tracked, by the method refined. `size_of_each` is
 * sizeof(vox_motion_details). Not during a run. */
VOX_API vox_status vox_tracker_details(const vox_tracker *tracker, vox_motion_details *details,
                                       size_t size_of_each);
/* Forgets all motion, so that the next frame is tracked as if it were the first. Not during a run. */
VOX_API void vox_tracker_reset(vox_tracker *tracker);

/* One frame in one call, on the shared context. report may be NULL. */
VOX_API vox_status vox_track(const vox_view *reference, const vox_view *frame, const vox_point *points,
                             int64_t count, const vox_track_params *params, vox_motion *motions,
                             vox_report *report);

VOX_END_DECLARATIONS

#endif
