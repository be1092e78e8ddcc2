// At its defaults, refined finds the motion with no search range, passes or guess.
#include <cmath>

#include "tracker.h"

namespace {

class TrackUnaided : public TrackingOnTarget {
protected:
  static Points InView(const Points &points, const Deformation &deformation, Index size, double margin) {
    Points kept;
    for (const vox_point &point : points) {
      const Vector moved = deformation.DisplacementAt(PositionOf(point));
      bool inside = true;
      for (int axis = 0; axis < (size[2] > 1 ? 3 : 2); ++axis)
        inside = inside && std::abs(point.position[axis] + moved[axis] - (AsVector(size)[axis] - 1) / 2) <
                               AsVector(size)[axis] / 2 - margin;
      if (inside)
        kept.push_back(point);
    }
    return kept;
  }
  void ExpectToFollow(const Deformation &deformation, const Points &points) const {
    const Points kept = InView(points, deformation, kSize, 28);
    ASSERT_GT(4 * kept.size(), points.size());
    EXPECT_TRUE(
        Follows(deformation, kept, Track(SpecklePair(kSize, deformation, VOX_UINT8), kept, params), 0.02));
  }

  static constexpr Index kSize = {200, 190, 1};
  static constexpr Vector kMiddle = {100, 95, 0};
  const Points grid = Lattice({30, 30, 0}, {14, 13, 0}, {11, 11, 1});
  vox_track_params params = VOX_INIT(vox_track_params);
};

TEST_P(TrackUnaided, AFarShift) { ExpectToFollow({{57.3, -38.6, 0}}, grid); }

TEST_P(TrackUnaided, AnyTurn) {
  for (const double degrees : {15, 70, 180, -115})
    ExpectToFollow({{2.3, -1.6, 0}, Turn(degrees), kMiddle}, grid);
}

TEST_P(TrackUnaided, TheLimitsOfStretch) {
  for (const Matrix &stretch :
       {Matrix{{{1.6, 0, 0}, {0, 0.8, 0}, {0, 0, 1}}}, Matrix{{{1.2, 0, 0}, {0, 0.6, 0}, {0, 0, 1}}},
        Matrix{{{1, 0.4, 0}, {0, 1, 0}, {0, 0, 1}}}})
    ExpectToFollow({{0.3, 0.6, 0}, stretch, kMiddle}, grid);
}

TEST_P(TrackUnaided, PointsFarApartAndALoneOne) {
  const Deformation deformation = {{21.3, -9.6, 0}, Turn(40), kMiddle};
  ExpectToFollow(deformation, {PointAt({60.4, 70, 0}), PointAt({120, 60.7, 0}), PointAt({95, 135, 0})});
  ExpectToFollow(deformation, {PointAt({90, 100, 0})});
}

TEST_P(TrackUnaided, BodiesThatMoveApart) {
  const Deformation upper = {{-31.3, -4, 0}}, lower = {{28.6, 4, 0}};
  ImagePair images = SpecklePair(kSize, upper);
  images.frame.Paste({0, 95, 0}, SpecklePair(kSize, lower).frame.Cut({0, 95, 0}, {200, 95, 1}));
  const Points above = Lattice({60, 30, 0}, {14, 14, 0}, {6, 4, 1}),
               below = Lattice({60, 118, 0}, {14, 14, 0}, {6, 4, 1});
  Points both = above;
  both.insert(both.end(), below.begin(), below.end());
  const Motions motions = Track(images, both, params);
  EXPECT_TRUE(Follows(upper, above, motions, 0.002));
  EXPECT_TRUE(Follows(lower, below, {motions.begin() + 24, motions.end()}, 0.002));
}

TEST_P(TrackUnaided, ASeriesThatTurnsAndThenJumps) {
  const Points points = Lattice({76, 71, 0}, {12, 12, 0}, {5, 5, 1});
  for (const vox_track_reference reference : kTrackReferences) {
    params.reference = reference;
    Tracker tracker(runner, InType(Speckle(kSize), VOX_FLOAT32), points, params);
    for (const auto &[degrees, shift] : {std::pair{8.0, 0.0}, {16, 0}, {24, 0}, {32, 36.4}}) {
      const Deformation deformation = {{shift, 0, 0}, Turn(degrees), kMiddle};
      EXPECT_TRUE(Follows(deformation, points, tracker.Track(SpecklePair(kSize, deformation).frame), 0.01))
          << vox_track_reference_name(reference) << " at " << degrees;
    }
  }
}

TEST_P(TrackUnaided, AVolumeThatTurnsAndIsSqueezed) {
  Deformation deformation = {{0.3, -0.4, 0.7}, Turn(15), {36, 36, 32}};
  deformation.gradient[2][2] = 0.8;
  const Points points = Lattice({24, 24, 20}, {12, 12, 12}, {3, 3, 3});
  EXPECT_TRUE(
      Follows(deformation, points, Track(SpecklePair({72, 72, 64}, deformation), points, params), 0.02));
}

TEST_P(TrackUnaided, AGivenSearchOrCountOfPassesIsALimit) {
  const Deformation jump = {{40.3, 0, 0}};
  const ImagePair images = SpecklePair(kSize, jump);
  const Points points = Lattice({50, 60, 0}, {14, 14, 0}, {4, 4, 1});
  params.passes = 1;
  EXPECT_EQ(CountOf(VOX_POINT_OK, Track(images, points, params)), 0);
  params.passes = 0;
  params.search = {{20, 20, 0}, VOX_UNITS_VOXELS};
  EXPECT_EQ(CountOf(VOX_POINT_OK, Track(images, points, params)), 0);
  params.any_motion = 1;
  EXPECT_TRUE(Follows(jump, points, Track(images, points, params), 0.002));
}

TEST_P(TrackUnaided, TheCountOfThreadsChangesNoBit) {
  const ImagePair images = SpecklePair(kSize, {{12.3, 4, 0}, Turn(25), kMiddle}, VOX_UINT8);
  EXPECT_TRUE(SameBits(Track(images, grid, params),
                       Tracker(Runner(GetParam(), 1), images.reference, grid, params).Track(images.frame)));
}

RUN_ON(TrackUnaided, kCpu, kCudaDevice);

} // namespace
