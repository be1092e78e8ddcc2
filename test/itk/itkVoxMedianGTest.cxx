// The median's values. What it owes the pipeline is tested with the other filters.

#include "itkVoxMedianImageFilter.h"
#include "itkVoxTestSupport.h"
#include "reference.h"

#include <limits>

namespace itk::VoxTest
{
namespace
{
using Slice = Image<float, 2>;
using SliceMedian = VoxMedianImageFilter<Slice>;
using Median = VoxMedianImageFilter<Volume>;

template <typename TImage>
typename TImage::Pointer
DrawFrom(const std::vector<typename TImage::PixelType> & values, const typename TImage::RegionType & region)
{
  auto         image = MakeConstant<TImage>(region, 0);
  std::mt19937 generator;
  for (const auto & index : Indices(region))
  {
    image->SetPixel(index, values[generator() % values.size()]);
  }
  return image;
}

/** Noise of either sign, a constant, two values, the type's extremes, and any infinities and signed zeros. */
template <typename TPixel>
std::vector<std::vector<TPixel>>
Palettes()
{
  using Limits = std::numeric_limits<TPixel>;
  std::vector<TPixel> noise(4096);
  std::mt19937        generator;
  for (TPixel & value : noise)
  {
    const double share = std::uniform_real_distribution<double>()(generator);
    value = static_cast<TPixel>(share * Limits::lowest() + (1 - share) * Limits::max());
  }
  std::vector<std::vector<TPixel>> palettes = {
    noise, { 7 }, { 3, 100 }, { Limits::lowest(), Limits::lowest() + 1, Limits::max() - 1, Limits::max() }
  };
  if constexpr (Limits::has_infinity)
  {
    palettes.push_back({ -Limits::infinity(), Limits::infinity(), Limits::max() });
    palettes.push_back({ -TPixel{ 0 }, 0, Limits::denorm_min(), -Limits::denorm_min() });
  }
  return palettes;
}

template <typename TImage>
typename TImage::Pointer
StockMedian(const TImage * input, const typename TImage::SizeType & radius)
{
  const auto stock = MedianImageFilter<TImage, TImage>::New();
  stock->SetInput(input);
  stock->SetRadius(radius);
  return Updated(stock);
}

class VoxMedian : public OnEachBackend
{
protected:
  template <typename TPixel, unsigned int VDimension>
  static void
  ExpectStockResults(const Size<VDimension> & size, const std::vector<Size<VDimension>> & radii)
  {
    using ImageType = Image<TPixel, VDimension>;
    for (const auto & palette : Palettes<TPixel>())
    {
      const auto input = DrawFrom<ImageType>(palette, { Index<VDimension>::Filled(-3), size });
      for (const auto & radius : radii)
      {
        const auto filter = Create<VoxMedianImageFilter<ImageType>>(input);
        filter->SetRadius(radius);
        EXPECT_TRUE(Agrees(Updated(filter), StockMedian<ImageType>(input, radius)))
          << "radius " << radius << " on values such as " << +palette.front();
        EXPECT_EQ(filter->GetBackendUsed(), GetParam());
      }
    }
  }

  /** The largest radii pass the image along one axis. */
  template <typename TPixel>
  static void
  ExpectStockResults()
  {
    ExpectStockResults<TPixel, 2>({ { 37, 11 } },
                                  { { { 1, 1 } }, { { 2, 2 } }, { { 4, 4 } }, { { 0, 3 } }, { { 9, 12 } } });
    ExpectStockResults<TPixel, 3>({ { 13, 7, 4 } },
                                  { { { 1, 1, 1 } }, { { 2, 2, 2 } }, { { 2, 2, 0 } }, { { 3, 2, 5 } } });
  }
};
INSTANTIATE_TEST_SUITE_P(, VoxMedian, BothBackends, testing::PrintToStringParamName());

TEST_P(VoxMedian, EqualsStockOnUint8)
{
  ExpectStockResults<uint8_t>();
}

TEST_P(VoxMedian, EqualsStockOn16BitIntegers)
{
  ExpectStockResults<uint16_t>();
  ExpectStockResults<int16_t>();
}

TEST_P(VoxMedian, EqualsStockOnFloat)
{
  ExpectStockResults<float>();
}

TEST_P(VoxMedian, EqualsStockOnTheOtherTypes)
{
  const Size<2>              size{ { 21, 9 } };
  const std::vector<Size<2>> radii = { { { 1, 1 } }, { { 6, 5 } } };
  ExpectStockResults<int8_t>(size, radii);
  ExpectStockResults<uint32_t>(size, radii);
  ExpectStockResults<int32_t>(size, radii);
  ExpectStockResults<double>(size, radii);
}

TEST_P(VoxMedian, OrdersMinusZeroBelowZero)
{
  for (const float majority : { -0.0F, 0.0F })
  {
    const auto input = MakeConstant<Slice>(Size<2>{ { 3, 3 } }, majority);
    std::fill_n(input->GetBufferPointer() + 2, 4, -majority);
    EXPECT_EQ(std::signbit(Updated(Create<SliceMedian>(input))->GetPixel({ { 1, 1 } })), std::signbit(majority));
  }
}

TEST_P(VoxMedian, IsNanExactlyWhereTheWindowHoldsOne)
{
  const Slice::RegionType region(Size<2>{ { 3, 3 } });
  for (const auto & place : Indices(region))
  {
    const auto input = MakeConstant<Slice>(region, NAN);
    float      next = 1;
    for (const auto & index : Indices(region))
    {
      input->SetPixel(index, index == place ? NAN : next++);
    }
    const auto output = Updated(Create<SliceMedian>(input));
    for (const auto & index : Indices(region))
    {
      const bool reached = std::abs(index[0] - place[0]) <= 1 && std::abs(index[1] - place[1]) <= 1;
      EXPECT_EQ(std::isnan(output->GetPixel(index)), reached) << "at " << index << " with the NaN at " << place;
    }
  }
}

TEST_P(VoxMedian, TakesARadiusInMillimetres)
{
  const auto input = MakeVolume();
  input->SetSpacing(std::array{ 0.5, 0.5, 5.0 }.data());
  const auto filter = Create<Median>(input);
  const auto expectRadius = [&](const Size<3> & radius) {
    EXPECT_TRUE(Agrees(Updated(filter), StockMedian<Volume>(input, radius)));
    EXPECT_EQ(filter->GetRadius(), radius);
  };
  filter->SetPhysicalRadius(1);
  expectRadius({ { 2, 2, 0 } });

  const ModifiedTimeType updated = filter->GetOutput()->GetUpdateMTime();
  EXPECT_EQ(Updated(filter)->GetUpdateMTime(), updated);

  input->SetSpacing(std::array{ 1.0, 0.4, 2.0 }.data());
  expectRadius({ { 1, 3, 1 } });
  filter->SetRadius(1);
  expectRadius({ { 1, 1, 1 } });
}

TEST_P(VoxMedian, HasEveryBoundary)
{
  const auto     input = MakeNoise<Slice>(Size<2>{ { 9, 4 } });
  const vox_view view = vox_dense_view(input->GetBufferPointer(), VOX_FLOAT32, 9, 4, 1);
  const auto     filter = Create<SliceMedian>(input);
  filter->SetRadius(Size<2>{ { 2, 5 } });
  filter->SetBoundaryValue(90);
  for (const vox_boundary boundary :
       { VOX_BOUNDARY_CONSTANT, VOX_BOUNDARY_REFLECT, VOX_BOUNDARY_MIRROR, VOX_BOUNDARY_WRAP })
  {
    filter->SetBoundary(static_cast<VoxBoundaryEnum>(boundary));
    const vox_median_params parameters{ sizeof parameters, { { 2, 5, 0 }, VOX_UNITS_VOXELS }, boundary, 90 };
    const auto              output = Updated(filter);
    for (const auto & index : Indices(input->GetBufferedRegion()))
    {
      const int64_t at[3] = { index[0], index[1], 0 };
      ASSERT_EQ(output->GetPixel(index), ref_median(&view, &parameters, at).value) << filter->GetBoundary() << index;
    }
  }
  filter->SetBoundary(VoxBoundaryEnum::Crop);
  std::vector<float> corner;
  for (const auto & index : Indices(ImageRegion<2>(Size<2>{ { 3, 4 } })))
  {
    corner.push_back(input->GetPixel(index));
  }
  std::sort(corner.begin(), corner.end());
  EXPECT_EQ(Updated(filter)->GetPixel({ { 0, 0 } }), corner[6]);
}

TEST_P(VoxMedian, RoundsAndSaturatesIntoAnotherType)
{
  for (const auto & [value, expected] : { std::pair(2.75F, 3), std::pair(300.F, 255), std::pair(-4.F, 0) })
  {
    const auto filter =
      Create<VoxMedianImageFilter<Slice, Image<uint8_t, 2>>>(MakeConstant<Slice>(Size<2>{ { 3, 3 } }, value));
    EXPECT_EQ(Updated(filter)->GetPixel({ { 1, 1 } }), expected);
  }
}

TEST(VoxMedianStockCode, RunsForAWindowPastTheLimit)
{
  const auto input = MakeNoise<Slice>(Size<2>{ { 2, 1 } });
  for (const Size<2> & radius : { Size<2>{ { 512, 512 } }, Size<2>{ { VOX_MAX_RADIUS + 1, 0 } } })
  {
    const auto filter = SliceMedian::New();
    filter->SetInput(input);
    filter->SetRadius(radius);
    filter->SetBackend(VoxBackendEnum::CUDA);
    EXPECT_TRUE(FailsWith(filter, "a window of over"));
    filter->SetBackend(VoxBackendEnum::Auto);
    EXPECT_TRUE(Agrees(Updated(filter), input));
    EXPECT_EQ(filter->GetBackendUsed(), VoxBackendEnum::Stock);
  }
}

TEST(VoxMedianStockCode, DoesNotRunForANegativeRadius)
{
  const auto filter = SliceMedian::New();
  filter->SetInput(MakeNoise<Slice>(Size<2>{ { 2, 1 } }));
  filter->SetRadius(Size<2>{ { 1, static_cast<SizeValueType>(-1) } });
  EXPECT_TRUE(FailsWith(filter, "the radius along axis 1 is -1"));
}

TEST(VoxMedianStockCode, TakesAPhysicalRadiusButNoOtherBoundary)
{
  using WideSlice = Image<int64_t, 2>;
  const auto input = MakeNoise<WideSlice>(Size<2>{ { 9, 8 } });
  input->SetSpacing(std::array{ 0.5, 5.0 }.data());
  const auto filter = VoxMedianImageFilter<WideSlice>::New();
  filter->SetInput(input);
  filter->SetBackend(VoxBackendEnum::Auto);
  filter->SetPhysicalRadius(1);
  EXPECT_TRUE(Agrees(Updated(filter), StockMedian<WideSlice>(input, { { 2, 0 } })));
  EXPECT_NE(filter->GetMethodUsed().find("int64"), std::string::npos);

  filter->SetBoundary(VoxBoundaryEnum::Mirror);
  EXPECT_TRUE(FailsWith(filter, "the stock code does not support any boundary but nearest"));
}

TEST(VoxMedianErrors, APhysicalRadiusMustBeALength)
{
  const auto filter = Median::New();
  filter->SetInput(MakeVolume());
  for (const double radius : { -1.0, 1e30, double{ NAN } })
  {
    filter->SetPhysicalRadius(radius);
    EXPECT_TRUE(FailsWith(filter, "PhysicalRadius"));
  }
}
} // namespace
} // namespace itk::VoxTest
