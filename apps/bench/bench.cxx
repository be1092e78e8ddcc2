#include "bench.h"

#include "common/stopwatch.h"
#include "modes.h"
#include "stock.h"
#include "workload_names.h"

#include <iostream>
#include <optional>

namespace voxfilt {
namespace {

// Starts the GPU if it is needed, and says what will run.
std::vector<std::string> StartModes(const BenchRequest &request, vox_context *context) {
  std::string gpu;
  std::vector<std::string> modes = {request.mode.empty() ? "cpu" : request.mode};
  if (request.mode != "cpu") {
    Stopwatch stopwatch;
    const vox_status status = vox_context_prepare(context, VOX_BACKEND_CUDA);
    const double start_ms = stopwatch.Lap();
    if (status != VOX_OK && !request.mode.empty())
      throw std::runtime_error(Text("--mode ", request.mode, " needs a GPU: ", vox_last_error()));
    gpu = status == VOX_OK
              ? Text(DescribeGpu(request.options.devices[0]), "; started in ", Fixed(start_ms, 0), " ms")
              : Text("none: ", vox_last_error());
    if (status == VOX_OK && request.mode.empty())
      modes = {"device", "host", "cpu"};
  }
  std::cout << "# voxfilt " << vox_version() << "\n# cpu: " << DescribeCpu(context) << '\n';
  if (!gpu.empty())
    std::cout << "# gpu: " << gpu << '\n';
  return modes;
}

template <typename AnyTrial>
Timing Time(const AnyTrial &trial, const std::string &mode, [[maybe_unused]] int device) {
  if (mode != "device")
    return TimeItkFilter(trial, mode == "cpu" ? VOX_BACKEND_CPU : VOX_BACKEND_CUDA);
#ifdef VOXFILT_HAVE_CUDA
  return TimeOnDevice(trial, device);
#else
  throw std::runtime_error("this program was built without nvcc, so it cannot put images in GPU memory");
#endif
}

std::string Mebibytes(uint64_t bytes) { return Fixed(static_cast<double>(bytes) / (1 << 20), 1); }

StockTiming TimeStockIfItFits(const Trial &trial) {
  const Workload &workload = trial.workload;
  if (!workload.IsPlainBox() || workload.percent != 50 || workload.family == Family::Mean ||
      workload.IsDerivative() || workload.HasOtherImage())
    return {0, ""};
  try {
    return TimeStockFilters(trial.workload, trial.input);
  } catch (const std::bad_alloc &) {
    std::cout << "# stock ITK ran out of memory on " << trial.workload.name << '\n';
    return {0, ""};
  }
}

// Stock ITK tracks nothing to a fraction of a voxel.
StockTiming TimeStockIfItFits(const TrackingTrial &) { return {0, ""}; }

// Returns how many rows failed.
template <typename AnyTrial>
int PrintRows(const AnyTrial &trial, const std::vector<std::string> &modes, const BenchRequest &request) {
  int failures = 0;
  std::optional<StockTiming> stock;
  for (const std::string &mode : modes)
    try {
      const auto [ms, report, plan_ms, first_ms] = Time(trial, mode, request.options.devices[0]);
      std::vector<std::string> row = {trial.workload.name,
                                      mode,
                                      Fixed(ms, 5),
                                      Fixed(plan_ms, 4),
                                      first_ms ? Fixed(*first_ms, 4) : "-",
                                      report.method,
                                      Mebibytes(report.host_memory),
                                      Mebibytes(report.gpu_memory),
                                      Mebibytes(report.bytes_uploaded),
                                      Mebibytes(report.bytes_downloaded)};
      const bool compare = request.stock && mode != "device";
      if (compare && !stock)
        stock = TimeStockIfItFits(trial);
      if (compare && stock && !stock->filters.empty())
        row.insert(row.end(), {Fixed(stock->ms, 2), Fixed(stock->ms / ms, 2), stock->filters});
      else if (request.stock)
        row.insert(row.end(), 3, "-");
      std::cout << Join(row, "\t") << '\n' << std::flush;
    } catch (const std::runtime_error &error) {
      std::clog << "voxfilt: " << trial.workload.name << " in " << mode << " mode: " << error.what() << '\n';
      ++failures;
    }
  return failures;
}

} // namespace

void RunBench(const BenchRequest &request) {
  const std::vector<AnyWorkload> workloads = SelectWorkloads(request.selection);
  const Context context = MakeContext(request.options);
  const int threads = CpuOf(context.get()).threads;
  SetItkThreads(threads);
  const std::vector<std::string> modes = StartModes(request, context.get());
  std::cout << "workload\tmode\tms\tplan_ms\tfirst_ms\tmethod\thost_mib\tgpu_mib\tup_mib\tdown_mib"
            << (request.stock ? "\tstock_ms\tspeedup\tstock_filters\n" : "\n") << std::flush;

  int failures = 0;
  std::optional<Image> input;
  bool has_blobs = false;
  for (const AnyWorkload &any : workloads) {
    if (const auto *tracking = std::get_if<TrackingWorkload>(&any)) {
      input.reset();
      const SpecklePair images = tracking->MakeImages(threads);
      const TrackingCheck check(*tracking, images, threads);
      failures += PrintRows(TrackingTrial{*tracking, images, check, context.get()}, modes, request);
      continue;
    }
    const auto &workload = std::get<Workload>(any);
    if (!input || input->Header().type != workload.image.type ||
        input->Header().Sizes() != workload.image.Sizes() || has_blobs != workload.has_blobs) {
      input.reset();
      has_blobs = workload.has_blobs;
      input = has_blobs ? MakeBlobs(workload.image, context.get()) : MakeNoise(workload.image, threads);
    }
    const auto mask =
        workload.is_masked ? std::make_unique<Image>(MakeEllipsoid(workload.image.Sizes())) : nullptr;
    const auto other =
        workload.HasOtherImage() ? std::make_unique<Image>(MakeLikeness(*input, threads)) : nullptr;
    const SpotCheck check(workload, *input, other.get(), mask.get(), threads);
    failures +=
        PrintRows(Trial{workload, *input, other.get(), mask.get(), check, context.get()}, modes, request);
  }
  if (failures > 0)
    throw std::runtime_error(Text(failures, " of ", workloads.size() * modes.size(), " rows failed"));
}

} // namespace voxfilt
