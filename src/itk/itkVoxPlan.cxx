#include "itkVoxPlan.h"

#include "itkVoxBridge.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace itk
{
using namespace VoxBridge;

namespace
{
std::string_view
ViewPixels(const ProcessObject & filter, const VoxOperation::Operand & operand)
{
  const VoxImageBuffer & image = operand.Buffer;
  VerifyWhole(filter, image, operand.Name);
  return { static_cast<const char *>(image.Data), image.Largest.GetNumberOfPixels() * vox_type_size(image.Type) };
}

/** Every number but the operands' pixels that a plan with operands depends on. */
std::vector<double>
ListSettings(const VoxOperation & operation, const vox_view & image, vox_type outputType)
{
  std::vector<double> settings = operation.Settings;
  const auto          addFormat = [&](const vox_view & view) {
    settings.push_back(view.type);
    settings.insert(settings.end(), std::begin(view.extent), std::end(view.extent));
  };
  settings.push_back(outputType);
  addFormat(image);
  for (const auto & operand : operation.Operands)
  {
    addFormat(operand->View);
  }
  return settings;
}
} // namespace

VoxPlan::VoxPlan(ProcessObject &        filter,
                 vox_context *          context,
                 const VoxOperation &   operation,
                 VoxImageBuffer         input,
                 const VoxImageBuffer & output,
                 Cache &                cache)
  : m_Filter(filter)
  , m_Input(std::move(input))
  , m_OutputLargest(output.Largest)
{
  const vox_view      image = DescribeImage(m_Input);
  std::vector<double> settings = ListSettings(operation, image, output.Type);

  // The pixels are compared, since writing to an image does not change its time stamp.
  std::vector<std::string_view> pixels(operation.Operands.size());
  std::transform(operation.Operands.begin(), operation.Operands.end(), pixels.begin(), [&](const auto & operand) {
    return ViewPixels(filter, *operand);
  });
  if (cache.Plan && settings == cache.Settings &&
      std::equal(pixels.begin(), pixels.end(), cache.Pixels.begin(), cache.Pixels.end()))
  {
    m_Plan = cache.Plan;
    return;
  }

  cache = {}; // First, so that two spectra are never held at once.
  vox_plan * plan = nullptr;
  Check(m_Filter, operation.CreatePlan(context, &image, output.Type, &plan));
  m_Plan.reset(plan, vox_plan_destroy);
  if (!pixels.empty())
  {
    cache = { m_Plan, std::move(settings), std::vector<std::string>(pixels.begin(), pixels.end()) };
  }
}

ImageIORegion
VoxPlan::GetOutputRegion(const ProcessObject & filter,
                         const VoxOperation &  operation,
                         const ImageIORegion & inputRegion)
{
  for (const auto & operand : operation.Operands)
  {
    if (operand->Buffer.Largest.GetNumberOfPixels() == 0)
    {
      Throw(filter, "the " + operand->Name + " is empty");
    }
  }

  const VoxOperation::Operand & kernel = *operation.Operands.front();
  ImageIORegion                 region = inputRegion;
  for (unsigned int axis = 0; axis < region.GetImageDimension(); ++axis)
  {
    const SizeValueType size = inputRegion.GetSize(axis);
    const SizeValueType width = kernel.Buffer.Largest.GetSize(axis);
    const auto          before = static_cast<IndexValueType>(operation.FlipsKernel ? (width - 1) / 2 : width / 2);
    const auto          after = static_cast<IndexValueType>(width - 1) - before;
    if (operation.Shape == VOX_SHAPE_FULL)
    {
      region.SetIndex(axis, inputRegion.GetIndex(axis) - after);
      region.SetSize(axis, size + width - 1);
    }
    else if (operation.Shape == VOX_SHAPE_VALID)
    {
      if (width > size)
      {
        Throw(filter,
              "the " + kernel.Name + " is larger than the image along axis " + std::to_string(axis) + " (" +
                std::to_string(width) + " pixels against " + std::to_string(size) +
                "), so the shape valid has no pixels; the two may be swapped, or else use same or full");
      }
      region.SetIndex(axis, inputRegion.GetIndex(axis) + before);
      region.SetSize(axis, size - width + 1);
    }
  }
  return region;
}

vox_plan_info
VoxPlan::GetInfo() const
{
  auto info = VOX_INIT(vox_plan_info);
  Check(m_Filter, vox_plan_get_info(m_Plan.get(), &info));
  return info;
}

ImageIORegion
VoxPlan::GetInputRegion(const ImageIORegion & outputRegion) const
{
  if (outputRegion.GetNumberOfPixels() == 0)
  {
    return outputRegion;
  }
  if (!m_OutputLargest.IsInside(outputRegion))
  {
    Throw<InvalidRequestedRegionError>(m_Filter, "the requested region is not inside the largest possible region");
  }

  const vox_box outputBox = ToBox(outputRegion, m_OutputLargest);
  vox_box       inputBox{};
  Check(m_Filter, vox_plan_input_box(m_Plan.get(), &outputBox, &inputBox));

  ImageIORegion region = outputRegion;
  for (unsigned int axis = 0; axis < CountCoreAxes(region); ++axis)
  {
    region.SetIndex(axis, m_Input.Largest.GetIndex(axis) + inputBox.start[axis]);
    region.SetSize(axis, static_cast<SizeValueType>(inputBox.size[axis]));
  }
  return region;
}

vox_report
VoxPlan::Run(const std::vector<VoxImageBuffer> & outputs, VoxBackendEnum backend) const
{
  const ImageIORegion & outputRegion = outputs.front().Requested;
  const ImageIORegion   inputRegion = this->GetInputRegion(outputRegion);
  if (m_Input.Data == nullptr || !m_Input.Buffered.IsInside(inputRegion))
  {
    Throw(m_Filter, "the input's buffer is not allocated, or does not hold the region that the output depends on");
  }

  ProgressRelay   relay{ m_Filter, CountItems(m_Input, outputRegion) };
  vox_run_options options = relay.MakeOptions(backend);

  std::vector<vox_view>         views(outputs.size());
  std::vector<const vox_view *> viewPointers(outputs.size());
  auto                          total = VOX_INIT(vox_report);
  for (; relay.item < relay.itemCount; ++relay.item)
  {
    const vox_view input = ViewItem(m_Input, inputRegion, relay.item);
    for (size_t i = 0; i < outputs.size(); ++i)
    {
      views[i] = ViewItem(outputs[i], outputRegion, relay.item);
      viewPointers[i] = &views[i];
    }

    options.runs_to_follow = static_cast<int64_t>(relay.itemCount - relay.item - 1);
    auto report = VOX_INIT(vox_report);
    relay.Finish(
      vox_run(m_Plan.get(), &input, viewPointers.data(), static_cast<int32_t>(views.size()), &options, &report));

    report.warnings |= total.warnings;
    report.bytes_uploaded += total.bytes_uploaded;
    report.bytes_downloaded += total.bytes_downloaded;
    total = report;
  }
  return total;
}

std::vector<vox_peak>
VoxPlan::FindPeaks(const VoxImageBuffer & scores, vox_peak_params parameters) const
{
  ProgressRelay         relay{ m_Filter };
  const vox_run_options options = relay.MakeOptionsAfterRun();
  parameters.options = &options;
  const vox_view        input = ViewItem(m_Input, m_Input.Largest, 0);
  const vox_view        output = ViewItem(scores, scores.Largest, 0);
  std::vector<vox_peak> peaks(static_cast<size_t>(parameters.max_count));
  int64_t               count = 0;
  relay.Finish(vox_find_peaks(m_Plan.get(), &input, &output, &parameters, peaks.data(), &count));
  peaks.resize(static_cast<size_t>(count));
  return peaks;
}

bool
VoxPlan::DemandsCUDA(vox_context * context, VoxBackendEnum backend)
{
  auto resolved = static_cast<vox_backend>(backend);
  return backend != VoxBackendEnum::Stock && vox_context_resolve_backend(context, &resolved) == VOX_OK &&
         resolved == VOX_BACKEND_CUDA;
}
} // namespace itk
