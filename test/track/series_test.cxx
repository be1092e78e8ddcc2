// Points followed through many frames: guesses, the choice of reference, and lost points.
#include <cmath>

#include "tracker.h"

namespace {

class TrackSeries : public TrackingOnTarget {
protected:
  static Image Frame(const Deformation &deformation, Index size = kSize) {
    return InType(Speckle(size, deformation), VOX_UINT16);
  }
  static vox_track_params Params(vox_track_reference reference, vox_track_method method = VOX_TRACK_REFINED) {
    vox_track_params params = TrackParams(method, {7, 7, 0}, {3, 3, 0});
    params.reference = reference;
    return params;
  }
  // Two frames of it pass the search.
  static Deformation Drift(int frame) { return {{1.7 * frame, -0.4 * frame, 0}}; }
  // Covers all that the point's search can see.
  static void Hide(const vox_point &point, const Deformation &deformation, Image &frame) {
    frame.Paste({std::lround(point.position[0] + deformation.shift[0]) - 12,
                 std::lround(point.position[1] + deformation.shift[1]) - 12, 0},
                Image(frame.Type(), {25, 25, 1}).Fill(30000));
  }

  static constexpr Index kSize = {116, 76, 1};
  const Points points = Lattice({18, 24, 0}, {30, 30, 0}, {3, 2, 1});
};

TEST_P(TrackSeries, EachResultIsTheNextGuess) {
  for (const vox_track_method method : kTrackMethods) {
    ImagePair images = {Frame({}), Frame({})};
    Points guessed = {points[1], points[3]};
    const vox_track_params params = Params(VOX_REFERENCE_FIXED, method);
    Tracker tracker(runner, images.reference, guessed, params);
    for (int frame = 1; frame <= 6; ++frame) {
      images.frame = Frame(Drift(frame));
      const Motions motions = tracker.Track(images.frame);
      EXPECT_TRUE(Follows(Drift(frame), guessed, motions, 0.25));
      EXPECT_TRUE(EqualsReference(images, guessed, params, motions));
      for (size_t i = 0; i < guessed.size(); ++i)
        std::copy_n(motions[i].displacement, 3, guessed[i].guess);
    }
  }
}

TEST_P(TrackSeries, CpcorrLeavesARefusedPointsGuessAsMatlabsLoopDoes) {
  ImagePair images = {Frame({}), Frame(Drift(1))};
  const vox_track_params params = Params(VOX_REFERENCE_FIXED, VOX_TRACK_CPCORR);
  Tracker tracker(runner, images.reference, points, params);
  Hide(points[1], Drift(1), images.frame);
  ASSERT_NE(tracker.Track(images.frame)[1].status, VOX_POINT_OK);
  images.frame = Frame(Drift(2));
  const vox_motion found = tracker.Track(images.frame)[1];
  EXPECT_EQ(found.status, VOX_POINT_OK);
  EXPECT_TRUE(EqualsReference(images, {points[1]}, params, {found}));
}

TEST_P(TrackSeries, PreviousSumsItsSteps) {
  const Points two = {points[1], PointAt({20.3, 50.6, 0})};
  for (const vox_track_method method : kTrackMethods) {
    Tracker tracker(runner, Frame({}), two, Params(VOX_REFERENCE_PREVIOUS, method));
    for (int frame = 1; frame <= 6; ++frame)
      EXPECT_TRUE(Follows(Drift(frame), two, tracker.Track(Frame(Drift(frame))),
                          (method == VOX_TRACK_REFINED ? 0.002 : 0.15) * frame))
          << vox_track_method_name(method) << " in frame " << frame;
  }
}

TEST_P(TrackSeries, EitherReferenceFollowsALongTurn) {
  const Points near = {PointAt({70, 38, 0}), PointAt({50.4, 45.3, 0})};
  Tracker fixed(runner, Frame({}), near, Params(VOX_REFERENCE_FIXED));
  Tracker previous(runner, Frame({}), near, Params(VOX_REFERENCE_PREVIOUS));
  for (int degrees = 5; degrees <= 40; degrees += 5) {
    const Deformation turn = {{}, Turn(degrees), {58, 38, 0}};
    const Image frame = Frame(turn);
    EXPECT_TRUE(Follows(turn, near, previous.Track(frame), 0.01)) << degrees;
    EXPECT_TRUE(Follows(turn, near, fixed.Track(frame), 0.002)) << degrees;
  }
}

TEST_P(TrackSeries, AVolumeInEitherMode) {
  const Index size = {24, 20, 24};
  const Points point = {PointAt({9, 10, 14})};
  for (const vox_track_reference reference : kTrackReferences) {
    vox_track_params params = TrackParams(VOX_TRACK_REFINED, {4, 4, 4}, {2, 2, 2});
    params.reference = reference;
    Tracker tracker(runner, Frame({}, size), point, params);
    for (int frame = 1; frame <= 4; ++frame) {
      const Deformation drift = {{0.9 * frame, 0.1 * frame, -1.1 * frame}};
      EXPECT_TRUE(Follows(drift, point, tracker.Track(Frame(drift, size)), 0.01));
    }
  }
}

TEST_P(TrackSeries, PassesFollowAJumpInEveryFrame) {
  const Points point = {PointAt({30, 38, 0})};
  for (const vox_track_reference reference : kTrackReferences) {
    vox_track_params params = TrackParams(VOX_TRACK_REFINED, {9, 9, 0}, {6, 6, 0});
    params.reference = reference;
    params.passes = 2;
    Tracker tracker(runner, Frame({}), point, params);
    for (const Deformation &jump :
         {Deformation{{8.3, 1, 0}}, {{17.1, -7.2, 0}}, {{25.6, 0.4, 0}}, {{17, 2, 0}}})
      EXPECT_TRUE(Follows(jump, point, tracker.Track(Frame(jump)), 0.01));
  }
}

TEST_P(TrackSeries, ALostPointMovesOnWithItsNeighbours) {
  for (const vox_track_reference reference : kTrackReferences) {
    Tracker tracker(runner, Frame({}), points, Params(reference));
    for (int frame = 1; frame <= 7; ++frame) {
      SCOPED_TRACE(testing::Message() << vox_track_reference_name(reference) << " in frame " << frame);
      Image image = Frame(Drift(frame));
      const bool hidden = frame >= 2 && frame <= 5;
      if (hidden)
        Hide(points.back(), Drift(frame), image);
      const Motions motions = tracker.Track(image);
      EXPECT_TRUE(Follows(Drift(frame), {points.begin(), points.end() - hidden}, motions, 0.01));
      if (hidden) {
        EXPECT_TRUE(FailedAs(VOX_POINT_WEAK, motions.back()));
      }
    }
  }
}

TEST_P(TrackSeries, PointsLostInMoreFramesThanAreKept) {
  Tracker tracker(runner, Frame({}), points, Params(VOX_REFERENCE_PREVIOUS));
  for (int frame = 1; frame <= 6; ++frame) {
    Image image = Frame(Drift(frame));
    for (int i = 1; i < frame; ++i)
      Hide(points[static_cast<size_t>(i)], Drift(frame), image);
    EXPECT_EQ(CountOf(VOX_POINT_OK, tracker.Track(image)), 7 - frame);
  }
  for (const int frame : {7, 8})
    EXPECT_TRUE(Follows(Drift(frame), points, tracker.Track(Frame(Drift(frame))), 0.01));
}

TEST_P(TrackSeries, EveryPointIsFoundAgainAfterBlankFrames) {
  for (const vox_track_reference reference : kTrackReferences) {
    Tracker tracker(runner, Frame({}), points, Params(reference));
    for (int frame = 1; frame <= 3; ++frame)
      tracker.Track(Frame(Drift(frame)));
    for (const double blank : {0.0, 65535.0, double{NAN}, 0.0, 7.0})
      EXPECT_EQ(CountOf(VOX_POINT_OK, tracker.Track(Image(VOX_FLOAT32, kSize).Fill(blank))), 0);
    EXPECT_TRUE(Follows(Drift(4), points, tracker.Track(Frame(Drift(4))), 0.01));
  }
}

// By then the reference is turned too far to match.
TEST_P(TrackSeries, ALostPointIsComparedWithTheLastFrameThatHadIt) {
  const Points centre = {PointAt({58, 38, 0})};
  const auto turn = [](int degrees) { return Deformation{{0.3, 0.2, 0}, Turn(degrees), {58, 38, 0}}; };
  Tracker tracker(runner, Frame({}), centre, Params(VOX_REFERENCE_PREVIOUS));
  for (int degrees = 8; degrees <= 56; degrees += 8)
    tracker.Track(Frame(turn(degrees)));
  for (int blank = 0; blank < 4; ++blank)
    EXPECT_TRUE(FailedAs(VOX_POINT_WEAK, tracker.Track(Image(VOX_UINT8, kSize).Fill(0))[0]));
  EXPECT_TRUE(Follows(turn(60), centre, tracker.Track(Frame(turn(60))), 0.01));
}

TEST_P(TrackSeries, HopelessPointsStaySoAndMisleadNoOther) {
  const Points mixed = {points[0], PointAt({NAN, 30, 0}), PointAt({1e300, 30, 0}),
                        PointAt({50, 30, 0}, {NAN, 0, 0})};
  for (const vox_track_reference reference : kTrackReferences) {
    Tracker tracker(runner, Frame({}), mixed, Params(reference));
    for (int frame = 1; frame <= 3; ++frame) {
      const Motions motions = tracker.Track(Frame(Drift(frame)));
      EXPECT_TRUE(Follows(Drift(frame), {mixed[0]}, motions, 0.01));
      EXPECT_TRUE(FailedAs(VOX_POINT_NON_FINITE, motions[1]));
      EXPECT_TRUE(FailedAs(VOX_POINT_OUTSIDE, motions[2]));
      EXPECT_TRUE(FailedAs(VOX_POINT_NON_FINITE, motions[3]));
    }
  }
}

TEST_P(TrackSeries, FramesMayChangeTheirType) {
  for (const vox_track_reference reference : kTrackReferences) {
    Tracker tracker(runner, InType(Speckle(kSize), VOX_UINT8), {points[0]}, Params(reference));
    int frame = 0;
    for (const vox_type type : {VOX_INT16, VOX_FLOAT64, VOX_UINT8, VOX_FLOAT32, VOX_UINT32}) {
      const Deformation drift = Drift(++frame);
      EXPECT_TRUE(Follows(drift, {points[0]}, tracker.Track(InType(Speckle(kSize, drift), type)), 0.02));
    }
  }
}

TEST_P(TrackSeries, ResetGoesBackToTheFirstGuessesAndTheReference) {
  const Points guessed = {PointAt({30, 30, 0}, {6, 0, 0}), PointAt({60, 40, 0}, {7, -1, 0})};
  for (const vox_track_reference reference : kTrackReferences) {
    Tracker tracker(runner, Frame({}), guessed, Params(reference));
    const Motions first = tracker.Track(Frame(Drift(4)));
    EXPECT_TRUE(Follows(Drift(4), guessed, first, 0.01));
    for (int frame = 5; frame <= 8; ++frame)
      tracker.Track(Frame(Drift(frame)));
    vox_tracker_reset(tracker.Get());
    EXPECT_TRUE(SameBits(tracker.Track(Frame(Drift(4))), first));
  }
}

TEST_P(TrackSeries, MemoryDoesNotGrowWithTheFrames) {
  const Image still = Frame({});
  for (const vox_track_reference reference : kTrackReferences) {
    Tracker tracker(runner, still, points, Params(reference, VOX_TRACK_QUADRATIC));
    // Losing one more point in each frame makes the tracker keep all the frames that it ever will.
    const auto most_memory_of_a_round = [&] {
      std::array<uint64_t, 2> most = {};
      Image image = still;
      for (const vox_point &point : points) {
        tracker.Track(image);
        most = {std::max(most[0], tracker.Report().host_memory),
                std::max(most[1], tracker.Report().gpu_memory)};
        Hide(point, {}, image);
      }
      return most;
    };
    most_memory_of_a_round();
    const std::array early = most_memory_of_a_round();
    EXPECT_GT(early[OnGpu()], 0U);
    most_memory_of_a_round();
    EXPECT_EQ(most_memory_of_a_round(), early);
  }
}

RUN_ON_EVERY_TARGET(TrackSeries);

} // namespace
