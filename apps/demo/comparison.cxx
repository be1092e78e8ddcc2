#include "comparison.h"

#include "common/itk_bridge.h"

#include "itkVoxDiscreteGaussianImageFilter.h"
#include "itkVoxMeanImageFilter.h"
#include "itkVoxMedianImageFilter.h"
#include "itkVoxNoiseImageFilter.h"

#include <algorithm>
#include <cmath>

namespace voxfilt {
namespace {

using Output = Volume<float>;

template <typename Pixel>
bool HoldsNan(const Volume<Pixel> &image) {
  const Pixel *const values = image.GetBufferPointer();
  return std::any_of(values, values + image.GetBufferedRegion().GetNumberOfPixels(),
                     [](Pixel value) { return std::isnan(value); });
}

template <typename Input, typename Result>
void MeasureDifference(const Input &input, const Result &ours, const Result &stock, Comparison &comparison) {
  comparison.exact = comparison.stock_class == "MedianImageFilter";
  const bool may_be_unordered = comparison.exact && HoldsNan(input);
  const bool deviation = comparison.stock_class == "NoiseImageFilter";
  const size_t count = ours.GetBufferedRegion().GetNumberOfPixels();
  for (size_t index = 0; index < count; ++index) {
    const double value = ours.GetBufferPointer()[index];
    double expected = stock.GetBufferPointer()[index];
    if (deviation && std::isnan(expected) && std::isfinite(value)) {
      ++comparison.stock_nans;
      expected = 0;
    }
    if (may_be_unordered && std::isnan(value))
      ++comparison.unordered;
    else if (comparison.exact && std::isinf(value) ? value != expected
                                                   : std::isfinite(value) != std::isfinite(expected))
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
  MeasureDifference(*input, *ours->GetOutput(), *stock->GetOutput(), comparison);

  vox_view result = image.Header().VolumeLayout();
  result.type = itk::VoxImageBuffer(*ours->GetOutput()).Type;
  result.data = ours->GetOutput()->GetBufferPointer();
  comparison.slice = MiddleSlice(result);
  return comparison;
}

template <typename Input>
void CompareAll(const Image &image, vox_backend backend, const std::function<void(Comparison)> &take) {
  const bool flat = image.Header().Size(2) == 1;
  const auto box_of = [flat](itk::SizeValueType radius) {
    return [=](auto &filter) { filter.SetRadius(itk::Size<3>{{radius, radius, flat ? 0 : radius}}); };
  };
  const auto box = box_of(demo_radius);
  const auto blur = [&](auto &filter) {
    filter.SetVariance(demo_sigma * demo_sigma);
    filter.SetFilterDimensionality(flat ? 2 : 3);
  };
  take(Compare<itk::VoxMedianImageFilter<Input>, itk::MedianImageFilter<Input, Input>>(
      image, backend, box_of(demo_median_radius)));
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
