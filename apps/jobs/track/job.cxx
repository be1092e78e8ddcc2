#include "job.h"

#include "common/progress_bar.h"
#include "failures.h"
#include "field.h"
#include "frames.h"
#include "io/text/points_file.h"
#include "io/writer.h"
#include "jobs/backend.h"
#include "jobs/interruptible.h"
#include "jobs/preview/names.h"
#include "mask.h"
#include "parameters.h"
#include "preview.h"
#include "recorder.h"
#include "remarks.h"

#include <atomic>
#include <cmath>

#include <unistd.h>

namespace voxfilt {
namespace {

std::vector<std::filesystem::path> InputsOf(const TrackRequest &request) {
  std::vector<std::filesystem::path> inputs = request.files;
  for (const char *name : {"points", "mask"})
    if (request.arguments.Has(name))
      inputs.emplace_back(request.arguments.Path(name));
  return inputs;
}

std::filesystem::path TablePath(const Arguments &arguments) {
  const std::string &path = arguments.Path("out");
  if (FindExtension(path) != nullptr || NamesDicomFile(path) ||
      std::filesystem::path(path).extension() == ".img")
    throw UsageError(
        Text("--out ", Quoted(path), " names an image, but --out is the CSV table; --field writes an image"));
  return path;
}

bool IsBlank(const vox_view &image) {
  bool blank = true;
  VisitType(image.type, [&](auto zero) {
    const auto *const voxels = static_cast<const decltype(zero) *>(image.data);
    const int64_t count = image.extent[0] * image.extent[1] * image.extent[2];
    for (int64_t index = 0; index < count && blank; ++index)
      blank = voxels[index * image.stride[0]] == voxels[0];
  });
  return blank;
}

class TrackJob {
public:
  // Whatever can be refused is refused here, before any voxel is read or any output touched.
  explicit TrackJob(const TrackRequest &request);

  TrackResult Run();

private:
  // What a loaded frame leaves once its voxels are gone.
  struct Loaded {
    std::string name;
    std::vector<std::string> warnings;
    int64_t frame_count;
  };

  Tracker StartTracker();
  std::vector<vox_strain> StrainsOf(const std::vector<vox_motion> &motions) const;
  Recorder::Steps RecorderSteps();
  std::optional<Loaded> LoadNext(vox_tracker *tracker);
  Measured TrackFrame(vox_tracker *tracker, const Loaded &frame);
  void TrackFrames(vox_tracker *tracker, Recorder &recorder);
  bool ShowProgress(double share_of_frame);
  void WriteField(FieldFiles &files, int64_t frame, const Measured &measured, const Workers &workers);
  void WriteLastFrame();
  std::string WhatTheTableHolds(int64_t frames) const;

  Stopwatch stopwatch_;
  const TrackRequest &request_;
  const Arguments &arguments_ = request_.arguments;
  const Log &log_ = request_.log;
  FrameSeries series_;
  const ImageHeader &header_ = series_.Reference().Header();
  TrackSpace space_{series_.Reference(), request_.files.front(), WantsMillimetres(arguments_)};
  TrackMask mask_{arguments_, header_, log_};
  vox_track_params params_ = ResolveTrackParams(arguments_, header_, mask_.View());
  vox_strain_params strain_ = StrainParams(arguments_, header_, mask_.View());
  std::optional<Shown> shown_ = ShownFor(arguments_, space_);
  InputGuard guard_;
  GrowingFile table_file_;
  std::vector<FieldFiles> fields_;
  std::optional<ImageWriter> preview_file_;
  std::vector<vox_point> points_;
  std::vector<std::string> labels_;

  std::atomic<int64_t> rows_without_strain_{0};
  ProgressBar bar_;
  std::optional<TrackPreview> preview_;
  int64_t frames_tracked_ = 0, frame_count_;
  std::vector<vox_motion> last_motions_;
  Failures failures_;
  vox_report report_ = VOX_INIT(vox_report);
  TrackTimes ms_;
};

TrackJob::TrackJob(const TrackRequest &request)
    : request_(request),
      series_(request.files, request.reading,
              arguments_.Has("field") || WantsStrain(arguments_) || WantsMillimetres(arguments_)),
      guard_(InputsOf(request), request.reading.raw), table_file_(TablePath(arguments_), request.replace),
      // Rows on the same terminal would run into the bar.
      bar_(!log_.quiet && !request.progress &&
               !(table_file_.IsStandardOutput() && isatty(STDOUT_FILENO) != 0),
           {}),
      frame_count_(series_.FrameCount()) {
  params_.frame_count = frame_count_;
  if (!table_file_.IsStandardOutput())
    guard_.CheckFile(arguments_.Path("out"));
  WriteOptions writing;
  writing.replace = request.replace;
  fields_ = FieldFiles::AskedFor(request, header_, space_.Axes(), params_, writing, guard_);
  if (arguments_.Has("preview")) {
    const std::filesystem::path path = arguments_.Path("preview");
    CheckNamesPng(path);
    preview_file_.emplace(std::vector{path}, writing);
    guard_.CheckFile(path);
  }
  if (arguments_.Has("grid")) {
    points_ = GridPoints(arguments_, header_, params_);
  } else {
    PointsFile file = ReadPoints(arguments_.Path("points"), header_);
    log_.WarnOfEach(file.warnings);
    points_ = std::move(file.points);
    labels_ = std::move(file.labels);
  }
}

Tracker TrackJob::StartTracker() {
  // The first frames are read while the GPU starts.
  series_.ReadAhead(CpuOf(request_.context).threads);
  StartBackend(request_.context, log_);
  bar_.Show(0, "reading");
  const Frame reference = series_.Next().value();
  bar_.Clear();
  log_.WarnOfEach(reference.warnings);
  if (IsBlank(reference.grey))
    log_.Warn(reference.name +
              ": the reference is blank: it has one value throughout, so no point can be found");
  if (preview_file_) {
    vox_view shown = reference.grey;
    if (!series_.Reference().SpacingDoubt().empty())
      std::fill_n(shown.spacing, 3, 1);
    preview_.emplace(shown, params_);
  }
  auto options = VOX_INIT(vox_run_options);
  options.progress = [](void *job, double share) {
    return static_cast<TrackJob *>(job)->ShowProgress(share) ? 0 : 1;
  };
  options.progress_user = this;
  vox_tracker *tracker = nullptr;
  Check(vox_tracker_create(request_.context, &reference.grey, points_.data(),
                           static_cast<int64_t>(points_.size()), &params_, &options, &tracker));
  return {tracker, vox_tracker_destroy};
}

// Returns whether to go on.
bool TrackJob::ShowProgress(double share_of_frame) {
  const double share =
      (static_cast<double>(frames_tracked_) + share_of_frame) / static_cast<double>(frame_count_);
  bar_.Show(share, Text("frame ", frames_tracked_ + 1, " of ", frame_count_));
  if (request_.progress)
    request_.progress(share);
  return !Interruption::Requested();
}

std::vector<vox_strain> TrackJob::StrainsOf(const std::vector<vox_motion> &motions) const {
  const vox_view image = header_.VolumeLayout();
  std::vector<vox_strain> strains(motions.size());
  CheckFinished(vox_track_strain(request_.context, &image, points_.data(), motions.data(),
                                 static_cast<int64_t>(motions.size()), &strain_, strains.data()),
                "fitting strains");
  return strains;
}

Recorder::Steps TrackJob::RecorderSteps() {
  Recorder::Steps steps;
  if (arguments_.Has("strain") || std::any_of(fields_.begin(), fields_.end(), [](const FieldFiles &files) {
        return files.HoldStrain() && files.ForEachFrame();
      }))
    steps.strain = [this](const std::vector<vox_motion> &motions) {
      std::vector<vox_strain> strains = StrainsOf(motions);
      for (size_t index = 0; index < motions.size(); ++index)
        if (motions[index].status == VOX_POINT_OK && std::isnan(strains[index].xx))
          ++rows_without_strain_;
      return strains;
    };
  steps.after_rows = [this](int64_t frame, const Measured &measured) {
    for (FieldFiles &files : fields_)
      if (files.ForEachFrame())
        WriteField(files, frame, measured, {request_.reading.workers.threads});
  };
  return steps;
}

std::optional<TrackJob::Loaded> TrackJob::LoadNext(vox_tracker *tracker) {
  Stopwatch stopwatch;
  std::optional<Frame> frame = series_.Next();
  ms_.wait_for_reads += stopwatch.Lap();
  if (!frame)
    return {};
  Check(vox_tracker_load(tracker, &frame->grey));
  ms_.load += stopwatch.Lap();
  return Loaded{std::move(frame->name), std::move(frame->warnings), frame->frame_count};
}

Measured TrackJob::TrackFrame(vox_tracker *tracker, const Loaded &frame) {
  Measured measured{std::vector<vox_motion>(points_.size())};
  const vox_status status =
      ShowProgress(0) ? vox_tracker_run(tracker, measured.motions.data(), &report_) : VOX_ERROR_CANCELLED;
  if (status == VOX_ERROR_CANCELLED)
    throw std::runtime_error(Text("interrupted at frame ", frames_tracked_ + 1));
  Explained(Text("cannot track frame ", frames_tracked_ + 1), [status] { Check(status); });
  if ((report_.warnings & VOX_WARNING_BLANK_FRAME) != 0) {
    bar_.Clear();
    log_.Warn(Text(frame.name, ": frame ", frames_tracked_ + 1,
                   " is blank: it has one value throughout, so all of its points fail"));
  }
  if (arguments_.Has("details")) {
    measured.details.resize(points_.size());
    Check(vox_tracker_details(tracker, measured.details.data(), sizeof(vox_motion_details)));
  }
  return measured;
}

// Each frame is loaded while the one before it is tracked.
void TrackJob::TrackFrames(vox_tracker *tracker, Recorder &recorder) {
  const auto load_next = [&] { return std::async(std::launch::async, &TrackJob::LoadNext, this, tracker); };
  auto loading = load_next();
  while (const std::optional<Loaded> frame = loading.get()) {
    ms_.wait_for_frames += stopwatch_.Lap();
    loading = load_next();
    frame_count_ = frame->frame_count;
    if (!frame->warnings.empty())
      bar_.Clear();
    log_.WarnOfEach(frame->warnings);

    Measured measured = TrackFrame(tracker, *frame);
    ++frames_tracked_;
    failures_.Add(measured.motions);
    last_motions_ = measured.motions;
    ms_.track += stopwatch_.Lap();
    recorder.Add(std::move(measured));
    ms_.wait_for_output += stopwatch_.Lap();
  }
}

void TrackJob::WriteField(FieldFiles &files, int64_t frame, const Measured &measured,
                          const Workers &workers) {
  Stopwatch stopwatch;
  files.Write(request_.context, frame, points_, measured, workers);
  ms_.field += stopwatch.Lap();
}

void TrackJob::WriteLastFrame() {
  const Workers workers{request_.reading.workers.threads, [](double) {
                          if (Interruption::Requested())
                            throw std::runtime_error("interrupted after the last frame");
                        }};
  workers.Report(0);
  Measured last{last_motions_};
  if (arguments_.Has("strain-field") || (shown_ && IsStrain(*shown_)))
    last.strains = StrainsOf(last.motions);
  if (preview_ && preview_file_) {
    std::vector<Image> picture;
    picture.push_back(shown_ ? preview_->DrawColours(frames_tracked_, points_, last.motions,
                                                     ValuesOf(*shown_, last, space_))
                             : preview_->DrawArrows(frames_tracked_, points_, last.motions));
    preview_file_->Write(picture, workers);
  }
  for (FieldFiles &files : fields_)
    if (!files.ForEachFrame()) {
      bar_.Show(1, "making the field");
      WriteField(files, frames_tracked_, last, workers);
      bar_.Clear();
    }
  for (const FieldFiles &files : fields_)
    files.Finish(log_);
}

std::string TrackJob::WhatTheTableHolds(int64_t frames) const {
  if (frames == 0)
    return "no frame was written to " + table_file_.Name();
  return Text(table_file_.Name(), frames == 1 ? " holds frame 1" : Text(" holds frames 1 to ", frames));
}

TrackResult TrackJob::Run() {
  AnnounceTracking(request_, series_.Reference(), params_, points_.size());
  Tracker tracker = StartTracker();
  Recorder recorder(table_file_,
                    TrackTable(points_, space_, {arguments_.Has("strain"), arguments_.Has("details")}),
                    RecorderSteps(), CpuOf(request_.context).threads);
  ms_.start = stopwatch_.Lap();

  // A later failure replaces an earlier: the output's is about an earlier frame.
  std::string failure;
  const auto attempt = [&failure](auto work) {
    try {
      work();
    } catch (const std::bad_alloc &) {
      failure = "out of memory";
    } catch (const std::exception &error) {
      failure = error.what();
    }
  };
  const Interruption interruption;
  attempt([&] { TrackFrames(tracker.get(), recorder); });
  attempt([&] { recorder.Finish(); });
  ms_.wait_for_output += stopwatch_.Lap();
  bar_.Clear();
  // A field needs the memory.
  tracker.reset();
  if (const std::string summary = failures_.Summary(params_); !summary.empty())
    log_.Warn(summary);
  if (rows_without_strain_ > 0)
    log_.Warn(Text("the strain is NaN in ", rows_without_strain_.load(),
                   " rows that are ok: the good points near them lie ",
                   TrackedAxes(header_) == 2 ? "on one line" : "in one plane",
                   "; give points at several places along each axis"));
  if (failure.empty())
    attempt([&] { WriteLastFrame(); });
  if (!failure.empty())
    throw std::runtime_error(failure + "\n  " + WhatTheTableHolds(recorder.Written().frames));
  log_.Detail(DescribeRun(report_));
  TellTimes(request_, ms_, series_, recorder.Written());
  return {series_.LastHeader(), std::move(points_), std::move(labels_), std::move(last_motions_)};
}

} // namespace

TrackResult TrackSeries(const TrackRequest &request) { return TrackJob(request).Run(); }

} // namespace voxfilt
