// Tracking's defaults, and the wrong calls that it refuses with their cause.
#include <cmath>

#include "tracker.h"

namespace {

class TrackArguments : public testing::Test {
protected:
  // A refusal writes no motion.
  vox_status TrackOnce() {
    const Motions before = motions;
    const vox_status status =
        vox_track(&reference, &frame, points.data(), count, &params, motions.data(), nullptr);
    if (status != VOX_OK) {
      EXPECT_TRUE(SameBits(motions, before));
    }
    return status;
  }
  static vox_view Extent(Index size) { return vox_dense_view(nullptr, VOX_UINT8, size[0], size[1], size[2]); }
  vox_status Resolve(const vox_view &image) { return vox_track_resolve(&image, &params, &resolved); }
  static Vector Along(const vox_lengths &lengths) {
    EXPECT_EQ(lengths.units, VOX_UNITS_VOXELS);
    return {lengths.along[0], lengths.along[1], lengths.along[2]};
  }

  const ImagePair images = SpecklePair({40, 40, 1}, {});
  vox_view reference = images.reference.View(), frame = images.frame.View();
  vox_view slice = Extent({100, 90, 1}), volume = Extent({100, 90, 80});
  const Points points = {PointAt({20, 20, 0})};
  int64_t count = 1;
  Motions motions = Motions(1);
  vox_track_params params = VOX_INIT(vox_track_params), resolved = VOX_INIT(vox_track_params);
};

TEST_F(TrackArguments, TheSecondOrderIsForRefinedIn2D) {
  params.order = 2;
  EXPECT_EQ(Resolve(slice), VOX_OK);
  EXPECT_TRUE(Refused(Resolve(volume), "only for 2D"));
  params.method = VOX_TRACK_QUADRATIC;
  EXPECT_TRUE(Refused(Resolve(slice), "only for the method refined"));
  params.order = 3;
  EXPECT_TRUE(Refused(Resolve(slice), "give 1 or 2"));
}

TEST_F(TrackArguments, Defaults) {
  ASSERT_EQ(Resolve(slice), VOX_OK);
  EXPECT_EQ(Along(resolved.radius), (Vector{15, 15, 0}));
  EXPECT_EQ(Along(resolved.search), (Vector{15, 15, 0}));
  EXPECT_EQ(resolved.min_score, 0.7);
  EXPECT_EQ(resolved.passes, 1);
  ASSERT_EQ(Resolve(volume), VOX_OK);
  EXPECT_EQ(Along(resolved.radius), (Vector{10, 10, 10}));
  EXPECT_EQ(Along(resolved.search), (Vector{5, 5, 5}));
  params.method = VOX_TRACK_CPCORR;
  ASSERT_EQ(Resolve(slice), VOX_OK);
  EXPECT_EQ(Along(resolved.radius), (Vector{5, 5, 0}));
  EXPECT_EQ(resolved.min_score, 0.5);
  EXPECT_EQ(resolved.round_step, 0.1);
}

TEST_F(TrackArguments, AZeroThatIsGivenIsNotTheDefault) {
  params.given = VOX_GIVEN_MIN_SCORE;
  for (int turn = 0; turn < 2; ++turn, params = resolved) {
    ASSERT_EQ(Resolve(slice), VOX_OK);
    EXPECT_EQ(resolved.min_score, 0);
  }
  for (const auto &[given, cause] : {std::pair<int, const char *>{VOX_GIVEN_RADIUS, "radius along x is 0"},
                                     {VOX_GIVEN_SEARCH, "search along x is 0"},
                                     {VOX_GIVEN_ROUND_STEP, "rounding step is 0"},
                                     {1 << 20, "vox_given"}}) {
    params = VOX_INIT(vox_track_params);
    params.method = given == VOX_GIVEN_ROUND_STEP ? VOX_TRACK_CPCORR : VOX_TRACK_REFINED;
    params.given = given;
    EXPECT_TRUE(Refused(Resolve(slice), cause));
  }
}

TEST_F(TrackArguments, ResolvedParametersAreAccepted) {
  for (const vox_track_method method : kTrackMethods) {
    params = VOX_INIT(vox_track_params);
    params.method = method;
    ASSERT_EQ(Resolve(reference), VOX_OK);
    params = resolved;
    EXPECT_EQ(TrackOnce(), VOX_OK) << vox_last_error();
  }
}

TEST_F(TrackArguments, MillimetresGoByTheSpacing) {
  vox_view image = volume;
  std::copy_n(Vector{0.5, 0.4, 2}.begin(), 3, image.spacing);
  params.radius = {{5, 5, 5}, VOX_UNITS_MM};
  params.search = {{2, 2.1, 2}, VOX_UNITS_MM};
  ASSERT_EQ(Resolve(image), VOX_OK);
  EXPECT_EQ(Along(resolved.radius), (Vector{10, 13, 3}));
  EXPECT_EQ(Along(resolved.search), (Vector{4, 5, 1}));
  image.spacing[1] = 0;
  EXPECT_TRUE(Refused(Resolve(image), "spacing"));
}

TEST_F(TrackArguments, BadLengths) {
  for (const auto &[name, lengths] : {std::pair{"radius", &params.radius}, {"search", &params.search}}) {
    for (const double length : {-1.0, 0.0, 1.5, double{NAN}, double{INFINITY}, 1e300}) {
      *lengths = {{3, length, 0}, VOX_UNITS_VOXELS};
      EXPECT_TRUE(Refused(TrackOnce(), name)) << length;
    }
    *lengths = {{3, 3, 0}, VOX_UNITS_VOXELS};
    EXPECT_TRUE(Refused(Resolve(volume), name));
    *lengths = {};
  }
}

TEST_F(TrackArguments, TheLargestRadiusAndSearch) {
  slice = Extent({300, 300, 1});
  params.radius = {{127, 127, 0}, VOX_UNITS_VOXELS};
  params.search = {{1920, 1920, 0}, VOX_UNITS_VOXELS};
  EXPECT_EQ(Resolve(slice), VOX_OK);
  params.search = {{1921, 1921, 0}, VOX_UNITS_VOXELS};
  EXPECT_TRUE(Refused(Resolve(slice), "16777216"));
  params.radius = {{10, 10, 10}, VOX_UNITS_VOXELS};
  params.search = {{117, 117, 117}, VOX_UNITS_VOXELS};
  EXPECT_EQ(Resolve(volume), VOX_OK);
  params.search = {{118, 118, 118}, VOX_UNITS_VOXELS};
  EXPECT_TRUE(Refused(Resolve(volume), "16777216"));
  params.search = {};
  params.radius = {{3, 128, 0}, VOX_UNITS_VOXELS};
  EXPECT_TRUE(Refused(Resolve(slice), "127"));
}

TEST_F(TrackArguments, AnImageTooSmallForAnySubset) {
  for (const vox_track_method method : kTrackMethods)
    for (const Index size : {Index{1, 1, 1}, {14, 40, 1}, {40, 40, 2}}) {
      params = TrackParams(method, {7, 7, 1}, {2, 2, 1});
      EXPECT_TRUE(Refused(Resolve(Extent(size)), "too small"));
    }
}

TEST_F(TrackArguments, BadScoresStepsAndPasses) {
  for (const double score : {1.01, -1.01, double{NAN}}) {
    params.min_score = score;
    EXPECT_TRUE(Refused(TrackOnce(), "score"));
  }
  params.min_score = 0;
  for (const int passes : {-1, VOX_MAX_PASSES + 1}) {
    params.passes = passes;
    EXPECT_TRUE(Refused(TrackOnce(), "passes"));
  }
  params.passes = 0;
  params.method = VOX_TRACK_CPCORR;
  for (const double step : {0.0009, 1.1, -0.1, double{NAN}}) {
    params.round_step = step;
    EXPECT_TRUE(Refused(TrackOnce(), "step"));
  }
}

TEST_F(TrackArguments, AnUnknownMethod) {
  params.method = static_cast<vox_track_method>(3);
  EXPECT_TRUE(Refused(TrackOnce(), "method"));
}

TEST_F(TrackArguments, BadCounts) {
  for (const int64_t wrong : {int64_t{-1}, int64_t{VOX_MAX_POINTS} + 1, INT64_MAX}) {
    count = wrong;
    EXPECT_TRUE(Refused(TrackOnce(), "points"));
  }
}

TEST_F(TrackArguments, BadImages) {
  for (vox_view *image : {&reference, &frame}) {
    const vox_view sound = *image;
    image->box.size[1] = 39;
    EXPECT_TRUE(Refused(TrackOnce(), "whole"));
    *image = sound;
    image->data = nullptr;
    EXPECT_TRUE(Refused(TrackOnce(), "null"));
    *image = sound;
    image->type = VOX_TYPE_DEFAULT;
    EXPECT_TRUE(Refused(TrackOnce(), "type"));
    *image = sound;
    image->struct_size = 0;
    EXPECT_TRUE(Refused(TrackOnce(), "struct_size"));
    *image = sound;
  }
  params.struct_size = 0;
  EXPECT_TRUE(Refused(TrackOnce(), "struct_size"));
}

TEST_F(TrackArguments, DeviceMemoryNeedsTheGpu) {
  const Runner runner(kCpu);
  const Tracker tracker(runner, images.reference, points, params);
  frame.memory = VOX_MEMORY_DEVICE;
  EXPECT_TRUE(Refused(vox_tracker_load(tracker.Get(), &frame), "device memory"));
  vox_tracker *other = nullptr;
  EXPECT_TRUE(
      Refused(vox_tracker_create(runner.Context(), &frame, points.data(), 1, &params, nullptr, &other),
              "device memory"));
}

TEST_F(TrackArguments, Nulls) {
  EXPECT_TRUE(
      Refused(vox_track(nullptr, &frame, points.data(), 1, &params, motions.data(), nullptr), "null"));
  EXPECT_TRUE(
      Refused(vox_track(&reference, nullptr, points.data(), 1, &params, motions.data(), nullptr), "null"));
  EXPECT_TRUE(Refused(vox_track(&reference, &frame, nullptr, 1, &params, motions.data(), nullptr), "null"));
  EXPECT_TRUE(
      Refused(vox_track(&reference, &frame, points.data(), 1, nullptr, motions.data(), nullptr), "null"));
  EXPECT_TRUE(Refused(vox_track(&reference, &frame, points.data(), 1, &params, nullptr, nullptr), "null"));
  EXPECT_TRUE(
      Refused(vox_tracker_create(nullptr, &reference, points.data(), 1, &params, nullptr, nullptr), "null"));
  EXPECT_TRUE(Refused(vox_tracker_load(nullptr, &frame), "null"));
  EXPECT_TRUE(Refused(vox_tracker_run(nullptr, motions.data(), nullptr), "null"));
  EXPECT_TRUE(Refused(vox_track_resolve(nullptr, &params, &resolved), "null"));
  EXPECT_TRUE(Refused(vox_track_resolve(&slice, &params, nullptr), "null"));
  vox_tracker_reset(nullptr);
  vox_tracker_destroy(nullptr);
}

TEST(TrackNames, EveryValueHasOneAndNoOtherDoes) {
  int status = 0;
  for (const char *name : {"ok", "outside", "flat", "weak", "edge-of-search", "not-converged", "non-finite",
                           "ambiguous", "inconsistent", "masked"}) {
    EXPECT_EQ(vox_point_status_cause(static_cast<vox_point_status>(status)) == nullptr,
              status == VOX_POINT_OK);
    EXPECT_STREQ(vox_point_status_name(static_cast<vox_point_status>(status++)), name);
  }
  EXPECT_EQ(vox_point_status_cause(static_cast<vox_point_status>(status)), nullptr);
  EXPECT_EQ(vox_point_status_name(static_cast<vox_point_status>(status)), nullptr);
  const std::array<const char *, 4> methods = {"refined", "quadratic", "cpcorr", nullptr};
  const std::array<const char *, 4> forms = {"biot", "green", "infinitesimal", nullptr};
  for (size_t i = 0; i < methods.size(); ++i) {
    EXPECT_STREQ(vox_track_method_name(static_cast<vox_track_method>(i)), methods[i]);
    EXPECT_STREQ(vox_strain_form_name(static_cast<vox_strain_form>(i)), forms[i]);
  }
  EXPECT_STREQ(vox_track_reference_name(VOX_REFERENCE_FIXED), "fixed");
  EXPECT_STREQ(vox_track_reference_name(VOX_REFERENCE_PREVIOUS), "previous");
}

} // namespace
