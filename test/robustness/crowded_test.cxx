// Another process has taken most of the GPU's memory.
#include <iostream>

#include "crowd.h"
#include "jobs.h"
#include "resources.h"

namespace {

// The emulator is slow, so there the volume and the memory shrink together.
constexpr size_t kSomeLeft = kGpuIsEmulated ? 300 << 10 : 300 << 20;
constexpr size_t kLittleLeft = kGpuIsEmulated ? 1 << 10 : 4 << 20;
// CUDA's own start takes about half a gigabyte of a large card.
constexpr size_t kLeftForAStart = 800 << 20;
constexpr Index kPastWhatIsLeft = kGpuIsEmulated ? Index{64, 64, 20} : Index{512, 512, 320};

// Every kind of job, and filters of a volume that needs most of what is left.
class Workload {
public:
  Workload() {
    for (const Job &job : HeavyJobs())
      jobs_.push_back(job);
    for (const Filter &filter :
         {Gaussian({1, 1, 1}), Convolution(kernel_, VOX_METHOD_FFT), Ncc(kernel_, VOX_METHOD_FFT)})
      jobs_.push_back({filter.name,
                       [this, filter](Caller &caller) {
                         return Values{MeetsBounds(filter, volume_, Filtered(caller, filter, volume_)) ? 1.0
                                                                                                       : 0.0};
                       },
                       {1},
                       0});
  }

  // Gives a line for each job that went wrong.
  std::string Check(Caller &caller, bool may_lack_memory) const {
    std::string wrong;
    int on_gpu = 0, refused = 0;
    for (const Job &job : jobs_)
      try {
        if (const testing::AssertionResult right = job.IsRight(caller); !right)
          wrong += std::string(right.message()) + "\n";
        on_gpu += caller.report.backend == VOX_BACKEND_CUDA;
      } catch (const CallFailed &failure) {
        ++refused;
        if (!may_lack_memory || failure.status != VOX_ERROR_MEMORY)
          wrong += job.name + " on " + caller.setting.name + ": " + failure.what() + "\n";
      }
    std::cout << "  " << caller.setting << ": of " << jobs_.size() << " jobs, " << on_gpu
              << " ran on the GPU and " << refused << " failed" << std::endl;
    return wrong;
  }

  // With the crowd, and after it.
  std::string CheckWith(size_t bytes_left, bool starts_first) const {
    Caller automatic = CallerWithNotice(kOnAuto), one(kOnGpu), two(kOnTwoWorkers);
    automatic.options.max_threads = kGpuIsEmulated ? 1 : 2;
    if (starts_first && vox_context_prepare(one.GetContext(), VOX_BACKEND_CUDA) != VOX_OK)
      return vox_last_error();
    Crowd crowd = TakeGpuMemory(bytes_left);
    std::cout << "With " << bytes_left << " bytes left:" << std::endl;
    std::string wrong;
    for (Caller *caller : {&automatic, &one, &two}) {
      wrong += Check(*caller, caller != &automatic);
      vox_context_trim(caller->GetContext());
    }
    crowd.reset();
    std::cout << "Afterwards:" << std::endl;
    for (Caller *caller : {&one, &two})
      wrong += Check(*caller, false);
    return wrong;
  }

private:
  const Image kernel_ = RandomKernel({9, 9, 3}, 1);
  const Image volume_ =
      Image(VOX_FLOAT32, kGpuIsEmulated ? Index{40, 40, 4} : Index{512, 512, 128}).FillWithNoise(1);
  std::vector<Job> jobs_ = SmallJobs();
};

TEST(CrowdedGpu, AVolumeLargerThanTheFreeMemoryGivesTheSameBitsInPieces) {
  SKIP_WITHOUT_GPU();
  const Image volume = Image(VOX_FLOAT32, kPastWhatIsLeft).FillWithNoise(1);
  ASSERT_GT(volume.Bytes().size(), kSomeLeft);
  for (const Filter &filter : {Mean({2, 2, 2}), Chain({Median({1, 1, 0}), Gaussian({1, 1, 0.5})})}) {
    Caller caller(kOnGpu);
    const Result whole = Filtered(caller, filter, volume);
    EXPECT_TRUE(!filter.steps.empty() || MeetsBounds(filter, volume, whole));
    vox_context_trim(caller.GetContext());
    const Crowd crowd = TakeGpuMemory(kSomeLeft);
    const Result in_pieces = Filtered(caller, filter, volume);
    EXPECT_TRUE(SameBits(whole, in_pieces)) << filter.name;
    EXPECT_LT(in_pieces.report.gpu_memory, whole.report.gpu_memory);
  }
}

TEST(CrowdedGpu, CudaIsRightOrLacksMemoryAndAutoIsRight) {
  SKIP_WITHOUT_GPU();
  const Workload workload;
  const Holdings before = HeldByLibrary();
  for (const size_t bytes_left : {kLittleLeft, kSomeLeft})
    EXPECT_EQ(workload.CheckWith(bytes_left, true), "");
  EXPECT_EQ(HeldByLibrary(), before);
}

[[noreturn]] void StartBesideACrowd(size_t bytes_left) {
  const std::string wrong = Workload().CheckWith(bytes_left, false);
  std::cerr << wrong;
  _exit(wrong.empty() ? 0 : 1);
}

// In a new process, which runs this test from its top. Counting the devices makes no CUDA context.
TEST(CrowdedGpu, TheSameHoldsBeforeCudaHasStarted) {
  if (int32_t count = 0; vox_device_count(&count) != VOX_OK)
    SKIP_WITHOUT_GPU();
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(StartBesideACrowd(kLittleLeft), testing::ExitedWithCode(0), "");
  if (!kGpuIsEmulated) {
    EXPECT_EXIT(StartBesideACrowd(kLeftForAStart), testing::ExitedWithCode(0), "");
  }
}

} // namespace
