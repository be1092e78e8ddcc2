// Reads and checks what a user typed for an operation's parameters.
#ifndef VOXFILT_APPS_ARGUMENTS_H
#define VOXFILT_APPS_ARGUMENTS_H

#include "parameters.h"

#include <map>

namespace voxfilt {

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
  const std::vector<double> &Numbers(const std::string &name) const { return values_.at(name).numbers; }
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
