// Runs the command line's jobs for Slicer.
#include "call.h"
#include "common/exit_status.h"
#include "common/interruption.h"
#include "entry.h"
#include "io/common/writing/growing_file.h"
#include "io/text/markups_file.h"
#include "jobs/replacing.h"
#include "jobs/track/job.h"
#include "xml.h"

namespace voxfilt {
namespace {

// Slicer's progress bar reads these tags from standard output.
class ProgressTags {
public:
  explicit ProgressTags(const Module &module) : name_("<filter-name>" + module.title + "</filter-name>\n") {
    std::cout << "<filter-start>\n"
              << name_ << "<filter-comment>" << module.title << "</filter-comment>\n</filter-start>\n";
    Report(0);
  }

  // In whole per cents, since Slicer searches all that it has got for each new tag.
  void Report(double fraction) {
    if (const auto per_cent = static_cast<int>(fraction * 100); per_cent > told_) {
      told_ = per_cent;
      std::cout << "<filter-progress>" << per_cent / 100.0 << "</filter-progress>\n" << std::flush;
    }
  }

  void End() {
    Report(1);
    std::cout << "<filter-end>\n"
              << name_ << "<filter-time>" << stopwatch_.Lap() / 1000 << "</filter-time>\n</filter-end>\n";
  }

private:
  std::string name_;
  int told_ = -1;
  Stopwatch stopwatch_;
};

// As a braced list, GCC 12 at -O3 takes the result for uninitialised.
ReadOptions ReadingOn(int threads) {
  ReadOptions reading;
  reading.workers = {threads};
  return reading;
}

// Slicer names its own temporary files, and may have made them already.
constexpr bool replaces = true;
// It loads a field as a transform.
constexpr bool field_everywhere = true;

class ModuleRun {
public:
  ModuleRun(const Module &module, Typed typed) : module_(module), typed_(std::move(typed)) {}

  void Run() {
    // So that a place that cannot be written is refused before the work.
    for (const char *name : {"matches", "moved-points", "returnparameterfile"})
      if (typed_.count(name) != 0)
        texts_.try_emplace(name, typed_.at(name), replaces);
    if (module_.operation == nullptr)
      Track();
    else
      Filter();
    Save("returnparameterfile", returned_);
    tags_.End();
  }

private:
  void Save(const std::string &name, const std::string &text) {
    if (const auto file = texts_.find(name); file != texts_.end()) {
      file->second.Append(text);
      file->second.Close();
    }
  }

  template <typename Number>
  void Return(const char *identifier, Number value) {
    returned_ += Text(identifier, " = ", value, "\n");
  }

  // Each result of stats is a filter too, so only what is asked for is computed.
  const Operation &OperationAskedFor() const {
    std::vector<std::string> names;
    for (const vox_result &result : module_.operation->results)
      if (typed_.count(result.name) != 0)
        names.emplace_back(result.name);
    if (names.empty())
      throw UsageError("choose a volume for at least one of the outputs");
    return names.size() == module_.operation->results.size() ? *module_.operation
                                                             : *FindOperation(names.front());
  }

  void Filter() {
    const Operation &operation = OperationAskedFor();
    const Recipe recipe(operation, typed_, log_);
    PlanCache plans(recipe.UsesMillimetres());
    const JobSettings settings{recipe, reading_, {{}, false, replaces}, context_.get(), plans, false};
    JobFiles files{typed_.at("input"), {}};
    for (const vox_result &result : operation.results)
      files.outputs.emplace_back(typed_.at(result.name));
    CheckReplacements(settings, {files});
    const Interruption interruption;
    FilterJob job(settings, files, [this](const Stage &, double fraction) {
      Interruption::ThrowIfRequested();
      tags_.Report(fraction);
    });
    StartBackend(context_.get(), log_);
    job.Run(log_);
    if (settings.ListsPeaks())
      TellMatches(job.Peaks().front(), job.OutputHeader());
    if (recipe.Averages())
      Return("mean_similarity", job.Mean());
  }

  void TellMatches(const std::vector<vox_peak> &peaks, const ImageHeader &scores) {
    std::vector<Markup> matches;
    matches.reserve(peaks.size());
    for (const vox_peak &peak : peaks)
      matches.push_back({{peak.position[0], peak.position[1], peak.position[2]},
                         Text("Match ", matches.size() + 1),
                         "score " + Fixed(peak.score, 6)});
    Save("matches", MarkupsText(matches, scores));
    Return("matches_found", peaks.size());
    Return("best_score", peaks.empty() ? 0 : peaks.front().score);
  }

  void Track() {
    const Arguments arguments(module_.parameters, typed_);
    const TrackResult result = TrackSeries({{typed_.at("reference-volume"), typed_.at("deformed-volume")},
                                            arguments,
                                            reading_,
                                            context_.get(),
                                            log_,
                                            replaces,
                                            [this](double share) { tags_.Report(0.1 + 0.8 * share); },
                                            field_everywhere});
    std::vector<Markup> moved;
    for (size_t index = 0; index < result.points.size(); ++index) {
      const vox_motion &motion = result.motions[index];
      if (motion.status != VOX_POINT_OK)
        continue;
      Markup &markup =
          moved.emplace_back(Markup{{},
                                    result.labels.empty() ? Text(index + 1) : result.labels[index],
                                    "score " + Fixed(motion.score, 6)});
      for (size_t axis = 0; axis < 3; ++axis)
        markup.index[axis] = result.points[index].position[axis] + motion.displacement[axis];
    }
    Save("moved-points", MarkupsText(moved, result.last_frame));
    Return("points_found", moved.size());
    Return("points_failed", result.points.size() - moved.size());
  }

  const Module &module_;
  Typed typed_;
  // Slicer takes anything on standard error for an error.
  const Log log_{false, true, [](const std::string &lines) { std::cout << lines; }};
  const Context context_ = ContextFor(typed_, VOX_INIT(vox_context_options));
  const ReadOptions reading_ = ReadingOn(CpuOf(context_.get()).threads);
  ProgressTags tags_{module_};
  std::map<std::string, GrowingFile> texts_;
  std::string returned_;
};

} // namespace
} // namespace voxfilt

int voxfilt_slicer_main(const char *name, int argc, char **argv) {
  using namespace voxfilt;
  return ExitStatusOf(name, [&] {
    const Module module = ModuleNamed(name);
    const Typed typed = ReadCall(module, argc, argv);
    if (typed.count("xml") != 0)
      std::cout << XmlOf(module);
    else if (typed.count("help") != 0)
      std::cout << UsageOf(module);
    else if (typed.count("version") != 0)
      std::cout << name << ' ' << vox_version() << '\n';
    else
      ModuleRun(module, typed).Run();
  });
}
