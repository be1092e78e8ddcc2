/* Checks a call, picks its back end and hands it to an executor. */
#include <inttypes.h>
#include <string.h>

#include "core/context.h"
#include "core/run/auto.h"
#include "core/sized.h"

static vox_status read_view(vox_view *view, const vox_view *theirs, const int64_t extent[3], vox_type type,
                            const char *name) {
  VOX_TRY(vox_view_read(view, theirs, name));
  if (view->type != type)
    return VOX_REFUSE("%s is %s, but the plan is for %s", name, vox_type_name(view->type),
                      vox_type_name(type));
  for (int axis = 0; axis < 3; ++axis)
    if (view->extent[axis] != extent[axis])
      return VOX_REFUSE("%s has extent %" PRId64 " along %c, but the plan is for %" PRId64, name,
                        view->extent[axis], vox_axis_name(axis), extent[axis]);
  return VOX_OK;
}

static vox_status read_output(vox_job *job, int index, const vox_view *theirs) {
  const char *name = index == 0 ? "the output" : "the second output";
  vox_view *output = &job->outputs[index];
  VOX_TRY(read_view(output, theirs, job->plan->output_extent, job->plan->output_type, name));
  if (output->memory != job->input.memory)
    return VOX_REFUSE("the input and %s must both be in host memory or both in device memory", name);
  if (vox_view_overlaps_itself(output))
    return VOX_REFUSE("the strides of %s make its voxels overlap", name);
  if (vox_views_may_overlap(&job->input, output))
    return VOX_REFUSE("the input and %s overlap in memory; give the output a buffer of its own", name);
  if (index > 0 && vox_views_may_overlap(&job->outputs[0], output))
    return VOX_REFUSE("the two outputs overlap in memory; give each a buffer of its own");
  if (memcmp(&output->box, &job->outputs[0].box, sizeof(vox_box)) != 0)
    return VOX_REFUSE("the two outputs must hold the same box");
  return VOX_OK;
}

static vox_status read_job(vox_job *job, const vox_plan *plan, const vox_view *input,
                           const vox_view *const *outputs, int output_count) {
  if (!plan)
    return VOX_REFUSE("the plan is null");
  if (!outputs)
    return VOX_REFUSE("the list of outputs is null");
  if (output_count != plan->output_count)
    return VOX_REFUSE("%d outputs were given, but the plan has %d", output_count, plan->output_count);
  job->plan = plan;
  VOX_TRY(read_view(&job->input, input, plan->extent, plan->input_type, "the input"));
  for (int i = 0; i < output_count; ++i)
    VOX_TRY(read_output(job, i, outputs[i]));
  job->box = job->outputs[0].box;
  const vox_box needed = vox_plan_reach(plan, &job->box);
  if (!vox_box_contains(&job->input.box, &needed))
    return VOX_REFUSE(
        "the input does not hold all that the output depends on: %" PRId64 "x%" PRId64 "x%" PRId64
        " voxels from (%" PRId64 ", %" PRId64 ", %" PRId64 "); see vox_plan_input_box",
        needed.size[0], needed.size[1], needed.size[2], needed.start[0], needed.start[1], needed.start[2]);
  return VOX_OK;
}

static vox_status execute_on_gpu(vox_call *call) {
  vox_gpu *gpus[VOX_MAX_DEVICES];
  int count = 0;
  VOX_TRY(vox_context_gpus(call->job.plan->context, &call->job.input, gpus, &count));
  return vox_gpus_execute(call, gpus, count);
}

/* A piece counts as its share of the whole image, so that pieces of any shape agree on the quicker back end.
 */
static bool auto_takes_gpu(const vox_call *call, int64_t runs_to_follow) {
  const vox_plan *plan = call->job.plan;
  const double share = (double)vox_volume(call->job.box.size) / (double)vox_volume(plan->output_extent);
  if (!plan->cuda)
    return false;
  vox_estimate piece = vox_estimate_filter(plan, call->threads);
  piece.cpu *= share;
  piece.gpu *= share;
  return vox_auto_takes_gpu(plan->context, piece, (double)runs_to_follow + 1);
}

static vox_status execute(vox_call *call, const vox_run_options *options) {
  const vox_plan *plan = call->job.plan;
  const bool on_device = call->job.input.memory == VOX_MEMORY_DEVICE;
  if (on_device && options->backend == VOX_BACKEND_CPU)
    return VOX_REFUSE("the cpu back end cannot read device memory; use the cuda or auto back end");
  if (on_device || options->backend == VOX_BACKEND_CUDA)
    return execute_on_gpu(call);

  if (options->backend == VOX_BACKEND_AUTO && auto_takes_gpu(call, options->runs_to_follow)) {
    call->may_take_cpu = true;
    const vox_status status = execute_on_gpu(call);
    if (status != VOX_ERROR_UNAVAILABLE && status != VOX_ERROR_MEMORY)
      return status;
    call->report = (vox_report){0};
    call->progress->done = 0;
  }
  const vox_instruction_set limit = vox_context_instruction_limit(plan->context);
  return plan->steps ? vox_cpu_execute_chain(call, limit) : vox_cpu_execute(call, limit);
}

vox_status vox_run(const vox_plan *plan, const vox_view *input, const vox_view *const *outputs,
                   int32_t output_count, const vox_run_options *options, vox_report *report) {
  vox_call call = {.wants_report = report != NULL};
  VOX_TRY(read_job(&call.job, plan, input, outputs, output_count));
  vox_run_options ours;
  VOX_TRY(vox_read_run_options(&ours, options, plan->context));
  if (report)
    VOX_TRY(vox_sized_check(report, "the report"));
  VOX_TRY(vox_context_pool(plan->context, &call.pool));

  call.threads = ours.max_threads;
  call.stream = ours.stream;
  vox_progress progress;
  call.progress = &progress;
  VOX_TRY(vox_progress_begin(&progress, &ours, vox_volume(call.job.box.size) * output_count));
  VOX_TRY(execute(&call, &ours));
  VOX_TRY(vox_progress_end(&progress));
  call.report.warnings |= plan->warnings;
  return report ? vox_sized_write(report, &call.report, sizeof call.report, "the report") : VOX_OK;
}

vox_status vox_run_once(vox_plan *plan, const vox_view *input, const vox_view *const *outputs,
                        vox_report *report) {
  const vox_status status = vox_run(plan, input, outputs, plan->output_count, NULL, report);
  vox_plan_destroy(plan);
  return status;
}
