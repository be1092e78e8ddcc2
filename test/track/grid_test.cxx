// Grids of points to track.
#include <cmath>

#include "tracker.h"

namespace {

class TrackGrid : public testing::Test {
protected:
  void SetExtent(Index size) { image = vox_dense_view(nullptr, VOX_UINT8, size[0], size[1], size[2]); }
  vox_status Count(const vox_lengths &step) {
    return vox_track_grid(&image, &params, &step, nullptr, &count);
  }
  Points Grid(const vox_lengths &step) {
    EXPECT_EQ(Count(step), VOX_OK) << vox_last_error();
    Points points(static_cast<size_t>(count), PointAt({-1, -1, -1}, {-1, -1, -1}));
    EXPECT_EQ(vox_track_grid(&image, &params, &step, points.data(), &count), VOX_OK);
    return points;
  }
  static std::vector<double> Numbers(const Points &points) {
    std::vector<double> numbers;
    for (const vox_point &point : points)
      for (const double *triple : {point.position, point.guess})
        numbers.insert(numbers.end(), triple, triple + 3);
    return numbers;
  }
  void ExpectGrid(const vox_lengths &step, const Points &expected) {
    EXPECT_EQ(Numbers(Grid(step)), Numbers(expected));
  }

  vox_view image{};
  vox_track_params params = VOX_INIT(vox_track_params);
  int64_t count = 0;
};

TEST_F(TrackGrid, KeepsItsDistanceFromBothEdges) {
  SetExtent({101, 100, 1});
  ExpectGrid({{10, 10, 10}, VOX_UNITS_VOXELS}, Lattice({30, 30, 0}, {10, 10, 0}, {5, 4, 1}));
}

TEST_F(TrackGrid, TheSearchCountsUpToTheRadius) {
  SetExtent({40, 30, 25});
  params = TrackParams(VOX_TRACK_QUADRATIC, {5, 4, 3}, {2, 20, 3});
  ExpectGrid({{9, 6, 4}, VOX_UNITS_VOXELS}, Lattice({7, 8, 6}, {9, 6, 4}, {3, 3, 4}));
}

TEST_F(TrackGrid, AShortAxisHasOnePointInTheMiddle) {
  SetExtent({81, 41, 1});
  ExpectGrid({{20, 5, 0}, VOX_UNITS_VOXELS}, Lattice({30, 20, 0}, {20, 0, 0}, {2, 1, 1}));
}

TEST_F(TrackGrid, StepsAreRoundedToWholeVoxels) {
  SetExtent({71, 71, 1});
  image.spacing[0] = 0.3;
  image.spacing[1] = 0.6;
  ExpectGrid({{1.4, 1.4, 0}, VOX_UNITS_MM}, Lattice({30, 30, 0}, {5, 2, 0}, {3, 6, 1}));
}

TEST_F(TrackGrid, EveryMethodCanTrackAllOfItsGrid) {
  const Deformation shift = {{-1.3, 1.4, 0}};
  const ImagePair images = SpecklePair({61, 51, 1}, shift);
  SetExtent(images.frame.Size());
  for (const vox_track_method method : kTrackMethods) {
    params = TrackParams(method, {5, 5, 0}, {5, 5, 0});
    const Points points = Grid({{10, 10, 0}, VOX_UNITS_VOXELS});
    EXPECT_EQ(points.size(), 20U);
    EXPECT_TRUE(Follows(shift, points,
                        Tracker(Runner(kCpu), images.reference, points, params).Track(images.frame), 0.5));
  }
}

TEST_F(TrackGrid, WrongCalls) {
  SetExtent({100, 100, 1});
  for (const double step : {0.0, -1.0, double{NAN}, double{INFINITY}})
    EXPECT_TRUE(Refused(Count({{10, step, 0}, VOX_UNITS_VOXELS}), "step")) << step;
  const vox_lengths step = {{1, 1, 1}, VOX_UNITS_VOXELS};
  EXPECT_TRUE(Refused(vox_track_grid(&image, &params, nullptr, nullptr, &count), "null"));
  EXPECT_TRUE(Refused(vox_track_grid(&image, &params, &step, nullptr, nullptr), "null"));
  SetExtent({100000, 100000, 1000});
  EXPECT_TRUE(Refused(Count(step), "16777216"));
}

} // namespace
