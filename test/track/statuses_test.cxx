// A point that cannot be tracked gets its status, and never a plausible number.
#include <cmath>

#include "tracker.h"

namespace {

class TrackStatuses : public TrackingOnTarget {
protected:
  static vox_track_params Params(vox_track_method method) {
    return TrackParams(method, {7, 7, 0}, {4, 4, 0});
  }
  vox_motion MotionOf(const ImagePair &pair, const vox_track_params &params) const {
    return TrackAndCheck(pair, {PointAt({32, 30, 0})}, params)[0];
  }
  vox_motion MotionOf(const ImagePair &pair, vox_track_method method) const {
    return MotionOf(pair, Params(method));
  }
  // The last point is sound, and must not suffer from the others.
  void ExpectAllToFailAs(vox_point_status status, Points points) const {
    points.push_back(PointAt({32, 30, 0}));
    for (const vox_track_method method : kTrackMethods)
      for (const int passes : {1, 2}) {
        vox_track_params params = Params(method);
        params.passes = passes;
        const Motions motions =
            passes == 1 ? TrackAndCheck(images, points, params) : Track(images, points, params);
        for (size_t i = 0; i + 1 < points.size(); ++i) {
          EXPECT_TRUE(FailedAs(status, motions[i])) << "point " << i << " in " << passes << " passes";
          EXPECT_TRUE(std::isnan(motions[i].score));
        }
        EXPECT_EQ(motions.back().status, VOX_POINT_OK);
      }
  }
  static ImagePair Drawn(const std::function<double(double, double)> &shade) {
    const auto draw = [&](double shift) {
      return Image(VOX_FLOAT32, kSize).Fill([&](Index at) {
        return shade(AsVector(at)[0] - shift, AsVector(at)[1]);
      });
    };
    return {draw(0), draw(1)};
  }

  static constexpr Index kSize = {64, 60, 1};
  ImagePair images = SpecklePair(kSize, {{1.2, -0.7, 0}});
};

TEST_P(TrackStatuses, PointsOutside) {
  ExpectAllToFailAs(VOX_POINT_OUTSIDE,
                    {PointAt({6, 30, 0}), PointAt({32, 53, 0}), PointAt({-1, -1, 0}), PointAt({64, 30, 0}),
                     PointAt({1e300, 30, 0}), PointAt({32, -1e300, 0}), PointAt({0x1p32 + 32, 30, 0}),
                     PointAt({32, 0x1p63, 0})});
}

TEST_P(TrackStatuses, SlantedStripesOfEightBitsCanSlide) {
  const auto shifted = [](double by) {
    return Drawn([by](double x, double y) {
      return std::round(128 + 80 * std::sin((0.906 * x + 0.423 * y - by) / 7));
    });
  };
  const ImagePair stripes = {shifted(0).reference, shifted(0.16).reference};
  const Motions motions = Track(stripes, Lattice({28, 27, 0}, {2, 2, 0}, {4, 4, 1}),
                                TrackParams(VOX_TRACK_REFINED, {15, 15, 0}, {10, 10, 0}));
  EXPECT_EQ(CountOf(VOX_POINT_OK, motions), 0);
  EXPECT_GT(CountOf(VOX_POINT_FLAT, motions), 0);
}

TEST_P(TrackStatuses, AWeakMatchForAGuessBeyondTheFrameIsOutside) {
  const ImagePair unrelated = {images.reference, Image(VOX_FLOAT32, kSize).FillWithNoise(1)};
  const Motions motions = TrackAndCheck(unrelated, {PointAt({32, 30, 0}, {26, 0, 0}), PointAt({32, 30, 0})},
                                        Params(VOX_TRACK_REFINED));
  EXPECT_TRUE(FailedAs(VOX_POINT_OUTSIDE, motions[0]));
  EXPECT_TRUE(FailedAs(VOX_POINT_WEAK, motions[1]));
}

TEST_P(TrackStatuses, WhiteNoiseConverges) {
  const Image noise = Image(VOX_UINT8, {67, 60, 1}).FillWithNoise(1);
  const ImagePair moved = {noise.Cut({3, 0, 0}, kSize), noise.Cut({0, 0, 0}, kSize)};
  const Points points = Lattice({20, 20, 0}, {8, 8, 0}, {3, 3, 1});
  EXPECT_TRUE(Follows({{3, 0, 0}}, points, TrackAndCheck(moved, points, Params(VOX_TRACK_REFINED)), 1e-3));
}

TEST_P(TrackStatuses, GuessesOutside) {
  Points points;
  for (const double guess : {300.0, -300.0, 0x1p31, 0x1p32, 1e300, -1e300})
    points.insert(points.end(), {PointAt({32, 30, 0}, {guess, 0, 0}), PointAt({32, 30, 0}, {0, guess, 0})});
  points.push_back(PointAt({1e300, 30, 0}, {-1e300, 0, 0}));
  points.push_back(PointAt({1.7e308, 30, 0}, {1.7e308, 0, 0}));
  ExpectAllToFailAs(VOX_POINT_OUTSIDE, points);
}

TEST_P(TrackStatuses, PointsAndGuessesThatAreNotFinite) {
  Points points;
  for (const double bad : {NAN, INFINITY, -INFINITY})
    points.insert(points.end(), {PointAt({bad, 30, 0}), PointAt({-5, bad, 0}),
                                 PointAt({32, 30, 0}, {bad, 0, 0}), PointAt({32, 30, 0}, {0, bad, 0})});
  ExpectAllToFailAs(VOX_POINT_NON_FINITE, points);
}

TEST_P(TrackStatuses, ASliceIgnoresZ) {
  for (const vox_track_method method : kTrackMethods) {
    const Motions motions = TrackAndCheck(
        images, {PointAt({32, 30, NAN}, {0, 0, 7}), PointAt({32, 30, 1e300}, {0, 0, NAN})}, Params(method));
    EXPECT_EQ(CountOf(VOX_POINT_OK, motions), 2);
  }
}

TEST_P(TrackStatuses, AFlatSubset) {
  for (const double level : {0.0, 0.1, 30000.7, -1e30}) {
    const Image patch = Image(VOX_FLOAT32, {15, 15, 1}).Fill(level);
    images.reference.Paste({25, 23, 0}, patch);
    images.frame.Paste({25, 23, 0}, patch);
    for (const vox_track_method method : kTrackMethods)
      EXPECT_TRUE(FailedAs(VOX_POINT_FLAT, MotionOf(images, method))) << level;
  }
}

// Every window along the stripes ties, so the status is left open.
TEST_P(TrackStatuses, StraightStripesGiveNoDisplacement) {
  for (const double slant : {0, 1}) {
    const ImagePair stripes = Drawn([&](double x, double y) { return std::sin((x + slant * y) / 2); });
    for (const vox_track_method method : {VOX_TRACK_REFINED, VOX_TRACK_QUADRATIC}) {
      const vox_motion motion = Track(stripes, {PointAt({32, 30, 0})}, Params(method))[0];
      EXPECT_NE(motion.status, VOX_POINT_OK) << DescribeMotion(motion);
    }
  }
}

// Rows that alternate fix the peak, but have no central difference.
TEST_P(TrackStatuses, ASubsetWithNoGradientAlongAnAxis) {
  const ImagePair ribbed = Drawn([](double x, double y) { return std::sin(x / 2) + std::fmod(y, 2); });
  EXPECT_TRUE(
      FailedAs(VOX_POINT_FLAT, MotionOf(ribbed, TrackParams(VOX_TRACK_REFINED, {7, 7, 0}, {4, 1, 0}))));
}

TEST_P(TrackStatuses, OccludedByAFlatPatch) {
  images.frame.Paste({18, 16, 0}, Image(VOX_FLOAT32, {29, 29, 1}).Fill(77.7));
  for (const vox_track_method method : kTrackMethods) {
    const vox_motion motion = MotionOf(images, method);
    EXPECT_TRUE(FailedAs(method == VOX_TRACK_CPCORR ? VOX_POINT_FLAT : VOX_POINT_WEAK, motion));
  }
}

TEST_P(TrackStatuses, OccludedByOtherSpeckle) {
  const Index size = {100, 96, 1};
  const ImagePair unrelated = {InType(Speckle(size, {}, {5, 3}), VOX_UINT8),
                               InType(Speckle(size, {}, {6, 3}), VOX_UINT8)};
  const Points points = Lattice({32, 32, 0}, {17, 30, 0}, {3, 2, 1});
  for (const vox_track_method method : kTrackMethods)
    for (const vox_motion &motion :
         TrackAndCheck(unrelated, points, TrackParams(method, {15, 15, 0}, {8, 8, 0})))
      EXPECT_TRUE(FailedAs(VOX_POINT_WEAK, motion));
}

TEST_P(TrackStatuses, TheLeastScoreDecidesWhatIsWeak) {
  const Image noise = Image(VOX_FLOAT32, kSize).FillWithNoise(1, -150, 150);
  images.frame.Fill([&](Index at) { return images.frame.At(at) + noise.At(at); });
  for (const vox_track_method method : kTrackMethods) {
    vox_track_params params = Params(method);
    const double score = MotionOf(images, params).score;
    for (const double least : {-1.0, score - 1e-4, score + 1e-4, 1.0}) {
      params.min_score = least;
      EXPECT_EQ(MotionOf(images, params).status, least < score ? VOX_POINT_OK : VOX_POINT_WEAK);
    }
  }
}

TEST_P(TrackStatuses, RefinedGoesOnFromAWeakPeak) {
  const Deformation turn = {{}, Turn(9), {32, 30, 0}};
  const ImagePair turned = SpecklePair(kSize, turn);
  vox_track_params params = TrackParams(VOX_TRACK_QUADRATIC, {15, 15, 0}, {4, 4, 0});
  params.min_score = 0.9;
  EXPECT_TRUE(FailedAs(VOX_POINT_WEAK, MotionOf(turned, params)));
  params.method = VOX_TRACK_REFINED;
  EXPECT_TRUE(Follows(turn, {PointAt({32, 30, 0})}, {MotionOf(turned, params)}, 0.002));
}

TEST_P(TrackStatuses, APeakOnTheRimOfTheSearch) {
  for (const vox_track_method method : kTrackMethods) {
    const double rim = method == VOX_TRACK_CPCORR ? 7 : 4;
    for (const Vector shift : {Vector{rim, 0, 0}, {-rim, 0, 0}, {0, rim, 0}, {0, -rim, 0}}) {
      const vox_motion motion = MotionOf(SpecklePair(kSize, {shift}), method);
      EXPECT_TRUE(FailedAs(VOX_POINT_EDGE_OF_SEARCH, motion));
      EXPECT_GT(motion.score, 0.9);
    }
  }
}

TEST_P(TrackStatuses, AWarpThatPassesTheSlack) {
  vox_track_params params = TrackParams(VOX_TRACK_REFINED, {12, 12, 0}, {8, 8, 0});
  params.min_score = 0.1;
  for (const auto &[stretch, status] : {std::pair{1.25, VOX_POINT_OK}, {1.5, VOX_POINT_NOT_CONVERGED}}) {
    const Deformation deformation = {{}, {{{stretch, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {32, 30, 0}};
    EXPECT_EQ(MotionOf(SpecklePair(kSize, deformation, VOX_FLOAT32, {1, 14}), params).status, status);
  }
}

TEST_P(TrackStatuses, AWarpThatLeavesTheFrame) {
  const Deformation stretch = {{}, {{{1.15, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {13, 30, 0}};
  const ImagePair stretched = SpecklePair(kSize, stretch, VOX_FLOAT32, {1, 10});
  const Points point = {PointAt({13, 30, 0})};
  vox_track_params params = TrackParams(VOX_TRACK_QUADRATIC, {12, 12, 0}, {3, 3, 0});
  params.min_score = 0.5; // or a shift alone would be too unsure
  EXPECT_EQ(TrackAndCheck(stretched, point, params)[0].status, VOX_POINT_OK);
  params.method = VOX_TRACK_REFINED;
  EXPECT_TRUE(FailedAs(VOX_POINT_OUTSIDE, TrackAndCheck(stretched, point, params)[0]));
}

// Steps overshoot on fine speckle. The first one leaves the frame, and the warp settles inside it.
TEST_P(TrackStatuses, AStepThatOvershootsTheEdge) {
  const Deformation stretch = {{-0.2, 0, 0}, {{{1.1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {8, 30, 0}};
  const Points point = {PointAt({8, 30, 0})};
  const ImagePair stretched = SpecklePair(kSize, stretch, VOX_FLOAT32, {1, 3});
  EXPECT_EQ(TrackAndCheck(stretched, point, Params(VOX_TRACK_REFINED))[0].status, VOX_POINT_OK);
}

// One bad voxel, and a row of points whose reach ends on either side of it.
TEST_P(TrackStatuses, AVoxelThatIsNotFiniteFailsOnlyThePointsThatReachIt) {
  const ImagePair clean = SpecklePair({80, 24, 1}, {{1.2, -0.7, 0}});
  Points points = Lattice({27, 12, 0}, {1, 0, 0}, {10, 1, 1});
  for (const vox_point &point : Lattice({44, 12, 0}, {1, 0, 0}, {10, 1, 1}))
    points.push_back(point);
  for (const auto &[bad, image] : {std::pair{NAN, &ImagePair::reference}, {INFINITY, &ImagePair::frame}}) {
    ImagePair spoilt = clean;
    (spoilt.*image).Set({40, 13, 0}, bad);
    for (const vox_track_method method : kTrackMethods) {
      const Motions motions = TrackAndCheck(spoilt, points, TrackParams(method, {4, 4, 0}, {3, 3, 0}));
      EXPECT_GE(CountOf(VOX_POINT_NON_FINITE, motions), 2);
      EXPECT_GE(CountOf(VOX_POINT_OK, motions), 2);
    }
  }
}

TEST_P(TrackStatuses, AVoxelThatIsNotFiniteInAVolume) {
  const ImagePair clean = SpecklePair({16, 16, 32}, {{0.2, -0.7, 0.3}}, VOX_FLOAT64);
  const Points points = Lattice({8, 8, 12}, {0, 0, 1}, {1, 1, 7});
  for (const auto &[bad, image] : {std::pair{-INFINITY, &ImagePair::reference}, {NAN, &ImagePair::frame}}) {
    ImagePair spoilt = clean;
    (spoilt.*image).Set({9, 7, 21}, bad);
    for (const vox_track_method method : kTrackMethods) {
      const Motions motions = TrackAndCheck(spoilt, points, TrackParams(method, {3, 3, 3}, {2, 2, 2}));
      EXPECT_TRUE(FailedAs(VOX_POINT_NON_FINITE, motions.back()));
      EXPECT_EQ(motions.front().status, VOX_POINT_OK);
    }
  }
}

TEST_P(TrackStatuses, PassesDoNotSpreadANaN) {
  images.frame.Set({12, 30, 0}, NAN);
  images.reference.Set({32, 10, 0}, NAN);
  vox_track_params params = Params(VOX_TRACK_REFINED);
  params.passes = 2;
  const Points point = {PointAt({32, 30, 0})};
  EXPECT_TRUE(Follows({{1.2, -0.7, 0}}, point, Track(images, point, params), 0.005));
}

RUN_ON_EVERY_TARGET(TrackStatuses);

} // namespace
