// tifffile writes an array's values in their own order, and its shape as JSON in the first page's
// description.
#include "layout.h"

#include "io/common/errors.h"
#include "io/common/letters.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace voxfilt {
namespace {

struct ArrayAxis {
  // C, X, Y, Z or T, and '?' until it is known.
  char role;
  int64_t size;
  // In values.
  size_t stride = 0;
};

struct SavedArray {
  // The fastest first.
  std::vector<ArrayAxis> axes;
  bool named = false, truncated = false;
  // What else its author put there.
  std::string rest;

  double Values() const {
    double values = 1;
    for (const ArrayAxis &axis : axes)
      values *= static_cast<double>(axis.size);
    return values;
  }
};

std::optional<SavedArray> ParseArray(const std::string &description) {
  using Json = nlohmann::json;
  // Its first versions wrote shape=(5, 12, 16).
  const bool old = Starts(description, "shape=(");
  if (!old && !Starts(description, "{"))
    return {};
  Json fields = Json::parse(
      old ? "{\"shape\": [" + description.substr(7, description.find(')') - 7) + "]}" : AsUtf8(description),
      [](int depth, Json::parse_event_t, Json &) { return depth < 100; }, false);
  if (!fields.is_object() || !fields.contains("shape") || !fields["shape"].is_array())
    return {};
  SavedArray array;
  const std::string names = fields["axes"].is_string() ? fields["axes"].get<std::string>() : "";
  array.named = names.size() == fields["shape"].size();
  for (const Json &size : fields["shape"]) {
    const char name = array.named ? names[array.axes.size()] : '?';
    const char role = name == 'S' || name == 'E'                                       ? 'C'
                      : std::string_view("CXYZT").find(name) == std::string_view::npos ? '?'
                                                                                       : name;
    array.axes.insert(array.axes.begin(), {role, size.is_number() ? CountOrOne(size.dump()) : 1});
  }
  array.truncated = fields["truncated"] == true;
  for (const char *key : {"shape", "axes", "truncated"})
    fields.erase(key);
  array.rest = fields.empty() ? "" : fields.dump();
  return array;
}

double ValuesOfPlane(const Page &page) {
  return static_cast<double>(page.width) * page.height * page.samples;
}

std::vector<ArrayAxis> AxesOfPlane(const Page &page) {
  std::vector<ArrayAxis> axes = {{'X', page.width}, {'Y', page.height}};
  axes.insert(page.separate ? axes.end() : axes.begin(), {'C', page.samples});
  return axes;
}

// Whether its fastest axes make a row of the page, and then the page.
bool FitsPage(const SavedArray &array, const Page &page) {
  std::set<double> spans = {1};
  double span = 1;
  for (const ArrayAxis &axis : array.axes)
    spans.insert(span *= static_cast<double>(axis.size));
  return spans.count(static_cast<double>(page.width) * (page.separate ? 1 : page.samples)) != 0 &&
         spans.count(ValuesOfPlane(page)) != 0;
}

bool IsPlainStack(const SavedArray &array, const Page &page) {
  const size_t own = page.samples > 1 ? 3 : 2;
  return array.axes.size() <= own ||
         (array.axes.size() == own + 1 && (array.axes.back().role == '?' || array.axes.back().role == 'Z'));
}

// Sets the strides as they are once the samples are interleaved. Returns whether the planes lie along x and
// y.
bool PlaceAxes(std::vector<ArrayAxis> &axes, const Page &page) {
  const size_t area = size_t{page.width} * page.height, plane = area * page.samples;
  bool upright = true;
  size_t stride = 1;
  for (ArrayAxis &axis : axes) {
    axis.stride = !page.separate || stride >= plane ? stride
                  : stride < area                   ? stride * page.samples
                                                    : stride / area;
    stride *= static_cast<size_t>(axis.size);
    const char natural = axis.stride >= plane                              ? '?'
                         : axis.stride < page.samples                      ? 'C'
                         : axis.stride < size_t{page.width} * page.samples ? 'X'
                                                                           : 'Y';
    if (axis.role == '?')
      axis.role = natural;
    upright = upright && (natural == '?' ? axis.role != 'X' && axis.role != 'Y' : axis.role == natural);
  }
  // Without names, the axes before a page's are z and then time.
  for (ArrayAxis &axis : axes)
    if (axis.role == '?')
      axis.role =
          std::none_of(axes.begin(), axes.end(), [](const ArrayAxis &other) { return other.role == 'Z'; })
              ? 'Z'
              : 'T';
  return upright;
}

void DescribeArray(SavedArray array, const Page &page, const std::vector<Plane> &planes, TiffLayout &layout) {
  std::vector<ArrayAxis> &axes = array.axes;
  axes.erase(std::remove_if(axes.begin(), axes.end(), [](const ArrayAxis &axis) { return axis.size == 1; }),
             axes.end());
  layout.origin.description = array.rest;
  layout.samples_are_data = true;
  if (PlaceAxes(axes, page)) {
    std::vector<std::pair<char, int64_t>> of_planes;
    for (const ArrayAxis &axis : axes)
      if (static_cast<double>(axis.stride) >= ValuesOfPlane(page))
        of_planes.emplace_back(axis.role, axis.size);
    layout.Arrange(of_planes, planes);
    if (layout.planes.size() != planes.size())
      throw std::runtime_error("the shape in its description does not fit its pages");
    if (!array.named && page.width <= 4 && page.samples == 1 && planes.size() > 4)
      layout.warnings.push_back(
          Text("its last axis, of ", page.width,
               ", is taken for x; if those are channels, save it with its axes named, as 'YXC'"));
    return;
  }
  layout.Arrange({{'Z', planes.size()}}, planes);
  layout.array_sizes.assign(5, 1);
  layout.array_strides.assign(5, 0);
  for (const ArrayAxis &axis : axes) {
    const size_t place = std::string_view("CXYZT").find(axis.role);
    if (layout.array_sizes[place] > 1)
      throw std::runtime_error(Text("it has several axes that count as ", axis.role,
                                    "; save it as an ImageJ hyperstack or OME-TIFF"));
    layout.array_sizes[place] = axis.size;
    layout.array_strides[place] = axis.stride;
  }
}

} // namespace

std::vector<TiffImage> ArrayImages(const TiffPages &file) {
  if (!ParseArray(file.pages.front().description))
    return {};
  const std::vector<Plane> all = file.Planes();
  std::vector<TiffImage> images;
  bool pictures = true;
  for (size_t next = 0; next < all.size();) {
    const Page &page = file.pages[all[next].page];
    SavedArray array = ParseArray(page.description).value_or(SavedArray());
    const double count = array.Values() / ValuesOfPlane(page), left = static_cast<double>(all.size() - next);
    // Other programs copy the description with the pages that they take or change, which then speak for
    // themselves.
    if (array.axes.empty() || !FitsPage(array, page) || (count > left && !array.truncated)) {
      if (all.size() > 1 && !IsPlainStack(array, page))
        throw std::runtime_error(Text("the shape in its description does not fit its ", left,
                                      " pages; save it as an ImageJ hyperstack or OME-TIFF"));
      array = {AxesOfPlane(page), true, false, array.rest};
    }
    const auto own = static_cast<size_t>(array.Values() / ValuesOfPlane(page));
    const auto first = all.begin() + static_cast<ptrdiff_t>(next);
    const std::vector<Plane> planes = array.truncated && own > 1
                                          ? file.PlanesAfter(first->page, count)
                                          : std::vector(first, first + static_cast<ptrdiff_t>(own));
    next += array.truncated ? 1 : own;
    pictures = pictures && own == 1 && page.Layout() == file.pages[all.front().page].Layout();
    images.push_back(
        {"", Text(page.width, " x ", page.height, own > 1 ? Text(" x ", own) : ""),
         [array, &page, planes](TiffLayout &layout) { DescribeArray(array, page, planes, layout); }});
  }
  if (images.size() == 1 || !pictures)
    return images;
  // Pictures that were appended one by one are a stack.
  return {{"", "", [all](TiffLayout &layout) {
             layout.Arrange({{'Z', all.size()}}, all);
             layout.samples_are_data = true;
           }}};
}

} // namespace voxfilt
