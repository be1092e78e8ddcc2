// OME-TIFF's XML lists the file's images, and which page holds each of their planes.
#include "layout.h"

#include "io/common/errors.h"
#include "io/common/letters.h"
#include "io/common/units.h"

#include <algorithm>
#include <map>
#include <set>

namespace voxfilt {
namespace {

// A plane's time, slice and channel, which sorts as a layout's planes do.
using OmePlace = std::array<int64_t, 3>;

struct OmePlanes {
  std::map<OmePlace, Plane> here;
  bool spans_files = false;
  OmePlace sizes{};
};

class OmeDocument {
public:
  OmeDocument(const TiffPages &file, const std::string &text)
      : file_(file), root_(Explained("its OME-XML is damaged", [&] {
          return XmlElement::Parse(AsUtf8(text.substr(text.find('<'))));
        })) {
    for (const XmlElement &image : root_.children)
      if (const XmlElement *const pixels = image.Child("Pixels"))
        for (const XmlElement &data : pixels->children)
          if (const XmlElement *const id = data.Child("UUID"))
            files_.insert(id->text);
  }

  const XmlElement &Root() const { return root_; }

  OmePlanes PlanesOf(const XmlElement &pixels) const {
    OmePlanes planes;
    const XmlElement *const channel = pixels.Child("Channel");
    const std::string stated = channel != nullptr ? channel->Attribute("SamplesPerPixel") : "";
    const int64_t samples = stated.empty() ? file_.pages.front().samples : CountOrOne(stated);
    planes.sizes = {CountOrOne(pixels.Attribute("SizeT")), CountOrOne(pixels.Attribute("SizeZ")),
                    std::max<int64_t>(CountOrOne(pixels.Attribute("SizeC")) / samples, 1)};
    const std::string order = pixels.Attribute("DimensionOrder"), usual = "XYCZT";
    if (order.size() != usual.size() || !Starts(order, "XY") ||
        !std::is_permutation(usual.begin(), usual.end(), order.begin()))
      throw std::runtime_error("its OME-XML is damaged: it gives no order of its axes");
    if (pixels.Child("TiffData") == nullptr)
      AddRun({"TiffData"}, order, planes);
    for (const XmlElement &data : pixels.children)
      if (data.Is("TiffData") && LiesHere(data))
        AddRun(data, order, planes);
      else if (data.Is("TiffData"))
        planes.spans_files = true;
    return planes;
  }

private:
  // A file that is the only one named may have been renamed.
  bool LiesHere(const XmlElement &data) const {
    const XmlElement *const id = data.Child("UUID");
    if (id == nullptr || files_.size() == 1)
      return true;
    return root_.Attribute("UUID").empty() ? id->Attribute("FileName") == file_.path.filename().string()
                                           : Strip(id->text, " \t\r\n") == root_.Attribute("UUID");
  }

  // It counts on from its first plane in the image's order of axes, page by page.
  void AddRun(const XmlElement &data, const std::string &order, OmePlanes &planes) const {
    const auto index = [&](const char *key) {
      return static_cast<int64_t>(std::clamp(NumberIn(data.Attribute(key)), 0.0, 1e15));
    };
    const auto pages = static_cast<int64_t>(file_.pages.size());
    const int64_t count = !data.Attribute("PlaneCount").empty()  ? index("PlaneCount")
                          : !data.Attribute("NumPlanes").empty() ? index("NumPlanes")
                          : data.Attribute("IFD").empty()        ? pages
                                                                 : 1;
    OmePlace place = {index("FirstT"), index("FirstZ"), index("FirstC")};
    bool inside = place[0] < planes.sizes[0] && place[1] < planes.sizes[1] && place[2] < planes.sizes[2];
    for (int64_t page = index("IFD"); inside && page < std::min(index("IFD") + count, pages); ++page) {
      planes.here[place] = {static_cast<size_t>(page)};
      inside = false;
      for (size_t letter = 2; letter < order.size() && !inside; ++letter) {
        const size_t axis = std::string_view("TZC").find(order[letter]);
        inside = ++place[axis] < planes.sizes[axis];
        place[axis] %= planes.sizes[axis];
      }
    }
  }

  const TiffPages &file_;
  XmlElement root_;
  std::set<std::string> files_;
};

void ReadOmeCalibration(const XmlElement &pixels, TiffCalibration &calibration) {
  const auto microns = [&](const std::string &key) {
    const std::string unit = pixels.Attribute(key + "Unit");
    return Tidied(NumberIn(pixels.Attribute(key)) * (unit.empty() ? 1 : MillimetresIn(unit) * 1e3));
  };
  const double x = std::abs(microns("PhysicalSizeX")), y = std::abs(microns("PhysicalSizeY"));
  if (x > 0)
    calibration = {{1 / x, 1 / (y > 0 ? y : x)}, RESUNIT_NONE, "micron", microns("PhysicalSizeZ")};
  const std::string unit = pixels.Attribute("TimeIncrementUnit");
  calibration.frame_interval =
      Tidied(NumberIn(pixels.Attribute("TimeIncrement")) * (unit.empty() ? 1 : SecondsIn(unit)));
}

// Whether it tells more than ImageJ's description of a stack does.
bool TellsMoreThanLayout(const XmlElement &element) {
  static const std::set<std::string> of_layout = {"OME",      "Image", "Pixels",   "Channel",
                                                  "TiffData", "UUID",  "LightPath"};
  if (of_layout.count(element.name.substr(element.name.find(':') + 1)) == 0)
    return true;
  const size_t usual = element.Attribute("SamplesPerPixel").empty() ? 1 : 2;
  const std::string name = element.Attribute("Name");
  return element.Is("Channel") ? element.attributes.size() > usual
                               : element.Is("Image") && !name.empty() && !Starts(name, "Image");
}

// Drops the other images, and the wells' samples that point at them.
void KeepOneImage(const std::string &id, XmlElement &element) {
  std::vector<XmlElement> &children = element.children;
  const auto of_another = [&id](const XmlElement &child) {
    const XmlElement *const reference = child.Is("WellSample")                      ? child.Child("ImageRef")
                                        : child.Is("Image") || child.Is("ImageRef") ? &child
                                                                                    : nullptr;
    return reference != nullptr && reference->Attribute("ID") != id;
  };
  children.erase(std::remove_if(children.begin(), children.end(), of_another), children.end());
  for (XmlElement &child : children)
    KeepOneImage(id, child);
}

void DescribeOme(const TiffPages &file, const XmlElement &root, const XmlElement &image,
                 const OmePlanes &found, TiffLayout &layout) {
  std::array<std::set<int64_t>, 3> along;
  for (const auto &[place, plane] : found.here) {
    layout.planes.push_back(plane);
    for (size_t axis = 0; axis < 3; ++axis)
      along[axis].insert(place[axis]);
  }
  std::tie(layout.frames, layout.slices, layout.channels) =
      std::tuple(along[0].size(), along[1].size(), along[2].size());
  const bool whole = OmePlace{layout.frames, layout.slices, layout.channels} == found.sizes;
  if (along[0].size() * along[1].size() * along[2].size() != found.here.size() ||
      (!whole && !found.spans_files && file.pages.size() > 1))
    throw std::runtime_error(Text("it has ", found.here.size(), " planes of an OME image of ",
                                  Join(found.sizes, " x "),
                                  " in T, Z and C; save one whole image in a file of its own"));
  const XmlElement &pixels = *image.Child("Pixels");
  ReadOmeCalibration(pixels, layout.origin.calibration);
  layout.measures = layout.samples_are_data = true;

  std::vector<std::string> &names = layout.origin.channel_names;
  int64_t index = 0;
  for (const XmlElement &channel : pixels.children)
    if (channel.Is("Channel") && along[2].count(index++) != 0)
      names.push_back(channel.Attribute("Name"));
  if (names == std::vector<std::string>(names.size()))
    names.clear();
  else
    layout.extras.push_back({"channel names", any_tiff});
  XmlElement own = root;
  KeepOneImage(image.Attribute("ID"), own);
  if (own.Has(TellsMoreThanLayout))
    layout.extras.push_back({whole ? "OME metadata (which a name in .ome.tif keeps)" : "OME metadata",
                             whole ? Formats(Format::OmeTiff) : Formats()});
  if (whole && own.Child("ROI") != nullptr)
    layout.extras.push_back({"OME regions", Format::OmeTiff, Lasts::WhileGridStays});
  if (whole)
    layout.origin.ome = std::move(own);
  else if (layout.planes.size() > 1)
    layout.warnings.emplace_back(
        "it holds a part of an OME image that spans files, and that part is read alone");
}

} // namespace

std::vector<TiffImage> OmeImages(const TiffPages &file) {
  const std::string &text = file.pages.front().description;
  if (!Starts(Strip(text, " \t\r\n\xEF\xBB\xBF"), "<") ||
      (text.find("<OME") == std::string::npos && text.find(":OME ") == std::string::npos))
    return {};
  const auto document = std::make_shared<const OmeDocument>(file, text);
  const XmlElement &root = document->Root();
  if (root.Has([](const XmlElement &element) { return element.Is("ModuloAlongZ"); }))
    throw std::runtime_error("its OME-XML folds another axis into z; save each stack in a file of its own");
  std::vector<TiffImage> images;
  std::set<size_t> described;
  for (const XmlElement &image : root.children) {
    const XmlElement *const pixels = image.Is("Image") ? image.Child("Pixels") : nullptr;
    const OmePlanes found = pixels != nullptr ? document->PlanesOf(*pixels) : OmePlanes();
    if (found.here.empty())
      continue;
    for (const auto &[place, plane] : found.here)
      described.insert(plane.page);
    const Page &page = file.pages[found.here.begin()->second.page];
    images.push_back(
        {image.Attribute("Name"),
         Text(page.width, " x ", page.height, found.here.size() > 1 ? Text(" x ", found.here.size()) : ""),
         [&file, document, &image, found](TiffLayout &layout) {
           DescribeOme(file, document->Root(), image, found, layout);
         }});
  }
  const std::vector<Plane> planes = file.Planes();
  if (std::all_of(planes.begin(), planes.end(),
                  [&](const Plane &plane) { return described.count(plane.page) != 0; }))
    return images;
  // Pictures that were joined keep the description of the first.
  if (described.size() == 1 || planes.size() == 1)
    return {{"", "", [document, planes](TiffLayout &layout) {
               layout.Arrange({{'Z', planes.size()}}, planes);
               if (const XmlElement *const image = document->Root().Child("Image");
                   image != nullptr && image->Child("Pixels") != nullptr)
                 ReadOmeCalibration(*image->Child("Pixels"), layout.origin.calibration);
               layout.extras.push_back({"OME metadata", {}});
             }}};
  throw std::runtime_error(Text("its OME-XML describes ", described.size(), " of its ", planes.size(),
                                " pages; save one whole image in a file of its own"));
}

} // namespace voxfilt
