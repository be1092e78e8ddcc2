// What a TIFF says in its own words, which a TIFF output repeats.
#ifndef VOXFILT_IO_TIFF_ORIGIN_H
#define VOXFILT_IO_TIFF_ORIGIN_H

#include "handle.h"
#include "io/common/image.h"
#include "io/common/xml.h"

namespace voxfilt {

struct TiffCalibration {
  // Pixels per unit along x and y; 0 if it states none.
  std::array<double, 2> resolution{};
  uint16_t resolution_unit = RESUNIT_NONE;
  // ImageJ's name for the unit, which overrides that. The rest is 0 if it is not stated.
  std::string unit{};
  double slice_spacing = 0, frame_interval = 0;
  // Seconds if it is empty.
  std::string time_unit{};

  static TiffCalibration OfTags(TIFF *tiff);
  // An image's own, or else its spacing in centimetres, which both the tags and ImageJ have.
  static TiffCalibration ToWrite(const ImageHeader &header, bool only_tags);

  // Each is 0 if it is not known.
  double UnitMillimetres() const;
  double SliceMillimetres() const;
  double FrameSeconds() const;
  // Returns why the spacing may not be true millimetres, or "".
  std::string ApplyTo(ImageHeader &header) const;
};

struct TiffOrigin {
  TiffCalibration calibration;
  // Whether channels came as pages.
  bool channel_pages = false;
  int64_t slices = 1;
  // How it asks to be turned or mirrored for display.
  uint16_t orientation = ORIENTATION_TOPLEFT;
  // One for each page, with the channels running fastest, and one for each channel. Either may be empty.
  std::vector<std::string> labels, channel_names;
  // Text that tells no layout, in UTF-8.
  std::string description;
  // The other lines of ImageJ's description, and its other entries by their kinds.
  std::vector<KeyValue> imagej_lines, imagej_entries;
  // Without the file's other images.
  std::optional<XmlElement> ome;
  // Of the first page.
  std::vector<TiffTag> tags;
};

// The extras that either kind of TIFF holds.
inline const Formats any_tiff{Format::Tiff, Format::OmeTiff};

// Whether an output gets a page for each channel, in place of RGB or RGBA pixels.
bool HasChannelPages(const ImageHeader &header);
// May be empty.
const std::vector<std::string> &TiffChannelNames(const ImageHeader &header);
// ImageJ writes letters outside ASCII as Java does.
std::string FromJavaEscapes(const std::string &text);

} // namespace voxfilt

#endif
