// The values that the filters give, against their stock classes, the reference and known answers.

#include "itkVoxBoxMeanImageFilter.h"
#include "itkVoxBoxSigmaImageFilter.h"
#include "itkVoxDiscreteGaussianImageFilter.h"
#include "itkVoxGaussianImageFilter.h"
#include "itkVoxLocalStatisticsImageFilter.h"
#include "itkVoxMeanImageFilter.h"
#include "itkVoxNoiseImageFilter.h"
#include "itkVoxTestSupport.h"
#include "reference.h"

#include <algorithm>
#include <limits>

namespace itk::VoxTest
{
namespace
{
using Line = Image<float, 1>;
using ShortSlice = Image<short, 2>;
using Mean = VoxMeanImageFilter<Volume, Volume>;
using Noise = VoxNoiseImageFilter<Volume, Volume>;
using BoxMean = VoxBoxMeanImageFilter<Volume>;
using BoxSigma = VoxBoxSigmaImageFilter<Volume>;
using Discrete = VoxDiscreteGaussianImageFilter<Volume>;
using Gaussian = VoxGaussianImageFilter<Volume>;
using Statistics = VoxLocalStatisticsImageFilter<Volume>;

template <typename TFilter>
using StockOf = typename TFilter::StockFilterType;

static_assert(std::is_same_v<StockOf<Mean>, MeanImageFilter<Volume, Volume>>);
static_assert(std::is_same_v<StockOf<Noise>, NoiseImageFilter<Volume, Volume>>);
static_assert(std::is_same_v<StockOf<BoxMean>, BoxMeanImageFilter<Volume>>);
static_assert(std::is_same_v<StockOf<BoxSigma>, BoxSigmaImageFilter<Volume>>);
static_assert(std::is_same_v<StockOf<Discrete>, DiscreteGaussianImageFilter<Volume>>);
static_assert(std::is_same_v<VoxRealImage<ShortSlice>, Image<float, 2>>);
static_assert(std::is_same_v<VoxRealImage<Image<double, 2>>, Image<double, 2>>);

constexpr double NaN = std::numeric_limits<double>::quiet_NaN();
constexpr auto   Boundaries = { VoxBoundaryEnum::Nearest, VoxBoundaryEnum::Constant, VoxBoundaryEnum::Reflect,
                                VoxBoundaryEnum::Mirror,  VoxBoundaryEnum::Wrap,     VoxBoundaryEnum::Crop };

FixedArray<double, 3>
PerAxis(double x, double y, double z)
{
  return FixedArray<double, 3>(std::array{ x, y, z });
}

/** `reference` maps a view of the input and a zero-based position to the right result. */
template <typename TReference>
testing::AssertionResult
MatchesReference(const Volume * input, const Volume * output, TReference reference)
{
  const auto &   region = input->GetBufferedRegion();
  const auto     extent = [&](unsigned int axis) { return static_cast<int64_t>(region.GetSize(axis)); };
  const vox_view view = vox_dense_view(input->GetBufferPointer(), VOX_FLOAT32, extent(0), extent(1), extent(2));
  for (const auto & index : Indices(region))
  {
    const auto       offset = index - region.GetIndex();
    const int64_t    at[3] = { offset[0], offset[1], offset[2] };
    const ref_result expected = reference(&view, at);
    if (!ref_accepts(expected, VOX_FLOAT32, output->GetPixel(index)))
    {
      return testing::AssertionFailure() << output->GetPixel(index) << " is not " << expected.value << " at " << index;
    }
  }
  return testing::AssertionSuccess();
}

class VoxResults : public OnEachBackend
{
protected:
  template <typename TFilter, typename TConfigure>
  testing::AssertionResult
  MatchesStock(TConfigure     configure,
               VoxBackendEnum backend = GetParam(),
               double         absolute = MeanTolerance,
               double         relative = 0) const
  {
    const auto filter = TFilter::New();
    const auto stock = StockOf<TFilter>::New();
    filter->SetBackend(backend == VoxBackendEnum::Stock ? VoxBackendEnum::Auto : backend);
    for (StockOf<TFilter> * each : { static_cast<StockOf<TFilter> *>(filter), stock.GetPointer() })
    {
      each->SetInput(m_Input);
      configure(*each);
    }
    WarningsOf(filter);
    EXPECT_EQ(filter->GetBackendUsed(), backend);
    return Agrees(Updated(filter), Updated(stock), absolute, relative);
  }

  testing::AssertionResult
  HasTaps(const Gaussian::Pointer & filter, const FixedArray<double, 3> & sigma, std::array<int64_t, 3> radius) const
  {
    std::array<std::vector<double>, 3> taps;
    auto                               parameters = VOX_INIT(vox_separable_params);
    for (unsigned int axis = 0; axis < 3; ++axis)
    {
      if (sigma[axis] > 0)
      {
        parameters.count[axis] = 2 * radius[axis] + 1;
        taps[axis].resize(static_cast<size_t>(parameters.count[axis]));
        ref_sampled_gaussian_taps(sigma[axis], radius[axis], taps[axis].data());
        parameters.taps[axis] = taps[axis].data();
      }
    }
    parameters.boundary = static_cast<vox_boundary>(filter->GetBoundary());
    parameters.value = filter->GetBoundaryValue();
    return MatchesReference(m_Input, Updated(filter), [&](const vox_view * view, const int64_t * at) {
      return ref_separable(view, &parameters, at);
    });
  }

  template <typename TFilter>
  static auto
  WithRadius(const Volume * input, SizeValueType radius)
  {
    const auto filter = Create<TFilter>(input);
    filter->SetRadius(Volume::SizeType::Filled(radius));
    return filter;
  }

  template <typename TFilter>
  static auto
  WithSigma(const typename TFilter::InputImageType * input, double sigma)
  {
    const auto filter = Create<TFilter>(input);
    filter->SetSigma(sigma);
    return filter;
  }

  const Volume::Pointer m_Input = MakeVolume();
};
INSTANTIATE_TEST_SUITE_P(, VoxResults, BothBackends, testing::PrintToStringParamName());

TEST_P(VoxResults, BoxFiltersMatchStock)
{
  for (const Volume::SizeType radius : { Volume::SizeType{ { 1, 1, 1 } }, { { 3, 0, 2 } }, { { 0, 7, 1 } } })
  {
    SCOPED_TRACE(radius);
    const auto setRadius = [&](auto & filter) { filter.SetRadius(radius); };
    EXPECT_TRUE(MatchesStock<Mean>(setRadius));
    EXPECT_TRUE(MatchesStock<BoxMean>(setRadius));
    EXPECT_TRUE(MatchesStock<Noise>(setRadius, GetParam(), 1e-7 * NoiseLimit, 1e-5));
    EXPECT_TRUE(MatchesStock<BoxSigma>(setRadius, GetParam(), 1e-7 * NoiseLimit, 1e-5));
  }
}

TEST_P(VoxResults, DiscreteGaussianMatchesStockInEverySetting)
{
  using Stock = StockOf<Discrete>;
  const std::function<void(Stock &)> settings[] = {
    [](Stock &) {},
    [](Stock & filter) { filter.SetVariance(0.0); },
    [](Stock & filter) { filter.SetVariance(PerAxis(0.01, 0, 9)); },
    [](Stock & filter) { filter.SetUseImageSpacing(false); },
    [](Stock & filter) { filter.SetVariance(PerAxis(1, 25, 1)); },
    [](Stock & filter) { filter.SetMaximumError(PerAxis(0.2, 1e-4, 0.9)); },
    [](Stock & filter) { filter.SetMaximumKernelWidth(0); },
    [](Stock & filter) { filter.SetMaximumKernelWidth(3); },
    [](Stock & filter) { filter.SetMaximumKernelWidth(std::numeric_limits<int>::max()); },
    [](Stock & filter) { filter.SetFilterDimensionality(0); },
    [](Stock & filter) { filter.SetFilterDimensionality(1); },
    [](Stock & filter) { filter.SetFilterDimensionality(2); },
    [](Stock & filter) { filter.SetFilterDimensionality(9); },
  };
  for (const auto & setting : settings)
  {
    EXPECT_TRUE(MatchesStock<Discrete>([&](Stock & filter) {
      filter.SetVariance(2.0);
      setting(filter);
    }))
      << "setting " << &setting - settings;
  }
}

TEST_P(VoxResults, DiscreteGaussianTakesOverOnlyBoundaryConditionsThatItEquals)
{
  struct Derived : PeriodicBoundaryCondition<Volume>
  {};
  Derived                           derived;
  PeriodicBoundaryCondition<Volume> periodic;
  ConstantBoundaryCondition<Volume> zero;
  ConstantBoundaryCondition<Volume> fifty;
  fifty.SetConstant(50);

  using Condition = ImageBoundaryCondition<Volume>;
  const auto matches = [this](Condition & input, Condition & real, unsigned int axes, VoxBackendEnum backend) {
    return MatchesStock<Discrete>(
      [&](auto & filter) {
        filter.SetVariance(1.0);
        filter.SetFilterDimensionality(axes);
        filter.SetInputBoundaryCondition(&input);
        filter.SetRealBoundaryCondition(&real);
      },
      backend);
  };
  EXPECT_TRUE(matches(periodic, periodic, 3, GetParam()));
  EXPECT_TRUE(matches(fifty, fifty, 3, GetParam()));
  EXPECT_TRUE(matches(fifty, periodic, 1, GetParam()));
  EXPECT_TRUE(matches(fifty, periodic, 2, VoxBackendEnum::Stock));
  EXPECT_TRUE(matches(fifty, zero, 3, VoxBackendEnum::Stock));
  EXPECT_TRUE(matches(derived, derived, 3, VoxBackendEnum::Stock));
}

TEST_P(VoxResults, DiscreteGaussianWarnsWhenItsKernelIsCutShort)
{
  EXPECT_EQ(WarningsOf(WithSigma<Discrete>(m_Input, 2)), "");
  const std::string warnings = WarningsOf(WithSigma<Discrete>(m_Input, 20));
  EXPECT_NE(warnings.find(vox_warning_text(VOX_WARNING_KERNEL_CAPPED)), std::string::npos) << warnings;
}

TEST_P(VoxResults, GaussianMatchesTheReference)
{
  const auto filter = WithSigma<Gaussian>(m_Input, 0.5);
  EXPECT_EQ(filter->GetSigma(), 0.5);
  EXPECT_TRUE(HasTaps(filter, PerAxis(1, 0.5, 0.25), { 4, 2, 1 }));

  filter->UseImageSpacingOff();
  filter->SetSigma(PerAxis(1.5, 0, 1));
  filter->SetTruncate(2);
  EXPECT_TRUE(HasTaps(filter, PerAxis(1.5, 0, 1), { 3, 0, 2 }));

  filter->SetKernelRadius(Volume::SizeType{ { 1, 0, 5 } });
  filter->SetBoundaryValue(-30);
  for (const auto boundary : Boundaries)
  {
    filter->SetBoundary(boundary);
    EXPECT_TRUE(boundary == VoxBoundaryEnum::Crop || HasTaps(filter, PerAxis(1.5, 0, 1), { 1, 0, 5 })) << boundary;
  }

  // At the first pixel, Crop leaves the centre and one more tap.
  const auto cropped = WithSigma<Gaussian>(MakeFrom({ { 3, 1, 1 } }, { 0, 100, 7 }), 1);
  cropped->SetKernelRadius(1);
  cropped->SetBoundary(VoxBoundaryEnum::Crop);
  EXPECT_NEAR(Updated(cropped)->GetPixel({}), 100 / (1 + std::exp(0.5)), MeanTolerance);

  filter->SetBoundary(VoxBoundaryEnum::Nearest);
  filter->UseKernelRadiusOff();
  EXPECT_TRUE(HasTaps(filter, PerAxis(1.5, 0, 1), { 3, 0, 2 }));
}

TEST_P(VoxResults, LocalStatisticsMatchTheReference)
{
  const auto filter = Create<Statistics>(m_Input);
  filter->SetRadius(0.9);
  filter->UseImageSpacingOn();
  auto parameters = VOX_INIT(vox_stats_params);
  parameters.radius = { { 2, 1, 0 }, VOX_UNITS_VOXELS };
  parameters.value = 40;
  filter->SetBoundaryValue(parameters.value);

  for (const auto boundary : Boundaries)
  {
    for (const unsigned int ddof : { 0U, 1U })
    {
      filter->SetBoundary(boundary);
      filter->SetDeltaDegreesOfFreedom(ddof);
      filter->Update();
      parameters.boundary = static_cast<vox_boundary>(boundary);
      parameters.std_form = ddof == 0 ? VOX_STD_POPULATION : VOX_STD_SAMPLE;
      for (const bool sigma : { false, true })
      {
        const Volume * output = sigma ? filter->GetSigmaOutput() : filter->GetMeanOutput();
        EXPECT_TRUE(MatchesReference(m_Input,
                                     output,
                                     [&](const vox_view * view, const int64_t * at) {
                                       ref_result results[2];
                                       ref_stats(view, &parameters, at, &results[0], &results[1]);
                                       return results[sigma];
                                     }))
          << boundary << ", ddof " << ddof;
      }
    }
  }
}

TEST_P(VoxResults, DeviationIsZeroOnAConstantImageAndForOneSample)
{
  const auto region = m_Input->GetBufferedRegion();
  const auto zero = MakeConstant<Volume>(region, 0);
  const auto constant = MakeConstant<Volume>(region, 1000.1F);
  EXPECT_TRUE(Agrees(Updated(WithRadius<Noise>(constant, 2)), zero));
  EXPECT_TRUE(Agrees(Updated(WithRadius<BoxSigma>(constant, 2)), zero));
  EXPECT_TRUE(Agrees(Updated(WithRadius<Noise>(m_Input, 0)), zero));
  EXPECT_TRUE(Agrees(Updated(WithRadius<BoxSigma>(m_Input, 0)), zero));
}

TEST_P(VoxResults, DeviationSeesASmallStepOnABrightImage)
{
  const Volume::IndexType centre{ { 4, 4, 0 } };
  const auto              image = MakeConstant<Volume>(Volume::SizeType{ { 9, 9, 1 } }, 30000);
  image->SetPixel(centre, 30001);
  const auto filter = Create<Noise>(image);
  filter->SetRadius(Volume::SizeType{ { 1, 1, 0 } });
  EXPECT_NEAR(Updated(filter)->GetPixel(centre), 1.0 / 3, 5e-5);
  EXPECT_NEAR(Updated(WithRadius<BoxSigma>(image, 1))->GetPixel(centre), 1.0 / 3, 5e-5);
}

TEST_P(VoxResults, AnOutlierTouchesOnlyTheWindowsThatHoldIt)
{
  for (const double outlier : { NaN, 1e30 })
  {
    const auto image = MakeConstant<Volume>(Volume::SizeType{ { 32, 32, 1 } }, 1);
    image->SetPixel({ { 10, 12, 0 } }, static_cast<float>(outlier));
    for (const auto & output : { Updated(WithRadius<Mean>(image, 1)), Updated(WithRadius<BoxMean>(image, 1)) })
    {
      const float * pixels = output->GetBufferPointer();
      EXPECT_EQ(std::count_if(pixels, pixels + 1024, [](float pixel) { return !(std::abs(pixel - 1) <= 2e-6); }), 9);
    }
  }
}

TEST_P(VoxResults, AWideGaussianHasTheSigmaAskedFor)
{
  const auto impulse = MakeConstant<Line>({ { { -400 } }, { { 801 } } }, 0);
  impulse->SetPixel({ { 0 } }, 1);
  const auto response = Updated(WithSigma<VoxGaussianImageFilter<Line>>(impulse, 20));
  double     variance = 0;
  for (const auto & index : Indices(response->GetBufferedRegion()))
  {
    variance += response->GetPixel(index) * static_cast<double>(index[0] * index[0]);
  }
  // Cutting the bell at 4 sigma takes 0.05 % off its width.
  EXPECT_NEAR(std::sqrt(variance), 20, 0.02);
}

TEST_P(VoxResults, GaussiansKeepAConstantIntegerImage)
{
  const auto image = MakeConstant<ShortSlice>(ShortSlice::SizeType{ { 8, 8 } }, 100);
  for (const double sigma : { 1.5, 30.0 })
  {
    const auto discrete = WithSigma<VoxDiscreteGaussianImageFilter<ShortSlice>>(image, sigma);
    WarningsOf(discrete);
    EXPECT_TRUE(Agrees(Updated(discrete), image));
    EXPECT_TRUE(Agrees(Updated(WithSigma<VoxGaussianImageFilter<ShortSlice, ShortSlice>>(image, sigma)), image));
  }
}

TEST_P(VoxResults, GaussianTakesAStackOfThreeSlices)
{
  m_Input->Graft(MakeNoise<Volume>(Volume::SizeType{ { 8, 8, 3 } }).GetPointer());
  const auto filter = WithSigma<Gaussian>(m_Input, 1);
  EXPECT_TRUE(HasTaps(filter, PerAxis(1, 1, 1), { 4, 4, 4 }));
  filter->SetSigma(PerAxis(1, 1, 0));
  EXPECT_TRUE(HasTaps(filter, PerAxis(1, 1, 0), { 4, 4, 0 }));
}

TEST_P(VoxResults, IntegersAreRoundedAndSaturated)
{
  const std::array<float, 6> values{ 1.75F, -1.75F, 0.25F, 1e6F, -1e6F, static_cast<float>(NaN) };
  const auto                 image = MakeConstant<Line>(Line::SizeType{ { values.size() } }, 0);
  std::copy(values.begin(), values.end(), image->GetBufferPointer());
  const auto filter = WithSigma<VoxGaussianImageFilter<Line, Image<short, 1>>>(image, 0);
  EXPECT_NE(WarningsOf(filter).find(vox_warning_text(VOX_WARNING_NAN_TO_ZERO)), std::string::npos);
  const short * pixels = filter->GetOutput()->GetBufferPointer();
  EXPECT_EQ(std::vector(pixels, pixels + values.size()), (std::vector<short>{ 2, -2, 0, 32767, -32768, 0 }));
}

TEST_P(VoxResults, BadParametersAreNamed)
{
  EXPECT_TRUE(FailsWith(WithRadius<Mean>(m_Input, static_cast<SizeValueType>(-1)), "radius"));

  const auto statistics = Create<Statistics>(m_Input);
  for (const double radius : { -1.0, 1.5, NaN })
  {
    statistics->SetRadius(radius);
    EXPECT_TRUE(FailsWith(statistics, "radius")) << radius;
  }
  statistics->SetRadius(1);
  statistics->SetDeltaDegreesOfFreedom(2);
  EXPECT_TRUE(FailsWith(statistics, "DeltaDegreesOfFreedom"));

  for (const double sigma : { -1.0, NaN, std::numeric_limits<double>::infinity() })
  {
    EXPECT_TRUE(FailsWith(WithSigma<Gaussian>(m_Input, sigma), "sigma")) << sigma;
  }
  const auto gaussian = Create<Gaussian>(m_Input);
  gaussian->SetTruncate(0);
  EXPECT_TRUE(FailsWith(gaussian, "Truncate"));

  const auto discrete = Create<Discrete>(m_Input);
  for (const double variance : { -1.0, NaN })
  {
    discrete->SetVariance(variance);
    EXPECT_TRUE(FailsWith(discrete, "Variance")) << variance;
  }
  discrete->SetVariance(1.0);
  discrete->SetMaximumError(0.0);
  EXPECT_TRUE(FailsWith(discrete, "MaximumError"));
}
} // namespace
} // namespace itk::VoxTest
