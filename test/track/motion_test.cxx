// Tracking finds the motion that an image was made with.
#include <cmath>

#include "tracker.h"

namespace {

class TrackMotion : public TrackingOnTarget {
protected:
  // On clean speckle. A quadratic is a poor likeness of the peak, and knows nothing of strain.
  static double ErrorOf(vox_track_method method) { return method == VOX_TRACK_REFINED ? 0.002 : 0.15; }

  static constexpr Index kSize = {80, 76, 1};
  const Points points = Lattice({32, 32, 0}, {15, 11, 0}, {2, 2, 1});
};

TEST_P(TrackMotion, ShiftsInTenthsOfAPixel) {
  for (int tenths = 0; tenths <= 10; ++tenths) {
    const Deformation shift = {{tenths / 10.0, -tenths / 10.0, 0}};
    const ImagePair images = SpecklePair(kSize, shift, VOX_UINT16);
    for (const vox_track_method method : kTrackMethods) {
      const Points some = method == VOX_TRACK_CPCORR ? Points{points[0]} : points;
      EXPECT_TRUE(Follows(shift, some, Track(images, some, TrackParams(method, {12, 12, 0}, {3, 3, 0})),
                          ErrorOf(method)))
          << vox_track_method_name(method);
    }
  }
}

TEST_P(TrackMotion, AStrainOfFivePercentAndATurnOfFiveDegrees) {
  Points between = points;
  between.push_back(PointAt({40.4, 37.55, 0}));
  for (const Matrix &gradient : {Matrix{{{1.05, 0, 0}, {0, 0.985, 0}, {0, 0, 1}}},
                                 Matrix{{{1, 0.05, 0}, {0, 0.95, 0}, {0, 0, 1}}}, Turn(5), Turn(-5)}) {
    const Deformation deformation = {{0.3, 0.6, 0}, gradient, {40, 38, 0}};
    const ImagePair images = SpecklePair(kSize, deformation);
    const Motions refined =
        TrackAndCheck(images, between, TrackParams(VOX_TRACK_REFINED, {15, 15, 0}, {4, 4, 0}));
    EXPECT_TRUE(Follows(deformation, between, refined, 0.002));
    for (const vox_track_method method : {VOX_TRACK_QUADRATIC, VOX_TRACK_CPCORR})
      EXPECT_TRUE(Follows(deformation, between,
                          Track(images, between, TrackParams(method, {7, 7, 0}, {4, 4, 0})), 0.4));
  }
}

TEST_P(TrackMotion, AShiftOfAVolume) {
  const Deformation shift = {{1.3, -2.4, 0.7}};
  const ImagePair images = SpecklePair({30, 30, 28}, shift, VOX_INT16);
  const Points inside = {PointAt({14, 15, 13})};
  for (const vox_track_method method : kTrackMethods)
    EXPECT_TRUE(Follows(shift, inside, Track(images, inside, TrackParams(method, {5, 5, 5}, {4, 4, 4})),
                        ErrorOf(method)));
}

TEST_P(TrackMotion, AStrainedAndTurnedVolume) {
  const Deformation deformation = {
      {0.3, -0.4, 0.7}, {{{1.05, 0, 0.02}, {0, 0.996, -0.087}, {0, 0.087, 0.996}}}, {12, 12, 12}};
  const Points inside = {PointAt({14.3, 14.6, 13.4})};
  const Motions motions = TrackAndCheck(SpecklePair({30, 30, 28}, deformation), inside,
                                        TrackParams(VOX_TRACK_REFINED, {8, 8, 8}, {2, 2, 2}));
  EXPECT_TRUE(Follows(deformation, inside, motions, 0.002));
}

// Whole-voxel block matching gives (1, -2) here. The blob is round, so nothing fixes its rotation.
TEST_P(TrackMotion, ARoundBlob) {
  const auto blob = [](Vector centre) {
    return Image(VOX_FLOAT64, {64, 64, 1}).Fill([&](Index at) {
      const double distance = std::hypot(AsVector(at)[0] - centre[0], AsVector(at)[1] - centre[1]);
      return std::exp(-distance * distance / (2 * 3 * 3));
    });
  };
  const Image before = blob({32, 32, 0}), after = blob({33.3, 29.6, 0});
  const Points centre = {PointAt({32, 32, 0})};
  for (const vox_type type : {VOX_FLOAT32, VOX_UINT8})
    for (const vox_track_method method : kTrackMethods)
      for (const int64_t radius : {5, 15}) {
        const Motions motions = TrackAndCheck({Rescaled(before, type, 0, 255), Rescaled(after, type, 0, 255)},
                                              centre, TrackParams(method, {radius, radius, 0}, {5, 5, 0}));
        EXPECT_TRUE(Follows({{1.3, -2.4, 0}}, centre, motions, method == VOX_TRACK_REFINED ? 0.005 : 0.1));
      }
}

class TrackJump : public TrackingOnTarget {
protected:
  // The passes only find the guess, so the result is what a good guess gives.
  void ExpectPassesToFind(const Deformation &jump, Index size, Points points, vox_track_params params,
                          int passes) const {
    const ImagePair images = SpecklePair(size, jump, VOX_UINT8);
    const Motions single = Track(images, points, params);
    for (size_t i = 0; i < points.size(); ++i)
      EXPECT_FALSE(Follows(jump, {points[i]}, {single[i]}, 1));
    params.passes = passes;
    const Motions motions = Track(images, points, params);
    EXPECT_TRUE(Follows(jump, points, motions, params.method == VOX_TRACK_REFINED ? 0.01 : 0.2));
    for (vox_point &point : points)
      std::copy_n(jump.shift.begin(), 3, point.guess);
    if (params.method != VOX_TRACK_CPCORR) {
      EXPECT_TRUE(EqualsReference(images, points, params, motions));
    }
  }
};

TEST_P(TrackJump, SixtyPixelsInThreePasses) {
  for (const vox_track_method method : {VOX_TRACK_REFINED, VOX_TRACK_QUADRATIC})
    for (const Vector shift : {Vector{60, 0, 0}, {-42.3, 42.6, 0}})
      ExpectPassesToFind({shift}, {280, 240, 1}, Lattice({120, 100, 0}, {20, 0, 0}, {2, 1, 1}),
                         TrackParams(method, {15, 15, 0}, {15, 15, 0}), 3);
}

// In the small images, most of these subsets or their matches would leave the image.
TEST_P(TrackJump, PointsAndMatchesNearTheEdge) {
  ExpectPassesToFind({{59.6, -0.3, 0}}, {240, 160, 1}, Lattice({17, 17, 0}, {72, 62, 0}, {3, 3, 1}),
                     TrackParams(VOX_TRACK_REFINED, {15, 15, 0}, {15, 15, 0}), 3);
}

TEST_P(TrackJump, ALonePointWhoseMatchIsNearTheEdge) {
  ExpectPassesToFind({{59.6, -0.3, 0}}, {240, 160, 1}, {PointAt({160, 80, 0})},
                     TrackParams(VOX_TRACK_REFINED, {15, 15, 0}, {15, 15, 0}), 3);
}

TEST_P(TrackJump, Cpcorr) {
  ExpectPassesToFind({{60.3, -20.4, 0}}, {320, 280, 1}, {PointAt({140, 150, 0})},
                     TrackParams(VOX_TRACK_CPCORR, {10, 10, 0}, {}), 4);
}

TEST_P(TrackJump, CpcorrNearTheEdge) {
  ExpectPassesToFind({{60.3, -20.4, 0}}, {320, 280, 1}, {PointAt({140, 150, 0}), PointAt({240, 40, 0})},
                     TrackParams(VOX_TRACK_CPCORR, {10, 10, 0}, {}), 4);
}

TEST_P(TrackJump, AVolume) {
  ExpectPassesToFind({{5.3, -4.6, 5.2}}, {44, 42, 40}, {PointAt({18, 23, 16})},
                     TrackParams(VOX_TRACK_REFINED, {5, 5, 5}, {4, 4, 4}), 2);
}

TEST_P(TrackJump, MorePassesThanANarrowImageCanHalve) {
  ExpectPassesToFind({{40.3, 0.4, 0}}, {260, 24, 1}, {PointAt({100, 12, 0})},
                     TrackParams(VOX_TRACK_REFINED, {7, 7, 0}, {7, 3, 0}), VOX_MAX_PASSES);
}

TEST_P(TrackJump, PassesStartFromTheGuess) {
  ExpectPassesToFind({{70.3, 0.4, 0}}, {200, 64, 1}, {PointAt({60, 32, 0}, {62, 0, 0})},
                     TrackParams(VOX_TRACK_REFINED, {9, 9, 0}, {6, 6, 0}), 2);
}

RUN_ON_EVERY_TARGET(TrackMotion);
RUN_ON_EVERY_TARGET(TrackJump);

} // namespace
