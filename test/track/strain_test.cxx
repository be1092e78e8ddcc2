// Strain from tracked points, against known deformations and a fit to neighbours found by sorting.
#include <algorithm>
#include <cmath>
#include <random>

#include "matrix3.h"
#include "tracker.h"
#include "watcher.h"

namespace {

// xx, yy, zz, xy, xz, yz.
using Tensor = std::array<double, 6>;

class TrackStrain : public testing::Test {
protected:
  vox_status TryStrains(const Points &points, const Motions &motions) {
    strains.assign(points.size(), {});
    return vox_track_strain(nullptr, &image, points.data(), motions.data(),
                            static_cast<int64_t>(points.size()), &params, strains.data());
  }
  std::vector<Tensor> Strains(const Points &points, const Motions &motions) {
    EXPECT_EQ(TryStrains(points, motions), VOX_OK) << vox_last_error();
    std::vector<Tensor> tensors;
    tensors.reserve(strains.size());
    for (const vox_strain &s : strains)
      tensors.push_back({s.xx, s.yy, s.zz, s.xy, s.xz, s.yz});
    return tensors;
  }
  static testing::AssertionResult IsNear(const Tensor &actual, const Tensor &expected,
                                         double tolerance = 1e-9) {
    for (size_t i = 0; i < actual.size(); ++i)
      if (!(std::abs(actual[i] - expected[i]) <= tolerance))
        return testing::AssertionFailure()
               << testing::PrintToString(actual) << ", not " << testing::PrintToString(expected);
    return testing::AssertionSuccess();
  }
  static bool IsUnknown(const Tensor &tensor) {
    return std::isnan(tensor[0]) && std::isnan(tensor[1]) && std::isnan(tensor[3]);
  }
  void ExpectEverywhere(const Points &points, const Matrix &gradient, const Tensor &expected) {
    for (const Tensor &tensor : Strains(points, MotionsOf(points, {{3, -2, 0}, gradient})))
      ASSERT_TRUE(IsNear(tensor, expected)) << vox_strain_form_name(params.form);
  }
  // A symmetric matrix less the identity, or the symmetric part of any other.
  static Tensor LessIdentity(const Matrix &m, double factor = 1) {
    return {factor * (m[0][0] - 1),           factor * (m[1][1] - 1),
            factor * (m[2][2] - 1),           factor * (m[0][1] + m[1][0]) / 2,
            factor * (m[0][2] + m[2][0]) / 2, factor * (m[1][2] + m[2][1]) / 2};
  }
  static Matrix Times(const Matrix &a, const Matrix &b) {
    Matrix product = {};
    for (int row = 0; row < 3; ++row)
      for (int column = 0; column < 3; ++column)
        for (int k = 0; k < 3; ++k)
          product[row][column] += a[row][k] * b[k][column];
    return product;
  }
  void ExpectEveryForm(const Points &points, const Matrix &stretch, const Matrix &turn) {
    const Matrix physical = Times(turn, stretch);
    Matrix in_voxels = physical;
    for (int row = 0; row < 3; ++row)
      for (int column = 0; column < 3; ++column)
        in_voxels[row][column] *= image.spacing[column] / image.spacing[row];
    for (const auto &[form, expected] : {std::pair{VOX_STRAIN_BIOT, LessIdentity(stretch)},
                                         {VOX_STRAIN_GREEN, LessIdentity(Times(stretch, stretch), 0.5)},
                                         {VOX_STRAIN_INFINITESIMAL, LessIdentity(physical)}}) {
      params.form = form;
      ExpectEverywhere(points, in_voxels, expected);
    }
  }
  Points Scattered(size_t count) {
    Points points(count);
    for (vox_point &point : points)
      for (int axis = 0; axis < Dimensions(); ++axis)
        point.position[axis] = 100 * Share() * Share();
    return points;
  }
  // So that each choice of neighbours gives a strain of its own. Every seventh point is lost.
  Motions RandomMotions(size_t count) {
    Motions motions(count);
    for (size_t i = 0; i < count; ++i) {
      motions[i].status = i % 7 == 3 ? VOX_POINT_WEAK : VOX_POINT_OK;
      for (int axis = 0; axis < Dimensions(); ++axis)
        motions[i].displacement[axis] = motions[i].status ? NAN : Share();
    }
    return motions;
  }
  std::vector<size_t> NearestBySorting(const Points &points, const Motions &motions, size_t of,
                                       size_t count) const {
    std::vector<std::pair<double, size_t>> by_distance;
    for (size_t i = 0; i < points.size(); ++i) {
      double squared = 0;
      for (int axis = 0; axis < 3; ++axis)
        squared += std::pow((points[i].position[axis] - points[of].position[axis]) * image.spacing[axis], 2);
      if (motions[i].status == VOX_POINT_OK)
        by_distance.emplace_back(squared, i);
    }
    std::sort(by_distance.begin(), by_distance.end());
    std::vector<size_t> nearest;
    for (const auto &[squared, i] : by_distance)
      if (squared <= by_distance[std::min(count, by_distance.size()) - 1].first * (1 + 1e-5))
        nearest.push_back(i);
    return nearest;
  }
  Tensor InfinitesimalFit(const Points &points, const Motions &motions,
                          const std::vector<size_t> &chosen) const {
    Vector mean = {};
    for (const size_t i : chosen)
      for (int axis = 0; axis < 3; ++axis)
        mean[axis] += points[i].position[axis] / static_cast<double>(chosen.size());
    ref_matrix3 spread{};
    spread.at[2][2] = Dimensions() == 2;
    Matrix moment = {}, gradient = kIdentity;
    for (const size_t i : chosen)
      for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 3; ++column) {
          const double offset = (points[i].position[column] - mean[column]) * image.spacing[column];
          spread.at[row][column] += (points[i].position[row] - mean[row]) * image.spacing[row] * offset;
          moment[row][column] += motions[i].displacement[row] * image.spacing[row] * offset;
        }
    const ref_matrix3 inverse = ref_inverse(&spread);
    for (int row = 0; row < 3; ++row)
      for (int column = 0; column < 3; ++column)
        for (int k = 0; k < 3; ++k)
          gradient[row][column] += moment[row][k] * inverse.at[k][column];
    return LessIdentity(gradient);
  }
  void ExpectFitsToTheNearest(const Points &points, int asked, size_t count) {
    params.form = VOX_STRAIN_INFINITESIMAL;
    params.neighbours = asked;
    const Motions motions = RandomMotions(points.size());
    const std::vector<Tensor> tensors = Strains(points, motions);
    for (size_t i = 0; i < points.size(); ++i)
      if (motions[i].status == VOX_POINT_OK)
        ASSERT_TRUE(IsNear(tensors[i],
                           InfinitesimalFit(points, motions, NearestBySorting(points, motions, i, count))))
            << "point " << i << " with " << count << " neighbours";
      else
        ASSERT_TRUE(IsUnknown(tensors[i]));
  }
  void SetImage(int64_t slices, Vector spacing) {
    image = vox_dense_view(nullptr, VOX_UINT8, 100, 100, slices);
    std::copy_n(spacing.begin(), 3, image.spacing);
  }
  int Dimensions() const { return image.extent[2] > 1 ? 3 : 2; }
  double Share() { return static_cast<double>(random() >> 11) * 0x1p-53; }

  static constexpr Matrix kStretch = {{{1.05, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const Points grid = Lattice({10, 10, 0}, {10, 10, 0}, {8, 7, 1});
  vox_view image = vox_dense_view(nullptr, VOX_UINT8, 100, 100, 1);
  vox_strain_params params = VOX_INIT(vox_strain_params);
  std::vector<vox_strain> strains;
  std::mt19937_64 random{1};
};

TEST_F(TrackStrain, TheManualsTable) {
  for (const auto &[form, stretched, turned] : {std::tuple{VOX_STRAIN_BIOT, 0.05, 0.0},
                                                {VOX_STRAIN_GREEN, 0.05125, 0.0},
                                                {VOX_STRAIN_INFINITESIMAL, 0.05, -0.0038053019}}) {
    params.form = form;
    ExpectEverywhere(grid, kStretch, {stretched, 0, 0, 0, 0, 0});
    ExpectEverywhere(grid, Turn(5), {turned, turned, 0, 0, 0, 0});
  }
}

TEST_F(TrackStrain, ACrackIsNoStrain) {
  Motions motions = MotionsOf(grid, {{}, kStretch});
  for (size_t i = 0; i < grid.size(); ++i)
    motions[i].displacement[1] += grid[i].position[1] > 45 ? 6 : 0;
  for (const Tensor &tensor : Strains(grid, motions))
    EXPECT_TRUE(IsNear(tensor, {0.05, 0, 0, 0, 0, 0}));
}

TEST_F(TrackStrain, InconsistentPointsMarkACrackThatHasHardlyOpened) {
  Motions motions = MotionsOf(grid, {{}, kStretch});
  for (size_t i = 0; i < grid.size(); ++i) {
    motions[i].displacement[1] += grid[i].position[1] > 40 ? 0.2 : 0;
    motions[i].status = grid[i].position[1] == 40 ? VOX_POINT_INCONSISTENT : VOX_POINT_OK;
  }
  const std::vector<Tensor> tensors = Strains(grid, motions);
  for (size_t i = 0; i < grid.size(); ++i)
    EXPECT_TRUE(motions[i].status ? IsUnknown(tensors[i]) : IsNear(tensors[i], {0.05, 0, 0, 0, 0, 0})) << i;
}

TEST_F(TrackStrain, NoNeighbourCountsAcrossAGapInTheMask) {
  const Image mask = Image(VOX_UINT8, {100, 100, 1}).Fill([](Index at) { return at[1] != 45; });
  const vox_view view = mask.View();
  Motions motions = MotionsOf(grid, {{}, kStretch});
  for (size_t i = 0; i < grid.size(); ++i)
    motions[i].displacement[1] += grid[i].position[1] > 45 ? 0.2 : 0;
  EXPECT_GT(Strains(grid, motions)[3 * 8 + 4][1], 1e-3);
  params.mask = &view;
  for (const Tensor &tensor : Strains(grid, motions))
    EXPECT_TRUE(IsNear(tensor, {0.05, 0, 0, 0, 0, 0}));
}

TEST_F(TrackStrain, AStretchAndATurnAtAnySpacing) {
  for (const Vector spacing : {Vector{1, 1, 1}, {0.3, 0.7, 5}, {1e-6, 2e-6, 1}}) {
    SetImage(1, spacing);
    for (const Points &points : {grid, Scattered(50)})
      ExpectEveryForm(points, {{{1.3, 0.1, 0}, {0.1, 0.8, 0}, {0, 0, 1}}}, Turn(130));
  }
}

TEST_F(TrackStrain, AStretchAndATurnOfAVolume) {
  const Matrix tilt = {{{1, 0, 0}, {0, 0.8, -0.6}, {0, 0.6, 0.8}}};
  for (const Vector spacing : {Vector{1, 1, 1}, {0.5, 0.4, 2}}) {
    SetImage(100, spacing);
    for (const Points &points : {Lattice({10, 10, 10}, {10, 10, 10}, {5, 4, 3}), Scattered(50)}) {
      ExpectEveryForm(points, {{{1.3, 0.1, -0.05}, {0.1, 0.8, 0.2}, {-0.05, 0.2, 1.1}}},
                      Times(Turn(30), tilt));
      ExpectEveryForm(points, kIdentity, tilt);
    }
  }
}

// The image's axes are `turn` times `shear`, so those that are made square are the columns of `turn`.
TEST_F(TrackStrain, ShearedAxes) {
  const Matrix tilt = {{{1, 0, 0}, {0, 0.8, -0.6}, {0, 0.6, 0.8}}},
               flip = {{{1, 0, 0}, {0, -1, 0}, {0, 0, 1}}};
  const Matrix shear = {{{1, 0.6, 0}, {0, 0.8, -0.28}, {0, 0, 0.96}}};
  for (const int64_t slices : {1, 100})
    for (const Matrix &turn : {kIdentity, flip, Times(Turn(70), tilt)}) {
      SetImage(slices, {0.5, 0.4, 2});
      const Matrix direction = Times(turn, shear);
      const double deep = slices > 1 ? 0.1 : 0;
      const Matrix stretch = {{{1.3, 0.1, -deep}, {0.1, 0.8, 2 * deep}, {-deep, 2 * deep, 1 + deep}}};
      Matrix steps = kIdentity, back = {}, unturn = {};
      ref_matrix3 forth{};
      for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 3; ++column) {
          params.direction[row][column] = direction[row][column];
          unturn[row][column] = turn[column][row];
          if (column < Dimensions())
            steps[row][column] = shear[row][column] * image.spacing[column];
          forth.at[row][column] = steps[row][column];
        }
      for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 3; ++column)
          back[row][column] = ref_inverse(&forth).at[row][column];
      const Matrix in_voxels = Times(back, Times(Times(Turn(25), stretch), steps));
      params.physical_axes = 0;
      ExpectEverywhere(Scattered(50), in_voxels, LessIdentity(stretch));
      params.physical_axes = 1;
      ExpectEverywhere(Scattered(50), in_voxels, LessIdentity(Times(turn, Times(stretch, unturn))));
    }
}

TEST_F(TrackStrain, PointsAtOnePlaceCountAsOne) {
  const Motions once = RandomMotions(grid.size());
  Points points = grid;
  Motions motions = once;
  for (int i = 0; i < 10000; ++i) {
    points.push_back(grid[27]);
    motions.push_back(once[27]);
    motions.back().displacement[0] += i % 2 ? 0.5 : -0.5;
  }
  const std::vector<Tensor> expected = Strains(grid, once), tensors = Strains(points, motions);
  for (size_t i = 0; i < points.size(); ++i)
    ASSERT_TRUE(motions[i].status || IsNear(tensors[i], expected[i < grid.size() ? i : 27])) << i;
}

TEST_F(TrackStrain, TightClustersAndPointsFarFromThem) {
  Points points = Scattered(3000);
  for (size_t i = 0; i < points.size(); ++i)
    for (int axis = 0; axis < 2; ++axis)
      points[i].position[axis] = grid[i % 3 * 4].position[axis] + 1e-6 * points[i].position[axis];
  for (const Tensor &tensor : Strains(points, MotionsOf(points, {{}, kStretch})))
    ASSERT_TRUE(IsNear(tensor, {0.05, 0, 0, 0, 0, 0}, 1e-6));
  points.push_back(PointAt({9000, 9000, 0}));
  EXPECT_TRUE(IsUnknown(Strains(points, MotionsOf(points, {{}, kStretch})).back()));
}

TEST_F(TrackStrain, ReportsProgressAndStopsWhenAsked) {
  const Points points = Scattered(2000);
  ExpectProgressAndCancelling([&](const vox_run_options *options) {
    params.options = options;
    return TryStrains(points, MotionsOf(points, {}));
  });
}

TEST_F(TrackStrain, FitsTheNearestGoodPoints) {
  for (const auto &[slices, usual] : {std::pair{1, 21U}, {100, 27U}})
    for (const Vector spacing : {Vector{1, 1, 1}, {0.5, 1.5, 1}}) {
      SetImage(slices, spacing);
      ExpectFitsToTheNearest(Scattered(300), 0, usual);
      ExpectFitsToTheNearest(Scattered(200), 9, 9);
      ExpectFitsToTheNearest(Scattered(40), 1000, 1000);
    }
}

TEST_F(TrackStrain, NeighboursThatTieAllCount) {
  ExpectFitsToTheNearest(grid, 0, 21);
  ExpectFitsToTheNearest(grid, 6, 6);
  SetImage(100, {0.1, 0.1, 0.1});
  ExpectFitsToTheNearest(Lattice({10, 10, 10}, {7, 7, 7}, {5, 5, 4}), 0, 27);
}

TEST_F(TrackStrain, FailedPointsCountForNothing) {
  Points points = grid;
  Motions motions = MotionsOf(points, {{}, kStretch});
  motions[20] = {{50, 50, 0}, 0.2, VOX_POINT_WEAK, 0};
  points[30].position[0] = NAN;
  motions[30] = {{NAN, NAN, NAN}, NAN, VOX_POINT_NON_FINITE, 0};
  const std::vector<Tensor> tensors = Strains(points, motions);
  for (size_t i = 0; i < points.size(); ++i)
    EXPECT_TRUE(motions[i].status ? IsUnknown(tensors[i]) : IsNear(tensors[i], {0.05, 0, 0, 0, 0, 0})) << i;
}

TEST_F(TrackStrain, PointsOnALineOrAPlaneHaveNone) {
  Points slanted = Lattice({0, 0, 0}, {0.7, 0, 0}, {40, 1, 1}), tilted = grid;
  for (vox_point &point : slanted)
    point.position[1] = 3 + point.position[0] / 3;
  for (vox_point &point : tilted)
    point.position[2] = 0.3 * point.position[0] + 0.1 * point.position[1];
  for (const auto &[slices, points] : {std::pair{1, slanted},
                                       {1, Points(30, PointAt({5, 5, 0}))},
                                       {1, Points{grid[0]}},
                                       {1, Points{grid[0], grid[9]}},
                                       {100, tilted}}) {
    SetImage(slices, {1, 1, 1});
    for (const Tensor &tensor : Strains(points, MotionsOf(points, {{}, kStretch})))
      ASSERT_TRUE(IsUnknown(tensor)) << points.size() << " points";
  }
}

TEST_F(TrackStrain, MoreNeighboursAreTakenWhereTheNearestLieOnALine) {
  ExpectEverywhere(Lattice({0, 0, 0}, {1, 40, 0}, {90, 2, 1}), kStretch, {0.05, 0, 0, 0, 0, 0});
}

TEST_F(TrackStrain, ThreePointsAreEnough) {
  ExpectEverywhere({grid[0], grid[1], grid[8]}, kStretch, {0.05, 0, 0, 0, 0, 0});
}

TEST_F(TrackStrain, OfTrackedSpeckle) {
  const ImagePair images = SpecklePair({100, 100, 1}, {{}, Times(Turn(5), kStretch), {50, 50, 0}}, VOX_UINT8);
  const Points points = Lattice({30, 30, 0}, {10, 10, 0}, {5, 5, 1});
  const Motions motions =
      Tracker(Runner(kCpu), images.reference, points, TrackParams(VOX_TRACK_REFINED, {12, 12, 0}, {6, 6, 0}))
          .Track(images.frame);
  for (const Tensor &tensor : Strains(points, motions))
    EXPECT_TRUE(IsNear(tensor, {0.05, 0, 0, 0, 0, 0}, 1e-4));
}

TEST_F(TrackStrain, WrongCalls) {
  const Motions motions = MotionsOf(grid, {});
  EXPECT_EQ(TryStrains({}, {}), VOX_OK);
  for (const int neighbours : {-1, 1001}) {
    params.neighbours = neighbours;
    EXPECT_TRUE(Refused(TryStrains(grid, motions), "neighbours"));
  }
  params.neighbours = 0;
  EXPECT_TRUE(Refused(TryStrains(grid, {}), "null"));
  EXPECT_TRUE(
      Refused(vox_track_strain(nullptr, &image, grid.data(), motions.data(), 1, &params, nullptr), "null"));
  params.form = static_cast<vox_strain_form>(3);
  EXPECT_TRUE(Refused(TryStrains(grid, motions), "form"));
  params.form = VOX_STRAIN_BIOT;
  params.direction[0][0] = params.direction[0][1] = 1;
  EXPECT_TRUE(Refused(TryStrains(grid, motions), "direction of y"));
  params.direction[1][1] = NAN;
  EXPECT_TRUE(Refused(TryStrains(grid, motions), "not finite"));
  params.direction[1][1] = 1;
  SetImage(1, {1, 0, 1});
  EXPECT_TRUE(Refused(TryStrains(grid, motions), "spacing"));
}

} // namespace
