// Choosing and starting a back end, and saying which one ran.
#ifndef VOXFILT_APPS_BACKEND_H
#define VOXFILT_APPS_BACKEND_H

#include "arguments.h"
#include "common/core.h"
#include "common/log.h"
#include "common/stopwatch.h"

namespace voxfilt {

inline Parameter BackendParameter() {
  Parameter backend("backend", NamedChoices<vox_backend_name, VOX_BACKEND_AUTO, VOX_BACKEND_CUDA>(),
                    "Where to run; by default VOXFILT_BACKEND, else auto");
  backend.traits = VOX_TRAIT_ADVANCED;
  return backend;
}

inline Context ContextFor(const Typed &typed, vox_context_options options) {
  if (const Arguments where({BackendParameter()}, typed); where.Has("backend"))
    options.backend = where.Chosen<vox_backend>("backend");
  return MakeContext(options);
}

// Starts the GPU if the context demands it, or throws.
inline void StartBackend(vox_context *context, const Log &log) {
  Stopwatch stopwatch;
  vox_backend backend = VOX_BACKEND_DEFAULT;
  Check(vox_context_resolve_backend(context, &backend));
  Check(vox_context_prepare(context, backend));
  if (backend == VOX_BACKEND_CUDA)
    log.Detail(Text("the GPU started in ", Fixed(stopwatch.Lap(), 1), " ms"));
}

inline std::string DescribeRun(const vox_report &report) {
  const std::string resources =
      report.backend == VOX_BACKEND_CPU
          ? Text(vox_instruction_set_name(report.instruction_set), ", threads ", report.threads)
          : Text(report.gpu_memory >> 20, " MiB of GPU memory",
                 report.gpu_workers > 1 ? Text(" on ", report.gpu_workers, " workers") : "", ", ",
                 report.bytes_uploaded >> 20, " MiB up, ", report.bytes_downloaded >> 20, " MiB down");
  return Text("back end ", vox_backend_name(report.backend), " (", resources, "), method ", report.method);
}

} // namespace voxfilt

#endif
