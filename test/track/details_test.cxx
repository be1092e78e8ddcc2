// Subsets that bend, and each point's gradient and standard error.
#include <cmath>

#include "tracker.h"

namespace {

class TrackDetails : public TrackingOnTarget {
protected:
  using Details = std::vector<vox_motion_details>;

  static Details DetailsOf(const Tracker &tracker, size_t count) {
    Details details(count);
    EXPECT_EQ(vox_tracker_details(tracker.Get(), details.data(), sizeof details[0]), VOX_OK);
    return details;
  }
  static void ExpectGradient(const vox_motion_details &details, const Matrix &deformation, double tolerance) {
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j < 3; ++j)
        EXPECT_NEAR(details.gradient[i][j], deformation[i][j] - kIdentity[i][j], tolerance) << i << j;
  }

  static constexpr Index kSize = {80, 76, 1};
  vox_track_params params = TrackParams(VOX_TRACK_REFINED, {15, 15, 0}, {4, 4, 0});
};

TEST_P(TrackDetails, TheGradientOfASliceAndOfAVolume) {
  for (const bool volume : {false, true}) {
    const double z = volume ? 0.02 : 0;
    const Deformation deformation = {
        {0.3, 0.6, 0}, {{{1.04, 0.03, z}, {-0.02, 0.97, 0}, {0, -z, 1 + z}}}, {20, 20, 14}};
    const ImagePair images = SpecklePair({44, 42, volume ? 28 : 1}, deformation);
    Tracker tracker(runner, images.reference, {PointAt({21.4, 20, 14}), PointAt({-5, 20, 14})},
                    TrackParams(VOX_TRACK_REFINED, {8, 8, volume ? 6 : 0}, {3, 3, volume ? 3 : 0}));
    tracker.Track(images.frame);
    const Details details = DetailsOf(tracker, 2);
    ExpectGradient(details[0], deformation.gradient, 1e-3);
    EXPECT_TRUE(std::isnan(details[1].gradient[0][0]) && std::isnan(details[1].error[1]));
  }
}

TEST_P(TrackDetails, GradientsCountFromTheReferenceWhenFramesAreChained) {
  params.reference = VOX_REFERENCE_PREVIOUS;
  Tracker tracker(runner, Speckle(kSize), {PointAt({40, 38, 0})}, params);
  for (const double degrees : {5, 10, 15})
    tracker.Track(Speckle(kSize, {{}, Turn(degrees), {40, 38, 0}}));
  ExpectGradient(DetailsOf(tracker, 1)[0], Turn(15), 1e-3);
}

// Each row moves along itself by a parabola in y.
TEST_P(TrackDetails, OnlyTheSecondOrderFollowsABend) {
  constexpr double kCurvature = 0.003;
  const auto moved_at = [](double y) { return kCurvature * (y - 38) * (y - 38); };
  Image frame(VOX_FLOAT64, kSize);
  for (int64_t y = 0; y < kSize[1]; ++y) {
    const auto row = static_cast<double>(y);
    frame.Paste({0, y, 0}, Speckle({kSize[0], 1, 1}, {{moved_at(row), -row, 0}}));
  }
  const Points points = {PointAt({40, 38, 0}), PointAt({36.5, 46.3, 0})};
  EXPECT_GT(Track({Speckle(kSize), frame}, points, params)[0].displacement[0], 0.15);
  params.order = 2;
  Tracker tracker(runner, Speckle(kSize), points, params);
  const Motions motions = tracker.Track(frame);
  const Details details = DetailsOf(tracker, points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    const double y = points[i].position[1];
    EXPECT_TRUE(Follows({{moved_at(y), 0, 0}}, {points[i]}, {motions[i]}, 0.002));
    ExpectGradient(details[i], {{{1, 2 * kCurvature * (y - 38), 0}, {0, 1, 0}, {0, 0, 1}}}, 1e-3);
  }
}

RUN_ON_EVERY_TARGET(TrackDetails);

class TrackErrors : public TrackDetails {};

TEST_P(TrackErrors, TheStandardErrorIsTheSpreadThatNoiseCauses) {
  const Index size = {300, 290, 1};
  const Deformation shift = {{0.3, -0.4, 0}};
  const Points points = Lattice({22, 22, 0}, {28, 27, 0}, {10, 10, 1});
  for (const int order : {1, 2})
    for (const double noise : {0.05, 0.4}) {
      params.order = order;
      Tracker tracker(runner, WithNoise(Speckle(size), 1, noise), points, params);
      const Motions motions = tracker.Track(WithNoise(Speckle(size, shift), 2, noise));
      const Details details = DetailsOf(tracker, points.size());
      for (int axis = 0; axis < 2; ++axis) {
        double squares = 0;
        for (size_t i = 0; i < points.size(); ++i)
          squares +=
              std::pow((motions[i].displacement[axis] - shift.shift[axis]) / details[i].error[axis], 2);
        EXPECT_NEAR(std::log(squares / 100) / 2, 0, std::log(1.5))
            << "order " << order << ", noise " << noise;
      }
    }
}

TEST_P(TrackErrors, WrongCallsAreRefused) {
  const Image image = Speckle(kSize);
  vox_motion_details details;
  const Tracker refined(runner, image, {PointAt({40, 38, 0})}, params);
  EXPECT_TRUE(Refused(vox_tracker_details(refined.Get(), &details, 8), "sizeof(vox_motion_details)"));
  params.method = VOX_TRACK_QUADRATIC;
  const Tracker quadratic(runner, image, {PointAt({40, 38, 0})}, params);
  EXPECT_TRUE(
      Refused(vox_tracker_details(quadratic.Get(), &details, sizeof details), "only the method refined"));
}

RUN_ON(TrackErrors, kCpu, kCudaDevice);

} // namespace
