// The parameters of an operation, as data.
#ifndef VOXFILT_APPS_PARAMETERS_H
#define VOXFILT_APPS_PARAMETERS_H

#include "voxfilt.h"

#include <cstdint>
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

// In lower case and with no space around it, as choices and units are compared.
std::string Folded(const std::string &text);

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
  // Other parameters, one of which must be given for this one to mean anything, each with the choice, if any,
  // that it must have.
  std::vector<std::pair<std::string, std::string>> needs{};
  // Another parameter, and the choice with which this one means nothing.
  std::pair<std::string, std::string> not_with{};
  // Another parameter, and the choice that this one makes for it.
  std::pair<std::string, std::string> implies{};
  // A parameter that cannot be given together with this one.
  std::string excludes{};
  // For a mask, the parameter whose image it lies on, or "image" for the input.
  std::string mask_of{};

  Parameter Required() &&;
  Parameter Positional() &&;
  Parameter Output() &&;
  Parameter Suggests(std::string text) &&;
  Parameter AtMost(int64_t count) &&;
  Parameter Implies(std::string other, std::string choice) &&;
  Parameter Needs(std::string other, std::string choice = "") &&;
  Parameter NotWith(std::string other, std::string choice) &&;
  Parameter Excludes(std::string other) &&;
  Parameter MaskOf(std::string image) &&;
  // --radius, or KERNEL.
  std::string Label() const;
  std::vector<std::string> ChoiceNames() const;
  // Throws UsageError if there is no such choice.
  int Choose(const std::string &text) const;
};

} // namespace voxfilt

#endif
