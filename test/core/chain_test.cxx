// A chain gives what its steps give one by one.
#include <algorithm>
#include <cmath>
#include <random>

#include "watcher.h"

namespace {

Result OneByOne(const Runner &runner, const Filter &chain, const Image &input,
                vox_type output_type = VOX_TYPE_DEFAULT) {
  Result result{{input}, {}};
  for (const Filter &step : chain.steps)
    result = runner.Run(step, Image(result.outputs[0]),
                        &step == &chain.steps.back() ? output_type : VOX_TYPE_DEFAULT);
  return result;
}

Filter DenoiseAndMeasure() { return Chain({Median({1, 1, 1}), Gaussian({1.5, 1.5, 1.5}), Std({2, 2, 2})}); }

// The shapes and the even kernels make windows reach further to one side.
Filter RandomStep(std::mt19937 &random, Index size) {
  const auto pick = [&](int64_t count) { return static_cast<int64_t>(random() % count); };
  const Edge edge = kEdges.at(pick(4));
  const Index radius = {pick(3), pick(3), pick(2)};
  const Index width = {2 + pick(3), 1 + pick(4), 1 + pick(4)};
  const bool fits = width[0] <= size[0] && width[1] <= size[1] && width[2] <= size[2];
  const vox_shape shape = kOutputShapes.at(pick(fits ? 3 : 2));
  switch (pick(7)) {
  case 0: return Median(radius, edge);
  case 1: return Mean(radius, pick(2) ? edge : kEdges[5]);
  case 2: return Std(radius, edge);
  case 3: return Gaussian({0.6, 1, 2}, edge);
  case 4: return Separable(RandomTaps(width, 1), edge, shape, false);
  case 5: return Ncc(RandomKernel(width, 2), VOX_METHOD_DIRECT, shape, edge);
  default: return Convolution(RandomKernel(width, 3), VOX_METHOD_DIRECT, shape, edge);
  }
}

double LargestDifference(const Result &a, const Result &b) {
  double largest = 0;
  a.outputs[0].ForEach([&](Index at) {
    const double difference = std::abs(a.outputs[0].At(at) - b.outputs[0].At(at));
    largest = difference <= largest ? largest : difference;
  });
  return largest;
}

using Chains = OnTarget;

TEST_P(Chains, RandomChainsEqualTheirStepsWholeAndInPieces) {
  const Runner frugal(GetParam(), 3, 160 << 10);
  for (unsigned seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    const Image input =
        Image(kTypes.at(seed % 8), {21, 17, seed % 3 ? 11 : 1}, seed % 2 ? Layout::Reversed : Layout::Dense)
            .FillWithNoise(seed, 0, 100);
    std::vector<Filter> steps;
    for (Index size = input.Size(); steps.size() < 2 + seed % 3;)
      size = steps.emplace_back(RandomStep(random, size)).OutputSize(size);
    const Filter chain = Chain(steps);
    const Result expected = OneByOne(runner, chain, input);
    EXPECT_TRUE(SameBits(runner.Run(chain, input), expected)) << chain.name;
    const Index pieces = {2, 2, std::min<int64_t>(expected.outputs[0].Size()[2], 3)};
    EXPECT_TRUE(SameBits(frugal.Run(chain, input, VOX_TYPE_DEFAULT, Layout::Dense, pieces), expected))
        << chain.name;
  }
}

// The CPU turns the narrow input, and not what the first step makes of it.
TEST_P(Chains, AFullStepMayGrowANarrowAxis) {
  const Image input = Image(VOX_FLOAT64, {5, 70, 3}).FillWithNoise(1);
  const Filter chain = Chain(
      {Convolution(RandomKernel({19, 2, 2}, 1), VOX_METHOD_DIRECT, VOX_SHAPE_FULL), Gaussian({1, 2, 1})});
  EXPECT_TRUE(SameBits(runner.Run(chain, input), OneByOne(runner, chain, input)));
}

// Large enough for several tiles on the CPU, and several bands on the GPU.
TEST_P(Chains, ALargeImageCrossesTheBusOnce) {
  const Taps uneven = RandomTaps({0, 4, 6}, 1);
  for (const auto &[size, chain] :
       {std::pair{Index{256, 64, 135},
                  Chain({Mean({0, 0, 2}, kEdges[2]), Separable(uneven, kEdges[3], VOX_SHAPE_FULL)})},
        {{1030, 2100, 1}, Chain({Gaussian({0, 1, 0}), Median({1, 1, 0}, kEdges[2])})}}) {
    const Image input = Image(VOX_INT16, size).FillWithNoise(1);
    const Result result = Runner(GetParam(), 1).Run(chain, input);
    EXPECT_TRUE(SameBits(result, OneByOne(runner, chain, input))) << chain.name;
    const Index out = result.outputs[0].Size();
    const bool staged = OnGpu() && GetParam().memory == VOX_MEMORY_HOST;
    EXPECT_EQ(result.report.bytes_uploaded, staged ? size[0] * size[1] * size[2] * 2 : 0);
    EXPECT_EQ(result.report.bytes_downloaded, staged ? out[0] * out[1] * out[2] * 4 : 0);
    if (!OnGpu()) {
      EXPECT_LT(result.report.host_memory, size[0] * size[1] * size[2] * 4)
          << "a whole image lay between steps";
    }
  }
}

TEST_P(Chains, ASmallBudgetGivesTheSameBits) {
  const Image input = Image(VOX_INT16, {47, 45, 33}).FillWithNoise(2);
  const Result result = Runner(GetParam(), 3, 400 << 10).Run(DenoiseAndMeasure(), input);
  EXPECT_TRUE(SameBits(result, OneByOne(runner, DenoiseAndMeasure(), input)));
  EXPECT_LE(result.report.gpu_memory, 400U << 10);
}

TEST_P(Chains, StepsByFftKeepTheirOwnSpectra) {
  const Image input = Image(VOX_FLOAT32, {60, 50, 1}).FillWithNoise(3, -1, 1);
  const Filter chain = Chain({Convolution(RandomKernel({9, 8, 1}, 1), VOX_METHOD_FFT, VOX_SHAPE_FULL),
                              Convolution(RandomKernel({5, 7, 1}, 2), VOX_METHOD_FFT),
                              Ncc(RandomKernel({6, 6, 1}, 3), VOX_METHOD_FFT)});
  const Plan plan = chain.MakePlan(runner.Context(), input.View());
  const Result expected = OneByOne(runner, chain, input);
  for (const Index pieces : {Index{1, 1, 1}, Index{2, 3, 1}})
    EXPECT_LT(LargestDifference(runner.Run(chain, plan, input, Layout::Dense, pieces), expected), 1e-4);
}

TEST_P(Chains, TheLastStepMayHaveTwoOutputsAndAnyType) {
  const Image input = Image(VOX_UINT8, {20, 11, 6}).FillWithNoise(4);
  const Filter chain = Chain({Median({1, 0, 1}), Stats({1, 2, 1})});
  const Result result = runner.Run(chain, input, VOX_INT16);
  ASSERT_EQ(result.outputs.size(), 2U);
  EXPECT_TRUE(SameBits(result, OneByOne(runner, chain, input, VOX_INT16)));
}

TEST_P(Chains, ANanThatAnEarlyStepMakesZeroIsReported) {
  Image input = Image(VOX_FLOAT32, {9, 9, 1}).Fill(1);
  input.Set({4, 4, 0}, NAN);
  Filter to_integers = Mean({1, 1, 0});
  to_integers.make_plan = [make = to_integers.make_plan](vox_context *context, const vox_view *image,
                                                         vox_type, vox_plan **plan) {
    return make(context, image, VOX_UINT8, plan);
  };
  const Result result = runner.Run(Chain({to_integers, Mean({1, 1, 0})}), input);
  EXPECT_EQ(result.report.warnings, VOX_WARNING_NAN_TO_ZERO);
  EXPECT_EQ(result.outputs[0].At({4, 4, 0}), 0);
}

TEST_P(Chains, OnePlanMayBeEveryStep) {
  const Image input = Image(VOX_FLOAT32, {40, 9, 1}).FillWithNoise(5);
  const Filter step =
      Convolution(RandomKernel({3, 2, 1}, 1), VOX_METHOD_DIRECT, VOX_SHAPE_SAME, kEdges[0], true);
  Plan shared = step.MakePlan(runner.Context(), input.View());
  const std::vector<const vox_plan *> steps(VOX_MAX_CHAIN_STEPS, shared.get());
  vox_plan *made = nullptr;
  ASSERT_EQ(vox_plan_chain(steps.data(), VOX_MAX_CHAIN_STEPS, &made), VOX_OK);
  const Plan plan(made, vox_plan_destroy);
  shared.reset();
  const Filter chain = Chain(std::vector(VOX_MAX_CHAIN_STEPS, step));
  EXPECT_TRUE(SameBits(runner.Run(chain, plan, input), OneByOne(runner, chain, input)));
}

RUN_ON(Chains, kCpu, kCudaHost, kCudaDevice);

using ChainProgress = OnTarget;

TEST_P(ChainProgress, RisesThroughAllStepsAndCancels) {
  const Runner frugal(GetParam(), 3, 400 << 10);
  const Image input = Image(VOX_INT16, {64, 50, 30}).FillWithNoise(1);
  Watcher watcher, impatient{{}, 0.4};
  ASSERT_EQ(watcher.Run(frugal, DenoiseAndMeasure(), input), VOX_OK);
  EXPECT_TRUE(std::is_sorted(watcher.fractions.begin(), watcher.fractions.end()));
  ASSERT_GT(watcher.fractions.size(), 3U);
  EXPECT_GT(watcher.fractions.end()[-2], 0.7);
  EXPECT_EQ(impatient.Run(frugal, DenoiseAndMeasure(), input), VOX_ERROR_CANCELLED);
  EXPECT_LT(impatient.fractions.back(), 0.7);
}

RUN_ON(ChainProgress, kCpu, kCudaHost);

TEST(ChainPlans, TellTheirWholeReach) {
  const vox_view image = vox_dense_view(nullptr, VOX_INT16, 100, 100, 100);
  const Filter crop = Convolution(RandomKernel({5, 1, 1}, 1), VOX_METHOD_DIRECT, VOX_SHAPE_VALID);
  const Plan plan = Chain({DenoiseAndMeasure(), crop}).MakePlan(nullptr, image);
  const vox_plan_info info = InfoOf(plan);
  EXPECT_EQ(info.output_type, VOX_FLOAT32);
  EXPECT_EQ((Index{info.radius[0], info.output_extent[0], info.output_origin[0]}), (Index{11, 96, 2}));
  const vox_box output = {{50, 3, 95}, {1, 1, 5}};
  vox_box input{};
  ASSERT_EQ(vox_plan_input_box(plan.get(), &output, &input), VOX_OK);
  EXPECT_EQ((Index{input.start[0], input.start[1], input.start[2]}), (Index{41, 0, 86}));
  EXPECT_EQ((Index{input.size[0], input.size[1], input.size[2]}), (Index{23, 13, 14}));
}

TEST(ChainPlans, MemoryBetweenStepsIsBoundedAtAnySize) {
  const Runner runner(kCpu, 16);
  const vox_view image = vox_dense_view(nullptr, VOX_INT16, 5000, 5000, 5000);
  EXPECT_LT(InfoOf(DenoiseAndMeasure().MakePlan(runner.Context(), image)).cpu_scratch, 256U << 20);
}

TEST(ChainPlans, WideWindowsTakeMemoryRatherThanRepeatWork) {
  const Runner runner(kCpu, 16);
  const vox_view image = vox_dense_view(nullptr, VOX_FLOAT32, 512, 512, 512);
  const Filter chain = Chain({Median({1, 1, 1}), Gaussian({24, 24, 24})});
  EXPECT_GT(InfoOf(chain.MakePlan(runner.Context(), image)).cpu_scratch, 400U << 20);
}

TEST(ChainPlans, AnOutputPastTheLimitIsRefused) {
  const vox_view line = vox_dense_view(nullptr, VOX_UINT8, int64_t{1} << 48, 1, 1);
  vox_plan *plan = nullptr;
  const Filter widening = Separable(RandomTaps({0, 300, 300}, 1), {}, VOX_SHAPE_FULL);
  EXPECT_TRUE(Refused(widening.make_plan(nullptr, &line, VOX_FLOAT32, &plan), "more than 2^48"));
}

TEST(ChainPlans, StepsThatDoNotFitAreRefused) {
  const vox_view floats = vox_dense_view(nullptr, VOX_FLOAT32, 9, 9, 9);
  const Plan mean = Mean({1, 1, 1}).MakePlan(nullptr, floats);
  const auto chain = [](const std::vector<const vox_plan *> &steps) {
    vox_plan *plan = nullptr;
    const vox_status status = vox_plan_chain(steps.data(), static_cast<int32_t>(steps.size()), &plan);
    EXPECT_EQ(plan, nullptr);
    return status;
  };
  const auto after_mean = [&](const Plan &step) { return chain({mean.get(), step.get()}); };
  EXPECT_TRUE(Refused(chain({}), "at least one step"));
  EXPECT_TRUE(Refused(chain({mean.get(), nullptr}), "step 2 of the chain is null"));
  EXPECT_TRUE(
      Refused(chain(std::vector<const vox_plan *>(VOX_MAX_CHAIN_STEPS + 1, mean.get())), "limit of 32"));
  const Plan longest = Chain(std::vector(VOX_MAX_CHAIN_STEPS, Mean({1, 1, 1}))).MakePlan(nullptr, floats);
  EXPECT_TRUE(Refused(after_mean(longest), "limit of 32"));
  EXPECT_TRUE(Refused(after_mean(Mean({1, 1, 1}, kEdges[4]).MakePlan(nullptr, floats)), "boundary wrap"));
  EXPECT_TRUE(Refused(after_mean(Mean({}).MakePlan(nullptr, vox_dense_view(nullptr, VOX_INT16, 9, 9, 9))),
                      "planned for int16, but the step before it gives float32"));
  EXPECT_TRUE(Refused(after_mean(Mean({}).MakePlan(nullptr, vox_dense_view(nullptr, VOX_FLOAT32, 9, 8, 9))),
                      "extent 8 along y"));
  const Runner other(kCpu);
  EXPECT_TRUE(Refused(after_mean(Mean({}).MakePlan(other.Context(), floats)), "another context"));
  EXPECT_TRUE(Refused(chain({Stats({}).MakePlan(nullptr, floats).get(), mean.get()}), "two outputs"));
}

} // namespace
