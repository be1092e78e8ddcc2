#include "modules.h"

#include "jobs/backend.h"
#include "jobs/track/parameters.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace voxfilt {
namespace {

// A declared label, which may be null, or else one made of the name.
std::string LabelFor(std::string name, const char *label = nullptr) {
  std::replace(name.begin(), name.end(), '-', ' ');
  name.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(name.front())));
  return label != nullptr ? label : name;
}

// For the type scalar, Slicer offers label maps too.
Field InputVolume(const std::string &name, const std::string &help, bool positional,
                  Group group = Group::Data) {
  return {"image", R"(type="scalar")", name, LabelFor(name), help, group, "input", positional};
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
  if (parameter.IsImage()) {
    Field volume = InputVolume(parameter.name, parameter.help, parameter.IsAlwaysRequired(),
                               parameter.Is(VOX_TRAIT_ADVANCED) ? Group::Advanced : Group::Data);
    volume.label = LabelFor(parameter.name, parameter.label);
    return volume;
  }
  // Lengths may have a unit. Slicer always sends a number, but leaves out an empty string.
  Field field{"string",       "",
              parameter.name, LabelFor(parameter.name, parameter.label),
              parameter.help, parameter.Is(VOX_TRAIT_ADVANCED) ? Group::Advanced : Group::Settings};
  for (const char *initial : {parameter.suggestion, parameter.default_text})
    field.initial = initial != nullptr ? initial : field.initial;
  switch (parameter.kind) {
  case VOX_KIND_NUMBER: field.tag = field.initial.empty() ? "string" : "double"; break;
  case VOX_KIND_COUNT:
    field.most = parameter.least == 1 && parameter.most <= 100 ? static_cast<int64_t>(parameter.most) : 0;
    if (field.most > 0 && field.initial.empty()) {
      field.initial = no_count;
      field.help += ". 0 leaves it to the default";
    }
    field.tag = field.initial.empty() ? "string" : "integer";
    break;
  case VOX_KIND_CHOICE:
    field.tag = "string-enumeration";
    field.choices = parameter.ChoiceNames();
    if (field.initial.empty())
      field.choices.insert(field.choices.begin(), field.initial = no_choice);
    break;
  case VOX_KIND_FLAG:
    field.tag = "boolean";
    field.initial = "false";
    break;
  default: break;
  }
  return field;
}

// For each parameter that has no field yet.
void AddFields(Module &module, std::set<std::string> left_out) {
  module.parameters.push_back(BackendParameter());
  for (const Field &field : module.fields)
    left_out.insert(field.name);
  for (const Parameter &parameter : module.parameters) {
    if (left_out.count(parameter.name) != 0)
      continue;
    module.fields.push_back(FieldFor(parameter));
    if (parameter.kind == VOX_KIND_IMAGE && parameter.Is(VOX_TRAIT_SETS_WINDOW) &&
        !parameter.IsAlwaysRequired())
      module.fields.push_back(
          {"file", "", Text(parameter.name, file_suffix), LabelFor(Text(parameter.name, file_suffix)),
           "The same as a file: an image, or a text matrix whose rows are y and columns x",
           module.fields.back().group, "input"});
  }
}

Module FilterModule(const Operation &operation) {
  const std::vector<vox_result> &results = operation.results;
  Module module{"",         operation.declared->title, operation.declared->summary,
                &operation, operation.parameters,      {InputVolume("input", "The volume to filter", true)}};
  // Scores need a float.
  AddFields(module, {results.front().quantity == VOX_QUANTITY_SCORE ? "output-type" : ""});
  // One of several results may be left out if each is a filter too.
  const bool optional =
      results.size() > 1 && std::all_of(results.begin(), results.end(), [](const vox_result &each) {
        return FindOperation(each.name) != nullptr;
      });
  for (const vox_result &result : results)
    module.fields.push_back({"image", R"(type="scalar" reference="input")", result.name,
                             LabelFor(result.name, result.label), result.help, Group::Data, "output",
                             !optional});
  if (Declares(operation.declared, "peaks"))
    module.fields.insert(
        module.fields.end(),
        {PointList("matches", "Where the template's centre lies in each match, best first", "output"),
         ReturnValue("integer", "matches-found",
                     "How many matches score above 0, up to the number asked for"),
         ReturnValue("double", "best-score", "The best match's score; 0 if there is none")});
  if (operation.name == "ssim")
    module.fields.push_back(ReturnValue(
        "double", "mean-similarity", "The mean over the voxels that count, and whose windows pass no edge"));
  return module;
}

Module TrackingModule() {
  Module module{
      "",
      vox_operation_named("track")->title,
      "Follows points from one volume to another, to a fraction of a voxel",
      nullptr,
      TrackParameters(),
      {InputVolume("reference-volume", "The volume that the points lie in", true),
       InputVolume("deformed-volume", "The volume to find them in, of the same size", true),
       PointList("points", "Track these points, in place of the grid", "input"),
       {"image", R"(type="label")", "mask", "Mask",
        "The specimen, on the reference volume's grid: only voxels above 0 count", Group::Data, "input"},
       {"table", R"(fileExtensions=".csv")", "out", "Table",
        "Each point's place and displacement, with its score and status", Group::Data, "output"},
       {"transform", R"(type="nonlinear" fileExtensions=".nrrd")", "field", "Displacement field",
        "A grid transform that warps the deformed volume back onto the reference", Group::Data, "output"},
       {"image", R"(type="vector" reference="reference_volume")", "strain-field", "Strain images",
        "A volume with a component for each of the table's strains, NaN where nothing was measured",
        Group::Data, "output"},
       PointList("moved-points", "Where the points that were found lie in the deformed volume", "output"),
       ReturnValue("integer", "points-found", "How many points were found"),
       ReturnValue("integer", "points-failed", "How many were not; the table says why")}};
  // There is one frame, and a transform is float64 and filled in.
  AddFields(module, {"keep-gaps", "output-type", "preview", "reference", "show"});
  // The table need not be asked for.
  module.parameters.front().suggestion = "/dev/null";
  return module;
}

} // namespace

std::string Field::Identifier() const {
  std::string identifier = name;
  std::replace(identifier.begin(), identifier.end(), '-', '_');
  return identifier;
}

Module ModuleNamed(const std::string &name) {
  std::vector<Module> modules = {TrackingModule()};
  for (const Operation &operation : Operations())
    if (operation.declared->title != nullptr)
      modules.push_back(FilterModule(operation));
  for (Module &module : modules) {
    std::istringstream words(module.title.insert(0, "Voxfilt "));
    for (std::string word; words >> word;)
      module.name += LabelFor(word);
    // Inputs come first, in the form and in the call.
    std::stable_partition(module.fields.begin(), module.fields.end(),
                          [](const Field &field) { return field.channel == "input"; });
    if (module.name == name)
      return module;
  }
  throw std::logic_error("there is no module " + name);
}

} // namespace voxfilt
