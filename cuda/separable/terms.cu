// The gradient's magnitude or the Laplacian with kernels of any length: a separable convolution for each
// term.
#include "cuda/runtime/lines.cuh"
#include "cuda/separable/combine.cuh"
#include "separable/derivatives.h"

namespace vox {
namespace {

const vox_derivatives_operation &operation_of(const vox_plan &plan) {
  return *static_cast<const vox_derivatives_operation *>(plan.operation);
}

vox_plan plan_of_term(const vox_plan &plan, int axis) {
  vox_plan term = plan;
  term.operation = operation_of(plan).terms[axis];
  term.output_type = operation_of(plan).term_type;
  term.cuda = operation_of(plan).term_methods[axis];
  return term;
}

struct Buffers {
  void *terms[3] = {}, *inner;

  Buffers(const vox_plan &plan, const vox_device_limits &limits, const int64_t size[3], int64_t items,
          vox_arena &arena) {
    int64_t most = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (!vox_has_term(&plan, axis))
        continue;
      const vox_plan term = plan_of_term(plan, axis);
      terms[axis] = vox_arena_take(&arena, vox_volume(size) * items, vox_type_size(term.output_type));
      most = vox_max(most, vox_inner_scratch(term.cuda, &term, &limits, size));
    }
    inner = vox_arena_take(&arena, most * items, 1);
  }
};

void launch_terms(const vox_cuda_launch *launch) {
  const vox_job &job = launch->job;
  const vox_derivatives_operation &operation = operation_of(*job.plan);
  vox_arena arena = {static_cast<char *>(launch->scratch), 0};
  const Buffers buffers(*job.plan, launch->limits, job.box.size, job.items, arena);
  Terms terms = {operation.combination, operation.term_type, operation.gain};
  for (int axis = 0; axis < 3; ++axis) {
    if (!vox_has_term(job.plan, axis))
      continue;
    const vox_plan term = plan_of_term(*job.plan, axis);
    vox_cuda_launch inner = *launch;
    inner.job.plan = &term;
    inner.job.outputs[0] = scratch_view(job, buffers.terms[axis], term.output_type, job.box);
    inner.method = vox_method_for(term.cuda, &job.inputs[0]);
    inner.scratch = buffers.inner;
    inner.method->launch(&inner);
    terms.data[terms.count++] = buffers.terms[axis];
  }
  combine_terms(*launch, terms);
}

int64_t scratch(const vox_plan *plan, const vox_device_limits *limits, const int64_t size[3]) {
  vox_arena arena = {};
  const Buffers buffers(*plan, *limits, size, 1, arena);
  return arena.used;
}

} // namespace
} // namespace vox

const vox_cuda_method vox_cuda_derivatives_terms = {
    "terms", VOX_TAKES_PLANAR_BATCH, vox::scratch, vox::launch_terms, nullptr, nullptr, nullptr};
