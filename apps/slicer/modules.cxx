#include "modules.h"

#include "jobs/backend.h"
#include "jobs/track/parameters.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace voxfilt {
namespace {

std::string LabelFor(std::string name) {
  std::replace(name.begin(), name.end(), '-', ' ');
  name.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(name.front())));
  return name;
}

Field InputVolume(const std::string &name, const std::string &help, bool positional) {
  return {"image", R"(type="scalar")", name, LabelFor(name), help, Group::Data, "input", positional};
}

Field PointList(const std::string &name, const std::string &help, const char *channel) {
  return {"pointfile", R"(fileExtensions=".fcsv" coordinateSystem="lps")",
          name,        LabelFor(name),
          help,        Group::Data,
          channel};
}

Field ReturnValue(const char *tag, const std::string &name, const std::string &help) {
  return {tag, "", name, LabelFor(name), help, Group::Results, "output"};
}

Field FieldFor(const Parameter &parameter) {
  static const std::set<std::string> advanced = {
      "backend",     "boundary",          "ddof",     "form", "method", "order", "output-type", "round",
      "strain-form", "strain-neighbours", "truncate", "value"};
  // Lengths may have a unit. Slicer always sends a number, but leaves out an empty string.
  Field field{"string",       "",
              parameter.name, LabelFor(parameter.name),
              parameter.help, advanced.count(parameter.name) != 0 ? Group::Advanced : Group::Settings};
  field.initial = parameter.default_text.empty() ? parameter.suggestion : parameter.default_text;
  switch (parameter.kind) {
  case Kind::Number:
  case Kind::PositiveNumber:
  case Kind::Fraction: field.tag = field.initial.empty() ? "string" : "double"; break;
  case Kind::Count:
    field.most = parameter.most <= 100 ? parameter.most : 0;
    if (field.most > 0 && field.initial.empty())
      field.initial = no_count;
    field.tag = field.initial.empty() ? "string" : "integer";
    break;
  case Kind::Choice:
    field.tag = "string-enumeration";
    field.choices = parameter.ChoiceNames();
    if (field.initial.empty())
      field.choices.insert(field.choices.begin(), field.initial = no_choice);
    break;
  case Kind::Flag:
    field.tag = "boolean";
    field.initial = "false";
    break;
  case Kind::Image:
    if (!parameter.output)
      return InputVolume(parameter.name, parameter.help, parameter.required && parameter.excludes.empty());
    return {"transform", R"(type="nonlinear" fileExtensions=".nrrd")",
            field.name,  field.label,
            field.help,  Group::Data,
            "output"};
  case Kind::Table:
    if (!parameter.output)
      return PointList(parameter.name, parameter.help, "input");
    return {"table", R"(fileExtensions=".csv")", field.name, field.label, field.help, Group::Data, "output"};
  default: break;
  }
  return field;
}

// Where the command line's words are about a terminal or about files. "" keeps them.
void Reword(Field &field) {
  static const std::map<std::string, std::pair<std::string, std::string>> words = {
      {"ddof", {"Divide by n minus", ""}},
      {"field",
       {"Displacement field", "A grid transform that warps the deformed volume back onto the reference"}},
      {"kernel", {"", "The kernel as a volume; or give a kernel file, or taps"}},
      {"out", {"Table", "Each point's place and displacement, with its score and status"}},
      {"passes",
       {"", "Search in this many passes, each of which doubles the reach. With 0 and no search, refined "
            "finds any motion"}},
      {"peaks", {"Number of matches", "How many of the best separate matches to find"}},
      {"points", {"", "Track these points, in place of the grid"}},
      {"std", {"Standard deviation", ""}},
      {"strain-field",
       {"Strain images",
        "A volume with a component for each of the table's strains, NaN where nothing was measured"}},
      {"template", {"", "The pattern to look for"}},
      {"value", {"Boundary value", ""}}};
  if (const auto found = words.find(field.name); found != words.end()) {
    const auto &[label, help] = found->second;
    field.label = label.empty() ? field.label : label;
    field.help = help.empty() ? field.help : help;
  }
}

void AddFields(Module &module, const std::set<std::string> &left_out) {
  module.parameters.push_back(BackendParameter());
  for (const Parameter &parameter : module.parameters)
    if (left_out.count(parameter.name) == 0)
      module.fields.push_back(FieldFor(parameter));
}

Module FilterModule(const std::string &title, const std::string &command, const std::vector<Field> &more = {},
                    const std::set<std::string> &left_out = {}) {
  const Operation &operation = *FindOperation(command);
  Module module{"",
                title,
                operation.summary,
                &operation,
                operation.parameters,
                {InputVolume("input", "The volume to filter", true)}};
  AddFields(module, left_out);
  for (const Result &result : operation.results)
    module.fields.push_back({"image", R"(type="scalar" reference="input")", result.name,
                             LabelFor(result.name), result.help, Group::Data, "output",
                             operation.results.size() == 1});
  module.fields.insert(module.fields.end(), more.begin(), more.end());
  return module;
}

Module TrackingModule() {
  Module module{"",
                "Tracking",
                "Follows points from one volume to another, to a fraction of a voxel",
                nullptr,
                TrackParameters(),
                {InputVolume("reference-volume", "The volume that the points lie in", true),
                 InputVolume("deformed-volume", "The volume to find them in, of the same size", true)}};
  // There is one frame, and a transform is float64 and filled in.
  AddFields(module, {"keep-gaps", "output-type", "preview", "reference", "show"});
  for (Field &field : module.fields)
    if (field.name == "mask") {
      field.attributes = R"(type="label")";
      field.help = "The specimen, on the reference volume's grid: only voxels above 0 count";
    } else if (field.name == "strain-field") {
      field.tag = "image";
      field.attributes = R"(type="vector" reference="reference_volume")";
    }
  module.fields.insert(
      module.fields.end(),
      {PointList("moved-points", "Where the points that were found lie in the deformed volume", "output"),
       ReturnValue("integer", "points-found", "How many points were found"),
       ReturnValue("integer", "points-failed", "How many were not; the table says why")});
  return module;
}

Module Undecorated(const std::string &name) {
  if (name == "VoxfiltLocalStatistics")
    return FilterModule("Local Statistics", "stats");
  if (name == "VoxfiltGaussian")
    return FilterModule("Gaussian", "gaussian");
  if (name == "VoxfiltMedian")
    return FilterModule("Median", "median");
  if (name == "VoxfiltConvolution")
    return FilterModule("Convolution", "convolve",
                        {{"file", "", "kernel-file", "Kernel file",
                          FindOperation("convolve")->parameters.front().help, Group::Data, "input"}});
  // Scores need a float.
  if (name == "VoxfiltTemplateMatching")
    return FilterModule(
        "Template Matching", "ncc",
        {PointList("matches", "Where the template's centre lies in each match, best first", "output"),
         ReturnValue("integer", "matches-found",
                     "How many matches score above 0, up to the number asked for"),
         ReturnValue("double", "best-score", "The best match's score; 0 if there is none")},
        {"output-type"});
  if (name == "VoxfiltTracking")
    return TrackingModule();
  throw std::logic_error("there is no module " + name);
}

} // namespace

std::string Field::Identifier() const {
  std::string identifier = name;
  std::replace(identifier.begin(), identifier.end(), '-', '_');
  return identifier;
}

Module ModuleNamed(const std::string &name) {
  Module module = Undecorated(name);
  module.name = name;
  module.title.insert(0, "Voxfilt ");
  std::for_each(module.fields.begin(), module.fields.end(), Reword);
  // Inputs come first, in the form and in the call.
  std::stable_partition(module.fields.begin(), module.fields.end(),
                        [](const Field &field) { return field.channel == "input"; });
  return module;
}

} // namespace voxfilt
