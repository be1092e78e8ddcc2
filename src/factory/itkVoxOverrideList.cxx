#include "itkVoxOverrideList.h"

#include "itkBinaryBallStructuringElement.h"
#include "itkVoxBinaryDilateImageFilter.h"
#include "itkVoxBinaryErodeImageFilter.h"
#include "itkVoxBinaryMedianImageFilter.h"
#include "itkVoxBoxMeanImageFilter.h"
#include "itkVoxBoxSigmaImageFilter.h"
#include "itkVoxGradientMagnitudeRecursiveGaussianImageFilter.h"
#include "itkVoxGrayscaleDilateImageFilter.h"
#include "itkVoxGrayscaleErodeImageFilter.h"
#include "itkVoxLaplacianRecursiveGaussianImageFilter.h"
#include "itkVoxMeanImageFilter.h"
#include "itkVoxMedianImageFilter.h"
#include "itkVoxNoiseImageFilter.h"
#include "itkVoxOverride.h"
#include "itkVoxRankImageFilter.h"
#include "itkVoxSmoothingRecursiveGaussianImageFilter.h"

#include <type_traits>
#include <typeinfo>

namespace itk::VoxOverrides
{
namespace
{
template <typename... TVoxFilters>
void
Add(std::vector<Entry> & entries)
{
  entries.insert(entries.end(),
                 { Entry{ typeid(typename Override<TVoxFilters>::StockFilter).name(),
                          typeid(TVoxFilters).name(),
                          &Override<TVoxFilters>::Create }... });
}

template <typename TInput, typename TOutput>
void
AddFromTo(std::vector<Entry> & entries)
{
  Add<VoxMeanImageFilter<TInput, TOutput>,
      VoxBoxMeanImageFilter<TInput, TOutput>,
      VoxBoxSigmaImageFilter<TInput, TOutput>,
      VoxNoiseImageFilter<TInput, TOutput>,
      VoxMedianImageFilter<TInput, TOutput>,
      VoxDiscreteGaussianImageFilter<TInput, TOutput>,
      VoxConvolutionImageFilter<TInput, TOutput, TOutput>>(entries);
}

template <typename TInput, typename TOutput>
void
AddRecursive(std::vector<Entry> & entries)
{
  Add<VoxSmoothingRecursiveGaussianImageFilter<TInput, TOutput>,
      VoxLaplacianRecursiveGaussianImageFilter<TInput, TOutput>,
      VoxGradientMagnitudeRecursiveGaussianImageFilter<TInput, TOutput>>(entries);
}

/** The core's binary filters take only integers. */
template <typename TImage, typename TKernel>
void
AddMorphology(std::vector<Entry> & entries)
{
  Add<VoxGrayscaleDilateImageFilter<TImage, TImage, TKernel>, VoxGrayscaleErodeImageFilter<TImage, TImage, TKernel>>(
    entries);
  if constexpr (std::is_integral_v<typename TImage::PixelType>)
  {
    Add<VoxBinaryDilateImageFilter<TImage, TImage, TKernel>, VoxBinaryErodeImageFilter<TImage, TImage, TKernel>>(
      entries);
  }
}

template <typename TPixel, unsigned int VDimension>
void
AddDimension(std::vector<Entry> & entries)
{
  using Input = Image<TPixel, VDimension>;
  using Real = VoxRealImage<Input>;

  AddFromTo<Input, Input>(entries);
  if constexpr (!std::is_same_v<Input, Real>)
  {
    AddFromTo<Input, Real>(entries);
  }

  AddRecursive<Input, Input>(entries);
  if constexpr (!std::is_same_v<TPixel, float>)
  {
    // SimpleITK's results are float even for double.
    AddRecursive<Input, Image<float, VDimension>>(entries);
  }

  AddMorphology<Input, FlatStructuringElement<VDimension>>(entries);
  AddMorphology<Input, BinaryBallStructuringElement<TPixel, VDimension>>(entries);
  Add<VoxRankImageFilter<Input, Input>>(entries);
  if constexpr (std::is_integral_v<TPixel>)
  {
    Add<VoxBinaryMedianImageFilter<Input, Input>>(entries);
  }

  Add<VoxNormalizedCorrelationImageFilter<Input, Input, Real>>(entries);
  if constexpr (!std::is_same_v<TPixel, uint8_t>)
  {
    Add<VoxNormalizedCorrelationImageFilter<Input, Image<uint8_t, VDimension>, Real>>(entries);
  }
  if constexpr (!std::is_same_v<TPixel, double>)
  {
    // SimpleITK's.
    Add<VoxNormalizedCorrelationImageFilter<Input, Input, Image<double, VDimension>, TPixel>>(entries);
  }
}
} // namespace

template <typename TPixel>
std::vector<Entry>
ListOverrides()
{
  std::vector<Entry> entries;
  AddDimension<TPixel, 2>(entries);
  AddDimension<TPixel, 3>(entries);
  return entries;
}

template std::vector<Entry>
ListOverrides<VOXFILT_FACTORY_TYPE>();
} // namespace itk::VoxOverrides
