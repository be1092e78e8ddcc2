#include "filter_job.h"

namespace voxfilt {
namespace {

Plans MakePlans(const JobSettings &settings, const ImageHeader &image) {
  Plans plans;
  const int64_t count = settings.operands.ChannelsFor(image);
  for (int64_t channel = 0; channel < count; ++channel) {
    const auto make = [&] {
      return settings.operation.plan(
          {settings.context, image, settings.arguments, settings.operands, channel});
    };
    const bool may_be_alpha = count % 2 == 0 && count <= 4 && channel == count - 1;
    const char *const alpha_hint = may_be_alpha ? " (if that is alpha, save the images without it)" : "";
    plans.push_back(count == 1 ? make() : Explained(Text("channel ", channel, alpha_hint), make));
  }
  const vox_type type = InfoOf(plans.front()).output_type;
  if (settings.ListsPeaks() && type != VOX_FLOAT32 && type != VOX_FLOAT64)
    throw UsageError(Text("--", settings.operation.peak_count, " needs --output-type float32 or float64"));
  return plans;
}

const Plan &PlanOfVolume(const Plans &plans, int64_t volume) {
  return plans[static_cast<size_t>(volume) % plans.size()];
}

// The report is the last volume's, with the warnings of all.
vox_report FilterVolumes(const Plans &plans, const Image &input, const std::vector<Image> &outputs) {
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
    Check(vox_run(PlanOfVolume(plans, volume).get(), &source, pointers.data(),
                  static_cast<int32_t>(pointers.size()), nullptr, &report));
    warnings |= report.warnings;
  }
  report.warnings = warnings;
  return report;
}

void WarnOfBits(uint32_t warnings, const std::string &name, const Log &log) {
  for (const vox_warning warning : {VOX_WARNING_NAN_TO_ZERO, VOX_WARNING_KERNEL_CAPPED})
    if ((warnings & warning) != 0)
      log.Warn(Text(name, vox_warning_text(warning),
                    warning == VOX_WARNING_KERNEL_CAPPED ? " (--radius lifts the cap)" : ""));
}

} // namespace

FilterJob::FilterJob(const JobSettings &settings, const JobFiles &files)
    : settings_(settings), input_(files.input), writer_(files.outputs, settings.writing),
      reader_(input_, settings.reading), found_(Explained("cannot filter " + Quoted(input_), [&] {
        return settings.plans.Find(reader_.Header(), [&] { return MakePlans(settings, reader_.Header()); });
      })) {
  const vox_plan_info info = InfoOf(found_.plans->front());
  output_header_ = reader_.Header().Region(info.output_origin, info.output_extent);
  output_header_.type = info.output_type;
  if (!settings.batch)
    settings.operands.CheckNotMistakenForOutput(reader_.Header(), files.outputs.front());
  losses_ = writer_.Check(output_header_);
  open_ms_ = stopwatch_.Lap();
}

size_t FilterJob::ByteCount() const {
  return reader_.Header().ByteCount() + settings_.operation.results.size() * output_header_.ByteCount();
}

void FilterJob::Announce(const Log &log) const {
  const std::string name = Quoted(input_) + ": ";
  log.WarnOfEach(reader_.Warnings());
  if (settings_.arguments.UseMillimetres() && !reader_.SpacingDoubt().empty())
    log.Warn(name + reader_.SpacingDoubt() + "; give lengths in voxels to be sure of them");
  const vox_plan_info info = InfoOf(found_.plans->front());
  if (settings_.arguments.UseMillimetres() && info.radius[0] + info.radius[1] + info.radius[2] == 0)
    log.Warn(name + "at its spacing the window is a single voxel; give a larger length");
  for (const std::string &warning : settings_.operands.CompareGrids(reader_))
    log.Warn(name + warning);
  log.WarnOfEach(losses_);
  const std::vector<int64_t> sizes = reader_.Header().Sizes(), output_sizes = output_header_.Sizes();
  log.Detail(Text(name, settings_.operation.name, " of ", Join(sizes, " x "), " ",
                  vox_type_name(reader_.Header().type), " to ",
                  sizes == output_sizes ? "" : Join(output_sizes, " x ") + " ",
                  vox_type_name(output_header_.type), ", radius ", Join(info.radius, ","), " voxels",
                  found_.reused ? ", with another input's plan" : ""));
}

std::string FilterJob::ListPeaks(const Image &input, const Image &scores) const {
  const ImageHeader &header = input.Header();
  const PeakTable table =
      settings_.batch ? PeakTable::OfBatch(input_) : PeakTable::OfImage(header, scores.Header());
  const auto most = static_cast<int64_t>(settings_.arguments.Number(settings_.operation.peak_count));
  std::string text = settings_.batch ? "" : table.Header();
  for (int64_t volume = 0; volume < header.VolumeCount(); ++volume)
    for (const vox_peak &peak :
         FindPeaks(PlanOfVolume(*found_.plans, volume), input.Volume(volume), scores.Volume(volume), most))
      text += table.Row(volume / header.channels, volume % header.channels, peak);
  return text;
}

std::string FilterJob::Run(const Log &log) {
  Announce(log);
  stopwatch_.Lap();
  std::vector<Image> results;
  std::string peaks;
  double read_ms = 0, filter_ms = 0;
  {
    const Image image = reader_.Read(settings_.reading.effort);
    read_ms = open_ms_ + stopwatch_.Lap();
    const vox_report report = Explained("cannot filter " + Quoted(input_), [&] {
      for (size_t index = 0; index < settings_.operation.results.size(); ++index)
        results.emplace_back(output_header_);
      const vox_report last = FilterVolumes(*found_.plans, image, results);
      if (settings_.ListsPeaks())
        peaks = ListPeaks(image, results.front());
      return last;
    });
    filter_ms = stopwatch_.Lap();
    WarnOfBits(report.warnings, Quoted(input_) + ": ", log);
    log.Detail(DescribeRun(report));
  }
  writer_.Write(results, settings_.reading.effort);
  log.Detail(Text("read ", Fixed(read_ms, 1), " ms, filter ", Fixed(filter_ms, 1), " ms, write ",
                  Fixed(stopwatch_.Lap(), 1), " ms"));
  return peaks;
}

} // namespace voxfilt
