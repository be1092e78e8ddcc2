/* Finds spots of one texture among all those of another. A probe samples around its spot as if the specimen
 * had been stretched in some way; among many probes, a few have guessed about right. In 2D the samples are
 * also turned to face the brightest part of a ring, which allows for any turn. */
#ifndef VOX_TRACK_FIND_PROBES_H
#define VOX_TRACK_FIND_PROBES_H

#include "track/find/texture.h"
#include "track/series.h"

typedef struct vox_spot {
  float place[3], angle;
} vox_spot;

/* A texture's dark spots, and then its bright ones, with the samples around each. */
typedef struct vox_catalogue {
  const vox_texture *texture;
  vox_pattern ball, ring;
  int64_t first[3], count[2]; /* each kind starts a block */
  vox_spot *spots;
  float *samples;
} vox_catalogue;

/* Destroy it even if this fails. */
vox_status vox_make_catalogue(vox_catalogue *catalogue, const vox_texture *texture,
                              const vox_track_setup *setup, vox_progress *progress);
void vox_catalogue_destroy(vox_catalogue *catalogue);

typedef struct vox_probe {
  int32_t point; /* for which it was made */
  int bright;
  vox_spot spot;
  vox_gradient guess; /* of the motion, less any turn in 2D */
  /* The two spots that match best, and their scores. */
  int64_t matches[2];
  float scores[2];
} vox_probe;

vox_status vox_run_probes(vox_probe *probes, int count, const vox_texture *texture,
                          const vox_catalogue *catalogue, const vox_track_setup *setup,
                          vox_progress *progress);
/* The gradient of the motion, if the probe's match of that rank is right. */
vox_gradient vox_probed_gradient(const vox_probe *probe, const vox_catalogue *catalogue, int rank);

/* The gradient of a turn about an axis. */
vox_gradient vox_turn(int axis, float angle);

#endif
