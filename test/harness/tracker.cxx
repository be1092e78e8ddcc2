#include "tracker.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include "device_copy.h"
#include "track_reference.h"

namespace {

constexpr double kDisplacementBound = 1e-3, kScoreBound = 1e-5;

void ThrowOnFailure(vox_status status) {
  if (status != VOX_OK)
    throw std::runtime_error(vox_last_error());
}

template <typename Call>
vox_status WithViewOn(Target target, const Image &image, const Call &call) {
  if (target.memory == VOX_MEMORY_HOST)
    return call(image.View());
  const DeviceCopy copy(image);
  const vox_status status = call(copy.View(image.View()));
  // The library reads it in the stream's order, so the next work on that stream may reuse it.
  Image blank = image;
  std::fill(blank.Bytes().begin(), blank.Bytes().end(), 0);
  copy.CopyFrom(blank);
  return status;
}

bool DisplacementsAgree(const vox_motion &a, const vox_motion &b, double tolerance) {
  return std::equal(a.displacement, a.displacement + 3, b.displacement,
                    [&](double x, double y) { return std::abs(x - y) <= tolerance; });
}

bool MotionsAgree(const vox_motion &expected, const vox_motion &actual) {
  const bool same_score = std::abs(expected.score - actual.score) <= kScoreBound;
  if (expected.status == VOX_POINT_OK)
    return actual.status == VOX_POINT_OK && same_score &&
           DisplacementsAgree(expected, actual, kDisplacementBound * (1 + 1e-9));
  return FailedAs(expected.status, actual) &&
         (std::isnan(expected.score) ? std::isnan(actual.score) : same_score);
}

// Neighbours give a point more tries, so the score of its failure may be another's, and so may the status of
// a fit that went astray.
bool FailsAlike(const vox_motion &expected, const vox_motion &actual) {
  const auto astray = [](const vox_motion &motion) {
    return FailedAs(VOX_POINT_WEAK, motion) || FailedAs(VOX_POINT_NOT_CONVERGED, motion);
  };
  return expected.status != VOX_POINT_OK &&
         (FailedAs(expected.status, actual) || (astray(expected) && astray(actual)));
}

// cpcorr may take the other step where the offset lies half way between two.
bool RoundsTheOtherWay(const vox_motion &rounded, const vox_motion &unrounded, const vox_motion &actual,
                       double step) {
  return actual.status == rounded.status && !DisplacementsAgree(rounded, actual, step / 2) &&
         DisplacementsAgree(unrounded, actual, step / 2 + kDisplacementBound);
}

std::string DescribeTriple(const double *values) {
  std::ostringstream text;
  text.precision(9);
  text << '(' << values[0] << ", " << values[1] << ", " << values[2] << ')';
  return text.str();
}

} // namespace

vox_track_params TrackParams(vox_track_method method, Index radius, Index search) {
  auto params = VOX_INIT(vox_track_params);
  params.method = method;
  params.passes = 1;
  params.min_score = method == VOX_TRACK_CPCORR ? 0.5 : 0.7;
  std::copy_n(AsVector(radius).begin(), 3, params.radius.along);
  if (method == VOX_TRACK_CPCORR)
    params.round_step = 0.001;
  else
    std::copy_n(AsVector(search).begin(), 3, params.search.along);
  return params;
}

vox_point PointAt(Vector position, Vector guess) {
  return {{position[0], position[1], position[2]}, {guess[0], guess[1], guess[2]}};
}

Points Lattice(Vector first, Vector step, Index count, Vector guess) {
  Points points;
  Image(VOX_UINT8, count).ForEach([&](Index at) {
    Vector position = AsVector(at);
    for (int axis = 0; axis < 3; ++axis)
      position[axis] = first[axis] + step[axis] * position[axis];
    points.push_back(PointAt(position, guess));
  });
  return points;
}

Vector PositionOf(const vox_point &point) {
  return {point.position[0], point.position[1], point.position[2]};
}

Motions MotionsOf(const Points &points, const Deformation &deformation) {
  Motions motions;
  for (const vox_point &point : points) {
    const Vector moved = deformation.DisplacementAt(PositionOf(point));
    motions.push_back({{moved[0], moved[1], moved[2]}, 1, VOX_POINT_OK, 0});
  }
  return motions;
}

Tracker::Tracker(const Runner &runner, const Image &reference, const Points &points,
                 const vox_track_params &params, const vox_run_options *options)
    : target_(runner.GetTarget()), count_(points.size()), tracker_(nullptr, vox_tracker_destroy) {
  vox_tracker *tracker = nullptr;
  ThrowOnFailure(WithViewOn(target_, reference, [&](const vox_view &view) {
    return vox_tracker_create(runner.Context(), &view, points.data(), static_cast<int64_t>(count_), &params,
                              options, &tracker);
  }));
  tracker_.reset(tracker);
}

vox_status Tracker::TryToLoad(const Image &frame) const {
  return WithViewOn(target_, frame, [&](const vox_view &view) { return vox_tracker_load(Get(), &view); });
}

void Tracker::Load(const Image &frame) const { ThrowOnFailure(TryToLoad(frame)); }

Motions Tracker::Run() {
  Motions motions(count_);
  ThrowOnFailure(vox_tracker_run(Get(), motions.data(), &report_));
  EXPECT_EQ(report_.backend, target_.backend);
  if (target_.instruction_set != VOX_INSTRUCTIONS_BEST) {
    EXPECT_EQ(report_.instruction_set, target_.instruction_set);
  }
  return motions;
}

Motions Tracker::Track(const Image &frame) {
  Load(frame);
  return Run();
}

ImagePair SpecklePair(Index size, const Deformation &deformation, vox_type type, Texture texture) {
  return {InType(Speckle(size, {}, texture), type), InType(Speckle(size, deformation, texture), type)};
}

std::string DescribeMotion(const vox_motion &motion) {
  std::ostringstream text;
  text.precision(9);
  text << vox_point_status_name(motion.status) << ' ' << DescribeTriple(motion.displacement) << " scoring "
       << motion.score << " after " << motion.steps << " steps";
  return text.str();
}

int CountOf(vox_point_status status, const Motions &motions) {
  return static_cast<int>(std::count_if(motions.begin(), motions.end(),
                                        [&](const vox_motion &motion) { return motion.status == status; }));
}

testing::AssertionResult EqualsReference(const ImagePair &images, const Points &points,
                                         const vox_track_params &params, const Motions &motions) {
  const vox_view reference = images.reference.View(), frame = images.frame.View();
  vox_track_params unrounded = params;
  unrounded.round_step = 1e-9;
  std::string differences;
  for (size_t i = 0; i < points.size(); ++i) {
    const bool refined = params.method == VOX_TRACK_REFINED;
    vox_motion expected = ref_track(&reference, &frame, &points[i], &params);
    // A search needs a voxel of room around its peak, which a start from a neighbour does not.
    if (refined && expected.status == VOX_POINT_OUTSIDE && motions.at(i).status == VOX_POINT_OK)
      expected = ref_fit(&reference, &frame, &points[i], &params, motions[i]);
    if (MotionsAgree(expected, motions.at(i)) || (refined && FailsAlike(expected, motions[i])) ||
        (params.method == VOX_TRACK_CPCORR && expected.status == VOX_POINT_OK &&
         RoundsTheOtherWay(expected, ref_track(&reference, &frame, &points[i], &unrounded), motions[i],
                           params.round_step)))
      continue;
    differences += "\n  " + DescribeTriple(points[i].position) + " is " + DescribeMotion(motions[i]) +
                   ", not " + DescribeMotion(expected);
  }
  if (differences.empty())
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << vox_track_method_name(params.method) << " with radius "
                                     << DescribeTriple(params.radius.along) << " and search "
                                     << DescribeTriple(params.search.along) << ", from "
                                     << vox_type_name(reference.type) << " to " << vox_type_name(frame.type)
                                     << ":" << differences;
}

testing::AssertionResult Follows(const Deformation &deformation, const Points &points, const Motions &motions,
                                 double tolerance) {
  const Motions truth = MotionsOf(points, deformation);
  for (size_t i = 0; i < points.size(); ++i)
    if (motions.at(i).status != VOX_POINT_OK || !DisplacementsAgree(truth[i], motions[i], tolerance))
      return testing::AssertionFailure()
             << DescribeTriple(points[i].position) << " is " << DescribeMotion(motions[i]) << ", not "
             << DescribeTriple(truth[i].displacement) << " within " << tolerance;
  return testing::AssertionSuccess();
}

testing::AssertionResult FailedAs(vox_point_status status, const vox_motion &motion) {
  if (motion.status == status &&
      std::all_of(motion.displacement, motion.displacement + 3, [](double x) { return std::isnan(x); }))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << DescribeMotion(motion) << ", not " << vox_point_status_name(status);
}

testing::AssertionResult SameBits(const Motions &a, const Motions &b) {
  const auto bytes_of = [](const vox_motion &motion) {
    std::array<unsigned char, sizeof motion> bytes{};
    std::memcpy(bytes.data(), &motion, sizeof motion);
    return bytes;
  };
  for (size_t i = 0; i < a.size(); ++i)
    if (bytes_of(a[i]) != bytes_of(b.at(i)))
      return testing::AssertionFailure()
             << "point " << i << " is " << DescribeMotion(a[i]) << " and " << DescribeMotion(b[i]);
  return testing::AssertionSuccess();
}

Motions TrackingOnTarget::TrackAndCheck(const ImagePair &images, const Points &points,
                                        const vox_track_params &params) const {
  Motions motions = Track(images, points, params);
  EXPECT_TRUE(EqualsReference(images, points, params, motions));
  return motions;
}
