#include "bench/bench.h"
#include "common/program.h"
#include "filter_commands.h"
#include "flags.h"
#include "info.h"
#include "jobs/filter/filter_job.h"
#include "jobs/raw_flags.h"
#include "jobs/track/frame_order.h"
#include "jobs/track/job.h"
#include "jobs/track/parameters.h"

namespace voxfilt {
namespace {

void RunTrack(const Call &call) {
  const Arguments arguments(TrackParameters(), call.typed);
  const Context context = ContextFor(call.typed, call.options);
  const ReadOptions reading = ReadOptionsFor(call.typed, context.get());
  std::vector<JobFiles> inputs(call.files.size());
  std::transform(call.files.begin(), call.files.end(), inputs.begin(), [](const std::string &file) {
    return JobFiles{file, {}};
  });
  CheckRawFlagsFit(reading.raw, inputs, arguments.UseMillimetres() && reading.spacing.empty());
  std::vector<std::filesystem::path> files(call.files.begin(), call.files.end());
  if (UndoShellOrder(files))
    call.log.Tell(Text("the frames are tracked in the order of their numbers, from ", Quoted(files.front()),
                       " to ", Quoted(files.back())));
  TrackSeries({files, arguments, reading, context.get(), call.log, call.force});
}

void AddTrack(CLI::App &app) {
  const auto call = std::make_shared<Call>();
  CLI::App &command = AddCommand(app, "track", vox_operation_named("track")->summary);
  command
      .add_option(
          "FILE", call->files,
          "REFERENCE DEFORMED..., in the order of time. Each is an image file or a DICOM folder; a 4D file "
          "gives each of its time points")
      ->required()
      ->type_name("");
  AddParameters(command, TrackParameters(), call->typed);
  AddForceFlag(command, *call);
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
  UseFlagsInMessages();
  app.description(
      "Fast neighbourhood filters and point tracking for 2D and 3D images, on the CPU or a CUDA GPU");
  AddFilterCommands(app);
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
