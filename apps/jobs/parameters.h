// Parameters as the programs offer them: those that the library declares, and their own in the same form.
#ifndef VOXFILT_APPS_PARAMETERS_H
#define VOXFILT_APPS_PARAMETERS_H

#include "voxfilt.h"

#include <string>
#include <vector>

namespace voxfilt {

struct Parameter : vox_parameter {
  explicit Parameter(const vox_parameter &declared) : vox_parameter(declared) {}
  Parameter(const char *flag, vox_parameter_kind its_kind, const char *its_help, uint32_t its_traits = 0);
  Parameter(const char *flag, const vox_choice *its_choices, const char *its_help,
            const char *usual = nullptr);
  // Text that its reader makes sense of, such as the name of a file.
  Parameter(const char *flag, const char *its_placeholder, const char *its_help, uint32_t its_traits = 0);

  // It means nothing without one of these.
  Parameter &Needs(std::initializer_list<const char *> others);

  bool Is(vox_parameter_trait trait) const { return (traits & trait) != 0; }
  bool IsAlwaysRequired() const { return Is(VOX_TRAIT_REQUIRED) && excludes.parameter == nullptr; }
  bool IsImage() const { return kind == VOX_KIND_IMAGE || kind == VOX_KIND_INPUT; }
  // The second of two images that are compared.
  bool IsOtherImage() const { return kind == VOX_KIND_INPUT && Is(VOX_TRAIT_POSITIONAL); }
  // --radius, or KERNEL.
  std::string Label() const;
  std::vector<std::string> ChoiceNames() const;

  // What stands for an image's name, or other text, in the help.
  const char *placeholder = "FILE";
};

template <auto name, auto first, auto last>
const vox_choice *NamedChoices() {
  static const std::vector<vox_choice> choices = [] {
    std::vector<vox_choice> named;
    for (int value = static_cast<int>(first); value <= static_cast<int>(last); ++value)
      named.push_back({name(static_cast<decltype(first)>(value)), value});
    named.emplace_back();
    return named;
  }();
  return choices.data();
}

// No file holds a half type.
inline const vox_choice *FileTypes() { return NamedChoices<vox_type_name, VOX_UINT8, VOX_FLOAT64>(); }

// A filter, or tracking.
struct Operation {
  explicit Operation(const vox_operation *its_declaration);

  const vox_operation *declared;
  std::string name;
  // Less those that are only for programs.
  std::vector<Parameter> parameters;
  // A single result is named by position, and several by flags.
  std::vector<vox_result> results;
};

// The filters.
const std::vector<Operation> &Operations();
// Null if there is none of that name.
const Operation *FindOperation(const std::string &name);
bool Declares(const vox_operation *operation, const std::string &parameter);

} // namespace voxfilt

#endif
