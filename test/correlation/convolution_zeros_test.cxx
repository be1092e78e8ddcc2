// A convolution whose terms are all 0 is 0, and one of positive terms is positive, by every method.
#include <cmath>
#include <random>

#include "kernel_cases.h"

namespace {

Image Ball(Index size) {
  return Image(VOX_UINT8, size).Fill([=](Index at) {
    double squares = 0;
    for (int axis = 0; axis < 3; ++axis)
      squares += std::pow((static_cast<double>(at[axis]) + 0.5) / static_cast<double>(size[axis]) - 0.5, 2);
    return squares <= 0.25;
  });
}

// Keeps about this share of the voxels, in stretches along x.
Image Thinned(Image image, double share, int64_t stretch, unsigned seed) {
  std::mt19937 random(seed);
  bool keeps = false;
  image.ForEach([&](Index at) {
    keeps = at[0] % stretch ? keeps : static_cast<double>(random()) < share * std::mt19937::max();
    if (!keeps)
      image.Set(at, 0);
  });
  return image;
}

Image Presence(const Image &image) {
  return Image(VOX_FLOAT32, image.Size()).Fill([&](Index at) { return image.At(at) != 0; });
}

class ConvolutionZeros : public OnKernelCases {
protected:
  // Direct sums of zeros and ones count the terms exactly.
  void ExpectZeros(const Image &kernel, const Image &input, vox_shape shape, Edge edge, bool is_positive,
                   Index pieces = {1, 1, 1}) const {
    const Edge presence = {edge.boundary, edge.value != 0 ? 1.0 : 0.0};
    const Image terms =
        counter_.Run(Convolution(Presence(kernel), VOX_METHOD_DIRECT, shape, presence), Presence(input))
            .outputs[0];
    for (const vox_method method : {VOX_METHOD_FFT, VOX_METHOD_AUTO}) {
      const Filter filter = Convolution(kernel, method, shape, edge);
      const Result result = runner.Run(filter, input, VOX_TYPE_DEFAULT, Layout::Dense, pieces);
      EXPECT_TRUE(MeetsBounds(filter, input, result));
      int64_t not_zero = 0, not_positive = 0;
      terms.ForEach([&](Index at) {
        const double sum = result.outputs[0].At(at);
        not_zero += terms.At(at) == 0 && sum != 0;
        not_positive += is_positive && terms.At(at) > 0 && !(sum > 0);
      });
      EXPECT_EQ(not_zero, 0) << filter.name << " of " << Describe(input.Size());
      EXPECT_EQ(not_positive, 0) << filter.name << " of " << Describe(input.Size());
    }
  }

private:
  Runner counter_{kCpu};
};

TEST_P(ConvolutionZeros, AMaskUnderABallGivesItsDilation) {
  const Image mask = Image(VOX_UINT8, {31, 26, 21}).Fill(0).Paste({9, 7, 6}, Ball({9, 11, 8}));
  ExpectZeros(Ball({7, 7, 7}), mask, VOX_SHAPE_SAME, kDefaultEdge, true);
}

TEST_P(ConvolutionZeros, SignedValuesInEveryShapeEdgeAndType) {
  unsigned turn = 0;
  for (const Sizes &sizes : kSizes)
    for (const vox_shape shape : kOutputShapes)
      for (const Edge edge : {kDefaultEdge, kEdges.at(turn % 5)}) {
        if (!sizes.Allow(shape))
          continue;
        ++turn;
        ExpectZeros(Thinned(RandomKernel(sizes.kernel, turn), turn % 3 ? 0.5 : 1, 1, turn),
                    Thinned(Image(TypeOfTurn(turn), sizes.image).FillWithNoise(turn), 0.1, 2, turn), shape,
                    edge, false);
      }
}

// The runs of weights span several words of marks, the images several tiles, and the narrow ones are turned.
TEST_P(ConvolutionZeros, LongRunsInTilesAndPieces) {
  std::vector<Sizes> cases = {
      {{2500, 1, 1}, {171, 1, 1}}, {{150, 23, 1}, {70, 5, 1}}, {{3, 300, 2}, {2, 67, 2}}};
  if (AffordsLargeCases())
    cases.insert(cases.end(), {{{701, 433, 1}, {33, 30, 1}},
                               {{150, 70, 61}, {9, 8, 7}},
                               {{5, 4, 400}, {3, 3, 40}},
                               {{3000, 9, 3}, {130, 1, 2}}});
  unsigned turn = 0;
  for (const auto &[size, width] : cases)
    for (const Image &kernel :
         {Ball(width), Image(VOX_FLOAT32, width).FillWithNoise(1, 1, 2), Thinned(Ball(width), 0.3, 3, 2)}) {
      ++turn;
      const Image noise = Image(turn % 2 ? VOX_FLOAT32 : VOX_FLOAT64, size).FillWithNoise(turn, 1, 9);
      const double share = 0.7 / static_cast<double>(width[0] * width[1] * width[2]);
      ExpectZeros(kernel, Thinned(noise, share, 1, turn), turn % 2 ? VOX_SHAPE_SAME : VOX_SHAPE_FULL,
                  turn % 4 ? kDefaultEdge : kEdges.at(2 + turn % 3), true,
                  turn % 3 ? Index{1, 1, 1} : Index{2, 1, 1});
    }
}

TEST_P(ConvolutionZeros, AnImageWithoutZerosLeavesTheCornersOfAFullOutputEmpty) {
  ExpectZeros(Ball({15, 15, 1}), Image(VOX_UINT16, {40, 33, 1}).FillWithNoise(1, 1, 60000), VOX_SHAPE_FULL,
              kDefaultEdge, true);
}

TEST_P(ConvolutionZeros, AFaintVoxelStaysPositiveBesideABrightOne) {
  Image input = Image(VOX_FLOAT32, {48, 31, 1}).Fill(0);
  input.Set({9, 9, 0}, 1e9);
  input.Set({33, 20, 0}, 1e-3);
  ExpectZeros(Ball({13, 13, 1}), input, VOX_SHAPE_SAME, kDefaultEdge, true);
}

TEST_P(ConvolutionZeros, AKernelOfNearlyRankOneKeepsItsZeros) {
  const std::vector<double> taps = {1e-9, 1e-4, 0.1, 1, 0.1, 1e-4, 1e-9};
  Image kernel = OuterProduct({{taps, taps}}), impulse = Image(VOX_FLOAT32, {21, 21, 1}).Fill(0);
  kernel.Set({0, 0, 0}, 0);
  impulse.Set({10, 10, 0}, 1);
  ExpectZeros(kernel, impulse, VOX_SHAPE_SAME, kDefaultEdge, true);
}

RUN_ON_EVERY_TARGET(ConvolutionZeros);

} // namespace
