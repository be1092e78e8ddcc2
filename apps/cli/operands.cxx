#include "operands.h"

#include "io/common/errors.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

int64_t VoxelCount(const ImageHeader &header) { return header.Size(0) * header.Size(1) * header.Size(2); }

// Those whose windows lie inside the image, which an output of any shape has.
int64_t InnerVoxelCount(const ImageHeader &header, const int64_t (&radius)[3]) {
  int64_t count = 1;
  for (size_t axis = 0; axis < 3; ++axis)
    count *= std::max<int64_t>(header.Size(axis) - 2 * radius[axis], 0);
  return count;
}

// 0 if no image is there.
int64_t VoxelsInFile(const fs::path &path) {
  try {
    return VoxelCount(ImageReader(path).Header());
  } catch (const std::runtime_error &) {
    return 0;
  }
}

bool ShareAFile(const fs::path &one, const fs::path &other) {
  std::error_code absent;
  for (const fs::path &file : {one, DataFileOf(one)})
    for (const fs::path &other_file : {other, DataFileOf(other)})
      if (fs::equivalent(file, other_file, absent))
        return true;
  return false;
}

// The other formats give 1 for a spacing that they do not state.
bool StatesSpacing(const ImageReader &reader, size_t axis) {
  const ImageHeader &header = reader.Header();
  // The doubt about a stack of pictures is about z.
  const bool trusted = reader.SpacingDoubt().empty() || header.Size(2) > 1;
  return HoldsGeometry(reader) || (trusted && header.axes[axis].spacing != 1);
}

std::string Spacing(const ImageHeader &header) {
  std::vector<double> spacing;
  for (size_t axis = 0; axis < std::min<size_t>(header.axes.size(), 3); ++axis)
    spacing.push_back(header.axes[axis].spacing);
  return Join(spacing, " x ");
}

std::string CompareGrid(const Operand &operand, const ImageReader &input) {
  const ImageHeader &own = operand.image.Header(), &other = input.Header();
  const size_t axes = std::min({own.axes.size(), other.axes.size(), size_t{3}});
  for (size_t index = 0; index < axes; ++index) {
    const Axis &axis = own.axes[index], &input_axis = other.axes[index];
    if (axis.size == 1)
      continue;
    if (StatesSpacing(operand.reader, index) && StatesSpacing(input, index) &&
        std::abs(axis.spacing / input_axis.spacing - 1) > 0.01)
      return Text("its spacing is ", Spacing(other), ", but that of ", operand.Title(), " is ", Spacing(own));
    if (HoldsGeometry(operand.reader) && HoldsGeometry(input) && own.axes.size() >= 3 &&
        other.axes.size() >= 3 &&
        std::inner_product(axis.direction.begin(), axis.direction.begin() + 3, input_axis.direction.begin(),
                           0.0) < 0.5)
      return Text("its ", "xyz"[index], " axis points another way than that of ", operand.Title());
  }
  return "";
}

} // namespace

bool HoldsGeometry(const ImageReader &reader) {
  const Format format = reader.FileFormat();
  return format == Format::Nifti || format == Format::Nrrd || format == Format::MetaImage ||
         format == Format::Dicom;
}

std::string Operand::Title() const {
  std::string name = parameter.name;
  std::replace(name.begin(), name.end(), '-', ' ');
  return "the " + name + " " + Quoted(path);
}

Operands::Operands(const std::vector<Parameter> &parameters, const Arguments &arguments, const Log &log) {
  for (const Parameter &parameter : parameters) {
    if (parameter.positional && arguments.Has(parameter.excludes))
      replaced_ = &parameter;
    if (parameter.kind != Kind::Image || !arguments.Has(parameter.name))
      continue;
    const fs::path path = arguments.Path(parameter.name);
    const ImageReader reader = Explained(parameter.Label(), [&] { return ImageReader::ImageOrText(path); });
    const ImageHeader &header = reader.Header();
    if (header.TimePoints() > 1)
      throw UsageError(Text(parameter.Label(), ": ", Quoted(path), " has ", header.TimePoints(),
                            " time points; give one, which then serves all of the input's"));
    const Operand &operand = operands_.emplace_back(Operand{parameter, path, reader, reader.Read()});
    for (int64_t channel = 0; channel < header.channels; ++channel)
      views_[parameter.name].push_back(operand.image.Volume(channel));
    log.WarnOfEach(reader.Warnings());
    log.Detail(Text(operand.Title(), " is ", Join(header.Sizes(), " x ")));
  }
}

int64_t Operands::ChannelsFor(const ImageHeader &input) const {
  int64_t channels = 1;
  for (const Operand &operand : operands_) {
    const ImageHeader &header = operand.image.Header();
    if (header.channels != 1 && header.channels != input.channels)
      throw UsageError(Text(operand.Title(), " has ", header.channels, " channels, but the image has ",
                            input.channels, "; save it as grey"));
    for (size_t axis = input.axes.size(); axis < 3; ++axis)
      if (header.Size(axis) > 1)
        throw UsageError(Text(operand.Title(), " is ", Join(header.Sizes(), " x "), ", but the image is ",
                              input.axes.size(), "D",
                              operand.reader.FileFormat() == Format::Text
                                  ? "; in a text matrix, each line is a row and a blank line starts a slice"
                                  : ""));
    channels = std::max(channels, header.channels);
  }
  return channels;
}

const vox_view *Operands::View(const std::string &name, int64_t channel) const {
  const auto views = views_.find(name);
  if (views == views_.end())
    return nullptr;
  return &views->second.at(views->second.size() == 1 ? 0 : static_cast<size_t>(channel));
}

void Operands::CheckNoneIsReplaced(const fs::path &output) const {
  for (const Operand &operand : operands_)
    if (ShareAFile(output, operand.path))
      throw UsageError(
          Text("the output ", Quoted(output), " would replace ", operand.Title(), "; write it elsewhere"));
}

void Operands::CheckNotMistakenForOutput(const ImageHeader &input, const int64_t (&radius)[3],
                                         const fs::path &output) const {
  // In "convolve in.nii psf.nii --taps 1,2,1" the kernel is OUT. An old output would be larger.
  if (const int64_t voxels = replaced_ != nullptr ? VoxelsInFile(output) : 0;
      voxels > 0 && 2 * voxels <= InnerVoxelCount(input, radius))
    throw UsageError(Text("OUT, ", Quoted(output), ", is a small image that looks like ", replaced_->Label(),
                          "; give either ", replaced_->Label(), " or --", replaced_->excludes,
                          ", or delete it if it is an old output"));
  // In "ncc frame*.tif template.tif" with two frames, the second is TEMPLATE, and the template is OUT.
  const auto operand = std::find_if(operands_.begin(), operands_.end(), [&](const Operand &candidate) {
    return candidate.parameter.positional && candidate.reader.FileFormat() != Format::Text &&
           candidate.image.Header().Sizes() == input.Sizes();
  });
  if (operand == operands_.end())
    return;
  // Two images of one size give no such result, in any shape.
  if (const int64_t voxels = VoxelsInFile(output); voxels > 1 && voxels < VoxelCount(input))
    throw UsageError(Text(operand->Title(), " has the input's size, and OUT, ", Quoted(output),
                          ", is a smaller image that looks like ", operand->parameter.Label(),
                          " itself; add --out-dir DIR, or delete it if it is an old output"));
}

std::vector<std::string> Operands::CompareGrids(const ImageReader &input) const {
  std::vector<std::string> warnings;
  for (const Operand &operand : operands_)
    if (const std::string difference = CompareGrid(operand, input); !difference.empty())
      warnings.push_back(difference + "; they are laid voxel on voxel, with no resampling");
  return warnings;
}

} // namespace voxfilt
