#include "info.h"

#include "common/core.h"
#include "io/reader.h"

#include <iomanip>

namespace voxfilt {
namespace {

void PrintLine(const std::string &label, const std::string &text) {
  std::cout << std::left << std::setw(13) << (label.empty() ? "" : label + ":") << text << '\n';
}

std::string Numbers(const std::vector<double> &numbers) {
  std::vector<std::string> texts;
  texts.reserve(numbers.size());
  // Adding 0 turns -0 into 0.
  for (const double number : numbers)
    texts.push_back(Text(std::setprecision(7), number + 0.0));
  return Join(texts, ", ");
}

void PrintHeader(const ImageHeader &header, const std::string &spacing_doubt) {
  std::vector<double> spacing, origin;
  std::vector<std::string> directions;
  for (const Axis &axis : header.axes) {
    spacing.push_back(axis.spacing);
    origin.push_back(axis.origin);
    directions.push_back("(" + Numbers(axis.direction) + ")");
  }
  PrintLine("size", Join(header.Sizes(), " x "));
  PrintLine("type", vox_type_name(header.type));
  if (header.channels > 1)
    PrintLine("channels",
              Text(header.channels, header.colour  ? (header.alpha ? " (colour and alpha)" : " (colour)")
                                    : header.alpha ? " (grey and alpha)"
                                                   : ""));
  if (header.axes.size() > 3)
    PrintLine("time points", Text(header.TimePoints()));
  PrintLine("spacing", Numbers(spacing) + (spacing_doubt.empty() ? "" : " (" + spacing_doubt + ")"));
  PrintLine("origin", Numbers(origin));
  PrintLine("direction", Join(directions, " "));
  if (!header.irregularity.empty())
    PrintLine("irregular", header.irregularity + "; the spacing along z is an average");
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
  ReadOptions survey = options;
  survey.survey = true;
  const ImageReader reader(input, survey);
  PrintLine("format", FormatName(reader.FileFormat()));
  // A DICOM folder with several series has facts, but no header.
  if (!reader.Header().axes.empty())
    PrintHeader(reader.Header(), reader.SpacingDoubt());
  for (const auto &[label, text] : reader.Facts())
    PrintLine(label, text);
  log.WarnOfEach(reader.Warnings());
}

} // namespace voxfilt
