/* Tracking's kernels, as the C side starts them. Failures are left for cudaGetLastError. */
#ifndef VOX_CUDA_TRACK_LAUNCH_H
#define VOX_CUDA_TRACK_LAUNCH_H

#include "core/cuda_method.h"
#include "track/setup.h"
#include "track/stages.h"

VOX_BEGIN_C

/* One level of an image, dense. */
typedef struct vox_plane {
  void *data;
  bool wide; /* float64, not float32 */
} vox_plane;

typedef struct vox_track_job {
  vox_match_rules rules;
  vox_plane planes[VOX_TRACK_SLOTS]; /* at the rules' level */
  int frame, count;
  vox_mask mask;
  const void *requests;
  void *answers;
  int64_t floats; /* the most that any request needs for its boxes */
} vox_track_job;

/* Of the launch, these read the stream, the limits and, for a survey or a fit, the scratch. */
void vox_cuda_fill_plane(const vox_cuda_launch *launch, const vox_view *image, vox_plane plane);
void vox_cuda_halve_plane(const vox_cuda_launch *launch, const vox_match_rules *larger, vox_plane from,
                          const vox_match_rules *smaller, vox_plane to);
/* The thumbnail's voxels are on the GPU. */
void vox_cuda_shrink_plane(const vox_cuda_launch *launch, const vox_match_rules *rules, vox_plane plane,
                           const vox_thumbnail *thumbnail);
void vox_cuda_search(const vox_cuda_launch *launch, const vox_track_job *job);
void vox_cuda_survey(const vox_cuda_launch *launch, const vox_track_job *job);
void vox_cuda_fit(const vox_cuda_launch *launch, const vox_track_job *job);

/* Each block of these two keeps its boxes in the scratch, unless they fit shared memory. */
int64_t vox_cuda_survey_floats(const vox_match_rules *rules);
int64_t vox_cuda_fit_floats(const vox_match_rules *rules, const vox_subset_request *request);
bool vox_cuda_boxes_are_shared(const vox_match_rules *rules, const vox_device_limits *limits, int64_t floats);

VOX_END_C

#endif
