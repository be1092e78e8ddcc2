#include "tiff_origin.h"

#include "io/common/letters.h"
#include "io/common/pictures.h"
#include "io/common/units.h"

#include <cmath>

namespace voxfilt {

TiffCalibration TiffCalibration::OfTags(TIFF *tiff) {
  TiffCalibration calibration;
  TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &calibration.resolution_unit);
  const auto x = Field<float>(tiff, TIFFTAG_XRESOLUTION), y = Field<float>(tiff, TIFFTAG_YRESOLUTION);
  if (std::isnormal(x) && x > 0)
    calibration.resolution = {x, std::isnormal(y) && y > 0 ? y : x};
  return calibration;
}

TiffCalibration TiffCalibration::ToWrite(const ImageHeader &header, bool only_tags) {
  TiffCalibration calibration;
  if (header.tiff)
    calibration = header.tiff->calibration;
  else if (header.axes.size() > 3 && (header.states_spacing || header.axes[3].spacing != 1))
    calibration.frame_interval = header.axes[3].spacing;
  if (!header.states_spacing && !header.tiff && header.dpi[0] > 0) {
    calibration.resolution = header.dpi;
    calibration.resolution_unit = RESUNIT_INCH;
  }
  if (!header.states_spacing || (header.tiff && !header.respaced && (!only_tags || calibration.unit.empty())))
    return calibration;
  // A tag's fraction cannot count the pixels in a centimetre of an electron micrograph.
  const bool tiny = std::min(header.axes[0].spacing, header.axes[1].spacing) < 1e-7;
  const double unit = tiny ? 1e-6 : 10;
  const bool knows_z =
      header.axes.size() > 2 && (!header.tiff || header.respaced || calibration.slice_spacing != 0);
  calibration.resolution = {unit / header.axes[0].spacing, unit / header.axes[1].spacing};
  calibration.resolution_unit = tiny ? RESUNIT_NONE : RESUNIT_CENTIMETER;
  calibration.unit = tiny ? "nm" : header.axes.size() > 2 ? "cm" : "";
  calibration.slice_spacing = knows_z ? Tidied(header.axes[2].spacing / unit) : 0;
  return calibration;
}

double TiffCalibration::UnitMillimetres() const {
  if (!unit.empty())
    return MillimetresIn(FromJavaEscapes(unit));
  return resolution_unit == RESUNIT_INCH ? 25.4 : resolution_unit == RESUNIT_CENTIMETER ? 10 : 0;
}

// A stack that was taken from the top down has a negative spacing.
double TiffCalibration::SliceMillimetres() const {
  return ShortestDecimal(static_cast<float>(std::abs(slice_spacing) * UnitMillimetres()));
}

double TiffCalibration::FrameSeconds() const {
  return std::abs(frame_interval) * (time_unit.empty() ? 1 : SecondsIn(FromJavaEscapes(time_unit)));
}

std::string TiffCalibration::ApplyTo(ImageHeader &header) const {
  if (header.axes.size() > 3 && FrameSeconds() > 0)
    header.axes[3].spacing = FrameSeconds();
  const double length = UnitMillimetres();
  if (length == 0 && !unit.empty() && !Starts(unit, "pixel"))
    return "its unit, " + FromJavaEscapes(unit) + ", is no known length, so a voxel counts as 1 mm";
  if (length == 0 || resolution[0] == 0)
    return "it states no pixel size, so a voxel counts as 1 mm";
  for (size_t axis = 0; axis < 2; ++axis)
    header.axes[axis].spacing = ShortestDecimal(static_cast<float>(length / resolution[axis]));
  // ImageJ leaves out a spacing of 1.
  if (header.axes.size() > 2 && (slice_spacing != 0 || !unit.empty()))
    header.axes[2].spacing = slice_spacing != 0 ? SliceMillimetres() : length;
  const std::array<double, 2> dpi = {resolution[0] * 25.4 / length, resolution[1] * 25.4 / length};
  header.states_spacing = resolution_unit == RESUNIT_NONE || !IsScreenDpi(dpi[0]);
  if (!header.states_spacing || (resolution_unit == RESUNIT_INCH && length == 25.4))
    header.dpi = dpi;
  header.spaced_by_dpi = resolution_unit == RESUNIT_INCH && unit.empty();
  if (!header.states_spacing)
    return Text(std::round(dpi[0]), " dpi is a screen default and no calibration");
  if (header.Size(2) == 1 || slice_spacing != 0)
    return "";
  return Text("it states no slice spacing, so a slice counts as ", header.axes[2].spacing, " mm");
}

// ImageJ opens no other pixels with several samples.
bool HasChannelPages(const ImageHeader &header) {
  const bool rgb = header.FilteredChannels() == 3 &&
                   (header.type == VOX_UINT8 || header.type == VOX_UINT16) &&
                   !(header.tiff && header.tiff->channel_pages);
  return header.channels > 1 && !rgb;
}

const std::vector<std::string> &TiffChannelNames(const ImageHeader &header) {
  return header.tiff ? header.tiff->channel_names : header.component_names;
}

std::string FromJavaEscapes(const std::string &text) {
  std::string plain;
  for (size_t index = 0; index < text.size(); ++index) {
    const std::string digits = text.compare(index, 2, "\\u") == 0 ? text.substr(index + 2, 4) : "";
    if (digits.size() < 4 || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
      plain += text[index];
      continue;
    }
    const unsigned long code = std::stoul(digits, nullptr, 16);
    plain += Recode({static_cast<char>(code >> 8), static_cast<char>(code & 0xFF)}, "UTF-16BE", "UTF-8")
                 .value_or("?");
    index += 5;
  }
  return plain;
}

} // namespace voxfilt
