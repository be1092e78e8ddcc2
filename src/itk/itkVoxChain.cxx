#include "itkVoxChain.h"

#include "itkVoxBridge.h"

#include <algorithm>
#include <memory>

namespace itk
{
using namespace VoxBridge;

namespace
{
std::string
NameStep(size_t index, const ProcessObject & step)
{
  return "step " + std::to_string(index + 1) + " (" + step.GetNameOfClass() + ")";
}

struct PlannedStep
{
  VoxOperation Operation;
  vox_type     OutputType;
};

vox_status
PlanChain(const std::vector<PlannedStep> & steps, vox_context * context, vox_view image, vox_plan ** chain)
{
  std::vector<std::shared_ptr<vox_plan>> owned;
  std::vector<const vox_plan *>          plans;
  for (const PlannedStep & step : steps)
  {
    vox_plan * plan = nullptr;
    if (const vox_status status = step.Operation.CreatePlan(context, &image, step.OutputType, &plan))
    {
      return status;
    }
    plans.push_back(owned.emplace_back(plan, vox_plan_destroy).get());
    auto info = VOX_INIT(vox_plan_info);
    vox_plan_get_info(plan, &info);
    image.type = info.output_type;
    std::copy_n(info.output_extent, CoreDimension, image.extent);
  }
  return vox_plan_chain(plans.data(), static_cast<int32_t>(plans.size()), chain);
}
} // namespace

VoxChainStep::~VoxChainStep() = default;

void
VoxChain::Add(ProcessObject * step)
{
  if (dynamic_cast<VoxChainStep *>(step) == nullptr)
  {
    Throw(m_Owner,
          std::string("a step must be one of Voxfilt's image filters, but is ") +
            (step ? step->GetNameOfClass() : "null"));
  }
  if (step == &m_Owner || std::find(m_Steps.begin(), m_Steps.end(), step) != m_Steps.end())
  {
    Throw(m_Owner, "a filter can be in a chain only once; make another for this step");
  }
  m_Steps.emplace_back(step);
}

const DataObject *
VoxChain::Connect(const DataObject * grid)
{
  if (m_Steps.empty())
  {
    Throw(m_Owner, "the chain has no steps; call AddStep");
  }
  // Chains that hold each other would connect without end.
  thread_local int                            depth = 0;
  const std::unique_ptr<int, void (*)(int *)> nesting(&++depth, [](int * count) { --*count; });
  if (depth > VOX_MAX_CHAIN_STEPS)
  {
    Throw(m_Owner, "the chain holds itself, through another chain");
  }
  const DataObject * image = grid;
  for (size_t i = 0; i < m_Steps.size(); ++i)
  {
    if (!dynamic_cast<VoxChainStep &>(*m_Steps[i]).ConnectAsStep(image))
    {
      Throw(m_Owner,
            NameStep(i, *m_Steps[i]) + " takes another type of image than " +
              (i == 0 ? "the chain's input" : NameStep(i - 1, *m_Steps[i - 1]) + " gives"));
    }
    image = m_Steps[i]->GetIndexedOutputs().front();
  }
  m_Steps.back()->UpdateOutputInformation();
  return image;
}

VoxOperation
VoxChain::GetOperation() const
{
  VoxOperation             chain;
  std::vector<PlannedStep> steps;
  for (size_t i = 0; i < m_Steps.size(); ++i)
  {
    const auto &         step = dynamic_cast<const VoxChainStep &>(*m_Steps[i]);
    const VoxImageBuffer output = step.DescribeOutput();
    const VoxOperation & operation =
      steps.emplace_back(PlannedStep{ step.GetOperationAsStep(), output.Type }).Operation;
    if (!operation.CreatePlan)
    {
      Throw(m_Owner, NameStep(i, *m_Steps[i]) + " was made by the object factory; make the Vox class by its name");
    }
    for (const std::string & what : { operation.Unsupported, operation.UnsupportedInChain, output.Unsupported })
    {
      if (!what.empty())
      {
        chain.Unsupported = what + " in " + NameStep(i, *m_Steps[i]) + " of a chain";
      }
    }
    chain.Operands.insert(chain.Operands.end(), operation.Operands.begin(), operation.Operands.end());
    chain.Inputs.insert(chain.Inputs.end(), operation.Inputs.begin(), operation.Inputs.end());
    chain.Settings.insert(chain.Settings.end(), operation.Settings.begin(), operation.Settings.end());
    // Only steps with operands list their settings.
    chain.Settings.push_back(static_cast<double>(m_Steps[i]->GetMTime()));
    chain.Settings.insert(chain.Settings.end(), output.Spacing.begin(), output.Spacing.end());
  }
  chain.CreatePlan = [steps](vox_context * context, const vox_view * image, vox_type, vox_plan ** plan) {
    return PlanChain(steps, context, *image, plan);
  };
  return chain;
}
} // namespace itk
