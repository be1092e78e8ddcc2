// Masks, NaNs that are left out, windows, and the filter of the whole rank family.

#include "itkFlatStructuringElement.h"
#include "itkVoxBoxMeanImageFilter.h"
#include "itkVoxBoxSigmaImageFilter.h"
#include "itkVoxChainImageFilter.h"
#include "itkVoxDiscreteGaussianImageFilter.h"
#include "itkVoxGaussianImageFilter.h"
#include "itkVoxLocalRankImageFilter.h"
#include "itkVoxLocalStatisticsImageFilter.h"
#include "itkVoxMeanImageFilter.h"
#include "itkVoxMedianImageFilter.h"
#include "itkVoxNoiseImageFilter.h"
#include "itkVoxTestSupport.h"

#include <numeric>

namespace itk::VoxTest::Masks
{
using Values = std::vector<double>;
using Statistic = std::function<double(const Values & sorted, double centre)>;
using Kernel = FlatStructuringElement<3>;
using LocalRank = VoxLocalRankImageFilter<Volume>;

constexpr Size<3> Radius{ { 2, 1, 1 } };

double
MeanOf(const Values & values, double)
{
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double
SigmaOf(const Values & values, double)
{
  const double mean = MeanOf(values, 0);
  double       squares = 0;
  for (const double value : values)
  {
    squares += (value - mean) * (value - mean);
  }
  return values.size() < 2 ? 0 : std::sqrt(squares / static_cast<double>(values.size() - 1));
}

Statistic
Percentile(size_t percent)
{
  return
    [=](const Values & sorted, double) { return sorted[std::min(sorted.size() * percent / 100, sorted.size() - 1)]; };
}

/** The statistic of the pixels that count, under the boundary Nearest or Crop. The others get `outside`, or stay. */
Volume::Pointer
Naive(const Volume *       image,
      const Volume *       mask,
      const Kernel &       window,
      const Statistic &    statistic,
      bool                 crops = false,
      std::optional<float> outside = {})
{
  const Volume::RegionType region = image->GetBufferedRegion();
  const auto               counts = [&](const Index<3> & at) { return !mask || mask->GetPixel(at) > 0; };
  auto                     result = MakeConstant<Volume>(region, 0);
  for (const auto & index : Indices(region))
  {
    Values values;
    for (unsigned int i = 0; i < window.Size(); ++i)
    {
      Index<3>   at = index + window.GetOffset(i);
      const bool isCropped = crops && !region.IsInside(at);
      for (unsigned int axis = 0; axis < 3; ++axis)
      {
        at[axis] = std::clamp(at[axis], region.GetIndex(axis), region.GetUpperIndex()[axis]);
      }
      if (window[i] && !isCropped && counts(at))
      {
        values.push_back(image->GetPixel(at));
      }
    }
    std::sort(values.begin(), values.end());
    const float centre = image->GetPixel(index);
    result->SetPixel(index, counts(index) ? static_cast<float>(statistic(values, centre)) : outside.value_or(centre));
  }
  return result;
}

/** It holds its centre, and is not its own mirror image. */
Kernel
Hook()
{
  Kernel hook = Kernel::Cross(Radius);
  hook[0] = true;
  hook[Offset<3>{ { 2, 0, 0 } }] = false;
  return hook;
}

class VoxMasks : public OnEachBackend
{
protected:
  VoxMasks()
  {
    m_Mask->CopyInformation(m_Input);
    for (const auto & index : Indices(m_Region))
    {
      m_Mask->SetPixel(index, std::floor(m_Mask->GetPixel(index) / 40) - 1);
    }
  }

  template <typename TFilter>
  void
  ExpectEachWindow(const Statistic & statistic, bool crops, std::optional<float> outside, double tolerance)
  {
    const auto filter = Create<TFilter>(m_Input);
    SCOPED_TRACE(filter->GetNameOfClass());
    filter->SetRadius(Radius);
    filter->SetMaskImage(m_Mask);
    EXPECT_TRUE(
      Agrees(Updated(filter), Naive(m_Input, m_Mask, Kernel::Box(Radius), statistic, crops, outside), tolerance));
    filter->SetWindow(VoxWindowEnum::Ball);
    filter->SetOutsideValue(-7);
    EXPECT_TRUE(Agrees(Updated(filter), Naive(m_Input, m_Mask, Kernel::Ball(Radius), statistic, crops, -7), tolerance));
    filter->SetFootprint(Hook());
    filter->SetMaskImage(nullptr);
    EXPECT_TRUE(Agrees(Updated(filter), Naive(m_Input, nullptr, Hook(), statistic, crops), tolerance));
  }

  /** Under the boundary Nearest, a masked blur is the blur of the pixels that count over that of their weights. */
  template <typename TFilter>
  void
  ExpectNormalisedBlur()
  {
    const auto blur = [&](const Volume * image) {
      const auto filter = Create<TFilter>(image);
      filter->SetSigma(1.0);
      return filter;
    };
    const auto weights = MakeVolume(), weighted = MakeVolume(), holed = MakeVolume();
    for (const auto & index : Indices(m_Region))
    {
      const bool counts = m_Mask->GetPixel(index) > 0;
      weights->SetPixel(index, counts);
      weighted->SetPixel(index, counts ? m_Input->GetPixel(index) : 0);
      holed->SetPixel(index, counts ? m_Input->GetPixel(index) : NAN);
    }
    const auto expected = Updated(blur(weighted)), sums = Updated(blur(weights));
    for (const auto & index : Indices(m_Region))
    {
      expected->GetPixel(index) /= sums->GetPixel(index);
    }

    const auto masked = blur(m_Input), omitting = blur(holed);
    masked->SetMaskImage(m_Mask);
    omitting->OmitNanOn();
    EXPECT_TRUE(std::isnan(Updated(omitting)->GetPixel(this->FindOutside())));
    for (const auto & filter : { masked, omitting })
    {
      filter->SetOutside(VoxOutsideEnum::Fill);
      EXPECT_TRUE(Agrees(Updated(filter), expected, 3 * MeanTolerance));
    }
    omitting->OmitNanOff();
    EXPECT_TRUE(std::isnan(Updated(omitting)->GetPixel(this->FindOutside())));
  }

  Index<3>
  FindOutside() const
  {
    const float * const pixels = m_Mask->GetBufferPointer();
    return m_Mask->ComputeIndex(std::find(pixels, pixels + m_Region.GetNumberOfPixels(), 0.0F) - pixels);
  }

  const Volume::Pointer    m_Input = MakeVolume();
  const Volume::RegionType m_Region = m_Input->GetBufferedRegion();
  const Volume::Pointer    m_Mask = MakeNoise<Volume>(m_Region, 2);
};
INSTANTIATE_TEST_SUITE_P(, VoxMasks, BothBackends, testing::PrintToStringParamName());

TEST_P(VoxMasks, MeansCountOnlyTheMaskInEachWindow)
{
  ExpectEachWindow<VoxMeanImageFilter<Volume, Volume>>(MeanOf, false, {}, MeanTolerance);
  ExpectEachWindow<VoxBoxMeanImageFilter<Volume>>(MeanOf, true, {}, MeanTolerance);
  ExpectEachWindow<VoxLocalStatisticsImageFilter<Volume>>(MeanOf, false, {}, MeanTolerance);
}

TEST_P(VoxMasks, SigmasCountOnlyTheMaskInEachWindow)
{
  ExpectEachWindow<VoxNoiseImageFilter<Volume, Volume>>(SigmaOf, false, 0, 1e-5 * NoiseLimit);
  ExpectEachWindow<VoxBoxSigmaImageFilter<Volume>>(SigmaOf, true, 0, 1e-5 * NoiseLimit);
}

TEST_P(VoxMasks, MediansCountOnlyTheMaskInEachWindow)
{
  ExpectEachWindow<VoxMedianImageFilter<Volume>>(Percentile(50), false, {}, 0);
  ExpectEachWindow<LocalRank>(Percentile(50), false, {}, 0);
}

TEST_P(VoxMasks, GaussiansLeaveOutTheMaskAndNans)
{
  ExpectNormalisedBlur<VoxGaussianImageFilter<Volume>>();
  ExpectNormalisedBlur<VoxDiscreteGaussianImageFilter<Volume>>();
}

TEST_P(VoxMasks, LocalRankHasTheWholeFamily)
{
  const auto filter = Create<LocalRank>(m_Input);
  filter->SetMaskImage(m_Mask);
  filter->SetFootprint(Hook());
  filter->SetBoundary(VoxBoundaryEnum::Crop);
  filter->SetPercent(30);
  filter->SetThreshold(40);
  filter->SetSpecks(VoxSpecksEnum::Dark);
  const auto run = [&](VoxRankFilterEnum rankFilter) {
    filter->SetRankFilter(rankFilter);
    return Updated(filter);
  };
  const auto despeckle = [](const Values & sorted, double centre) {
    const double median = sorted[sorted.size() / 2];
    return median - centre > 40 ? median : centre;
  };
  Kernel mirrored = Hook();
  std::reverse(mirrored.Begin(), mirrored.End());
  const auto minima = Naive(m_Input, m_Mask, Hook(), Percentile(0), true);
  const auto maxima = Naive(m_Input, m_Mask, Hook(), Percentile(100), true);

  EXPECT_TRUE(Agrees(run(VoxRankFilterEnum::Percentile), Naive(m_Input, m_Mask, Hook(), Percentile(30), true)));
  EXPECT_TRUE(Agrees(run(VoxRankFilterEnum::Minimum), minima));
  EXPECT_TRUE(Agrees(run(VoxRankFilterEnum::Maximum), maxima));
  EXPECT_TRUE(Agrees(run(VoxRankFilterEnum::Opening), Naive(minima, m_Mask, mirrored, Percentile(100), true)));
  EXPECT_TRUE(Agrees(run(VoxRankFilterEnum::Closing), Naive(maxima, m_Mask, mirrored, Percentile(0), true)));
  EXPECT_TRUE(Agrees(run(VoxRankFilterEnum::Despeckle), Naive(m_Input, m_Mask, Hook(), despeckle, true)));
}

TEST_P(VoxMasks, LocalRankTakesAPhysicalRadiusAndAConstantBoundary)
{
  const auto filter = Create<LocalRank>(m_Input);
  filter->SetRankFilter(VoxRankFilterEnum::Maximum);
  filter->SetWindow(VoxWindowEnum::Ball);
  filter->UseImageSpacingOn();
  filter->SetRadius(1.1);
  EXPECT_TRUE(Agrees(Updated(filter), Naive(m_Input, nullptr, Kernel::Ball(Radius), Percentile(100))));
  filter->SetBoundary(VoxBoundaryEnum::Constant);
  filter->SetBoundaryValue(999);
  EXPECT_EQ(Updated(filter)->GetPixel(m_Region.GetIndex()), 999);
}

TEST_P(VoxMasks, TheMaskStreamsWithTheImageAloneAndInAChain)
{
  const auto source = MakeStreamingSource(m_Input), maskSource = MakeStreamingSource(m_Mask);
  const auto makeFilter = [&](size_t percent) {
    const auto filter = Create<LocalRank>(source->GetOutput());
    filter->SetRankFilter(VoxRankFilterEnum::Percentile);
    filter->SetPercent(static_cast<double>(percent));
    filter->SetFootprint(Hook());
    filter->SetMaskImage(maskSource->GetOutput());
    return filter;
  };
  const auto first = makeFilter(20), second = makeFilter(70);
  const auto once = Naive(m_Input, m_Mask, Hook(), Percentile(20));
  EXPECT_TRUE(Agrees(StreamInSevenPieces(first->GetOutput()), once));
  EXPECT_EQ(maskSource->GetOutput()->GetBufferedRegion().GetSize(2), 4U);

  const auto chain = Create<VoxChainImageFilter<Volume>>(source->GetOutput());
  chain->AddStep(first);
  chain->AddStep(second);
  EXPECT_TRUE(Agrees(StreamInSevenPieces(chain->GetOutput()), Naive(once, m_Mask, Hook(), Percentile(70))));
  EXPECT_EQ(maskSource->GetOutput()->GetBufferedRegion().GetSize(2), 5U);

  chain->UpdateLargestPossibleRegion();
  m_Mask->FillBuffer(1);
  m_Mask->Modified();
  EXPECT_TRUE(
    Agrees(Updated(chain), Naive(Naive(m_Input, nullptr, Hook(), Percentile(20)), nullptr, Hook(), Percentile(70))));
}

TEST_P(VoxMasks, AMaskMayBeOfBoolAndStartAtAnotherIndex)
{
  const auto mask = Image<bool, 3>::New();
  mask->CopyInformation(m_Input);
  mask->SetRegions(m_Region.GetSize());
  mask->SetOrigin(m_Input->TransformIndexToPhysicalPoint<double>(m_Region.GetIndex()));
  mask->Allocate();
  const float * const pixels = m_Mask->GetBufferPointer();
  std::transform(
    pixels, pixels + m_Region.GetNumberOfPixels(), mask->GetBufferPointer(), [](float v) { return v > 0; });
  const auto filter = Create<LocalRank>(m_Input);
  filter->SetFootprint(Hook());
  filter->SetMaskImage(mask);
  EXPECT_TRUE(Agrees(StreamInSevenPieces(filter->GetOutput()), Naive(m_Input, m_Mask, Hook(), Percentile(50))));
}

TEST_P(VoxMasks, AMaskServesEveryComponentAndTimePointOrHasItsOwn)
{
  using Series = VectorImage<float, 4>;
  const ImageRegion<4> region({ { 0, 0, 0, 5 } }, { { 9, 6, 5, 3 } });
  const Size<3>        size{ { 9, 6, 5 } };
  const size_t         count = size.CalculateProductOfElements();
  const auto           makeMask = [&](unsigned int time) {
    auto mask = MakeNoise<Volume>(size, 50 + time);
    std::for_each(mask->GetBufferPointer(), mask->GetBufferPointer() + count, [](float & v) { v -= 80; });
    return mask;
  };
  const auto masks = MakeConstant<Image<float, 4>>(region, 0);
  const auto single = MakeConstant<Image<float, 4>>(Size<4>{ { 9, 6, 5, 1 } }, 0);
  std::copy_n(makeMask(0)->GetBufferPointer(), count, single->GetBufferPointer());
  for (unsigned int time = 0; time < 3; ++time)
  {
    std::copy_n(makeMask(time)->GetBufferPointer(), count, masks->GetBufferPointer() + time * count);
  }

  for (const unsigned int components : { 1, 2 })
  {
    const auto series = Series::New();
    series->SetRegions(region);
    series->SetVectorLength(components);
    series->Allocate();
    const auto forEachPixel = [&](unsigned int item, const Volume * volume, const auto & visit) {
      for (size_t i = 0; i < count; ++i)
      {
        visit((item / components * count + i) * components + item % components, volume->GetBufferPointer()[i]);
      }
    };
    for (unsigned int item = 0; item < 3 * components; ++item)
    {
      forEachPixel(
        item, MakeNoise<Volume>(size, item), [&](size_t at, float v) { series->GetBufferPointer()[at] = v; });
    }
    for (const auto & mask : std::vector<DataObject::Pointer>{ makeMask(0), single, masks })
    {
      const auto filter = Create<VoxLocalRankImageFilter<Series>>(series);
      filter->SetRadius(Size<4>{ { 2, 1, 1, 0 } });
      filter->SetMaskImage(mask);
      // The first time point is not asked for.
      filter->GetOutput()->SetRequestedRegion({ { { 0, 0, 0, 6 } }, { { 9, 6, 5, 2 } } });
      const float * const got = Updated(filter)->GetBufferPointer();
      for (unsigned int item = components; item < 3 * components; ++item)
      {
        const auto ownMask = makeMask(mask.GetPointer() == masks.GetPointer() ? item / components : 0);
        forEachPixel(item,
                     Naive(MakeNoise<Volume>(size, item), ownMask, Kernel::Box(Radius), Percentile(50)),
                     [&](size_t at, float v) { ASSERT_EQ(got[at - count * components], v) << item; });
      }
    }
  }
}

TEST_P(VoxMasks, AnEmptyMaskGivesAWarning)
{
  const auto filter = Create<LocalRank>(m_Input);
  m_Mask->FillBuffer(0);
  filter->SetMaskImage(m_Mask);
  EXPECT_NE(WarningsOf(filter).find(vox_warning_text(VOX_WARNING_EMPTY_MASK)), std::string::npos);
  EXPECT_TRUE(Agrees(Updated(filter), m_Input));
}

TEST(VoxMaskErrors, NameTheirCause)
{
  const auto filter = LocalRank::New();
  filter->SetInput(MakeVolume());
  const auto failsWith = [&](const DataObject * mask, const std::string & cause) {
    filter->SetMaskImage(mask);
    return FailsWith(filter, cause);
  };
  const Volume::RegionType region = filter->GetInput()->GetBufferedRegion();
  EXPECT_TRUE(failsWith(MakeFrom({ { 2, 1, 1 } }, {}), "size is [23, 17, 21] in the image and [2, 1, 1] in the mask"));
  EXPECT_TRUE(failsWith(MakeConstant<Image<float, 2>>(Size<2>{ { 23, 17 } }, 1), "[23, 17] in the mask"));
  EXPECT_TRUE(failsWith(MakeConstant<Volume>(region, 1), "same physical space as its image, but the spacing"));
  EXPECT_TRUE(failsWith(Image<int64_t, 3>::New(), "a mask must be an Image"));

  filter->SetRankFilter(VoxRankFilterEnum::Percentile);
  filter->SetPercent(101);
  EXPECT_TRUE(failsWith(nullptr, "percent"));
  filter->SetPercent(100);
  filter->SetWindow(VoxWindowEnum::Footprint);
  EXPECT_TRUE(failsWith(nullptr, "footprint"));
}

TEST(VoxMaskErrors, TheStockCodeDoesNotStandIn)
{
  const auto filter = VoxMedianImageFilter<Volume>::New();
  filter->SetInput(MakeVolume());
  filter->SetBackend(VoxBackendEnum::Stock);
  filter->SetWindow(VoxWindowEnum::Ball);
  EXPECT_TRUE(FailsWith(filter, "the stock code does not support any window but a box"));
  filter->SetWindow(VoxWindowEnum::Box);
  filter->OmitNanOn();
  EXPECT_TRUE(FailsWith(filter, "the stock code does not support OmitNan"));
  filter->SetMaskImage(MakeVolume());
  EXPECT_TRUE(FailsWith(filter, "the stock code does not support a mask"));
}

TEST(VoxLocalRank, PrintsItsSettings)
{
  const auto filter = LocalRank::New();
  filter->SetRankFilter(VoxRankFilterEnum::Despeckle);
  filter->SetSpecks(VoxSpecksEnum::Dark);
  filter->SetFootprint(Hook());
  filter->SetOutsideValue(3);
  std::ostringstream text;
  filter->Print(text);
  for (const char * line : { "RankFilter: despeckle", "Specks: dark", "Window: footprint", "Outside: value" })
  {
    EXPECT_NE(text.str().find(line), std::string::npos) << line;
  }
}
} // namespace itk::VoxTest::Masks
