// Runs a filter on one target, makes sure that this target ran, and holds the result to the reference.
#ifndef VOXFILT_TEST_HARNESS_H
#define VOXFILT_TEST_HARNESS_H

#include <ostream>

#include "backends.h"
#include "filter.h"

struct Target {
  const char *name;
  vox_backend backend;
  vox_instruction_set instruction_set;
  vox_memory memory;
};

inline std::ostream &operator<<(std::ostream &stream, const Target &target) { return stream << target.name; }

constexpr Target kBaseline = {"baseline", VOX_BACKEND_CPU, VOX_INSTRUCTIONS_BASELINE, VOX_MEMORY_HOST};
constexpr Target kAvx2 = {"avx2", VOX_BACKEND_CPU, VOX_INSTRUCTIONS_AVX2, VOX_MEMORY_HOST};
constexpr Target kAvx512 = {"avx512", VOX_BACKEND_CPU, VOX_INSTRUCTIONS_AVX512, VOX_MEMORY_HOST};
constexpr Target kCpu = {"cpu", VOX_BACKEND_CPU, VOX_INSTRUCTIONS_BEST, VOX_MEMORY_HOST};
constexpr Target kCudaHost = {"cuda_host", VOX_BACKEND_CUDA, VOX_INSTRUCTIONS_BEST, VOX_MEMORY_HOST};
constexpr Target kCudaDevice = {"cuda_device", VOX_BACKEND_CUDA, VOX_INSTRUCTIONS_BEST, VOX_MEMORY_DEVICE};

struct Result {
  std::vector<Image> outputs;
  vox_report report;
};

class Runner {
public:
  explicit Runner(Target target, int threads = 3, uint64_t gpu_memory = 0, int gpu_workers = 1);

  vox_context *Context() const { return context_.get(); }
  Target GetTarget() const { return target_; }
  // With pieces, the output is cut into that many boxes per axis, and each run sees only the input it needs.
  Result Run(const Filter &filter, const Image &input, vox_type output_type = VOX_TYPE_DEFAULT,
             Layout layout = Layout::Dense, Index pieces = {1, 1, 1}) const;
  Result Run(const Filter &filter, const Plan &plan, const Image &input, Layout layout = Layout::Dense,
             Index pieces = {1, 1, 1}) const;

private:
  vox_report RunBox(const vox_plan *plan, const Image &input, std::vector<Image> &outputs,
                    const vox_box &box) const;

  Target target_;
  std::unique_ptr<vox_context, void (*)(vox_context *)> context_;
};

vox_plan_info InfoOf(const Plan &plan);
// An image of this size, cut into that many boxes per axis.
std::vector<vox_box> BoxesOf(Index size, Index pieces);

// Checks every voxel where the naive reference can afford it, else the corners and a seeded sample.
testing::AssertionResult MeetsBounds(const Filter &filter, const Image &input, const Result &result);
testing::AssertionResult MeetsBoundsEverywhere(const Filter &filter, const Image &input,
                                               const Result &result);
// The same, where the reference may read only this many samples.
testing::AssertionResult MeetsBoundsWithin(int64_t samples, const Filter &filter, const Image &input,
                                           const Result &result);
testing::AssertionResult SameBits(const Result &a, const Result &b);
// Whether a call was refused as wrong, with a message that holds these words.
testing::AssertionResult Refused(vox_status status, const std::string &cause);

class OnTarget : public testing::TestWithParam<Target> {
protected:
  void SetUp() override;
  static bool OnGpu() { return GetParam().backend == VOX_BACKEND_CUDA; }
  testing::AssertionResult IsRight(const Filter &filter, const Image &input,
                                   vox_type output_type = VOX_TYPE_DEFAULT,
                                   Layout layout = Layout::Dense) const {
    return MeetsBounds(filter, input, runner.Run(filter, input, output_type, layout));
  }
  testing::AssertionResult IsRightEverywhere(const Filter &filter, const Image &input) const {
    return MeetsBoundsEverywhere(filter, input, runner.Run(filter, input));
  }

  Runner runner{GetParam()};
};

#define RUN_ON(Suite, ...)                                                                                   \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), testing::PrintToStringParamName())
#define RUN_ON_EVERY_TARGET(Suite) RUN_ON(Suite, kBaseline, kAvx2, kAvx512, kCudaHost, kCudaDevice)

#endif
