// Each method of tracking against the reference, over types, layouts, sizes and places.
#include "tracker.h"

namespace {

class TrackBounds : public TrackingOnTarget {
protected:
  // Agreeing on nothing but failures would show little, so it counts the points found.
  int FoundByEveryMethod(const ImagePair &images, const Points &points, Index radius, Index search) const {
    int fewest = static_cast<int>(points.size());
    for (const vox_track_method method : kTrackMethods)
      fewest = std::min(fewest, Found(images, points, TrackParams(method, radius, search)));
    return fewest;
  }
  int Found(const ImagePair &images, const Points &points, const vox_track_params &params) const {
    return CountOf(VOX_POINT_OK, TrackAndCheck(images, points, params));
  }
  void ExpectSearchesToFind(const ImagePair &images, const Points &points, Index radius, Index search) const {
    for (const vox_track_method method : {VOX_TRACK_REFINED, VOX_TRACK_QUADRATIC})
      EXPECT_EQ(Found(images, points, TrackParams(method, radius, search)), static_cast<int>(points.size()))
          << Describe(radius) << Describe(search);
  }

  static Deformation InPlane(Vector centre) {
    return {{1.3, -0.6, 0}, {{{1.004, 0.003, 0}, {-0.005, 0.997, 0}, {0, 0, 1}}}, centre};
  }
  static Deformation InSpace(Vector centre) {
    return {{0.3, -0.8, 0.6}, {{{1.01, 0.01, -0.01}, {-0.02, 0.99, 0.01}, {0.01, 0.02, 1.01}}}, centre};
  }

  static constexpr Index kSlice = {45, 38, 1}, kVolume = {19, 18, 17};
  const Points in_slice = Lattice({16, 19, 0}, {11, 0, 0}, {2, 1, 1}), in_volume = {PointAt({9, 9, 8})};
};

TEST_P(TrackBounds, EveryPixelType) {
  const ImagePair slices = {Speckle(kSlice), Speckle(kSlice, InPlane({20, 20, 0}))};
  const ImagePair volumes = {Speckle(kVolume), Speckle(kVolume, InSpace({9, 9, 8}))};
  for (const vox_type type : kTypes) {
    EXPECT_EQ(FoundByEveryMethod({InType(slices.reference, type), InType(slices.frame, type)}, in_slice,
                                 {5, 5, 0}, {3, 3, 0}),
              2);
    EXPECT_EQ(FoundByEveryMethod({InType(volumes.reference, type), InType(volumes.frame, type)}, in_volume,
                                 {3, 3, 3}, {2, 2, 2}),
              1);
  }
}

TEST_P(TrackBounds, AFrameOfAnotherType) {
  const Image reference = Speckle(kSlice), frame = Speckle(kSlice, InPlane({20, 20, 0}));
  for (size_t i = 0; i < kTypes.size(); ++i)
    EXPECT_EQ(
        FoundByEveryMethod({InType(reference, kTypes[i]), InType(frame, kTypes[(i + 3) % kTypes.size()])},
                           in_slice, {5, 5, 0}, {3, 3, 0}),
        2);
}

TEST_P(TrackBounds, EveryLayout) {
  const ImagePair slices = {Speckle(kSlice), Speckle(kSlice, InPlane({20, 20, 0}))};
  const ImagePair volumes = {Speckle(kVolume), Speckle(kVolume, InSpace({9, 9, 8}))};
  const std::array layouts = {Layout::PaddedRows, Layout::Interleaved, Layout::Reversed, Layout::Transposed};
  for (size_t i = 0; i < layouts.size(); ++i) {
    const auto laid_out = [&](const ImagePair &images, vox_type type) {
      return ImagePair{InType(images.reference, type, layouts[i]),
                       InType(images.frame, type, layouts[(i + 1) % layouts.size()])};
    };
    EXPECT_EQ(FoundByEveryMethod(laid_out(slices, VOX_UINT8), in_slice, {5, 5, 0}, {3, 3, 0}), 2);
    EXPECT_EQ(FoundByEveryMethod(laid_out(volumes, VOX_FLOAT32), in_volume, {3, 3, 3}, {2, 2, 2}), 1);
  }
}

TEST_P(TrackBounds, TheDefaults) {
  const ImagePair slices = SpecklePair({70, 66, 1}, InPlane({35, 33, 0}), VOX_UINT8);
  const ImagePair volumes = SpecklePair({33, 32, 31}, InSpace({16, 16, 15}), VOX_INT16);
  vox_track_params cpcorr = TrackParams(VOX_TRACK_CPCORR, {5, 5, 0}, {});
  cpcorr.round_step = 0.1;
  for (const auto &[images, point, spelt_out] :
       {std::tuple{&slices, PointAt({35, 33, 0}), TrackParams(VOX_TRACK_REFINED, {15, 15, 0}, {15, 15, 0})},
        {&slices, PointAt({35, 33, 0}), TrackParams(VOX_TRACK_QUADRATIC, {15, 15, 0}, {15, 15, 0})},
        {&slices, PointAt({35, 33, 0}), cpcorr},
        {&volumes, PointAt({16, 16, 15}), TrackParams(VOX_TRACK_REFINED, {10, 10, 10}, {5, 5, 5})}}) {
    auto params = VOX_INIT(vox_track_params);
    params.method = spelt_out.method;
    const Motions motions = Track(*images, {point}, params);
    EXPECT_EQ(motions[0].status, VOX_POINT_OK);
    EXPECT_TRUE(EqualsReference(*images, {point}, spelt_out, motions));
  }
}

TEST_P(TrackBounds, EverySmallRadiusAndSearch) {
  const ImagePair images = SpecklePair({48, 44, 1}, {{0.3, -0.2, 0}});
  const Points point = {PointAt({23, 21, 0})};
  for (int64_t radius = 2; radius <= 9; ++radius) {
    int found = Found(images, point, TrackParams(VOX_TRACK_CPCORR, {radius, radius, 0}, {}));
    for (int64_t search = 1; search <= 9; ++search)
      found += Found(images, point,
                     TrackParams((radius + search) % 3 ? VOX_TRACK_QUADRATIC : VOX_TRACK_REFINED,
                                 {radius, radius, 0}, {search, search, 0}));
    if (radius > 2) {
      EXPECT_EQ(found, 10) << radius;
    }
  }
}

TEST_P(TrackBounds, EverySmallRadiusInAVolume) {
  const ImagePair images = SpecklePair({25, 24, 23}, {{0.3, -0.2, 0.1}});
  const Points point = {PointAt({12, 12, 11})};
  FoundByEveryMethod(images, point, {2, 2, 2}, {2, 2, 2});
  for (int64_t radius = 3; radius <= 9; ++radius)
    ExpectSearchesToFind(images, point, {radius, radius, radius}, {10 - radius, 1 + radius % 2, 1});
}

// So few voxels match in many places. The reference takes the best of them, where the checks refuse.
TEST_P(TrackBounds, ARadiusOfOneIsRightOrRefused) {
  const Deformation shift = {{0.3, -0.2, 0}};
  for (const auto &[size, point] :
       {std::pair{Index{48, 44, 1}, PointAt({23, 21, 0})}, {{25, 24, 23}, PointAt({12, 12, 11})}}) {
    const ImagePair images = SpecklePair(size, shift);
    const int64_t deep = size[2] > 1;
    Found(images, {point}, TrackParams(VOX_TRACK_CPCORR, {1, 1, deep}, {}));
    for (const vox_track_method method : {VOX_TRACK_REFINED, VOX_TRACK_QUADRATIC})
      for (int64_t search = 1; search <= 9; ++search) {
        const Motions motions =
            Track(images, {point}, TrackParams(method, {1, 1, deep}, {search, search, deep}));
        EXPECT_TRUE(motions[0].status != VOX_POINT_OK || Follows(shift, {point}, motions, 0.5)) << search;
      }
  }
}

TEST_P(TrackBounds, UnevenRadiiAndSearches) {
  const ImagePair slices = SpecklePair({80, 76, 1}, InPlane({40, 38, 0}));
  for (const auto &[radius, search] :
       {std::pair{Index{17, 3, 0}, Index{2, 9, 0}}, {{4, 16, 0}, {20, 2, 0}}, {{8, 7, 0}, {3, 17, 0}}})
    EXPECT_EQ(FoundByEveryMethod(slices, {PointAt({40, 38, 0})}, radius, search), 1);
  const ImagePair volumes = SpecklePair({27, 26, 25}, InSpace({13, 13, 12}));
  for (const auto &[radius, search] :
       {std::pair{Index{5, 3, 2}, Index{1, 2, 5}}, {{2, 4, 3}, {6, 3, 2}}, {{3, 2, 5}, {2, 7, 3}}})
    EXPECT_EQ(FoundByEveryMethod(volumes, {PointAt({13, 13, 12})}, radius, search), 1);
}

TEST_P(TrackBounds, LargeSubsets) {
  const ImagePair images = SpecklePair({266, 265, 1}, InPlane({133, 132, 0}), VOX_UINT16);
  const Points point = {PointAt({133, 132, 0})};
  for (const Index radius : {Index{31, 32, 0}, {60, 60, 0}, {127, 127, 0}, {127, 4, 0}, {4, 127, 0}})
    ExpectSearchesToFind(images, point, radius, {3, 2, 0});
  EXPECT_EQ(Found(images, point, TrackParams(VOX_TRACK_CPCORR, {20, 18, 0}, {})), 1);
}

TEST_P(TrackBounds, LargeSubsetsInAVolume) {
  const ImagePair images = SpecklePair({42, 41, 41}, InSpace({21, 20, 20}), VOX_INT16);
  ExpectSearchesToFind(images, {PointAt({21, 20, 20})}, {17, 17, 17}, {1, 2, 2});
  EXPECT_EQ(Found(images, {PointAt({21, 20, 20})}, TrackParams(VOX_TRACK_CPCORR, {5, 5, 4}, {})), 1);
}

// The guesses put the peak on either side of every 32nd column and row of the search, and next to its rim.
TEST_P(TrackBounds, AWideSearch) {
  const ImagePair images = SpecklePair({214, 214, 1}, {{0.3, -0.4, 0}});
  Points points;
  for (const Vector guess : {Vector{49, -49, 0},
                             {-49, 49, 0},
                             {19, 18, 0},
                             {18, -13, 0},
                             {-13, -14, 0},
                             {-14, -45, 0},
                             {-45, -46, 0},
                             {-46, 19, 0}})
    points.push_back(PointAt({107, 106, 0}, guess));
  ExpectSearchesToFind(images, points, {5, 5, 0}, {50, 50, 0});
}

TEST_P(TrackBounds, AWideSearchInAVolume) {
  for (int axis = 0; axis < 3; ++axis) {
    Index size = {14, 14, 14}, search = {2, 2, 2};
    Vector position = {7, 7, 7}, guess = {};
    size[axis] = 80;
    search[axis] = 20;
    position[axis] = 40;
    guess[axis] = -12;
    ExpectSearchesToFind(SpecklePair(size, {{0.3, -0.4, 0.2}}), {PointAt(position, guess)}, {3, 3, 3},
                         search);
  }
}

TEST_P(TrackBounds, PointsAndGuessesBetweenVoxels) {
  const ImagePair slices = SpecklePair({64, 60, 1}, {{9.3, -7.6, 0}, Turn(3), {25, 35, 0}});
  const Points points = {PointAt({25.49, 35.51, 0}, {9, -8, 0}), PointAt({24.5, 33.5, 0}, {10.5, -6.51, 0}),
                         PointAt({27.25, 36.75, 0}, {7.7, -9.2, 0}),
                         PointAt({22.4, 34.4, 0}, {9.4, -7.4, 0})};
  EXPECT_EQ(FoundByEveryMethod(slices, points, {6, 6, 0}, {4, 4, 0}), 4);
  Deformation far = InSpace({10, 14, 10});
  far.shift = {5.3, -4.8, 3.6};
  EXPECT_EQ(FoundByEveryMethod(SpecklePair({24, 24, 24}, far), {PointAt({10.4, 13.6, 9.5}, {4.6, -5.2, 3.7})},
                               {3, 3, 3}, {2, 2, 2}),
            1);
}

TEST_P(TrackBounds, CoarseRoundingSteps) {
  const ImagePair images = SpecklePair(kSlice, InPlane({20, 20, 0}));
  vox_track_params params = TrackParams(VOX_TRACK_CPCORR, {5, 5, 0}, {});
  for (const double step : {0.01, 0.1, 0.3, 1.0}) {
    params.round_step = step;
    EXPECT_EQ(Found(images, in_slice, params), 2);
  }
}

// Walks out through each edge and corner, so that the search is cut short and the spline is mirrored.
TEST_P(TrackBounds, PointsNearTheEdges) {
  const ImagePair images = SpecklePair({33, 31, 1}, InPlane({16, 15, 0}));
  Points points;
  for (const vox_point &way : Lattice({-1, -1, 0}, {1, 1, 0}, {3, 3, 1}))
    for (const double inset : {3, 4, 5, 6, 7, 8})
      if (way.position[0] != 0 || way.position[1] != 0)
        points.push_back(
            PointAt({16 + way.position[0] * (16 - inset), 15 + way.position[1] * (15 - inset), 0}));
  for (const vox_track_method method : kTrackMethods) {
    const Motions motions = TrackAndCheck(images, points, TrackParams(method, {4, 4, 0}, {3, 3, 0}));
    EXPECT_GE(CountOf(VOX_POINT_OK, motions), 6);
    EXPECT_GE(CountOf(VOX_POINT_OUTSIDE, motions), 8);
  }
}

TEST_P(TrackBounds, PointsNearTheFacesOfAVolume) {
  const ImagePair images = SpecklePair({17, 17, 17}, InSpace({8, 8, 8}));
  Points points;
  for (const Vector way :
       {Vector{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}, {1, 1, 1}, {-1, -1, -1}})
    for (const double out : {2, 3, 4, 5})
      points.push_back(PointAt({8 + way[0] * out, 8 + way[1] * out, 8 + way[2] * out}));
  for (const vox_track_method method : kTrackMethods) {
    const Motions motions = TrackAndCheck(images, points, TrackParams(method, {3, 3, 3}, {2, 2, 2}));
    EXPECT_GE(CountOf(VOX_POINT_OK, motions), 6);
    EXPECT_GE(CountOf(VOX_POINT_OUTSIDE, motions), 3);
  }
}

TEST_P(TrackBounds, TheSmallestImageThatHoldsAMatch) {
  ExpectSearchesToFind(SpecklePair({11, 11, 1}, {{0.2, -0.3, 0}}), {PointAt({5, 5, 0})}, {4, 4, 0},
                       {9, 9, 0});
  ExpectSearchesToFind(SpecklePair({11, 11, 5}, {{0.2, -0.3, 0.1}}), {PointAt({5, 5, 2})}, {4, 4, 1},
                       {3, 3, 3});
}

RUN_ON_EVERY_TARGET(TrackBounds);

} // namespace
