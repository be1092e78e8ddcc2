#include "core/context.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

#include "core/sized.h"
#include "cuda/method.h"

struct vox_context {
  vox_context_options options;
  unsigned forks; /* the process's count when the pool and the GPU were made */
  vox_pool *pool;
  vox_gpu *gpu;
};

static vox_context shared_context;

/* Guards the pool and GPU pointers of every context. It is held across a fork, so a child finds it whole. */
static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_handlers = PTHREAD_ONCE_INIT;
static unsigned forks;

static void unlock(void) { pthread_mutex_unlock(&contexts_lock); }
#ifdef _WIN32
static void watch_forks(void) {}
#else
static void before_fork(void) { pthread_mutex_lock(&contexts_lock); }
static void in_child(void) {
  ++forks;
  unlock();
}
static void watch_forks(void) { pthread_atfork(before_fork, unlock, in_child); }
#endif

/* A forked child has neither its parent's threads nor its GPU, and cannot even free them. */
static void lock(vox_context *context) {
  pthread_once(&fork_handlers, watch_forks);
  pthread_mutex_lock(&contexts_lock);
  if (context->forks != forks) {
    context->forks = forks;
    context->pool = NULL;
    context->gpu = NULL;
  }
}

static vox_status check_backend(vox_backend backend) {
  if (backend != VOX_BACKEND_DEFAULT && !vox_backend_name(backend))
    return VOX_REFUSE("the back end, %d, is not a vox_backend", (int)backend);
  return VOX_OK;
}

vox_status vox_context_create(const vox_context_options *options, vox_context **context) {
  if (!context)
    return VOX_REFUSE("the pointer that receives the context is null");
  *context = NULL;
  vox_context_options ours = VOX_INIT(vox_context_options);
  if (options)
    VOX_TRY(vox_sized_read(&ours, sizeof ours, options, "the context options"));
  VOX_TRY(check_backend(ours.backend));
  if (ours.threads < 0 || ours.threads > VOX_MAX_THREADS)
    return VOX_REFUSE("%d threads were asked for; give 1 to %d, or 0 for all processors", ours.threads,
                      VOX_MAX_THREADS);
  if (ours.device < 0)
    return VOX_REFUSE("the device number, %d, is negative", ours.device);
  if (ours.instruction_set != VOX_INSTRUCTIONS_BEST && !vox_instruction_set_name(ours.instruction_set))
    return VOX_REFUSE("the instruction set, %d, is not a vox_instruction_set", (int)ours.instruction_set);
  *context = calloc(1, sizeof **context);
  if (!*context)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for a context");
  (*context)->options = ours;
  return VOX_OK;
}

void vox_context_destroy(vox_context *context) {
  if (!context)
    return;
  lock(context);
  unlock();
  if (context->gpu)
    vox_gpu_close(context->gpu);
  if (context->pool)
    vox_pool_destroy(context->pool);
  free(context);
}

vox_context *vox_context_or_shared(vox_context *context) { return context ? context : &shared_context; }

int vox_context_threads(const vox_context *context) {
  return context->options.threads ? context->options.threads : vox_processor_count();
}

int64_t vox_context_gpu_budget(const vox_context *context) {
  const uint64_t budget = context->options.gpu_memory;
  return budget && budget < INT64_MAX ? (int64_t)budget : VOX_DEFAULT_GPU_BUDGET;
}

vox_instruction_set vox_context_instruction_limit(const vox_context *context) {
  return context->options.instruction_set;
}

vox_status vox_context_resolve_backend(vox_context *context, vox_backend *backend) {
  if (!backend)
    return VOX_REFUSE("the pointer to the back end is null");
  VOX_TRY(check_backend(*backend));
  if (*backend == VOX_BACKEND_DEFAULT)
    *backend = vox_context_or_shared(context)->options.backend;
  if (*backend != VOX_BACKEND_DEFAULT)
    return VOX_OK;
  const char *name = getenv("VOXFILT_BACKEND");
  if (!name || !*name)
    name = "auto";
  for (*backend = VOX_BACKEND_AUTO; vox_backend_name(*backend); ++*backend)
    if (strcasecmp(name, vox_backend_name(*backend)) == 0)
      return VOX_OK;
  return VOX_REFUSE("VOXFILT_BACKEND is '%.40s'; set it to auto, cpu or cuda", name);
}

vox_status vox_read_run_options(vox_run_options *ours, const vox_run_options *options, vox_context *context) {
  *ours = (vox_run_options)VOX_INIT(vox_run_options);
  if (options)
    VOX_TRY(vox_sized_read(ours, sizeof *ours, options, "the run options"));
  if (ours->max_threads < 0)
    return VOX_REFUSE("max_threads, %d, is negative", ours->max_threads);
  const int threads = vox_context_threads(context);
  if (ours->max_threads == 0 || ours->max_threads > threads)
    ours->max_threads = threads;
  return vox_context_resolve_backend(context, &ours->backend);
}

vox_status vox_context_pool(vox_context *context, vox_pool **pool) {
  lock(context);
  if (!context->pool)
    context->pool = vox_pool_create();
  *pool = context->pool;
  unlock();
  return *pool ? VOX_OK : VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the thread pool");
}

vox_gpu *vox_context_open_gpu(vox_context *context) {
  lock(context);
  vox_gpu *gpu = context->gpu;
  unlock();
  return gpu;
}

vox_status vox_context_gpu(vox_context *context, vox_gpu **gpu) {
  *gpu = vox_context_open_gpu(context);
  if (*gpu)
    return VOX_OK;
  /* Starting CUDA is slow, and must not hold up other threads' CPU runs. */
  vox_gpu *opened = NULL;
  VOX_TRY(vox_gpu_open(context->options.device, context->options.gpu_memory, &opened));
  lock(context);
  if (!context->gpu)
    context->gpu = opened;
  *gpu = context->gpu;
  unlock();
  if (*gpu != opened)
    vox_gpu_close(opened);
  return VOX_OK;
}

vox_status vox_context_prepare(vox_context *context, vox_backend backend) {
  context = vox_context_or_shared(context);
  VOX_TRY(vox_context_resolve_backend(context, &backend));
  if (backend != VOX_BACKEND_CUDA)
    return VOX_OK;
  vox_gpu *gpu = NULL;
  VOX_TRY(vox_context_gpu(context, &gpu));
  return vox_gpu_prepare(gpu);
}

void vox_context_trim(vox_context *context) {
  vox_gpu *gpu = vox_context_open_gpu(vox_context_or_shared(context));
  if (gpu)
    vox_gpu_trim(gpu);
}

vox_status vox_context_get_cpu_info(vox_context *context, vox_cpu_info *info) {
  context = vox_context_or_shared(context);
  const vox_cpu_info ours = {.threads = vox_context_threads(context),
                             .instruction_set = vox_cpu_instruction_set(context->options.instruction_set)};
  return vox_sized_write(info, &ours, sizeof ours, "the CPU info");
}
