// The median is exact, whichever method runs.
#include <cfloat>
#include <cmath>
#include <cstring>
#include <random>

#include "harness.h"
#include "rank/cpu/kernels.h"
#include "rank/networks/compiled.h"

namespace {

struct MedianCase {
  Index size, radius;
};

// The 3x3 network, another compiled one in 2D and in 3D, a general one, and ranks in 2D and 3D.
const std::vector<MedianCase> kOnePerMethod = {{{131, 19, 2}, {1, 1, 0}}, {{37, 19, 1}, {2, 2, 0}},
                                               {{13, 9, 5}, {1, 1, 1}},   {{21, 6, 5}, {1, 0, 2}},
                                               {{35, 9, 1}, {16, 15, 0}}, {{9, 6, 5}, {5, 4, 5}}};

Image &FillFrom(Image &&image, const std::vector<double> &values, unsigned seed) {
  std::mt19937 random(seed);
  image.ForEach([&](Index at) { image.Set(at, values[random() % values.size()]); });
  return image;
}

// Noise on a slope, so that medians move through the ranks as they do in real images.
Image Hill(vox_type type, Index size) {
  Image image = Image(type, size).FillWithNoise(1, 0, 30);
  image.ForEach([&](Index at) {
    image.Set(at, image.At(at) + static_cast<double>(std::abs(at[0] % 90 - 45) + (at[1] + at[2]) % 50));
  });
  return image;
}

using Medians = OnTarget;

TEST_P(Medians, EveryTypeAndEdge) {
  std::vector<MedianCase> shapes = {
      {{1, 1, 1}, {1, 2, 3}},  {{5, 4, 3}, {0, 0, 0}},  {{3, 2, 4}, {2, 2, 2}},    {{131, 1, 1}, {3, 0, 0}},
      {{1, 37, 9}, {0, 2, 1}}, {{9, 5, 21}, {0, 0, 8}}, {{23, 3, 2}, {130, 1, 0}}, {{2, 3, 17}, {0, 0, 470}}};
  shapes.insert(shapes.end(), kOnePerMethod.begin(), kOnePerMethod.end());
  unsigned turn = 0;
  for (const MedianCase &shape : shapes)
    for (const vox_type type : kTypes)
      for (size_t edge = 0; edge < 5; ++edge, ++turn) {
        const Filter filter = Median(shape.radius, kEdges.at(edge));
        const Image input = Image(type, shape.size).FillWithNoise(turn);
        const Result result = runner.Run(filter, input);
        ASSERT_EQ(result.outputs[0].Type(), type);
        ASSERT_TRUE(MeetsBounds(filter, input, result));
      }
}

TEST_P(Medians, ConstantAndTwoValuedImagesAndExtremes) {
  const std::vector<std::pair<vox_type, std::vector<double>>> cases = {
      {VOX_UINT16, {1000}},
      {VOX_FLOAT32, {-0.0}},
      {VOX_UINT8, {0, 255}},
      {VOX_INT8, {-128, -1, 0, 127}},
      {VOX_UINT16, {0, 32767, 32768, 65535}},
      {VOX_INT16, {-32768, 32767}},
      {VOX_UINT32, {0, INT32_MAX, 0x1p31, UINT32_MAX}},
      {VOX_INT32, {INT32_MIN, INT32_MAX}},
      {VOX_FLOAT32, {-0.0, 0.0}},
      {VOX_FLOAT64, {-0.0, 0.0}},
      {VOX_FLOAT16, {-HUGE_VAL, -0x1p-24, -0.0, 0.0, 65504}},
      {VOX_BFLOAT16, {-0x1.FEp127, -0.0, 0.0, 0x1p-133, HUGE_VAL}},
      {VOX_FLOAT32, {-HUGE_VAL, HUGE_VAL}},
      {VOX_FLOAT64, {-HUGE_VAL, HUGE_VAL}},
      {VOX_FLOAT32, {-FLT_MAX, -FLT_TRUE_MIN, FLT_TRUE_MIN, FLT_MAX}},
      {VOX_FLOAT64, {-DBL_MAX, -DBL_TRUE_MIN, DBL_TRUE_MIN, DBL_MAX}}};
  for (const MedianCase &shape : kOnePerMethod)
    for (const auto &[type, values] : cases)
      EXPECT_TRUE(IsRight(Median(shape.radius, kEdges[2]), FillFrom(Image(type, shape.size), values, 1)));
}

TEST_P(Medians, TwoFloat64PixelsThatShareAKeyAreToldApart) {
  std::vector<double> values = {-0.0, -HUGE_VAL};
  for (const uint64_t bits :
       {VOX_CROWDED_PIXEL - 2, VOX_CROWDED_PIXEL - 1, VOX_CROWDED_PIXEL, VOX_CROWDED_PIXEL + 1})
    std::memcpy(&values.emplace_back(), &bits, sizeof bits);
  for (const MedianCase &shape : kOnePerMethod)
    for (const Edge edge : {kEdges[3], {VOX_BOUNDARY_CONSTANT, values[4]}})
      EXPECT_TRUE(IsRight(Median(shape.radius, edge), FillFrom(Image(VOX_FLOAT64, shape.size), values, 1)));
}

TEST_P(Medians, ANanAmongOneToEightGivesNanWhereverItSits) {
  for (int64_t place = 0; place < 9; ++place) {
    Image input(VOX_FLOAT32, {3, 3, 1});
    for (int64_t i = 0; i < 9; ++i)
      input.Set({i % 3, i / 3, 0}, i == place ? NAN : static_cast<double>(i + (i < place)));
    EXPECT_TRUE(std::isnan(runner.Run(Median({1, 1, 0}), input).outputs[0].At({1, 1, 0})));
  }
}

TEST_P(Medians, NanMarksExactlyTheWindowsThatHoldIt) {
  const Index size = {41, 37, 2};
  for (const Index radius : {Index{1, 1, 1}, {2, 1, 0}, {16, 15, 0}})
    for (const vox_type type : {VOX_FLOAT32, VOX_FLOAT64, radius[0] % 2 ? VOX_FLOAT16 : VOX_BFLOAT16})
      for (const double nan : {NAN, -NAN}) {
        Image input = Image(type, size).FillWithNoise(2);
        input.Set({20, 18, 1}, nan);
        const Result result = runner.Run(Median(radius), input);
        EXPECT_TRUE(MeetsBounds(Median(radius), input, result));
        input.ForEach([&](Index at) {
          ASSERT_EQ(std::isnan(result.outputs[0].At(at)), std::abs(at[0] - 20) <= radius[0] &&
                                                              std::abs(at[1] - 18) <= radius[1] &&
                                                              1 - at[2] <= radius[2]);
        });
        const Result rounded = runner.Run(Median(radius), input, VOX_INT16);
        EXPECT_TRUE(MeetsBounds(Median(radius), input, rounded));
        EXPECT_EQ(rounded.report.warnings, VOX_WARNING_NAN_TO_ZERO);
      }
}

TEST_P(Medians, TheEdgeValueIsRoundedToThePixelType) {
  for (const MedianCase &shape : kOnePerMethod)
    for (const vox_type type : {VOX_UINT8, VOX_INT16, VOX_FLOAT32, VOX_FLOAT16})
      for (const double value : {-2.7, 1e200, ref_holds_fractions(type) ? double{NAN} : 0.5})
        EXPECT_TRUE(IsRight(Median(shape.radius, {VOX_BOUNDARY_CONSTANT, value}),
                            Image(type, shape.size).FillWithNoise(3), VOX_FLOAT64));
}

TEST_P(Medians, EveryOutputType) {
  for (const Index radius : {Index{1, 1, 0}, {500, 0, 0}})
    for (const vox_type input : kTypes)
      for (const vox_type output : kTypes)
        ASSERT_TRUE(
            IsRight(Median(radius, kEdges[4]), Image(input, {7, 2, 1}).FillWithNoise(output), output));
}

// A window of one voxel only converts it.
// A Gaussian of sigma 0 stores float32 values as they are, and the median rounds them by way of float64.
TEST_P(Medians, SumsAreRoundedToHalvesAsMediansAre) {
  Image input(VOX_FLOAT32, {4096, 30, 1});
  input.Fill([](Index at) {
    const double exponents[] = {-149, -135, -127, -37, -27, -26, -25, -20, -15, -14, 0, 14, 15, 16, 127};
    return std::ldexp(1 + static_cast<double>(at[0]) / 4096, static_cast<int>(exponents[at[1] / 2])) *
           (at[1] % 2 ? -1 : 1);
  });
  input.Set({0, 0, 0}, HUGE_VAL);
  input.Set({0, 1, 0}, -HUGE_VAL);
  input.Set({1, 0, 0}, NAN);
  for (const vox_type half : {VOX_FLOAT16, VOX_BFLOAT16}) {
    const Image stored = runner.Run(Gaussian({0, 0, 0}), input, half).outputs[0];
    const Image expected = runner.Run(Median({0, 0, 0}), input, half).outputs[0];
    input.ForEach([&](Index at) {
      ASSERT_TRUE(stored.At(at) == expected.At(at) || (std::isnan(stored.At(at)) && std::isnan(input.At(at))))
          << Describe(at);
    });
  }
}

TEST_P(Medians, EveryHalfIsReadAndRoundedToRightly) {
  const Filter convert = Median({0, 0, 0});
  for (const vox_type half : {VOX_FLOAT16, VOX_BFLOAT16}) {
    const Image bits = Image(VOX_UINT16, {256, 256, 1}).Fill([](Index at) { return at[0] + 256 * at[1]; });
    Image every(half, bits.Size());
    every.Bytes() = bits.Bytes();
    EXPECT_TRUE(MeetsBoundsEverywhere(convert, every, runner.Run(convert, every, VOX_FLOAT32)));
    // Just under, on and just over the tie between two neighbours, and past the largest.
    const Image ties = Image(VOX_FLOAT64, {30, 256, 1}).Fill([&](Index at) {
      const int64_t x = std::array{0, 1, 2, 63, 126, 127, 128, 129, 253, 254}.at(at[0] / 3);
      const double low = every.At({x, at[1], 0}), high = every.At({x + 1, at[1], 0});
      return (std::isinf(high) ? 2 * low : (low + high) / 2) *
             (1 + 1e-12 * static_cast<double>(at[0] % 3 - 1));
    });
    EXPECT_TRUE(MeetsBoundsEverywhere(convert, ties, runner.Run(convert, ties, half)));
  }
}

TEST_P(Medians, RandomCalls) {
  std::mt19937 random(4);
  const auto below = [&](int64_t limit) {
    return static_cast<int64_t>(random() % static_cast<unsigned>(limit));
  };
  for (unsigned turn = 0; turn < 120; ++turn) {
    const int64_t reach = 2 + below(6);
    const Index radius = {below(reach), below(reach), below(reach)};
    const Image input = Image(kTypes.at(below(kTypes.size())), {1 + below(70), 1 + below(20), 1 + below(7)},
                              static_cast<Layout>(below(5)))
                            .FillWithNoise(turn);
    ASSERT_TRUE(
        IsRight(Median(radius, kEdges.at(below(5))), input, VOX_TYPE_DEFAULT, static_cast<Layout>(below(5))));
  }
}

TEST_P(Medians, ThreeByThreeOnAnyWidthAndLayout) {
  unsigned turn = 0;
  for (const int64_t width : {1, 2, 32, 33, 64, 65, 130, 131, 258, 259})
    for (const int64_t height : {1, 2, 24, 25, 33}) {
      const Image input = Image(kTypes.at(turn % 4), {width, height, 2}, static_cast<Layout>(turn / 4 % 5))
                              .FillWithNoise(turn);
      ASSERT_TRUE(IsRight(Median({1, 1, 0}, kEdges.at(turn / 2 % 5)), input, VOX_TYPE_DEFAULT,
                          static_cast<Layout>(turn / 3 % 5)));
      ASSERT_TRUE(IsRight(Median({1, 1, 0}), Image(VOX_INT16, {width, height, 1}).FillWithNoise(turn++)));
    }
}

TEST_P(Medians, ThreeByThreeOnThirtyTwoBitsWithANanInAnyRow) {
  unsigned turn = 0;
  for (const int64_t width : {17, 18, 19, 50})
    for (const Edge edge : {kEdges[0], kEdges[3], kEdges[4]}) {
      const Filter filter = Median({1, 1, 0}, edge);
      for (const vox_type type : {VOX_UINT32, VOX_INT32, VOX_FLOAT32})
        ASSERT_TRUE(IsRightEverywhere(filter, Image(type, {width, 5, 2}).FillWithNoise(++turn)));
      for (int64_t y = 0; y < 7; ++y) {
        Image input = Image(VOX_FLOAT32, {width, 7, 2}).FillWithNoise(++turn);
        input.Set({y % 3 * (width - 1) / 2, y, y % 2}, NAN);
        for (const int64_t pieces : {1, 2})
          ASSERT_TRUE(MeetsBoundsEverywhere(
              filter, input, runner.Run(filter, input, VOX_FLOAT32, Layout::Dense, {pieces, 1, 1})));
      }
    }
}

// A general network's block must fit the GPU's shared memory whatever the window's shape.
TEST_P(Medians, EveryWindowOfUpTo45Voxels) {
  const Image input = Image(VOX_UINT16, {9, 5, 3}).FillWithNoise(7);
  for (int64_t x = 1; x <= 45; x += 2)
    for (int64_t y = 1; x * y <= 45; y += 2)
      for (int64_t z = 1; x * y * z <= 45; z += 2)
        ASSERT_TRUE(IsRight(Median({x / 2, y / 2, z / 2}, kEdges[2]), input));
}

TEST_P(Medians, TheLargestWindows) {
  for (const Index radius : {Index{511, 511, 0}, {50, 50, 50}, {VOX_MAX_RADIUS, 0, 1}})
    EXPECT_TRUE(IsRight(Median(radius), Image(VOX_INT16, {3, 2, 2}).FillWithNoise(5, -2000, 2000)));
}

RUN_ON_EVERY_TARGET(Medians);

// The reference sees a sample of a large image's voxels. These tests compare all of them.
using WholeMedians = OnTarget;

// The result is float64, where the CPU takes another network, or ranks from 251 voxels up.
Result ByFloat64(const Filter &filter, const Image &input) {
  Image wide(VOX_FLOAT64, input.Size());
  input.ForEach([&](Index at) { wide.Set(at, input.At(at)); });
  return Runner(kCpu, 1).Run(filter, wide, input.Type());
}

TEST_P(WholeMedians, EveryCompiledNetwork) {
  size_t turn = 0;
  for (const vox_network_shape &shape : vox_cuda_networks)
    for (const vox_type type : {VOX_UINT8, VOX_INT16, VOX_FLOAT32}) {
      const Filter filter =
          Median({shape.window[0] / 2, shape.window[1] / 2, shape.window[2] / 2}, kEdges.at(++turn % 5));
      const Image input =
          Image(type, shape.window[2] > 1 ? Index{133, 19, 11} : Index{263, 67, 1}).FillWithNoise(6);
      const Result result = runner.Run(filter, input);
      EXPECT_TRUE(MeetsBounds(filter, input, result));
      EXPECT_TRUE(SameBits(result, ByFloat64(filter, input))) << filter.name;
      if (OnGpu()) {
        EXPECT_STREQ(result.report.method, "network");
      }
    }
}

TEST(MedianPlans, SmallUnevenBoxesHaveCompiledNetworksOnTheCpu) {
  for (const Index radius : {Index{1, 2, 0}, {2, 1, 0}})
    for (const vox_type type : {VOX_UINT8, VOX_INT16, VOX_FLOAT32}) {
      const Image input = Image(type, {263, 21, 2}).FillWithNoise(8);
      const Result result = Runner(kCpu).Run(Median(radius), input);
      EXPECT_STREQ(result.report.method, "network");
      EXPECT_TRUE(SameBits(result, ByFloat64(Median(radius), input)));
    }
}

TEST_P(WholeMedians, ManyBlocksAndPiecesGiveTheSameBits) {
  const std::vector<MedianCase> shapes = {{{2111, 71, 1}, {1, 1, 0}}, {{301, 23, 19}, {2, 0, 1}},
                                          {{139, 141, 1}, {9, 8, 0}}, {{139, 70, 1}, {50, 50, 0}},
                                          {{41, 35, 35}, {3, 3, 3}},  {{35, 18, 17}, {10, 10, 10}}};
  size_t turn = 0;
  for (const MedianCase &shape : shapes)
    for (const vox_type type : {VOX_UINT16, VOX_FLOAT32}) {
      const Filter filter = Median(shape.radius, kEdges.at(++turn % 5));
      const Image input = Hill(type, shape.size);
      const Result result = runner.Run(filter, input, type, Layout::Dense, {1, 2, 1});
      EXPECT_TRUE(MeetsBounds(filter, input, result));
      EXPECT_TRUE(SameBits(result, ByFloat64(filter, input))) << filter.name;
    }
}

TEST_P(WholeMedians, ASmallGpuBudgetIsKept) {
  constexpr uint64_t budget = 3 << 20;
  const Image input = Hill(VOX_FLOAT32, {20, 35, 18});
  const Filter filter = Median({12, 12, 12}, kEdges[4]);
  const Result result = Runner(GetParam(), 3, budget).Run(filter, input);
  EXPECT_TRUE(SameBits(result, ByFloat64(filter, input)));
  EXPECT_LE(result.report.gpu_memory, budget);
}

RUN_ON(WholeMedians, kCpu, kCudaHost, kCudaDevice);

vox_plan_info MedianInfo(const Filter &filter, vox_type type, Index size) {
  const Runner runner(kCpu, 16);
  auto info = VOX_INIT(vox_plan_info);
  const vox_view image = vox_dense_view(nullptr, type, size[0], size[1], size[2]);
  EXPECT_EQ(vox_plan_get_info(filter.MakePlan(runner.Context(), image).get(), &info), VOX_OK);
  return info;
}

TEST(MedianPlans, TheShapesAboveReachEveryMethod) {
  const std::array methods = {"network", "network", "network", "general-network", "ranks", "ranks"};
  for (size_t i = 0; i < methods.size(); ++i)
    for (const vox_type type : {VOX_UINT8, VOX_INT16, VOX_FLOAT32}) {
      const vox_plan_info info = MedianInfo(Median(kOnePerMethod[i].radius), type, kOnePerMethod[i].size);
      EXPECT_STREQ(info.cpu_method, methods.at(i));
      EXPECT_STREQ(info.cuda_method ? info.cuda_method : info.cpu_method, methods.at(i));
    }
}

TEST(MedianPlans, ScratchIsSmallAndDoesNotGrowWithTheImage) {
  EXPECT_LT(MedianInfo(Median({9, 9, 9}), VOX_INT16, {20, 20, 20}).cpu_scratch, 1000000U);
  for (const Index radius : {Index{1, 1, 1}, {3, 3, 3}, {10, 10, 10}, {50, 50, 0}, {50, 50, 50}}) {
    const vox_plan_info info = MedianInfo(Median(radius), VOX_FLOAT32, {9000, 9000, 900});
    EXPECT_LE(info.cpu_scratch, 224U << 20);
    EXPECT_LE(info.cuda_scratch, 256U << 20);
  }
}

TEST(MedianPlans, MillimetresFollowTheSpacing) {
  vox_view image = vox_dense_view(nullptr, VOX_INT16, 64, 64, 8);
  image.spacing[0] = image.spacing[1] = 0.5;
  image.spacing[2] = 5;
  auto params = VOX_INIT(vox_median_params);
  params.radius = {{1, 1, 1}, VOX_UNITS_MM};
  Filter filter = Median({});
  filter.make_plan = [&](vox_context *context, const vox_view *, vox_type type, vox_plan **plan) {
    return vox_plan_median(context, &image, type, &params, plan);
  };
  const vox_plan_info info = MedianInfo(filter, VOX_INT16, {64, 64, 8});
  EXPECT_EQ((Index{info.radius[0], info.radius[1], info.radius[2]}), (Index{2, 2, 0}));
  EXPECT_STREQ(info.cpu_method, "network");
}

TEST(MedianPlans, WrongCallsAreNamed) {
  const vox_view image = vox_dense_view(nullptr, VOX_INT16, 8, 8, 8);
  for (const auto &[filter, cause] : {std::pair{Median({1, -1, 1}), "negative"},
                                      {Median({1, 1, 1}, {VOX_BOUNDARY_CONSTANT, NAN}), "NaN"},
                                      {Median({51, 51, 51}), "103x103x103"}}) {
    vox_plan *plan = nullptr;
    EXPECT_EQ(filter.make_plan(nullptr, &image, VOX_TYPE_DEFAULT, &plan), VOX_ERROR_ARGUMENT);
    EXPECT_NE(std::string(vox_last_error()).find(cause), std::string::npos) << vox_last_error();
  }
}

TEST(MedianCalls, OneCallFiltersAndCanBeCancelled) {
  const Image input = Hill(VOX_UINT16, {300, 200, 1});
  Result result{{Image(VOX_UINT16, input.Size())}, VOX_INIT(vox_report)};
  const vox_view in = input.View(), out = result.outputs[0].View(), *outputs = &out;
  auto params = VOX_INIT(vox_median_params);
  params.radius = {{20, 20, 0}, VOX_UNITS_VOXELS};
  ASSERT_EQ(vox_median(&in, &out, &params, &result.report), VOX_OK) << vox_last_error();
  EXPECT_TRUE(MeetsBounds(Median({20, 20, 0}), input, result));

  auto options = VOX_INIT(vox_run_options);
  options.backend = VOX_BACKEND_CPU;
  options.max_threads = 1;
  options.progress = [](void *, double fraction) { return int{fraction > 0 && fraction < 1}; };
  EXPECT_EQ(vox_run(Median({20, 20, 0}).MakePlan(nullptr, in).get(), &in, &outputs, 1, &options, nullptr),
            VOX_ERROR_CANCELLED);
}

} // namespace
