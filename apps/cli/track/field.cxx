#include "field.h"

#include "cli/interruptible.h"
#include "failures.h"
#include "io/common/staging.h"
#include "io/writer.h"

#include <iomanip>

namespace voxfilt {
namespace {

// A transform needs a component for each axis of the file, even one of a single slice.
ImageHeader FieldHeader(const ImageHeader &reference, vox_type type) {
  ImageHeader header;
  header.axes = reference.axes;
  header.SetAxisCount(std::min<size_t>(header.axes.size(), 3));
  header.type = type;
  header.channels = static_cast<int64_t>(header.axes.size());
  // Of all that the reference's file says, only its forms are true of the field too.
  header.nifti = reference.nifti;
  header.respaced = reference.respaced;
  header.change = Change::NewQuantity;
  return header;
}

void CheckHoldsVectors(const std::filesystem::path &path) {
  const Extension *extension = FindExtension(path);
  if (extension == nullptr || !Formats{Format::Nifti, Format::Nrrd, Format::MetaImage}.Has(extension->format))
    throw UsageError(Text(
        "--field ", Quoted(path),
        " names no format that holds vectors and their geometry; end it in .nrrd, .mha, .nii or .nii.gz"));
}

} // namespace

FieldFiles::FieldFiles(const Arguments &arguments, const ImageHeader &reference, int64_t frame_count,
                       WriteOptions writing, InputGuard &guard)
    : name_(arguments.Path("field")), writing_(std::move(writing)), guard_(guard),
      header_(FieldHeader(reference, arguments.Chosen<vox_type>("output-type"))) {
  CheckHoldsVectors(name_);
  for (int64_t frame = 1; frame <= (ForEachFrame() ? frame_count : 1); ++frame)
    CheckMayWrite(frame);
  ImageWriter({PathOf(1)}, writing_).Check({header_});
  params_.keep_gaps = arguments.Has("keep-gaps");
  params_.options = UntilInterrupted();
  for (size_t axis = 0; axis < header_.axes.size(); ++axis)
    for (size_t along = 0; along < header_.axes.size(); ++along)
      params_.matrix[along][axis] = header_.axes[axis].direction[along] * header_.axes[axis].spacing;
}

std::filesystem::path FieldFiles::PathOf(int64_t frame) const {
  return ForEachFrame()
             ? std::string(name_).replace(name_.rfind("{}"), 2, Text(std::setfill('0'), std::setw(4), frame))
             : name_;
}

void FieldFiles::CheckMayWrite(int64_t frame) const {
  const OutputName output(PathOf(frame), writing_);
  if (const auto occupants = output.Occupants(); !occupants.empty() && !writing_.replace)
    RefuseToReplace(occupants.front());
  guard_.Check(output);
}

void FieldFiles::Write(vox_context *context, int64_t frame, const std::vector<vox_point> &points,
                       const std::vector<vox_motion> &motions, const Effort &effort) {
  const size_t failed = CountFailed(motions);
  if (failed == motions.size()) {
    if (frames_without_++ == 0)
      first_without_ = frame;
    return;
  }
  failed_points_ += failed;
  const std::filesystem::path path = PathOf(frame);
  // 4D files can hold more frames than were foreseen.
  CheckMayWrite(frame);
  const ImageWriter writer({path}, writing_);
  std::vector<Image> field;
  Explained("cannot make " + Quoted(path), [&] {
    field.emplace_back(header_);
    std::array<vox_view, 3> views{};
    for (int64_t axis = 0; axis < header_.channels; ++axis)
      views[static_cast<size_t>(axis)] = field.front().Volume(axis);
    const vox_view *const components[] = {&views[0], &views[1], &views[2]};
    CheckFinished(vox_track_field(context, points.data(), motions.data(), static_cast<int64_t>(points.size()),
                                  &params_, components, static_cast<int32_t>(header_.channels)),
                  "filling it in");
  });
  writer.Write(field, effort);
}

void FieldFiles::Finish(const Log &log) const {
  if (failed_points_ > 0)
    log.Warn(Text(Quoted(name_), ": ", failed_points_,
                  failed_points_ == 1 ? " failed point is " : " failed points are ",
                  params_.keep_gaps != 0 ? "NaN in the field"
                                         : "filled in from good neighbours; --keep-gaps leaves NaN there"));
  if (frames_without_ > 0)
    throw std::runtime_error(Text(
        "cannot make ", Quoted(PathOf(first_without_)), ": no point was found in frame ", first_without_,
        frames_without_ > 1 ? Text(", nor in ", frames_without_ - 1, " more") : "",
        std::filesystem::exists(PathOf(first_without_)) ? "; the file of that name is from an earlier run"
                                                        : ""));
}

} // namespace voxfilt
