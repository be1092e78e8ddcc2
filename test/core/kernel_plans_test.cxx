// What convolution and NCC have in common: shapes, tiles, budgets, and plans that keep a spectrum.
#include <cmath>
#include <thread>

#include "kernel_cases.h"

namespace {

// Each method of each operation.
std::vector<Filter> Filters(Index width, vox_shape shape, Edge edge = kDefaultEdge) {
  const Image kernel = RandomKernel(width, 1);
  std::vector<Filter> filters;
  for (const vox_method method : kDirectAndFft) {
    filters.push_back(Ncc(kernel, method, shape, edge));
    if (edge.boundary != VOX_BOUNDARY_CROP)
      filters.push_back(Convolution(kernel, method, shape, edge));
  }
  return filters;
}

Filter MaskedFilter(Sizes sizes, vox_method method) {
  return MaskedNcc(RandomKernel(sizes.kernel, 1), method, VOX_SHAPE_FULL,
                   {Image(VOX_UINT8, sizes.image).FillWithNoise(9, 0, 5)});
}

int64_t CountDifferent(const Result &a, const Result &b, double tolerance) {
  int64_t different = 0;
  a.outputs[0].ForEach([&](Index at) {
    const double first = a.outputs[0].At(at), second = b.outputs[0].At(at);
    different += !(std::abs(first - second) <= tolerance) && !(std::isnan(first) && std::isnan(second));
  });
  return different;
}

using KernelPlans = OnKernelCases;

TEST_P(KernelPlans, TheCallersPieces) {
  const Image input = Image(VOX_FLOAT32, {17, 11, 5}).FillWithNoise(1);
  for (const vox_shape shape : kOutputShapes)
    for (const Edge edge : kEdges) {
      std::vector<Filter> filters = Filters({4, 3, 2}, shape, edge);
      if (edge.boundary != VOX_BOUNDARY_CROP)
        filters.push_back(Separable(RandomTaps({4, 3, 2}, 1), edge, shape));
      const Index pieces = edge.boundary % 2 ? Index{3, 1, 1} : Index{1, 2, 2};
      for (const Filter &filter : filters)
        ASSERT_TRUE(
            MeetsBounds(filter, input, runner.Run(filter, input, VOX_FLOAT32, Layout::Dense, pieces)));
    }
  for (const vox_method method : kDirectAndFft) {
    const Filter filter = MaskedFilter({input.Size(), {4, 3, 2}}, method);
    EXPECT_TRUE(MeetsBounds(filter, input, runner.Run(filter, input, VOX_FLOAT32, Layout::Dense, {2, 2, 2})));
  }
}

TEST_P(KernelPlans, SingleVoxelsOutToTheRimOfAFullOutput) {
  const Image input = Image(VOX_FLOAT32, {7, 2, 1}).FillWithNoise(2);
  for (const Edge edge : kEdges) {
    std::vector<Filter> filters = Filters({4, 2, 1}, VOX_SHAPE_FULL, edge);
    if (edge.boundary != VOX_BOUNDARY_CROP)
      filters.push_back(Separable(RandomTaps({4, 2, 0}, 1), edge, VOX_SHAPE_FULL));
    for (const Filter &filter : filters)
      ASSERT_TRUE(
          MeetsBounds(filter, input, runner.Run(filter, input, VOX_FLOAT32, Layout::Dense, {10, 3, 1})));
  }
}

// Small kernels let the reference see every seam. A NaN and a huge value send some tiles down other paths.
TEST_P(KernelPlans, SeveralTiles) {
  const std::vector<Sizes> large = {
      {{70001, 1, 1}, {4, 1, 1}}, {{401, 283, 1}, {2, 3, 1}}, {{53, 41, 47}, {2, 2, 2}}};
  const std::vector<Sizes> small = {{{9001, 1, 1}, {4, 1, 1}}, {{131, 83, 1}, {2, 3, 1}}};
  for (const Sizes &sizes : AffordsLargeCases() ? large : small) {
    Image input = Image(VOX_FLOAT32, sizes.image).FillWithNoise(3);
    input.Set({sizes.image[0] - 9, sizes.image[1] / 2, sizes.image[2] / 2}, NAN);
    const Image kernel = RandomKernel(sizes.kernel, 1);
    EXPECT_TRUE(
        IsRightEverywhere(Convolution(kernel, VOX_METHOD_FFT, VOX_SHAPE_FULL, {VOX_BOUNDARY_WRAP}), input));
    input.Set({20, 0, 0}, 1e30);
    EXPECT_TRUE(IsRightEverywhere(Ncc(kernel, VOX_METHOD_FFT), input));
    EXPECT_TRUE(IsRight(MaskedFilter(sizes, VOX_METHOD_FFT), input));
  }
}

// The reference sees a sample of the voxels, and the two methods vouch for each other on the rest.
TEST_P(KernelPlans, TheMethodsAgreeOnEveryVoxel) {
  const std::vector<Sizes> large = {{{431, 283, 1}, {31, 18, 1}}, {{71, 53, 37}, {7, 8, 6}}};
  const std::vector<Sizes> small = {{{149, 37, 1}, {9, 6, 1}}, {{37, 19, 11}, {3, 4, 3}}};
  for (const Sizes &sizes : AffordsLargeCases() ? large : small) {
    const Image input = Image(VOX_INT16, sizes.image).FillWithNoise(4);
    const std::vector<Filter> filters = Filters(sizes.kernel, VOX_SHAPE_SAME, {VOX_BOUNDARY_MIRROR});
    for (size_t operation = 0; operation < 2; ++operation) {
      const Filter &filter = filters[operation];
      const Result direct = runner.Run(filter, input), fft = runner.Run(filters[operation + 2], input);
      EXPECT_TRUE(MeetsBounds(filter, input, direct));
      const double tolerance = filter.expected_of(input.View())({9, 9, 0})[0].tolerance;
      EXPECT_EQ(CountDifferent(direct, fft, tolerance), 0) << filter.name;
    }
  }
}

TEST_P(KernelPlans, APlanServesManyImagesWithTheSameBitsEachTime) {
  const Image clean = Image(VOX_FLOAT32, {43, 29, 1}).FillWithNoise(5);
  Image wild = Image(VOX_FLOAT32, clean.Size()).FillWithNoise(6, -1e37, 1e37);
  wild.Set({20, 10, 0}, NAN);
  std::vector<Filter> filters = Filters({7, 6, 1}, VOX_SHAPE_FULL);
  filters.push_back(MaskedFilter({clean.Size(), {7, 6, 1}}, VOX_METHOD_FFT));
  for (const Filter &filter : filters) {
    const Plan plan = filter.MakePlan(runner.Context(), clean.View());
    const Result first = runner.Run(filter, plan, clean);
    EXPECT_TRUE(MeetsBounds(filter, wild, runner.Run(filter, plan, wild)));
    EXPECT_TRUE(MeetsBounds(filter, clean, runner.Run(filter, plan, clean, Layout::Dense, {2, 1, 1})));
    vox_context_trim(runner.Context());
    EXPECT_TRUE(SameBits(first, runner.Run(filter, plan, clean))) << filter.name;
    EXPECT_TRUE(SameBits(first, runner.Run(filter, clean))) << filter.name;
  }
}

TEST_P(KernelPlans, APlanKeepsItsOwnCopyOfTheKernelAndTheMasks) {
  const Sizes sizes = {{23, 14, 1}, {5, 4, 1}};
  const Image input = Image(VOX_FLOAT32, sizes.image).FillWithNoise(7);
  for (const vox_method method : kDirectAndFft)
    for (const bool masked : {false, true}) {
      const auto make = [&] {
        return masked ? MaskedFilter(sizes, method) : Convolution(RandomKernel(sizes.kernel, 1), method);
      };
      const Plan plan = make().MakePlan(runner.Context(), input.View());
      const Filter other = Ncc(RandomKernel(sizes.kernel, 2), method);
      EXPECT_TRUE(IsRight(other, input));
      EXPECT_TRUE(MeetsBounds(make(), input, runner.Run(make(), plan, input)));
    }
}

TEST_P(KernelPlans, ThreadsMayShareAPlanFromItsFirstRun) {
  std::vector<Image> inputs;
  for (unsigned seed = 0; seed < 4; ++seed)
    inputs.push_back(Image(VOX_FLOAT32, {61, 37, 1}).FillWithNoise(seed));
  for (const Filter &filter : Filters({7, 6, 1}, VOX_SHAPE_SAME)) {
    const Plan plan = filter.MakePlan(runner.Context(), inputs[0].View());
    std::vector<Result> results(inputs.size());
    std::vector<std::thread> threads(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i)
      threads[i] = std::thread([&, i] { results[i] = runner.Run(filter, plan, inputs[i]); });
    for (std::thread &thread : threads)
      thread.join();
    for (size_t i = 0; i < inputs.size(); ++i)
      EXPECT_TRUE(SameBits(results[i], runner.Run(filter, inputs[i]))) << filter.name;
  }
}

RUN_ON(KernelPlans, kCpu, kCudaHost, kCudaDevice);

using GpuKernelPlans = OnKernelCases;

TEST_P(GpuKernelPlans, ASmallBudgetIsKept) {
  const auto check = [&](Sizes sizes, uint64_t budget, vox_shape shape, Edge edge) {
    const Image input = Image(VOX_FLOAT32, sizes.image).FillWithNoise(8);
    std::vector<Filter> filters = Filters(sizes.kernel, shape, edge);
    filters.push_back(MaskedFilter(sizes, VOX_METHOD_FFT));
    for (const Filter &filter : filters) {
      const Result result = Runner(GetParam(), 3, budget).Run(filter, input);
      EXPECT_TRUE(MeetsBounds(filter, input, result));
      EXPECT_LE(result.report.gpu_memory, budget) << filter.name;
    }
  };
  check({{211, 131, 1}, {4, 3, 1}}, 200 << 10, VOX_SHAPE_FULL, {VOX_BOUNDARY_REFLECT});
  if (AffordsLargeCases()) {
    check({{67, 45, 33}, {3, 4, 5}}, 400 << 10, VOX_SHAPE_SAME, {VOX_BOUNDARY_WRAP});
    check({{2003, 1511, 1}, {63, 64, 1}}, 16 << 20, VOX_SHAPE_VALID, kDefaultEdge);
  }
}

#ifndef VOX_CUDA_IS_EMULATED
// Many tiles and bands at the GPU's own sizes, one of them with a NaN.
TEST_P(GpuKernelPlans, LargeImagesAgreeWithTheCpuOnEveryVoxel) {
  for (const auto &[size, width] : {Sizes{{3001, 2203, 1}, {63, 40, 1}}, Sizes{{293, 271, 83}, {9, 12, 7}}}) {
    Image input = Image(VOX_FLOAT32, size).FillWithNoise(1);
    input.Set({size[0] / 2, size[1] / 2, size[2] / 2}, NAN);
    const Image kernel = RandomKernel(width, 1);
    for (const auto operation :
         {+[](const Image &k, vox_method method) { return Convolution(k, method, VOX_SHAPE_FULL); },
          +[](const Image &k, vox_method method) { return Ncc(k, method); }}) {
      const Filter fft = operation(kernel, VOX_METHOD_FFT);
      const Result cpu = Runner(kCpu).Run(fft, input);
      const double tolerance = fft.expected_of(input.View())({9, 9, 0})[0].tolerance;
      for (const vox_method method : kDirectAndFft) {
        const Filter filter = operation(kernel, method);
        const Result gpu = runner.Run(filter, input);
        EXPECT_TRUE(MeetsBounds(filter, input, gpu));
        EXPECT_EQ(CountDifferent(cpu, gpu, tolerance), 0) << filter.name;
      }
    }
  }
}

TEST_P(GpuKernelPlans, AnImageOfTwiceTheBudgetUnderALargeKernel) {
  constexpr uint64_t budget = 512 << 20;
  const Image input = Image(VOX_FLOAT32, {16384, 16384, 1}).FillWithNoise(1);
  const Filter filter = Convolution(RandomKernel({255, 255, 1}, 1), VOX_METHOD_AUTO);
  const Result gpu = Runner(GetParam(), 0, budget).Run(filter, input);
  EXPECT_LE(gpu.report.gpu_memory, budget);
  EXPECT_TRUE(MeetsBounds(filter, input, gpu));
  const double tolerance = filter.expected_of(input.View())({9, 9, 0})[0].tolerance;
  EXPECT_EQ(CountDifferent(Runner(kCpu, 0).Run(filter, input), gpu, tolerance), 0);
}
#endif

TEST_P(GpuKernelPlans, ABudgetBelowOneWindowIsNamed) {
  const Image input = Image(VOX_FLOAT32, {70, 70, 1}).FillWithNoise(1);
  for (const vox_method method : kDirectAndFft)
    try {
      Runner(GetParam(), 1, 4096).Run(Convolution(RandomKernel({64, 64, 1}, 1), method), input);
      // The direct method needs no scratch for an image that is on the GPU already.
      EXPECT_TRUE(method == VOX_METHOD_DIRECT && GetParam().memory == VOX_MEMORY_DEVICE);
    } catch (const std::runtime_error &error) {
      EXPECT_NE(std::string(error.what()).find("budget"), std::string::npos) << error.what();
    }
}

RUN_ON(GpuKernelPlans, kCudaHost, kCudaDevice);

TEST(KernelPlanInfo, TheOriginKeepsTheOutputInPlace) {
  const vox_view image = vox_dense_view(nullptr, VOX_INT16, 30, 20, 10);
  const Image kernel = RandomKernel({4, 5, 1}, 1);
  const auto origin = [&](const Filter &filter) {
    const vox_plan_info info = InfoOf(filter.MakePlan(nullptr, image));
    return Index{info.output_origin[0], info.output_origin[1], info.output_origin[2]};
  };
  for (const auto &[shape, convolution, ncc] : {std::tuple{VOX_SHAPE_SAME, Index{}, Index{}},
                                                {VOX_SHAPE_FULL, {-2, -2, 0}, {-1, -2, 0}},
                                                {VOX_SHAPE_VALID, {1, 2, 0}, {2, 2, 0}}}) {
    EXPECT_EQ(origin(Convolution(kernel, VOX_METHOD_AUTO, shape)), convolution);
    EXPECT_EQ(origin(Separable(RandomTaps({4, 5, 0}, 1), {}, shape)), convolution);
    EXPECT_EQ(origin(Ncc(kernel, VOX_METHOD_AUTO, shape)), ncc);
  }
}

TEST(KernelPlanInfo, AutoIsDirectForSmallKernelsAndFftForLarge) {
  const vox_view image = vox_dense_view(nullptr, VOX_FLOAT32, 4096, 4096, 1);
  for (const auto &[width, method] : {std::pair{3, "direct"}, {101, "fft"}}) {
    const Image kernel = RandomKernel({width, width, 1}, 1);
    for (const Filter &filter : {Convolution(kernel, VOX_METHOD_AUTO), Ncc(kernel, VOX_METHOD_AUTO)}) {
      const vox_plan_info info = InfoOf(filter.MakePlan(nullptr, image));
      EXPECT_STREQ(info.cpu_method, method) << filter.name;
      EXPECT_STREQ(info.cuda_method ? info.cuda_method : method, method) << filter.name;
    }
  }
}

TEST(KernelPlanInfo, AColumnTakesTheFftOnlyUnderALongKernel) {
  const vox_view column = vox_dense_view(nullptr, VOX_FLOAT32, 1, 200000, 1);
  const Runner runner(kCpu, 1);
  for (const auto &[height, method] : {std::pair{101, "separable"}, {20001, "fft"}}) {
    const Filter filter = Convolution(RandomKernel({1, height, 1}, 1), VOX_METHOD_AUTO);
    const vox_plan_info info = InfoOf(filter.MakePlan(runner.Context(), column));
    EXPECT_EQ(std::string(info.cpu_method).find(method), 0U) << info.cpu_method;
    EXPECT_EQ(std::string(info.cuda_method ? info.cuda_method : method).find(method), 0U) << info.cuda_method;
  }
}

TEST(KernelPlanInfo, CpuTilesFitTheBudgetWhereTheyCan) {
  for (const int threads : {1, 4, 16})
    for (const int64_t side : {128, 512, 2048}) {
      const Runner runner(kCpu, threads);
      const vox_view image = vox_dense_view(nullptr, VOX_FLOAT32, side, side, 256);
      const Filter filter = Ncc(RandomKernel({64, 64, 64}, 1), VOX_METHOD_AUTO);
      EXPECT_LE(InfoOf(filter.MakePlan(runner.Context(), image)).cpu_scratch, 300U << 20) << side;
    }
}

TEST(KernelPlanInfo, VolumesOfOneSizeAreCorrelatedInOneTile) {
  const Runner runner(kCpu, 2);
  for (const int64_t side : {64, 96, 128}) {
    const vox_view image = vox_dense_view(nullptr, VOX_FLOAT32, side, side, side);
    const Filter filter =
        Ncc(RandomKernel({side, side, side}, 1), VOX_METHOD_AUTO, VOX_SHAPE_FULL, {VOX_BOUNDARY_CROP});
    // Four kept terms and six rings, each of as many slices as the template, or somewhat more.
    const auto spectra = static_cast<uint64_t>(10 * side * (2 * side) * (2 * side) * 16);
    const uint64_t scratch = InfoOf(filter.MakePlan(runner.Context(), image)).cpu_scratch;
    EXPECT_GE(scratch, spectra) << side;
    EXPECT_LE(scratch, spectra * 3 / 2) << side;
  }
}

TEST(KernelPlanInfo, CpuScratchDoesNotGrowWithTheImage) {
  const Runner runner(kCpu, 16);
  for (const auto &[size, width] :
       {Sizes{{1 << 26, 1, 1}, {1001, 1, 1}}, Sizes{{16384, 16384, 1}, {7, 7, 1}},
        Sizes{{16384, 16384, 1}, {255, 255, 1}}, Sizes{{2048, 2048, 2048}, {31, 31, 31}}})
    for (const Edge edge : {kDefaultEdge, Edge{VOX_BOUNDARY_WRAP}, Edge{VOX_BOUNDARY_CROP}})
      for (const Filter &filter : Filters(width, VOX_SHAPE_FULL, edge)) {
        const auto scratch = [&, extent = size](int64_t times) {
          const vox_view image = vox_dense_view(nullptr, VOX_FLOAT32, extent[0] * times,
                                                extent[1] > 1 ? extent[1] * times : 1, extent[2]);
          return InfoOf(filter.MakePlan(runner.Context(), image)).cpu_scratch;
        };
        // Tiles differ a little to fit the image, and may grow until each thread fills a cache.
        EXPECT_LE(scratch(16), std::max<uint64_t>(2 * scratch(1), 16 << 20)) << filter.name;
      }
}

} // namespace
