// The Slicer modules, as forms over the parameters that the library declares.
#ifndef VOXFILT_APPS_SLICER_MODULES_H
#define VOXFILT_APPS_SLICER_MODULES_H

#include "jobs/arguments.h"

namespace voxfilt {

enum class Group : uint8_t { Data, Settings, Advanced, Results };

// One row of a module's form.
struct Field {
  // The XML element, which is the type, and its attributes.
  std::string tag, attributes;
  // With dashes, as on the command line.
  std::string name;
  std::string label, help;
  Group group = Group::Data;
  // "input" or "output", for data.
  std::string channel{};
  // Passed by its place in the call, and so mandatory. Results are passed neither so nor by a flag.
  bool positional = false;
  std::string initial{};
  std::vector<std::string> choices{};
  // The end of a slider that starts at 1, or at no_count; 0 for none.
  int64_t most = 0;

  // Slicer allows no dashes.
  std::string Identifier() const;
};

// The choice, and the place on a slider, that leave a parameter out.
constexpr const char *no_choice = "default", *no_count = "0";
// Ends the name of a field that gives an image as a file, in place of a volume.
constexpr const char *file_suffix = "-file";

struct Module {
  std::string name, title, summary;
  // Null for tracking.
  const Operation *operation;
  std::vector<Parameter> parameters;
  std::vector<Field> fields;
};

Module ModuleNamed(const std::string &name);

} // namespace voxfilt

#endif
