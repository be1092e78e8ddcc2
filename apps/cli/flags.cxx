#include "flags.h"

#include "io/common/formats.h"
#include "jobs/backend.h"
#include "jobs/raw_flags.h"

#include <regex>

namespace voxfilt {
namespace {

std::string ValueName(const Parameter &parameter) {
  switch (parameter.kind) {
  case VOX_KIND_LENGTHS:
  case VOX_KIND_WHOLE_LENGTHS: return "LENGTH";
  case VOX_KIND_COUNT: return "N";
  case VOX_KIND_CHOICE: return Join(parameter.ChoiceNames(), "|");
  case VOX_KIND_CHOICE_OR_NUMBER: return Join(parameter.ChoiceNames(), "|") + "|NUMBER";
  case VOX_KIND_TAPS: return "TAPS";
  case VOX_KIND_IMAGE:
  case VOX_KIND_INPUT: return parameter.placeholder;
  default: return "NUMBER";
  }
}

void AddParameter(CLI::App &command, const Parameter &parameter, Typed &typed) {
  const auto keep = [&typed, name = parameter.name](const std::string &text) { typed[name] = text; };
  if (parameter.kind == VOX_KIND_FLAG)
    command.add_flag_callback(
        parameter.Label(), [keep] { keep(""); }, parameter.help);
  // Were CLI11 to insist on a flag, it would call one that is misspelt missing.
  else if (!parameter.Is(VOX_TRAIT_POSITIONAL))
    command.add_option_function<std::string>(parameter.Label(), keep, parameter.help)
        ->type_name(ValueName(parameter) + (parameter.IsAlwaysRequired() ? " REQUIRED" : ""))
        ->default_str(parameter.default_text != nullptr ? parameter.default_text : "");
}

const Parameter &SpacingParameter() {
  static const Parameter spacing{
      "spacing", VOX_KIND_LENGTHS,
      "The size of IN's voxels, in place of what its file says: 0.4um or 0.4,0.4,2um"};
  return spacing;
}

std::vector<double> ReadSpacing(const Typed &typed) {
  const Arguments flag({SpacingParameter()}, typed);
  if (!flag.Has("spacing"))
    return {};
  const std::vector<double> &lengths = flag.Numbers("spacing");
  if (!flag.UseMillimetres() || *std::min_element(lengths.begin(), lengths.end()) == 0)
    throw UsageError("--spacing '" + flag.AsTyped("spacing") +
                     "': give lengths above 0, with their unit: mm, um or nm");
  return lengths;
}

void ParseDevices(const std::string &text, vox_context_options &options) {
  static const std::regex list(R"(\d{1,4}(, ?\d{1,4}){0,15})");
  static_assert(VOX_MAX_DEVICES == 16);
  if (text.size() > 100 || !std::regex_match(text, list))
    throw UsageError("--devices '" + text +
                     "': give up to 16 GPUs' numbers, as 'voxfilt info' lists them, such as 0,1");
  for (const std::string &number : CLI::detail::split(text, ','))
    options.devices[options.device_count++] = std::stoi(number);
}

} // namespace

void UseFlagsInMessages() {
  terms = {"--series",  "--size",     "--input-type", "--byte-order", "--output-type", "--format",
           "--out-dir", "--compress", "--force",      "--memory",     "--units"};
}

CLI::App &AddCommand(CLI::App &app, const std::string &name, const std::string &summary) {
  CLI::App &command = *app.add_subcommand(name, summary);
  command.set_version_flag("--version", Text("voxfilt ", vox_version()));
  return command;
}

void AddParameters(CLI::App &command, const std::vector<Parameter> &parameters, Typed &typed) {
  for (const Parameter &parameter : parameters)
    AddParameter(command, parameter, typed);
}

void AddLogFlags(CLI::App &command, Log &log) {
  CLI::Option *quiet = command.add_flag("--quiet", log.quiet, "Print no warnings and no progress bar");
  command.add_flag("--verbose", log.verbose, "Say what ran, and how long each stage took")->excludes(quiet);
}

std::string InBytes(const std::string &size) {
  const std::string advice = "'" + size + "' is no size; write a whole number and a unit, such as 512M or 2G";
  std::string bytes = size;
  try {
    if (size.find('-') == std::string::npos && CLI::AsSizeValue(false)(bytes).empty() && bytes != "0")
      return bytes;
  } catch (const CLI::ValidationError &) {
    throw CLI::ValidationError(advice);
  }
  throw CLI::ValidationError(advice);
}

void AddResourceFlags(CLI::App &command, vox_context_options &options) {
  command
      .add_option_function<std::string>(
          "--devices", [&options](const std::string &text) { ParseDevices(text, options); },
          "The GPUs that share the work, as 'voxfilt info' numbers them; 0 by default")
      ->type_name("N,N...");
  command
      .add_option("--threads", options.threads,
                  "How many CPU threads to use; OMP_NUM_THREADS or all processors by default")
      ->check(CLI::Range(1, VOX_MAX_THREADS).description(""))
      ->type_name("N");
  command.add_option("--gpu-memory", options.gpu_memory, "The most GPU memory to use, such as 512M or 2G")
      ->transform(InBytes)
      ->type_name("SIZE");
}

void AddInputFlags(CLI::App &command, Typed &typed) {
  command
      .add_option_function<std::string>(
          "--series", [&typed](const std::string &text) { typed["series"] = text; },
          "Which DICOM series, or which of a TIFF's images, to read, as 'voxfilt info IN' lists them")
      ->type_name("N|UID|NAME");
  AddParameter(command, SpacingParameter(), typed);
  AddParameters(command, RawParameters(), typed);
}

ReadOptions ReadOptionsFor(const Typed &typed, vox_context *context) {
  const auto series = typed.find("series");
  return {ReadRawFlags(typed),
          series == typed.end() ? "" : series->second,
          {CpuOf(context).threads},
          ReadSpacing(typed)};
}

CLI::Option *AddForceFlag(CLI::App &command, Call &call) {
  return command.add_flag("--force", call.force, "Replace outputs that exist");
}

void AddSharedFlags(CLI::App &command, Call &call) {
  command.footer("Formats, by extension: " + KnownExtensions() +
                 ", .dcm. An OUT that ends in / is a DICOM series, and one with {} in it a picture for each "
                 "slice. A filtered PNG, BMP or JPEG keeps the input's type by default");
  AddInputFlags(command, call.typed);
  AddParameter(command, BackendParameter(), call.typed);
  AddResourceFlags(command, call.options);
  AddLogFlags(command, call.log);
}

} // namespace voxfilt
