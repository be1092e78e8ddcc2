#include "batch.h"

#include "io/staging.h"
#include "memory_budget.h"

#include <atomic>
#include <future>

namespace voxfilt {
namespace {

// One to read, one to filter and one to write. More help where compression is the slow step.
constexpr int fewest_workers = 3, most_workers = 8;
constexpr size_t bytes_in_flight = size_t{2} << 30;

struct Outcome {
  bool failed = false;
  std::string messages;
  std::string printed{};
};

Outcome RunOne(const JobSettings &settings, const JobFiles &files, MemoryBudget &budget, Log log) {
  std::ostringstream messages;
  log.stream = &messages;
  try {
    FilterJob job(settings, files);
    const MemoryBudget::Share share(budget, job.ByteCount());
    std::string printed = job.Run(log);
    return {false, messages.str(), std::move(printed)};
  } catch (const std::runtime_error &error) {
    messages << "voxfilt: " << error.what() << '\n';
  } catch (const std::bad_alloc &) {
    messages << "voxfilt: " << Quoted(files.input) << ": out of memory\n";
  } catch (const std::exception &error) {
    messages << "voxfilt: " << Quoted(files.input) << ": " << error.what() << '\n';
  }
  return {true, messages.str()};
}

} // namespace

void RunBatch(const JobSettings &settings, const std::vector<JobFiles> &jobs,
              const std::filesystem::path &folder, const Log &log) {
  StartBackend(settings.context, log);
  Explained("cannot write in " + Quoted(folder), [&] {
    std::filesystem::create_directories(folder);
    // One message for a folder that cannot be written, in place of one for each job.
    Staging().NewFolderBeside(folder / "");
  });

  if (settings.ListsPeaks())
    std::cout << PeakTable::OfBatch().Header();

  MemoryBudget budget(bytes_in_flight);
  std::vector<std::promise<Outcome>> promises(jobs.size());
  std::vector<std::future<Outcome>> outcomes(jobs.size());
  std::transform(promises.begin(), promises.end(), outcomes.begin(),
                 std::mem_fn(&std::promise<Outcome>::get_future));
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < jobs.size(); index = next++)
      promises[index].set_value(RunOne(settings, jobs[index], budget, log));
  };
  std::vector<std::future<void>> workers(
      static_cast<size_t>(std::clamp(CpuOf(settings.context).threads, fewest_workers, most_workers)));
  for (std::future<void> &worker : workers)
    worker = std::async(std::launch::async, work);

  // Messages come in the order of the inputs, whichever job ends first.
  size_t failures = 0;
  for (std::future<Outcome> &future : outcomes) {
    const Outcome outcome = future.get();
    *log.stream << outcome.messages;
    std::cout << outcome.printed << std::flush;
    failures += outcome.failed ? 1 : 0;
  }
  if (failures > 0)
    throw std::runtime_error(Text(failures, " of ", jobs.size(), " inputs failed"));
}

} // namespace voxfilt
