#include "modes.h"

#include <cuda_runtime_api.h>
#include <list>

namespace voxfilt {
namespace {

// Long enough to hide the launch of the first run, and short enough to keep the whole table quick.
constexpr double batch_ms = 20;

void CheckCuda(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(Text("CUDA: ", cudaGetErrorString(error)));
}

using DeviceMemory = std::unique_ptr<void, decltype(&cudaFree)>;
using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, decltype(&cudaEventDestroy)>;
using Stream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, decltype(&cudaStreamDestroy)>;

Event MakeEvent() {
  cudaEvent_t event = nullptr;
  CheckCuda(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

Stream MakeStream() {
  cudaStream_t stream = nullptr;
  CheckCuda(cudaStreamCreate(&stream));
  return {stream, cudaStreamDestroy};
}

struct DeviceImage {
  explicit DeviceImage(const ImageHeader &header) : view(header.VolumeLayout()) {
    CheckCuda(cudaMalloc(&view.data, header.ByteCount()));
    memory.reset(view.data);
    view.memory = VOX_MEMORY_DEVICE;
  }
  explicit DeviceImage(const Image &image) : DeviceImage(image.Header()) {
    CheckCuda(cudaMemcpy(view.data, image.Data(), image.Header().ByteCount(), cudaMemcpyHostToDevice));
  }

  vox_view view;
  DeviceMemory memory{nullptr, cudaFree};
};

vox_run_options OnStream(const Stream &stream) {
  auto options = VOX_INIT(vox_run_options);
  options.backend = VOX_BACKEND_CUDA;
  options.stream = stream.get();
  return options;
}

// `run` takes a plan or a tracker: the one that has run before, or a new one from `make`.
template <typename Handle, typename Make, typename Run>
Timing TimeRuns(const Stream &stream, vox_report report, const Handle &warm, Make make, Run run) {
  const Event start = MakeEvent(), stop = MakeEvent();
  const auto time_batch = [&](int runs) {
    CheckCuda(cudaEventRecord(start.get(), stream.get()));
    for (int done = 0; done < runs; ++done)
      run(warm);
    CheckCuda(cudaEventRecord(stop.get(), stream.get()));
    CheckCuda(cudaEventSynchronize(stop.get()));
    float ms = 0;
    CheckCuda(cudaEventElapsedTime(&ms, start.get(), stop.get()));
    return static_cast<double>(ms) / runs;
  };
  const auto runs_to_fill_batch = [](double ms) {
    return static_cast<int>(std::clamp(batch_ms / ms, 3.0, 10000.0));
  };
  // One short run alone is mostly the events' own time. The batch after it also brings the clocks up.
  const int runs = runs_to_fill_batch(time_batch(runs_to_fill_batch(time_batch(1))));
  const double ms = MedianOfFive([&] { return time_batch(runs); });

  const double first_ms = TimeMaking([&] {
    Handle fresh = make();
    run(fresh);
    CheckCuda(cudaStreamSynchronize(stream.get()));
    return fresh;
  });
  return {ms, report, TimeMaking(make), first_ms};
}

} // namespace

Timing TimeOnDevice(const Trial &trial, int device) {
  CheckCuda(cudaSetDevice(device));
  const Plan plan = trial.workload.MakePlan(trial.context);
  const int32_t output_count = InfoOf(plan).output_count;
  std::list<DeviceImage> copies;
  std::vector<const vox_view *> inputs;
  for (const Image *input : trial.Inputs())
    inputs.push_back(&copies.emplace_back(*input).view);
  const auto input_count = static_cast<int32_t>(inputs.size());

  const ImageHeader header = trial.workload.Output();
  std::vector<DeviceImage> outputs;
  std::vector<const vox_view *> views;
  std::vector<const void *> results;
  outputs.reserve(static_cast<size_t>(output_count));
  for (int32_t index = 0; index < output_count; ++index) {
    views.push_back(&outputs.emplace_back(header).view);
    results.push_back(views.back()->data);
    // NaN or all ones everywhere, so that an earlier row's result cannot pass the check.
    CheckCuda(cudaMemset(views.back()->data, 0xFF, header.ByteCount()));
  }
  CheckCuda(cudaDeviceSynchronize());

  const Stream stream = MakeStream();
  const vox_run_options options = OnStream(stream);
  auto report = VOX_INIT(vox_report);
  Check(
      vox_run_inputs(plan.get(), inputs.data(), input_count, views.data(), output_count, &options, &report));
  CheckCuda(cudaStreamSynchronize(stream.get()));
  trial.check.Verify(results, [](void *to, const void *from, size_t bytes) {
    CheckCuda(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
  });

  const auto run = [&](const Plan &which) {
    Check(vox_run_inputs(which.get(), inputs.data(), input_count, views.data(), output_count, &options,
                         nullptr));
  };
  const auto make = [&] { return trial.workload.MakePlan(trial.context); };
  return TimeRuns(stream, report, plan, make, run);
}

Timing TimeOnDevice(const TrackingTrial &trial, int device) {
  CheckCuda(cudaSetDevice(device));
  const DeviceImage reference(trial.images.reference), frame(trial.images.frame);
  CheckCuda(cudaDeviceSynchronize());

  const Stream stream = MakeStream();
  const auto make = [&] {
    return trial.workload.MakeTracker(trial.context, reference.view, OnStream(stream));
  };
  std::vector<vox_motion> motions(trial.workload.points.size());
  auto report = VOX_INIT(vox_report);
  const auto run = [&](const auto &tracker) {
    vox_tracker_reset(tracker.get());
    Check(vox_tracker_load(tracker.get(), &frame.view));
    Check(vox_tracker_run(tracker.get(), motions.data(), &report));
  };
  const auto tracker = make();
  run(tracker);
  trial.check.Verify(motions);
  return TimeRuns(stream, report, tracker, make, run);
}

} // namespace voxfilt
