// An override beside a stock filter with the same settings, both made by the stock class's New().
#include "itkBinaryMorphologicalClosingImageFilter.h"
#include "itkBoxMeanImageFilter.h"
#include "itkBoxSigmaImageFilter.h"
#include "itkConvolutionImageFilter.h"
#include "itkDiscreteGaussianImageFilter.h"
#include "itkGradientMagnitudeRecursiveGaussianImageFilter.h"
#include "itkGrayscaleDilateImageFilter.h"
#include "itkLaplacianRecursiveGaussianImageFilter.h"
#include "itkMeanImageFilter.h"
#include "itkMedianImageFilter.h"
#include "itkNoiseImageFilter.h"
#include "itkNormalizedCorrelationImageFilter.h"
#include "itkRankImageFilter.h"
#include "itkSmoothingRecursiveGaussianImageFilter.h"
#include "itkVoxFilterFactory.h"
#include "itkVoxImageToImageFilter.h"
#include "itkVoxTestSupport.h"
#include "itksys/SystemTools.hxx"

namespace itk::VoxTest
{
namespace
{
using Gaussian = DiscreteGaussianImageFilter<Volume, Volume>;
using Dilate = GrayscaleDilateImageFilter<Volume, Volume, FlatStructuringElement<3>>;
using Convolution = ConvolutionImageFilter<Volume>;
using Correlation = NormalizedCorrelationImageFilter<Volume, Volume, Volume>;

template <typename TStock>
struct Pair
{
  explicit Pair(const Volume * input = MakeVolume())
  {
    VoxFilterFactory::RegisterOneFactory();
    ours = TStock::New();
    VoxFilterFactory::UnRegisterFactories();
    stock = TStock::New();
    this->Set([&](TStock & filter) { filter.SetInput(input); });
  }

  void
  Set(const std::function<void(TStock &)> & change)
  {
    change(*ours);
    change(*stock);
  }

  auto &
  AsVox() const
  {
    return dynamic_cast<VoxImageToImageFilter<Volume, Volume, TStock> &>(*ours);
  }

  testing::AssertionResult
  AgreeByTheCore(double tolerance) const
  {
    ours->UpdateLargestPossibleRegion();
    stock->UpdateLargestPossibleRegion();
    if (this->AsVox().GetBackendUsed() == VoxBackendEnum::Stock)
    {
      return testing::AssertionFailure() << this->AsVox().GetMethodUsed();
    }
    EXPECT_EQ(ours->GetOutput()->GetBufferedRegion(), stock->GetOutput()->GetBufferedRegion());
    ExpectSameGrid(ours->GetOutput(), stock->GetOutput());
    return Agrees(Updated(ours), Updated(stock), tolerance);
  }

  /** The stock code is compiled twice, and each compiler may round it in its own way. */
  testing::AssertionResult
  AgreeByTheStockCode(const std::string & reason) const
  {
    const auto got = Updated(ours);
    const auto wanted = Updated(stock);
    if (this->AsVox().GetMethodUsed().find(reason) == std::string::npos)
    {
      return testing::AssertionFailure() << this->AsVox().GetMethodUsed();
    }
    EXPECT_EQ(got->GetBufferedRegion(), wanted->GetBufferedRegion());
    for (const auto & index : Indices(got->GetBufferedRegion()))
    {
      if (!std::isfinite(got->GetPixel(index)) && !std::isfinite(wanted->GetPixel(index)))
      {
        got->SetPixel(index, 0);
        wanted->SetPixel(index, 0);
      }
    }
    return Agrees(got, wanted, 0, 1e-7);
  }

  typename TStock::Pointer ours;
  typename TStock::Pointer stock;
};

Neighborhood<float, 3>
MakeTemplate(float slope)
{
  Neighborhood<float, 3> pattern;
  pattern.SetRadius({ { 2, 1, 1 } });
  for (unsigned int i = 0; i < pattern.Size(); ++i)
  {
    pattern[i] = slope * static_cast<float>(i * i % 11);
  }
  return pattern;
}

template <typename TStock>
void
ExpectBoxToAgree(double tolerance)
{
  const auto   source = MakeStreamingSource(MakeVolume());
  Pair<TStock> pair(source->GetOutput());
  pair.Set([](TStock & filter) { filter.SetRadius({ { 2, 0, 1 } }); });
  const auto streamed = StreamInSevenPieces(pair.ours->GetOutput());
  EXPECT_LT(source->GetOutput()->GetBufferedRegion().GetNumberOfPixels(),
            streamed->GetBufferedRegion().GetNumberOfPixels());
  EXPECT_TRUE(pair.AgreeByTheCore(tolerance)) << pair.ours->GetNameOfClass();
  EXPECT_TRUE(Agrees(streamed, Updated(pair.stock), tolerance));
}

TEST(Override, BoxFiltersAgreeWholeAndStreamed)
{
  ExpectBoxToAgree<MedianImageFilter<Volume, Volume>>(0);
  ExpectBoxToAgree<RankImageFilter<Volume, Volume>>(0);
  ExpectBoxToAgree<Dilate>(0);
  ExpectBoxToAgree<MeanImageFilter<Volume, Volume>>(MeanTolerance);
  ExpectBoxToAgree<BoxMeanImageFilter<Volume, Volume>>(MeanTolerance);
  ExpectBoxToAgree<NoiseImageFilter<Volume, Volume>>(1e-5 * NoiseLimit);
  ExpectBoxToAgree<BoxSigmaImageFilter<Volume, Volume>>(1e-5 * NoiseLimit);
}

TEST(Override, DilationLeavesPolygonsAndNansToTheStockCode)
{
  using Kernel = Dilate::KernelType;
  const auto   input = MakeVolume();
  Pair<Dilate> pair(input);
  pair.Set([](Dilate & filter) { filter.SetKernel(Kernel::Polygon({ { 3, 3, 3 } }, 7)); });
  EXPECT_TRUE(pair.AgreeByTheStockCode("line by line"));
  pair.Set([](Dilate & filter) {
    filter.SetKernel(Kernel::Ball({ { 2, 2, 1 } }));
    filter.SetAlgorithm(Dilate::AlgorithmEnum::BASIC);
  });
  EXPECT_TRUE(pair.AgreeByTheCore(0));
  input->GetBufferPointer()[1000] = NAN;
  input->Modified();
  EXPECT_TRUE(pair.AgreeByTheStockCode("NaN"));
}

TEST(Override, AStockClosingRunsOurDilationAndErosion)
{
  using Labels = Image<short, 2>;
  using Closing = BinaryMorphologicalClosingImageFilter<Labels, Labels, FlatStructuringElement<2>>;
  const auto labels = MakeNoise<Labels>(Size<2>{ { 40, 30 } });
  std::for_each(labels->GetBufferPointer(), labels->GetBufferPointer() + 40 * 30, [](short & label) { label %= 9; });
  const auto close = [&] {
    const auto closing = Closing::New();
    closing->SetInput(labels);
    closing->SetKernel(Closing::KernelType::Ball({ { 2, 1 } }));
    closing->SetForegroundValue(3);
    return Updated(closing);
  };
  VoxFilterFactory::RegisterOneFactory();
  itksys::SystemTools::PutEnv("VOXFILT_FACTORY_LOG=1");
  testing::internal::CaptureStderr();
  const auto        ours = close();
  const std::string log = testing::internal::GetCapturedStderr();
  itksys::SystemTools::UnPutEnv("VOXFILT_FACTORY_LOG");
  VoxFilterFactory::UnRegisterFactories();

  EXPECT_TRUE(Agrees(ours, close()));
  EXPECT_NE(log.find("VoxBinaryDilateImageFilter: c"), std::string::npos) << log;
  EXPECT_NE(log.find("VoxBinaryErodeImageFilter: c"), std::string::npos) << log;
}

TEST(Override, GaussianHonoursEachSetter)
{
  ConstantBoundaryCondition<Volume> constant;
  PeriodicBoundaryCondition<Volume> periodic;
  constant.SetConstant(150);
  const std::function<void(Gaussian &)> changes[] = { [](Gaussian &) {},
                                                      [](Gaussian & filter) {
                                                        filter.SetVariance(std::array{ 2.0, 0.0, 9.0 }.data());
                                                      },
                                                      [](Gaussian & filter) { filter.SetUseImageSpacing(false); },
                                                      [](Gaussian & filter) {
                                                        filter.SetMaximumError(std::array{ 0.3, 0.01, 1e-4 }.data());
                                                      },
                                                      [&](Gaussian & filter) {
                                                        filter.SetInputBoundaryCondition(&constant);
                                                        filter.SetRealBoundaryCondition(&constant);
                                                      },
                                                      [&](Gaussian & filter) {
                                                        filter.SetInputBoundaryCondition(&periodic);
                                                        filter.SetRealBoundaryCondition(&periodic);
                                                      },
                                                      [](Gaussian & filter) { filter.SetMaximumKernelWidth(3); },
                                                      [](Gaussian & filter) { filter.SetFilterDimensionality(1); },
                                                      [](Gaussian & filter) { filter.SetFilterDimensionality(0); } };
  Pair<Gaussian> pair;
  for (const auto & change : changes)
  {
    pair.Set(change);
    EXPECT_EQ(WarningsOf(pair.ours).find("Vox"), std::string::npos);
    EXPECT_TRUE(pair.AgreeByTheCore(MeanTolerance)) << "after change " << &change - changes;
  }
}

TEST(Override, GaussianHasTheStockTapsWhileTheyAreFinite)
{
  Pair<Gaussian> pair(MakeNoise<Volume>(Size<3>{ { 40, 6, 1 } }));
  for (const double sigma : { 5.2, 12.0, 26.0 })
  {
    pair.Set([&](Gaussian & filter) {
      filter.SetSigma(sigma);
      filter.SetMaximumKernelWidth(200);
      filter.SetFilterDimensionality(2);
    });
    EXPECT_TRUE(pair.AgreeByTheCore(MeanTolerance)) << sigma;
  }

  pair.ours->SetInput(MakeConstant<Volume>(Size<3>{ { 40, 6, 1 } }, 7));
  pair.ours->SetSigma(30.0);
  EXPECT_NEAR(Updated(pair.ours)->GetPixel({ { 3, 3, 0 } }), 7, 1e-4);
}

template <typename TStock>
void
ExpectRecursiveToAgree()
{
  Pair<TStock> pair;
  pair.Set([](TStock & filter) {
    filter.SetSigma(1.7);
    filter.SetNormalizeAcrossScale(true);
  });
  EXPECT_TRUE(AgreesWithinRange(Updated(pair.ours), Updated(pair.stock)));
  EXPECT_NE(pair.AsVox().GetBackendUsed(), VoxBackendEnum::Stock);

  pair.Set([](TStock & filter) { filter.SetInput(MakeConstant<Volume>(Size<3>{ { 9, 8, 2 } }, 1)); });
  EXPECT_THROW(pair.stock->UpdateLargestPossibleRegion(), ExceptionObject);
  EXPECT_NO_THROW(pair.ours->UpdateLargestPossibleRegion());

  pair.ours->SetSigma(0);
  EXPECT_THROW(pair.ours->Update(), ExceptionObject);
}

TEST(Override, RecursiveGaussiansAgreeAndTakeThinVolumes)
{
  ExpectRecursiveToAgree<SmoothingRecursiveGaussianImageFilter<Volume>>();
  ExpectRecursiveToAgree<LaplacianRecursiveGaussianImageFilter<Volume>>();
  ExpectRecursiveToAgree<GradientMagnitudeRecursiveGaussianImageFilter<Volume>>();
}

TEST(Override, GaussianLeavesWhatTheVoxFilterRefusesToTheStockCode)
{
  CustomBoundaryCondition custom;
  Pair<Gaussian>          pair;
  pair.Set([](Gaussian & filter) { filter.SetVariance(-0.1); });
  EXPECT_TRUE(pair.AgreeByTheStockCode("Variance must be"));
  pair.Set([&](Gaussian & filter) {
    filter.SetVariance(1.0);
    filter.SetInputBoundaryCondition(&custom);
  });
  EXPECT_TRUE(pair.AgreeByTheStockCode("custom boundary"));
}

TEST(Override, ConvolutionHonoursEachSetter)
{
  ConstantBoundaryCondition<Volume> constant;
  PeriodicBoundaryCondition<Volume> periodic;
  constant.SetConstant(-20);
  const auto                               kernel = MakeNoise<Volume>({ { { 7, -2, 0 } }, { { 4, 3, 2 } } }, 2);
  const std::function<void(Convolution &)> changes[] = {
    [&](Convolution & filter) { filter.SetKernelImage(kernel); },
    [&](Convolution & filter) { filter.SetBoundaryCondition(&constant); },
    [&](Convolution & filter) { filter.SetBoundaryCondition(&periodic); },
    [](Convolution & filter) { filter.SetOutputRegionModeToValid(); },
    [](Convolution & filter) { filter.NormalizeOn(); },
    [](Convolution & filter) { filter.SetOutputRegionModeToSame(); }
  };
  Pair<Convolution> pair;
  for (const auto & change : changes)
  {
    pair.Set(change);
    const double kernelSum = pair.stock->GetNormalize() ? 1 : 24 * NoiseLimit;
    EXPECT_TRUE(pair.AgreeByTheCore(1e-5 * kernelSum * NoiseLimit)) << "after change " << &change - changes;
  }
}

TEST(Override, ConvolutionKeepsZerosExactUnderALargeKernel)
{
  const auto impulse = MakeConstant<Volume>({ { { 0, 0, 0 } }, { { 96, 96, 1 } } }, 0);
  impulse->SetPixel({ { 3, 3, 0 } }, 1e30F);
  Pair<Convolution> pair(impulse);
  pair.ours->SetKernelImage(MakeNoise<Volume>({ { { 0, 0, 0 } }, { { 63, 63, 1 } } }));
  const auto output = Updated(pair.ours);
  EXPECT_GT(output->GetPixel({ { 34, 34, 0 } }), 0);
  EXPECT_EQ(std::count(output->GetBufferPointer(), output->GetBufferPointer() + 96 * 96, 0.0F), 96 * 96 - 35 * 35);
}

TEST(Override, ConvolutionLeavesWhatTheVoxFilterRefusesToTheStockCode)
{
  Pair<Convolution> pair;
  const auto        setKernel = [&](const Volume * kernel) {
    pair.Set([&](Convolution & filter) { filter.SetKernelImage(kernel); });
  };
  setKernel(MakeFrom({ { 3, 1, 1 } }, { 1, NAN, 1 }));
  EXPECT_TRUE(pair.AgreeByTheStockCode("finite"));

  pair.Set([](Convolution & filter) { filter.NormalizeOn(); });
  setKernel(MakeFrom({ { 3, 1, 1 } }, { 1, 0, -1 }));
  EXPECT_THROW(pair.stock->Update(), ExceptionObject);
  EXPECT_THROW(pair.ours->Update(), ExceptionObject);

  setKernel(MakeFrom({ { 3, 1, 1 } }, { 1, 2, 5 }));
  EXPECT_TRUE(pair.AgreeByTheCore(1e-5 * NoiseLimit));

  setKernel(MakeConstant<Volume>({ { { 0, 0, 0 } }, { { 31, 1, 1 } } }, 1));
  pair.Set([](Convolution & filter) {
    filter.SetOutputRegionModeToValid();
    filter.UpdateOutputInformation();
  });
  EXPECT_EQ(pair.ours->GetOutput()->GetLargestPossibleRegion(), pair.stock->GetOutput()->GetLargestPossibleRegion());
}

TEST(Override, APeriodicBoundaryOnPiecesIsLeftToTheStockCode)
{
  PeriodicBoundaryCondition<Volume> periodic;
  const auto                        source = MakeStreamingSource(MakeVolume());
  Pair<Gaussian>                    pair(source->GetOutput());
  pair.Set([&](Gaussian & filter) {
    filter.SetVariance(1.0);
    filter.SetInputBoundaryCondition(&periodic);
    filter.SetRealBoundaryCondition(&periodic);
    filter.GetOutput()->SetRequestedRegion({ { { -5, 3, -40 } }, { { 23, 17, 2 } } });
  });
  EXPECT_TRUE(pair.AgreeByTheStockCode("periodic"));
}

TEST(Override, CorrelationHonoursItsMaskAndBoundary)
{
  const auto        input = MakeVolume();
  Pair<Correlation> pair(input);
  pair.Set([](Correlation & filter) { filter.SetTemplate(MakeTemplate(1)); });
  EXPECT_TRUE(pair.AgreeByTheCore(1e-5));

  ConstantBoundaryCondition<Volume> constant;
  const auto                        mask = MakeVolume();
  std::fill_n(mask->GetBufferPointer() + 100, 3000, 0.0F);
  pair.Set([&](Correlation & filter) {
    filter.SetMaskImage(mask);
    filter.OverrideBoundaryCondition(&constant);
  });
  EXPECT_TRUE(pair.AgreeByTheCore(1e-5));

  pair.Set([](Correlation & filter) { filter.SetTemplate(MakeTemplate(0)); });
  EXPECT_TRUE(pair.AgreeByTheStockCode("flat"));

  mask->SetRegions({ { { -4, 3, -40 } }, mask->GetBufferedRegion().GetSize() });
  pair.Set([](Correlation & filter) {
    filter.SetTemplate(MakeTemplate(1));
    filter.GetOutput()->SetRequestedRegion({ { { 0, 8, -38 } }, { { 9, 9, 9 } } });
  });
  EXPECT_TRUE(pair.AgreeByTheStockCode("part of the input"));

  mask->SetOrigin(std::array{ 1.0, 2.0, 3.0 }.data());
  EXPECT_THROW(pair.stock->Update(), ExceptionObject);
  EXPECT_TRUE(FailsWith(pair.ours, "same physical space"));
}

TEST(Override, ReportsProgressAndCanBeAborted)
{
  Pair<Gaussian> pair;
  Gaussian &     filter = *pair.ours;
  filter.SetVariance(2.0);
  pair.stock->SetVariance(2.0);
  bool  abort = true;
  float progress = 0;
  filter.AddObserver(ProgressEvent(), [&](const EventObject &) {
    progress = filter.GetProgress();
    filter.SetAbortGenerateData(abort);
  });
  EXPECT_THROW(filter.Update(), ProcessAborted);

  abort = false;
  EXPECT_TRUE(pair.AgreeByTheCore(MeanTolerance));
  EXPECT_EQ(progress, 1);
}

TEST(Override, KeepsToTheFiltersThreads)
{
  Pair<MedianImageFilter<Volume, Volume>> pair(MakeNoise<Volume>({ { { 0, 0, 0 } }, { { 64, 64, 64 } } }));
  pair.AsVox().SetBackend(VoxBackendEnum::CPU);
  pair.ours->SetNumberOfWorkUnits(1);
  pair.ours->Update();
  EXPECT_EQ(pair.AsVox().GetReport().threads, 1);
}

TEST(Override, DoesNotFallBackWhenCudaIsAskedFor)
{
  Pair<Gaussian> pair;
  pair.ours->SetVariance(-1.0);
  pair.AsVox().SetBackend(VoxBackendEnum::CUDA);
  EXPECT_TRUE(FailsWith(pair.ours, "set it to auto"));
}
} // namespace
} // namespace itk::VoxTest
