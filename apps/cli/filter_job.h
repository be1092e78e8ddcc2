#ifndef VOXFILT_APPS_FILTER_JOB_H
#define VOXFILT_APPS_FILTER_JOB_H

#include "backend.h"
#include "io/reader.h"
#include "io/writer.h"
#include "operations.h"
#include "peak_table.h"
#include "plan_cache.h"

namespace voxfilt {

// What the jobs of one call share.
struct JobSettings {
  const Operation &operation;
  const Arguments &arguments;
  const Operands &operands;
  ReadOptions reading;
  WriteOptions writing;
  vox_context *context;
  PlanCache &plans;
  // Whether the outputs are named after their inputs.
  bool batch;

  bool ListsPeaks() const { return arguments.Has(operation.peak_count); }
};

struct JobFiles {
  std::filesystem::path input;
  // One for each of the operation's results.
  std::vector<std::filesystem::path> outputs;
};

// Reads, filters and writes one image.
class FilterJob {
public:
  // Whatever can be refused is refused here, before the voxels are read.
  FilterJob(const JobSettings &settings, const JobFiles &files);

  // The memory that Run needs for the images.
  size_t ByteCount() const;
  // Returns what belongs on standard output.
  std::string Run(const Log &log);

private:
  void Announce(const Log &log) const;
  std::string ListPeaks(const Image &input, const Image &scores) const;

  Stopwatch stopwatch_;
  const JobSettings &settings_;
  std::filesystem::path input_;
  ImageWriter writer_;
  ImageReader reader_;
  PlanCache::Found found_;
  ImageHeader output_header_;
  std::vector<std::string> losses_;
  double open_ms_ = 0;
};

} // namespace voxfilt

#endif
