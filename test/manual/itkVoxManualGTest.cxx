// Gives each example of docs/itk.md the variables that it speaks of, and checks what it leaves.
#include "../itk/itkVoxTestSupport.h"
#include "itkDisplacementFieldTransform.h"
#include "itkResampleImageFilter.h"
#include "itkVoxChainImageFilter.h"
#include "itkVoxConvolutionImageFilter.h"
#include "itkVoxDisplacementFieldImageFilter.h"
#include "itkVoxGaussianImageFilter.h"
#include "itkVoxLaplacianOfGaussianImageFilter.h"
#include "itkVoxLocalNormalizedCorrelationImageFilter.h"
#include "itkVoxLocalRankImageFilter.h"
#include "itkVoxMedianImageFilter.h"
#include "itkVoxNoiseImageFilter.h"
#include "itkVoxPointTrackingFilter.h"
#include "itkVoxTemplateMatchingImageFilter.h"

#include <iostream>

namespace manual
{
using Image = itk::Image<float, 3>;
using itk::VoxTest::MakeConstant;
using itk::VoxTest::MakeNoise;

constexpr Image::SizeType  Cube{ { 32, 32, 32 } };
constexpr Image::IndexType Centre{ { 16, 16, 16 } };

/** Moved by one pixel along x. */
Image::Pointer
Moved(const Image::Pointer & image)
{
  auto          moved = MakeConstant<Image>(Cube, 0);
  const float * pixels = image->GetBufferPointer();
  std::copy_n(pixels, image->GetBufferedRegion().GetNumberOfPixels() - 1, moved->GetBufferPointer() + 1);
  return moved;
}

TEST(Manual, Mask)
{
  const auto image = MakeConstant<Image>(Cube, 7);
  const auto labels = MakeConstant<itk::Image<short, 3>>(Cube, 3);
  image->SetPixel(Centre, 1000);
  labels->SetPixel(Centre, 0);
#include "masks_and_nan.inc"
  EXPECT_TRUE(itk::VoxTest::Agrees(itk::VoxTest::Updated(texture), MakeConstant<Image>(Cube, 0)));
}

TEST(Manual, LocalRank)
{
#include "voxlocalrankimagefilter.inc"
  const auto image = MakeConstant<Image>(Cube, 7);
  image->SetPixel(Centre, 58);
  image->SetPixel({ { 3, 3, 3 } }, 57);
  despeckle->SetInput(image);
  despeckle->Update();
  EXPECT_EQ(despeckle->GetOutput()->GetPixel(Centre), 7);
  EXPECT_EQ(despeckle->GetOutput()->GetPixel({ { 3, 3, 3 } }), 57);
}

TEST(Manual, Median)
{
#include "voxmedianimagefilter.inc"
  const auto image = MakeNoise<Image>(Cube);
  image->SetSpacing(std::array{ 0.5, 0.5, 5.0 }.data());
  median->SetInput(image);
  median->Update();
  EXPECT_EQ(median->GetRadius(), (Image::SizeType{ { 2, 2, 0 } }));
}

TEST(Manual, Gaussian)
{
#include "voxgaussianimagefilter.inc"
  blur->SetInput(MakeConstant<Image>(Cube, 1));
  blur->Update();
  EXPECT_LT(blur->GetOutput()->GetPixel({ { 3, 16, 16 } }), 0.995);
  EXPECT_NEAR(blur->GetOutput()->GetPixel({ { 4, 16, 16 } }), 1, 1e-5);
}

TEST(Manual, Laplacian)
{
#include "the_gradient_and_the_laplacian.inc"
  const auto image = MakeConstant<Image>(Cube, 0);
  image->SetPixel(Centre, 1000);
  blobs->SetInput(image);
  blobs->Update();
  // -3 / (2 pi sigma²)^(3/2) of the impulse.
  EXPECT_NEAR(blobs->GetOutput()->GetPixel(Centre), -23.8, 0.5);
}

TEST(Manual, LocalCorrelation)
{
  const auto fixed = MakeNoise<Image>(Cube), registered = MakeNoise<Image>(Cube);
#include "comparing_two_images.inc"
  EXPECT_TRUE(itk::VoxTest::Agrees(itk::VoxTest::Updated(agreement), MakeConstant<Image>(Cube, 1), 1e-4));
}

TEST(Manual, Convolution)
{
  const auto image = MakeConstant<Image>(Cube, 2), kernel = MakeConstant<Image>(Image::SizeType::Filled(3), 1);
#include "voxconvolutionimagefilter.inc"
  convolution->Update();
  EXPECT_NEAR(convolution->GetOutput()->GetPixel({ { -1, -1, -1 } }), 2, 1e-4);
}

TEST(Manual, TemplateMatching)
{
  const auto image = MakeNoise<Image>(Cube), pattern = MakeNoise<Image>(Image::SizeType{ { 21, 1, 1 } });
#include "voxtemplatematchingimagefilter.inc"
  EXPECT_NEAR(matcher->GetPeakScore(0), 1, 1e-5);
  EXPECT_NEAR(matcher->GetPeakPoint(0)[0], 10, 1e-3);
}

TEST(Manual, Chain)
{
  using ShortImage = itk::Image<short, 3>;
  using FloatImage = Image;
  const auto image = MakeConstant<ShortImage>(Cube, 7);
  image->SetPixel(Centre, 1000);
#include "voxchainimagefilter.inc"
  EXPECT_NEAR(chain->GetOutput()->GetPixel(Centre), 7, 1e-4);
}

TEST(Manual, PointTracking)
{
  const auto reference = MakeNoise<Image>(Cube), deformed = Moved(reference);
  const auto points = itk::PointSet<double, 3>::New();
  points->SetPoint(0, itk::Point<float, 3>(std::array{ 15.F, 15.F, 15.F }));
#include "voxpointtrackingfilter.inc"
  EXPECT_NEAR(displacements->GetElement(0)[0], 1, 1e-3);
}

TEST(Manual, DisplacementField)
{
  const auto reference = MakeNoise<Image>(Cube), deformed = Moved(reference);
#include "voxdisplacementfieldimagefilter.inc"
  resampler->Update();
  EXPECT_NEAR(resampler->GetOutput()->GetPixel(Centre), reference->GetPixel(Centre), 0.1);
}
} // namespace manual
