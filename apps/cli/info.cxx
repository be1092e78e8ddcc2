#include "info.h"

#include "common/core.h"
#include "io/reader.h"

#include <iomanip>

namespace voxfilt {
namespace {

void PrintLine(const std::string &label, const std::string &text) {
  std::cout << std::left << std::setw(13) << label + ":" << text << '\n';
}

std::string Numbers(const std::vector<double> &numbers) {
  std::vector<std::string> texts;
  texts.reserve(numbers.size());
  // Adding 0 turns -0 into 0.
  for (const double number : numbers)
    texts.push_back(Text(std::setprecision(7), number + 0.0));
  return Join(texts, ", ");
}

} // namespace

void PrintDevices() {
  PrintLine("version", vox_version());
  PrintLine("cpu", DescribeCpu(nullptr));
  int32_t count = 0;
  if (vox_device_count(&count) != VOX_OK)
    PrintLine("gpu", Text("none: ", vox_last_error()));
  for (int32_t device = 0; device < count; ++device)
    PrintLine(Text("gpu ", device), DescribeGpu(device));
}

void PrintImageInfo(const std::filesystem::path &input, const ReadOptions &options, const Log &log) {
  const ImageReader reader(input, options);
  const ImageHeader &header = reader.Header();
  std::vector<double> spacing, origin;
  std::vector<std::string> directions;
  for (const Axis &axis : header.axes) {
    spacing.push_back(axis.spacing);
    origin.push_back(axis.origin);
    directions.push_back("(" + Numbers(axis.direction) + ")");
  }
  PrintLine("format", FormatName(reader.FileFormat()));
  PrintLine("size", Join(header.Sizes(), " x "));
  PrintLine("type", vox_type_name(header.type));
  if (header.channels > 1)
    PrintLine("channels", Text(header.channels, header.colour ? " (colour)" : ""));
  if (header.axes.size() > 3)
    PrintLine("time points", Text(header.VolumeCount() / header.channels));
  PrintLine("spacing",
            Numbers(spacing) + (reader.SpacingDoubt().empty() ? "" : " (" + reader.SpacingDoubt() + ")"));
  PrintLine("origin", Numbers(origin));
  PrintLine("direction", Join(directions, " "));
  for (const auto &[label, text] : reader.Facts())
    PrintLine(label, text);
  log.WarnOfEach(reader.Warnings());
}

} // namespace voxfilt
