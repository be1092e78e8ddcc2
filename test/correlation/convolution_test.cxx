// Convolution with any kernel against the reference, by every method.
#include <cfloat>
#include <cmath>

#include "kernel_cases.h"

namespace {

constexpr std::array kForcedMethods = {VOX_METHOD_DIRECT, VOX_METHOD_FFT, VOX_METHOD_SEPARABLE};

Filter RandomConvolution(Index size, vox_method method, vox_shape shape = VOX_SHAPE_DEFAULT,
                         Edge edge = kDefaultEdge, unsigned seed = 1) {
  return Convolution(RandomKernel(size, seed, method), method, shape, edge);
}

class ConvolutionBounds : public OnKernelCases {
protected:
  void SweepBy(vox_method method) {
    Sweep(5, [=](Index size, vox_shape shape, Edge edge, unsigned turn) {
      return RandomConvolution(size, method, shape, edge, turn);
    });
  }
};

TEST_P(ConvolutionBounds, Direct) { SweepBy(VOX_METHOD_DIRECT); }
TEST_P(ConvolutionBounds, Fft) { SweepBy(VOX_METHOD_FFT); }
TEST_P(ConvolutionBounds, Separable) { SweepBy(VOX_METHOD_SEPARABLE); }
TEST_P(ConvolutionBounds, Auto) { SweepBy(VOX_METHOD_AUTO); }

TEST_P(ConvolutionBounds, Taps) {
  Sweep(5, [](Index size, vox_shape shape, Edge edge, unsigned turn) {
    return Separable(RandomTaps(size, turn), edge, shape);
  });
}

TEST_P(ConvolutionBounds, EveryOutputType) {
  for (const vox_method method : kDirectAndFft)
    for (const vox_type input : kTypes)
      for (const vox_type output : kTypes)
        ASSERT_TRUE(IsRight(RandomConvolution({3, 2, 1}, method, kOutputShapes.at(output % 3)),
                            Image(input, {9, 4, 2}).FillWithNoise(output), output));
}

TEST_P(ConvolutionBounds, StridedViews) {
  const std::array layouts = {Layout::PaddedRows, Layout::Interleaved, Layout::Reversed, Layout::Transposed};
  size_t turn = 0;
  for (const vox_method method : kDirectAndFft)
    for (const vox_type type : {VOX_UINT8, VOX_INT16, VOX_FLOAT32, VOX_FLOAT64})
      for (const Layout layout : layouts) {
        ++turn;
        const Image kernel = Image(VOX_FLOAT32, {4, 3, 2}, layout).FillWithNoise(1, -0.1, 0.15);
        ASSERT_TRUE(IsRight(Convolution(kernel, method, kOutputShapes.at(turn % 3), kEdges.at(turn % 5)),
                            Image(type, {71, 4, 3}, layout).FillWithNoise(2), type,
                            layouts.at(turn * 3 / 4 % 4)));
      }
}

TEST_P(ConvolutionBounds, DirectAtEveryWidth) {
  const Image slice = Image(VOX_FLOAT32, {70, 23, 1}).FillWithNoise(1);
  const Image volume = Image(VOX_INT16, {21, 6, 7}).FillWithNoise(2);
  for (int64_t width = 1; width <= 20; ++width) {
    const vox_shape shape = kOutputShapes.at(width % 3);
    const Edge edge = kEdges.at(width % 5);
    ASSERT_TRUE(IsRight(RandomConvolution({width, width, 1}, VOX_METHOD_DIRECT, shape, edge), slice));
    ASSERT_TRUE(IsRight(
        RandomConvolution({width, 1 + width % 4, 1 + width % 7}, VOX_METHOD_DIRECT, shape, edge), volume));
    ASSERT_TRUE(
        IsRight(RandomConvolution({width, 2, 1}, VOX_METHOD_DIRECT, shape, edge), slice, VOX_FLOAT64));
  }
}

// The sizes lead the FFT through its radices, along each axis.
TEST_P(ConvolutionBounds, FftAtManyLengths) {
  for (int64_t length = 2; length < 700; length += 1 + length / 4)
    for (int axis = 0; axis < 3; ++axis) {
      Index size = {2, 2, 1}, width = {2, 1, 1};
      size[axis] = length;
      width[axis] = 1 + length / 2;
      const Image input = Image(length % 2 ? VOX_FLOAT32 : VOX_FLOAT64, size).FillWithNoise(1);
      ASSERT_TRUE(IsRight(RandomConvolution(width, VOX_METHOD_FFT, VOX_SHAPE_VALID), input));
    }
}

TEST_P(ConvolutionBounds, LargeKernels) {
  for (const auto &[size, width] : {Sizes{{90, 1, 1}, {1025, 1, 1}}, Sizes{{3, 40, 1}, {2, 700, 1}},
                                    Sizes{{13, 11, 1}, {67, 64, 1}}, Sizes{{5, 4, 6}, {18, 17, 19}}})
    for (const vox_method method : kDirectAndFft)
      for (const vox_type type : {VOX_FLOAT32, VOX_FLOAT64})
        EXPECT_TRUE(IsRight(RandomConvolution(width, method, VOX_SHAPE_SAME, {VOX_BOUNDARY_REFLECT}),
                            Image(type, size).FillWithNoise(3)));
}

// Every product rounds the same way, so errors add up and do not cancel.
TEST_P(ConvolutionBounds, AConstantKernelOnAConstantImage) {
  for (const Index width :
       {Index{20, 20, 1}, Index{3001, 1, 1}, Index{1, 3001, 1}, Index{71, 71, 1}, Index{17, 17, 17}})
    for (const vox_method method : kForcedMethods)
      for (const double value : {0.1, 1000.7})
        EXPECT_TRUE(IsRight(Convolution(Image(VOX_FLOAT32, width).Fill(1.0 / 3), method, VOX_SHAPE_SAME, {}),
                            Image(VOX_FLOAT32, {2, 2, 1}).Fill(value)));
}

RUN_ON_EVERY_TARGET(ConvolutionBounds);

class ConvolutionValues : public OnKernelCases {
protected:
  Image Filtered(const Filter &filter, const Image &input, vox_type type = VOX_TYPE_DEFAULT) const {
    return runner.Run(filter, input, type).outputs[0];
  }
  bool RunsSeparably(const Image &kernel, vox_type type) const {
    const Filter filter = Convolution(kernel, VOX_METHOD_AUTO);
    const Image input = Image(type, {20, 14, 3}).FillWithNoise(1);
    const Result result = runner.Run(filter, input);
    EXPECT_TRUE(MeetsBounds(filter, input, result));
    const std::string method = result.report.method;
    return method == "fused" || method.rfind("separable", 0) == 0;
  }
};

TEST_P(ConvolutionValues, IntegersSaturate) {
  const Image input = Image(VOX_UINT8, {5, 5, 1}).Fill(200);
  for (const vox_method method : kForcedMethods)
    for (const auto &[weight, expected] : {std::pair{1, 255}, {-1, 0}})
      EXPECT_EQ(Filtered(Convolution(Image(VOX_INT8, {3, 3, 1}).Fill(weight), method), input, VOX_UINT8)
                    .At({2, 2, 0}),
                expected);
}

TEST_P(ConvolutionValues, AnEvenKernelIsCentredAsInMatlab) {
  Image impulse = Image(VOX_FLOAT32, {7, 1, 1}).Fill(0);
  impulse.Set({3, 0, 0}, 1);
  for (const vox_method method : kForcedMethods)
    for (const auto &[shape, expected] :
         {std::pair{VOX_SHAPE_SAME, "0123400"}, {VOX_SHAPE_FULL, "0001234000"}, {VOX_SHAPE_VALID, "1234"}}) {
      const Image output =
          Filtered(Convolution(OuterProduct({{{1, 2, 3, 4}}}), method, shape), impulse, VOX_INT8);
      std::string digits;
      output.ForEach([&](Index at) { digits += std::to_string(std::lround(output.At(at))); });
      EXPECT_EQ(digits, expected) << vox_method_name(method);
    }
}

TEST_P(ConvolutionValues, ReflectionGoesOnPastTheImagesFarSide) {
  const Image squares =
      Image(VOX_FLOAT32, {2, 2, 1}).Fill([](Index at) { return std::pow(1 + at[0] + 2 * at[1], 2); });
  const Image ones = Image(VOX_UINT8, {17, 17, 1}).Fill(1);
  for (const vox_method method : kForcedMethods)
    EXPECT_EQ(Filtered(Convolution(ones, method, VOX_SHAPE_SAME, {VOX_BOUNDARY_REFLECT}), squares, VOX_INT16)
                  .At({0, 0, 0}),
              2041);
}

TEST_P(ConvolutionValues, KernelsOfEveryType) {
  const Image input = Image(VOX_INT16, {12, 9, 1}).FillWithNoise(1);
  for (const vox_method method : kDirectAndFft)
    for (const vox_type type : kTypes)
      EXPECT_TRUE(IsRight(Convolution(Image(type, {3, 4, 1}).FillWithNoise(2), method), input));
}

TEST_P(ConvolutionValues, AKernelOfZerosGivesZeros) {
  for (const vox_method method : {VOX_METHOD_AUTO, VOX_METHOD_DIRECT, VOX_METHOD_FFT})
    EXPECT_TRUE(IsRight(Convolution(Image(VOX_FLOAT32, {3, 4, 1}).Fill(0), method),
                        Image(VOX_FLOAT32, {12, 9, 1}).FillWithNoise(1)));
}

TEST_P(ConvolutionValues, NormalizingKeepsTheLevel) {
  const Image level = Image(VOX_UINT8, {9, 8, 3}).Fill(100),
              noise = Image(VOX_FLOAT64, {9, 8, 3}).FillWithNoise(1);
  std::vector<Filter> filters = {Separable({{{1, 2, 4}, {}, {-3, 1}}}, {}, VOX_SHAPE_FULL, true)};
  for (const vox_method method : kForcedMethods)
    filters.push_back(Convolution(RandomKernel({5, 4, 2}, 2, method), method, VOX_SHAPE_SAME, {}, true));
  for (const Filter &filter : filters) {
    EXPECT_EQ(Filtered(filter, level, VOX_UINT8).At({4, 4, 1}), 100) << filter.name;
    EXPECT_TRUE(IsRight(filter, noise));
  }
}

TEST_P(ConvolutionValues, AutoFindsRankOne) {
  const Taps derivative = {{{-1, -4, -5, 0, 5, 4, 1}, {0, 1, 4, 6, 4, 1}, {1, 2, 1}}};
  for (const vox_type type : {VOX_FLOAT32, VOX_FLOAT64}) {
    EXPECT_TRUE(RunsSeparably(OuterProduct(derivative, VOX_INT16), type));
    EXPECT_TRUE(RunsSeparably(OuterProduct(RandomTaps({9, 8, 0}, 1)), type));
    EXPECT_FALSE(RunsSeparably(RandomKernel({9, 8, 1}, 1), type));
  }
}

TEST_P(ConvolutionValues, ANearlyRankOneKernelKeepsTheBounds) {
  const Image rounded = OuterProduct(RandomTaps({9, 8, 0}, 1), VOX_FLOAT32);
  EXPECT_TRUE(RunsSeparably(rounded, VOX_FLOAT32));
  EXPECT_FALSE(RunsSeparably(rounded, VOX_FLOAT64));
  // The sum of the magnitudes is 9, so the bounds are 9e-5 and 9e-11 of an impulse.
  for (const auto &[type, excess] : {std::pair{VOX_FLOAT32, 3e-4}, {VOX_FLOAT64, 3e-10}}) {
    Image kernel = Image(VOX_FLOAT64, {3, 3, 1}).Fill(1);
    kernel.Set({2, 1, 0}, 1 + excess);
    EXPECT_FALSE(RunsSeparably(kernel, type));
  }
}

TEST_P(ConvolutionValues, EveryMagnitude) {
  for (const vox_method method : kForcedMethods)
    for (const auto &[type, largest] : {std::pair{VOX_FLOAT32, 1e-12},
                                        {VOX_FLOAT32, 1e15},
                                        {VOX_FLOAT32, 1e33},
                                        {VOX_FLOAT32, FLT_MAX},
                                        {VOX_FLOAT64, 1e-12},
                                        {VOX_FLOAT64, 1e200},
                                        {VOX_FLOAT64, DBL_MAX}})
      for (const double lowest : {-largest, largest / 2})
        for (const bool normalize : {false, true}) {
          const Filter filter =
              Convolution(RandomKernel({5, 4, 1}, 2, method), method, VOX_SHAPE_SAME, {}, normalize);
          const Image input = Image(type, {19, 11, 1}).FillWithNoise(1, lowest, largest);
          EXPECT_TRUE(IsRight(filter, input, normalize ? type : VOX_FLOAT32)) << lowest << " to " << largest;
        }
}

TEST_P(ConvolutionValues, KernelsPastTheRangeOfFloat32) {
  for (const vox_method method : kForcedMethods)
    for (const auto &[weight, largest] : {std::pair{1e-50, 1e30}, {1e45, 1e-12}, {1e30, 1e15}}) {
      Image kernel = RandomKernel({5, 4, 1}, 2, method);
      kernel.Fill([&, factor = weight](Index at) { return kernel.At(at) * factor; });
      EXPECT_TRUE(IsRight(Convolution(kernel, method),
                          Image(VOX_FLOAT32, {19, 11, 1}).FillWithNoise(1, -largest, largest)))
          << weight;
    }
}

TEST_P(ConvolutionValues, ABrightOffset) {
  for (const vox_method method : kForcedMethods)
    for (const vox_type type : {VOX_UINT16, VOX_FLOAT32, VOX_FLOAT64})
      EXPECT_TRUE(IsRight(RandomConvolution({9, 6, 1}, method),
                          Image(type, {41, 23, 1}).FillWithNoise(1, 60000, 60004)));
}

TEST_P(ConvolutionValues, NonFiniteVoxelsMarkExactlyTheirWindows) {
  size_t turn = 0;
  for (const vox_method method : kForcedMethods)
    for (const vox_shape shape : kOutputShapes)
      for (size_t edge = 0; edge < 5; ++edge, ++turn) {
        Image input = Image(turn % 2 ? VOX_FLOAT32 : VOX_FLOAT64, {19, 10, 4}).FillWithNoise(1);
        input.Set({0, 1, 0}, NAN);
        input.Set({9, 5, 2}, turn % 4 < 2 ? NAN : -HUGE_VAL);
        input.Set({18, 9, 3}, INFINITY);
        EXPECT_TRUE(IsRightEverywhere(RandomConvolution({4, 3, 2}, method, shape, kEdges.at(edge)), input));
      }
}

TEST_P(ConvolutionValues, AZeroWeightDoesNotHideANan) {
  Image input = Image(VOX_FLOAT32, {12, 9, 1}).FillWithNoise(1);
  input.Set({5, 4, 0}, NAN);
  for (const vox_method method : kForcedMethods) {
    const Filter filter = Convolution(OuterProduct({{{0, 1, 0, 2, 0}, {0, 1, 1}}}), method);
    EXPECT_TRUE(IsRightEverywhere(filter, input));
    const Result whole = runner.Run(filter, input, VOX_INT16);
    EXPECT_TRUE(MeetsBoundsEverywhere(filter, input, whole));
    EXPECT_EQ(whole.report.warnings, unsigned{VOX_WARNING_NAN_TO_ZERO}) << filter.name;
  }
}

TEST_P(ConvolutionValues, EdgeValuesThatThePixelTypeCannotHold) {
  for (const vox_method method : kForcedMethods)
    for (const vox_shape shape : kOutputShapes)
      for (const double value : {-0.5, -1e25, 1e200, double{NAN}, double{INFINITY}})
        EXPECT_TRUE(
            IsRightEverywhere(RandomConvolution({4, 3, 1}, method, shape, {VOX_BOUNDARY_CONSTANT, value}),
                              Image(VOX_UINT8, {12, 7, 1}).FillWithNoise(3)));
}

RUN_ON(ConvolutionValues, kCpu, kCudaHost, kCudaDevice);

} // namespace
