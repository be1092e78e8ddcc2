/* A filter that is made of other plans in a row. Unlike a chain it is one step, with one mask and any edge
 * rule, so each part of a job takes all its stages by itself. The stages' methods must take a box that passes
 * the image's edges. */
#ifndef VOX_CORE_STAGES_H
#define VOX_CORE_STAGES_H

#include "core/arena.h"
#include "core/plan.h"

VOX_BEGIN_C

enum { VOX_MOST_STAGES = 4 };

typedef struct vox_stage {
  vox_plan *plan;
  bool reads_image;  /* as its second input, which is otherwise the mask */
  bool reads_beyond; /* the stage before it is also taken beyond the image, in place of the edge rule */
} vox_stage;

/* Such a plan's operation. */
typedef struct vox_stages {
  int count;
  vox_stage stages[VOX_MOST_STAGES];
} vox_stages;

/* The jobs of a job's stages. */
typedef struct vox_stage_jobs {
  vox_job jobs[VOX_MOST_STAGES];
  int64_t full_sizes[VOX_MOST_STAGES][3];
  void *results[VOX_MOST_STAGES];
} vox_stage_jobs;

/* Makes the draft the owner of no stages so far. */
vox_status vox_stages_begin(vox_plan *draft);
/* Takes the stage's plan, and adds its reach and its cost to the draft's. */
void vox_stages_add(vox_plan *draft, vox_stage stage);

/* Takes room for the images between the stages, for boxes of up to this size. */
void vox_stages_lay_out(vox_stage_jobs *laid, vox_arena *arena, const vox_plan *plan, const int64_t size[3],
                        int64_t items);
void vox_stages_place(vox_stage_jobs *laid, const vox_job *job);

extern const vox_cpu_method vox_cpu_stages;
extern const vox_cuda_method vox_cuda_stages;

VOX_END_C

#endif
