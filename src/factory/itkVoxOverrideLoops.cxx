// The loops over pixels that the overrides of one pixel type can reach. The rest of them is compiled without
// optimisation, which would take minutes. This is compiled with it, and linked first, so that its copies are kept.
#include "itkBinaryBallStructuringElement.h"
#include "itkBinaryDilateImageFilter.h"
#include "itkBinaryErodeImageFilter.h"
#include "itkGrayscaleDilateImageFilter.h"
#include "itkGrayscaleErodeImageFilter.h"
#include "itkRankImageFilter.h"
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

#define VOXFILT_IN_2D_AND_3D(loop, ...)                                                                                \
  loop(__VA_ARGS__, 2);                                                                                                \
  loop(__VA_ARGS__, 3)

namespace itk
{
using Pixel = VOXFILT_FACTORY_TYPE;
using RealPixel = VoxRealImage<Image<Pixel>>::PixelType;

// None may be named twice.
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
} // namespace itk
