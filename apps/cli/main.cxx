#include "batch.h"
#include "batch_names.h"
#include "bench/bench.h"
#include "common/program.h"
#include "filter_job.h"
#include "info.h"
#include "preview/names.h"
#include "raw_flags.h"
#include "track/job.h"
#include "track/parameters.h"

#include <regex>

namespace voxfilt {
namespace {

const char *const input_help = "An image file, or a folder that holds a DICOM series";

CLI::App &AddCommand(CLI::App &app, const std::string &name, const std::string &summary) {
  CLI::App &command = *app.add_subcommand(name, summary);
  command.set_version_flag("--version", Text("voxfilt ", vox_version()));
  return command;
}

std::string ValueName(const Parameter &parameter) {
  switch (parameter.kind) {
  case Kind::Lengths:
  case Kind::WholeLengths: return "LENGTH";
  case Kind::Size: return "X,Y[,Z]";
  case Kind::Count: return "N";
  case Kind::Choice: return Join(parameter.ChoiceNames(), "|");
  case Kind::Taps: return "TAPS";
  case Kind::Image: return parameter.output ? "OUT" : "FILE";
  case Kind::Table: return "CSV";
  case Kind::Picture: return "PNG";
  default: return "NUMBER";
  }
}

void AddParameter(CLI::App &command, const Parameter &parameter, Typed &typed) {
  const auto keep = [&typed, name = parameter.name](const std::string &text) { typed[name] = text; };
  if (parameter.kind == Kind::Flag)
    command.add_flag_callback(
        parameter.Label(), [keep] { keep(""); }, parameter.help);
  else if (!parameter.positional)
    command.add_option_function<std::string>(parameter.Label(), keep, parameter.help)
        ->type_name(ValueName(parameter))
        ->required(parameter.required && parameter.excludes.empty())
        ->default_str(parameter.default_text);
}

void AddParameters(CLI::App &command, const std::vector<Parameter> &parameters, Typed &typed) {
  for (const Parameter &parameter : parameters)
    AddParameter(command, parameter, typed);
}

void AddLogFlags(CLI::App &command, Log &log) {
  CLI::Option *quiet = command.add_flag("--quiet", log.quiet, "Print no warnings and no progress bar");
  command.add_flag("--verbose", log.verbose, "Say what ran, and how long each stage took")->excludes(quiet);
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
  command.add_option("--threads", options.threads, "How many CPU threads to use; all processors by default")
      ->check(CLI::Range(1, VOX_MAX_THREADS).description(""))
      ->type_name("N");
  command.add_option("--gpu-memory", options.gpu_memory, "The most GPU memory to use, such as 512M or 2G")
      ->transform(InBytes)
      ->type_name("SIZE");
}

// What the filters and track take alike.
struct Call {
  std::vector<std::string> files;
  Typed typed;
  vox_context_options options = VOX_INIT(vox_context_options);
  Log log;
};

void AddInputFlags(CLI::App &command, Typed &typed) {
  command
      .add_option_function<std::string>(
          "--series", [&typed](const std::string &text) { typed["series"] = text; },
          "Which of a folder's DICOM series to read, as 'voxfilt info IN' lists them")
      ->type_name("N|UID");
  AddParameters(command, RawParameters(), typed);
}

ReadOptions ReadOptionsFor(const Typed &typed, vox_context *context) {
  const auto series = typed.find("series");
  return {ReadRawFlags(typed), series == typed.end() ? "" : series->second, {CpuOf(context).threads}};
}

void AddSharedFlags(CLI::App &command, Call &call) {
  command.footer("Formats, by extension: " + KnownExtensions() +
                 ", .dcm. An OUT that ends in / is a DICOM series");
  AddInputFlags(command, call.typed);
  AddParameter(command, BackendParameter(), call.typed);
  AddResourceFlags(command, call.options);
  AddLogFlags(command, call.log);
}

struct FilterCall : Call {
  // By result, where there are several.
  std::vector<std::string> named_outputs;
  std::optional<std::string> out_dir, format, preview;
  bool compress = false;
  size_t memory = 0;
};

// Moves KERNEL or TEMPLATE from the files, where it follows the inputs, to what was typed.
void TakePositional(const Parameter &parameter, FilterCall &call) {
  const std::string label = parameter.Label();
  const ptrdiff_t outputs = call.out_dir ? 0 : 1,
                  others = static_cast<ptrdiff_t>(call.files.size()) - outputs;
  if (call.typed.count(parameter.excludes) != 0) {
    if (!call.out_dir && others == 2)
      throw UsageError(Text("give either ", label, " or --", parameter.excludes,
                            ", not both; to filter several inputs, add --out-dir DIR"));
    return;
  }
  if (others < 2)
    throw UsageError(Text(
        call.out_dir ? "name each IN, and then " + label : "name IN, " + label + " and OUT",
        parameter.excludes.empty() ? "" : "; or give --" + parameter.excludes + " in place of " + label));
  if (!call.out_dir && others > 2)
    throw UsageError(Text(call.files.size(), " files were named, for IN, ", label,
                          " and OUT; to filter several inputs, add --out-dir DIR and end with ", label));
  const auto place = call.files.begin() + (others - 1);
  call.typed[parameter.name] = *place;
  call.files.erase(place);
}

JobFiles NameOneJob(const Operation &operation, const FilterCall &call) {
  const bool positional = call.named_outputs.empty();
  if (call.files.size() > (positional ? 2 : 1))
    throw UsageError(Text(call.files.size(), " files were named, but ", operation.name, " takes one IN",
                          positional ? " and one OUT" : "", "; to filter them all, add --out-dir DIR"));
  if (positional && call.files.size() == 1)
    throw UsageError("name OUT after IN, or add --out-dir DIR");
  if (positional)
    return {call.files[0], {call.files[1]}};
  for (size_t index = 0; index < operation.results.size(); ++index)
    if (call.named_outputs[index].empty())
      throw UsageError("--" + operation.results[index].name + " OUT is required, unless --out-dir is given");
  return {call.files[0], {call.named_outputs.begin(), call.named_outputs.end()}};
}

void RunFilter(const Operation &operation, FilterCall &call) {
  for (const Parameter &parameter : operation.parameters)
    if (parameter.positional)
      TakePositional(parameter, call);
  const Arguments arguments(operation.parameters, call.typed);
  const Context context = ContextFor(call.typed, call.options);
  const ReadOptions reading = ReadOptionsFor(call.typed, context.get());
  const WriteOptions writing{reading.raw, call.compress};
  const Operands operands(operation.parameters, arguments, call.log);
  PlanCache plans(arguments.UseMillimetres());
  const JobSettings settings{operation,  arguments,     operands, reading,
                             writing,    context.get(), plans,    call.out_dir.has_value(),
                             call.memory};
  std::vector<JobFiles> jobs =
      call.out_dir ? NameBatch(settings, {call.files.begin(), call.files.end()}, *call.out_dir, call.format)
                   : std::vector{NameOneJob(operation, call)};
  CheckRawFlagsFit(reading.raw, jobs, arguments.UseMillimetres());
  for (const JobFiles &job : jobs)
    for (const std::filesystem::path &output : job.outputs)
      operands.CheckNoneIsReplaced(output);
  if (call.preview)
    NamePreviews(*call.preview, settings, jobs);
  if (call.out_dir)
    RunBatch(settings, jobs, *call.out_dir, call.log);
  else
    RunAlone(settings, jobs.front(), call.log);
}

void AddFileOptions(CLI::App &command, const Operation &operation, FilterCall &call) {
  const bool positional = operation.results.size() == 1;
  std::string names = "IN", help = Text("IN: ", input_help);
  for (const Parameter &parameter : operation.parameters)
    if (parameter.positional) {
      names += " " + parameter.Label();
      help += Text(". ", parameter.Label(), ": ", parameter.help);
    }
  if (positional)
    help = Text(names, " OUT. ", help, ". OUT: ", operation.results[0].help);
  command.add_option("FILE", call.files, help + ". With --out-dir, any number of INs and no OUT")
      ->required()
      ->type_name("");
  CLI::Option *out_dir = command
                             .add_option_function<std::string>(
                                 "--out-dir", [&call](const std::string &text) { call.out_dir = text; },
                                 "The folder for the outputs, which are named after their inputs")
                             ->type_name("DIR");
  command
      .add_option_function<std::string>(
          "--format", [&call](const std::string &text) { call.format = text; },
          "The extension of the outputs in --out-dir, or dicom; each input's own by default")
      ->type_name("EXT")
      ->needs(out_dir);
  command
      .add_option_function<std::string>(
          "--preview", [&call](const std::string &text) { call.preview = text; },
          "A picture of the image before and after; {} in the name stands for IN's name")
      ->type_name("PNG");
  command.add_flag("--compress", call.compress, "Compress NRRD, MetaImage and TIFF outputs");
  command
      .add_option("--memory", call.memory,
                  "The most memory for images, such as 512M or 2G; larger ones go slab by slab")
      ->transform(InBytes)
      ->type_name("SIZE");
  call.named_outputs.resize(positional ? 0 : operation.results.size());
  for (size_t index = 0; index < call.named_outputs.size(); ++index) {
    const Result &result = operation.results[index];
    command.add_option("--" + result.name, call.named_outputs[index], result.help)
        ->type_name("OUT")
        ->excludes(out_dir);
  }
}

void AddFilter(CLI::App &app, const Operation &operation) {
  const auto call = std::make_shared<FilterCall>();
  CLI::App &command = AddCommand(app, operation.name, operation.summary);
  AddFileOptions(command, operation, *call);
  AddParameters(command, operation.parameters, call->typed);
  AddSharedFlags(command, *call);
  command.callback([call, &operation] { RunFilter(operation, *call); });
}

void RunTrack(const Call &call) {
  const Arguments arguments(TrackParameters(), call.typed);
  const Context context = ContextFor(call.typed, call.options);
  const ReadOptions reading = ReadOptionsFor(call.typed, context.get());
  std::vector<JobFiles> inputs(call.files.size());
  std::transform(call.files.begin(), call.files.end(), inputs.begin(), [](const std::string &file) {
    return JobFiles{file, {}};
  });
  CheckRawFlagsFit(reading.raw, inputs, arguments.UseMillimetres());
  TrackSeries({{call.files.begin(), call.files.end()}, arguments, reading, context.get(), call.log});
}

void AddTrack(CLI::App &app) {
  const auto call = std::make_shared<Call>();
  CLI::App &command =
      AddCommand(app, "track", "Follows points through a series of images, to a fraction of a voxel");
  command
      .add_option(
          "FILE", call->files,
          "REFERENCE DEFORMED..., in the order of time. Each is an image file or a DICOM folder; a 4D file "
          "gives each of its time points")
      ->required()
      ->type_name("");
  AddParameters(command, TrackParameters(), call->typed);
  AddSharedFlags(command, *call);
  command.callback([call] { RunTrack(*call); });
}

void AddInfo(CLI::App &app) {
  const auto log = std::make_shared<Log>();
  const auto typed = std::make_shared<Typed>();
  CLI::App &command = AddCommand(app, "info", "The processors that can be used, or what IN holds");
  const CLI::Option *input = command.add_option("IN", input_help)->type_name("");
  AddInputFlags(command, *typed);
  AddLogFlags(command, *log);
  command.callback([input, log, typed] {
    const ReadOptions reading = ReadOptionsFor(*typed, nullptr);
    std::vector<JobFiles> files;
    if (input->count() != 0)
      files.push_back({input->results().front(), {}});
    CheckRawFlagsFit(reading.raw, files, false);
    if (files.empty())
      PrintDevices();
    else
      PrintImageInfo(files.front().input, reading, *log);
  });
}

void AddBench(CLI::App &app) {
  const auto request = std::make_shared<BenchRequest>();
  CLI::App &command = AddCommand(app, "bench", "Times standard workloads, and prints a TSV table");
  command
      .add_option("PREFIX", request->selection,
                  "The start of workloads' names, or a full name; all by default")
      ->type_name("");
  command.add_option("--mode", request->mode, "Images in GPU memory, or an ITK filter on the GPU or the CPU")
      ->check(CLI::IsMember({"device", "host", "cpu"}).description(""))
      ->type_name("device|host|cpu");
  command.add_flag("--stock", request->stock, "Also time stock ITK, on the same threads");
  AddResourceFlags(command, request->options);
  command.callback([request] { RunBench(*request); });
}

void DefineProgram(CLI::App &app) {
  app.description(
      "Fast neighbourhood filters and point tracking for 2D and 3D images, on the CPU or a CUDA GPU");
  for (const Operation &operation : Operations())
    AddFilter(app, operation);
  AddTrack(app);
  AddInfo(app);
  AddBench(app);
  // With a least count of 1, CLI11 would not name a mistyped command.
  app.require_subcommand(0, 1);
  app.callback([&app] {
    if (app.get_subcommands().empty())
      throw UsageError("name a command\n\n" + app.help());
  });
}

} // namespace
} // namespace voxfilt

int main(int argc, char **argv) { return voxfilt::RunProgram("voxfilt", argc, argv, voxfilt::DefineProgram); }
