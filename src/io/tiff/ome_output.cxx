#include "ome_output.h"

#include "io/common/errors.h"
#include "io/common/letters.h"
#include "io/common/stored_voxels.h"

#include <algorithm>

namespace voxfilt {
namespace {

XmlElement NewOme(const ImageHeader &header) {
  const std::string schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
  XmlElement image{"Image", {{"ID", "Image:0"}}};
  if (header.tiff && !header.tiff->description.empty())
    image.children.push_back({"Description", {}, header.tiff->description});
  image.children.push_back({"Pixels", {{"ID", "Pixels:0"}}});
  return {"OME",
          {{"xmlns", schema},
           {"xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance"},
           {"xsi:schemaLocation", schema + " " + schema + "/ome.xsd"}},
          "",
          {image}};
}

template <typename Test>
void RemoveChildren(XmlElement &parent, Test test) {
  parent.children.erase(std::remove_if(parent.children.begin(), parent.children.end(), test),
                        parent.children.end());
}

XmlElement &ChildToChange(XmlElement &parent, const std::string &name) {
  return *std::find_if(parent.children.begin(), parent.children.end(),
                       [&](const XmlElement &child) { return child.Is(name); });
}

// With no unit they are in micrometres and seconds.
void SetOmeSizes(const ImageHeader &header, XmlElement &pixels) {
  const TiffCalibration calibration = TiffCalibration::ToWrite(header, true);
  for (size_t axis = 0; axis < 3 && header.states_spacing; ++axis) {
    const std::string key = Text("PhysicalSize", "XYZ"[axis]);
    const bool known = axis < 2 || (header.axes.size() > 2 && calibration.slice_spacing != 0);
    pixels.SetAttribute(key, known ? ExactNumbers({Tidied(header.axes[axis].spacing * 1e3)}, "") : "");
    pixels.SetAttribute(key + "Unit", "");
  }
  if (calibration.FrameSeconds() > 0 && pixels.Attribute("TimeIncrement").empty())
    pixels.SetAttribute("TimeIncrement", ExactNumbers({Tidied(calibration.FrameSeconds())}, ""));
}

// A channel of RGB samples becomes three where they now get a page each.
std::vector<XmlElement> OmeChannels(const ImageHeader &header, const XmlElement &pixels,
                                    const std::string &prefix) {
  const auto count = static_cast<size_t>(HasChannelPages(header) ? header.channels : 1);
  std::vector<XmlElement> given, channels;
  std::copy_if(pixels.children.begin(), pixels.children.end(), std::back_inserter(given),
               [](const XmlElement &child) { return child.Is("Channel"); });
  for (size_t index = 0; index < count; ++index) {
    XmlElement &channel = channels.emplace_back(given.empty() ? XmlElement{prefix + "Channel"}
                                                              : given[index * given.size() / count]);
    if (given.size() != count)
      channel.SetAttribute("ID", Text("Channel:0:", index));
    channel.SetAttribute("SamplesPerPixel", Text(static_cast<size_t>(header.channels) / count));
    if (given.empty() && TiffChannelNames(header).size() == count)
      channel.SetAttribute("Name", TiffChannelNames(header)[index]);
  }
  return channels;
}

void SetOmePlanes(const ImageHeader &header, XmlElement &pixels) {
  const std::string prefix = pixels.name.substr(0, pixels.name.find(':') + 1);
  std::vector<XmlElement> children = OmeChannels(header, pixels, prefix);
  const auto pages = static_cast<int64_t>(children.size()) * header.Size(2) * header.Size(3);
  children.push_back({prefix + "TiffData", {{"IFD", "0"}, {"PlaneCount", Text(pages)}}});
  // Each tells when and where a plane was taken. A slice of a series in time is counted along z here.
  const bool one_frame = header.Size(3) < static_cast<int64_t>(NumberIn(pixels.Attribute("SizeT")));
  for (XmlElement plane : pixels.children) {
    const char *const moved = one_frame ? "TheT" : "TheZ";
    const int64_t index = static_cast<int64_t>(NumberIn(plane.Attribute(moved))) - header.first_voxel[2];
    plane.SetAttribute(moved, Text(index));
    RemoveChildren(plane, [](const XmlElement &child) { return child.Is("HashSHA1"); });
    if (plane.Is("Plane") && index >= 0 && index < header.Size(2))
      children.push_back(std::move(plane));
  }
  pixels.children = std::move(children);
}

} // namespace

std::string OmeDescription(const ImageHeader &header) {
  const bool kept = header.tiff && header.tiff->ome;
  XmlElement root = kept ? *header.tiff->ome : NewOme(header);
  root.SetAttribute("UUID", "");
  root.SetAttribute("Creator", Text("Voxfilt ", vox_version()));
  XmlElement &image = ChildToChange(root, "Image");
  XmlElement &pixels = ChildToChange(image, "Pixels");
  SetOmePlanes(header, pixels);
  pixels.SetAttribute("DimensionOrder", "XYCZT");
  pixels.SetAttribute("Type", header.type == VOX_FLOAT32   ? "float"
                              : header.type == VOX_FLOAT64 ? "double"
                                                           : vox_type_name(header.type));
  pixels.SetAttribute("SizeC", Text(header.channels));
  for (size_t axis = 0; axis < 4; ++axis)
    pixels.SetAttribute(Text("Size", "XYZT"[axis]), Text(header.Size(axis)));
  pixels.SetAttribute("BigEndian", NativeOrder() == ByteOrder::Big ? "true" : "false");
  pixels.SetAttribute("Interleaved", header.channels > 1 && !HasChannelPages(header) ? "true" : "");
  if (header.change != Change::Picked ||
      NumberIn(pixels.Attribute("SignificantBits")) > 8 * static_cast<double>(vox_type_size(header.type)))
    pixels.SetAttribute("SignificantBits", "");
  if (!kept || header.respaced)
    SetOmeSizes(header, pixels);
  if (!header.StillTrue(Lasts::WhileGridStays)) {
    RemoveChildren(image, [](const XmlElement &child) { return child.Is("ROIRef"); });
    RemoveChildren(root, [](const XmlElement &child) { return child.Is("ROI"); });
  }
  return R"(<?xml version="1.0" encoding="UTF-8"?>)" + root.Written();
}

} // namespace voxfilt
