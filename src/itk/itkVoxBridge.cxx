#include "itkVoxBridge.h"

#include "itkMultiThreaderBase.h"

#include <algorithm>
#include <sstream>

namespace itk::VoxBridge
{
namespace
{
int
RelayProgress(void * user, double fraction) noexcept
{
  auto & relay = *static_cast<ProgressRelay *>(user);
  try
  {
    const double done = (static_cast<double>(relay.item) + fraction) / static_cast<double>(relay.itemCount);
    relay.filter.UpdateProgress(relay.stands ? relay.filter.GetProgress() : static_cast<float>(done));
  }
  catch (...)
  {
    relay.thrown = std::current_exception();
  }
  return relay.thrown || relay.filter.GetAbortGenerateData();
}

std::string
ListNumbers(const std::vector<double> & numbers)
{
  std::ostringstream text;
  text.precision(12);
  for (const double number : numbers)
  {
    text << (text.tellp() > 0 ? ", " : "") << number;
  }
  return '[' + text.str() + ']';
}
} // namespace

void
Check(const ProcessObject & filter, vox_status status)
{
  if (status == VOX_ERROR_MEMORY)
  {
    Throw<MemoryAllocationError>(filter, vox_last_error());
  }
  if (status != VOX_OK)
  {
    Throw(filter, vox_last_error());
  }
}

unsigned int
CountCoreAxes(const ImageIORegion & region)
{
  return std::min(region.GetImageDimension(), CoreDimension);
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

vox_view
DescribeImage(const VoxImageBuffer & image)
{
  const vox_box whole = ToBox(image.Largest, image.Largest);
  vox_view      view = vox_dense_view(nullptr, image.Type, whole.size[0], whole.size[1], whole.size[2]);
  std::copy_n(image.Spacing.begin(), CountCoreAxes(image.Largest), view.spacing);
  return view;
}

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

void
VerifyWhole(const ProcessObject & filter, const VoxImageBuffer & image, const std::string & name)
{
  if (image.Data == nullptr || image.Buffered != image.Largest)
  {
    Throw(filter, "the " + name + "'s buffer is not allocated, or does not hold the whole of it");
  }
}

std::string
ContrastNumbers(const std::string &         what,
                const std::vector<double> & numbers,
                const std::string &         name,
                const std::vector<double> & otherNumbers,
                const std::string &         otherName)
{
  return "the " + what + " is " + ListNumbers(numbers) + " in the " + name + " and " + ListNumbers(otherNumbers) +
         " in the " + otherName;
}

vox_run_options
ProgressRelay::MakeOptions(VoxBackendEnum backend)
{
  auto options = VOX_INIT(vox_run_options);
  options.backend = static_cast<vox_backend>(backend);
  options.max_threads = static_cast<int32_t>(
    std::min(filter.GetNumberOfWorkUnits(), filter.GetMultiThreader()->GetMaximumNumberOfThreads()));
  options.progress = RelayProgress;
  options.progress_user = this;
  return options;
}

vox_run_options
ProgressRelay::MakeOptionsAfterRun()
{
  stands = true;
  return this->MakeOptions(VoxBackendEnum::CPU);
}

void
ProgressRelay::Finish(vox_status status) const
{
  if (thrown)
  {
    std::rethrow_exception(thrown);
  }
  if (status == VOX_ERROR_CANCELLED || filter.GetAbortGenerateData())
  {
    Throw<ProcessAborted>(filter, "the update was aborted");
  }
  Check(filter, status);
}
} // namespace itk::VoxBridge
