// Each kind of work that the library does, as a run of calls with a known result.
#ifndef VOXFILT_TEST_JOBS_H
#define VOXFILT_TEST_JOBS_H

#include <stdexcept>

#include "device_copy.h"
#include "tracker.h"

#ifdef VOX_CUDA_IS_EMULATED
constexpr bool kGpuIsEmulated = true;
#else
constexpr bool kGpuIsEmulated = false;
#endif

struct Setting {
  const char *name;
  vox_backend backend;
  vox_memory memory = VOX_MEMORY_HOST;
  int gpu_workers = 1;
};

inline std::ostream &operator<<(std::ostream &stream, const Setting &setting) {
  return stream << setting.name;
}

constexpr Setting kOnCpu = {"cpu", VOX_BACKEND_CPU};
constexpr Setting kOnGpu = {"cuda_host", VOX_BACKEND_CUDA};
constexpr Setting kOnDevice = {"cuda_device", VOX_BACKEND_CUDA, VOX_MEMORY_DEVICE};
constexpr Setting kOnTwoWorkers = {"cuda_workers", VOX_BACKEND_CUDA, VOX_MEMORY_HOST, 2};
constexpr Setting kOnAuto = {"auto", VOX_BACKEND_AUTO};

// Also makes the setting's back end that of the shared context.
class InSetting : public testing::TestWithParam<Setting> {
protected:
  void SetUp() override;
  void TearDown() override;
};

struct CallFailed : std::runtime_error {
  explicit CallFailed(vox_status cause);
  vox_status status;
};

using Context = std::shared_ptr<vox_context>;
using Values = std::vector<double>;

// Makes a job's calls.
struct Caller {
  explicit Caller(Setting chosen, Context given = nullptr) : setting(chosen), context(std::move(given)) {}

  // If the call fails and `recovers` from that, it is made once more. Otherwise this throws CallFailed.
  void Call(const std::function<vox_status()> &call) const;
  // Made on first use.
  vox_context *GetContext();

  Setting setting;
  Context context;
  uint64_t gpu_memory = 0;
  vox_run_options options = VOX_INIT(vox_run_options);
  vox_report report = VOX_INIT(vox_report);
  std::function<bool(vox_status)> recovers = [](vox_status) { return false; };
};

Context NewContext(Setting setting);

struct Job {
  std::string name;
  std::function<Values(Caller &)> run;
  Values expected;
  double tolerance;

  testing::AssertionResult IsRight(Caller &caller) const;
};

testing::AssertionResult AreNear(const Values &actual, const Values &expected, double tolerance);

// The reference's outputs in float64, through each step of a chain, and how far from them a result may be.
std::pair<std::vector<Image>, double> ReferenceOf(const Filter &filter, const Image &input);
// Plans the filter and runs it.
Result Filtered(Caller &caller, const Filter &filter, const Image &input);

Job FilterJob(const Filter &filter, vox_type type, Index size);
// Two frames of a drifting image, and one point that is lost. A wider last frame takes more memory.
Job TrackingJob(vox_track_method method, vox_track_reference reference, int passes, int64_t points_per_side,
                vox_type last_type = VOX_UINT8);
// The functions that plan and run on the shared context.
Job OneCallJob();

// Every kind of plan and method, chains, peaks, trackers, strains and fields.
std::vector<Job> SmallJobs();
// Large enough to be shared among threads and GPU workers.
std::vector<Job> SharedJobs();
// Heavy enough for auto to take the GPU, given notice of many runs.
std::vector<Job> HeavyJobs();
Caller CallerWithNotice(Setting setting, Context context = nullptr);

#endif
