// What every filter owes the pipeline: regions, streaming, geometry, events and its choice of back end.

#include "itkPlatformMultiThreader.h"
#include "itkVoxBoxMeanImageFilter.h"
#include "itkVoxBoxSigmaImageFilter.h"
#include "itkVoxDiscreteGaussianImageFilter.h"
#include "itkVoxGaussianImageFilter.h"
#include "itkVoxLocalStatisticsImageFilter.h"
#include "itkVoxMeanImageFilter.h"
#include "itkVoxMedianImageFilter.h"
#include "itkVoxNoiseImageFilter.h"
#include "itkVoxTestSupport.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace itk::VoxTest
{
namespace
{
using Filter = ImageToImageFilter<Volume, Volume>;
using Mean = VoxMeanImageFilter<Volume, Volume>;
using Gaussian = VoxGaussianImageFilter<Volume>;
using Statistics = VoxLocalStatisticsImageFilter<Volume>;

const Volume::RegionType InnerRegion{ { { 0, 8, -33 } }, { { 9, 5, 4 } } };

/** Each Shape sets a window of this radius on MakeVolume's spacing, or a larger one. */
Volume::SizeType
Reach(SizeValueType scale = 1)
{
  return { { 3 * scale, 2 * scale, 2 * scale } };
}

template <typename TFilter>
void
Shape(TFilter & filter, SizeValueType scale)
{
  filter.SetRadius(Reach(scale));
}

void
Shape(Gaussian & filter, SizeValueType scale)
{
  filter.SetSigma(1.5);
  filter.SetKernelRadius(Reach(scale));
}

void
Shape(VoxDiscreteGaussianImageFilter<Volume> & filter, SizeValueType scale)
{
  const auto factor = static_cast<double>(scale * scale);
  filter.SetVariance(std::array{ 0.25 * factor, 0.4 * factor, 1.6 * factor }.data());
}

/** A filter class, without its type. */
struct FilterClass
{
  Filter::Pointer (*create)(VoxBackendEnum);
  void (*shape)(Filter &, SizeValueType);
  VoxBackendEnum (*backendUsed)(const Filter &);
};

template <typename TFilter>
constexpr FilterClass ClassOf{
  [](VoxBackendEnum backend) -> Filter::Pointer {
    auto filter = TFilter::New();
    filter->SetBackend(backend);
    return filter;
  },
  [](Filter & filter, SizeValueType scale) { Shape(static_cast<TFilter &>(filter), scale); },
  [](const Filter & filter) { return static_cast<const TFilter &>(filter).GetBackendUsed(); }
};

class VoxEveryFilter : public testing::TestWithParam<std::tuple<FilterClass, VoxBackendEnum>>
{
protected:
  void
  SetUp() override
  {
    if (m_Backend == VoxBackendEnum::CUDA)
    {
      SKIP_WITHOUT_GPU();
    }
  }

  Filter::Pointer
  Create(const Volume * input, SizeValueType scale = 1) const
  {
    const auto filter = m_Class.create(m_Backend);
    m_Class.shape(*filter, scale);
    filter->SetInput(input);
    return filter;
  }

  /** The standard deviation, where there is a mean too. */
  static Volume::Pointer
  LastOutput(const Filter::Pointer & filter)
  {
    return filter->GetOutput(static_cast<unsigned int>(filter->GetNumberOfIndexedOutputs() - 1));
  }

  Volume::Pointer
  Whole(SizeValueType scale = 1) const
  {
    const auto filter = this->Create(m_Input, scale);
    filter->Update();
    return LastOutput(filter);
  }

  const FilterClass     m_Class = std::get<0>(GetParam());
  const VoxBackendEnum  m_Backend = std::get<1>(GetParam());
  const Volume::Pointer m_Input = MakeVolume();
};

void
PrintTo(const FilterClass & filterClass, std::ostream * out)
{
  *out << filterClass.create(VoxBackendEnum::CPU)->GetNameOfClass();
}

INSTANTIATE_TEST_SUITE_P(,
                         VoxEveryFilter,
                         testing::Combine(testing::Values(ClassOf<Mean>,
                                                          ClassOf<VoxMedianImageFilter<Volume>>,
                                                          ClassOf<VoxNoiseImageFilter<Volume, Volume>>,
                                                          ClassOf<VoxBoxMeanImageFilter<Volume>>,
                                                          ClassOf<VoxBoxSigmaImageFilter<Volume>>,
                                                          ClassOf<VoxDiscreteGaussianImageFilter<Volume>>,
                                                          ClassOf<Gaussian>,
                                                          ClassOf<Statistics>),
                                          BothBackends),
                         [](const auto & test) {
                           return testing::PrintToString(std::get<0>(test.param)) + '_' +
                                  testing::PrintToString(std::get<1>(test.param));
                         });

TEST_P(VoxEveryFilter, KeepsGeometryAndTellsWhatRan)
{
  const auto filter = Create(m_Input);
  EXPECT_EQ(m_Class.backendUsed(*filter), VoxBackendEnum::Default);
  filter->Update();
  EXPECT_EQ(m_Class.backendUsed(*filter), m_Backend);

  const auto output = LastOutput(filter);
  EXPECT_EQ(output->GetLargestPossibleRegion(), m_Input->GetLargestPossibleRegion());
  EXPECT_EQ(output->GetBufferedRegion(), m_Input->GetLargestPossibleRegion());
  ExpectSameGrid(output, m_Input);
  EXPECT_TRUE(Agrees(m_Input, MakeVolume()));

  std::ostringstream printed;
  filter->Print(printed);
  EXPECT_NE(printed.str().find("BackendUsed: " + testing::PrintToString(m_Backend)), std::string::npos);
}

TEST_P(VoxEveryFilter, StreamsToTheSameImage)
{
  const auto source = MakeStreamingSource(m_Input);
  const auto filter = Create(source->GetOutput());
  EXPECT_TRUE(Agrees(StreamInSevenPieces(LastOutput(filter)), Whole()));
  EXPECT_EQ(source->GetOutput()->GetBufferedRegion().GetSize(2), 3 + Reach()[2]);
}

TEST_P(VoxEveryFilter, AsksForNoMoreThanTheWindowReaches)
{
  const auto source = MakeStreamingSource(m_Input);
  const auto filter = Create(source->GetOutput());
  LastOutput(filter)->SetRequestedRegion(InnerRegion);
  LastOutput(filter)->Update();

  auto padded = InnerRegion;
  padded.PadByRadius(Reach());
  EXPECT_EQ(source->GetOutput()->GetBufferedRegion(), padded);
  EXPECT_EQ(LastOutput(filter)->GetBufferedRegion(), InnerRegion);
  EXPECT_TRUE(Agrees(LastOutput(filter), Whole()));
}

TEST_P(VoxEveryFilter, FillsACornerFromALargerBuffer)
{
  const Volume::RegionType corner{ { { 14, 3, -21 } }, { { 4, 1, 2 } } };
  const auto               filter = Create(m_Input);
  LastOutput(filter)->SetRequestedRegion(corner);
  LastOutput(filter)->Update();
  EXPECT_EQ(LastOutput(filter)->GetBufferedRegion(), corner);
  EXPECT_TRUE(Agrees(LastOutput(filter), Whole()));
}

TEST_P(VoxEveryFilter, RunsAgainWhenTheWindowChanges)
{
  const auto filter = Create(m_Input);
  filter->Update();
  m_Class.shape(*filter, 2);
  filter->Update();
  EXPECT_TRUE(Agrees(LastOutput(filter), Whole(2)));
  EXPECT_FALSE(Agrees(LastOutput(filter), Whole(1), 0.1));
}

TEST_P(VoxEveryFilter, ReportsRisingProgress)
{
  const auto         filter = Create(m_Input);
  std::vector<float> progress;
  filter->AddObserver(ProgressEvent(), [&](const EventObject &) { progress.push_back(filter->GetProgress()); });
  filter->Update();
  ASSERT_GE(progress.size(), 2U);
  EXPECT_TRUE(std::is_sorted(progress.begin(), progress.end()));
  EXPECT_LT(progress.front(), 1);
  EXPECT_EQ(progress.back(), 1);
}

TEST_P(VoxEveryFilter, AbortsAndThenRunsAgain)
{
  // After this only the region changes, so no time stamp forces the last update.
  const auto filter = Create(m_Input);
  filter->GetOutput()->SetRequestedRegion(InnerRegion);
  filter->Update();

  int aborts = 0;
  filter->AddObserver(AbortEvent(), [&](const EventObject &) { ++aborts; });
  const auto tag = filter->AddObserver(ProgressEvent(), [&](const EventObject &) { filter->AbortGenerateDataOn(); });
  EXPECT_THROW(filter->UpdateLargestPossibleRegion(), ProcessAborted);
  EXPECT_EQ(aborts, 1);
  EXPECT_EQ(m_Class.backendUsed(*filter), VoxBackendEnum::Default);

  filter->RemoveObserver(tag);
  filter->Update();
  EXPECT_TRUE(Agrees(LastOutput(filter), Whole()));
}

TEST_P(VoxEveryFilter, PassesOnWhatAnObserverThrows)
{
  const auto filter = Create(m_Input);
  const auto tag = filter->AddObserver(ProgressEvent(), [](const EventObject &) { throw std::domain_error("mine"); });
  EXPECT_THROW(filter->Update(), std::domain_error);

  filter->RemoveObserver(tag);
  filter->Update();
  EXPECT_TRUE(Agrees(LastOutput(filter), Whole()));
}

TEST_P(VoxEveryFilter, RefusesARegionOutsideTheImage)
{
  const auto filter = Create(m_Input);
  filter->GetOutput()->SetRequestedRegion({ { { 10, 3, -40 } }, { { 9, 1, 1 } } });
  EXPECT_THROW(filter->Update(), InvalidRequestedRegionError);
}

TEST_P(VoxEveryFilter, RefusesAnInputWithoutPixels)
{
  EXPECT_THROW(Create(nullptr)->Update(), ExceptionObject);
  const auto unallocated = Volume::New();
  unallocated->SetRegions(InnerRegion);
  EXPECT_TRUE(FailsWith(Create(unallocated), "not allocated"));
}

using VoxPipeline = OnEachBackend;
INSTANTIATE_TEST_SUITE_P(, VoxPipeline, BothBackends, testing::PrintToStringParamName());

TEST_P(VoxPipeline, EveryBoundaryStreamsToTheSameImage)
{
  const auto input = MakeVolume();
  for (const auto boundary : { VoxBoundaryEnum::Constant,
                               VoxBoundaryEnum::Reflect,
                               VoxBoundaryEnum::Mirror,
                               VoxBoundaryEnum::Wrap,
                               VoxBoundaryEnum::Crop })
  {
    const auto source = MakeStreamingSource(input);
    const auto streamed = Create<Statistics>(source->GetOutput());
    const auto whole = Create<Statistics>(input);
    for (const auto & filter : { streamed, whole })
    {
      filter->SetRadius(4);
      filter->SetBoundary(boundary);
      filter->SetBoundaryValue(-7);
    }
    EXPECT_TRUE(Agrees(StreamInSevenPieces(streamed->GetMeanOutput()), Updated(whole))) << boundary;
  }
}

TEST_P(VoxPipeline, BothStatisticsComeFromOneRun)
{
  const auto filter = Create<Statistics>(MakeVolume());
  int        runs = 0;
  filter->AddObserver(StartEvent(), [&](const EventObject &) { ++runs; });
  filter->GetSigmaOutput()->Update();
  filter->GetMeanOutput()->Update();
  EXPECT_EQ(runs, 1);
  EXPECT_EQ(filter->GetMethodUsed(), filter->GetReport().method);
  EXPECT_FALSE(filter->GetMethodUsed().empty());
}

TEST_P(VoxPipeline, RefusesToWriteOverItsInput)
{
  const auto input = MakeVolume();
  const auto filter = Create<Mean>(input);
  filter->GraftOutput(input);
  EXPECT_TRUE(FailsWith(filter, "overlap"));
}

TEST_P(VoxPipeline, TakesTheBackEndAndThreadsFromTheContextAndFromITK)
{
  auto options = VOX_INIT(vox_context_options);
  options.backend = static_cast<vox_backend>(GetParam());
  options.threads = 4;
  vox_context * created = nullptr;
  ASSERT_EQ(vox_context_create(&options, &created), VOX_OK);
  const std::unique_ptr<vox_context, void (*)(vox_context *)> context(created, vox_context_destroy);

  const auto filter = Mean::New();
  filter->SetInput(MakeNoise<Volume>(Volume::SizeType{ { 128, 128, 96 } }));
  filter->SetContext(context.get());
  filter->SetNumberOfWorkUnits(1);
  filter->Update();
  EXPECT_EQ(filter->GetBackendUsed(), GetParam());
  EXPECT_EQ(filter->GetReport().threads, 1);

  filter->SetBackend(VoxBackendEnum::CPU);
  // The default threader's maximum cannot go below the size of its pool.
  filter->SetMultiThreader(PlatformMultiThreader::New());
  filter->SetNumberOfWorkUnits(16);
  filter->GetMultiThreader()->SetMaximumNumberOfThreads(3);
  filter->Update();
  EXPECT_EQ(filter->GetReport().threads, 3);
}

TEST(VoxBackend, CudaRunsOrSaysWhyNotWhileAutoAlwaysRuns)
{
  const auto filter = Mean::New();
  filter->SetInput(MakeConstant<Volume>(InnerRegion, 5));
  filter->SetBackend(VoxBackendEnum::CUDA);
  if (CudaIsUsable())
  {
    filter->Update();
    EXPECT_EQ(filter->GetBackendUsed(), VoxBackendEnum::CUDA);
  }
  else
  {
    ASSERT_EQ(vox_context_prepare(nullptr, VOX_BACKEND_CUDA), VOX_ERROR_UNAVAILABLE);
    EXPECT_TRUE(FailsWith(filter, vox_last_error()));
    EXPECT_EQ(filter->GetBackendUsed(), VoxBackendEnum::Default);
  }

  filter->SetBackend(VoxBackendEnum::Auto);
  EXPECT_TRUE(Agrees(Updated(filter), MakeConstant<Volume>(InnerRegion, 5), 2e-6 * 5));
}
} // namespace
} // namespace itk::VoxTest
