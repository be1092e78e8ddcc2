#include "itkDisplacementFieldTransform.h"
#include "itkResampleImageFilter.h"
#include "itkVoxDisplacementFieldImageFilter.h"
#include "itkVoxPointTrackingFilter.h"
#include "itkVoxTestSupport.h"

#include <map>
#include <sstream>

namespace itk::VoxTest
{
namespace
{
using Picture = Image<float, 2>;
using PictureTracker = VoxPointTrackingFilter<Picture>;
using VolumeTracker = VoxPointTrackingFilter<Volume>;
using PictureFieldFilter = VoxDisplacementFieldImageFilter<Picture>;
using Vector2 = Vector<double, 2>;

/** A hundredth of the smallest spacing. */
constexpr double TrackingTolerance = 0.005;

template <unsigned int VDimension>
Matrix<double, VDimension, VDimension>
FromRows(const double (&values)[VDimension * VDimension])
{
  return Matrix<double, VDimension, VDimension>(vnl_matrix_fixed<double, VDimension, VDimension>(values));
}

/** In the plane of the first two axes, unless others are given. */
template <unsigned int VDimension>
Matrix<double, VDimension, VDimension>
TurnBy(double degrees, unsigned int from = 0, unsigned int to = 1)
{
  Matrix<double, VDimension, VDimension> turn;
  turn.SetIdentity();
  turn(from, from) = turn(to, to) = std::cos(degrees * Math::pi_over_180);
  turn(to, from) = std::sin(degrees * Math::pi_over_180);
  turn(from, to) = -turn(to, from);
  return turn;
}

/** Speckle before and after an affine motion about its middle, on a grid that is offset, uneven and turned. */
template <unsigned int VDimension>
struct Specimen
{
  using ImageType = Image<float, VDimension>;
  using PointType = Point<double, VDimension>;
  using VectorType = Vector<double, VDimension>;
  using MatrixType = Matrix<double, VDimension, VDimension>;
  using PointSetType = PointSet<double, VDimension>;

  Specimen(const Size<VDimension> & size,
           const VectorType &       itsShift,
           const MatrixType &       itsGradient = TurnBy<VDimension>(0))
    : shift(itsShift)
    , gradient(itsGradient)
    , fixed(MakeGrid(size))
    , moving(MakeGrid(size))
  {
    middle = this->PlaceOf([&](unsigned int axis) { return static_cast<double>(size[axis]) / 2; });
    Paint(*fixed, [](const PointType & point) { return point; });
    const MatrixType inverse(gradient.GetInverse());
    Paint(*moving, [&](const PointType & point) { return middle + inverse * (point - middle - shift); });
  }

  static typename ImageType::Pointer
  MakeGrid(const Size<VDimension> & size)
  {
    Index<VDimension> start;
    start.SetIndex(std::array<IndexValueType, 3>{ -7, 30, 4 }.data());
    auto image = MakeConstant<ImageType>({ start, size }, 0);
    image->SetSpacing(std::array{ 0.5, 0.8, 1.1 }.data());
    image->SetOrigin(std::array{ -12.5, 70.0, 100.25 }.data());
    image->SetDirection(TurnBy<VDimension>(30) * TurnBy<VDimension>(VDimension == 3 ? 50 : 0, 0, VDimension - 1));
    return image;
  }

  /** A sum of waves 6 to 100 pixels long, which is known exactly between the pixels too. */
  template <typename TSourceOf>
  static void
  Paint(ImageType & image, TSourceOf sourceOf)
  {
    std::mt19937 generator(1);
    const auto   random = [&] { return static_cast<double>(generator()) * 0x1p-32; };
    double       waves[48][4]{};
    for (auto & wave : waves)
    {
      std::generate_n(wave, VDimension, [&] { return random() - 0.5; });
      const double scale = (0.06 + random()) / std::hypot(wave[0], wave[1], wave[2]);
      std::transform(wave, wave + 3, wave, [&](double part) { return part * scale; });
      wave[3] = Math::twopi * random();
    }
    for (const auto & index : Indices(image.GetBufferedRegion()))
    {
      const auto source = image.template TransformPhysicalPointToContinuousIndex<double>(
        sourceOf(image.template TransformIndexToPhysicalPoint<double>(index)));
      const double x = source[0], y = source[1], z = source[VDimension - 1];
      double       sum = 0;
      for (const auto & wave : waves)
      {
        sum += std::cos(wave[0] * x + wave[1] * y + wave[2] * z + wave[3]);
      }
      image.SetPixel(index, static_cast<float>(1000 + 20 * sum));
    }
  }

  /** The point that is pixelsAlong(axis) from the first pixel. */
  template <typename TPixelsAlong>
  PointType
  PlaceOf(TPixelsAlong pixelsAlong) const
  {
    ContinuousIndex<double, VDimension> index(fixed->GetBufferedRegion().GetIndex());
    for (unsigned int axis = 0; axis < VDimension; ++axis)
    {
      index[axis] += pixelsAlong(axis);
    }
    return fixed->template TransformContinuousIndexToPhysicalPoint<double>(index);
  }

  PointType
  Place(double x, double y, double z = 0) const
  {
    return this->PlaceOf([&](unsigned int axis) { return std::array{ x, y, z }[axis]; });
  }

  /** Three points along each axis, round the middle and between pixels. */
  typename PointSetType::Pointer
  MakePoints(double pixelsApart) const
  {
    const auto size = fixed->GetBufferedRegion().GetSize();
    auto       points = PointSetType::New();
    for (const auto & step : Indices(ImageRegion<VDimension>(Size<VDimension>::Filled(3))))
    {
      points->SetPoint(points->GetNumberOfPoints(), this->PlaceOf([&](unsigned int axis) {
        return static_cast<double>(size[axis] - 1) / 2 + static_cast<double>(step[axis] - 1) * pixelsApart - 0.2;
      }));
    }
    return points;
  }

  VectorType
  DisplacementAt(const PointType & point) const
  {
    return middle + gradient * (point - middle) + shift - point;
  }

  VectorType                  shift;
  MatrixType                  gradient;
  typename ImageType::Pointer fixed, moving;
  PointType                   middle;
};

const Specimen<2> &
ShiftedPicture()
{
  static const Specimen<2> specimen({ { 121, 107 } }, Vector2(std::array{ 1.37, -2.21 }.data()));
  return specimen;
}

/** A stretch of 5 % along physical x, which is along neither of the image's axes. */
const Specimen<2> &
StretchedPicture()
{
  static const Specimen<2> specimen({ { 121, 107 } }, Vector2(0.3), FromRows<2>({ 1.05, 0.0, 0.0, 1.0 }));
  return specimen;
}

const Specimen<2> &
TurnedPicture()
{
  static const Specimen<2> specimen({ { 121, 107 } }, Vector2(-0.4), TurnBy<2>(5));
  return specimen;
}

/** 60 pixels along the image's first axis. */
const Specimen<2> &
JumpedPicture()
{
  static const Specimen<2> specimen({ { 340, 220 } }, TurnBy<2>(30) * Vector2(std::array{ 30.0, 0.3 }.data()));
  return specimen;
}

const Specimen<3> &
ShiftedVolume()
{
  static const Specimen<3> specimen({ { 45, 43, 41 } }, Vector<double, 3>(std::array{ 0.63, -0.91, 1.17 }.data()));
  return specimen;
}

/** A copy whose pixels from 35 to 74 on each axis have one value. */
Picture::Pointer
WithPatch(const Picture * source, float value)
{
  const Picture::RegionType & whole = source->GetBufferedRegion();
  auto                        copy = Specimen<2>::MakeGrid(whole.GetSize());
  std::copy_n(source->GetBufferPointer(), whole.GetNumberOfPixels(), copy->GetBufferPointer());
  for (const auto & index : Indices(Picture::RegionType(whole.GetIndex() + Size<2>::Filled(35), Size<2>::Filled(40))))
  {
    copy->SetPixel(index, value);
  }
  return copy;
}

template <typename TPointSet>
typename TPointSet::PixelType
DataOf(const TPointSet * output, IdentifierType id)
{
  return output->GetPointData()->CastToSTLConstContainer().at(id);
}

template <typename TFilter, unsigned int VDimension>
void
ExpectFound(const SmartPointer<TFilter> & filter,
            const Specimen<VDimension> &  specimen,
            double                        tolerance = TrackingTolerance)
{
  filter->Update();
  const auto & points = *filter->GetFeaturePoints()->GetPoints();
  ASSERT_EQ(filter->GetDisplacements()->GetNumberOfPoints(), points.Size());
  for (auto point = points.Begin(); point != points.End(); ++point)
  {
    const IdentifierType id = point.Index();
    ASSERT_EQ(DataOf(filter->GetStatuses(), id), VoxPointStatusEnum::Ok) << id;
    EXPECT_EQ(filter->GetDisplacements()->GetPoint(id), point.Value());
    EXPECT_LT((DataOf(filter->GetDisplacements(), id) - specimen.DisplacementAt(point.Value())).GetNorm(), tolerance)
      << id;
    EXPECT_GT(DataOf(filter->GetScores(), id), 0.9) << id;
  }
}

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

void
CountEvents(Object & object, const EventObject & event, int & count)
{
  object.AddObserver(event, [&count](const EventObject &) { ++count; });
}

class VoxTracking : public OnEachBackend
{
protected:
  template <typename TFilter, unsigned int VDimension>
  static typename TFilter::Pointer
  CreateOn(const Specimen<VDimension> & specimen)
  {
    auto filter = TFilter::New();
    filter->SetFixedImage(specimen.fixed);
    filter->SetMovingImage(specimen.moving);
    filter->SetBackend(GetParam());
    return filter;
  }

  template <unsigned int VDimension>
  static auto
  CreateTracker(const Specimen<VDimension> & specimen, double pixelsApart = 20)
  {
    auto filter = CreateOn<VoxPointTrackingFilter<Image<float, VDimension>>>(specimen);
    filter->SetFeaturePoints(specimen.MakePoints(pixelsApart));
    return filter;
  }
};

INSTANTIATE_TEST_SUITE_P(, VoxTracking, BothBackends, testing::PrintToStringParamName());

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

TEST_P(VoxTracking, AJumpNeedsPassesOrAGuess)
{
  const Specimen<2> & specimen = JumpedPicture();
  auto                filter = CreateTracker(specimen);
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
  CountEvents(*filter, ProgressEvent(), reports);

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
    // Only tracking reports before the end.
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

TEST_P(VoxTracking, ThePipelineTracksWhenSomethingChanges)
{
  auto source = MakeStreamingSource(ShiftedVolume().moving);
  source->UpdateOutputInformation();
  source->GetOutput()->SetRequestedRegion(
    { ShiftedVolume().moving->GetBufferedRegion().GetIndex(), Size<3>::Filled(2) });
  source->Update();

  auto filter = CreateTracker(ShiftedVolume(), 5);
  filter->SetMovingImage(source->GetOutput());
  filter->SetNumberOfWorkUnits(1);
  int runs = 0;
  CountEvents(*filter, StartEvent(), runs);
  filter->GetScores()->Update();
  ExpectFound(filter, ShiftedVolume());
  filter->GetStatuses()->Update();
  EXPECT_EQ(runs, 1);
  EXPECT_LE(filter->GetReport().threads, 1);

  const VolumeTracker::DisplacementsType::Pointer kept = filter->GetDisplacements();
  kept->DisconnectPipeline();
  filter->SetInitialDisplacements(kept);
  ExpectFound(filter, ShiftedVolume());
  EXPECT_EQ(runs, 2);
  EXPECT_NE(filter->GetDisplacements(), kept);
  EXPECT_EQ(kept->GetNumberOfPoints(), 27U);
}

TEST_P(VoxTracking, AnObserverCanAbortOrThrow)
{
  auto tracker = CreateTracker(ShiftedPicture());
  auto fieldFilter = CreateOn<PictureFieldFilter>(ShiftedPicture());
  for (ProcessObject * filter : std::array<ProcessObject *, 2>{ tracker, fieldFilter })
  {
    auto tag = filter->AddObserver(ProgressEvent(), [&](const EventObject &) { filter->AbortGenerateDataOn(); });
    EXPECT_THROW(filter->Update(), ProcessAborted);
    filter->RemoveObserver(tag);
    tag = filter->AddObserver(ProgressEvent(), [](const EventObject &) { throw std::range_error("observer"); });
    EXPECT_THROW(filter->Update(), std::range_error);
    filter->RemoveObserver(tag);
  }
  EXPECT_EQ(tracker->GetBackendUsed(), VoxBackendEnum::Default);
  EXPECT_EQ(tracker->GetDisplacements()->GetNumberOfPoints(), 0U);

  ExpectFound(tracker, ShiftedPicture());
  ExpectWarpsBack<2>(Updated(fieldFilter), ShiftedPicture());
  EXPECT_EQ(tracker->GetProgress(), 1);
  EXPECT_EQ(fieldFilter->GetProgress(), 1);
}

TEST_P(VoxTracking, ImagesOnDifferentGridsAreRefused)
{
  const Size<2> size = ShiftedPicture().fixed->GetBufferedRegion().GetSize();
  const auto    expectRefused = [&](const Picture::Pointer & moving, const std::string & cause) {
    auto tracker = CreateTracker(ShiftedPicture());
    auto fieldFilter = CreateOn<PictureFieldFilter>(ShiftedPicture());
    tracker->SetMovingImage(moving);
    fieldFilter->SetMovingImage(moving);
    EXPECT_TRUE(FailsWith(tracker, cause));
    EXPECT_TRUE(FailsWith(fieldFilter, cause));
  };
  expectRefused(nullptr, "MovingImage is required");
  expectRefused(Specimen<2>::MakeGrid({ { 121, 106 } }), "size is [121, 107] in the fixed image and [121, 106] in");
  auto moving = Specimen<2>::MakeGrid(size);
  moving->SetRegions(size);
  expectRefused(moving, "first pixel's position");
  moving->SetDirection(TurnBy<2>(31));
  expectRefused(moving, "direction");
  moving->SetSpacing(0.5);
  expectRefused(moving, "spacing is [0.5, 0.8] in the fixed image and [0.5, 0.5] in");

  auto unallocated = Picture::New();
  unallocated->CopyInformation(ShiftedPicture().moving);
  unallocated->SetRegions(ShiftedPicture().moving->GetBufferedRegion());
  expectRefused(unallocated, "the moving image's buffer is not allocated");
}

TEST_P(VoxTracking, WrongSettingsAreNamed)
{
  const auto expectRefused = [](const std::function<void(PictureTracker &)> & change, const std::string & cause) {
    auto filter = CreateTracker(ShiftedPicture());
    change(*filter);
    EXPECT_TRUE(FailsWith(filter, cause));
    EXPECT_EQ(filter->GetDisplacements()->GetNumberOfPoints(), 0U);
  };
  expectRefused([](auto & filter) { filter.SetFeaturePoints(nullptr); }, "FeaturePoints is required");
  expectRefused([](auto & filter) { filter.SetFeaturePoints(PointSet<double, 2>::New()); }, "holds no points");
  expectRefused([](auto & filter) { filter.SetBlockRadius(128); }, "radius");
  expectRefused([](auto & filter) { filter.SetSearchRadius(-1); }, "search");
  expectRefused([](auto & filter) { filter.SetMinimumScore(1.5); }, "score");
  expectRefused([](auto & filter) { filter.SetNumberOfPasses(0); }, "NumberOfPasses must be from 1 to 12");
  expectRefused([](auto & filter) { filter.SetBackend(VoxBackendEnum::Stock); }, "no stock code");
  expectRefused(
    [](auto & filter) {
      filter.ComputeStrainsOn();
      filter.SetNumberOfStrainNeighbors(1001);
    },
    "neighbours");
  expectRefused(
    [](auto & filter) {
      auto skewed = Specimen<2>::MakeGrid({ { 121, 107 } });
      skewed->SetDirection(FromRows<2>({ 1.0, 0.6, 0.0, 0.8 }));
      filter.SetFixedImage(skewed);
      filter.SetMovingImage(skewed);
      filter.ComputeStrainsOn();
    },
    "strains need image axes at right angles");

  auto fieldFilter = CreateOn<PictureFieldFilter>(ShiftedPicture());
  fieldFilter->SetGridStep(-3);
  EXPECT_TRUE(FailsWith(fieldFilter, "step"));
}

TEST(VoxTracker, RefusesPixelsThatItCannotTrack)
{
  const auto expectRefused = [](const auto & moving, const std::string & cause) {
    try
    {
      VoxTracker::VerifyImages(*PictureTracker::New(),
                               VoxTracker::PlacedImage(*ShiftedVolume().fixed),
                               VoxTracker::PlacedImage(*moving),
                               0,
                               0);
      ADD_FAILURE() << "the images were accepted";
    }
    catch (const ExceptionObject & exception)
    {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, exception.GetDescription());
    }
  };
  expectRefused(Image<Vector<double, 3>, 3>::New(), "scalar pixels, but the moving image's have 3 components");
  expectRefused(Image<int64_t, 3>::New(), "pixels of type int64, so cast the moving image");
}

TEST(VoxTracker, TheContextChoosesTheBackend)
{
  auto options = VOX_INIT(vox_context_options);
  options.backend = VOX_BACKEND_CUDA;
  vox_context * context = nullptr;
  ASSERT_EQ(vox_context_create(&options, &context), VOX_OK);

  auto filter = PictureFieldFilter::New();
  filter->SetFixedImage(ShiftedPicture().fixed);
  filter->SetMovingImage(ShiftedPicture().moving);
  filter->SetContext(context);
  if (CudaIsUsable())
  {
    filter->Update();
    EXPECT_EQ(filter->GetBackendUsed(), VoxBackendEnum::CUDA);
  }
  else
  {
    ASSERT_EQ(vox_context_prepare(context, VOX_BACKEND_CUDA), VOX_ERROR_UNAVAILABLE);
    EXPECT_TRUE(FailsWith(filter, vox_last_error()));
  }
  filter->SetBackend(VoxBackendEnum::CPU);
  filter->Update();
  EXPECT_EQ(filter->GetBackendUsed(), VoxBackendEnum::CPU);
  vox_context_destroy(context);
}

TEST(VoxTracker, FiltersPrintTheirSettings)
{
  auto tracker = PictureTracker::New();
  tracker->SetMethod(VoxTrackingMethodEnum::Cpcorr);
  auto fieldFilter = PictureFieldFilter::New();
  fieldFilter->SetGridStep(12);
  std::ostringstream text;
  text << *tracker << *fieldFilter << VoxPointStatusEnum::EdgeOfSearch;
  for (const char * part : { "VoxPointTrackingFilter",
                             "Method: cpcorr",
                             "StrainForm: biot",
                             "VoxDisplacementFieldImageFilter",
                             "GridStep: [12, 12]",
                             "edge-of-search" })
  {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text.str());
  }
}
} // namespace
} // namespace itk::VoxTest
