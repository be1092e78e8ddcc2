#ifndef VOX_CORE_CONTEXT_H
#define VOX_CORE_CONTEXT_H

#include "core/executor.h"

vox_context *vox_context_or_shared(vox_context *context);
int vox_context_threads(const vox_context *context);
vox_instruction_set vox_context_instruction_limit(const vox_context *context);

vox_status vox_context_pool(vox_context *context, vox_pool **pool);
/* Opens the GPU on first use. */
vox_status vox_context_gpu(vox_context *context, vox_gpu **gpu);
bool vox_context_gpu_is_open(vox_context *context);

#endif
