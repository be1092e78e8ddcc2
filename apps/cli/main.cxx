#include "bench/bench.h"
#include "common/program.h"
#include "filter_job.h"
#include "info.h"
#include "io/formats.h"

namespace voxfilt {
namespace {

const char *const input_help = "An image file, or a folder that holds a DICOM series";

CLI::App &AddCommand(CLI::App &app, const std::string &name, const std::string &summary) {
  CLI::App &command = *app.add_subcommand(name, summary);
  command.set_version_flag("--version", Text("voxfilt ", vox_version()));
  return command;
}

void AddParameter(CLI::App &command, const Parameter &parameter, Typed &typed) {
  const auto keep = [&typed, name = parameter.name](const std::string &text) { typed[name] = text; };
  CLI::Option *option = command.add_option_function<std::string>("--" + parameter.name, keep, parameter.help);
  const bool lengths = parameter.kind == Kind::Lengths || parameter.kind == Kind::WholeLengths;
  option->type_name(lengths ? "LENGTH" : "NUMBER");
  if (parameter.kind == Kind::Choice)
    option->type_name(Join(parameter.ChoiceNames(), "|"));
  option->required(parameter.required)->default_str(parameter.default_text);
}

void AddLogFlags(CLI::App &command, Log &log) {
  CLI::Option *quiet = command.add_flag("--quiet", log.quiet, "Print no warnings");
  command.add_flag("--verbose", log.verbose, "Say what ran, and for how long")->excludes(quiet);
}

int32_t ParseDevice(const std::string &text) {
  if (text.find(',') != std::string::npos)
    throw UsageError("--devices '" + text + "': a job runs on one GPU; name one");
  if (text.empty() || text.size() > 4 || text.find_first_not_of("0123456789") != std::string::npos)
    throw UsageError("--devices '" + text + "': give a GPU's number, as 'voxfilt info' lists it");
  return std::stoi(text);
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
          "--devices", [&options](const std::string &text) { options.device = ParseDevice(text); },
          "The GPU to use, as 'voxfilt info' numbers them")
      ->type_name("N");
  command.add_option("--threads", options.threads, "How many CPU threads to use; all processors by default")
      ->check(CLI::Range(1, VOX_MAX_THREADS).description(""))
      ->type_name("N");
  command.add_option("--gpu-memory", options.gpu_memory, "The most GPU memory to use, such as 512M or 2G")
      ->transform(InBytes)
      ->type_name("SIZE");
}

void AddFilter(CLI::App &app, const Operation &operation) {
  struct Call {
    std::string input;
    std::vector<std::string> outputs;
    Typed typed;
    vox_context_options options = VOX_INIT(vox_context_options);
    Log log;
  };
  const auto call = std::make_shared<Call>();
  call->outputs.resize(operation.results.size());

  CLI::App &command = AddCommand(app, operation.name, operation.summary);
  command.footer("Formats, by extension: " + KnownExtensions());
  command.add_option("IN", call->input, input_help)->required()->type_name("");
  for (size_t index = 0; index < operation.results.size(); ++index) {
    const Result &result = operation.results[index];
    const bool alone = operation.results.size() == 1;
    command.add_option(alone ? "OUT" : "--" + result.name, call->outputs[index], result.help)
        ->required()
        ->type_name(alone ? "" : "OUT");
  }
  for (const Parameter &parameter : operation.parameters)
    AddParameter(command, parameter, call->typed);
  static const Parameter backend{
      "backend",
      Kind::Choice,
      "Where to run; by default VOXFILT_BACKEND, else auto",
      "",
      {{"auto", VOX_BACKEND_AUTO}, {"cpu", VOX_BACKEND_CPU}, {"cuda", VOX_BACKEND_CUDA}}};
  AddParameter(command, backend, call->typed);
  AddResourceFlags(command, call->options);
  AddLogFlags(command, call->log);

  command.callback([call, &operation] {
    const Arguments arguments(operation.parameters, call->typed);
    if (const Arguments where({backend}, call->typed); where.Has("backend"))
      call->options.backend = where.Chosen<vox_backend>("backend");
    const Context context = MakeContext(call->options);
    RunFilterJob(operation, arguments, call->input, {call->outputs.begin(), call->outputs.end()},
                 context.get(), call->log);
  });
}

void AddInfo(CLI::App &app) {
  const auto log = std::make_shared<Log>();
  CLI::App &command = AddCommand(app, "info", "The processors that can be used, or what IN holds");
  const CLI::Option *input = command.add_option("IN", input_help)->type_name("");
  AddLogFlags(command, *log);
  command.callback([input, log] {
    if (input->count() == 0)
      PrintDevices();
    else
      PrintImageInfo(input->results().front(), *log);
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
  app.description("Fast neighbourhood filters for 2D and 3D images, on the CPU or a CUDA GPU");
  for (const Operation &operation : Operations())
    AddFilter(app, operation);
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
