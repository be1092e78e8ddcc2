// The parameters of an operation, as data, and the reading of what a user typed for them.
#ifndef VOXFILT_APPS_PARAMETERS_H
#define VOXFILT_APPS_PARAMETERS_H

#include "voxfilt.h"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace voxfilt {

enum class Kind : uint8_t {
  Lengths,
  WholeLengths, // whole numbers, unless in millimetres
  Size,         // two or three counts of voxels
  Number,
  PositiveNumber,
  Fraction, // from 0 to 1
  Count,    // from 1 to the parameter's `most`
  Choice,
  Flag,
  Taps,   // a vector of numbers for each axis
  Image,  // the name of an image or of a text matrix
  Table,  // the name of a CSV file
  Picture // the name of a PNG file
};

struct Choice {
  std::string name;
  int value;
};

template <typename Enum>
std::vector<Choice> NamedByCore(const char *(*name)(Enum), Enum first, Enum last) {
  std::vector<Choice> choices;
  for (int value = first; value <= last; ++value)
    choices.push_back({name(static_cast<Enum>(value)), value});
  return choices;
}

struct Parameter {
  // The flag, without its dashes.
  std::string name;
  Kind kind;
  std::string help;
  // As it would be typed; "" for none.
  std::string default_text{};
  std::vector<Choice> choices{};
  // Where a form must start with a value, and there is no default.
  std::string suggestion{};
  // Unless the parameter that it excludes is given.
  bool required = false;
  // Named between IN and OUT, in place of a flag.
  bool positional = false;
  // Names a file that is written, not read.
  bool output = false;
  int64_t most = 0;
  // Another parameter that must be given for this one to mean anything, and the choice, if any, that it must
  // have.
  std::pair<std::string, std::string> needs{};
  // Another parameter, and the choice with which this one means nothing.
  std::pair<std::string, std::string> not_with{};
  // Another parameter, and the choice that this one makes for it.
  std::pair<std::string, std::string> implies{};
  // A parameter that cannot be given together with this one.
  std::string excludes{};

  Parameter Required() &&;
  Parameter Positional() &&;
  Parameter Output() &&;
  Parameter Suggests(std::string text) &&;
  Parameter AtMost(int64_t count) &&;
  Parameter Implies(std::string other, std::string choice) &&;
  Parameter Needs(std::string other, std::string choice = "") &&;
  Parameter NotWith(std::string other, std::string choice) &&;
  Parameter Excludes(std::string other) &&;
  // --radius, or KERNEL.
  std::string Label() const;
  std::vector<std::string> ChoiceNames() const;
  // Throws UsageError if there is no such choice.
  int Choose(const std::string &text) const;
};

// What was typed, by parameter name.
using Typed = std::map<std::string, std::string>;

// Why the parameter would have no effect beside what else was typed, as in "without --strain", or "".
std::string WhyIdle(const Parameter &parameter, const std::vector<Parameter> &parameters, const Typed &typed);

class Arguments {
public:
  // Throws UsageError for anything that is wrong whatever the image.
  Arguments(const std::vector<Parameter> &parameters, const Typed &typed);

  bool Has(const std::string &name) const { return values_.count(name) != 0; }
  bool UseMillimetres() const;
  // The parameter that has a length in millimetres along the z of a volume, or "".
  std::string MillimetresAlongZ() const;
  // Whether it was typed, and not as its default.
  bool Differs(const Parameter &parameter) const;
  const std::string &AsTyped(const std::string &name) const { return values_.at(name).text; }
  double Number(const std::string &name) const { return values_.at(name).numbers.front(); }
  template <typename Enum>
  Enum Chosen(const std::string &name) const {
    return static_cast<Enum>(static_cast<int>(Number(name)));
  }
  // One value serves every axis that the image has; an image of one slice has no z.
  vox_lengths Lengths(const std::string &name, const std::vector<int64_t> &image_size) const;
  std::vector<int64_t> Size(const std::string &name) const;
  // x first. An axis with no vector is left alone.
  std::vector<std::vector<double>> Taps(const std::string &name,
                                        const std::vector<int64_t> &image_size) const;
  const std::string &Path(const std::string &name) const { return AsTyped(name); }

private:
  struct Value {
    std::vector<double> numbers;
    vox_units units = VOX_UNITS_VOXELS;
    std::vector<std::vector<double>> taps{};
    std::string text{};
  };
  static Value Parse(const Parameter &parameter, const std::string &text);
  static Value ParseLengths(const std::string &text, bool whole);
  static Value ParseSize(const std::string &text);
  static Value ParseTaps(const std::string &text);

  std::map<std::string, Value> values_;
};

} // namespace voxfilt

#endif
