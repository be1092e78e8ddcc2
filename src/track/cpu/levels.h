/* Copies of an image on the host, at its own size and smaller. */
#ifndef VOX_TRACK_CPU_LEVELS_H
#define VOX_TRACK_CPU_LEVELS_H

#include "cpu/row_kernels.h"
#include "track/matcher.h"

/* Halves the axes along which `to` is shorter. If there is none, the two have one type. */
vox_status vox_fill_level(const vox_track_setup *setup, const vox_real_kernels *doubles, const vox_view *from,
                          const vox_view *to);
vox_status vox_shrink_image(const vox_track_setup *setup, const vox_real_kernels *doubles,
                            const vox_view *image, const vox_thumbnail *thumbnail);

#endif
