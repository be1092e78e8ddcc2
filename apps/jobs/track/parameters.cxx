#include "parameters.h"

#include "jobs/interruptible.h"
#include "shown.h"

namespace voxfilt {
namespace {

// The library would refuse a 0 too, but could not name the flag.
vox_lengths PositiveLengths(const Arguments &arguments, const std::string &name, const ImageHeader &image) {
  const vox_lengths lengths = arguments.Lengths(name, image.Sizes());
  for (size_t axis = 0; axis < TrackedAxes(image); ++axis)
    if (lengths.along[axis] == 0)
      throw UsageError(Text("--", name, " must be above 0 along every axis"));
  return lengths;
}

} // namespace

const std::vector<Parameter> &TrackParameters() {
  static const std::vector<Parameter> parameters = {
      Parameter{"out", Kind::Table, "The table of displacements; - is standard output"}.Output().Required(),
      Parameter{"grid", Kind::WholeLengths,
                "Track a grid of points this far apart: 10, 10,10,4 (x, y, z) or 1.5mm"}
          .Required()
          .Suggests("10")
          .Excludes("points"),
      {"points", Kind::Table,
       "Track these points: x,y[,z] counted from 0, and perhaps dx,dy[,dz] as guesses; or markups as .fcsv"},
      {"mask", Kind::Image,
       "The specimen in REFERENCE: only voxels above 0 count, for the grid, subsets, strains and fields"},
      {"radius", Kind::WholeLengths,
       "A subset is 2 radius + 1 voxels wide; 15 in 2D, 10 in 3D and 5 for cpcorr by default"},
      Parameter{"search", Kind::WholeLengths,
                "Look only this far either side of the guess. By default refined finds any motion; "
                "otherwise it is 15 in 2D and 5 in 3D"}
          .NotWith("method", "cpcorr"),
      {"method", Kind::Choice, "A subset that deforms, a quadratic fit to the peak, or MATLAB's rules",
       "refined", NamedByCore(vox_track_method_name, VOX_TRACK_REFINED, VOX_TRACK_CPCORR)},
      Parameter{
          "order", Kind::Choice, "The subset is affine, or in 2D may also bend", "1", {{"1", 1}, {"2", 2}}}
          .Needs("method", "refined"),
      Parameter{"round", Kind::PositiveNumber, "cpcorr rounds to this step, from 0.001 to 1", "0.1"}.Needs(
          "method", "cpcorr"),
      {"min-score", Kind::Number, "A match under this score is weak; 0.7, or 0.5 for cpcorr, by default"},
      Parameter{"passes", Kind::Count,
                "Search in this many passes, each of which doubles the reach. By default refined needs none, "
                "and the others take 1"}
          .AtMost(VOX_MAX_PASSES),
      {"reference", Kind::Choice,
       "What each frame is compared with; displacements always count from REFERENCE", "fixed",
       NamedByCore(vox_track_reference_name, VOX_REFERENCE_FIXED, VOX_REFERENCE_PREVIOUS)},
      {"units",
       Kind::Choice,
       "Give results in voxels along the image's axes, or in mm in physical space, which needs a calibration",
       "voxels",
       {{"voxels", VOX_UNITS_VOXELS}, {"mm", VOX_UNITS_MM}}},
      Parameter{"details", Kind::Flag,
                "Add each point's displacement gradient and standard error to the table"}
          .Needs("method", "refined"),
      {"strain", Kind::Flag, "Add each point's strain to the table"},
      Parameter{"strain-form", Kind::Choice, "The measure of strain", "biot",
                NamedByCore(vox_strain_form_name, VOX_STRAIN_BIOT, VOX_STRAIN_INFINITESIMAL)}
          .Needs("strain")
          .Needs("strain-field")
          .Needs("show"),
      Parameter{"strain-neighbours", Kind::Count,
                "How many points each strain is fitted to; 21 in 2D and 27 in 3D by default"}
          .AtMost(1000)
          .Needs("strain")
          .Needs("strain-field")
          .Needs("show"),
      Parameter{"field", Kind::Image,
                "The last frame's displacement field, in physical units, as .nrrd, .mha, .nii or .vtk; with "
                "{} in the name, every frame's"}
          .Output(),
      Parameter{"strain-field", Kind::Image,
                "Strain images, NaN where nothing was measured; named as for --field, or as .tif"}
          .Output(),
      Parameter{"keep-gaps", Kind::Flag,
                "Leave the field NaN around failed points, in place of filling it in"}
          .Needs("field"),
      Parameter{"output-type", Kind::Choice,
                "The pixel type of the field (float64 by default) and of strain images (float32)", "",
                NamedByCore(vox_type_name, VOX_FLOAT32, VOX_FLOAT64)}
          .Needs("field")
          .Needs("strain-field"),
      Parameter{"preview", Kind::Picture,
                "A picture of the last frame's displacements, as arrows over REFERENCE"}
          .Output(),
      Parameter{"show", Kind::Choice, "Colour the preview by this, with a scale, in place of arrows", "",
                ShownChoices()}
          .Needs("preview")};
  return parameters;
}

vox_track_params ResolveTrackParams(const Arguments &arguments, const ImageHeader &reference,
                                    const vox_view *mask) {
  auto params = VOX_INIT(vox_track_params);
  params.method = arguments.Chosen<vox_track_method>("method");
  params.reference = arguments.Chosen<vox_track_reference>("reference");
  params.order = arguments.Chosen<int32_t>("order");
  params.mask = mask;
  if (arguments.Has("passes"))
    params.passes = static_cast<int32_t>(arguments.Number("passes"));
  if (arguments.Has("radius"))
    params.radius = PositiveLengths(arguments, "radius", reference);
  if (arguments.Has("search"))
    params.search = PositiveLengths(arguments, "search", reference);
  if (params.method == VOX_TRACK_CPCORR)
    params.round_step = arguments.Number("round");
  if (arguments.Has("min-score")) {
    params.min_score = arguments.Number("min-score");
    params.given = VOX_GIVEN_MIN_SCORE;
  }
  const vox_view image = reference.VolumeLayout();
  auto resolved = VOX_INIT(vox_track_params);
  Check(vox_track_resolve(&image, &params, &resolved));
  return resolved;
}

bool WantsStrain(const Arguments &arguments) {
  return arguments.Has("strain") || arguments.Has("strain-field") ||
         (arguments.Has("show") && IsStrain(arguments.Chosen<Shown>("show")));
}

std::vector<vox_point> GridPoints(const Arguments &arguments, const ImageHeader &reference,
                                  const vox_track_params &params) {
  const vox_view image = reference.VolumeLayout();
  const vox_lengths step = PositiveLengths(arguments, "grid", reference);
  int64_t count = 0;
  Check(vox_track_grid(&image, &params, &step, nullptr, &count));
  std::vector<vox_point> points(static_cast<size_t>(count));
  Check(vox_track_grid(&image, &params, &step, points.data(), &count));
  return points;
}

vox_strain_params StrainParams(const Arguments &arguments, const ImageHeader &reference,
                               const vox_view *mask) {
  auto params = VOX_INIT(vox_strain_params);
  params.form = arguments.Chosen<vox_strain_form>("strain-form");
  params.physical_axes = WantsMillimetres(arguments);
  if (arguments.Has("strain-neighbours"))
    params.neighbours = static_cast<int32_t>(arguments.Number("strain-neighbours"));
  for (size_t axis = 0; axis < std::min<size_t>(reference.axes.size(), 3); ++axis)
    for (size_t along = 0; along < std::min<size_t>(reference.axes.size(), 3); ++along)
      params.direction[along][axis] = reference.axes[axis].direction[along];
  // With no points, this only checks the parameters.
  const vox_view image = reference.VolumeLayout();
  Check(vox_track_strain(nullptr, &image, nullptr, nullptr, 0, &params, nullptr));
  params.mask = mask;
  params.options = UntilInterrupted();
  return params;
}

} // namespace voxfilt
