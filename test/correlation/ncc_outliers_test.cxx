// NCC beside values that dwarf the rest. The templates are large, so that the FFT takes further passes.
#include <cfloat>
#include <cmath>

#include "kernel_cases.h"

namespace {

constexpr Edge kCropped = {VOX_BOUNDARY_CROP};
constexpr std::array<Sizes, 2> kLargeTemplates = {
    {{{101, 93, 1}, {83, 80, 1}}, {{25, 23, 26}, {19, 18, 20}}}};

using NccOutliers = OnKernelCases;

TEST_P(NccOutliers, HotPixelsOfSeveralMagnitudes) {
  for (const auto &[size, width] : kLargeTemplates)
    for (const auto &[type, hot, hotter] : {std::tuple{VOX_UINT16, 65535.0, 65535.0},
                                            {VOX_FLOAT32, 1e12, -FLT_MAX},
                                            {VOX_FLOAT64, 1e150, -DBL_MAX}}) {
      Image input = Image(type, size).FillWithNoise(1, 99, 101);
      input.Set({0, 0, 0}, hotter);
      input.Set({size[0] - 2, size[1] - 2, size[2] - 1}, hot);
      for (const Edge edge : {kDefaultEdge, kCropped})
        EXPECT_TRUE(
            IsRightEverywhere(Ncc(RandomKernel(width, 2), VOX_METHOD_FFT, VOX_SHAPE_VALID, edge), input))
            << hot;
    }
}

// Few of the overlaps are large, so the reference can afford them all.
TEST_P(NccOutliers, PlateausFlatPartsAndNansOutToTheRim) {
  const Image noise = Image(VOX_FLOAT64, {97, 45, 1}).FillWithNoise(1, 0, 1);
  Image input = Image(noise).Fill([&](Index at) {
    return at[0] < 20 ? 7 : at[0] < 60 ? noise.At(at) : noise.At(at) + 1e13;
  });
  input.Set({45, 44, 0}, NAN);
  Image pattern = RandomKernel({24, 22, 1}, 2);
  pattern.Set({20, 3, 0}, 1e15);
  for (const Edge edge : {kDefaultEdge, Edge{VOX_BOUNDARY_CONSTANT, -1e200}, kCropped})
    EXPECT_TRUE(IsRightEverywhere(Ncc(pattern, VOX_METHOD_FFT, VOX_SHAPE_FULL, edge), input));
}

TEST_P(NccOutliers, AWeightOutsideTheOverlapDoesNotCount) {
  for (const auto &[size, width] : {kLargeTemplates[0], kLargeTemplates[1], Sizes{{17, 13, 1}, {9, 6, 1}}})
    for (const double outlier : {1e9, -DBL_MAX}) {
      const Image input = Image(VOX_FLOAT64, size).FillWithNoise(1, 0, 1);
      const Index place = {3, 2, 0};
      Image pattern = input.Cut(place, width);
      pattern.Set({0, 1, 0}, outlier);
      const Masking masking = {Image(VOX_UINT8, size).Fill([](Index at) { return at[0] > 5; })};
      for (const vox_method method : kDirectAndFft) {
        const Filter filter = MaskedNcc(pattern, method, VOX_SHAPE_VALID, masking);
        const Result result = runner.Run(filter, input);
        EXPECT_NEAR(result.outputs[0].At(place), 1, 1e-5) << filter.name << " beside " << outlier;
        EXPECT_TRUE(MeetsBoundsEverywhere(filter, input, result)) << outlier;
      }
    }
}

TEST_P(NccOutliers, TinyWindowsAreScored) {
  for (const double tiny : {1e-140, 1e-170, 1e-300, 1e-320})
    for (const double others : {1.0, 0.0}) {
      Image input = Image(VOX_FLOAT64, {31, 12, 3}).FillWithNoise(1, 0, others);
      input.Paste({9, 0, 0}, Image(VOX_FLOAT64, {8, 12, 3}).Fill(tiny))
          .Paste({17, 0, 0}, Image(VOX_FLOAT64, {14, 12, 3}).FillWithNoise(2, -tiny, tiny));
      const Index place = {20, 3, 1};
      for (const vox_method method : kDirectAndFft)
        for (const Edge edge : {kDefaultEdge, kCropped}) {
          const Filter filter = Ncc(input.Cut(place, {5, 4, 2}), method, VOX_SHAPE_VALID, edge);
          const Result result = runner.Run(filter, input);
          EXPECT_NEAR(result.outputs[0].At(place), 1, 1e-5) << filter.name << " of " << tiny;
          EXPECT_TRUE(MeetsBoundsEverywhere(filter, input, result)) << tiny;
        }
    }
}

RUN_ON(NccOutliers, kCpu, kCudaHost, kCudaDevice);

// The CPU scores neighbouring windows together, in strips of columns.
using NccInRuns = OnKernelCases;

// A Gaussian that falls by `decades` from a place near the middle to a corner.
Image Spot(vox_type type, Index size, double decades, double background) {
  return Image(type, size).Fill([&](Index at) {
    double squares = 0;
    for (int axis = 0; axis < 3; ++axis)
      squares += std::pow(2.2 * static_cast<double>(at[axis]) / static_cast<double>(size[axis]) - 1, 2) / 3;
    return background + std::pow(10, -decades * squares);
  });
}

TEST_P(NccInRuns, TheTailsOfSmoothSpotsAreScored) {
  for (const auto &[size, width] : {Sizes{{41, 30, 1}, {41, 30, 1}}, Sizes{{19, 9, 8}, {17, 10, 7}},
                                    Sizes{{150, 9, 7}, {11, 3, 4}}, Sizes{{7, 12, 3}, {26, 9, 5}}})
    for (const auto &[type, decades, background] :
         {std::tuple{VOX_FLOAT32, 60.0, 0.0}, {VOX_FLOAT64, 25.0, -3.0}, {VOX_FLOAT64, 400.0, 0.0}}) {
      const Filter filter =
          Ncc(Spot(type, width, decades, background), VOX_METHOD_FFT, VOX_SHAPE_FULL, kCropped);
      Image input = Spot(type, size, decades, background);
      EXPECT_TRUE(IsRightEverywhere(filter, input)) << size[0] << " wide, over " << decades << " decades";
      input.Set({5, 1, 0}, NAN);
      input.Set({size[0] - 1, size[1] - 2, 0}, -FLT_MAX);
      EXPECT_TRUE(IsRightEverywhere(filter, input)) << size[0] << " wide, with outliers";
    }
}

RUN_ON(NccInRuns, kCpu);

} // namespace
