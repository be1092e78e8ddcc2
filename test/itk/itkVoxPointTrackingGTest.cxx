#include "itkVoxTrackingTestSupport.h"

#include <map>

namespace itk::VoxTest
{
namespace
{
TEST_P(VoxTracking, EachMethodFindsAShiftInPhysicalSpace)
{
  auto filter = CreateTracker(ShiftedPicture());
  EXPECT_EQ(filter->GetBackendUsed(), VoxBackendEnum::Default);
  ExpectFound(filter, ShiftedPicture());
  EXPECT_EQ(filter->GetBackendUsed(), GetParam());
  EXPECT_NE(filter->GetMethodUsed(), "");
  EXPECT_EQ(filter->GetNumberOfPoints(), 9U);
  EXPECT_EQ(filter->GetNumberOfFailedPoints(), 0U);
  EXPECT_EQ(filter->GetStrains()->GetNumberOfPoints(), 0U);

  const Vector2 refined = DataOf(filter->GetDisplacements(), 0);
  filter->SetMethod(VoxTrackingMethodEnum::Quadratic);
  ExpectFound(filter, ShiftedPicture(), 0.06);
  EXPECT_NE(DataOf(filter->GetDisplacements(), 0), refined);

  filter->SetMethod(VoxTrackingMethodEnum::Cpcorr);
  filter->SetBlockRadius(15);
  filter->SetRoundingStep(0.001);
  ExpectFound(filter, ShiftedPicture(), 0.06);
  filter->SetRoundingStep(1);
  filter->Update();
  const Vector2 alongImage = TurnBy<2>(-30) * DataOf(filter->GetDisplacements(), 0);
  EXPECT_NEAR(std::remainder(alongImage[0], 0.5), 0, 1e-9);
  EXPECT_NEAR(std::remainder(alongImage[1], 0.8), 0, 1e-9);
}

TEST_P(VoxTracking, StrainsAreAlongPhysicalAxes)
{
  const auto expectStrain = [](const PictureTracker::Pointer & filter, double xx, double yy) {
    filter->Update();
    for (IdentifierType id = 0; id < 9; ++id)
    {
      const PictureTracker::StrainType strain = DataOf(filter->GetStrains(), id);
      EXPECT_NEAR(strain(0, 0), xx, 2e-4);
      EXPECT_NEAR(strain(1, 1), yy, 2e-4);
      EXPECT_NEAR(strain(0, 1), 0, 2e-4);
    }
  };
  auto stretched = CreateTracker(StretchedPicture());
  stretched->ComputeStrainsOn();
  ExpectFound(stretched, StretchedPicture());
  expectStrain(stretched, 0.05, 0);
  stretched->SetStrainForm(VoxStrainFormEnum::Green);
  expectStrain(stretched, 0.05125, 0);

  auto turned = CreateTracker(TurnedPicture());
  turned->ComputeStrainsOn();
  ExpectFound(turned, TurnedPicture());
  expectStrain(turned, 0, 0);
  turned->SetStrainForm(VoxStrainFormEnum::Infinitesimal);
  expectStrain(turned, -0.0038, -0.0038);
}

TEST_P(VoxTracking, AVolumeGivesItsWholeStrainTensor)
{
  const double      stretch[] = { 1.03, 0.01, -0.02, 0.01, 0.98, 0.015, -0.02, 0.015, 1.005 };
  const Specimen<3> specimen({ { 45, 43, 41 } }, Vector<double, 3>(0.3), FromRows<3>(stretch));
  auto              filter = CreateTracker(specimen, 6);
  filter->ComputeStrainsOn();
  ExpectFound(filter, specimen);
  const VolumeTracker::StrainType strain = DataOf(filter->GetStrains(), 13);
  for (unsigned int part = 0; part < 9; ++part)
  {
    EXPECT_NEAR(strain(part / 3, part % 3), stretch[part] - (part % 4 == 0 ? 1 : 0), 5e-4) << part;
  }
}

TEST_P(VoxTracking, StrainsOnShearedAxes)
{
  Specimen<2> specimen({ { 121, 107 } }, Vector<double, 2>(0.3), FromRows<2>({ 1.03, 0.01, 0.01, 0.98 }));
  specimen.Redirect(TurnBy<2>(30) * FromRows<2>({ 1.0, 0.6, 0.0, 0.8 }));
  auto filter = CreateTracker(specimen);
  filter->ComputeStrainsOn();
  ExpectFound(filter, specimen);
  const PictureTracker::StrainType strain = DataOf(filter->GetStrains(), 4);
  EXPECT_NEAR(strain(0, 0), 0.03, 2e-4);
  EXPECT_NEAR(strain(1, 1), -0.02, 2e-4);
  EXPECT_NEAR(strain(0, 1), 0.01, 2e-4);
}

TEST_P(VoxTracking, AMinimumScoreOfZeroIsNotTheDefault)
{
  const auto noisy = MakeNoise<Picture>(ShiftedPicture().moving->GetBufferedRegion());
  noisy->CopyInformation(ShiftedPicture().moving);
  for (const auto & index : Indices(noisy->GetBufferedRegion()))
  {
    noisy->SetPixel(
      index, ShiftedPicture().moving->GetPixel(index) + static_cast<float>(500 / NoiseLimit) * noisy->GetPixel(index));
  }
  auto filter = CreateTracker(ShiftedPicture());
  filter->SetMovingImage(noisy);
  filter->SetMethod(VoxTrackingMethodEnum::Quadratic);
  EXPECT_EQ(filter->GetMinimumScore(), 0.7);
  filter->Update();
  EXPECT_EQ(DataOf(filter->GetStatuses(), 4), VoxPointStatusEnum::Weak);
  filter->SetMinimumScore(0);
  EXPECT_EQ(filter->GetMinimumScore(), 0);
  filter->Update();
  EXPECT_EQ(DataOf(filter->GetStatuses(), 4), VoxPointStatusEnum::Ok);
}

TEST_P(VoxTracking, AJumpBeyondAGivenSearchNeedsPassesOrAGuess)
{
  const Specimen<2> & specimen = JumpedPicture();
  auto                filter = CreateTracker(specimen);
  ExpectFound(filter, specimen);
  filter->SetSearchRadius(15);
  filter->Update();
  EXPECT_EQ(filter->GetNumberOfFailedPoints(), 9U);
  filter->SetNumberOfPasses(3);
  ExpectFound(filter, specimen);

  auto guided = CreateTracker(specimen);
  guided->SetInitialDisplacements(filter->GetDisplacements());
  guided->SetSearchRadius(2);
  ExpectFound(guided, specimen);
}

TEST_P(VoxTracking, RadiiMayBePhysical)
{
  auto inPixels = CreateTracker(ShiftedPicture());
  inPixels->SetBlockRadius(Size<2>{ { 16, 10 } });
  inPixels->SetSearchRadius(Size<2>{ { 8, 5 } });
  auto physical = CreateTracker(ShiftedPicture());
  physical->UseImageSpacingOn();
  physical->SetBlockRadius(8);
  physical->SetSearchRadius(4);
  ExpectFound(inPixels, ShiftedPicture());
  ExpectFound(physical, ShiftedPicture());
  EXPECT_EQ(DataOf(physical->GetScores(), 4), DataOf(inPixels->GetScores(), 4));

  // The shift is 3.2 pixels along the second axis.
  physical->SetSearchRadius(2.4);
  physical->Update();
  EXPECT_EQ(DataOf(physical->GetStatuses(), 4), VoxPointStatusEnum::EdgeOfSearch);
}

TEST_P(VoxTracking, MapsKeepTheirIdentifiersAndPixelTypesMayDiffer)
{
  using Counts = Image<unsigned short, 2>;
  using Features = PointSet<char, 2, DefaultDynamicMeshTraits<char, 2, 2, double>>;
  using Tracker = VoxPointTrackingFilter<Picture, Counts, Features>;
  const Specimen<2> & specimen = ShiftedPicture();

  // The same grid, counted from another index.
  auto counts = MakeConstant<Counts>(specimen.moving->GetBufferedRegion().GetSize(), 0);
  counts->SetOrigin(specimen.Place(0, 0));
  counts->SetSpacing(specimen.moving->GetSpacing());
  counts->SetDirection(specimen.moving->GetDirection());
  std::transform(specimen.moving->GetBufferPointer(),
                 specimen.moving->GetBufferPointer() + counts->GetBufferedRegion().GetNumberOfPixels(),
                 counts->GetBufferPointer(),
                 [](float value) { return static_cast<unsigned short>(20 * value); });

  auto features = Features::New();
  auto guesses = Tracker::DisplacementsType::New();
  for (const auto & [id, x] : std::map<IdentifierType, double>{ { 7, 80.0 }, { 1000000, 40.0 }, { 42, 61.3 } })
  {
    features->SetPoint(id, specimen.Place(x, 50));
    guesses->SetPointData(id, specimen.shift);
  }
  auto filter = Tracker::New();
  filter->SetFixedImage(specimen.fixed);
  filter->SetMovingImage(counts);
  filter->SetFeaturePoints(features);
  filter->SetInitialDisplacements(guesses);
  filter->SetSearchRadius(2);
  filter->SetBackend(GetParam());
  ExpectFound(filter, specimen);
  EXPECT_EQ(filter->GetScores()->GetPointData()->Size(), 3U);

  guesses->GetPointData()->DeleteIndex(42);
  guesses->Modified();
  EXPECT_TRUE(FailsWith(filter, "InitialDisplacements has no data for point 42"));
}

TEST_P(VoxTracking, AFailedPointHasItsStatusAndNoDisplacement)
{
  const Specimen<2> & specimen = ShiftedPicture();
  auto                points = PictureTracker::FeaturePointsType::New();
  points->SetPoint(0, specimen.Place(55, 55));
  points->SetPoint(1, specimen.Place(-40, 55));
  points->SetPoint(2, specimen.Place(NAN, 55));
  points->SetPoint(3, specimen.Place(100, 20));
  auto filter = CreateOn<PictureTracker>(specimen);
  filter->SetFeaturePoints(points);
  filter->SetSearchRadius(5);
  filter->ComputeStrainsOn();

  const auto expectFirstIs = [&](VoxPointStatusEnum first) {
    filter->Update();
    const std::vector expected{
      first, VoxPointStatusEnum::Outside, VoxPointStatusEnum::NonFinite, VoxPointStatusEnum::Ok
    };
    EXPECT_EQ(filter->GetStatuses()->GetPointData()->CastToSTLConstContainer(), expected);
    EXPECT_EQ(filter->GetNumberOfFailedPoints(), 3U);
    for (IdentifierType id = 0; id < 4; ++id)
    {
      EXPECT_EQ(std::isnan(DataOf(filter->GetDisplacements(), id)[0]), id < 3);
      EXPECT_EQ(std::isnan(DataOf(filter->GetDisplacements(), id)[1]), id < 3);
      EXPECT_TRUE(std::isnan(DataOf(filter->GetStrains(), id)(0, 1)));
    }
  };
  filter->SetFixedImage(WithPatch(specimen.fixed, 7));
  expectFirstIs(VoxPointStatusEnum::Flat);
  filter->SetFixedImage(specimen.fixed);
  filter->SetMovingImage(WithPatch(specimen.moving, NAN));
  expectFirstIs(VoxPointStatusEnum::NonFinite);
  filter->SetMovingImage(WithPatch(specimen.moving, 1000));
  expectFirstIs(VoxPointStatusEnum::Weak);

  filter->SetMinimumScore(1);
  filter->Update();
  EXPECT_EQ(DataOf(filter->GetStatuses(), 3), VoxPointStatusEnum::Weak);
}

TEST_P(VoxTracking, ASingleTiltedSliceIsTrackedInItsPlane)
{
  const auto inPlane =
    Specimen<3>::MakeGrid({ { 1, 1, 1 } })->GetDirection() * Vector<double, 3>(std::array{ 1.3, -0.7, 0.0 }.data());
  const Specimen<3> specimen({ { 90, 80, 1 } }, inPlane);
  auto              points = VolumeTracker::FeaturePointsType::New();
  points->SetPoint(0, specimen.Place(45, 40));
  auto filter = CreateOn<VolumeTracker>(specimen);
  filter->SetFeaturePoints(points);
  ExpectFound(filter, specimen);

  points->SetPoint(0, specimen.Place(45, 40, 1));
  points->Modified();
  filter->Update();
  EXPECT_EQ(DataOf(filter->GetStatuses(), 0), VoxPointStatusEnum::Outside);

  const auto field = Updated(CreateOn<VoxDisplacementFieldImageFilter<Volume>>(specimen));
  EXPECT_LT((field->GetPixel(field->TransformPhysicalPointToIndex(specimen.Place(45, 40))) - inPlane).GetNorm(),
            TrackingTolerance);
}
} // namespace
} // namespace itk::VoxTest
