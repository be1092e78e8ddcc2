// Displacement fields from tracked points.
#include <cmath>
#include <random>

#include "tracker.h"
#include "watcher.h"

namespace {

class TrackField : public testing::Test {
protected:
  using Field = std::vector<Image>;

  vox_status TryToFill(const Points &points, const Motions &motions,
                       const std::vector<vox_view> &views) const {
    std::vector<const vox_view *> pointers;
    pointers.reserve(views.size());
    for (const vox_view &view : views)
      pointers.push_back(&view);
    return vox_track_field(nullptr, points.data(), motions.data(), static_cast<int64_t>(points.size()),
                           &params, pointers.data(), static_cast<int32_t>(views.size()));
  }
  Field FieldOf(const Points &points, const Motions &motions, vox_type type = VOX_FLOAT64,
                Layout layout = Layout::Dense, const vox_box *box = nullptr) const {
    Field field(size[2] > 1 ? 3 : 2, Image(type, size, layout));
    std::vector<vox_view> views;
    for (const Image &component : field)
      views.push_back(box ? component.View(*box) : component.View());
    EXPECT_EQ(TryToFill(points, motions, views), VOX_OK) << vox_last_error();
    for (const Image &component : field)
      EXPECT_TRUE(component.PaddingIsIntact());
    return field;
  }
  // A NaN must meet a NaN. Voxels for which nothing is expected are passed over.
  static testing::AssertionResult Holds(const Field &field,
                                        const std::function<std::optional<Vector>(Index)> &expected_at,
                                        double tolerance = 1e-9) {
    testing::AssertionResult result = testing::AssertionSuccess();
    field[0].ForEach([&](Index at) {
      const std::optional<Vector> expected = expected_at(at);
      for (size_t axis = 0; expected && result && axis < field.size(); ++axis) {
        const double actual = field[axis].At(at), right = (*expected)[axis];
        if (std::isnan(right) ? !std::isnan(actual) : !(std::abs(actual - right) <= tolerance))
          result = testing::AssertionFailure()
                   << "component " << axis << " at " << Describe(at) << " is " << actual << ", not " << right;
      }
    });
    return result;
  }
  testing::AssertionResult IsTheDeformation(const Field &field, double tolerance = 1e-9) const {
    return Holds(
        field, [&](Index at) { return deformation.DisplacementAt(AsVector(at)); }, tolerance);
  }
  void UseAVolume() {
    size = {19, 17, 14};
    grid = Lattice({3, 2, 4}, {4, 5, 3}, {4, 3, 3});
    deformation = {{1, -2, 0.5}, {{{1.05, 0.02, -0.03}, {-0.04, 0.98, 0.01}, {0.02, 0.06, 1.1}}}};
  }
  Points Scattered(size_t count) {
    Points points(count);
    for (vox_point &point : points)
      for (int axis = 0; axis < 3; ++axis)
        point.position[axis] = Share() * (AsVector(size)[axis] - 1);
    return points;
  }
  Motions RandomMotions() {
    Motions motions(grid.size());
    for (vox_motion &motion : motions)
      motion = {{Share(), Share(), size[2] > 1 ? Share() : 0}, 1, VOX_POINT_OK, 0};
    return motions;
  }
  static Motions Losing(Motions motions, std::initializer_list<size_t> lost) {
    for (const size_t i : lost)
      motions[i] = {{NAN, NAN, NAN}, NAN, VOX_POINT_WEAK, 0};
    return motions;
  }
  // Each point weighs in by a tent that ends at its neighbours. Nothing beyond the grid.
  std::optional<Vector> Interpolated(const Motions &motions, Vector step, Index at) const {
    Vector sum = {};
    double total = 0;
    for (size_t i = 0; i < grid.size(); ++i) {
      double weight = 1;
      for (int axis = 0; axis < 3; ++axis)
        weight *= std::max(0.0, 1 - std::abs(AsVector(at)[axis] - grid[i].position[axis]) / step[axis]);
      total += weight;
      for (int axis = 0; weight > 0 && axis < 3; ++axis)
        sum[axis] += weight * motions[i].displacement[axis];
    }
    return total > 1 - 1e-9 && !std::isnan(sum[0]) ? std::optional(sum) : std::nullopt;
  }
  // Nothing where a good and a failed point are about equally near.
  std::optional<Vector> WithGaps(const Points &points, const Motions &motions, Index at) const {
    std::array<double, 2> nearest = {INFINITY, INFINITY};
    const Vector place = AsVector(at);
    for (size_t i = 0; i < points.size(); ++i) {
      const Vector position = PositionOf(points[i]);
      double &distance = nearest[motions[i].status != VOX_POINT_OK];
      distance = std::min(distance,
                          std::hypot(position[0] - place[0], position[1] - place[1], position[2] - place[2]));
    }
    if (std::abs(nearest[0] - nearest[1]) < 1e-6)
      return std::nullopt;
    return nearest[0] < nearest[1] ? deformation.DisplacementAt(place) : Vector{NAN, NAN, NAN};
  }
  // Looks only at the voxels in the gaps, or only at the others.
  void ExpectGapsToBeKept(bool in_gaps) {
    params.keep_gaps = 1;
    for (int dimensions = 2; dimensions <= 3; ++dimensions) {
      for (const Points &points : {grid, Scattered(30)}) {
        const Motions motions = Losing(MotionsOf(points, deformation), {0, 14, 17});
        EXPECT_TRUE(Holds(FieldOf(points, motions), [&](Index at) {
          const std::optional<Vector> expected = WithGaps(points, motions, at);
          return expected && std::isnan((*expected)[0]) == in_gaps ? expected : std::nullopt;
        }));
      }
      UseAVolume();
    }
  }
  double Share() { return static_cast<double>(random() >> 11) * 0x1p-53; }

  Index size = {53, 41, 1};
  Points grid = Lattice({9, 8, 0}, {7, 6, 0}, {6, 5, 1});
  Deformation deformation = {{1, -2, 0}, {{{1.05, 0.02, 0}, {-0.04, 0.98, 0}, {0, 0, 1}}}};
  vox_field_params params = VOX_INIT(vox_field_params);
  std::mt19937_64 random{1};
};

TEST_F(TrackField, IsLinearBetweenThePointsOfAGrid) {
  for (const Vector step : {Vector{7, 6, 1}, {4, 5, 3}}) {
    for (const Motions &motions : {RandomMotions(), Losing(RandomMotions(), {0, 14})})
      EXPECT_TRUE(Holds(FieldOf(grid, motions), [&](Index at) { return Interpolated(motions, step, at); }));
    UseAVolume();
  }
}

TEST_F(TrackField, TheOrderOfAGridsPointsDoesNotMatter) {
  const Motions motions = RandomMotions();
  EXPECT_TRUE(Holds(FieldOf({grid.rbegin(), grid.rend()}, {motions.rbegin(), motions.rend()}), [&](Index at) {
    return Interpolated(motions, {7, 6, 1}, at);
  }));
}

TEST_F(TrackField, GivesAffineMotionBackEverywhere) {
  for (int dimensions = 2; dimensions <= 3; ++dimensions) {
    for (const Points &points : {grid, Scattered(60), Scattered(5)}) {
      const Motions motions = MotionsOf(points, deformation);
      EXPECT_TRUE(IsTheDeformation(FieldOf(points, motions))) << points.size() << " points";
      EXPECT_TRUE(IsTheDeformation(FieldOf(points, Losing(motions, {1}), VOX_FLOAT32), 1e-6));
    }
    EXPECT_TRUE(
        IsTheDeformation(FieldOf(grid, Losing(MotionsOf(grid, deformation), {0, 1, 6, 13, 14, 15, 20, 29}))));
    UseAVolume();
  }
}

TEST_F(TrackField, GridsBetweenVoxelsOrPastTheImage) {
  for (const Points &points :
       {Lattice({2.3, 1.6, 0}, {5.5, 4.25, 0}, {8, 7, 1}), Lattice({-20, -9, 0}, {30, 25, 0}, {5, 4, 1})})
    EXPECT_TRUE(IsTheDeformation(FieldOf(points, MotionsOf(points, deformation))));
}

TEST_F(TrackField, FollowsCurvedMotionBetweenScatteredPoints) {
  const auto wave = [](Vector at) { return Vector{std::sin(at[0] / 15), std::cos(at[1] / 15), 0}; };
  const Points points = Scattered(600);
  Motions motions(points.size());
  for (size_t i = 0; i < points.size(); ++i)
    std::copy_n(wave(PositionOf(points[i])).begin(), 3, motions[i].displacement);
  EXPECT_TRUE(Holds(
      FieldOf(points, motions), [&](Index at) { return wave(AsVector(at)); }, 0.06));
}

TEST_F(TrackField, KeepsGapsWhereTheNearestPointFailed) { ExpectGapsToBeKept(true); }

TEST_F(TrackField, KeepsNoGapsWhereTheNearestPointIsGood) { ExpectGapsToBeKept(false); }

TEST_F(TrackField, APointOffTheGridDoesNotSmoothAwayAWave) {
  const auto wave = [](double x) { return Vector{2 * std::sin(x / 10), 0, 0}; };
  Points points = grid;
  points.push_back(PointAt({24, 21, 0}));
  Motions motions;
  for (const vox_point &point : points)
    motions.push_back({{wave(point.position[0])[0], 0, 0}, 1, VOX_POINT_OK, 0});
  const Field field = FieldOf(points, motions);
  for (const vox_point &point : points)
    EXPECT_NEAR(field[0].At({std::lround(point.position[0]), std::lround(point.position[1]), 0}),
                wave(point.position[0])[0], 0.15);
}

TEST_F(TrackField, TheMatrixGivesPhysicalUnits) {
  const Matrix matrix = {{{0, -0.5, 0.1}, {0.4, 0, 0.2}, {0.3, 0.7, 2}}};
  for (int row = 0; row < 3; ++row)
    std::copy_n(matrix[row].begin(), 3, params.matrix[row]);
  for (int dimensions = 2; dimensions <= 3; ++dimensions) {
    EXPECT_TRUE(Holds(FieldOf(grid, MotionsOf(grid, deformation)), [&](Index at) {
      Vector physical = {};
      for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 3; ++column)
          physical[row] += matrix[row][column] * deformation.DisplacementAt(AsVector(at))[column];
      return physical;
    }));
    UseAVolume();
  }
}

TEST_F(TrackField, ABoxIsThatPartOfTheWholeAndNothingElseIsWritten) {
  UseAVolume();
  const vox_box box = {{2, 7, 5}, {16, 4, 8}};
  const Motions motions = Losing(RandomMotions(), {5});
  for (const Points &points : {grid, Scattered(grid.size())}) {
    const Field whole = FieldOf(points, motions),
                part = FieldOf(points, motions, VOX_FLOAT64, Layout::Dense, &box);
    for (size_t axis = 0; axis < 3; ++axis)
      EXPECT_TRUE(part[axis].Bytes() ==
                  Image(VOX_FLOAT64, size).Paste({2, 7, 5}, whole[axis].Cut({2, 7, 5}, {16, 4, 8})).Bytes());
  }
}

TEST_F(TrackField, EveryLayout) {
  UseAVolume();
  for (const Layout layout : {Layout::PaddedRows, Layout::Interleaved, Layout::Reversed, Layout::Transposed})
    EXPECT_TRUE(IsTheDeformation(FieldOf(grid, MotionsOf(grid, deformation), VOX_FLOAT32, layout), 1e-6));
}

TEST_F(TrackField, ComponentsMayInterleave) {
  const Motions motions = RandomMotions();
  std::vector<float> pairs(static_cast<size_t>(2 * size[0] * size[1]));
  std::vector<vox_view> views;
  for (const size_t axis : {0, 1}) {
    vox_view &view = views.emplace_back(vox_dense_view(&pairs[axis], VOX_FLOAT32, size[0], size[1], 1));
    for (int64_t &stride : view.stride)
      stride *= 2;
  }
  ASSERT_EQ(TryToFill(grid, motions, views), VOX_OK) << vox_last_error();
  EXPECT_TRUE(Holds(
      FieldOf(grid, motions, VOX_FLOAT32),
      [&](Index at) {
        return Vector{ref_voxel(&views[0], at[0], at[1], 0), ref_voxel(&views[1], at[0], at[1], 0), 0};
      },
      0));
}

TEST_F(TrackField, OneGoodPointMovesEverything) {
  deformation = {{1.5, -2, 0}};
  for (const Points &points : {Points{grid[8]}, Points{grid[8], grid[9], PointAt({NAN, 1e300, 0})}}) {
    Motions motions = Losing(Motions(3), {1, 2});
    motions[0] = MotionsOf(points, deformation)[0];
    EXPECT_TRUE(IsTheDeformation(FieldOf(points, motions)));
  }
}

TEST_F(TrackField, PointsOnALineGiveTheSlopeAlongIt) {
  deformation = {{1.5, -2, 0}, {{{1.05, 0, 0}, {0.02, 1, 0}, {0, 0, 1}}}};
  const Points row(grid.begin(), grid.begin() + 6);
  EXPECT_TRUE(IsTheDeformation(FieldOf(row, MotionsOf(row, deformation))));
}

TEST_F(TrackField, AFarPointAndRepeatsLeaveAGridItsOwnLattice) {
  size = {300, 280, 1};
  grid = Lattice({10, 10, 0}, {2, 2, 0}, {20, 20, 1});
  Motions motions = RandomMotions();
  Points points = grid;
  points.insert(points.end(), 5000, PointAt({290, 270, 0}));
  motions.resize(points.size(), {{1, 2, 0}, 1, VOX_POINT_OK, 0});
  EXPECT_TRUE(Holds(FieldOf(points, motions), [&](Index at) {
    return at == Index{290, 270, 0}   ? Vector{1, 2, 0}
           : at[0] < 50 && at[1] < 50 ? Interpolated(motions, {2, 2, 1}, at)
                                      : std::nullopt;
  }));
}

TEST_F(TrackField, ADiagonalBandGivesAffineMotionBackFarFromIt) {
  size = {200, 200, 1};
  Points band = Lattice({0, 0, 0}, {1, 1, 0}, {190, 5, 1});
  for (vox_point &point : band)
    point.position[1] += point.position[0];
  EXPECT_TRUE(IsTheDeformation(FieldOf(band, MotionsOf(band, deformation)), 1e-7));
}

TEST_F(TrackField, IsNaNOutsideTheMask) {
  const Image mask = Image(VOX_UINT8, size).Fill([](Index at) { return at[0] + at[1] < 70; });
  const vox_view view = mask.View();
  params.mask = &view;
  EXPECT_TRUE(Holds(FieldOf(grid, MotionsOf(grid, deformation)), [&](Index at) {
    return mask.At(at) > 0 ? deformation.DisplacementAt(AsVector(at)) : Vector{NAN, NAN, NAN};
  }));
}

TEST_F(TrackField, StrainImagesFillInAPointWithNoStrain) {
  const auto strain_at = [](Vector at) { return Vector{0.001 * at[0], -0.002 * at[1], 0.01}; };
  std::vector<vox_strain> strains;
  for (const vox_point &point : grid) {
    const Vector strain = strain_at(PositionOf(point));
    strains.push_back({strain[0], strain[1], 0, strain[2], 0, 0});
  }
  strains[14] = {NAN, NAN, NAN, NAN, NAN, NAN};
  const Field images(3, Image(VOX_FLOAT64, size));
  const std::array views = {images[0].View(), images[1].View(), images[2].View()};
  const std::array pointers = {views.data(), &views[1], &views[2]};
  ASSERT_EQ(vox_track_strain_field(nullptr, grid.data(), strains.data(), static_cast<int64_t>(grid.size()),
                                   &params, pointers.data(), 3),
            VOX_OK);
  EXPECT_TRUE(Holds(images, [&](Index at) { return strain_at(AsVector(at)); }));
}

TEST_F(TrackField, ReportsProgressAndStopsWhenAsked) {
  size = {300, 280, 1};
  const Image x(VOX_FLOAT32, size), y(VOX_FLOAT32, size);
  const Points points = Scattered(500);
  ExpectProgressAndCancelling([&](const vox_run_options *options) {
    params.options = options;
    return TryToFill(points, MotionsOf(points, deformation), {x.View(), y.View()});
  });
}

TEST_F(TrackField, WrongCalls) {
  const Image x(VOX_FLOAT32, size), y(VOX_FLOAT32, size), whole_numbers(VOX_INT16, size),
      small(VOX_FLOAT32, {9, 9, 1});
  const Motions motions = MotionsOf(grid, deformation);
  EXPECT_TRUE(Refused(TryToFill({}, {}, {x.View(), y.View()}), "no point"));
  EXPECT_TRUE(Refused(TryToFill({grid[0]}, Losing(motions, {0}), {x.View(), y.View()}), "no point"));
  EXPECT_TRUE(Refused(TryToFill(grid, {}, {x.View(), y.View()}), "null"));
  EXPECT_TRUE(Refused(TryToFill(grid, motions, {x.View()}), "component"));
  EXPECT_TRUE(Refused(TryToFill(grid, motions, {x.View(), whole_numbers.View()}), "float"));
  EXPECT_TRUE(Refused(TryToFill(grid, motions, {x.View(), small.View()}), "extent"));
  EXPECT_TRUE(Refused(TryToFill(grid, motions, {x.View(), y.View({{0, 0, 0}, {9, 9, 1}})}), "box"));
  vox_view on_device = y.View();
  on_device.memory = VOX_MEMORY_DEVICE;
  EXPECT_TRUE(Refused(TryToFill(grid, motions, {x.View(), on_device}), "host"));
  params.matrix[0][0] = NAN;
  EXPECT_TRUE(Refused(TryToFill(grid, motions, {x.View(), y.View()}), "matrix"));
  EXPECT_EQ(x.Bytes(), Image(VOX_FLOAT32, size).Bytes());
}

} // namespace
