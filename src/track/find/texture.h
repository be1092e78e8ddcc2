/* An image made small, with only its finest detail left. Its bright and dark spots stay where they are on the
 * specimen as that turns and stretches. */
#ifndef VOX_TRACK_FIND_TEXTURE_H
#define VOX_TRACK_FIND_TEXTURE_H

#include "track/matcher.h"

/* Its voxel i lies at origin + i factor in the image. */
typedef struct vox_texture {
  int extent[3], factor[3];
  double origin[3];
  float *voxels;
} vox_texture;

/* The factors are powers of 2. Free the voxels, even if this fails. */
vox_status vox_make_texture(vox_texture *texture, const vox_track_setup *setup, vox_matcher *matcher,
                            int slot, const int factor[3]);

enum { VOX_MOST_SAMPLES = 128 };

typedef struct vox_pattern {
  int count;
  float offsets[3][VOX_MOST_SAMPLES];
} vox_pattern;

/* At centre + offset + warp offset: linear, and constant beyond the edges. */
void vox_sample_texture(const vox_texture *texture, const float centre[3], const float warp[3][3],
                        const vox_pattern *pattern, float *samples);

/* Moves a voxel off the rim to its highest neighbour, or with a sign of -1 its lowest. Returns false if it is
 * that itself. */
bool vox_climb(const vox_texture *texture, int voxel[3], float sign);
/* The top of the spot at a voxel that cannot climb. */
void vox_place_spot(const vox_texture *texture, const int voxel[3], float place[3]);

/* Whether an image has one value throughout. */
vox_status vox_is_blank(vox_matcher *matcher, int slot, const vox_match_rules *rules, bool *blank);

#endif
