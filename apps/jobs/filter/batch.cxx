#include "batch.h"

#include "common/interruption.h"
#include "common/progress_bar.h"
#include "io/common/writing/staging.h"
#include "jobs/replacing.h"
#include "memory_budget.h"

#include <atomic>
#include <future>
#include <utility>

namespace voxfilt {
namespace {

// One to read, one to filter and one to write. More help where compression is the slow step.
constexpr int fewest_workers = 3, most_workers = 8;
constexpr size_t bytes_in_flight = size_t{2} << 30;

struct Outcome {
  enum : uint8_t { Written, Skipped, Failed, Stopped } end = Written;
  std::string messages;
  std::string printed{};
};

// One bar for all the jobs, each of which counts the same.
class BatchProgress {
public:
  BatchProgress(ProgressBar &bar, size_t jobs) : bar_(bar), fractions_(jobs) {}

  void Report(size_t job, double fraction, bool ended = false) {
    const std::lock_guard lock(mutex_);
    sum_ += fraction - std::exchange(fractions_[job], fraction);
    ended_ += ended ? 1 : 0;
    bar_.Show(sum_ / static_cast<double>(fractions_.size()),
              Text(ended_, " of ", fractions_.size(), " inputs done"));
  }

private:
  ProgressBar &bar_;
  std::mutex mutex_;
  std::vector<double> fractions_;
  double sum_ = 0;
  size_t ended_ = 0;
};

Outcome RunOne(const JobSettings &settings, const JobFiles &files, MemoryBudget &budget, size_t workers,
               Log log, const Progress &progress) {
  std::ostringstream messages;
  log.print = [&messages](const std::string &lines) { messages << lines; };
  try {
    Interruption::ThrowIfRequested();
    if (IsSkipped(settings, files))
      return {Outcome::Skipped, ""};
    FilterJob job(settings, files, progress);
    const MemoryBudget::Share share(budget, job.ByteCount());
    job.Run(log, static_cast<int>(std::clamp<size_t>(bytes_in_flight / job.ByteCount(), 1, workers)));
    return {Outcome::Written, messages.str(), job.Printed()};
  } catch (const Interrupted &) {
    return {Outcome::Stopped, ""};
  } catch (const std::runtime_error &error) {
    messages << "voxfilt: " << error.what() << '\n';
  } catch (const std::bad_alloc &) {
    messages << "voxfilt: " << Quoted(files.input) << ": out of memory\n";
  } catch (const std::exception &error) {
    messages << "voxfilt: " << Quoted(files.input) << ": " << error.what() << '\n';
  }
  return {Outcome::Failed, messages.str()};
}

} // namespace

void RunAlone(const JobSettings &settings, const JobFiles &files, const Log &log) {
  if (IsSkipped(settings, files))
    return log.Tell("skipped " + Quoted(files.input) + ", whose output exists");
  const Interruption interruption;
  ProgressBar bar(!log.quiet);
  const Log above_bar{log.quiet, log.verbose,
                      [&bar](const std::string &lines) { bar.Print(std::clog, lines); }};
  FilterJob job(settings, files, [&bar](const Stage &stage, double fraction) {
    Interruption::ThrowIfRequested();
    bar.TimeStage(stage.from, stage.to);
    bar.Show(fraction, stage.name);
  });
  StartBackend(settings.context, above_bar);
  job.Run(above_bar);
  bar.Clear();
  std::cout << job.Printed();
}

void RunBatch(const JobSettings &settings, const std::vector<JobFiles> &jobs,
              const std::filesystem::path &folder, const Log &log) {
  StartBackend(settings.context, log);
  Explained("cannot write in " + Quoted(folder), [&] {
    std::filesystem::create_directories(folder);
    // One message for a folder that cannot be written, in place of one for each job.
    Staging().NewFolderBeside(folder / "");
  });

  if (settings.ListsPeaks())
    std::cout << PeakTable::OfBatch().Header() << std::flush;
  if (settings.recipe.Averages())
    std::cout << "file," << settings.recipe.Name() << '\n' << std::flush;

  const Interruption interruption;
  ProgressBar bar(!log.quiet);
  BatchProgress progress(bar, jobs.size());
  MemoryBudget budget(settings.memory != 0 ? settings.memory : bytes_in_flight);
  std::vector<std::promise<Outcome>> promises(jobs.size());
  std::vector<std::future<Outcome>> outcomes(jobs.size());
  std::transform(promises.begin(), promises.end(), outcomes.begin(),
                 std::mem_fn(&std::promise<Outcome>::get_future));
  const size_t worker_count = std::min(
      jobs.size(),
      static_cast<size_t>(std::clamp(CpuOf(settings.context).threads, fewest_workers, most_workers)));
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < jobs.size(); index = next++) {
      Outcome outcome = RunOne(settings, jobs[index], budget, worker_count, log,
                               [&, index](const Stage &, double fraction) {
                                 Interruption::ThrowIfRequested();
                                 progress.Report(index, fraction);
                               });
      if (outcome.end != Outcome::Stopped)
        progress.Report(index, 1, true);
      promises[index].set_value(std::move(outcome));
    }
  };
  std::vector<std::future<void>> workers(worker_count);
  for (std::future<void> &worker : workers)
    worker = std::async(std::launch::async, work);

  // Messages come in the order of the inputs, whichever job ends first.
  size_t failures = 0, stopped = 0, skipped = 0;
  for (std::future<Outcome> &future : outcomes) {
    const Outcome outcome = future.get();
    bar.Print(std::clog, outcome.messages);
    bar.Print(std::cout, outcome.printed);
    failures += outcome.end == Outcome::Failed ? 1 : 0;
    stopped += outcome.end == Outcome::Stopped ? 1 : 0;
    skipped += outcome.end == Outcome::Skipped ? 1 : 0;
  }
  bar.Clear();
  if (skipped > 0)
    log.Tell(Text("skipped ", skipped, " of ", jobs.size(), " inputs, whose outputs exist"));
  if (stopped > 0)
    throw std::runtime_error(Text("interrupted; the outputs of ", jobs.size() - stopped - failures, " of ",
                                  jobs.size(), " inputs were written"));
  if (failures > 0)
    throw std::runtime_error(Text(failures, " of ", jobs.size(), " inputs failed"));
}

} // namespace voxfilt
