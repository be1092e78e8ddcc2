// Registering, and which classes the factory serves.
#include "itkBinaryBallStructuringElement.h"
#include "itkBinaryDilateImageFilter.h"
#include "itkBinaryErodeImageFilter.h"
#include "itkBinaryMedianImageFilter.h"
#include "itkBoxMeanImageFilter.h"
#include "itkBoxSigmaImageFilter.h"
#include "itkConvolutionImageFilter.h"
#include "itkDiscreteGaussianImageFilter.h"
#include "itkGradientMagnitudeRecursiveGaussianImageFilter.h"
#include "itkGrayscaleDilateImageFilter.h"
#include "itkGrayscaleErodeImageFilter.h"
#include "itkLaplacianRecursiveGaussianImageFilter.h"
#include "itkMeanImageFilter.h"
#include "itkNoiseImageFilter.h"
#include "itkNormalizedCorrelationImageFilter.h"
#include "itkRankImageFilter.h"
#include "itkSmoothingRecursiveGaussianImageFilter.h"
#include "itkVoxChainImageFilter.h"
#include "itkVoxFilterFactory.h"
#include "itkVoxMedianImageFilter.h"
#include "itkVoxTestSupport.h"

#include <thread>

namespace itk::VoxTest
{
namespace
{
using Median = MedianImageFilter<Volume, Volume>;

class Factory : public testing::Test
{
  void
  SetUp() override
  {
    VoxFilterFactory::UnRegisterFactories();
  }

  void
  TearDown() override
  {
    VoxFilterFactory::UnRegisterFactories();
  }
};

/** What New() would give, without compiling the stock code that it falls back on. Empty for the stock class. */
template <typename TStock>
std::string
NameOfOverride()
{
  const LightObject::Pointer filter = ObjectFactoryBase::CreateInstance(typeid(TStock).name());
  if (!filter)
  {
    return {};
  }
  filter->UnRegister();
  return dynamic_cast<TStock *>(filter.GetPointer()) ? filter->GetNameOfClass() : "not a subclass";
}

template <typename TInput, typename TOutput>
void
ExpectOverrides()
{
  EXPECT_EQ((NameOfOverride<MeanImageFilter<TInput, TOutput>>()), "VoxMeanImageFilter");
  EXPECT_EQ((NameOfOverride<BoxMeanImageFilter<TInput, TOutput>>()), "VoxBoxMeanImageFilter");
  EXPECT_EQ((NameOfOverride<BoxSigmaImageFilter<TInput, TOutput>>()), "VoxBoxSigmaImageFilter");
  EXPECT_EQ((NameOfOverride<NoiseImageFilter<TInput, TOutput>>()), "VoxNoiseImageFilter");
  EXPECT_EQ((NameOfOverride<MedianImageFilter<TInput, TOutput>>()), "VoxMedianImageFilter");
  EXPECT_EQ((NameOfOverride<DiscreteGaussianImageFilter<TInput, TOutput>>()), "VoxDiscreteGaussianImageFilter");
  EXPECT_EQ((NameOfOverride<ConvolutionImageFilter<TInput, TOutput, TOutput>>()), "VoxConvolutionImageFilter");
  EXPECT_EQ((NameOfOverride<SmoothingRecursiveGaussianImageFilter<TInput, TOutput>>()),
            "VoxSmoothingRecursiveGaussianImageFilter");
  EXPECT_EQ((NameOfOverride<LaplacianRecursiveGaussianImageFilter<TInput, TOutput>>()),
            "VoxLaplacianRecursiveGaussianImageFilter");
  EXPECT_EQ((NameOfOverride<GradientMagnitudeRecursiveGaussianImageFilter<TInput, TOutput>>()),
            "VoxGradientMagnitudeRecursiveGaussianImageFilter");
}

TEST_F(Factory, ServesEachFilterToItsOwnTypeAndToFloat)
{
  using Shorts = Image<short, 2>;
  using Floats = Image<float, 2>;
  VoxFilterFactory::RegisterOneFactory();
  ExpectOverrides<Volume, Volume>();
  ExpectOverrides<Shorts, Shorts>();
  ExpectOverrides<Shorts, Floats>();

  const std::string correlation = "VoxNormalizedCorrelationImageFilter";
  EXPECT_EQ((NameOfOverride<NormalizedCorrelationImageFilter<Shorts, Shorts, Floats>>()), correlation);
  EXPECT_EQ((NameOfOverride<NormalizedCorrelationImageFilter<Shorts, Image<uint8_t, 2>, Floats>>()), correlation);
  EXPECT_EQ((NameOfOverride<NormalizedCorrelationImageFilter<Shorts, Shorts, Image<double, 2>, short>>()), correlation);

  EXPECT_EQ((NameOfOverride<MedianImageFilter<Floats, Shorts>>()), "");
}

template <typename TImage, typename TKernel>
void
ExpectMorphology()
{
  const bool isInteger = std::is_integral_v<typename TImage::PixelType>;
  EXPECT_EQ((NameOfOverride<GrayscaleDilateImageFilter<TImage, TImage, TKernel>>()), "VoxGrayscaleDilateImageFilter");
  EXPECT_EQ((NameOfOverride<GrayscaleErodeImageFilter<TImage, TImage, TKernel>>()), "VoxGrayscaleErodeImageFilter");
  EXPECT_EQ((NameOfOverride<BinaryDilateImageFilter<TImage, TImage, TKernel>>()),
            isInteger ? "VoxBinaryDilateImageFilter" : "");
  EXPECT_EQ((NameOfOverride<BinaryErodeImageFilter<TImage, TImage, TKernel>>()),
            isInteger ? "VoxBinaryErodeImageFilter" : "");
}

TEST_F(Factory, ServesRanksAndMorphology)
{
  using Shorts = Image<short, 2>;
  VoxFilterFactory::RegisterOneFactory();
  ExpectMorphology<Volume, FlatStructuringElement<3>>();
  ExpectMorphology<Shorts, FlatStructuringElement<2>>();
  ExpectMorphology<Shorts, BinaryBallStructuringElement<short, 2>>();
  EXPECT_EQ((NameOfOverride<RankImageFilter<Volume, Volume>>()), "VoxRankImageFilter");
  EXPECT_EQ((NameOfOverride<BinaryMedianImageFilter<Shorts, Shorts>>()), "VoxBinaryMedianImageFilter");
}

TEST_F(Factory, RegistersOnceAndLeavesNoTrace)
{
  const size_t others = ObjectFactoryBase::GetRegisteredFactories().size();
  EXPECT_STREQ(Median::New()->GetNameOfClass(), "MedianImageFilter");

  VoxFilterFactory::RegisterOneFactory();
  VoxFilterFactory::RegisterOneFactory();
  EXPECT_EQ(ObjectFactoryBase::GetRegisteredFactories().size(), others + 1);
  const auto filter = Median::New();
  EXPECT_EQ(filter->GetReferenceCount(), 1);

  VoxFilterFactory::UnRegisterFactories();
  EXPECT_EQ(ObjectFactoryBase::GetRegisteredFactories().size(), others);
  const auto stock = Median::New();
  EXPECT_STREQ(stock->GetNameOfClass(), "MedianImageFilter");

  const auto input = MakeVolume();
  filter->SetInput(input);
  stock->SetInput(input);
  EXPECT_TRUE(Agrees(Updated(filter), Updated(stock)));
  EXPECT_STREQ(filter->CreateAnother()->GetNameOfClass(), "VoxMedianImageFilter");
  EXPECT_EQ(filter->CreateAnother()->GetReferenceCount(), 1);
}

TEST_F(Factory, OneOverrideCanBeDisabled)
{
  const auto factory = VoxFilterFactory::New();
  ObjectFactoryBase::RegisterFactory(factory);
  factory->Disable(typeid(Median).name());
  EXPECT_EQ(NameOfOverride<Median>(), "");
  EXPECT_EQ((NameOfOverride<MeanImageFilter<Volume, Volume>>()), "VoxMeanImageFilter");
}

TEST_F(Factory, ItsFiltersAreRefusedAsStepsOfAChain)
{
  VoxFilterFactory::RegisterOneFactory();
  const auto chain = VoxChainImageFilter<Volume>::New();
  chain->SetInput(MakeVolume());
  chain->AddStep(Median::New());
  EXPECT_TRUE(FailsWith(chain, "made by the object factory"));
}

TEST_F(Factory, ServesSeveralThreadsAtOnce)
{
  const auto stock = Median::New();
  stock->SetInput(MakeVolume());
  const auto expected = Updated(stock);

  VoxFilterFactory::RegisterOneFactory();
  std::vector<std::thread> threads(4);
  for (auto & thread : threads)
  {
    thread = std::thread([&] {
      const auto filter = Median::New();
      filter->SetInput(MakeVolume());
      EXPECT_TRUE(Agrees(Updated(filter), expected));
      EXPECT_EQ((dynamic_cast<VoxMedianImageFilter<Volume> &>(*filter).GetMethodUsed()), "network");
    });
  }
  for (auto & thread : threads)
  {
    thread.join();
  }
}
} // namespace
} // namespace itk::VoxTest
