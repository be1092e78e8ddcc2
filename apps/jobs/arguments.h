// Reads what a user typed for some parameters. The library holds it to their rules.
#ifndef VOXFILT_APPS_ARGUMENTS_H
#define VOXFILT_APPS_ARGUMENTS_H

#include "parameters.h"

#include <map>
#include <optional>

namespace voxfilt {

// What was typed, by parameter name.
using Typed = std::map<std::string, std::string>;

// In lower case and with no space around it, as choices and units are compared.
std::string Folded(const std::string &text);
// Two or three counts of voxels.
std::vector<int64_t> ParseSize(const std::string &text);

// Arguments as the library takes them. It points into the Arguments that made it.
struct ArgumentList {
  // Adds one, if need be.
  vox_argument &operator[](const std::string &name);
  // Valid until the list changes.
  const vox_arguments *Get();

  vox_arguments call = VOX_INIT(vox_arguments);
  std::map<std::string, vox_argument> given;
  std::vector<const vox_argument *> pointers;
};

class Arguments {
public:
  // Throws UsageError for anything that is wrong whatever the image. A form's idle values are dropped.
  Arguments(const std::vector<Parameter> &parameters, const Typed &typed, bool from_form = false);

  // A choice also counts if it is implied, or has a default.
  bool Has(const std::string &name) const { return values_.count(name) != 0; }
  bool IsGiven(const std::string &name) const { return Has(name) && values_.at(name).is_given; }
  bool UseMillimetres() const;
  // The parameter that has a length in millimetres along the z of a volume, or "".
  std::string MillimetresAlongZ() const;
  const std::string &AsTyped(const std::string &name) const { return values_.at(name).text; }
  const std::string &Path(const std::string &name) const { return AsTyped(name); }
  // 0 if there is none.
  double Number(const std::string &name) const { return Has(name) ? Numbers(name).front() : 0; }
  // Of a parameter that takes a choice or a number: the number, if that was given.
  std::optional<double> NumberInPlaceOfChoice(const std::string &name) const {
    return Has(name) && !values_.at(name).is_choice ? std::optional(Number(name)) : std::nullopt;
  }
  const std::vector<double> &Numbers(const std::string &name) const { return values_.at(name).numbers; }
  template <typename Enum>
  Enum Chosen(const std::string &name) const {
    return static_cast<Enum>(static_cast<int>(Number(name)));
  }
  // One value serves every axis that the image has; an image of one slice has no z.
  vox_lengths Lengths(const std::string &name, const std::vector<int64_t> &image_size) const;
  // x first. An axis with no vector is left alone.
  const std::vector<std::vector<double>> &Taps(const std::string &name) const {
    return values_.at(name).taps;
  }
  // Those that the operation declares, for an image of this size. The caller fills in the views of images.
  ArgumentList ListFor(const vox_operation *operation, const std::vector<int64_t> &image_size) const;

private:
  struct Value {
    vox_parameter_kind kind;
    std::string text;
    std::vector<double> numbers{};
    vox_units units = VOX_UNITS_VOXELS;
    std::vector<std::vector<double>> taps{};
    bool is_given = true, is_choice = false;

    void Parse(const Parameter &parameter);
    void ParseLengths();
    void ParseTaps();
    void Fill(vox_argument &argument) const;
  };

  std::map<std::string, Value> values_;
};

} // namespace voxfilt

#endif
