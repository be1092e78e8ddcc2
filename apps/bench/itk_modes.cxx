#include "common/itk_bridge.h"
#include "modes.h"

#include "itkVoxGaussianImageFilter.h"
#include "itkVoxLocalStatisticsImageFilter.h"
#include "itkVoxMedianImageFilter.h"

#include <cstring>

namespace voxfilt {
namespace {

template <typename Filter, typename Configure>
Timing TimeFilter(const Trial &trial, vox_backend backend, Configure configure) {
  const auto input = AsItkImage<typename Filter::InputImageType::PixelType>(trial.input);
  const auto make = [&] {
    const auto filter = Filter::New();
    filter->SetInput(input);
    filter->SetContext(trial.context);
    filter->SetBackend(static_cast<itk::VoxBackendEnum>(backend));
    configure(*filter);
    return filter;
  };

  auto first = make();
  TimeUpdate(*first);
  std::vector<const void *> results(first->GetNumberOfIndexedOutputs());
  for (unsigned index = 0; index < results.size(); ++index)
    results[index] = first->GetOutput(index)->GetBufferPointer();
  trial.check.Verify(results, [](void *to, const void *from, size_t bytes) { std::memcpy(to, from, bytes); });
  const vox_report report = first->GetReport();
  first = nullptr;
  return {MedianOfFive([&] { return TimeUpdate(*make()); }), report};
}

template <typename Pixel>
Timing TimeWorkload(const Trial &trial, vox_backend backend) {
  if (trial.workload.family == Family::Median)
    return TimeFilter<itk::VoxMedianImageFilter<Volume<Pixel>>>(
        trial, backend, [&](auto &filter) { filter.SetRadius(AsItkSize<3>(trial.workload.length)); });
  const itk::FixedArray<double, 3> length(trial.workload.length.data());
  if (trial.workload.family == Family::Statistics)
    return TimeFilter<itk::VoxLocalStatisticsImageFilter<Volume<Pixel>, Volume<float>>>(
        trial, backend, [&](auto &filter) { filter.SetRadius(length); });
  return TimeFilter<itk::VoxGaussianImageFilter<Volume<Pixel>, Volume<float>>>(
      trial, backend, [&](auto &filter) { filter.SetSigmaArray(length); });
}

} // namespace

Timing TimeItkFilter(const Trial &trial, vox_backend backend) {
  if (trial.workload.kernel)
    throw std::runtime_error("convolution and NCC are timed in device mode only");
  return VisitWorkloadType(trial.input.Header().type,
                           [&](auto zero) { return TimeWorkload<decltype(zero)>(trial, backend); });
}

void SetItkThreads(int threads) {
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(static_cast<itk::ThreadIdType>(threads));
}

} // namespace voxfilt
