// The loops over pixels that the overrides of one pixel type can reach. The rest of them is compiled without
// optimisation, which would take minutes. This is compiled with it, and linked first, so that its copies are kept.
#include "itkBinaryBallStructuringElement.h"
#include "itkBinaryDilateImageFilter.h"
#include "itkBinaryErodeImageFilter.h"
#include "itkBinaryMedianImageFilter.h"
#include "itkGrayscaleDilateImageFilter.h"
#include "itkGrayscaleErodeImageFilter.h"
#include "itkRankImageFilter.h"
#include "itkRecursiveSeparableImageFilter.h"
#include "itkVoxKernel.h"
#include "itkVoxNormalizedCorrelationImageFilter.h"

#include <cstdint>

// The stock Gaussian and convolution.
#define VOXFILT_WEIGHTED_SUMS(TOutput, TWeight, D)                                                                     \
  template void                                                                                                        \
  NeighborhoodOperatorImageFilter<Image<Pixel, D>, Image<TOutput, D>, TWeight>::DynamicThreadedGenerateData(           \
    const ImageRegion<D> &)

// The stock correlation, and the masking of ours.
#define VOXFILT_CORRELATION(TMask, TOutput, TWeight, D)                                                                \
  template void NormalizedCorrelationImageFilter<Image<Pixel, D>, Image<TMask, D>, Image<TOutput, D>, TWeight>::       \
    DynamicThreadedGenerateData(const ImageRegion<D> &);                                                               \
  template void                                                                                                        \
  VoxNormalizedCorrelationImageFilter<Image<Pixel, D>, Image<TMask, D>, Image<TOutput, D>, TWeight>::AfterRun(         \
    const VoxPlan &)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are templates.

// One threaded filter, whose arguments after its image types are given.
#define VOXFILT_THREADED(Filter, D, ...)                                                                               \
  template void Filter<Image<Pixel, D>, __VA_ARGS__>::DynamicThreadedGenerateData(const ImageRegion<D> &)

// The stock grayscale dilation and erosion, by the algorithms that take any kernel.
#define VOXFILT_GRAYSCALE(Kernel, D)                                                                                   \
  template void MovingHistogramImageFilterBase<Image<Pixel, D>, Image<Pixel, D>, Kernel<D>>::SetKernel(                \
    const Kernel<D> &);                                                                                                \
  VOXFILT_THREADED(MovingHistogramImageFilter, D, Image<Pixel, D>, Kernel<D>, Histogram<std::greater>);                \
  VOXFILT_THREADED(MovingHistogramImageFilter, D, Image<Pixel, D>, Kernel<D>, Histogram<std::less>);                   \
  VOXFILT_THREADED(MorphologyImageFilter, D, Image<Pixel, D>, Kernel<D>);                                              \
  template Pixel BasicDilateImageFilter<Image<Pixel, D>, Image<Pixel, D>, Kernel<D>>::Evaluate(                        \
    const NeighborhoodIteratorType &, KernelIteratorType, KernelIteratorType);                                         \
  template Pixel BasicErodeImageFilter<Image<Pixel, D>, Image<Pixel, D>, Kernel<D>>::Evaluate(                         \
    const NeighborhoodIteratorType &, KernelIteratorType, KernelIteratorType);                                         \
  template VoxKernel::VoxKernel(const Kernel<D> &)

// The same by the algorithms that go line by line, and the stock rank.
#define VOXFILT_LINES_AND_RANK(Kernel, D)                                                                              \
  VOXFILT_THREADED(AnchorErodeDilateImageFilter, D, Kernel<D>, std::greater<Pixel>);                                   \
  VOXFILT_THREADED(AnchorErodeDilateImageFilter, D, Kernel<D>, std::less<Pixel>);                                      \
  VOXFILT_THREADED(VanHerkGilWermanErodeDilateImageFilter, D, Kernel<D>, MaxFunctor<Pixel>);                           \
  VOXFILT_THREADED(VanHerkGilWermanErodeDilateImageFilter, D, Kernel<D>, MinFunctor<Pixel>);                           \
  VOXFILT_THREADED(MovingHistogramImageFilter, D, Image<Pixel, D>, Kernel<D>, Function::RankHistogram<Pixel>);         \
  template Kernel<D> Kernel<D>::Box(RadiusType)

// The stock binary dilation and erosion.
#define VOXFILT_BINARY(Kernel, D)                                                                                      \
  template void BinaryMorphologyImageFilter<Image<Pixel, D>, Image<Pixel, D>, Kernel<D>>::AnalyzeKernel();             \
  template void BinaryDilateImageFilter<Image<Pixel, D>, Image<Pixel, D>, Kernel<D>>::GenerateData();                  \
  template void BinaryErodeImageFilter<Image<Pixel, D>, Image<Pixel, D>, Kernel<D>>::GenerateData()

// NOLINTEND(bugprone-macro-parentheses)

#define VOXFILT_IN_2D_AND_3D(loop, ...)                                                                                \
  loop(__VA_ARGS__, 2);                                                                                                \
  loop(__VA_ARGS__, 3)

namespace itk
{
using Pixel = VOXFILT_FACTORY_TYPE;
using RealPixel = VoxRealImage<Image<Pixel>>::PixelType;
template <unsigned int VDimension>
using BinaryBall = BinaryBallStructuringElement<Pixel, VDimension>;
template <template <typename> class TCompare>
using Histogram = Function::MorphologyHistogram<Pixel, TCompare<Pixel>>;

// Each update describes its images many times, which a small one would notice.
template VoxImageBuffer::VoxImageBuffer(const Image<Pixel, 2> &);
template VoxImageBuffer::VoxImageBuffer(const Image<Pixel, 3> &);

// None may be named twice.
VOXFILT_THREADED(RecursiveSeparableImageFilter, 2, Image<float, 2>);
VOXFILT_THREADED(RecursiveSeparableImageFilter, 3, Image<float, 3>);
VOXFILT_IN_2D_AND_3D(VOXFILT_WEIGHTED_SUMS, Pixel, double);
VOXFILT_IN_2D_AND_3D(VOXFILT_CORRELATION, Pixel, RealPixel, RealPixel);
#ifndef VOXFILT_FACTORY_TYPE_uint8_t
VOXFILT_IN_2D_AND_3D(VOXFILT_CORRELATION, uint8_t, RealPixel, RealPixel);
#endif
#ifndef VOXFILT_FACTORY_TYPE_double
VOXFILT_IN_2D_AND_3D(VOXFILT_WEIGHTED_SUMS, Pixel, Pixel);
VOXFILT_IN_2D_AND_3D(VOXFILT_CORRELATION, Pixel, double, Pixel);
#  ifndef VOXFILT_FACTORY_TYPE_float
VOXFILT_IN_2D_AND_3D(VOXFILT_WEIGHTED_SUMS, float, double);
VOXFILT_IN_2D_AND_3D(VOXFILT_WEIGHTED_SUMS, float, float);
#  endif
#endif

VOXFILT_IN_2D_AND_3D(VOXFILT_GRAYSCALE, FlatStructuringElement);
VOXFILT_IN_2D_AND_3D(VOXFILT_GRAYSCALE, BinaryBall);
VOXFILT_IN_2D_AND_3D(VOXFILT_LINES_AND_RANK, FlatStructuringElement);
#if !defined(VOXFILT_FACTORY_TYPE_float) && !defined(VOXFILT_FACTORY_TYPE_double)
VOXFILT_IN_2D_AND_3D(VOXFILT_BINARY, FlatStructuringElement);
VOXFILT_IN_2D_AND_3D(VOXFILT_BINARY, BinaryBall);
VOXFILT_THREADED(BinaryMedianImageFilter, 2, Image<Pixel, 2>);
VOXFILT_THREADED(BinaryMedianImageFilter, 3, Image<Pixel, 3>);
#endif
} // namespace itk
