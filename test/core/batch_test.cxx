// Each image of a batch is filtered as if alone, wherever the batch's axis lies in memory.
#include <set>

#include "batch.h"
#include "kernel_cases.h"
#include "watcher.h"

namespace {

constexpr std::array kBatchTypes = {VOX_UINT8,   VOX_INT16, VOX_FLOAT32, VOX_FLOAT16,
                                    VOX_FLOAT64, VOX_INT32, VOX_UINT16,  VOX_BFLOAT16};

// Rows are longer than the stretches that the CPU moves at once, and than a cache line of bytes.
constexpr Index kBatchPicture = {69, 7, 1}, kBatchVolume = {11, 6, 5};

// A filter for each method, in 2D or 3D. Only mean, std and NCC take the edge crop.
std::vector<Filter> FiltersForBatches(Index size, Edge edge = {}) {
  const int64_t z = size[2] > 1;
  const auto depth = static_cast<double>(z);
  const Image kernel = RandomKernel({4, 3, 1 + z}, 1);
  std::vector<Filter> filters = {Mean({1, 1, z}, edge),
                                 Std({2, 1, 2 * z}, edge),
                                 Stats({1, 2, z}, edge),
                                 Mean({6, 5, z}, edge),
                                 Std({1, 5, 5 * z}, edge),
                                 Stats({7, 2, z}, edge),
                                 Stats({128, 1, 0}, edge),
                                 Ncc(kernel, VOX_METHOD_DIRECT, VOX_SHAPE_SAME, edge),
                                 Ncc(kernel, VOX_METHOD_FFT, VOX_SHAPE_FULL, edge)};
  if (edge.boundary == VOX_BOUNDARY_CROP)
    return filters;
  const Masking masking = {Image(VOX_INT8, size).FillWithNoise(2, -2, 9)};
  filters.insert(filters.end(),
                 {Gaussian({1, 0.6, 0.5 * depth}, edge), Gaussian({2.6, 0.5, 0.3 * depth}, edge),
                  Separable(RandomTaps({4, 2, 2 * z}, 1), edge, VOX_SHAPE_FULL), Median({1, 1, 0}, edge),
                  Median({2 - z, 2 - z, z}, edge), Median({z ? 1 : 4, 0, 2 * z}, edge),
                  Median(z ? Index{5, 4, 5} : Index{16, 15, 0}, edge),
                  Convolution(kernel, VOX_METHOD_DIRECT, VOX_SHAPE_VALID, edge),
                  Convolution(kernel, VOX_METHOD_DIRECT, VOX_SHAPE_SAME, edge),
                  Convolution(kernel, VOX_METHOD_FFT, VOX_SHAPE_SAME, edge),
                  MaskedNcc(kernel, VOX_METHOD_DIRECT, VOX_SHAPE_SAME, masking),
                  MaskedNcc(kernel, VOX_METHOD_FFT, VOX_SHAPE_VALID, masking)});
  if (edge.boundary != VOX_BOUNDARY_WRAP)
    filters.push_back(Chain({Median({1, 1, 0}, edge), Median({0, 1, z}, edge), Stats({1, 1, z}, edge)}));
  return filters;
}

class Batches : public OnTarget {
protected:
  // A chain's first steps must be medians: they are exact, so the reference can judge the last step.
  static testing::AssertionResult EachMeetsBounds(const Filter &filter, const Images &items,
                                                  const std::vector<Result> &results) {
    const int64_t samples = 100000 / static_cast<int64_t>(items.size());
    for (size_t item = 0; item < items.size(); ++item) {
      Image input = items[item];
      for (size_t step = 0; step + 1 < filter.steps.size(); ++step)
        input = Runner(kCpu, 1).Run(filter.steps[step], input).outputs[0];
      auto verdict = MeetsBoundsWithin(samples, filter.steps.empty() ? filter : filter.steps.back(), input,
                                       results[item]);
      if (!verdict)
        return verdict << ", in item " << item << " of " << items.size();
    }
    return testing::AssertionSuccess();
  }

  testing::AssertionResult AreRight(const Filter &filter, const Images &items, const BatchCall &call) const {
    return EachMeetsBounds(filter, items, RunBatch(runner, filter, {items}, call))
           << "; from " << DescribePacking(call.input) << " to " << DescribePacking(call.output);
  }

  // Every method, with the types by turns, and by turns in 2D and 3D.
  void ExpectEveryMethodRight(size_t count, const BatchCall &call, Edge edge = {}) {
    const Index size = ++rounds_ % 2 ? kBatchPicture : kBatchVolume;
    size_t turn = rounds_;
    for (const Filter &filter : FiltersForBatches(size, edge)) {
      Images items = NoiseImages(count, kBatchTypes.at(++turn % kBatchTypes.size()), size);
      if (call.input.direction == 0)
        items.assign(count, Image(items[0]));
      EXPECT_TRUE(AreRight(filter, items, call));
    }
  }

private:
  size_t rounds_ = 0;
};

TEST_P(Batches, EveryMethodAndTypeWithTheItemsSlowestOrFastest) {
  for (const Index size : {kBatchPicture, kBatchVolume})
    for (size_t type = 0; type < 6; ++type)
      for (const Filter &filter : FiltersForBatches(size)) {
        const Images items = NoiseImages(3, kBatchTypes.at(type), size);
        ASSERT_TRUE(AreRight(filter, items, {kItemsSlowest, kItemsSlowest}));
        ASSERT_TRUE(AreRight(filter, items, {kItemsFastest, kItemsFastest}));
      }
}

TEST_P(Batches, AnyNumberOfChannels) {
  for (const size_t count : {2, 4, 5, 17, 41})
    ExpectEveryMethodRight(count, {kItemsFastest, kItemsFastest});
}

TEST_P(Batches, SomeOfTheChannels) {
  for (const size_t count : {2, 3, 4, 5, 40})
    ExpectEveryMethodRight(count, {{0, 0, 1}, {0, 0, 4 - static_cast<int64_t>(count) % 4}});
  ExpectEveryMethodRight(3, {{0, 1}, {0, 1}});
}

TEST_P(Batches, ItemsBetweenRowsOrSlicesOrWithGaps) {
  for (const Packing packing : {Packing{1}, {2}, {3, 5}, {1, 3, 1}})
    ExpectEveryMethodRight(3, {packing, packing});
}

TEST_P(Batches, ItemsThatRunBackwards) {
  ExpectEveryMethodRight(3, {{3, 0, 0, -1}, {3, 0, 0, -1}});
  ExpectEveryMethodRight(3, {{0, 0, 0, -1}, kItemsFastest});
  ExpectEveryMethodRight(4, {kItemsFastest, {0, 0, 0, -1}});
}

TEST_P(Batches, InputAndOutputLaidOutDifferently) {
  ExpectEveryMethodRight(3, {kItemsFastest, kItemsSlowest});
  ExpectEveryMethodRight(5, {kItemsSlowest, kItemsFastest});
  ExpectEveryMethodRight(2, {{1}, {0, 0, 1}, {1, 1, 1}, false, VOX_INT16});
  ExpectEveryMethodRight(4, {kItemsFastest, {2}, {1, 1, 1}, false, VOX_FLOAT16});
}

TEST_P(Batches, OneImageMayStandForEveryItem) {
  ExpectEveryMethodRight(3, {{3, 0, 0, 0}, kItemsSlowest});
  ExpectEveryMethodRight(3, {{0, 0, 0, 0}, kItemsFastest});
}

TEST_P(Batches, EveryEdgeRule) {
  for (size_t edge = 1; edge < kEdges.size(); ++edge)
    for (const Packing packing : {kItemsSlowest, kItemsFastest})
      ExpectEveryMethodRight(3, {packing, packing}, kEdges.at(edge));
}

TEST_P(Batches, PartsOfTheImages) {
  for (const Edge edge : {kEdges[2], kEdges[4]}) {
    ExpectEveryMethodRight(3, {kItemsFastest, kItemsFastest, {2, 2, 1}}, edge);
    ExpectEveryMethodRight(2, {kItemsSlowest, {3, 2}, {1, 3, 1}, true}, edge);
    ExpectEveryMethodRight(5, {kItemsFastest, {0, 0, 1}, {3, 1, 1}, true}, edge);
  }
}

// The GPU has kernels of their own for these windows, and for three channels.
TEST_P(Batches, SmallWindowsOnColourImagesOfSeveralTiles) {
  size_t turn = 0;
  for (const Index size : {Index{45, 230, 1}, {13, 14, 9}})
    for (const vox_type type : {VOX_UINT8, VOX_FLOAT32, VOX_FLOAT64}) {
      const Images items = NoiseImages(3, type, size);
      const int64_t z = size[2] > 1;
      const auto edge = [&] { return kEdges.at(++turn % 5); };
      for (const Filter &filter :
           {Convolution(RandomKernel({3, 3, 1 + 2 * z}, 1), VOX_METHOD_DIRECT, VOX_SHAPE_FULL, edge()),
            Convolution(RandomKernel({5, 5, 1}, 2), VOX_METHOD_DIRECT, VOX_SHAPE_SAME, edge()),
            Mean({1, 1, z}, edge()), Gaussian({1.5, 0.8, 0.5 * static_cast<double>(z)}, edge()),
            Stats({9, 4, 4 * z}, edge()), Median({1, 1, z}, edge())})
        EXPECT_TRUE(AreRight(filter, items, {kItemsFastest, kItemsFastest}));
    }
}

// The CPU turns the first two, so that its rows run along y or z.
TEST_P(Batches, NarrowImagesAndSingleVoxels) {
  for (const Index size : {Index{3, 70, 1}, {1, 2, 66}, {1, 1, 1}})
    for (const Filter &filter : {Stats({1, 2, 1}), Gaussian({0.5, 1, 1}), Median({1, 1, 0}),
                                 Convolution(RandomKernel({2, 3, 2}, 1), VOX_METHOD_FFT)})
      for (const Packing packing : {kItemsSlowest, kItemsFastest})
        EXPECT_TRUE(AreRight(filter, NoiseImages(5, VOX_INT16, size), {packing, packing}));
}

TEST_P(Batches, ANanOrAnOutlierStaysInItsItem) {
  Images items = NoiseImages(4, VOX_FLOAT32, kBatchVolume);
  items[1].Set({10, 5, 4}, NAN);
  items[2].Set({0, 0, 0}, 1e30);
  for (const Filter &filter : FiltersForBatches(kBatchVolume))
    for (const Packing packing : {kItemsSlowest, kItemsFastest})
      EXPECT_TRUE(AreRight(filter, items, {packing, packing}));
  EXPECT_EQ(
      RunBatch(runner, Mean({1, 1, 1}), {items}, {{}, {}, {1, 1, 1}, false, VOX_INT16})[0].report.warnings,
      unsigned{VOX_WARNING_NAN_TO_ZERO});
}

// A grid of blocks has at most 65,535 along y and z.
TEST_P(Batches, MoreItemsThanSixteenBitsCount) {
  if (kGpuIsEmulated && OnGpu())
    GTEST_SKIP() << "the emulator would take minutes";
  constexpr int64_t count = 65536 + 70, kinds = 7;
  const Images patterns = NoiseImages(kinds, VOX_INT16, {3, 2, 1});
  const Image kernel = RandomKernel({2, 2, 1}, 1);
  for (const bool interleaves : {false, true}) {
    // The batch is this image's z.
    const Layout layout = interleaves ? Layout::Transposed : Layout::Dense;
    Image input(VOX_INT16, {3, 2, count}, layout);
    input.ForEach([&](Index at) {
      std::copy_n(patterns[at[2] % kinds].Address({at[0], at[1], 0}), 2, input.Address(at));
    });
    for (const Filter &filter :
         {Std({1, 1, 0}), Mean({5, 1, 0}), Gaussian({0.5, 0.5, 0}), Median({1, 1, 0}), Median({2, 2, 0}),
          Convolution(kernel, VOX_METHOD_DIRECT), Ncc(kernel, VOX_METHOD_DIRECT, VOX_SHAPE_SAME)}) {
      const Plan plan = filter.MakePlan(runner.Context(), patterns[0].View());
      Image output(InfoOf(plan).output_type, input.Size(), layout);
      std::optional<DeviceCopy> input_copy, output_copy;
      const auto batch_of = [&](const Image &image, std::optional<DeviceCopy> &copy) {
        vox_view view = image.View();
        view.batch_size = count;
        view.batch_stride = view.stride[2];
        view.extent[2] = view.box.size[2] = 1;
        return GetParam().memory == VOX_MEMORY_DEVICE ? copy.emplace(image).View(view) : view;
      };
      const vox_view in = batch_of(input, input_copy), out = batch_of(output, output_copy), *outputs = &out;
      ASSERT_EQ(vox_run(plan.get(), &in, &outputs, 1, nullptr, nullptr), VOX_OK) << vox_last_error();
      if (output_copy)
        output_copy->CopyTo(output);
      for (int64_t item = count - 1; item >= 0; item -= item > count - 80 ? 1 : 997)
        ASSERT_TRUE(MeetsBounds(filter, patterns[item % kinds], {{output.Cut({0, 0, item}, {3, 2, 1})}, {}}))
            << "item " << item;
    }
  }
}

RUN_ON(Batches, kCpu, kCudaHost, kCudaDevice);

// Batches that are cut up: by a budget, among threads or among workers.
class LargerBatches : public Batches {
protected:
  static std::vector<Filter> Filters(Edge edge) {
    std::vector filters = {Stats({1, 2, 1}, edge), Mean({5, 1, 1}, edge), Gaussian({2.3, 0.5, 0.5}, edge),
                           Median({1, 1, 1}, edge),
                           Convolution(RandomKernel({3, 2, 2}, 1), VOX_METHOD_DIRECT, VOX_SHAPE_FULL, edge)};
    if (edge.boundary != VOX_BOUNDARY_WRAP)
      filters.push_back(Chain({Median({1, 1, 0}, edge), Gaussian({0.5, 0.5, 0.5}, edge)}));
    return filters;
  }
};

TEST_P(LargerBatches, ASmallGpuBudgetIsKept) {
  constexpr uint64_t budget = 160 << 10;
  const Runner frugal(GetParam(), 3, budget);
  // Several items fit the budget, and then not even one.
  for (const Images &items :
       {NoiseImages(23, VOX_INT16, {21, 13, 7}), NoiseImages(3, VOX_FLOAT32, {45, 33, 19})})
    for (const Packing packing : {kItemsSlowest, kItemsFastest})
      for (const Filter &filter :
           Filters(kEdges[(items.size() == 3) == (packing.faster_axes == 0) ? 4 : 2])) {
        const std::vector<Result> results = RunBatch(frugal, filter, {items}, {packing, packing});
        EXPECT_TRUE(EachMeetsBounds(filter, items, results)) << DescribePacking(packing);
        EXPECT_LE(results[0].report.gpu_memory, budget);
      }
}

TEST_P(LargerBatches, TwoWorkersOrManyThreadsShareIt) {
  const Runner one(GetParam(), 1), many(GetParam(), 7, 0, 2);
  const Images items = NoiseImages(5, VOX_INT16, {41, 37, 19});
  for (const auto &[packing, edge] :
       {std::pair{kItemsSlowest, kEdges[3]}, {kItemsFastest, kEdges[0]}, {kItemsFastest, kEdges[4]}})
    for (const Filter &filter : Filters(edge)) {
      const std::vector<Result> shared = RunBatch(many, filter, {items}, {packing, packing});
      EXPECT_TRUE(EachMeetsBounds(filter, items, shared)) << DescribePacking(packing);
      if (OnGpu())
        continue;
      EXPECT_GT(shared[0].report.threads, 1) << filter.name;
      for (size_t item = 0; item < items.size(); ++item)
        EXPECT_TRUE(SameBits(shared[item], one.Run(filter, items[item]))) << filter.name;
    }
}

RUN_ON(LargerBatches, kCpu, kCudaHost, kCudaDevice);

using BatchCalls = OnTarget;

TEST_P(BatchCalls, ProgressCountsEveryItemAndMayCancel) {
  const Runner frugal(GetParam(), 3, 100 << 10);
  const Images items = NoiseImages(40, VOX_INT16, {40, 30, 3});
  for (const Packing packing : {kItemsSlowest, kItemsFastest})
    for (const Filter &filter : {Std({1, 1, 1}), Chain({Median({1, 1, 0}), Mean({1, 0, 0})})}) {
      const Batch input(items, packing),
          output(Images(items.size(), Image(VOX_FLOAT32, items[0].Size())), packing);
      const vox_view in = input.View(), out = output.View(), *outputs = &out;
      const Plan plan = filter.MakePlan(frugal.Context(), in);
      const auto run = [&](const vox_run_options *options) {
        return vox_run(plan.get(), &in, &outputs, 1, options, nullptr);
      };
      ExpectProgressAndCancelling(run);
      Watcher watcher;
      const vox_run_options options = watcher.Options();
      ASSERT_EQ(run(&options), VOX_OK);
      EXPECT_GT(watcher.fractions.at(watcher.fractions.size() - 2), 0.5) << filter.name;
    }
}

RUN_ON(BatchCalls, kCpu, kCudaHost);

TEST(CpuBatches, TheFiltersAboveReachEveryMethod) {
  for (const Index size : {kBatchPicture, kBatchVolume}) {
    std::set<std::string> methods;
    for (const vox_type type : {VOX_UINT8, VOX_FLOAT64})
      for (const Filter &filter : FiltersForBatches(size))
        methods.insert(InfoOf(filter.MakePlan(nullptr, Image(type, size).View())).cpu_method);
    EXPECT_EQ(methods, (std::set<std::string>{"sums", "moments", "separable", "separable-float64", "network",
                                              "general-network", "ranks", "direct", "direct-float64", "fft",
                                              "fft-float64", "masked-direct", "masked-fft", "chain"}));
  }
}

using CpuChannels = OnTarget;

TEST_P(CpuChannels, OfEverySizeAreCopiedApartAndBack) {
  for (const vox_type type : {VOX_UINT8, VOX_INT16, VOX_FLOAT32, VOX_FLOAT64})
    for (size_t count = 2; count <= 35; ++count) {
      const Images items = NoiseImages(count, type, {35, 2, 1});
      const Packing packing = {0, 0, count % 5 == 0};
      for (const BatchCall &call : {BatchCall{packing, kItemsSlowest}, {kItemsSlowest, packing}}) {
        const std::vector<Result> copies = RunBatch(runner, Median({0, 0, 0}), {items}, call);
        for (size_t item = 0; item < count; ++item)
          ASSERT_EQ(copies[item].outputs[0].Bytes(), items[item].Bytes()) << count << " items";
      }
    }
}

TEST_P(CpuChannels, SideBySideGiveTheBitsOfEachAlone) {
  size_t turn = 0;
  for (const auto &[count, size] : {std::pair{3, Index{27, 6, 3}}, {11, {9, 5, 3}}, {301, {4, 3, 1}}})
    for (const Edge edge : kEdges) {
      std::vector<Filter> filters = FiltersForBatches(size, edge);
      if (edge.boundary != VOX_BOUNDARY_CROP)
        filters.insert(filters.end(),
                       {Convolution(RandomKernel({3, 3, 3}, 1), VOX_METHOD_DIRECT, VOX_SHAPE_FULL, edge),
                        Median({2, 2, 0}, edge)});
      const vox_type type = edge.boundary == VOX_BOUNDARY_CROP ? VOX_FLOAT64 : kBatchTypes.at(++turn % 7);
      Images items = NoiseImages(count, type, size);
      if (ref_holds_fractions(type)) {
        items[1].Set({3, 2, 0}, NAN);
        items[2].Set({0, 1, 0}, type == VOX_FLOAT64 ? 1e300 : 1e4);
      }
      const Packing packing = {0, 0, count == 11 && turn % 2};
      for (const Filter &filter : filters) {
        if (filter.method == VOX_METHOD_FFT || filter.name.find("NCC") != std::string::npos)
          continue;
        const std::vector<Result> results =
            RunBatch(runner, filter, {items},
                     {packing,
                      packing,
                      {1 + static_cast<int64_t>(turn % 3 == 0 && filter.shape != VOX_SHAPE_VALID), 1, 1}});
        for (int item = count - 1; item >= 0; item -= item > 3 ? 1 + count / 9 : 1)
          ASSERT_TRUE(SameBits(results[item], runner.Run(filter, items[item])))
              << filter.name << ", item " << item << " of " << count << " " << vox_type_name(type);
      }
    }
}

RUN_ON(CpuChannels, kBaseline, kAvx2, kAvx512);

class BatchArguments : public testing::Test {
protected:
  void TearDown() override { EXPECT_EQ(output.Buffer().Bytes(), Batch(blanks).Buffer().Bytes()); }
  vox_status RunMean() { return vox_mean(&in, &out, &params, nullptr); }

  const Images blanks = Images(3, Image(VOX_FLOAT32, {6, 5, 4}));
  Batch input{NoiseImages(3, VOX_FLOAT32, {6, 5, 4})}, output{blanks};
  vox_view in = input.View(), out = output.View();
  vox_stats_params params = VOX_INIT(vox_stats_params);
};

TEST_F(BatchArguments, OutputItemsThatOverlap) {
  for (const int64_t stride : {0, 1, 6, 30, 119, -119}) {
    out.batch_stride = stride;
    EXPECT_TRUE(Refused(RunMean(), "batch stride of the output, " + std::to_string(stride) +
                                       ", makes its images overlap"));
  }
  // Three channels, with room for two.
  out.batch_stride = 1;
  for (int64_t &stride : out.stride)
    stride *= 2;
  EXPECT_TRUE(Refused(RunMean(), "makes its images overlap"));
}

TEST_F(BatchArguments, AnOutputOnALaterItemOfAnotherView) {
  out.batch_size = in.batch_size = 2;
  vox_view later = out;
  later.data = static_cast<float *>(out.data) + out.batch_stride;
  EXPECT_TRUE(Refused(vox_mean(&out, &later, &params, nullptr), "the input and the output overlap"));
  EXPECT_TRUE(Refused(vox_stats(&in, &out, &later, &params, nullptr), "the two outputs overlap"));
}

TEST_F(BatchArguments, AStridePastAnyMemory) {
  for (const int64_t stride : {INT64_MIN, INT64_MAX, int64_t{1} << 47}) {
    in.batch_stride = stride;
    EXPECT_TRUE(Refused(RunMean(), "batch stride of the input"));
  }
}

TEST_F(BatchArguments, BatchesOfDifferentSizes) {
  for (const int64_t size : {0, 1, 2}) {
    in.batch_size = size;
    EXPECT_TRUE(Refused(RunMean(), "but the output one of 3"));
  }
  Batch second(Images(2, blanks[0]));
  in.batch_size = 3;
  const vox_view shorter = second.View();
  EXPECT_TRUE(Refused(vox_stats(&in, &out, &shorter, &params, nullptr), "but the second output one of 2"));
}

TEST_F(BatchArguments, TooManyItems) {
  in.batch_stride = 0;
  for (const int64_t size : {int64_t{-1}, int64_t{1} << 31, (int64_t{1} << 32) + 3, INT64_MAX}) {
    in.batch_size = out.batch_size = size;
    EXPECT_TRUE(Refused(RunMean(), "has " + std::to_string(size) + " images; give 0 to 2147483647"));
  }
}

TEST_F(BatchArguments, ABatchWhereOneImageIsNeeded) {
  auto convolve = VOX_INIT(vox_convolve_params);
  convolve.kernel = &in;
  EXPECT_TRUE(Refused(vox_convolve(&in, &out, &convolve, nullptr), "the kernel holds a batch of 3"));
}

} // namespace
