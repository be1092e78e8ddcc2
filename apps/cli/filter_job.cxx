#include "filter_job.h"

#include "common/stopwatch.h"
#include "io/reader.h"
#include "io/writer.h"

namespace voxfilt {
namespace {

// The report is the last volume's, with the warnings of all.
vox_report FilterVolumes(const Plan &plan, const Image &input, const std::vector<Image> &outputs) {
  auto report = VOX_INIT(vox_report);
  uint32_t warnings = 0;
  std::vector<vox_view> views(outputs.size());
  std::vector<const vox_view *> pointers(outputs.size());
  for (int64_t volume = 0; volume < input.Header().VolumeCount(); ++volume) {
    for (size_t index = 0; index < outputs.size(); ++index) {
      views[index] = outputs[index].Volume(volume);
      pointers[index] = &views[index];
    }
    const vox_view source = input.Volume(volume);
    Check(vox_run(plan.get(), &source, pointers.data(), static_cast<int32_t>(pointers.size()), nullptr,
                  &report));
    warnings |= report.warnings;
  }
  report.warnings = warnings;
  return report;
}

void WarnOfBits(uint32_t warnings, const Log &log) {
  for (const vox_warning warning : {VOX_WARNING_NAN_TO_ZERO, VOX_WARNING_KERNEL_CAPPED})
    if ((warnings & warning) != 0)
      log.Warn(Text(vox_warning_text(warning),
                    warning == VOX_WARNING_KERNEL_CAPPED ? " (--radius lifts the cap)" : ""));
}

std::string DescribeRun(const vox_report &report) {
  const std::string resources =
      report.backend == VOX_BACKEND_CPU
          ? Text(vox_instruction_set_name(report.instruction_set), ", threads ", report.threads)
          : Text(report.gpu_memory >> 20, " MiB of GPU memory");
  return Text("back end ", vox_backend_name(report.backend), " (", resources, "), method ", report.method);
}

} // namespace

void RunFilterJob(const Operation &operation, const Arguments &arguments, const std::filesystem::path &input,
                  const std::vector<std::filesystem::path> &outputs, vox_context *context, const Log &log) {
  // Whatever can be refused is refused before the voxels are read.
  Stopwatch stopwatch;
  const ImageWriter writer(outputs);
  const ImageReader reader(input);
  const Plan plan = operation.plan({context, reader.Header(), arguments});
  const vox_plan_info info = InfoOf(plan);
  ImageHeader header = reader.Header();
  header.type = info.output_type;
  const std::vector<std::string> losses = writer.Check(header);
  const double open_ms = stopwatch.Lap();
  Check(vox_context_prepare(context, VOX_BACKEND_DEFAULT));
  const double start_ms = stopwatch.Lap();

  log.WarnOfEach(reader.Warnings());
  if (arguments.UseMillimetres() && !reader.SpacingDoubt().empty())
    log.Warn(Quoted(input) + ": " + reader.SpacingDoubt() + "; give lengths in voxels to be sure of them");
  log.WarnOfEach(losses);
  log.Detail(Text(operation.name, " of ", Join(header.Sizes(), " x "), " ",
                  vox_type_name(reader.Header().type), " to ", vox_type_name(header.type), ", radius ",
                  Join(info.radius, ","), " voxels"));

  std::vector<Image> results;
  double read_ms = 0, filter_ms = 0;
  {
    const Image image = reader.Read();
    read_ms = open_ms + stopwatch.Lap();
    for (size_t index = 0; index < outputs.size(); ++index)
      results.emplace_back(header);
    const vox_report report = FilterVolumes(plan, image, results);
    filter_ms = stopwatch.Lap();
    WarnOfBits(report.warnings, log);
    log.Detail(DescribeRun(report));
    if (report.backend == VOX_BACKEND_CUDA && start_ms >= 1)
      log.Detail(Text("the GPU started in ", Fixed(start_ms, 1), " ms"));
  }
  writer.Write(results);
  log.Detail(Text("read ", Fixed(read_ms, 1), " ms, filter ", Fixed(filter_ms, 1), " ms, write ",
                  Fixed(stopwatch.Lap(), 1), " ms"));
}

} // namespace voxfilt
