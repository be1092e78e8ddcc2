// A further input is cut, streamed and batched like the image. NCC's mask is one.
#include <algorithm>
#include <cmath>

#include "batch.h"
#include "kernel_cases.h"

namespace {

// About a quarter is left out: as 0, and where the type can, as a negative number or a NaN.
Image MaskInput(vox_type type, Index size, unsigned seed) {
  const Image draws = Image(VOX_UINT8, size).FillWithNoise(seed, 0, 12);
  const bool is_unsigned = type == VOX_UINT8 || type == VOX_UINT16 || type == VOX_UINT32;
  const bool is_float = ref_holds_fractions(type);
  const std::array<double, 5> values = {0, is_unsigned ? 0.0 : -3.0, is_float ? NAN : 0.0,
                                        is_float ? 0.25 : 1, 100};
  return Image(type, size).Fill([&](Index at) {
    return values.at(std::min(static_cast<size_t>(draws.At(at)), size_t{4}));
  });
}

Image PatternFor(Index size) { return RandomKernel({4, 3, size[2] > 1 ? 2 : 1}, 1); }

Filter NccUnder(const Image &mask, vox_method method, vox_shape shape = VOX_SHAPE_SAME,
                bool is_input = true) {
  return MaskedNcc(PatternFor(mask.Size()), method, shape, {mask, {}, 0, 0, is_input});
}

int64_t OverlapOf(const Plan &plan, const vox_view &mask) {
  int64_t overlap = -1;
  EXPECT_EQ(vox_ncc_overlap(plan.get(), &mask, &overlap), VOX_OK) << vox_last_error();
  return overlap;
}

class Inputs : public OnTarget {
protected:
  // There is one mask, or one for each image. Returns the report.
  static vox_report ExpectRight(const Runner &on, const Images &images, const Images &masks,
                                vox_method method, vox_shape shape, const BatchCall &call = {}) {
    const std::vector<Result> results =
        RunBatch(on, NccUnder(masks[0], method, shape), {images, masks}, call);
    for (size_t i = 0; i < images.size(); ++i)
      EXPECT_TRUE(MeetsBounds(NccUnder(masks[i % masks.size()], method, shape), images[i], results[i]))
          << ", in item " << i << ", under a mask of " << vox_type_name(masks[0].Type());
    return results[0].report;
  }

  // The steps are run one by one on the CPU, by plans that hold their masks.
  static void ExpectSteps(const Result &chained, const std::vector<Filter> &steps, const Image &image) {
    Image expected = image;
    for (const Filter &step : steps)
      expected = Runner(kCpu).Run(step, expected).outputs[0];
    int64_t wrong = 0;
    expected.ForEach(
        [&](Index at) { wrong += !(std::abs(chained.outputs[0].At(at) - expected.At(at)) <= 1e-4); });
    EXPECT_EQ(wrong, 0) << Chain(steps).name;
  }

  static constexpr Index kPicture = {37, 14, 1}, kVolume = {13, 8, 6};
};

TEST_P(Inputs, AMaskOfEveryType) {
  unsigned turn = 0;
  for (const vox_method method : kDirectAndFft)
    for (const vox_type type : kTypes) {
      const Index size = ++turn % 2 ? kPicture : kVolume;
      ExpectRight(runner, NoiseImages(1, TypeOfTurn(3 * turn), size), {MaskInput(type, size, turn)}, method,
                  kOutputShapes.at(turn % 3));
    }
}

TEST_P(Inputs, AMaskInParts) {
  for (const vox_method method : kDirectAndFft)
    for (const vox_shape shape : kOutputShapes) {
      ExpectRight(runner, NoiseImages(1, VOX_INT16, kPicture), {MaskInput(VOX_UINT8, kPicture, 1)}, method,
                  shape, {{}, {}, {3, 2, 1}});
      ExpectRight(runner, NoiseImages(1, VOX_FLOAT32, kVolume), {MaskInput(VOX_FLOAT32, kVolume, 2)}, method,
                  shape, {{}, {}, {2, 1, 2}, shape == VOX_SHAPE_SAME});
    }
}

TEST_P(Inputs, AnEmptyMaskScoresZero) {
  for (const vox_method method : kDirectAndFft)
    ExpectRight(runner, NoiseImages(1, VOX_INT16, kPicture), {Image(VOX_UINT8, kPicture).Fill(0)}, method,
                VOX_SHAPE_SAME);
}

TEST_P(Inputs, OneMaskForABatchOrOneForEachItem) {
  const Images images = NoiseImages(3, VOX_INT16, kVolume);
  const Images masks = {MaskInput(VOX_INT16, kVolume, 1), MaskInput(VOX_INT16, kVolume, 2),
                        MaskInput(VOX_INT16, kVolume, 3)};
  for (const vox_method method : kDirectAndFft)
    for (const Packing packing : {kItemsSlowest, kItemsFastest, {1, 2, 0, -1}}) {
      ExpectRight(runner, images, {masks[0]}, method, VOX_SHAPE_SAME, {packing, packing});
      ExpectRight(runner, images, masks, method, VOX_SHAPE_FULL, {packing, packing, {1, 2, 1}});
    }
}

// Each mask lies on the image that enters its step, and the shape valid makes that smaller.
TEST_P(Inputs, AChainTakesTheMasksOfItsStepsInOrder) {
  const Index smaller = {kVolume[0] - 3, kVolume[1] - 2, kVolume[2] - 1};
  const Images images = NoiseImages(2, VOX_FLOAT32, kVolume);
  const Images first = {MaskInput(VOX_UINT8, kVolume, 1), MaskInput(VOX_UINT8, kVolume, 2)},
               later = {MaskInput(VOX_FLOAT32, smaller, 3), MaskInput(VOX_FLOAT32, smaller, 4)};
  for (const auto &[first_is_input, later_is_input] : {std::pair{true, false}, {false, true}, {true, true}})
    for (const BatchCall &call : {BatchCall{}, {kItemsFastest, kItemsFastest, {2, 2, 1}}}) {
      const auto steps = [&](const Image &a, bool a_is_input, const Image &b, bool b_is_input) {
        return std::vector{NccUnder(a, VOX_METHOD_DIRECT, VOX_SHAPE_VALID, a_is_input), Mean({1, 0, 0}),
                           NccUnder(b, VOX_METHOD_FFT, VOX_SHAPE_SAME, b_is_input), Median({0, 1, 0})};
      };
      std::vector<Images> inputs = {images};
      if (first_is_input)
        inputs.push_back(first);
      if (later_is_input)
        inputs.push_back(later);
      const std::vector<Result> results =
          RunBatch(runner, Chain(steps(first[0], first_is_input, later[0], later_is_input)), inputs, call);
      for (size_t i = 0; i < images.size(); ++i)
        ExpectSteps(results[i],
                    steps(first[first_is_input ? i : 0], false, later[later_is_input ? i : 0], false),
                    images[i]);
    }
}

TEST_P(Inputs, AMaskIsCutToFitASmallBudgetOrSharedAmongWorkers) {
  constexpr uint64_t budget = 300 << 10;
  constexpr Index size = {270, 130, 1};
  const Images images = NoiseImages(4, VOX_FLOAT32, size);
  Images masks;
  for (unsigned seed = 0; seed < images.size(); ++seed)
    masks.push_back(MaskInput(VOX_INT16, size, seed));
  const Runner frugal(GetParam(), 3, budget), two(GetParam(), 4, 0, 2);
  EXPECT_LE(ExpectRight(frugal, {images[0]}, {masks[0]}, VOX_METHOD_DIRECT, VOX_SHAPE_SAME).gpu_memory,
            budget);
  EXPECT_LE(
      ExpectRight(Runner(GetParam(), 3, 8 * budget), {images[0]}, {masks[0]}, VOX_METHOD_FFT, VOX_SHAPE_FULL)
          .gpu_memory,
      8 * budget);
  ExpectRight(two, images, masks, VOX_METHOD_DIRECT, VOX_SHAPE_SAME);
  ExpectRight(two, images, {masks[0]}, VOX_METHOD_DIRECT, VOX_SHAPE_VALID, {kItemsFastest, kItemsFastest});

  const auto steps = [&](size_t item, bool is_input) {
    return std::vector{Median({1, 1, 0}), NccUnder(masks[item], VOX_METHOD_DIRECT, VOX_SHAPE_SAME, is_input)};
  };
  for (const Runner *on : {&frugal, &two})
    ExpectSteps(RunBatch(*on, Chain(steps(0, true)), {images, masks}).back(), steps(3, false), images.back());
}

TEST_P(Inputs, ALeastOverlapIsAShareOfTheOneThatIsGiven) {
  const Image image = Image(VOX_INT16, kPicture).FillWithNoise(1), mask = MaskInput(VOX_UINT8, kPicture, 1);
  for (const vox_method method : kDirectAndFft) {
    const int64_t most =
        OverlapOf(NccUnder(mask, method).MakePlan(runner.Context(), image.View()), mask.View());
    const Filter filter =
        MaskedNcc(PatternFor(kPicture), method, VOX_SHAPE_FULL, {mask, {}, 0.7, 0, true, most});
    EXPECT_EQ(InfoOf(filter.MakePlan(runner.Context(), image.View())).max_overlap, most);
    EXPECT_TRUE(MeetsBounds(filter, image, RunBatch(runner, filter, {{image}, {mask}})[0]));
  }
}

RUN_ON(Inputs, kCpu, kCudaHost, kCudaDevice);

TEST(MaskInputs, TheLargestOverlapIsTheGreatestOfTheParts) {
  constexpr Index size = {23, 14, 5};
  const Image pattern = RandomKernel({6, 5, 3}, 1),
              holes = Image(VOX_INT8, pattern.Size()).FillWithNoise(1, -3, 9);
  for (const vox_shape shape : kOutputShapes) {
    const Image mask = MaskInput(TypeOfTurn(3 * shape), size, shape);
    const Filter filter = MaskedNcc(pattern, VOX_METHOD_AUTO, shape, {mask, holes, 0, 0, true});
    const vox_view whole = mask.View(), pattern_view = pattern.View(), holes_view = holes.View();
    const Plan plan = filter.MakePlan(nullptr, whole);
    auto params = VOX_INIT(vox_ncc_params);
    params.template_image = &pattern_view;
    params.template_mask = &holes_view;
    params.mask = &whole;
    const int64_t expected = ref_max_overlap(&whole, &params);
    EXPECT_EQ(OverlapOf(plan, whole), expected);
    int64_t greatest = 0;
    for (const vox_box &box : BoxesOf(filter.OutputSize(size), {4, 3, 2})) {
      vox_box needed{};
      ASSERT_EQ(vox_plan_box_of_input(plan.get(), 1, &box, &needed), VOX_OK);
      greatest = std::max(greatest, OverlapOf(plan, Batch({mask}, {}, needed).View()));
    }
    EXPECT_EQ(greatest, expected);
    EXPECT_EQ(OverlapOf(plan, Image(VOX_UINT8, size).Fill(0).View()), 0);
  }
}

class MaskInputCalls : public testing::Test {
protected:
  MaskInputCalls() {
    ncc.template_image = &pattern_view;
    ncc.shape = VOX_SHAPE_SAME;
    ncc.mask_type = VOX_UINT8;
    peak_params.max_count = 5;
  }
  vox_status MakePlan() {
    vox_plan *made = nullptr;
    const vox_status status = vox_plan_ncc(nullptr, &in, VOX_FLOAT32, &ncc, &made);
    plan.reset(made);
    return status;
  }
  vox_status RunWith(const std::vector<const vox_view *> &inputs) {
    const vox_view *outputs = &out;
    return vox_run_inputs(plan.get(), inputs.data(), static_cast<int32_t>(inputs.size()), &outputs, 1,
                          nullptr, nullptr);
  }
  vox_status FindPeaks() { return vox_find_peaks(plan.get(), &in, &out, &peak_params, peaks.data(), &found); }

  static constexpr Index kSize = {30, 20, 1};
  Image image = Image(VOX_FLOAT32, kSize).FillWithNoise(1), pattern = image.Cut({9, 6, 0}, {7, 5, 1}),
        mask = MaskInput(VOX_UINT8, kSize, 2), scores{VOX_FLOAT32, kSize};
  vox_view in = image.View(), pattern_view = pattern.View(), mask_view = mask.View(), out = scores.View();
  vox_ncc_params ncc = VOX_INIT(vox_ncc_params);
  vox_peak_params peak_params = VOX_INIT(vox_peak_params);
  Plan plan{nullptr, vox_plan_destroy};
  std::array<vox_peak, 5> peaks{};
  int64_t found = 0;
};

TEST_F(MaskInputCalls, PeaksAreThoseOfAPlanThatHoldsTheMask) {
  ASSERT_EQ(MakePlan(), VOX_OK);
  ncc.max_overlap = OverlapOf(plan, mask_view);
  ASSERT_EQ(MakePlan(), VOX_OK);
  ASSERT_EQ(RunWith({&in, &mask_view}), VOX_OK);
  peak_params.mask = &mask_view;
  ASSERT_EQ(FindPeaks(), VOX_OK) << vox_last_error();
  ASSERT_EQ(found, 5);
  EXPECT_EQ(peaks[0].index[0], 9 + 3);
  EXPECT_EQ(peaks[0].index[1], 6 + 2);
  const auto as_input = peaks;

  ncc.mask_type = VOX_TYPE_DEFAULT;
  ncc.max_overlap = 0;
  ncc.mask = &mask_view;
  ASSERT_EQ(MakePlan(), VOX_OK);
  EXPECT_TRUE(Refused(FindPeaks(), "peaks take a mask exactly if"));
  peak_params.mask = nullptr;
  ASSERT_EQ(FindPeaks(), VOX_OK);
  for (size_t i = 0; i < peaks.size(); ++i) {
    EXPECT_EQ(peaks.at(i).score, as_input.at(i).score);
    EXPECT_TRUE(std::equal(peaks.at(i).position, peaks.at(i).position + 3, as_input.at(i).position));
  }
}

TEST_F(MaskInputCalls, PeaksNeedTheWholeMaskAndItsOverlap) {
  ASSERT_EQ(MakePlan(), VOX_OK);
  peak_params.mask = &mask_view;
  EXPECT_TRUE(Refused(FindPeaks(), "max_overlap"));
  ncc.max_overlap = 30;
  ASSERT_EQ(MakePlan(), VOX_OK);
  mask_view.box.size[1] = 9;
  EXPECT_TRUE(Refused(FindPeaks(), "must hold all of it"));
  peak_params.mask = nullptr;
  EXPECT_TRUE(Refused(FindPeaks(), "peaks take a mask"));
}

TEST_F(MaskInputCalls, WrongPlansAreRefused) {
  ncc.min_overlap = 0.5;
  EXPECT_TRUE(Refused(MakePlan(), "needs max_overlap"));
  ncc.max_overlap = -1;
  EXPECT_TRUE(Refused(MakePlan(), "cannot be negative"));
  ncc.max_overlap = 30;
  ncc.boundary = VOX_BOUNDARY_REFLECT;
  EXPECT_TRUE(Refused(MakePlan(), "must be crop"));
  ncc.mask = &mask_view;
  EXPECT_TRUE(Refused(MakePlan(), "stands in place of a mask"));
  ncc.mask_type = VOX_TYPE_DEFAULT;
  EXPECT_TRUE(Refused(MakePlan(), "only for a mask that is an input"));
  ncc.mask = nullptr;
  ncc.mask_type = static_cast<vox_type>(11);
  EXPECT_TRUE(Refused(MakePlan(), "mask_type, 11"));
}

TEST_F(MaskInputCalls, WrongRunsAreRefusedAndWriteNothing) {
  ASSERT_EQ(MakePlan(), VOX_OK);
  EXPECT_TRUE(Refused(RunWith({&in}), "the plan has 2 inputs, but was given 1"));
  EXPECT_TRUE(Refused(RunWith({&in, &mask_view, &mask_view}), "but was given 3"));
  EXPECT_TRUE(Refused(RunWith({&in, nullptr}), "a further input is null"));
  EXPECT_TRUE(Refused(RunWith({&in, &in}), "is float32, but the plan is for uint8"));
  const auto refuses = [&](const std::function<void(vox_view &)> &spoil, const char *cause) {
    vox_view wrong = mask_view;
    spoil(wrong);
    return Refused(RunWith({&in, &wrong}), cause);
  };
  EXPECT_TRUE(refuses([](vox_view &view) { ++view.extent[1]; }, "extent 21 along y"));
  EXPECT_TRUE(refuses([](vox_view &view) { --view.box.size[0]; }, "a further input does not hold all"));
  EXPECT_TRUE(refuses([](vox_view &view) { view.memory = VOX_MEMORY_DEVICE; }, "both be in host memory"));
  EXPECT_TRUE(refuses([](vox_view &view) { view.batch_size = 2; }, "a further input holds a batch of 2"));
  EXPECT_TRUE(
      refuses([&](vox_view &view) { view.data = out.data; }, "a further input and the output overlap"));
  EXPECT_EQ(scores.Bytes(), Image(VOX_FLOAT32, kSize).Bytes());

  vox_box box{};
  for (const int32_t index : {-1, 2})
    EXPECT_TRUE(Refused(vox_plan_box_of_input(plan.get(), index, &out.box, &box), "there is no input"));
}

TEST_F(MaskInputCalls, WrongOverlapsAreRefused) {
  ASSERT_EQ(MakePlan(), VOX_OK);
  int64_t overlap = 0;
  EXPECT_TRUE(Refused(vox_ncc_overlap(plan.get(), &pattern_view, &overlap), "must have the same size"));
  EXPECT_TRUE(Refused(vox_ncc_overlap(plan.get(), nullptr, &overlap), "the mask is null"));
  for (const Filter &filter : {Mean({1, 1, 0}), Ncc(pattern, VOX_METHOD_AUTO)})
    EXPECT_TRUE(
        Refused(vox_ncc_overlap(filter.MakePlan(nullptr, in).get(), &mask_view, &overlap), "masked NCC"));
  mask_view.memory = VOX_MEMORY_DEVICE;
  EXPECT_TRUE(Refused(vox_ncc_overlap(plan.get(), &mask_view, &overlap), "host memory"));
}

} // namespace
