// Images beyond scalar volumes: those that run as a batch, and those left to the stock code.

#include "itkAbsImageAdaptor.h"
#include "itkRGBPixel.h"
#include "itkVoxBoxMeanImageFilter.h"
#include "itkVoxGaussianImageFilter.h"
#include "itkVoxMeanImageFilter.h"
#include "itkVoxTestSupport.h"
#include "itksys/SystemTools.hxx"

#include <algorithm>
#include <cstdlib>

namespace itk::VoxTest
{
namespace
{
using Slice = Image<float, 2>;
using Series = Image<float, 4>;
using WideSlice = Image<int64_t, 2>;
using SeriesMean = VoxMeanImageFilter<Series, Series>;
using WideMean = VoxMeanImageFilter<WideSlice, WideSlice>;

const Slice::RegionType  SliceRegion{ { { -3, 2 } }, { { 19, 11 } } };
const Series::RegionType SeriesRegion{ { { 1, -2, 3, -4 } }, { { 7, 6, 5, 4 } } };

template <typename TFilter>
auto
StockResult(const SmartPointer<TFilter> & filter)
{
  const auto stock = TFilter::StockFilterType::New();
  stock->SetInput(filter->GetInput());
  stock->SetRadius(filter->GetRadius());
  return Updated(stock);
}

template <typename TValue>
vox_type
CoreType()
{
  return VoxImageBuffer(*Image<TValue, 1>::New()).Type;
}

TEST(VoxImageBuffer, MapsEveryScalarType)
{
  EXPECT_EQ(CoreType<uint8_t>(), VOX_UINT8);
  EXPECT_EQ(CoreType<int8_t>(), VOX_INT8);
  EXPECT_EQ(CoreType<uint16_t>(), VOX_UINT16);
  EXPECT_EQ(CoreType<int16_t>(), VOX_INT16);
  EXPECT_EQ(CoreType<uint32_t>(), VOX_UINT32);
  EXPECT_EQ(CoreType<int32_t>(), VOX_INT32);
  EXPECT_EQ(CoreType<float>(), VOX_FLOAT32);
  EXPECT_EQ(CoreType<double>(), VOX_FLOAT64);
  EXPECT_EQ(VoxImageBuffer(*Image<std::complex<float>, 1>::New()).Unsupported, "pixels of type complex");
}

/** Each run of the core reports its start, at a progress that its predecessor has already reported. */
template <typename TFilter>
int
CountRuns(const SmartPointer<TFilter> & filter)
{
  int        runs = 1;
  float      last = -1;
  const auto tag = filter->AddObserver(ProgressEvent(), [&](const EventObject &) {
    const float now = filter->GetProgress();
    runs += now == last && now > 0 && now < 1;
    last = now;
  });
  filter->Modified();
  filter->Update();
  filter->RemoveObserver(tag);
  return runs;
}

class VoxBatch : public OnEachBackend
{
protected:
  /** Fills three channels with noise, blurs a part, and holds each channel against that channel blurred alone. */
  template <typename TImage>
  static void
  ExpectChannelsAreFilteredAlone(TImage * image)
  {
    std::vector<Slice::Pointer> expected;
    for (unsigned int channel = 0; channel < 3; ++channel)
    {
      const auto noise = MakeNoise<Slice>(SliceRegion, channel);
      for (const auto & index : Indices(SliceRegion))
      {
        const auto value = static_cast<uint8_t>(noise->GetPixel(index));
        noise->SetPixel(index, value);
        image->GetPixel(index)[channel] = value;
      }
      expected.push_back(Updated(Create<VoxGaussianImageFilter<Slice>>(noise)));
    }

    const Slice::RegionType part{ { { 4, 2 } }, { { 12, 3 } } };
    const auto              filter = Create<VoxGaussianImageFilter<TImage>>(image);
    filter->GetOutput()->SetRequestedRegion(part);
    const auto output = Updated(filter);
    EXPECT_EQ(filter->GetBackendUsed(), GetParam());
    EXPECT_EQ(CountRuns(filter), 1);
    ASSERT_EQ(output->GetNumberOfComponentsPerPixel(), 3U);
    for (const auto & index : Indices(part))
    {
      for (unsigned int channel = 0; channel < 3; ++channel)
      {
        ASSERT_NEAR(output->GetPixel(index)[channel], expected[channel]->GetPixel(index), MeanTolerance) << index;
      }
    }
  }

  template <typename TPixel>
  static void
  ExpectChannelsAreFilteredAlone()
  {
    ExpectChannelsAreFilteredAlone(MakeConstant<Image<TPixel, 2>>(SliceRegion, TPixel()).GetPointer());
  }
};
INSTANTIATE_TEST_SUITE_P(, VoxBatch, BothBackends, testing::PrintToStringParamName());

TEST_P(VoxBatch, RgbPixels)
{
  ExpectChannelsAreFilteredAlone<RGBPixel<uint8_t>>();
}

TEST_P(VoxBatch, VectorPixels)
{
  ExpectChannelsAreFilteredAlone<Vector<double, 3>>();
}

TEST_P(VoxBatch, VectorImage)
{
  const auto image = VectorImage<short, 2>::New();
  image->SetRegions(SliceRegion);
  image->SetVectorLength(3);
  image->Allocate();
  ExpectChannelsAreFilteredAlone(image.GetPointer());
}

TEST_P(VoxBatch, TimePoints)
{
  const auto filter = Create<SeriesMean>(MakeNoise<Series>(SeriesRegion));
  filter->SetRadius(Series::SizeType{ { 1, 2, 1, 0 } });
  filter->GetOutput()->SetRequestedRegion({ { { 2, -2, 5, -3 } }, { { 3, 6, 2, 3 } } });
  std::vector<float> progress;
  filter->AddObserver(ProgressEvent(), [&](const EventObject &) { progress.push_back(filter->GetProgress()); });

  EXPECT_TRUE(Agrees(Updated(filter), StockResult(filter), MeanTolerance));
  EXPECT_EQ(filter->GetBackendUsed(), GetParam());
  // The GPU takes so small a batch in one step.
  ASSERT_GE(progress.size(), GetParam() == VoxBackendEnum::CUDA ? 2U : 3U);
  EXPECT_TRUE(std::is_sorted(progress.begin(), progress.end()));
  EXPECT_EQ(progress.back(), 1);
  EXPECT_EQ(CountRuns(filter), 1);
}

TEST_P(VoxBatch, FurtherAxesMergeWhereTheyAreWhole)
{
  using Study = Image<float, 5>;
  const Study::RegionType whole{ { { 1, -2, 3, -4, 2 } }, { { 7, 6, 5, 4, 3 } } };
  const auto              filter = Create<VoxMeanImageFilter<Study, Study>>(MakeNoise<Study>(whole));
  filter->SetRadius(Study::SizeType{ { 1, 2, 1, 0, 0 } });
  const auto expected = StockResult(filter);
  EXPECT_EQ(CountRuns(filter), 1);
  EXPECT_TRUE(Agrees(Updated(filter), expected, MeanTolerance));

  filter->GetOutput()->SetRequestedRegion({ { { 1, -2, 3, -3, 3 } }, { { 7, 6, 5, 3, 2 } } });
  EXPECT_EQ(CountRuns(filter), 2);
  EXPECT_TRUE(Agrees(Updated(filter), expected, MeanTolerance));
}

TEST_P(VoxBatch, TimePointsOfVectors)
{
  using VectorSeries = Image<Vector<float, 2>, 4>;
  const Series::Pointer channels[] = { MakeNoise<Series>(SeriesRegion, 1), MakeNoise<Series>(SeriesRegion, 2) };
  const auto            image = MakeConstant<VectorSeries>(SeriesRegion, {});
  for (const auto & index : Indices(SeriesRegion))
  {
    image->GetPixel(index)[0] = channels[0]->GetPixel(index);
    image->GetPixel(index)[1] = channels[1]->GetPixel(index);
  }
  const FixedArray<double, 4> sigma(std::array{ 1.0, 0.5, 2.0, 0.0 });
  const auto                  filter = Create<VoxGaussianImageFilter<VectorSeries>>(image);
  filter->SetSigma(sigma);
  EXPECT_EQ(CountRuns(filter), 4);
  for (unsigned int channel = 0; channel < 2; ++channel)
  {
    const auto alone = Create<VoxGaussianImageFilter<Series>>(channels[channel]);
    alone->SetSigma(sigma);
    const auto expected = Updated(alone);
    for (const auto & index : Indices(SeriesRegion))
    {
      ASSERT_NEAR(filter->GetOutput()->GetPixel(index)[channel], expected->GetPixel(index), MeanTolerance) << index;
    }
  }
}

template <typename TFilter>
void
ExpectStockCodeUnlessCuda(const SmartPointer<TFilter> & filter, const std::string & reason)
{
  filter->SetBackend(VoxBackendEnum::CUDA);
  EXPECT_TRUE(FailsWith(filter, reason));

  filter->SetBackend(VoxBackendEnum::CPU);
  EXPECT_TRUE(Agrees(Updated(filter), StockResult(filter)));
  EXPECT_EQ(filter->GetBackendUsed(), VoxBackendEnum::Stock);
  EXPECT_NE(filter->GetMethodUsed().find(reason), std::string::npos) << filter->GetMethodUsed();
}

TEST(VoxStockCode, RunsFor64BitIntegers)
{
  const auto filter = WideMean::New();
  filter->SetInput(MakeNoise<WideSlice>(SliceRegion));
  ExpectStockCodeUnlessCuda(filter, "int64");
}

TEST(VoxStockCode, RunsForAWindowAlongTheFourthAxis)
{
  const auto filter = SeriesMean::New();
  filter->SetInput(MakeNoise<Series>(SeriesRegion));
  ExpectStockCodeUnlessCuda(filter, "axis 3");
}

TEST(VoxStockCode, RunsForAnAdaptor)
{
  using Adaptor = AbsImageAdaptor<Slice, float>;
  const auto adaptor = Adaptor::New();
  adaptor->SetImage(MakeConstant<Slice>(SliceRegion, -3));
  const auto filter = VoxBoxMeanImageFilter<Adaptor, Slice>::New();
  filter->SetInput(adaptor);
  ExpectStockCodeUnlessCuda(filter, "AbsImageAdaptor");
}

TEST(VoxStockCode, RunsOnRequest)
{
  const auto filter = SeriesMean::New();
  filter->SetInput(MakeNoise<Series>(SeriesRegion));
  filter->SetRadius(Series::SizeType{ { 1, 1, 1, 0 } });
  filter->SetBackend(VoxBackendEnum::Stock);
  EXPECT_TRUE(Agrees(Updated(filter), StockResult(filter)));
  EXPECT_EQ(filter->GetBackendUsed(), VoxBackendEnum::Stock);
}

TEST(VoxStockCode, IsRefusedWhenTheEnvironmentAsksForCuda)
{
  // In a process of its own, so that the variable reaches no other test.
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  const auto refusesOnlyTheDefault = [] {
    itksys::SystemTools::PutEnv("VOXFILT_BACKEND=cuda");
    const auto filter = WideMean::New();
    filter->SetInput(MakeNoise<WideSlice>(SliceRegion));
    const bool refused = FailsWith(filter, "cuda");
    filter->SetBackend(VoxBackendEnum::Auto);
    filter->Update();
    return refused && filter->GetBackendUsed() == VoxBackendEnum::Stock;
  };
  EXPECT_EXIT(std::_Exit(refusesOnlyTheDefault() ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST(VoxStockCode, IsRefusedWhenTheContextAsksForCuda)
{
  auto options = VOX_INIT(vox_context_options);
  options.backend = VOX_BACKEND_CUDA;
  vox_context * context = nullptr;
  ASSERT_EQ(vox_context_create(&options, &context), VOX_OK);

  const auto filter = WideMean::New();
  filter->SetInput(MakeNoise<WideSlice>(SliceRegion));
  filter->SetContext(context);
  EXPECT_TRUE(FailsWith(filter, "The back end is cuda"));
  filter->SetBackend(VoxBackendEnum::Auto);
  EXPECT_TRUE(Agrees(Updated(filter), StockResult(filter)));
  EXPECT_EQ(filter->GetBackendUsed(), VoxBackendEnum::Stock);
  vox_context_destroy(context);
}

TEST(VoxStockCode, IsMissingFromTheNewFilters)
{
  const auto filter = VoxGaussianImageFilter<Slice, WideSlice>::New();
  filter->SetInput(MakeNoise<Slice>(SliceRegion));
  EXPECT_TRUE(FailsWith(filter, "does not write pixels of type int64"));
}
} // namespace
} // namespace itk::VoxTest
