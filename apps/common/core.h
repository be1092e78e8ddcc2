// The C interface with owning handles and exceptions.
#ifndef VOXFILT_APPS_CORE_H
#define VOXFILT_APPS_CORE_H

#include "io/common/errors.h"
#include "voxfilt.h"

#include <memory>
#include <vector>

namespace voxfilt {

inline void Check(vox_status status) {
  if (status == VOX_ERROR_ARGUMENT)
    throw UsageError(vox_last_error());
  if (status != VOX_OK)
    throw std::runtime_error(vox_last_error());
}

using Context = std::unique_ptr<vox_context, decltype(&vox_context_destroy)>;
using Plan = std::unique_ptr<vox_plan, decltype(&vox_plan_destroy)>;
using Tracker = std::unique_ptr<vox_tracker, decltype(&vox_tracker_destroy)>;

inline Context MakeContext(const vox_context_options &options) {
  vox_context *context = nullptr;
  Check(vox_context_create(&options, &context));
  return {context, vox_context_destroy};
}

template <typename Params>
using Planner = vox_status(vox_context *, const vox_view *, vox_type, const Params *, vox_plan **);

template <typename Params>
Plan MakePlan(Planner<Params> *planner, vox_context *context, const vox_view &image, vox_type output_type,
              const Params &params) {
  vox_plan *plan = nullptr;
  Check(planner(context, &image, output_type, &params, &plan));
  return {plan, vox_plan_destroy};
}

inline Plan ChainPlans(const std::vector<const vox_plan *> &steps) {
  vox_plan *plan = nullptr;
  Check(vox_plan_chain(steps.data(), static_cast<int32_t>(steps.size()), &plan));
  return {plan, vox_plan_destroy};
}

inline vox_plan_info InfoOf(const Plan &plan) {
  auto info = VOX_INIT(vox_plan_info);
  Check(vox_plan_get_info(plan.get(), &info));
  return info;
}

inline vox_box InputBox(const Plan &plan, const vox_box &output, size_t input = 0) {
  vox_box box{};
  Check(vox_plan_box_of_input(plan.get(), static_cast<int32_t>(input), &output, &box));
  return box;
}

inline vox_cpu_info CpuOf(vox_context *context) {
  auto info = VOX_INIT(vox_cpu_info);
  Check(vox_context_get_cpu_info(context, &info));
  return info;
}

inline std::string DescribeCpu(vox_context *context) {
  const vox_cpu_info cpu = CpuOf(context);
  return Text(cpu.threads, cpu.threads == 1 ? " thread, " : " threads, ",
              vox_instruction_set_name(cpu.instruction_set));
}

inline std::string DescribeGpu(int32_t device) {
  auto gpu = VOX_INIT(vox_device_info);
  Check(vox_device_get_info(device, &gpu));
  return Text(gpu.name, ", compute capability ", gpu.compute_capability / 10, ".",
              gpu.compute_capability % 10, ", ", gpu.multiprocessors, " multiprocessors, ", gpu.memory >> 20,
              " MiB");
}

} // namespace voxfilt

#endif
