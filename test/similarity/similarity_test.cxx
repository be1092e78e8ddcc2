// Local NCC and SSIM.
#include <cmath>
#include <random>

#include "batch.h"
#include "watcher.h"

namespace {

// A data range of 0 stands for local NCC.
vox_similarity_params PairParams(Index radius, double data_range = 0, Edge edge = kDefaultEdge) {
  auto params = VOX_INIT(vox_similarity_params);
  std::copy(radius.begin(), radius.end(), params.radius.along);
  params.data_range = data_range;
  params.boundary = edge.boundary;
  params.value = edge.value;
  return params;
}

Filter Similarity(vox_similarity_params params, const Image &other, const std::optional<Image> &mask = {}) {
  params.other_type = other.Type();
  params.counting.mask_type = mask ? mask->Type() : VOX_TYPE_DEFAULT;
  Index width{};
  for (int axis = 0; axis < 3; ++axis)
    width[axis] = 2 * std::llround(params.radius.along[axis]) + 1;
  return {(params.data_range > 0 ? "SSIM " : "local NCC ") + Describe(width) + " with " +
              vox_type_name(other.Type()),
          width,
          [params](vox_context *context, const vox_view *image, vox_type type, vox_plan **plan) {
            return (params.data_range > 0 ? vox_plan_ssim : vox_plan_local_ncc)(context, image, type, &params,
                                                                                plan);
          },
          [=](const vox_view &image) {
            return [=](Index at) {
              const vox_view second = other.View(), third = mask ? mask->View() : second;
              return std::vector{
                  ref_similarity(&image, &second, mask ? &third : nullptr, &params, at.data())};
            };
          }};
}

// It follows the image in part, so that scores are not all near 0.
Image Resembling(const Image &image, vox_type type, double low, double high, unsigned seed) {
  double least = HUGE_VAL, most = -HUGE_VAL;
  image.ForEach(
      [&](Index at) { least = std::fmin(least, image.At(at)), most = std::fmax(most, image.At(at)); });
  const Image noise = Image(VOX_FLOAT64, image.Size()).FillWithNoise(seed, 0, 1);
  return Image(type, image.Size()).Fill([&](Index at) {
    const double share = most > least ? (image.At(at) / 2 - least / 2) / (most / 2 - least / 2) : 0;
    return low + (high - low) * (0.7 * share + 0.3 * noise.At(at));
  });
}

class Similarities : public OnTarget {
protected:
  testing::AssertionResult AreRight(const vox_similarity_params &params, const Image &image,
                                    const Image &other, int64_t samples = 60000) const {
    const Filter filter = Similarity(params, other);
    return MeetsBoundsWithin(samples, filter, image, RunBatch(runner, filter, {{image}, {other}}).front());
  }
};

TEST_P(Similarities, DrawnCases) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](size_t limit) { return static_cast<int64_t>(random() % limit); };
    const auto one_in = [&](size_t cases) { return below(cases) == 0; };
    const bool is_flat = one_in(3), leaves_out = seed % 4 > 1;
    const Index size = {one_in(8) ? 1 + below(6) : 7 + below(one_in(4) ? 100 : 30),
                        1 + below(is_flat ? 90 : 20), is_flat ? 1 : 1 + below(12)};
    const size_t radii = one_in(4) ? 9 : one_in(2) ? 5 : 3;
    auto params = PairParams({below(radii), below(radii), is_flat ? 0 : below(radii)}, seed % 2 ? 100 : 0,
                             kEdges.at(static_cast<size_t>(below(kEdges.size()))));
    if (one_in(5)) // about the widest that the GPU merges in shared memory
      params.radius.along[below(2)] = static_cast<double>(15 + below(4));
    params.counting = {VOX_TYPE_DEFAULT,
                       leaves_out && one_in(2) ? VOX_NAN_OMIT : VOX_NAN_PROPAGATE,
                       static_cast<vox_outside>(below(4)),
                       leaves_out && one_in(3),
                       {19.5, 21},
                       3};
    params.other_has_padding = leaves_out && one_in(3);
    params.other_padding[0] = params.other_padding[1] = 7;
    const auto spoil = [&](Image &image, double padding, bool on_the_left) {
      const bool has_nan = ref_holds_fractions(image.Type()) && (leaves_out || one_in(4));
      const double patch = has_nan && one_in(2) ? NAN : padding;
      image.ForEach([&](Index at) {
        if (at[1] > size[1] / 2 && (on_the_left ? at[0] < size[0] / 3 : at[0] > 2 * size[0] / 3))
          image.Set(at, patch);
        else if (has_nan && one_in(500))
          image.Set(at, one_in(3) ? HUGE_VAL : NAN);
      });
    };
    const size_t items = one_in(4) ? 3 : 1;
    std::vector<Images> inputs = {NoiseImages(items, TypeOfTurn(seed / 4), size), {}};
    const vox_type other_type = one_in(2) ? VOX_FLOAT32 : TypeOfTurn(random()),
                   mask_type = TypeOfTurn(random());
    for (size_t i = 0, count = one_in(2) ? 1 : items; i < count; ++i)
      spoil(inputs[1].emplace_back(Resembling(inputs[0][i], other_type, 0, 100, random())), 7, true);
    for (Image &image : inputs[0])
      spoil(image, 20, false);
    if (leaves_out && !one_in(3)) {
      inputs.emplace_back();
      for (size_t count = one_in(2) ? 1 : items, kind = random() % 3; inputs[2].size() < count;)
        inputs[2].push_back(Image(mask_type, size).Fill([&](Index at) {
          return (kind == 0 ? one_in(30) : kind == 1 ? !one_in(4) : at[0] + at[1] < size[0] / 2) ? 2 : 0;
        }));
    }
    BatchCall call = {one_in(3) ? kItemsFastest : kItemsSlowest, one_in(3) ? kItemsFastest : kItemsSlowest};
    for (int axis = 0; axis < 3; ++axis)
      call.pieces[axis] = one_in(4) ? std::min<int64_t>(size[axis], 3) : 1;
    call.output_type = one_in(4) ? TypeOfTurn(random()) : VOX_TYPE_DEFAULT;

    const auto of_item = [&](size_t item) {
      return Similarity(params, inputs[1][item % inputs[1].size()],
                        inputs.size() > 2 ? std::optional(inputs[2][item % inputs[2].size()]) : std::nullopt);
    };
    const std::vector<Result> results = RunBatch(runner, of_item(0), inputs, call);
    for (size_t item = 0; item < items; ++item)
      EXPECT_TRUE(MeetsBoundsWithin(15000, of_item(item), inputs[0][item], results[item]))
          << ", in case " << seed;
  }
}

TEST_P(Similarities, EverySmallRadiusOverSeveralTilesAndRuns) {
  const Image image = Image(VOX_FLOAT32, {70, 35, 21}).FillWithNoise(1),
              other = Resembling(image, VOX_INT16, -900, 900, 2);
  for (const int64_t radius : {1, 2, 3, 4, 5, 8})
    EXPECT_TRUE(AreRight(PairParams({radius, radius, radius}, radius % 2 ? 2000 : 0), image, other));
}

TEST_P(Similarities, AnyOffsetBesideOutliers) {
  const Index size = {40, 18, 10};
  std::mt19937 random(3);
  for (const auto &[type, offset, width] : {std::tuple{VOX_FLOAT32, 1e6, 0.13},
                                            {VOX_UINT16, 65000, 2},
                                            {VOX_INT32, 2e9, 3},
                                            {VOX_FLOAT64, 1e15, 0.3}}) {
    Image image = Image(type, size).FillWithNoise(4, offset, offset + width);
    Image other = Resembling(image, type, offset / 2, offset / 2 + width, 5);
    for (int i = 0; i < 8; ++i)
      (i % 2 ? image : other)
          .Set({static_cast<int64_t>(random() % 20), 9, static_cast<int64_t>(random() % 10)}, 0);
    for (const Index radius : {Index{1, 1, 0}, Index{2, 4, 3}, Index{6, 2, 1}, Index{17, 1, 1}})
      for (const double range : {0.0, width})
        EXPECT_TRUE(AreRight(PairParams(radius, range), image, other, 20000));
  }
}

// A lone outlier is the worst pivot. Every voxel is checked, so that it takes every place in a window.
TEST_P(Similarities, ALoneOutlierInBothImages) {
  Image image = Image(VOX_FLOAT32, {14, 12, 10}).FillWithNoise(6, 100, 101),
        other = Resembling(image, VOX_FLOAT32, 0, 1, 7);
  image.Set({7, 5, 7}, 123.456);
  other.Set({7, 5, 7}, -23.456);
  EXPECT_TRUE(AreRight(PairParams({4, 4, 4}), image, other, INT64_MAX));
}

TEST_P(Similarities, AFlatWindowGivesExactlyZero) {
  Image image = Image(VOX_FLOAT32, {40, 12, 1}).FillWithNoise(8),
        other = Resembling(image, VOX_FLOAT32, 0, 1, 9);
  image.Paste({0, 0, 0}, Image(VOX_FLOAT32, {12, 12, 1}).Fill(1000.1));
  other.Paste({14, 0, 0}, Image(VOX_FLOAT32, {12, 12, 1}).Fill(0));
  other.Paste({28, 0, 0}, Image(VOX_FLOAT32, {12, 12, 1}).Fill(1e-30));
  for (const int64_t radius : {2, 5}) {
    const Filter filter = Similarity(PairParams({radius, radius, 0}), other);
    const Result result = RunBatch(runner, filter, {{image}, {other}}).front();
    EXPECT_TRUE(MeetsBoundsEverywhere(filter, image, result));
    for (const int64_t x : {5, 19, 34})
      EXPECT_EQ(result.outputs[0].At({x, 6, 0}), 0);
  }
}

TEST_P(Similarities, ValuesWhoseSquaresLeaveTheType) {
  const Index size = {24, 9, 4};
  for (const auto &[type, scale] : {std::pair{VOX_FLOAT32, 1e-42},
                                    {VOX_FLOAT32, 1e-19},
                                    {VOX_FLOAT32, 1e-13},
                                    {VOX_FLOAT32, 1e14},
                                    {VOX_FLOAT32, 3e38},
                                    {VOX_FLOAT64, 1e-300},
                                    {VOX_FLOAT64, 8e307}}) {
    Image image = Image(type, size).FillWithNoise(10, -scale, scale),
          other = Resembling(image, type, 0, scale, 11);
    image.Paste({14, 0, 0}, Image(type, {10, 9, 4}).FillWithNoise(12));
    for (const Index radius : {Index{1, 1, 1}, Index{5, 1, 0}})
      for (const double range : {0.0, 1.0, std::clamp(scale, 1e-100, 1e100)})
        EXPECT_TRUE(AreRight(PairParams(radius, range), image, other, 30000)) << " on the scale " << scale;
  }
}

// The means cancel, and the constant that would hide their rounding is tiny.
TEST_P(Similarities, SsimWithADataRangeFarTooSmall) {
  const Image faint = Image(VOX_FLOAT64, {30, 8, 1}).FillWithNoise(13, 0, 0.02);
  const auto waves = [&](double height, double gain) {
    return Image(VOX_FLOAT32, faint.Size()).Fill([&](Index at) {
      return height * static_cast<double>(at[0] % 3 - 1) + gain * faint.At(at);
    });
  };
  EXPECT_TRUE(AreRight(PairParams({1, 1, 0}, 1), waves(30000.1, 1), waves(29000.3, 0.5)));
}

TEST_P(Similarities, WindowsFarWiderThanTheImage) {
  const Image image = Image(VOX_FLOAT32, {5, 3, 1}).FillWithNoise(14),
              other = Resembling(image, VOX_UINT8, 0, 255, 15);
  for (const Edge edge : kEdges)
    for (const Index radius : {Index{16, 16, 0}, Index{80, 90, 0}, Index{2047, 4, 0}})
      EXPECT_TRUE(AreRight(PairParams(radius, 0, edge), image, other));
}

TEST_P(Similarities, InAChainAndUnderASmallBudget) {
  const Image image = Image(VOX_INT16, {48, 20, 40}).FillWithNoise(16),
              other = Resembling(image, VOX_FLOAT32, 0, 9, 17);
  const Image mask = Image(VOX_UINT8, image.Size()).FillWithNoise(18, 0, 3);
  const Filter median = Median({1, 1, 1});
  const Image between = runner.Run(median, image).outputs[0];
  const Runner tight(GetParam(), 2, 300 << 10);
  const Filter plain = Similarity(PairParams({2, 2, 2}), other),
               masked = Similarity(PairParams({1, 2, 1}, 9), other, mask);
  EXPECT_TRUE(
      MeetsBounds(plain, between, RunBatch(tight, Chain({median, plain}), {{image}, {other}}).front()));
  EXPECT_TRUE(MeetsBounds(masked, between,
                          RunBatch(tight, Chain({median, masked}), {{image}, {other}, {mask}}).front()));
}

RUN_ON_EVERY_TARGET(Similarities);

TEST(SimilarityCalls, OneCallPlansAndRuns) {
  const Image image = Image(VOX_UINT8, {20, 10, 1}).FillWithNoise(19),
              other = Resembling(image, VOX_FLOAT32, 0, 255, 20);
  Result result = {{Image(VOX_FLOAT32, image.Size())}, VOX_INIT(vox_report)};
  const vox_view first = image.View(), second = other.View(), output = result.outputs[0].View();
  for (const double range : {0, 255}) {
    const auto params = PairParams({3, 3, 0}, range);
    ASSERT_EQ((range > 0 ? vox_ssim : vox_local_ncc)(&first, &second, &output, &params, &result.report),
              VOX_OK);
    EXPECT_TRUE(MeetsBounds(Similarity(params, other), image, result));
  }
}

TEST(SimilarityCalls, AnEmptyMaskGivesAWarningButABlankImageDoesNot) {
  const Image blank = Image(VOX_UINT8, {9, 9, 1}).Fill(0), ones = Image(VOX_UINT8, blank.Size()).Fill(1);
  const auto warnings = [&](const Image &other, const Image &mask) {
    return RunBatch(Runner(kCpu), Similarity(PairParams({1, 1, 0}), other, mask),
                    {{ones}, {other}, {mask}})[0]
        .report.warnings;
  };
  EXPECT_EQ(warnings(ones, blank), VOX_WARNING_EMPTY_MASK);
  EXPECT_EQ(warnings(blank, ones), 0U);
}

TEST(SimilarityCalls, ReportProgressAndStopWhenAsked) {
  const Image image = Image(VOX_INT16, {300, 400, 1}).FillWithNoise(21), scores(VOX_FLOAT32, image.Size());
  const vox_view input = image.View(), output = scores.View(), *const outputs = &output;
  const std::array inputs = {&input, &input};
  const Runner runner(kCpu);
  const Plan plan = Similarity(PairParams({2, 2, 0}), image).MakePlan(runner.Context(), input);
  ExpectProgressAndCancelling([&](const vox_run_options *options) {
    return vox_run_inputs(plan.get(), inputs.data(), 2, &outputs, 1, options, nullptr);
  });
}

TEST(SimilarityCalls, WrongOnesAreNamed) {
  const Image image(VOX_FLOAT32, {9, 8, 2}), smaller(VOX_FLOAT32, {9, 7, 2}), scores(VOX_FLOAT32, {9, 8, 2});
  const vox_view input = image.View(), other = smaller.View(), output = scores.View();
  const auto call = [&](auto *function, const vox_view *second, const vox_similarity_params &params) {
    return function(&input, second, &output, &params, nullptr);
  };
  EXPECT_TRUE(Refused(call(vox_local_ncc, &other, PairParams({1, 1, 1})), "extent 7 along y"));
  EXPECT_TRUE(Refused(call(vox_local_ncc, nullptr, PairParams({1, 1, 1})), "the other image is null"));
  EXPECT_TRUE(Refused(call(vox_local_ncc, &input, PairParams({1, 1, 1}, 255)), "takes no data range"));
  EXPECT_TRUE(Refused(call(vox_local_ncc, &input, PairParams({128, 128, 128})), "the window is 257x257x257"));
  EXPECT_TRUE(Refused(call(vox_local_ncc, &input, PairParams({2048, 0, 0})), "4095 along an axis"));
  for (const double range : {0.0, -1.0, 1e101, std::nan("")})
    EXPECT_TRUE(Refused(call(vox_ssim, &input, PairParams({1, 1, 1}, range)), "the data range is"));
}

} // namespace
