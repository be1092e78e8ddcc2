#include "arguments.h"

#include "io/common/errors.h"
#include "io/common/units.h"
#include "io/text/text_numbers.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <regex>

namespace voxfilt {
namespace {

struct Quantity {
  double number;
  std::string unit;
};

Quantity ParseQuantity(const std::string &text, const char *advice) {
  char *end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  // strtod would read 0x2 as hexadecimal.
  if (end == text.c_str() || text.find_first_of("xX") != std::string::npos)
    throw UsageError(advice);
  return {number, Folded(end)};
}

double ParsePlainNumber(const Parameter &parameter, const std::string &text) {
  const std::string advice = parameter.kind == Kind::Count
                                 ? Text("write a whole number from 1 to ", parameter.most)
                             : parameter.kind == Kind::Fraction ? "write a fraction from 0 to 1, such as 0.3"
                                                                : "write a plain number, such as 2.5";
  const auto [number, unit] = ParseQuantity(text, advice.c_str());
  const bool counts =
      number >= 1 && number <= static_cast<double>(parameter.most) && number == std::floor(number);
  if (!unit.empty() || (parameter.kind == Kind::Count && !counts) ||
      (parameter.kind == Kind::Fraction && !(number >= 0 && number <= 1)))
    throw UsageError(advice);
  if (parameter.kind == Kind::PositiveNumber && !(number > 0 && std::isfinite(number)))
    throw UsageError("it must be a finite number above 0");
  return number;
}

// Adds the choices that other parameters make, and then the defaults.
Typed Completed(const std::vector<Parameter> &parameters, Typed typed) {
  for (const Parameter &parameter : parameters) {
    const auto &[other, choice] = parameter.implies;
    if (!other.empty() && typed.count(parameter.name) != 0 &&
        Folded(typed.emplace(other, choice).first->second) != choice)
      throw UsageError(
          Text(parameter.Label(), " works only with --", other, " ", choice, "; leave --", other, " out"));
  }
  for (const Parameter &parameter : parameters)
    if (!parameter.default_text.empty())
      typed.emplace(parameter.name, parameter.default_text);
  return typed;
}

} // namespace

std::string WhyIdle(const Parameter &parameter, const std::vector<Parameter> &parameters,
                    const Typed &typed) {
  Typed texts = Completed(parameters, typed);
  std::vector<std::string> missing;
  for (const auto &[other, choice] : parameter.needs)
    if (texts.count(other) == 0 || (!choice.empty() && Folded(texts[other]) != choice))
      missing.push_back(Text("--", other, choice.empty() ? "" : " ", choice));
  if (!missing.empty() && missing.size() == parameter.needs.size())
    return "without " + Join(missing, " or ");
  if (const auto &[rival, choice] = parameter.not_with; !rival.empty() && Folded(texts[rival]) == choice)
    return Text("with --", rival, " ", choice);
  return "";
}

Arguments::Value Arguments::ParseLengths(const std::string &text, bool whole) {
  const char *const advice = "write voxels as 2 or 2,2,1 (x, y, z), and lengths as 1.5mm, 0.4um or 50nm";
  Value value;
  // Of each item's unit; 0 for none.
  std::vector<double> millimetres;
  std::istringstream list(text + ",");
  for (std::string item; std::getline(list, item, ',');) {
    const Quantity length = ParseQuantity(item, advice);
    // A lone m is more likely a slip than metres.
    millimetres.push_back(MillimetresIn(length.unit));
    if (!length.unit.empty() && millimetres.back() != 1 && millimetres.back() != 1e-3 &&
        millimetres.back() != 1e-6)
      throw UsageError(advice);
    if (!std::isfinite(length.number))
      throw UsageError("a length must be a finite number");
    if (length.number < 0)
      throw UsageError("a length cannot be negative; 0 leaves an axis alone");
    value.numbers.push_back(length.number);
  }
  if (value.numbers.size() > 3)
    throw UsageError("give at most three lengths: x, y, z");
  // A last unit serves the whole list, unless another shows that the rest were meant as voxels.
  const bool each_marked =
      std::any_of(millimetres.begin(), millimetres.end() - 1, [](double unit) { return unit > 0; });
  if (each_marked || millimetres.back() > 0)
    value.units = VOX_UNITS_MM;
  for (size_t axis = 0; axis < value.numbers.size(); ++axis) {
    double &number = value.numbers[axis];
    const double unit = each_marked ? millimetres[axis] : millimetres.back();
    if (each_marked && unit == 0 && number != 0)
      throw UsageError(
          "voxels and millimetres cannot be mixed; write 1,1,2mm for three lengths in millimetres");
    if (whole && value.units != VOX_UNITS_MM && number != std::floor(number))
      throw UsageError("a radius in voxels is a whole number; add mm for millimetres");
    if (unit > 0 && unit != 1)
      number = Tidied(number * unit);
  }
  return value;
}

Arguments::Value Arguments::ParseSize(const std::string &text) {
  static const std::regex pattern(R"(([1-9]\d{0,11}) *[,x] *([1-9]\d{0,11})(?: *[,x] *([1-9]\d{0,11}))?)");
  const std::string plain = Folded(text);
  std::smatch counts;
  // std::regex recurses for each letter, so a long text would overflow the stack.
  if (plain.size() > 100 || !std::regex_match(plain, counts, pattern))
    throw UsageError("write the width, the height and any number of slices, as in 1580,1050 or 512,512,100");
  Value value;
  for (size_t axis = 1; axis < counts.size() && counts[axis].matched; ++axis)
    value.numbers.push_back(std::stod(counts[axis]));
  return value;
}

Arguments::Value Arguments::ParseTaps(const std::string &text) {
  Value value;
  try {
    value.taps = ParseVectors(text);
  } catch (const std::runtime_error &error) {
    throw UsageError(error.what());
  }
  if (value.taps.size() > 3)
    throw UsageError("give at most three vectors: x, y, z; a matrix goes in a file, as KERNEL");
  for (size_t axis = 0; axis < value.taps.size(); ++axis)
    if (value.taps[axis].empty())
      throw UsageError(Text("the vector for ", "xyz"[axis], " is empty; write 1 to leave that axis alone"));
  return value;
}

Arguments::Value Arguments::Parse(const Parameter &parameter, const std::string &text) {
  switch (parameter.kind) {
  case Kind::Lengths: return ParseLengths(text, false);
  case Kind::WholeLengths: return ParseLengths(text, true);
  case Kind::Size: return ParseSize(text);
  case Kind::Choice: return {{static_cast<double>(parameter.Choose(text))}};
  case Kind::Taps: return ParseTaps(text);
  case Kind::Flag:
  case Kind::Image:
  case Kind::Table:
  case Kind::Picture: return {};
  default: return {{ParsePlainNumber(parameter, text)}};
  }
}

Arguments::Arguments(const std::vector<Parameter> &parameters, const Typed &typed) {
  const Typed texts = Completed(parameters, typed);
  for (const Parameter &parameter : parameters) {
    if (const auto text = texts.find(parameter.name); text != texts.end()) {
      Value &value = values_[parameter.name] = Explained(parameter.Label() + " '" + text->second + "'",
                                                         [&] { return Parse(parameter, text->second); });
      value.text = text->second;
    } else if (parameter.required && typed.count(parameter.excludes) == 0) {
      throw UsageError(Text(parameter.Label(),
                            parameter.excludes.empty() ? "" : " or --" + parameter.excludes, " is required"));
    }
  }
  for (const Parameter &parameter : parameters) {
    if (typed.count(parameter.name) == 0)
      continue;
    if (const std::string reason = WhyIdle(parameter, parameters, typed); !reason.empty())
      throw UsageError(Text("--", parameter.name, " has no effect ", reason));
    if (typed.count(parameter.excludes) != 0)
      throw UsageError(Text("give either ", parameter.Label(), " or --", parameter.excludes, ", not both"));
  }
}

bool Arguments::UseMillimetres() const {
  return std::any_of(values_.begin(), values_.end(),
                     [](const auto &entry) { return entry.second.units == VOX_UNITS_MM; });
}

std::string Arguments::MillimetresAlongZ() const {
  for (const auto &[name, value] : values_)
    if (value.units == VOX_UNITS_MM && value.numbers.size() != 2 && value.numbers.back() != 0)
      return name;
  return "";
}

bool Arguments::Differs(const Parameter &parameter) const {
  return Has(parameter.name) &&
         (parameter.kind == Kind::Flag || AsTyped(parameter.name) != parameter.default_text);
}

vox_lengths Arguments::Lengths(const std::string &name, const std::vector<int64_t> &image_size) const {
  const Value &value = values_.at(name);
  const size_t given = value.numbers.size();
  const size_t stored_axes = std::min<size_t>(image_size.size(), 3);
  const size_t axes = stored_axes == 3 && image_size[2] == 1 ? 2 : stored_axes;
  if (given != 1 && given < axes)
    throw UsageError(Text("--", name, " has ", given, " lengths, but the image is ", axes,
                          "D; give one length, or one for each axis (a decimal mark is a point)"));
  vox_lengths lengths{{0, 0, 0}, value.units};
  for (size_t axis = 0; axis < (given == 1 ? axes : given); ++axis) {
    lengths.along[axis] = value.numbers[given == 1 ? 0 : axis];
    if (axis >= stored_axes && lengths.along[axis] != 0)
      throw UsageError(Text("--", name, " has a length along ", "xyz"[axis], ", but the image is ",
                            stored_axes, "D; leave it out, or make it 0"));
  }
  return lengths;
}

std::vector<int64_t> Arguments::Size(const std::string &name) const {
  const std::vector<double> &counts = values_.at(name).numbers;
  return {counts.begin(), counts.end()};
}

std::vector<std::vector<double>> Arguments::Taps(const std::string &name,
                                                 const std::vector<int64_t> &image_size) const {
  const std::vector<std::vector<double>> &taps = values_.at(name).taps;
  for (size_t axis = image_size.size(); axis < taps.size(); ++axis)
    if (taps[axis] != std::vector<double>{1})
      throw UsageError(Text("--", name, " has a vector for ", "xyz"[axis], ", but the image is ",
                            image_size.size(),
                            "D; give one vector per axis, or put a matrix in a file, as KERNEL"));
  return taps;
}

} // namespace voxfilt
