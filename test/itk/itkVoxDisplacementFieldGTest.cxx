#include "itkDisplacementFieldTransform.h"
#include "itkResampleImageFilter.h"
#include "itkVoxTrackingTestSupport.h"

namespace itk::VoxTest
{
namespace
{
/** Stock ITK's resampling by the field gives the fixed image, wherever the moving one has the pixels for it. */
template <unsigned int VDimension>
void
ExpectWarpsBack(Image<Vector<double, VDimension>, VDimension> * field, const Specimen<VDimension> & specimen)
{
  using ImageType = typename Specimen<VDimension>::ImageType;
  auto transform = DisplacementFieldTransform<double, VDimension>::New();
  transform->SetDisplacementField(field);
  auto resampler = ResampleImageFilter<ImageType, ImageType>::New();
  resampler->SetInput(specimen.moving);
  resampler->SetTransform(transform);
  resampler->SetOutputParametersFromImage(specimen.fixed);
  resampler->Update();

  auto inner = specimen.fixed->GetBufferedRegion();
  inner.ShrinkByRadius(1);
  double        squares = 0, worst = 0;
  SizeValueType count = 0;
  for (const auto & index : Indices(inner))
  {
    const auto point = specimen.fixed->template TransformIndexToPhysicalPoint<double>(index);
    const auto displacement = specimen.DisplacementAt(point);
    if (inner.IsInside(specimen.moving->TransformPhysicalPointToIndex(point + displacement)))
    {
      squares += Math::sqr(resampler->GetOutput()->GetPixel(index) - specimen.fixed->GetPixel(index));
      worst = std::max(worst, (field->GetPixel(index) - displacement).GetNorm());
      ++count;
    }
  }
  EXPECT_GT(count, inner.GetNumberOfPixels() / 2);
  EXPECT_LT(worst, 2 * TrackingTolerance);
  // The speckle's standard deviation is 100, and linear interpolation alone costs about 5.
  EXPECT_LT(std::sqrt(squares / static_cast<double>(count)), 7);
}

TEST_P(VoxTracking, TheFieldWarpsTheMovingImageBack)
{
  for (const Specimen<2> * specimen : { &ShiftedPicture(), &StretchedPicture(), &TurnedPicture() })
  {
    auto filter = CreateOn<PictureFieldFilter>(*specimen);
    ExpectWarpsBack<2>(Updated(filter), *specimen);
    EXPECT_EQ(filter->GetOutput()->GetBufferedRegion(), specimen->fixed->GetBufferedRegion());
    EXPECT_EQ(filter->GetBackendUsed(), GetParam());
    EXPECT_EQ(filter->GetNumberOfPoints(), 5U * 4U);
    EXPECT_EQ(filter->GetNumberOfFailedPoints(), 0U);
  }
}

TEST_P(VoxTracking, TheFieldFollowsAJump)
{
  auto filter = CreateOn<PictureFieldFilter>(JumpedPicture());
  filter->SetGridStep(25);
  filter->SetNumberOfPasses(3);
  ExpectWarpsBack<2>(Updated(filter), JumpedPicture());
  // Those that moved out of the picture.
  EXPECT_GT(filter->GetNumberOfFailedPoints(), 0U);
}

TEST_P(VoxTracking, TheFieldWarpsAVolumeBack)
{
  auto filter = CreateOn<VoxDisplacementFieldImageFilter<Volume>>(ShiftedVolume());
  filter->SetBlockRadius(8);
  filter->SetGridStep(Size<3>{ { 9, 8, 7 } });
  ExpectWarpsBack<3>(Updated(filter), ShiftedVolume());
  ExpectSameGrid(filter->GetDisplacementField(), ShiftedVolume().fixed);
  EXPECT_EQ(filter->GetNumberOfPoints(), 27U);
}

TEST_P(VoxTracking, TheFieldFillsOrKeepsGaps)
{
  const Specimen<2> & specimen = ShiftedPicture();
  auto filter = CreateOn<VoxDisplacementFieldImageFilter<Picture, Picture, Image<Vector<float, 2>, 2>>>(specimen);
  filter->SetFixedImage(WithPatch(specimen.fixed, NAN));
  filter->SetBlockRadius(8);
  const auto errorAt = [&](double x, double y) {
    const Vector2 found =
      Updated(filter)->GetPixel(specimen.fixed->TransformPhysicalPointToIndex(specimen.Place(x, y)));
    return (found - specimen.shift).GetNorm();
  };
  EXPECT_LT(errorAt(55, 55), TrackingTolerance);
  EXPECT_EQ(filter->GetNumberOfFailedPoints(), 7U * 7U);
  filter->KeepGapsOn();
  EXPECT_TRUE(std::isnan(errorAt(55, 55)));
  EXPECT_LT(errorAt(100, 20), TrackingTolerance);

  filter->SetFixedImage(Specimen<2>::MakeGrid(specimen.fixed->GetBufferedRegion().GetSize()));
  EXPECT_TRUE(FailsWith(filter, "no point is good"));
  EXPECT_EQ(filter->GetNumberOfFailedPoints(), filter->GetNumberOfPoints());
  EXPECT_EQ(filter->GetOutput()->GetBufferPointer(), nullptr);
}

TEST_P(VoxTracking, AStreamedFieldIsTrackedOnce)
{
  const auto whole = Updated(CreateOn<PictureFieldFilter>(TurnedPicture()));
  auto       filter = CreateOn<PictureFieldFilter>(TurnedPicture());
  const auto moving = WithPatch(TurnedPicture().moving, 0);
  int        pieces = 0, reports = 0;
  CountEvents(*filter, StartEvent(), pieces);
  filter->AddObserver(ProgressEvent(), [&](const EventObject &) { reports += filter->GetProgress() > 0; });

  PictureFieldFilter::DisplacementFieldType * const field = filter->GetOutput();
  field->UpdateOutputInformation();
  auto region = field->GetLargestPossibleRegion();
  region.SetSize(Size<2>{ { 50, 30 } });
  for (int piece = 0; piece < 3; ++piece)
  {
    reports = 0;
    field->SetRequestedRegion(region);
    field->Update();
    ASSERT_EQ(field->GetBufferedRegion(), region);
    // Only tracking advances before the end.
    EXPECT_EQ(reports > 1, piece == 0);
    const auto indices = Indices(region);
    EXPECT_TRUE(std::all_of(indices.begin(), indices.end(), [&](const Index<2> & index) {
      return field->GetPixel(index) == whole->GetPixel(index);
    }));
    region.SetIndex(region.GetIndex() + Size<2>{ { 33, 30 } });
  }
  EXPECT_EQ(pieces, 3);

  filter->SetMovingImage(moving);
  filter->Update();
  EXPECT_LT(filter->GetNumberOfFailedPoints(), filter->GetNumberOfPoints());
  EXPECT_GT(filter->GetNumberOfFailedPoints(), 0U);
  moving->FillBuffer(0);
  moving->Modified();
  EXPECT_TRUE(FailsWith(filter, "no point is good"));
}
} // namespace
} // namespace itk::VoxTest
