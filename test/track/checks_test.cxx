// Repeats, cracks, covers, background and chance give a status, and not a number.
#include <cmath>

#include "tracker.h"

namespace {

class TrackChecks : public TrackingOnTarget {
protected:
  static vox_track_params Defaults(vox_track_method method) {
    auto params = VOX_INIT(vox_track_params);
    params.method = method;
    return params;
  }
  // Ten voxels apart, over faint speckle that moves with them.
  static Image Dots(Vector shift, double speckle_gain) {
    const Image speckle = Speckle(kSize, {shift});
    return Image(VOX_FLOAT32, kSize).Fill([&](Index at) {
      return std::cos(0.6283185 * (AsVector(at)[0] - shift[0])) +
             std::cos(0.6283185 * (AsVector(at)[1] - shift[1])) + speckle_gain * speckle.At(at);
    });
  }
  // Every point that is ok is right, and those that `must_be_found` are ok.
  void ExpectNoFalsePoint(const Motions &motions, const std::function<Vector(Vector)> &truth_at,
                          const std::function<bool(Vector)> &must_be_found) const {
    for (size_t i = 0; i < grid.size(); ++i) {
      const Vector position = PositionOf(grid[i]);
      if (motions[i].status == VOX_POINT_OK || must_be_found(position)) {
        EXPECT_TRUE(Follows({truth_at(position)}, {grid[i]}, {motions[i]}, 0.5));
      }
    }
  }

  static constexpr Index kSize = {150, 140, 1};
  static constexpr std::array kCheckedMethods = {VOX_TRACK_REFINED, VOX_TRACK_QUADRATIC};
  const Points grid = Lattice({32, 32, 0}, {12, 11, 0}, {8, 8, 1});
};

TEST_P(TrackChecks, OfRepeatsTheNearestToTheGuessWins) {
  for (const vox_track_method method : kCheckedMethods) {
    const ImagePair images = {Dots({}, 0), Dots({1.3, 0.4, 0}, 0)};
    EXPECT_TRUE(Follows({}, grid, Track({images.reference, images.reference}, grid, Defaults(method)), 0.15));
    EXPECT_TRUE(Follows({{1.3, 0.4, 0}}, grid, Track(images, grid, Defaults(method)), 0.15));
    const Points guessed = Lattice({40, 40, 0}, {12, 11, 0}, {4, 4, 1}, {10, 0, 0});
    EXPECT_TRUE(Follows({{11.3, 0.4, 0}}, guessed, Track(images, guessed, Defaults(method)), 0.15));
  }
}

TEST_P(TrackChecks, RepeatsThatAreEquallyNearAreAmbiguous) {
  for (const vox_track_method method : kCheckedMethods)
    for (const vox_motion &motion : Track({Dots({}, 0), Dots({4.8, 0, 0}, 0)}, grid, Defaults(method)))
      ASSERT_TRUE(FailedAs(VOX_POINT_AMBIGUOUS, motion)) << vox_track_method_name(method);
}

TEST_P(TrackChecks, FaintSpeckleDecidesBetweenRepeats) {
  for (const Vector shift : {Vector{4.8, 0, 0}, {-12.3, 8.4, 0}})
    EXPECT_TRUE(Follows({shift}, grid,
                        Track({Dots({}, 0.1), Dots(shift, 0.1)}, grid, Defaults(VOX_TRACK_REFINED)), 0.01));
}

// The shifts lie beyond the first search.
TEST_P(TrackChecks, AStampedPatternIsFollowedOnlyAThirdOfItsPeriod) {
  const Image stamp = Speckle({64, 64, 1});
  const auto stamped = [&](int64_t shift) {
    return Image(VOX_FLOAT32, {260, 200, 1}).Fill([&](Index at) {
      return stamp.At({(at[0] + 64 - shift) % 64, at[1] % 64, 0});
    });
  };
  const vox_track_params params = Defaults(VOX_TRACK_REFINED);
  EXPECT_TRUE(Follows({{19, 0, 0}}, grid, Track({stamped(0), stamped(19)}, grid, params), 0.01));
  const Motions motions = Track({stamped(0), stamped(28)}, grid, params);
  EXPECT_EQ(CountOf(VOX_POINT_AMBIGUOUS, motions), static_cast<int>(grid.size()));
}

TEST_P(TrackChecks, SpeckleThatIsTooCoarseForTheSubset) {
  const Deformation shift = {{2, -1, 0}};
  for (const double shortest_wave : {30, 60, 90}) {
    const ImagePair images = {WithNoise(Speckle(kSize, {}, {1, shortest_wave}), 1, 0.05),
                              WithNoise(Speckle(kSize, shift, {1, shortest_wave}), 2, 0.05)};
    ExpectNoFalsePoint(
        Track(images, grid, Defaults(VOX_TRACK_REFINED)), [&](Vector) { return shift.shift; },
        [](Vector) { return false; });
  }
}

TEST_P(TrackChecks, SubsetsAcrossACrack) {
  const Vector upper = {-1.5, 0, 0}, lower = {1.5, 0, 0};
  ImagePair images = SpecklePair(kSize, {upper});
  images.frame.Paste({0, 70, 0}, SpecklePair(kSize, {lower}).frame.Cut({0, 70, 0}, {150, 70, 1}));
  for (const vox_track_method method : kCheckedMethods) {
    const Motions motions = Track(images, grid, Defaults(method));
    ExpectNoFalsePoint(
        motions, [&](Vector at) { return at[1] < 70 ? upper : lower; },
        [](Vector at) { return std::abs(at[1] - 70) > 20; });
    EXPECT_GT(CountOf(VOX_POINT_INCONSISTENT, motions), 0);
  }
}

TEST_P(TrackChecks, SubsetsUnderAWireThatStaysStill) {
  const Vector shift = {3.3, 0.4, 0};
  ImagePair images = SpecklePair(kSize, {shift}, VOX_UINT8);
  for (Image *image : {&images.reference, &images.frame})
    image->Paste({70, 0, 0}, Image(VOX_UINT8, {8, 140, 1}).Fill(10));
  for (const vox_track_method method : kCheckedMethods)
    ExpectNoFalsePoint(
        Track(images, grid, Defaults(method)), [&](Vector) { return shift; },
        [](Vector at) { return std::abs(at[0] - 74) > 24; });
}

TEST_P(TrackChecks, ANoisyBackgroundGivesNoMatch) {
  const Vector shift = {0.3, 2.6, 0};
  ImagePair images = SpecklePair(kSize, {shift}, VOX_UINT8);
  images.reference.Paste({85, 0, 0}, Image(VOX_UINT8, {65, 140, 1}).FillWithNoise(1, 8, 12));
  images.frame.Paste({85, 0, 0}, Image(VOX_UINT8, {65, 140, 1}).FillWithNoise(2, 8, 12));
  for (const vox_track_method method : kCheckedMethods) {
    const Motions motions = Track(images, grid, Defaults(method));
    ExpectNoFalsePoint(
        motions, [&](Vector) { return shift; }, [](Vector at) { return at[0] < 69; });
    for (size_t i = 0; i < grid.size(); ++i)
      EXPECT_TRUE(grid[i].position[0] < 100 || motions[i].status != VOX_POINT_OK) << i;
  }
}

TEST_P(TrackChecks, UnrelatedImagesGiveNoMatch) {
  for (const double shortest_wave : {5, 20})
    for (const vox_track_method method : kCheckedMethods) {
      const ImagePair images = {Speckle(kSize, {}, {1, shortest_wave}),
                                Speckle(kSize, {}, {2, shortest_wave})};
      EXPECT_EQ(CountOf(VOX_POINT_OK, Track(images, grid, Defaults(method))), 0)
          << vox_track_method_name(method) << ", waves from " << shortest_wave;
    }
}

TEST_P(TrackChecks, NoiseAndUnevenLightFailNoPoint) {
  const Deformation shift = {{2.3, -1.6, 0}};
  Image lit = Speckle(kSize, shift);
  lit.Fill([&](Index at) { return (1 + AsVector(at)[0] / 300) * lit.At(at) + AsVector(at)[1] / 100; });
  const ImagePair images = {WithNoise(Speckle(kSize), 1, 0.5), WithNoise(lit, 2, 0.5)};
  for (const vox_track_method method : kCheckedMethods)
    EXPECT_TRUE(Follows(shift, grid, Track(images, grid, Defaults(method)), 0.2));
}

TEST_P(TrackChecks, ABlankFrameIsToldAndTheSeriesGoesOn) {
  const Deformation shift = {{2.3, -1.6, 0}};
  const ImagePair images = SpecklePair(kSize, shift);
  Tracker tracker(runner, images.reference, grid, Defaults(VOX_TRACK_REFINED));
  EXPECT_EQ(CountOf(VOX_POINT_OK, tracker.Track(Image(VOX_UINT8, kSize).Fill(7))), 0);
  EXPECT_EQ(tracker.Report().warnings, VOX_WARNING_BLANK_FRAME);
  EXPECT_TRUE(Follows(shift, grid, tracker.Track(images.frame), 0.002));
  EXPECT_EQ(tracker.Report().warnings, 0U);
}

RUN_ON(TrackChecks, kCpu, kCudaDevice);

TEST(TrackStatusText, EveryFailureHasANameAndACause) {
  EXPECT_EQ(vox_point_status_cause(VOX_POINT_OK), nullptr);
  for (int status = VOX_POINT_OUTSIDE; status <= VOX_POINT_MASKED; ++status) {
    EXPECT_NE(vox_point_status_name(static_cast<vox_point_status>(status)), nullptr);
    EXPECT_NE(vox_point_status_cause(static_cast<vox_point_status>(status)), nullptr);
  }
}

} // namespace
