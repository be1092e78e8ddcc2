// The Gaussian's orders, widths and forms, its gradient and Laplacian, and the recursive drop-ins.
#include "itkVoxChainImageFilter.h"
#include "itkVoxDiscreteGaussianImageFilter.h"
#include "itkVoxGaussianGradientMagnitudeImageFilter.h"
#include "itkVoxGaussianImageFilter.h"
#include "itkVoxGradientMagnitudeRecursiveGaussianImageFilter.h"
#include "itkVoxLaplacianOfGaussianImageFilter.h"
#include "itkVoxLaplacianRecursiveGaussianImageFilter.h"
#include "itkVoxSmoothingRecursiveGaussianImageFilter.h"
#include "itkVoxTestSupport.h"

namespace itk::VoxTest
{
namespace
{
using Gaussian = VoxGaussianImageFilter<Volume>;
using GradientMagnitude = VoxGaussianGradientMagnitudeImageFilter<Volume>;
using Laplacian = VoxLaplacianOfGaussianImageFilter<Volume>;
using RecursiveSmoothing = VoxSmoothingRecursiveGaussianImageFilter<Volume>;
using RecursiveGradientMagnitude = VoxGradientMagnitudeRecursiveGaussianImageFilter<Volume>;
using RecursiveLaplacian = VoxLaplacianRecursiveGaussianImageFilter<Volume>;

const Gaussian::SigmaArrayType UnevenSigma(std::array{ 0.6, 1.5, 1.2 });

class VoxDerivatives : public OnEachBackend
{
protected:
  /** x y + 3 z² + 2 x, in physical units along the image's axes, from the pixel m_Middle. */
  Volume::Pointer
  MakeQuadric() const
  {
    const auto image = MakeVolume();
    for (const auto & index : Indices(image->GetBufferedRegion()))
    {
      const auto offset = index - m_Middle;
      const auto along = [&](unsigned int axis) {
        return static_cast<double>(offset[axis]) * image->GetSpacing()[axis];
      };
      const double x = along(0), y = along(1), z = along(2);
      image->SetPixel(index, static_cast<float>(x * y + 3 * z * z + 2 * x));
    }
    return image;
  }

  template <typename TFilter>
  auto
  OnQuadric() const
  {
    const auto filter = Create<TFilter>(this->MakeQuadric());
    filter->SetSigma(UnevenSigma);
    return filter;
  }

  template <typename TFilter>
  void
  ExpectStocksResults() const
  {
    const auto filter = Create<TFilter>(m_Input);
    const auto stock = TFilter::StockFilterType::New();
    stock->SetInput(m_Input);
    bool normalize = false;
    for (const double sigma : { 0.4, 1.0, 3.0, 25.0 })
    {
      for (auto * each : { static_cast<typename TFilter::StockFilterType *>(filter), stock.GetPointer() })
      {
        each->SetSigma(sigma);
        each->SetNormalizeAcrossScale(normalize);
      }
      normalize = !normalize;
      EXPECT_TRUE(AgreesWithinRange(Updated(filter), Updated(stock))) << filter->GetNameOfClass() << ' ' << sigma;
      EXPECT_EQ(filter->GetBackendUsed(), GetParam());
      ExpectSameGrid(filter->GetOutput(), m_Input);
    }
  }

  /** A single slice gives what a stack of its copies does. */
  template <typename TFilter>
  void
  ExpectToTakeOneSlice() const
  {
    const auto slice = MakeNoise<Volume>(Size<3>{ { 9, 8, 1 } });
    const auto stack = MakeConstant<Volume>(Size<3>{ { 9, 8, 4 } }, 0);
    for (const auto & index : Indices(stack->GetBufferedRegion()))
    {
      stack->SetPixel(index, slice->GetPixel({ { index[0], index[1], 0 } }));
    }
    const auto stock = TFilter::StockFilterType::New();
    stock->SetInput(stack);
    EXPECT_TRUE(AgreesWithinRange(Updated(Create<TFilter>(slice)), Updated(stock)));
    stock->SetInput(slice);
    EXPECT_THROW(stock->UpdateLargestPossibleRegion(), ExceptionObject);
  }

  template <typename TFilter>
  void
  ExpectToStream(const SmartPointer<TFilter> & filter) const
  {
    const auto source = MakeStreamingSource(m_Input);
    filter->SetInput(source->GetOutput());
    filter->SetSigma(UnevenSigma);
    filter->GetOutput()->SetRequestedRegion({ m_Input->GetBufferedRegion().GetIndex(), Size<3>::Filled(2) });
    filter->Update();
    EXPECT_LT(source->GetOutput()->GetBufferedRegion().GetSize(2), m_Input->GetBufferedRegion().GetSize(2));
    filter->Modified();
    const auto streamed = StreamInSevenPieces(filter->GetOutput());
    filter->UpdateLargestPossibleRegion();
    const bool isSampled = filter->GetForm() == VoxGaussianFormEnum::Sampled;
    EXPECT_TRUE(isSampled ? Agrees(streamed, Updated(filter)) : AgreesWithinRange(streamed, Updated(filter)));
  }

  const Volume::Pointer   m_Input = MakeVolume();
  const Volume::IndexType m_Middle{ { 6, 11, -30 } };
};

INSTANTIATE_TEST_SUITE_P(, VoxDerivatives, BothBackends, testing::PrintToStringParamName());

TEST_P(VoxDerivatives, OrdersGiveAQuadricsDerivatives)
{
  const auto filter = this->OnQuadric<Gaussian>();
  const auto derivative = [&](unsigned int x, unsigned int y, unsigned int z) {
    filter->SetOrder(Gaussian::OrderArrayType(std::array{ x, y, z }));
    return Updated(filter)->GetPixel(m_Middle);
  };
  EXPECT_NEAR(derivative(1, 0, 0), 2, 1e-3);
  EXPECT_NEAR(derivative(1, 1, 0), 1, 1e-3);
  EXPECT_NEAR(derivative(0, 2, 0), 0, 1e-3);
  EXPECT_NEAR(derivative(0, 0, 2), 6, 1e-3);
  filter->NormalizeAcrossScaleOn();
  EXPECT_NEAR(derivative(1, 1, 0), 0.6 * 1.5, 1e-3);
  filter->NormalizeAcrossScaleOff();
  filter->UseImageSpacingOff();
  EXPECT_NEAR(derivative(0, 0, 2), 24, 1e-3);
}

TEST_P(VoxDerivatives, TheGradientAndTheLaplacianOfAQuadric)
{
  const auto gradient = this->OnQuadric<GradientMagnitude>();
  EXPECT_NEAR(Updated(gradient)->GetPixel(m_Middle + Offset<3>{ { 2, 0, 1 } }), std::hypot(2, 1, 12), 1e-3);

  const auto laplacian = this->OnQuadric<Laplacian>();
  EXPECT_NEAR(Updated(laplacian)->GetPixel(m_Middle), 6, 1e-3);
  laplacian->NormalizeAcrossScaleOn();
  EXPECT_NEAR(Updated(laplacian)->GetPixel(m_Middle), 6 * 1.2 * 1.2, 1e-3);
  laplacian->SetSigma(Gaussian::SigmaArrayType(std::array{ 1.0, 1.0, 0.0 }));
  EXPECT_NEAR(Updated(laplacian)->GetPixel(m_Middle), 0, 1e-3);
}

TEST_P(VoxDerivatives, AFullWidthStandsForSigma)
{
  const auto bySigma = Create<Gaussian>(m_Input);
  const auto byWidth = Create<Gaussian>(m_Input);
  bySigma->SetSigma(3 / std::sqrt(8 * std::log(2.0)));
  byWidth->SetFullWidthAtHalfMaximum(3);
  EXPECT_TRUE(Agrees(Updated(byWidth), Updated(bySigma), MeanTolerance));
  byWidth->SetSigma(1);
  EXPECT_TRUE(FailsWith(byWidth, "fwhm"));
  byWidth->SetSigma(0);
  EXPECT_TRUE(Agrees(Updated(byWidth), Updated(bySigma), MeanTolerance));
}

TEST_P(VoxDerivatives, FormsGiveTheStockFiltersResults)
{
  const auto filter = Create<Gaussian>(m_Input);
  filter->SetSigma(UnevenSigma);
  filter->SetForm(VoxGaussianFormEnum::Recursive);
  const auto recursive = RecursiveSmoothing::StockFilterType::New();
  recursive->SetInput(m_Input);
  recursive->SetSigmaArray(UnevenSigma);
  EXPECT_TRUE(AgreesWithinRange(Updated(filter), Updated(recursive)));

  const auto dropIn = Create<RecursiveSmoothing>(m_Input);
  dropIn->SetSigmaArray(UnevenSigma);
  EXPECT_TRUE(AgreesWithinRange(Updated(dropIn), Updated(recursive)));

  filter->SetSigma(1);
  filter->SetForm(VoxGaussianFormEnum::Discrete);
  const auto discrete = DiscreteGaussianImageFilter<Volume>::New();
  discrete->SetInput(m_Input);
  discrete->SetVariance(1.0);
  EXPECT_TRUE(Agrees(Updated(filter), Updated(discrete), MeanTolerance));
}

TEST_P(VoxDerivatives, TheyStream)
{
  for (const auto form : { VoxGaussianFormEnum::Sampled, VoxGaussianFormEnum::Recursive })
  {
    const auto gaussian = Create<Gaussian>(m_Input);
    const auto gradient = Create<GradientMagnitude>(m_Input);
    const auto laplacian = Create<Laplacian>(m_Input);
    gaussian->SetOrder(Gaussian::OrderArrayType(std::array{ 0U, 2U, 1U }));
    gaussian->SetForm(form);
    gradient->SetForm(form);
    laplacian->SetForm(form);
    this->ExpectToStream(gaussian);
    this->ExpectToStream(gradient);
    this->ExpectToStream(laplacian);
  }
}

TEST_P(VoxDerivatives, TheyAreStepsOfAChain)
{
  const auto blur = Create<RecursiveSmoothing>(m_Input);
  const auto laplacian = Create<Laplacian>(blur->GetOutput());
  const auto chain = Create<VoxChainImageFilter<Volume>>(m_Input);
  chain->AddStep(RecursiveSmoothing::New());
  chain->AddStep(Laplacian::New());
  EXPECT_TRUE(AgreesWithinRange(Updated(chain), Updated(laplacian)));
}

TEST_P(VoxDerivatives, BadSettingsAreNamed)
{
  const auto filter = Create<Gaussian>(m_Input);
  filter->SetOrder(Gaussian::OrderArrayType::Filled(3));
  EXPECT_TRUE(FailsWith(filter, "order"));
  filter->SetOrder(Gaussian::OrderArrayType::Filled(1));
  filter->SetMaskImage(m_Input);
  EXPECT_TRUE(FailsWith(filter, "mask"));
}

TEST_P(VoxDerivatives, DropInsGiveStocksResults)
{
  this->ExpectStocksResults<RecursiveSmoothing>();
  this->ExpectStocksResults<RecursiveGradientMagnitude>();
  this->ExpectStocksResults<RecursiveLaplacian>();
}

TEST_P(VoxDerivatives, DropInsTakeThinVolumes)
{
  this->ExpectToTakeOneSlice<RecursiveSmoothing>();
  this->ExpectToTakeOneSlice<RecursiveGradientMagnitude>();
  this->ExpectToTakeOneSlice<RecursiveLaplacian>();
}

TEST_P(VoxDerivatives, ADropInThatMayRunInPlaceGivesTheSame)
{
  const auto filter = Create<RecursiveSmoothing>(MakeVolume());
  filter->InPlaceOn();
  EXPECT_TRUE(Agrees(Updated(filter), Updated(Create<RecursiveSmoothing>(m_Input))));
}

TEST(VoxRecursiveDropIns, ASigmaOfZeroGetsStocksError)
{
  const auto filter = RecursiveLaplacian::New();
  filter->SetBackend(VoxBackendEnum::CPU);
  filter->SetInput(MakeVolume());
  filter->SetSigma(0);
  try
  {
    filter->Update();
    FAIL();
  }
  catch (const ExceptionObject & exception)
  {
    EXPECT_NE(std::string(exception.GetDescription()).find("Sigma must be greater than zero"), std::string::npos);
  }
}
} // namespace
} // namespace itk::VoxTest
