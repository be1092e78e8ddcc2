/* Gives a batch to a method in the form that it takes. */
#ifndef VOX_CUDA_RUNTIME_BATCH_H
#define VOX_CUDA_RUNTIME_BATCH_H

#include "core/cuda_method.h"

VOX_BEGIN_C

/* For planar copies of a box of this size and of its input, if the step's method may need them. */
int64_t vox_repacking_bytes(const vox_cuda_launch *step, const int64_t size[3], int64_t items);
void vox_launch_batch(const vox_cuda_launch *launch, void *room_for_repacking);

/* The scratch of a launch by vox_launch_batch, besides the method's own, for each image. */
int64_t vox_counted_bytes(const vox_plan *plan, const int64_t size[3]);
void vox_cuda_mark_counted(const vox_cuda_launch *launch);
/* Follows a method, which may leave anything where a voxel does not count. */
void vox_cuda_put_outside(const vox_cuda_launch *launch);

/* Queues a copy of the box that `planar` holds, which is dense, from or to a batch of any strides. */
void vox_cuda_repack(const vox_cuda_launch *launch, const vox_view *planar, const vox_view *interleaved,
                     bool to_planar);

VOX_END_C

#endif
