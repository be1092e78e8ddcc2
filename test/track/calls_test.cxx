// A tracker in its process: loading ahead, progress, cancellation, threads and memory.
#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "tracker.h"

namespace {

struct TrackWatcher {
  std::vector<double> fractions;
  double cancel_from = 2;
  std::thread::id caller = std::this_thread::get_id();

  vox_run_options Options() {
    auto options = VOX_INIT(vox_run_options);
    options.progress_user = this;
    options.progress = [](void *user, double fraction) {
      auto &self = *static_cast<TrackWatcher *>(user);
      EXPECT_EQ(std::this_thread::get_id(), self.caller);
      self.fractions.push_back(fraction);
      return fraction >= self.cancel_from ? 1 : 0;
    };
    return options;
  }
};

class TrackCalls : public TrackingOnTarget {
protected:
  static Deformation Drift(size_t frame) { return {{1.3 * static_cast<double>(frame), 0.4, 0}}; }
  static std::vector<Image> Frames() {
    std::vector<Image> images = {InType(Speckle({64, 48, 1}), VOX_UINT16)};
    for (size_t frame = 1; frame <= 6; ++frame)
      images.push_back(InType(Speckle({64, 48, 1}, Drift(frame)), VOX_UINT16));
    return images;
  }
  // Of every frame after the reference, one after another.
  Motions TrackAll(Tracker &&tracker) const {
    Motions all;
    for (size_t frame = 1; frame < frames.size(); ++frame)
      for (const vox_motion &motion : tracker.Track(frames[frame]))
        all.push_back(motion);
    EXPECT_EQ(CountOf(VOX_POINT_OK, all), static_cast<int>(all.size()));
    return all;
  }
  Motions TrackAll() const { return TrackAll(Tracker(runner, frames[0], points, params)); }

  const std::vector<Image> frames = Frames();
  Points points = Lattice({16, 16, 0}, {20, 14, 0}, {2, 2, 1});
  vox_track_params params = TrackParams(VOX_TRACK_REFINED, {6, 6, 0}, {3, 3, 0});
};

TEST_P(TrackCalls, TheSameBitsOnEveryRunAndAnyThreads) {
  for (const vox_track_method method : kTrackMethods) {
    params = TrackParams(method, {6, 6, 0}, {3, 3, 0});
    const Points many = Lattice({16, 16, 0}, {3, 5, 0}, {OnGpu() ? 2 : 11, 4, 1});
    const Motions first = Tracker(runner, frames[0], many, params).Track(frames[1]);
    EXPECT_TRUE(Follows(Drift(1), many, first, 0.4));
    for (const int threads : {1, 3, 7})
      EXPECT_TRUE(
          SameBits(Tracker(Runner(GetParam(), threads), frames[0], many, params).Track(frames[1]), first));
  }
}

TEST_P(TrackCalls, APointDoesNotDependOnTheOthers) {
  points.insert(points.begin() + 1, PointAt({2, 2, 0}));
  const Motions together = Track({frames[0], frames[1]}, points, params);
  for (size_t i = 0; i < points.size(); ++i)
    EXPECT_TRUE(SameBits(Track({frames[0], frames[1]}, {points[i]}, params), {together[i]}));
}

TEST_P(TrackCalls, NoPoints) {
  for (const vox_track_reference reference : kTrackReferences) {
    params.reference = reference;
    params.passes = 2;
    EXPECT_NO_THROW(TrackAll(Tracker(runner, frames[0], {}, params)));
  }
}

TEST_P(TrackCalls, TwoFramesMayWaitAndAThirdIsRefused) {
  const Motions expected = TrackAll();
  Tracker tracker(runner, frames[0], points, params);
  tracker.Load(frames[1]);
  tracker.Load(frames[2]);
  EXPECT_TRUE(Refused(tracker.TryToLoad(frames[6]), "frames"));
  Motions all = tracker.Run();
  tracker.Load(frames[3]);
  for (int waiting = 0; waiting < 2; ++waiting)
    for (const vox_motion &motion : tracker.Run())
      all.push_back(motion);
  EXPECT_TRUE(SameBits(all, expected));
  EXPECT_TRUE(Refused(vox_tracker_run(tracker.Get(), all.data(), nullptr), "load"));
}

TEST_P(TrackCalls, AFrameOfAnotherExtentIsRefusedAndTakesNoPlace) {
  Tracker tracker(runner, frames[0], points, params);
  for (const Index size : {Index{48, 64, 1}, {64, 47, 1}, {64, 48, 2}})
    EXPECT_TRUE(Refused(tracker.TryToLoad(Image(VOX_UINT16, size)), "reference"));
  EXPECT_TRUE(Follows(Drift(1), points, tracker.Track(frames[1]), 0.01));
  tracker.Load(frames[2]); // Destroyed with a frame waiting.
}

TEST_P(TrackCalls, AnotherThreadLoadsWhileThisOneRuns) {
  for (const vox_track_reference reference : kTrackReferences) {
    params.reference = reference;
    Tracker tracker(runner, frames[0], points, params);
    std::mutex mutex;
    std::condition_variable changed;
    size_t loaded = 0, tracked = 0;
    const auto wait_until = [&](const std::function<bool()> &ready) {
      std::unique_lock lock(mutex);
      changed.wait(lock, ready);
    };
    const auto count = [&](size_t &counter) {
      const std::lock_guard lock(mutex);
      ++counter;
      changed.notify_all();
    };
    std::thread loader([&] {
      for (size_t frame = 1; frame < frames.size(); ++frame) {
        wait_until([&] { return loaded < tracked + 2; });
        EXPECT_EQ(tracker.TryToLoad(frames[frame]), VOX_OK) << vox_last_error();
        count(loaded);
      }
    });
    Motions all(points.size() * (frames.size() - 1));
    for (size_t first = 0; first < all.size(); first += points.size()) {
      wait_until([&] { return loaded > tracked; });
      EXPECT_EQ(vox_tracker_run(tracker.Get(), &all[first], nullptr), VOX_OK) << vox_last_error();
      count(tracked);
    }
    loader.join();
    EXPECT_TRUE(SameBits(all, TrackAll()));
  }
}

TEST_P(TrackCalls, TrackersOnManyThreadsMayShareAContext) {
  const Motions alone = TrackAll();
  std::vector<std::thread> threads(3);
  for (std::thread &thread : threads)
    thread = std::thread([&] { EXPECT_TRUE(SameBits(TrackAll(), alone)); });
  for (std::thread &thread : threads)
    thread.join();
}

TEST_P(TrackCalls, TheCallersBuffersAreFreeOnReturn) {
  for (const vox_track_reference reference : kTrackReferences) {
    params.reference = reference;
    Image buffer = frames[0];
    Points scratch = points;
    Tracker tracker(runner, buffer, scratch, params);
    std::fill(scratch.begin(), scratch.end(), PointAt({-1, -1, 0}));
    for (const size_t frame : {1, 2})
      tracker.Load(buffer.Paste({}, frames[frame]));
    buffer.Fill(0);
    vox_context_trim(runner.Context());
    for (const size_t frame : {1, 2})
      EXPECT_TRUE(Follows(Drift(frame), points, tracker.Run(), 0.01));
  }
}

TEST_P(TrackCalls, ProgressRisesFromZeroToOneInEachFrame) {
  TrackWatcher watcher;
  const vox_run_options options = watcher.Options();
  params.passes = 2;
  Tracker tracker(runner, frames[0], points, params, &options);
  for (const size_t frame : {1, 2}) {
    watcher.fractions.clear();
    tracker.Track(frames[frame]);
    ASSERT_GE(watcher.fractions.size(), 2U);
    EXPECT_TRUE(std::is_sorted(watcher.fractions.begin(), watcher.fractions.end()));
    EXPECT_EQ(watcher.fractions.front(), 0);
    EXPECT_EQ(watcher.fractions.back(), 1);
  }
}

TEST_P(TrackCalls, ACancelledRunDropsItsFrameAndChangesNothingElse) {
  params.passes = 2;
  for (const vox_track_reference reference : kTrackReferences) {
    params.reference = reference;
    Tracker undisturbed(runner, frames[0], points, params);
    undisturbed.Track(frames[1]);
    const Motions expected = undisturbed.Track(frames[2]);
    for (const double cancel_from : {0.0, 0.01}) {
      TrackWatcher watcher;
      const vox_run_options options = watcher.Options();
      Tracker tracker(runner, frames[0], points, params, &options);
      Motions motions = tracker.Track(frames[1]);
      tracker.Load(frames[0]);
      tracker.Load(frames[2]);
      watcher.cancel_from = cancel_from;
      EXPECT_EQ(vox_tracker_run(tracker.Get(), motions.data(), nullptr), VOX_ERROR_CANCELLED) << cancel_from;
      watcher.cancel_from = 2;
      EXPECT_TRUE(SameBits(tracker.Run(), expected));
    }
  }
}

TEST_P(TrackCalls, TheReportCountsWhatCrossesToTheGpu) {
  Tracker tracker(runner, frames[0], points, params);
  tracker.Track(frames[1]);
  tracker.Track(frames[2]);
  const vox_report &report = tracker.Report();
  EXPECT_STREQ(report.method, "refined");
  EXPECT_EQ(report.gpu_memory > 0, OnGpu());
  EXPECT_EQ(report.bytes_downloaded > 0, OnGpu());
  const uint64_t frame_bytes = uint64_t{64} * 48 * 2;
  EXPECT_EQ(report.bytes_uploaded / frame_bytes, OnGpu() && GetParam().memory == VOX_MEMORY_HOST ? 1U : 0U);
}

RUN_ON_EVERY_TARGET(TrackCalls);

class TrackHostImages : public TrackCalls {};

TEST_P(TrackHostImages, ImagesThatPersistGiveTheSameBitsWithoutCopies) {
  for (const vox_track_reference reference : kTrackReferences) {
    params.reference = reference;
    Tracker copying(runner, frames[0], points, params);
    params.images_persist = 1;
    Tracker borrowing(runner, frames[0], points, params);
    params.images_persist = 0;
    for (size_t frame = 1; frame < frames.size(); ++frame)
      EXPECT_TRUE(SameBits(borrowing.Track(frames[frame]), copying.Track(frames[frame])));
    if (!OnGpu()) {
      EXPECT_LT(borrowing.Report().host_memory, copying.Report().host_memory);
    }
  }
}

TEST_P(TrackHostImages, ImagesThatPersistMayHaveAnyLayout) {
  params.images_persist = 1;
  for (const Layout layout :
       {Layout::PaddedRows, Layout::Interleaved, Layout::Reversed, Layout::Transposed}) {
    const ImagePair images = {Rescaled(frames[0], VOX_UINT16, 0, 1, layout),
                              Rescaled(frames[1], VOX_FLOAT32, 0, 1, layout)};
    EXPECT_EQ(CountOf(VOX_POINT_OK, TrackAndCheck(images, points, params)), 4);
  }
}

RUN_ON(TrackHostImages, kCpu, kCudaHost);

class TrackGpuBudget : public TrackCalls {};

TEST_P(TrackGpuBudget, TooLittleIsAnErrorAndEnoughIsKeptTo) {
  const Runner starved(GetParam(), 3, 4096);
  const vox_view reference = frames[0].View(), frame = frames[1].View();
  Motions motions(points.size());
  vox_tracker *tracker = nullptr;
  vox_status status =
      vox_tracker_create(starved.Context(), &reference, points.data(), 4, &params, nullptr, &tracker);
  status = status ? status : vox_tracker_load(tracker, &frame);
  status = status ? status : vox_tracker_run(tracker, motions.data(), nullptr);
  EXPECT_EQ(status, VOX_ERROR_MEMORY);
  EXPECT_NE(std::string(vox_last_error()).find("budget"), std::string::npos) << vox_last_error();
  vox_tracker_destroy(tracker);

  const Runner frugal(GetParam(), 3, 1 << 20);
  Tracker fitting(frugal, frames[0], points, params);
  EXPECT_TRUE(Follows(Drift(1), points, fitting.Track(frames[1]), 0.01));
  EXPECT_LE(fitting.Report().gpu_memory, 1U << 20);
}

RUN_ON(TrackGpuBudget, kCudaHost);

class TrackCrowds : public TrackCalls {};

// More than go in one batch. All but a few lie outside, which costs little.
TEST_P(TrackCrowds, OverAMillionPoints) {
  constexpr size_t kBatch = size_t{1} << 20;
  Points crowd = Lattice({100, 0, 0}, {1, 1, 0}, {1024, 1025, 1});
  const std::array<size_t, 4> places = {0, kBatch - 1, kBatch, crowd.size() - 1};
  for (size_t i = 0; i < places.size(); ++i)
    crowd[places[i]] = points[i];
  const Motions motions = Track({frames[0], frames[1]}, crowd, params);
  const Motions alone = Track({frames[0], frames[1]}, points, params);
  EXPECT_EQ(CountOf(VOX_POINT_OUTSIDE, motions), static_cast<int>(crowd.size() - places.size()));
  for (size_t i = 0; i < places.size(); ++i)
    EXPECT_TRUE(SameBits({motions[places[i]]}, {alone[i]}));
}

RUN_ON(TrackCrowds, kCpu, kCudaDevice);

TEST(TrackOneCall, TracksOneFrameOnTheSharedContext) {
  const ImagePair images = SpecklePair({64, 48, 1}, {{1.3, 0.4, 0}});
  const vox_view reference = images.reference.View(), frame = images.frame.View();
  const Points points = {PointAt({30, 20, 0}), PointAt({3, 20, 0})};
  const vox_track_params params = TrackParams(VOX_TRACK_REFINED, {6, 6, 0}, {3, 3, 0});
  Motions motions(2);
  auto report = VOX_INIT(vox_report);
  ASSERT_EQ(vox_track(&reference, &frame, points.data(), 2, &params, motions.data(), &report), VOX_OK);
  EXPECT_TRUE(EqualsReference(images, points, params, motions));
  EXPECT_STREQ(report.method, "refined");
}

} // namespace
