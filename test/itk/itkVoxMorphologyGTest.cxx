// The rank and morphology classes beside the stock ones, on seeded random images, kernels and settings.

#include "itkBinaryBallStructuringElement.h"
#include "itkMultiThreaderBase.h"
#include "itkVoxBinaryDilateImageFilter.h"
#include "itkVoxBinaryErodeImageFilter.h"
#include "itkVoxBinaryMedianImageFilter.h"
#include "itkVoxBinaryMorphologicalClosingImageFilter.h"
#include "itkVoxBinaryMorphologicalOpeningImageFilter.h"
#include "itkVoxGrayscaleDilateImageFilter.h"
#include "itkVoxGrayscaleErodeImageFilter.h"
#include "itkVoxGrayscaleMorphologicalClosingImageFilter.h"
#include "itkVoxGrayscaleMorphologicalOpeningImageFilter.h"
#include "itkVoxRankImageFilter.h"
#include "itkVoxTestSupport.h"

namespace itk::VoxTest::Morphology
{
using Shorts = Image<short, 3>;
using Flat = FlatStructuringElement<3>;
using Floats = Image<float, 2>;
using FloatBall = BinaryBallStructuringElement<float, 2>;

constexpr unsigned int Seeds = 42;

enum Shape
{
  Box,
  Ball,
  Cross,
  Annulus,
  Polygon,
  Scattered,
  ScatteredWithoutCentre,
  ShapeCount
};

/** One random case. The seeds take the kernel's shapes in turn. */
template <typename TImage>
class Trial
{
public:
  static constexpr unsigned int Dimension = TImage::ImageDimension;
  using Kernel = FlatStructuringElement<Dimension>;
  using Pixel = typename TImage::PixelType;

  Trial(unsigned int seed, VoxBackendEnum backend, unsigned int values)
    : shape(static_cast<Shape>(seed % ShapeCount))
    , m_Random(seed)
    , m_Backend(backend)
  {
    typename TImage::RegionType region;
    for (unsigned int axis = 0; axis < Dimension; ++axis)
    {
      radius[axis] = shape == Annulus || shape == Polygon ? 2 + this->Below(2) : this->Below(4);
      region.SetIndex(axis, static_cast<int>(this->Below(9)) - 4);
      region.SetSize(axis, 3 + this->Below(Dimension == 2 ? 40 : 8)); // The stock code goes wrong on thinner images.
    }
    radius[0] += radius == Size<Dimension>{}; // It also does with a box of one pixel.
    // One value fills most of some images, so that an erosion leaves something and a dilation does not fill all.
    input = MakeConstant<TImage>(region, 0);
    common = static_cast<Pixel>(this->Below(values));
    const unsigned int rarity = 1U << this->Below(7);
    for (const auto & index : Indices(region))
    {
      input->SetPixel(index, this->Below(rarity) == 0 ? static_cast<Pixel>(this->Below(values)) : common);
    }
    kernel = this->DrawKernel();
  }

  unsigned int
  Below(unsigned int limit)
  {
    return static_cast<unsigned int>(m_Random() % limit);
  }

  bool
  HasCentre() const
  {
    return kernel.GetCenterValue();
  }

  bool
  IsSymmetric() const
  {
    return std::equal(kernel.Begin(), kernel.End(), std::make_reverse_iterator(kernel.End()));
  }

  /** Streamed and then whole, it must equal the stock filter, and by the core unless `stockCodeRuns`. */
  template <typename TVoxFilter>
  void
  Compare(const std::function<void(typename TVoxFilter::StockFilterType &)> & setUp, bool stockCodeRuns = false)
  {
    const auto source = CastImageFilter<TImage, TImage>::New();
    source->InPlaceOff();
    source->SetInput(input);
    const auto ours = TVoxFilter::New();
    ours->SetInput(source->GetOutput());
    ours->SetBackend(stockCodeRuns ? VoxBackendEnum::Auto : m_Backend);
    const auto stock = TVoxFilter::StockFilterType::New();
    stock->SetInput(input);
    setUp(*ours);
    setUp(*stock);
    SCOPED_TRACE(testing::Message() << ours->GetNameOfClass() << ", shape " << shape << ", radius " << radius
                                    << ", size " << input->GetBufferedRegion().GetSize());

    if (!stockCodeRuns)
    {
      const auto streamer = StreamingImageFilter<TImage, TImage>::New();
      streamer->SetInput(ours->GetOutput());
      streamer->SetNumberOfStreamDivisions(3);
      EXPECT_TRUE(Agrees(Updated(streamer), Updated(stock))) << "streamed";
    }
    ours->UpdateLargestPossibleRegion();
    EXPECT_EQ(ours->GetOutput()->GetBufferedRegion(), input->GetBufferedRegion());
    EXPECT_TRUE(Agrees(Updated(ours), Updated(stock)));
    EXPECT_EQ(ours->GetBackendUsed() == VoxBackendEnum::Stock, stockCodeRuns) << ours->GetMethodUsed();
  }

  Shape                    shape;
  Size<Dimension>          radius;
  Kernel                   kernel;
  typename TImage::Pointer input;
  Pixel                    common;

private:
  Kernel
  DrawKernel()
  {
    switch (shape)
    {
      case Box:
        return Kernel::Box(radius);
      case Ball:
        return Kernel::Ball(radius);
      case Cross:
        return Kernel::Cross(radius);
      case Annulus:
        return Kernel::Annulus(radius, 1, this->Below(2));
      case Polygon:
        return Kernel::Polygon(radius, Dimension == 2 ? 4 : 7);
      default:
        radius[0] = std::max<SizeValueType>(radius[0], 1);
        Kernel scattered = Kernel::Cross(radius);
        std::generate(scattered.Begin(), scattered.End(), [&] { return this->Below(3) == 0; });
        const auto centre = scattered.GetCenterNeighborhoodIndex();
        scattered[centre] = shape == Scattered;
        scattered[centre + 1] = true;
        return scattered;
    }
  }

  std::mt19937   m_Random;
  VoxBackendEnum m_Backend;
};

template <typename TImage, typename TKernel = FlatStructuringElement<TImage::ImageDimension>>
void
CompareRank(unsigned int seed, VoxBackendEnum backend)
{
  Trial<TImage> trial(seed, backend, 100);
  // The stock code reads out of bounds where a window holds no pixel.
  if (!trial.HasCentre())
  {
    trial.kernel[trial.kernel.GetCenterNeighborhoodIndex() - 1] = true;
    trial.kernel[trial.kernel.GetCenterNeighborhoodIndex() + 1] = true;
  }
  const float rank = static_cast<float>(trial.Below(21)) / 20;
  trial.template Compare<VoxRankImageFilter<TImage, TImage, TKernel>>([&](auto & filter) {
    filter.SetKernel(trial.kernel);
    filter.SetRank(rank);
  });
}

template <typename TImage, typename TKernel = FlatStructuringElement<TImage::ImageDimension>>
void
CompareGrayscale(unsigned int seed, VoxBackendEnum backend)
{
  using Dilate = VoxGrayscaleDilateImageFilter<TImage, TImage, TKernel>;
  using Algorithm = typename Dilate::AlgorithmEnum;
  Trial<TImage> trial(seed, backend, 100);
  const auto    algorithm = std::array{
    Algorithm::BASIC, Algorithm::HISTO, Algorithm::ANCHOR, Algorithm::VHGW
  }[trial.Below(trial.kernel.GetDecomposable() ? 4 : 2)];
  const bool stockCodeRuns = trial.shape == Polygon && (algorithm == Algorithm::ANCHOR || algorithm == Algorithm::VHGW);
  const bool setsBoundary = trial.Below(2), safeBorder = trial.Below(2);
  const auto boundary = static_cast<typename TImage::PixelType>(trial.Below(100));

  const auto setUpPass = [&](auto & filter) {
    filter.SetKernel(trial.kernel);
    filter.SetAlgorithm(algorithm);
    if (setsBoundary)
    {
      filter.SetBoundary(boundary);
    }
  };
  trial.template Compare<Dilate>(setUpPass, stockCodeRuns);
  trial.template Compare<VoxGrayscaleErodeImageFilter<TImage, TImage, TKernel>>(setUpPass, stockCodeRuns);

  const auto setUpPair = [&](auto & filter) {
    filter.SetKernel(trial.kernel);
    filter.SetAlgorithm(algorithm);
    filter.SetSafeBorder(safeBorder);
  };
  const bool pairRunsStockCode = stockCodeRuns || !trial.HasCentre() || !trial.IsSymmetric();
  trial.template Compare<VoxGrayscaleMorphologicalOpeningImageFilter<TImage, TImage, TKernel>>(setUpPair,
                                                                                               pairRunsStockCode);
  trial.template Compare<VoxGrayscaleMorphologicalClosingImageFilter<TImage, TImage, TKernel>>(setUpPair,
                                                                                               pairRunsStockCode);
}

template <typename TImage, typename TKernel = FlatStructuringElement<TImage::ImageDimension>>
void
CompareBinary(unsigned int seed, VoxBackendEnum backend)
{
  using Pixel = typename TImage::PixelType;
  Trial<TImage> trial(seed, backend, 3);
  const auto    foreground = trial.Below(2) ? trial.common : static_cast<Pixel>(trial.Below(3));
  const auto    background = static_cast<Pixel>(trial.Below(5));
  const bool    flag = trial.Below(2);

  const auto setUpPass = [&](auto & filter) {
    filter.SetKernel(trial.kernel);
    filter.SetForegroundValue(foreground);
    filter.SetBackgroundValue(background);
    filter.SetBoundaryToForeground(flag);
  };
  trial.template Compare<VoxBinaryDilateImageFilter<TImage, TImage, TKernel>>(setUpPass);
  trial.template Compare<VoxBinaryErodeImageFilter<TImage, TImage, TKernel>>(setUpPass, foreground == background);
  trial.template Compare<VoxBinaryMedianImageFilter<TImage, TImage>>([&](auto & filter) {
    filter.SetRadius(trial.radius);
    filter.SetForegroundValue(foreground);
    filter.SetBackgroundValue(background);
  });

  const bool stockCodeRuns = !trial.HasCentre() || !trial.IsSymmetric();
  trial.template Compare<VoxBinaryMorphologicalOpeningImageFilter<TImage, TImage, TKernel>>(
    [&](auto & filter) {
      filter.SetKernel(trial.kernel);
      filter.SetForegroundValue(foreground);
      filter.SetBackgroundValue(background);
    },
    stockCodeRuns || foreground == background);
  trial.template Compare<VoxBinaryMorphologicalClosingImageFilter<TImage, TImage, TKernel>>(
    [&](auto & filter) {
      filter.SetKernel(trial.kernel);
      filter.SetForegroundValue(foreground);
      filter.SetSafeBorder(flag);
    },
    stockCodeRuns);
}

class VoxMorphology : public OnEachBackend
{
protected:
  /** The stock algorithms that go line by line fail on a thread's piece that is one pixel thick. */
  VoxMorphology()
    : m_Threads(MultiThreaderBase::GetGlobalDefaultNumberOfThreads())
  {
    MultiThreaderBase::SetGlobalDefaultNumberOfThreads(1);
  }
  ~VoxMorphology() override { MultiThreaderBase::SetGlobalDefaultNumberOfThreads(m_Threads); }

  static void
  ForEachSeed(void (*compare)(unsigned int, VoxBackendEnum))
  {
    for (unsigned int seed = 0; seed < Seeds; ++seed)
    {
      SCOPED_TRACE(testing::Message() << "seed " << seed);
      compare(seed, GetParam());
    }
  }

private:
  const ThreadIdType m_Threads;
};
INSTANTIATE_TEST_SUITE_P(, VoxMorphology, BothBackends, testing::PrintToStringParamName());

TEST_P(VoxMorphology, RankEqualsStock)
{
  ForEachSeed(CompareRank<Shorts>);
}

TEST_P(VoxMorphology, GrayscaleFiltersEqualStock)
{
  ForEachSeed(CompareGrayscale<Shorts>);
}

TEST_P(VoxMorphology, BinaryFiltersEqualStock)
{
  ForEachSeed(CompareBinary<Shorts>);
}

TEST_P(VoxMorphology, TheDefaultsAreStocks)
{
  Trial<Shorts> trial(1, GetParam(), 3);
  std::fill_n(trial.input->GetBufferPointer(), trial.input->GetBufferedRegion().GetNumberOfPixels() / 2, SHRT_MAX);
  const auto nothing = [](auto &) {};
  trial.Compare<VoxRankImageFilter<Shorts, Shorts>>(nothing);
  trial.Compare<VoxBinaryMedianImageFilter<Shorts, Shorts>>(nothing);
  trial.Compare<VoxGrayscaleErodeImageFilter<Shorts, Shorts, Flat>>(nothing);
  trial.Compare<VoxBinaryDilateImageFilter<Shorts, Shorts, Flat>>(nothing);
  trial.Compare<VoxBinaryErodeImageFilter<Shorts, Shorts, Flat>>(nothing);
}

TEST_P(VoxMorphology, WhatTheCoreLacksRunsTheStockCode)
{
  using Dilate = VoxGrayscaleDilateImageFilter<Floats, Floats, FloatBall>;
  Trial<Floats> trial(1, GetParam(), 100);
  FloatBall     ball;
  ball.SetRadius(2);
  ball.CreateStructuringElement();
  const auto setBall = [&](auto & filter) { filter.SetKernel(ball); };
  trial.Compare<Dilate>(setBall);
  trial.Compare<VoxBinaryDilateImageFilter<Floats, Floats, FloatBall>>(setBall, true);

  // The stock code passes over a NaN.
  trial.input->SetPixel(trial.input->GetBufferedRegion().GetUpperIndex(), NAN);
  trial.Compare<Dilate>(setBall, true);
  trial.input->SetPixel(trial.input->GetBufferedRegion().GetUpperIndex(), 0);
  ball[0] = -1;
  trial.Compare<Dilate>(setBall, true);

  Trial<Shorts> labels(1, GetParam(), 3);
  Flat          kernel = Flat::Cross({ { VOX_MAX_FOOTPRINT_WIDTH / 2 + 1, 0, 0 } });
  const auto    setKernel = [&](auto & filter) {
    filter.SetKernel(kernel);
    filter.SetForegroundValue(1);
  };
  kernel[1] = false;
  labels.Compare<VoxBinaryDilateImageFilter<Shorts, Shorts, Flat>>(setKernel, true);
  kernel = Flat::Cross({ { 0, 0, 0 } });
  kernel[0] = false;
  labels.Compare<VoxBinaryDilateImageFilter<Shorts, Shorts, Flat>>(setKernel, true);
}

TEST_P(VoxMorphology, ThinImagesGetWhatTheBasicStockAlgorithmGives)
{
  using Dilate = VoxGrayscaleDilateImageFilter<Shorts, Shorts, Flat>;
  const Size<3> radius{ { 1, 1, 4 } };
  for (const auto & size : { Size<3>{ { 9, 9, 1 } }, Size<3>{ { 9, 2, 9 } }, Size<3>{ { 1, 9, 2 } } })
  {
    const auto input = MakeNoise<Shorts>(size);
    const auto stock = Dilate::StockFilterType::New();
    stock->SetInput(input);
    stock->SetRadius(radius);
    stock->SetAlgorithm(Dilate::AlgorithmEnum::BASIC);
    const auto dilate = Create<Dilate>(input);
    dilate->SetRadius(radius);
    EXPECT_TRUE(Agrees(Updated(dilate), Updated(stock))) << size;
    const auto rank = Create<VoxRankImageFilter<Shorts, Shorts>>(input);
    rank->SetRadius(radius);
    rank->SetRank(1);
    EXPECT_TRUE(Agrees(Updated(rank), Updated(stock))) << size;
  }
}

TEST_P(VoxMorphology, ABoxOfOnePixelChangesNothing)
{
  const auto input = MakeNoise<Shorts>(Size<3>{ { 5, 4, 3 } });
  const auto opening = Create<VoxGrayscaleMorphologicalOpeningImageFilter<Shorts, Shorts, Flat>>(input);
  opening->SetRadius(0);
  EXPECT_TRUE(Agrees(Updated(opening), input));
}
} // namespace itk::VoxTest::Morphology
