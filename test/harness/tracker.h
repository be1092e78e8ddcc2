// Tracks points on one target, makes sure that this target ran, and holds the motions to the reference.
#ifndef VOXFILT_TEST_TRACKER_H
#define VOXFILT_TEST_TRACKER_H

#include "harness.h"
#include "speckle.h"

using Points = std::vector<vox_point>;
using Motions = std::vector<vox_motion>;

inline constexpr std::array kTrackMethods = {VOX_TRACK_REFINED, VOX_TRACK_QUADRATIC, VOX_TRACK_CPCORR};
inline constexpr std::array kTrackReferences = {VOX_REFERENCE_FIXED, VOX_REFERENCE_PREVIOUS};

// With no default left, as the reference needs them. cpcorr takes no search, and gets its finest step.
vox_track_params TrackParams(vox_track_method method, Index radius, Index search);

vox_point PointAt(Vector position, Vector guess = {});
// x fastest.
Points Lattice(Vector first, Vector step, Index count, Vector guess = {});
Vector PositionOf(const vox_point &point);
// The motions that a perfect tracker would give.
Motions MotionsOf(const Points &points, const Deformation &deformation);

class Tracker {
public:
  // This and the methods that return no status throw the library's message.
  Tracker(const Runner &runner, const Image &reference, const Points &points, const vox_track_params &params,
          const vox_run_options *options = nullptr);

  vox_tracker *Get() const { return tracker_.get(); }
  const vox_report &Report() const { return report_; }
  vox_status TryToLoad(const Image &frame) const;
  void Load(const Image &frame) const;
  Motions Run();
  Motions Track(const Image &frame);

private:
  Target target_;
  size_t count_;
  vox_report report_ = VOX_INIT(vox_report);
  std::unique_ptr<vox_tracker, void (*)(vox_tracker *)> tracker_;
};

struct ImagePair {
  Image reference, frame;
};

ImagePair SpecklePair(Index size, const Deformation &deformation, vox_type type = VOX_FLOAT32,
                      Texture texture = {});

std::string DescribeMotion(const vox_motion &motion);
int CountOf(vox_point_status status, const Motions &motions);

testing::AssertionResult EqualsReference(const ImagePair &images, const Points &points,
                                         const vox_track_params &params, const Motions &motions);
// Whether every point was found, this near to the truth along each axis.
testing::AssertionResult Follows(const Deformation &deformation, const Points &points, const Motions &motions,
                                 double tolerance);
// Whether the point has this status, and no displacement.
testing::AssertionResult FailedAs(vox_point_status status, const vox_motion &motion);
testing::AssertionResult SameBits(const Motions &a, const Motions &b);

class TrackingOnTarget : public OnTarget {
protected:
  Motions Track(const ImagePair &images, const Points &points, const vox_track_params &params) const {
    return Tracker(runner, images.reference, points, params).Track(images.frame);
  }
  // Also holds the motions to the reference.
  Motions TrackAndCheck(const ImagePair &images, const Points &points, const vox_track_params &params) const;
};

#endif
