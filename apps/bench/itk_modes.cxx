#include "common/itk_bridge.h"
#include "modes.h"

#include "itkVoxGaussianImageFilter.h"
#include "itkVoxLocalStatisticsImageFilter.h"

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
  trial.check.Verify([&](size_t output, size_t offset) {
    return first->GetOutput(static_cast<unsigned>(output))->GetBufferPointer()[offset];
  });
  const vox_report report = first->GetReport();
  first = nullptr;
  return {MedianOfFive([&] { return TimeUpdate(*make()); }), report};
}

template <typename Pixel>
Timing TimeWorkload(const Trial &trial, vox_backend backend) {
  const itk::FixedArray<double, 3> length(trial.workload.length.data());
  if (trial.workload.family == Family::Statistics)
    return TimeFilter<itk::VoxLocalStatisticsImageFilter<Volume<Pixel>, Volume<float>>>(
        trial, backend, [&](auto &filter) { filter.SetRadius(length); });
  return TimeFilter<itk::VoxGaussianImageFilter<Volume<Pixel>, Volume<float>>>(
      trial, backend, [&](auto &filter) { filter.SetSigmaArray(length); });
}

} // namespace

Timing TimeItkFilter(const Trial &trial, vox_backend backend) {
  switch (trial.input.Header().type) {
  case VOX_UINT8: return TimeWorkload<uint8_t>(trial, backend);
  case VOX_UINT16: return TimeWorkload<uint16_t>(trial, backend);
  case VOX_INT16: return TimeWorkload<int16_t>(trial, backend);
  default: return TimeWorkload<float>(trial, backend);
  }
}

void SetItkThreads(int threads) {
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(static_cast<itk::ThreadIdType>(threads));
}

} // namespace voxfilt
