#ifndef VOXFILT_APPS_BENCH_H
#define VOXFILT_APPS_BENCH_H

#include "voxfilt.h"

#include <string>
#include <vector>

namespace voxfilt {

struct BenchRequest {
  std::vector<std::string> selection;
  // "device", "host" or "cpu"; "" for each that can run here.
  std::string mode;
  bool stock = false;
  vox_context_options options = VOX_INIT(vox_context_options);
};

// Prints a row for each workload and mode. A row that fails is left out, and fails the whole at the end.
void RunBench(const BenchRequest &request);

} // namespace voxfilt

#endif
