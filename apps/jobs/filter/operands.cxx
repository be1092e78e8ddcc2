#include "operands.h"

#include "io/common/errors.h"
#include "jobs/geometry.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

// The doubt about a stack of pictures is about z.
bool StatesSpacing(const ImageReader &reader, size_t axis) {
  return reader.Header().states_spacing && (axis < 2 || reader.SpacingDoubt().empty());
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
    if (StatesSpacing(operand.reader, index) && StatesSpacing(input, index) && !other.respaced &&
        std::abs(axis.spacing / input_axis.spacing - 1) > 0.01)
      return Text("its spacing is ", Spacing(other), ", but that of ", operand.Title(), " is ", Spacing(own));
    if (own.states_place && other.states_place && own.axes.size() >= 3 && other.axes.size() >= 3 &&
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
    if (parameter.kind != Kind::Image || !arguments.Has(parameter.name))
      continue;
    const fs::path path = arguments.Path(parameter.name);
    ReadOptions options;
    options.keeps_indices = !parameter.mask_of.empty();
    const ImageReader reader =
        Explained(parameter.Label(), [&] { return ImageReader::ImageOrText(path, options); });
    const ImageHeader &header = reader.Header();
    if (header.TimePoints() > 1)
      throw UsageError(Text(parameter.Label(), ": ", Quoted(path), " has ", header.TimePoints(),
                            " time points; give one, which then serves all of the input's"));
    const Operand &operand = operands_.emplace_back(Operand{parameter, path, reader, reader.Read()});
    for (int64_t channel = 0; channel < header.FilteredChannels(); ++channel)
      views_[parameter.name].push_back(operand.image.Volume(channel));
    log.WarnOfEach(reader.Warnings());
    log.Detail(Text(operand.Title(), " is ", Join(header.Sizes(), " x ")));
  }
}

int64_t Operands::ChannelsFor(const ImageHeader &input) const {
  int64_t channels = 1;
  for (const Operand &operand : operands_) {
    const ImageHeader &header = operand.image.Header();
    const int64_t own = header.FilteredChannels();
    if (own != 1 && own != input.FilteredChannels())
      throw UsageError(Text(operand.Title(), " has ", own, " channels, but the image has ",
                            input.FilteredChannels(), "; save it as grey"));
    for (size_t axis = input.axes.size(); axis < 3; ++axis)
      if (header.Size(axis) > 1)
        throw UsageError(Text(operand.Title(), " is ", Join(header.Sizes(), " x "), ", but the image is ",
                              input.axes.size(), "D",
                              operand.reader.FileFormat() == Format::Text
                                  ? "; in a text matrix, each line is a row and a blank line starts a slice"
                                  : ""));
    channels = std::max(channels, own);
  }
  return channels;
}

const vox_view *Operands::View(const std::string &name, int64_t channel) const {
  const auto views = views_.find(name);
  if (views == views_.end())
    return nullptr;
  return &views->second.at(views->second.size() == 1 ? 0 : static_cast<size_t>(channel));
}

std::vector<fs::path> Operands::Paths() const {
  std::vector<fs::path> paths(operands_.size());
  std::transform(operands_.begin(), operands_.end(), paths.begin(),
                 [](const Operand &operand) { return operand.path; });
  return paths;
}

void Operands::CheckMasksFit(const ImageHeader &input) const {
  for (const Operand &mask : operands_) {
    if (mask.parameter.mask_of.empty())
      continue;
    const auto masked = std::find_if(operands_.begin(), operands_.end(), [&](const Operand &other) {
      return other.parameter.name == mask.parameter.mask_of;
    });
    const ImageHeader &own = mask.image.Header(),
                      &image = masked == operands_.end() ? input : masked->image.Header();
    if (const std::string what = GeometryThatDiffers(own, image);
        !what.empty() && own.states_place && image.states_place)
      throw std::runtime_error(Text(mask.Title(), " has another ", what, " than the ", mask.parameter.mask_of,
                                    ", so it would mask the wrong voxels; resample it onto that grid"));
  }
}

std::vector<std::string> Operands::CompareGrids(const ImageReader &input) const {
  std::vector<std::string> warnings;
  for (const Operand &operand : operands_)
    if (const std::string difference = CompareGrid(operand, input); !difference.empty())
      warnings.push_back(difference + "; they are laid voxel on voxel, with no resampling");
  return warnings;
}

} // namespace voxfilt
