#include "comparison.h"

#include "common/itk_bridge.h"

#include "itkVoxDiscreteGaussianImageFilter.h"
#include "itkVoxMeanImageFilter.h"
#include "itkVoxNoiseImageFilter.h"

#include <cmath>

namespace voxfilt {
namespace {

using Output = Volume<float>;

void MeasureDifference(const Output &ours, const Output &stock, Comparison &comparison) {
  const bool deviation = comparison.stock_class == "NoiseImageFilter";
  const size_t count = ours.GetBufferedRegion().GetNumberOfPixels();
  for (size_t index = 0; index < count; ++index) {
    const double value = ours.GetBufferPointer()[index];
    double expected = stock.GetBufferPointer()[index];
    if (deviation && std::isnan(expected) && std::isfinite(value)) {
      ++comparison.stock_nans;
      expected = 0;
    }
    if (std::isfinite(value) != std::isfinite(expected))
      comparison.largest_difference = HUGE_VAL;
    else if (std::isfinite(value))
      comparison.largest_difference = std::max(comparison.largest_difference, std::abs(value - expected));
  }
}

// The same settings go to both classes: changing the name is all that a user does.
template <typename Vox, typename Stock, typename Configure>
Comparison Compare(const Image &image, vox_backend backend, Configure configure) {
  const auto input = AsItkImage<typename Stock::InputImageType::PixelType>(image);
  Comparison comparison;
  typename Vox::Pointer ours;
  for (double *ms : {&comparison.first_ms, &comparison.second_ms}) {
    ours = Vox::New();
    ours->SetInput(input);
    ours->SetBackend(static_cast<itk::VoxBackendEnum>(backend));
    configure(*ours);
    *ms = TimeUpdate(*ours);
  }
  const auto stock = Stock::New();
  stock->SetInput(input);
  configure(*stock);
  comparison.stock_ms = TimeUpdate(*stock);
  comparison.stock_class = stock->GetNameOfClass();
  comparison.report = ours->GetReport();
  MeasureDifference(*ours->GetOutput(), *stock->GetOutput(), comparison);

  vox_view result = image.Header().VolumeLayout();
  result.type = VOX_FLOAT32;
  result.data = ours->GetOutput()->GetBufferPointer();
  comparison.slice = MiddleSlice(result);
  return comparison;
}

template <typename Input>
void CompareAll(const Image &image, vox_backend backend, const std::function<void(Comparison)> &take) {
  const bool flat = image.Header().Size(2) == 1;
  const auto box = [&](auto &filter) {
    filter.SetRadius(itk::Size<3>{{demo_radius, demo_radius, flat ? 0U : demo_radius}});
  };
  const auto blur = [&](auto &filter) {
    filter.SetVariance(demo_sigma * demo_sigma);
    filter.SetFilterDimensionality(flat ? 2 : 3);
  };
  take(Compare<itk::VoxMeanImageFilter<Input, Output>, itk::MeanImageFilter<Input, Output>>(image, backend,
                                                                                            box));
  take(Compare<itk::VoxNoiseImageFilter<Input, Output>, itk::NoiseImageFilter<Input, Output>>(image, backend,
                                                                                              box));
  take(Compare<itk::VoxDiscreteGaussianImageFilter<Input, Output>,
               itk::DiscreteGaussianImageFilter<Input, Output>>(image, backend, blur));
}

} // namespace

void CompareWithStock(const Image &image, vox_backend backend, const std::function<void(Comparison)> &take) {
  if (image.Header().type == VOX_INT16)
    CompareAll<Volume<int16_t>>(image, backend, take);
  else
    CompareAll<Volume<float>>(image, backend, take);
}

} // namespace voxfilt
