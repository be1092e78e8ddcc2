/* One way of computing an operation on the GPU. It knows nothing of staging or of the caller. */
#ifndef VOX_CORE_CUDA_METHOD_H
#define VOX_CORE_CUDA_METHOD_H

#include <inttypes.h>

#include "core/plan.h"

VOX_BEGIN_C

#ifdef VOX_HAVE_CUDA
#define VOX_IF_CUDA(method) (method)
#else
#define VOX_IF_CUDA(method) ((void)sizeof(method), NULL)
#endif

enum { VOX_LEAST_SHARED_MEMORY = 64 << 10, VOX_DEFAULT_GPU_BUDGET = 1 << 30 };

typedef struct vox_device_limits {
  int multiprocessors;
  int shared_memory;       /* the most bytes that a block may ask for */
  int64_t spare_memory;    /* bytes to keep scratch within, for a method that can choose */
  bool has_packed_minimum; /* of two 16-bit halves, in the code that this build has for the card */
} vox_device_limits;

/* The job's views are in device memory. */
typedef struct vox_cuda_launch {
  const vox_cuda_method *method;
  vox_job job;
  void *scratch;
  int64_t scratch_bytes;
  void *prepared;
  uint32_t *counted_bits;            /* NULL unless the plan's counting is on: see cuda/runtime/bits.cuh */
  struct vox_making *making;         /* for methods that make kernels at run time */
  struct vox_transforms *transforms; /* for methods that need FFTs */
  int *saw_nan;                      /* set to 1 when a NaN becomes an integer; may be NULL */
  void *stream;
  vox_device_limits limits;
} vox_cuda_launch;

/* What a method keeps in GPU memory from run to run. */
typedef struct vox_cuda_preparation {
  int64_t (*bytes)(const vox_plan *plan);
  /* Queues the work that fills it, with the launch's scratch. The job's views hold nothing yet. */
  void (*fill)(const vox_cuda_launch *launch);
  bool needs_fft;
} vox_cuda_preparation;

/* What one launch of a method takes. The executor repacks and repeats for the rest. */
typedef enum vox_batching { VOX_TAKES_ONE_IMAGE, VOX_TAKES_PLANAR_BATCH, VOX_TAKES_ANY_BATCH } vox_batching;

/* The height of a grid of blocks. */
enum { VOX_MOST_ITEMS_A_LAUNCH = 65535 };

struct vox_cuda_method {
  const char *name;
  vox_batching batching;
  /* Bytes that a box of this size, or a smaller one, needs wherever it lies, for each image of a launch. */
  int64_t (*scratch)(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]);
  /* Queues the kernels. Failures are left for cudaGetLastError. */
  void (*launch)(const vox_cuda_launch *launch);
  /* Set by methods that address a slice with 32 bits: the one to use for larger slices, and for an
   * interleaved batch if only it takes that. */
  const vox_cuda_method *more_general;
  /* Set by methods that waste work on a box thinner than their blocks. */
  int64_t (*block_size)(const vox_plan *plan, const vox_device_limits *limits, int axis);
  const vox_cuda_preparation *prepares;
};

static inline int64_t vox_cuda_prepared_bytes(const vox_cuda_method *method, const vox_plan *plan) {
  return method->prepares ? method->prepares->bytes(plan) : 0;
}

/* Whether 32 bits reach every voxel of one of the view's slices. */
static inline bool vox_slice_is_narrow(const vox_view *view) {
  return imaxabs(view->stride[0]) * view->box.size[0] + imaxabs(view->stride[1]) * view->box.size[1] <=
         INT32_MAX;
}

/* For a method that another one launches: the form that takes this input, and the scratch that either may
 * need. */
static inline const vox_cuda_method *vox_method_for(const vox_cuda_method *method, const vox_view *input) {
  return method->more_general && !vox_slice_is_narrow(input) ? method->more_general : method;
}

static inline int64_t vox_inner_scratch(const vox_cuda_method *method, const vox_plan *plan,
                                        const vox_device_limits *limits, const int64_t size[3]) {
  return vox_max(method->scratch(plan, limits, size),
                 method->more_general ? method->more_general->scratch(plan, limits, size) : 0);
}

/* A kernel's address, to ask CUDA whether this build has code for a card. */
const void *vox_cuda_probe_kernel(void);

VOX_END_C

#endif
