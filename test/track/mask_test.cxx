// A mask chooses the grid's points and the subsets' voxels.
#include <cmath>

#include "tracker.h"

namespace {

// The specimen lies left of this, and beside it is other speckle that stays still.
constexpr int64_t kSpecimenWidth = 44;

class TrackMask : public TrackingOnTarget {
protected:
  void Prepare(Index size) {
    const Index rest = {size[0] - kSpecimenWidth, size[1], size[2]};
    mask = Image(VOX_INT16, size, Layout::Reversed).Fill([](Index at) {
      return at[0] < kSpecimenWidth ? 3 : -1;
    });
    mask_view = mask.View();
    images = SpecklePair(size, shift);
    const Image background = InType(Speckle(rest, {}, {7}), VOX_FLOAT32);
    images.reference.Paste({kSpecimenWidth, 0, 0}, background);
    // The spline reads a few voxels past the specimen's edge.
    images.frame.Paste({kSpecimenWidth + 3, 0, 0},
                       background.Cut({3, 0, 0}, {rest[0] - 3, rest[1], rest[2]}));
  }
  vox_track_params Masked(vox_track_method method, Index radius = {10, 10, 0}) const {
    vox_track_params params = TrackParams(method, radius, {4, 4, radius[2] ? 4 : 0});
    params.mask = &mask_view;
    return params;
  }

  Deformation shift = {{-1.3, 2.4, 0}};
  Image mask{VOX_UINT8, {1, 1, 1}};
  vox_view mask_view{};
  ImagePair images = {mask, mask};
  const Points rim = {PointAt({30, 30, 0}), PointAt({38, 30, 0}), PointAt({43, 30, 0})};
};

TEST_P(TrackMask, APointAtTheRimFollowsTheSpecimen) {
  Prepare({80, 64, 1});
  EXPECT_TRUE(Follows(shift, rim, Track(images, rim, Masked(VOX_TRACK_REFINED)), 0.01));
  EXPECT_TRUE(Follows(shift, rim, Track(images, rim, Masked(VOX_TRACK_QUADRATIC)), 0.15));
  vox_track_params unmasked = Masked(VOX_TRACK_REFINED);
  unmasked.mask = nullptr;
  EXPECT_NE(Track(images, rim, unmasked).back().status, VOX_POINT_OK);
}

TEST_P(TrackMask, TheRimOfAVolume) {
  shift.shift[2] = 0.7;
  Prepare({64, 30, 28});
  const Points points = {PointAt({42, 14, 13})};
  EXPECT_TRUE(Follows(shift, points, Track(images, points, Masked(VOX_TRACK_REFINED, {6, 6, 6})), 0.02));
}

TEST_P(TrackMask, MaskedVoxelsOfTheReferenceChangeNoBit) {
  Prepare({80, 64, 1});
  const Points points(rim.begin() + 1, rim.end());
  for (const vox_track_method method : {VOX_TRACK_REFINED, VOX_TRACK_QUADRATIC}) {
    const Motions expected = Track(images, points, Masked(method));
    for (const double value : {1e30, static_cast<double>(NAN)}) {
      ImagePair changed = images;
      changed.reference.Paste({kSpecimenWidth, 0, 0}, Image(VOX_FLOAT32, {36, 64, 1}).Fill(value));
      EXPECT_TRUE(SameBits(Track(changed, points, Masked(method)), expected)) << value;
    }
  }
}

TEST_P(TrackMask, TheMaskMovesWithTheSpecimenFromFrameToFrame) {
  Prepare({80, 64, 1});
  vox_track_params params = Masked(VOX_TRACK_REFINED);
  params.reference = VOX_REFERENCE_PREVIOUS;
  Tracker tracker(runner, images.reference, rim, params);
  for (int64_t frame = 1; frame <= 3; ++frame) {
    const Deformation moved = {{-3.0 * static_cast<double>(frame), 0.4 * static_cast<double>(frame), 0}};
    const int64_t edge = kSpecimenWidth - 3 * frame + 3;
    Image image = SpecklePair({80, 64, 1}, moved).frame;
    image.Paste({edge, 0, 0},
                InType(Speckle({80, 64, 1}, {}, {7}), VOX_FLOAT32).Cut({edge, 0, 0}, {80 - edge, 64, 1}));
    EXPECT_TRUE(Follows(moved, rim, tracker.Track(image), 0.03)) << frame;
  }
}

TEST_P(TrackMask, APointOutsideOrWithUnderHalfOfItsSubsetIsMasked) {
  Prepare({80, 64, 1});
  mask.Paste({0, 40, 0}, Image(VOX_INT16, {80, 24, 1}).Fill(0));
  for (const vox_track_method method : kTrackMethods) {
    vox_track_params params = Masked(method, {5, 5, 0});
    const Motions motions =
        Track(images, {PointAt({44, 25, 0}), PointAt({43, 39, 0}), PointAt({25, 25, 0})}, params);
    EXPECT_TRUE(FailedAs(VOX_POINT_MASKED, motions[0]));
    EXPECT_TRUE(FailedAs(VOX_POINT_MASKED, motions[1]));
    EXPECT_EQ(motions[2].status, VOX_POINT_OK);
  }
}

RUN_ON_EVERY_TARGET(TrackMask);

class TrackMaskArguments : public testing::Test {
protected:
  vox_status CountGrid(const Image &mask) {
    const vox_view view = mask.View();
    const vox_lengths step = {{10, 10, 10}, VOX_UNITS_VOXELS};
    auto params = VOX_INIT(vox_track_params);
    params.mask = &view;
    return vox_track_grid(&image, &params, &step, nullptr, &count);
  }

  const vox_view image = vox_dense_view(nullptr, VOX_UINT8, 101, 100, 1);
  int64_t count = 0;
};

TEST_F(TrackMaskArguments, TheGridKeepsToTheMask) {
  ASSERT_EQ(CountGrid(Image(VOX_UINT8, {101, 100, 1}).Fill([](Index at) { return at[0] <= 50; })), VOX_OK);
  EXPECT_EQ(count, 3 * 4);
}

TEST_F(TrackMaskArguments, AnEmptyMaskAndOneOfAnotherSizeAreRefused) {
  EXPECT_TRUE(Refused(CountGrid(Image(VOX_FLOAT32, {101, 100, 1}).Fill(NAN)), "the mask is empty"));
  EXPECT_TRUE(Refused(CountGrid(Image(VOX_UINT8, {101, 99, 1}).Fill(1)),
                      "the mask has 99 voxels along y, but the reference has 100"));
}

} // namespace
