// Large motion, masks, the block's order, details and strain images, in both tracking filters.
#include "itkVoxTrackingTestSupport.h"

namespace itk::VoxTest
{
namespace
{
using PictureMask = PictureTracker::MaskImageType;

template <typename TImage>
typename TImage::PixelType
PixelAt(const TImage * image, const typename TImage::PointType & place)
{
  return image->GetPixel(image->TransformPhysicalPointToIndex(place));
}

/** A plate under a stretch of 3 % along physical x, with a hole through which a still background shows. */
struct HoledPlate : Specimen<2>
{
  static constexpr double HoleRadius = 14;

  HoledPlate()
    : Specimen({ { 191, 151 } }, Vector2(0.3), FromRows<2>({ 1.03, 0.0, 0.0, 1.0 }))
    , mask(MakeConstant<PictureMask>(fixed->GetBufferedRegion(), 255))
  {
    mask->CopyInformation(fixed);
    const MatrixType inverse(gradient.GetInverse());
    for (const auto & index : Indices(fixed->GetBufferedRegion()))
    {
      const VectorType offset = fixed->TransformIndexToPhysicalPoint<double>(index) - middle;
      // A margin, so that no pixel that counts is interpolated from the background.
      if ((inverse * (offset - shift)).GetNorm() < HoleRadius - 3)
      {
        moving->SetPixel(index, fixed->GetPixel(index));
      }
      mask->SetPixel(index, offset.GetNorm() < HoleRadius ? 0 : 255);
    }
  }

  PointType
  Beside(double distance) const
  {
    return middle + Vector2(std::array{ 0.0, distance }.data());
  }

  PictureMask::Pointer mask;
};

template <unsigned int VDimension>
void
ExpectTensor(const SymmetricSecondRankTensor<double, VDimension> & strain,
             const Matrix<double, VDimension, VDimension> &        stretch,
             double                                                tolerance)
{
  for (unsigned int part = 0; part < VDimension * VDimension; ++part)
  {
    const unsigned int row = part / VDimension, column = part % VDimension;
    EXPECT_NEAR(strain(row, column), stretch(row, column) - (row == column ? 1 : 0), tolerance) << part;
  }
}

TEST_P(VoxTracking, ALargeTurnWithStretchNeedsNoSettings)
{
  const Specimen<2> specimen({ { 261, 221 } }, Vector2(4.3), TurnBy<2>(50) * FromRows<2>({ 1.15, 0.0, 0.0, 0.95 }));
  auto              filter = CreateTracker(specimen);
  ExpectFound(filter, specimen);
  const auto field = Updated(CreateOn<PictureFieldFilter>(specimen));
  const auto place = specimen.Place(150, 100);
  EXPECT_LT((PixelAt(field.GetPointer(), place) - specimen.DisplacementAt(place)).GetNorm(), TrackingTolerance);

  // The getter's own value is a limit once it is set.
  EXPECT_EQ(filter->GetNumberOfPasses(), 1U);
  filter->SetNumberOfPasses(1);
  filter->Update();
  EXPECT_EQ(filter->GetNumberOfFailedPoints(), 9U);
}

TEST_P(VoxTracking, AMaskKeepsAHoleOutOfTheBlocks)
{
  const HoledPlate plate;
  auto             points = PictureTracker::FeaturePointsType::New();
  points->SetPoint(0, plate.Beside(HoledPlate::HoleRadius + 2));
  auto filter = CreateOn<PictureTracker>(plate);
  filter->SetFeaturePoints(points);
  filter->SetMaskImage(plate.mask);
  ExpectFound(filter, plate);

  points->SetPoint(1, plate.middle);
  points->Modified();
  filter->Update();
  EXPECT_EQ(DataOf(filter->GetStatuses(), 1), VoxPointStatusEnum::Masked);
  EXPECT_EQ(filter->GetSummary(),
            std::string("1 of 2 points were found\n  1 masked: ") + vox_point_status_cause(VOX_POINT_MASKED));
}

TEST_P(VoxTracking, AMaskBoundsTheGridAndBothImages)
{
  const HoledPlate plate;
  auto             filter = CreateOn<PictureFieldFilter>(plate);
  filter->SetGridStep(10);
  filter->SetMaskImage(plate.mask);
  filter->ComputeStrainsOn();
  filter->Update();
  EXPECT_LT(filter->GetNumberOfPoints(), 14U * 10U);
  EXPECT_EQ(filter->GetNumberOfFailedPoints(), 0U);
  for (const auto & index : Indices(plate.mask->GetBufferedRegion()))
  {
    const bool isOutside = plate.mask->GetPixel(index) == 0;
    ASSERT_EQ(std::isnan(filter->GetOutput()->GetPixel(index)[0]), isOutside) << index;
    ASSERT_EQ(std::isnan(filter->GetStrainImage()->GetPixel(index)(0, 1)), isOutside) << index;
  }
  ExpectTensor(PixelAt(filter->GetStrainImage(), plate.Beside(HoledPlate::HoleRadius + 1)), plate.gradient, 3e-4);
}

TEST_P(VoxTracking, AWrongMaskIsNamed)
{
  const auto & region = ShiftedPicture().fixed->GetBufferedRegion();
  const auto   expectRefused = [&](const PictureMask * mask, const std::string & cause) {
    auto tracker = CreateTracker(ShiftedPicture());
    auto fieldFilter = CreateOn<PictureFieldFilter>(ShiftedPicture());
    tracker->SetMaskImage(mask);
    fieldFilter->SetMaskImage(mask);
    EXPECT_TRUE(FailsWith(tracker, cause));
    EXPECT_TRUE(FailsWith(fieldFilter, cause));
  };
  expectRefused(MakeConstant<PictureMask>(Size<2>{ { 121, 106 } }, 1), "and [121, 106] in the mask");
  const auto mask = MakeConstant<PictureMask>(region, 0);
  expectRefused(mask, "spacing is [0.5, 0.8] in the fixed image and [1, 1] in the mask");
  mask->CopyInformation(ShiftedPicture().fixed);
  expectRefused(mask, "the mask is empty");
}

TEST_P(VoxTracking, ABlankMovingImageIsAWarning)
{
  auto filter = CreateTracker(ShiftedPicture());
  filter->SetMovingImage(Specimen<2>::MakeGrid(ShiftedPicture().fixed->GetBufferedRegion().GetSize()));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "MovingImage: the frame is blank", WarningsOf(filter));
  EXPECT_EQ(filter->GetNumberOfFailedPoints(), 9U);
}

TEST_P(VoxTracking, ABlockOfOrderTwoFollowsABend)
{
  const Specimen<2> specimen({ { 121, 107 } }, Vector2(0.0));
  const auto        bend = [&](const Point<double, 2> & point) {
    return Vector2(std::array{ 0.002 * Math::sqr(point[1] - specimen.middle[1]), 0.0 }.data());
  };
  Specimen<2>::Paint(*specimen.moving, [&](const Point<double, 2> & point) { return point - bend(point); });
  auto       filter = CreateTracker(specimen, 10);
  const auto error = [&] {
    filter->Update();
    return (DataOf(filter->GetDisplacements(), 4) - bend(filter->GetFeaturePoints()->GetPoint(4))).GetNorm();
  };
  EXPECT_GT(error(), 0.03);
  filter->SetOrder(2);
  EXPECT_LT(error(), TrackingTolerance);

  filter->SetOrder(0);
  EXPECT_TRUE(FailsWith(filter, "Order must be 1 or 2, but is 0"));
  auto inVolume = CreateTracker(ShiftedVolume(), 5);
  inVolume->SetOrder(2);
  EXPECT_TRUE(FailsWith(inVolume, "only for 2D"));
}

TEST_P(VoxTracking, GradientsAreAlongPhysicalAxes)
{
  const auto expectGradient = [](const auto & specimen, double pixelsApart) {
    auto filter = CreateTracker(specimen, pixelsApart);
    filter->Update();
    EXPECT_EQ(filter->GetDisplacementGradients()->GetNumberOfPoints(), 0U);
    filter->ComputeDetailsOn();
    filter->GetDisplacementGradients()->Update();
    auto expected = specimen.gradient.GetVnlMatrix();
    expected -= decltype(expected)().set_identity();
    EXPECT_LT((DataOf(filter->GetDisplacementGradients(), 4).GetVnlMatrix() - expected).absolute_value_max(), 5e-4);
    EXPECT_EQ(filter->GetNumberOfIndexedOutputs(), 4U);
  };
  expectGradient(Specimen<2>({ { 121, 107 } }, Vector2(0.3), FromRows<2>({ 1.04, 0.03, -0.01, 0.98 })), 20);
  const double skew[] = { 1.03, 0.02, -0.02, -0.01, 0.98, 0.015, 0.0, 0.03, 1.005 };
  expectGradient(Specimen<3>({ { 45, 43, 41 } }, Vector<double, 3>(0.3), FromRows<3>(skew)), 5);
}

TEST_P(VoxTracking, StandardErrorsAreThePhysicalSpread)
{
  // Pixels five times as long as wide, turned so that physical x lies near their long side.
  const Specimen<2> specimen({ { 400, 400 } }, Vector2(0.0));
  const auto        noise = MakeNoise<Picture>(specimen.moving->GetBufferedRegion());
  for (const auto & index : Indices(noise->GetBufferedRegion()))
  {
    specimen.moving->GetPixel(index) += static_cast<float>(30 / NoiseLimit) * noise->GetPixel(index);
  }
  for (const auto & image : { specimen.fixed, specimen.moving })
  {
    image->SetSpacing(std::array{ 0.1, 0.5 }.data());
    image->SetDirection(TurnBy<2>(80));
  }
  auto points = PictureTracker::FeaturePointsType::New();
  for (const auto & step : Indices(ImageRegion<2>(Size<2>::Filled(11))))
  {
    points->SetPoint(points->GetNumberOfPoints(),
                     specimen.PlaceOf([&](unsigned int axis) { return static_cast<double>(40 + 32 * step[axis]); }));
  }
  const IdentifierType count = points->GetNumberOfPoints();
  points->SetPoint(count, specimen.Place(-50, 0));
  auto filter = CreateOn<PictureTracker>(specimen);
  filter->SetFeaturePoints(points);
  filter->ComputeDetailsOn();
  filter->Update();

  for (unsigned int axis = 0; axis < 2; ++axis)
  {
    double stated = 0, real = 0;
    for (IdentifierType id = 0; id < count; ++id)
    {
      stated += Math::sqr(DataOf(filter->GetStandardErrors(), id)[axis]);
      real += Math::sqr(DataOf(filter->GetDisplacements(), id)[axis]);
    }
    EXPECT_LT(std::abs(std::log(std::sqrt(stated / real))), std::log(1.5)) << axis;
    EXPECT_TRUE(std::isnan(DataOf(filter->GetStandardErrors(), count)[axis]));
    EXPECT_TRUE(std::isnan(DataOf(filter->GetDisplacementGradients(), count)(axis, 0)));
  }

  const PictureTracker::StandardErrorsType::Pointer detached = filter->GetStandardErrors();
  detached->DisconnectPipeline();
  filter->SetMethod(VoxTrackingMethodEnum::Quadratic);
  EXPECT_TRUE(FailsWith(filter, "ComputeDetails is only for the method refined"));
  EXPECT_EQ(detached->GetNumberOfPoints(), count + 1);
}

TEST_P(VoxTracking, AStrainImageIsPhysicalAndKeepsItsGaps)
{
  const Specimen<2> specimen({ { 161, 147 } }, Vector2(0.3), FromRows<2>({ 1.03, 0.01, 0.01, 0.98 }));
  auto              filter = CreateOn<PictureFieldFilter>(specimen);
  filter->SetFixedImage(WithPatch(specimen.fixed, NAN));
  filter->SetBlockRadius(10);
  PictureFieldFilter::StrainImageType * const strains = filter->GetStrainImage();
  EXPECT_THROW(strains->Update(), ExceptionObject);
  filter->Update();
  EXPECT_EQ(strains->GetBufferPointer(), nullptr);

  filter->ComputeStrainsOn();
  strains->Update();
  EXPECT_EQ(filter->GetNumberOfIndexedOutputs(), 1U);
  EXPECT_EQ(strains->GetBufferedRegion(), specimen.fixed->GetBufferedRegion());
  ExpectTensor(PixelAt(strains, specimen.Place(115, 104)), specimen.gradient, 2e-4);
  EXPECT_TRUE(std::isnan(PixelAt(strains, specimen.Place(55, 55))(0, 0)));
  EXPECT_FALSE(std::isnan(PixelAt(filter->GetOutput(), specimen.Place(55, 55))[0]));

  const auto                whole = PixelAt(strains, specimen.Place(115, 104));
  const Picture::RegionType piece(strains->TransformPhysicalPointToIndex(specimen.Place(110, 100)), Size<2>::Filled(9));
  strains->ReleaseData();
  strains->SetRequestedRegion(piece);
  strains->Update();
  EXPECT_EQ(strains->GetBufferedRegion(), piece);
  EXPECT_EQ(PixelAt(strains, specimen.Place(115, 104)), whole);

  filter->SetGridStep(Size<2>{ { 10, 500 } });
  EXPECT_TRUE(FailsWith(filter, "no point has a strain"));
}

TEST_P(VoxTracking, StrainImagesOfAVolumeAndOfATiltedSlice)
{
  const auto expectStrain = [](const Size<3> & size, const Matrix<double, 3, 3> & stretch) {
    const Specimen<3> specimen(size, Vector<double, 3>(0.0), stretch);
    auto              filter = CreateOn<VoxDisplacementFieldImageFilter<Volume>>(specimen);
    filter->SetGridStep(6);
    filter->ComputeStrainsOn();
    filter->Update();
    ExpectSameGrid(filter->GetStrainImage(), specimen.fixed);
    ExpectTensor(PixelAt(filter->GetStrainImage(), specimen.Place(22, 21, size[2] > 1 ? 20 : 0)), stretch, 5e-4);
  };
  expectStrain({ { 45, 43, 43 } }, FromRows<3>({ 1.03, 0.01, -0.02, 0.01, 0.98, 0.015, -0.02, 0.015, 1.005 }));
  const auto tilt = Specimen<3>::MakeGrid({ { 1, 1, 1 } })->GetDirection();
  const auto inPlane = FromRows<3>({ 1.03, 0.01, 0.0, 0.01, 0.98, 0.0, 0.0, 0.0, 1.0 });
  expectStrain({ { 90, 80, 1 } }, tilt * inPlane * tilt.GetTranspose());
}
} // namespace
} // namespace itk::VoxTest
