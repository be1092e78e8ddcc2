// Several GPU workers, all on the first card.
#include <algorithm>

#include "tracker.h"
#include "watcher.h"

namespace {

class GpuWorkers : public testing::Test {
protected:
  void SetUp() override { SKIP_WITHOUT_GPU(); }

  // Who takes a share is a race, so a second worker may need a few runs to get one.
  template <typename Run>
  static testing::AssertionResult AreSeenToShare(Run run) {
    for (int attempt = 0; attempt < 200; ++attempt)
      if (run().gpu_workers > 1)
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << "one worker took every share";
  }

  const Runner one{kCudaHost}, three{kCudaHost, 4, 0, 3};
  const Image volume = Image(VOX_INT16, {64, 50, 63}, Layout::PaddedRows).FillWithNoise(1);
};

TEST_F(GpuWorkers, SlabsGiveTheSameBitsAsOneWorker) {
  for (const Filter &filter :
       {Stats({1, 1, 2}, kEdges[4]), Chain({Median({1, 1, 0}), Gaussian({0, 0, 1}, kEdges[2])}),
        Convolution(RandomKernel({2, 1, 4}, 1), VOX_METHOD_DIRECT, VOX_SHAPE_FULL)}) {
    const Result expected = one.Run(filter, volume);
    EXPECT_EQ(expected.report.gpu_workers, 1);
    EXPECT_TRUE(AreSeenToShare([&] {
      const Result shared = three.Run(filter, volume);
      EXPECT_TRUE(SameBits(shared, expected)) << filter.name;
      EXPECT_EQ(shared.report.bytes_downloaded, expected.report.bytes_downloaded);
      EXPECT_LT(shared.report.bytes_uploaded, expected.report.bytes_uploaded * 3 / 2);
      return shared.report;
    }));
  }
}

TEST_F(GpuWorkers, EachKeepsItsOwnSpectrum) {
  const Image slice = Image(VOX_FLOAT32, {400, 330, 1}).FillWithNoise(2);
  const Filter filter = Convolution(RandomKernel({9, 9, 1}, 1), VOX_METHOD_FFT);
  const Plan plan = filter.MakePlan(three.Context(), slice.View());
  const Result first = three.Run(filter, plan, slice);
  EXPECT_TRUE(MeetsBounds(filter, slice, first));
  EXPECT_TRUE(AreSeenToShare([&] {
    const Result again = three.Run(filter, plan, slice);
    EXPECT_TRUE(SameBits(again, first));
    return again.report;
  }));
}

TEST_F(GpuWorkers, DeviceViewsRunWhereTheyAre) {
  const Result result = Runner(kCudaDevice, 4, 0, 3).Run(Mean({1, 0, 0}), volume);
  EXPECT_TRUE(MeetsBounds(Mean({1, 0, 0}), volume, result));
  EXPECT_EQ(result.report.gpu_workers, 1);
}

TEST_F(GpuWorkers, OnlyTheCallerHearsOfProgressAndMayCancel) {
  Watcher watcher{{}, 2, 0}, impatient{{}, 0.01, 0};
  ASSERT_EQ(watcher.Run(three, Mean({1, 0, 0}), volume), VOX_OK);
  EXPECT_TRUE(std::is_sorted(watcher.fractions.begin(), watcher.fractions.end()));
  EXPECT_EQ(watcher.fractions.back(), 1);
  const vox_status status = impatient.Run(three, Mean({1, 0, 0}), volume);
  EXPECT_EQ(status, impatient.fractions.back() < 1 ? VOX_ERROR_CANCELLED : VOX_OK);
  EXPECT_TRUE(MeetsBounds(Mean({1, 0, 0}), volume, three.Run(Mean({1, 0, 0}), volume)));
}

TEST_F(GpuWorkers, AWorkersFailureReachesTheCallerWithItsCause) {
  Watcher watcher{{}, 2, 0};
  EXPECT_EQ(watcher.Run(Runner(kCudaHost, 4, 4096, 3), Mean({9, 9, 9}), volume), VOX_ERROR_MEMORY);
  EXPECT_NE(std::string(vox_last_error()).find("the budget is 4096"), std::string::npos) << vox_last_error();
}

TEST_F(GpuWorkers, AMissingCardIsNamedBeforeAnyWork) {
  auto options = VOX_INIT(vox_context_options);
  options.device_count = 2;
  options.devices[1] = 99;
  vox_context *context = nullptr;
  ASSERT_EQ(vox_context_create(&options, &context), VOX_OK);
  EXPECT_EQ(vox_context_prepare(context, VOX_BACKEND_CUDA), VOX_ERROR_UNAVAILABLE);
  EXPECT_NE(std::string(vox_last_error()).find("there is no GPU 99"), std::string::npos) << vox_last_error();
  vox_context_destroy(context);
}

TEST_F(GpuWorkers, PointsMoveAsWithOneWorker) {
  const ImagePair images = SpecklePair({90, 70, 1}, {{1.3, -2.4, 0}});
  const Points points = Lattice({20, 20, 0}, {8, 10, 0}, {7, 4, 1});
  vox_track_params params = TrackParams(VOX_TRACK_REFINED, {6, 6, 0}, {4, 4, 0});
  params.passes = 2;
  const Motions expected = Tracker(one, images.reference, points, params).Track(images.frame);
  EXPECT_TRUE(Follows({{1.3, -2.4, 0}}, points, expected, 0.02));
  EXPECT_TRUE(AreSeenToShare([&] {
    Tracker tracker(three, images.reference, points, params);
    EXPECT_TRUE(SameBits(tracker.Track(images.frame), expected));
    return tracker.Report();
  }));
}

TEST(GpuWorkerLists, WrongListsAreRefused) {
  const auto create = [](int32_t count, int32_t first) {
    auto options = VOX_INIT(vox_context_options);
    options.device_count = count;
    options.devices[0] = first;
    vox_context *context = nullptr;
    return vox_context_create(&options, &context);
  };
  EXPECT_TRUE(Refused(create(VOX_MAX_DEVICES + 1, 0), "give 1 to 16"));
  EXPECT_TRUE(Refused(create(1, -1), "negative"));
  EXPECT_TRUE(Refused(create(0, 1), "device_count is 0"));
}

} // namespace
