#include "itkVoxPlan.h"

#include "itkMultiThreaderBase.h"

#include <algorithm>
#include <exception>
#include <string_view>
#include <utility>

namespace itk
{
namespace
{
constexpr unsigned int CoreDimension = 3;

unsigned int
CountCoreAxes(const ImageIORegion & region)
{
  return std::min(region.GetImageDimension(), CoreDimension);
}

template <typename TException = ExceptionObject>
[[noreturn]] void
Throw(const ProcessObject & filter, const std::string & cause)
{
  TException exception(__FILE__, __LINE__);
  exception.SetLocation(filter.GetNameOfClass());
  exception.SetDescription(std::string(filter.GetNameOfClass()) + ": " + cause);
  throw TException(exception);
}

vox_box
ToBox(const ImageIORegion & region, const ImageIORegion & largest)
{
  vox_box box{ { 0, 0, 0 }, { 1, 1, 1 } };
  for (unsigned int axis = 0; axis < CountCoreAxes(region); ++axis)
  {
    box.start[axis] = region.GetIndex(axis) - largest.GetIndex(axis);
    box.size[axis] = static_cast<int64_t>(region.GetSize(axis));
  }
  return box;
}

/** The type, extent and spacing: all that a plan reads. */
vox_view
DescribeImage(const VoxImageBuffer & image)
{
  const vox_box whole = ToBox(image.Largest, image.Largest);
  vox_view      view = vox_dense_view(nullptr, image.Type, whole.size[0], whole.size[1], whole.size[2]);
  std::copy_n(image.Spacing.begin(), CountCoreAxes(image.Largest), view.spacing);
  return view;
}

/** A batch's items count through the components, then through the region's axes past the third. */
SizeValueType
CountItems(const VoxImageBuffer & image, const ImageIORegion & region)
{
  SizeValueType count = image.Components;
  for (unsigned int axis = CoreDimension; axis < region.GetImageDimension(); ++axis)
  {
    count *= region.GetSize(axis);
  }
  return count;
}

vox_view
ViewItem(const VoxImageBuffer & image, const ImageIORegion & region, SizeValueType item)
{
  vox_view view = DescribeImage(image);
  view.box = ToBox(region, image.Largest);

  auto    offset = static_cast<int64_t>(item % image.Components);
  int64_t stride = image.Components;
  item /= image.Components;
  for (unsigned int axis = 0; axis < std::max(region.GetImageDimension(), CoreDimension); ++axis)
  {
    if (axis < CoreDimension)
    {
      view.stride[axis] = stride;
    }
    else
    {
      offset += stride * static_cast<int64_t>(item % region.GetSize(axis));
      item /= region.GetSize(axis);
    }
    if (axis < region.GetImageDimension())
    {
      offset += stride * (region.GetIndex(axis) - image.Buffered.GetIndex(axis));
      stride *= static_cast<int64_t>(image.Buffered.GetSize(axis));
    }
  }
  view.data = static_cast<char *>(image.Data) + offset * static_cast<int64_t>(vox_type_size(image.Type));
  return view;
}

std::string_view
ViewPixels(const ProcessObject & filter, const VoxOperation::Operand & operand)
{
  const VoxImageBuffer & image = operand.Buffer;
  if (image.Data == nullptr || image.Buffered != image.Largest)
  {
    Throw(filter, "the " + operand.Name + "'s buffer is not allocated, or does not hold the whole of it");
  }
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

/** Passes the core's progress to a filter's observers, and holds what they throw until the C call is over. */
struct ProgressRelay
{
  ProcessObject &    filter;
  SizeValueType      itemCount;
  SizeValueType      item;
  std::exception_ptr thrown;

  static int
  Report(void * user, double fraction) noexcept
  {
    auto & relay = *static_cast<ProgressRelay *>(user);
    try
    {
      const double done = (static_cast<double>(relay.item) + fraction) / static_cast<double>(relay.itemCount);
      relay.filter.UpdateProgress(static_cast<float>(done));
    }
    catch (...)
    {
      relay.thrown = std::current_exception();
    }
    return relay.thrown || relay.filter.GetAbortGenerateData();
  }
};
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
  this->Check(operation.CreatePlan(context, &image, output.Type, &plan));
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
                "), so the shape valid has no pixels; use same or full");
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
  this->Check(vox_plan_get_info(m_Plan.get(), &info));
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
  this->Check(vox_plan_input_box(m_Plan.get(), &outputBox, &inputBox));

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

  ProgressRelay relay{ m_Filter, CountItems(m_Input, outputRegion), 0, nullptr };
  auto          options = VOX_INIT(vox_run_options);
  options.backend = static_cast<vox_backend>(backend);
  options.max_threads = static_cast<int32_t>(
    std::min(m_Filter.GetNumberOfWorkUnits(), m_Filter.GetMultiThreader()->GetMaximumNumberOfThreads()));
  options.progress = ProgressRelay::Report;
  options.progress_user = &relay;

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

    auto             report = VOX_INIT(vox_report);
    const vox_status status =
      vox_run(m_Plan.get(), &input, viewPointers.data(), static_cast<int32_t>(views.size()), &options, &report);
    if (relay.thrown)
    {
      std::rethrow_exception(relay.thrown);
    }
    if (status == VOX_ERROR_CANCELLED || m_Filter.GetAbortGenerateData())
    {
      Throw<ProcessAborted>(m_Filter, "the update was aborted");
    }
    this->Check(status);

    report.warnings |= total.warnings;
    report.bytes_uploaded += total.bytes_uploaded;
    report.bytes_downloaded += total.bytes_downloaded;
    total = report;
  }
  return total;
}

std::vector<vox_peak>
VoxPlan::FindPeaks(const VoxImageBuffer & scores, const vox_peak_params & parameters) const
{
  const vox_view        input = ViewItem(m_Input, m_Input.Largest, 0);
  const vox_view        output = ViewItem(scores, scores.Largest, 0);
  std::vector<vox_peak> peaks(static_cast<size_t>(parameters.max_count));
  int64_t               count = 0;
  this->Check(vox_find_peaks(m_Plan.get(), &input, &output, &parameters, peaks.data(), &count));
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

void
VoxPlan::Check(vox_status status) const
{
  if (status == VOX_ERROR_MEMORY)
  {
    Throw<MemoryAllocationError>(m_Filter, vox_last_error());
  }
  if (status != VOX_OK)
  {
    Throw(m_Filter, vox_last_error());
  }
}
} // namespace itk
