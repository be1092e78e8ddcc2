#include "parameters.h"

#include <algorithm>
#include <cctype>

namespace voxfilt {

Parameter::Parameter(const char *flag, vox_parameter_kind its_kind, const char *its_help, uint32_t its_traits)
    : vox_parameter() {
  name = flag;
  kind = its_kind;
  help = its_help;
  traits = its_traits;
}

Parameter::Parameter(const char *flag, const vox_choice *its_choices, const char *its_help, const char *usual)
    : Parameter(flag, VOX_KIND_CHOICE, its_help) {
  choices = its_choices;
  default_text = usual;
}

// Of an image, the library checks only whether it is given.
Parameter::Parameter(const char *flag, const char *its_placeholder, const char *its_help, uint32_t its_traits)
    : Parameter(flag, VOX_KIND_IMAGE, its_help, its_traits) {
  placeholder = its_placeholder;
}

Parameter &Parameter::Needs(std::initializer_list<const char *> others) {
  std::transform(others.begin(), others.end(), needs, [](const char *other) {
    return vox_setting{other, nullptr};
  });
  return *this;
}

std::string Parameter::Label() const {
  std::string text = name;
  if (!Is(VOX_TRAIT_POSITIONAL))
    return "--" + text;
  for (char &letter : text)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

std::vector<std::string> Parameter::ChoiceNames() const {
  std::vector<std::string> names;
  for (const vox_choice *choice = choices; choice->name != nullptr; ++choice)
    names.emplace_back(choice->name);
  return names;
}

Operation::Operation(const vox_operation *its_declaration) : declared(its_declaration), name(declared->name) {
  for (const vox_parameter *const *each = declared->parameters; *each != nullptr; ++each) {
    Parameter parameter(**each);
    if (parameter.Label() == "--output-type")
      parameter.choices = FileTypes();
    // A file says what is missing, where an array's caller must.
    if (parameter.Label() == "--nan") {
      parameter.default_text = "omit";
      parameter.help =
          "Whether missing voxels, which are NaNs and DICOM's padding, are left out of each window";
    }
    if (!parameter.Is(VOX_TRAIT_PROGRAMS_ONLY))
      parameters.push_back(parameter);
  }
  for (const vox_result *const *each = declared->results; *each != nullptr; ++each)
    results.push_back(**each);
}

const std::vector<Operation> &Operations() {
  static const std::vector<Operation> filters = [] {
    std::vector<Operation> all;
    for (const vox_operation *const *each = vox_operations(); *each != nullptr; ++each)
      all.emplace_back(*each);
    return all;
  }();
  return filters;
}

const Operation *FindOperation(const std::string &name) {
  for (const Operation &operation : Operations())
    if (operation.name == name)
      return &operation;
  return nullptr;
}

bool Declares(const vox_operation *operation, const std::string &parameter) {
  const vox_parameter *const *each = operation->parameters;
  while (*each != nullptr && (*each)->name != parameter)
    ++each;
  return *each != nullptr;
}

} // namespace voxfilt
