#ifndef VOX_CORE_CONTEXT_H
#define VOX_CORE_CONTEXT_H

#include "core/executor.h"

vox_context *vox_context_or_shared(vox_context *context);
int vox_context_threads(const vox_context *context);
/* The bytes that a call may use, when the context says or the library chooses. */
int64_t vox_context_gpu_budget(const vox_context *context);
vox_instruction_set vox_context_instruction_limit(const vox_context *context);
/* The options may be NULL. Ours have the back end and the number of threads filled in. */
vox_status vox_read_run_options(vox_run_options *ours, const vox_run_options *options, vox_context *context);

vox_status vox_context_pool(vox_context *context, vox_pool **pool);
/* Opens the GPU on first use. */
vox_status vox_context_gpu(vox_context *context, vox_gpu **gpu);
/* NULL unless it is open already. */
vox_gpu *vox_context_open_gpu(vox_context *context);

#endif
