// Eight threads call at once, and a process forks.
#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "jobs.h"

namespace {

constexpr size_t kCallingThreads = 8;

void OnEachThread(const std::function<void(size_t)> &body) {
  std::promise<void> start;
  const std::shared_future<void> started = start.get_future();
  std::vector<std::future<void>> threads(kCallingThreads);
  for (size_t i = 0; i < kCallingThreads; ++i)
    threads[i] = std::async(std::launch::async, [&, i] {
      started.wait();
      body(i);
    });
  start.set_value();
  for (std::future<void> &thread : threads)
    thread.get();
}

std::vector<Job> JobsOfEveryKind() {
  std::vector<Job> jobs = SmallJobs();
  jobs.insert(jobs.end(), {SharedJobs().front(), OneCallJob()});
  return jobs;
}

using Threads = InSetting;

// Half of them race to start one context, and one trims it meanwhile.
TEST_P(Threads, DoEveryJobOnSharedAndSeparateContexts) {
  const std::vector<Job> jobs = JobsOfEveryKind();
  const Context shared = NewContext(GetParam());
  OnEachThread([&](size_t thread) {
    Caller caller(GetParam(), thread % 2 ? nullptr : shared);
    caller.options.progress = [](void * /*user*/, double /*fraction*/) { return 0; };
    for (size_t i = 0; i < jobs.size(); ++i) {
      EXPECT_TRUE(jobs[(i + thread / 4 * jobs.size() / 2) % jobs.size()].IsRight(caller));
      if (thread == 0)
        vox_context_trim(shared.get());
    }
  });
}

TEST_P(Threads, RaceThroughTheFirstRunOfOnePlan) {
  const Runner runner({GetParam().name, GetParam().backend, VOX_INSTRUCTIONS_BEST, GetParam().memory}, 3, 0,
                      GetParam().gpu_workers);
  const Image input = Image(VOX_INT16, {40, 30, 2}).FillWithNoise(1), kernel = RandomKernel({5, 4, 2}, 1);
  for (const Filter &filter : {Convolution(kernel, VOX_METHOD_FFT), Ncc(kernel, VOX_METHOD_DIRECT),
                               Median({2, 1, 0}), Chain({Median({1, 1, 0}), Ncc(kernel, VOX_METHOD_FFT)})}) {
    const Result alone = runner.Run(filter, input);
    const Plan plan = filter.MakePlan(runner.Context(), input.View());
    OnEachThread([&](size_t /*thread*/) {
      // A chain shares its steps, so these also race to own the plan.
      const vox_plan *step = plan.get();
      vox_plan *chain = nullptr;
      ASSERT_EQ(vox_plan_chain(&step, 1, &chain), VOX_OK);
      const Plan owner(chain, vox_plan_destroy);
      EXPECT_TRUE(SameBits(alone, runner.Run(filter, plan, input))) << filter.name;
    });
  }
}

TEST_P(Threads, OneLoadsEachTrackerWhileAnotherRunsIt) {
  const Runner runner({GetParam().name, GetParam().backend, VOX_INSTRUCTIONS_BEST, GetParam().memory}, 3, 0,
                      GetParam().gpu_workers);
  const Deformation shift = {{1, -1, 0}};
  const ImagePair images = SpecklePair({48, 48, 1}, shift, VOX_UINT8);
  const Points points = Lattice({16, 16, 0}, {8, 8, 0}, {3, 2, 1});
  OnEachThread([&](size_t /*thread*/) {
    Tracker tracker(runner, images.reference, points, TrackParams(VOX_TRACK_QUADRATIC, {6, 6, 0}, {3, 3, 0}));
    tracker.Load(images.frame);
    for (int frame = 0; frame < 3; ++frame) {
      std::future<void> loading = std::async(std::launch::async, [&] { tracker.Load(images.frame); });
      EXPECT_TRUE(Follows(shift, points, tracker.Run(), 0.2));
      loading.get();
    }
  });
}

RUN_ON(Threads, kOnCpu, kOnGpu, kOnDevice, kOnTwoWorkers);

TEST(AutoThreads, ChooseForThemselvesOnOneContext) {
  const std::vector<Job> jobs = HeavyJobs();
  const Context shared = NewContext(kOnAuto);
  OnEachThread([&](size_t thread) {
    Caller caller = thread % 2 ? Caller(kOnAuto, shared) : CallerWithNotice(kOnAuto, shared);
    for (const Job &job : jobs)
      EXPECT_TRUE(job.IsRight(caller));
  });
}

using Forks = InSetting;

TEST_P(Forks, AChildDoesEveryJobOnItsParentsContext) {
  std::vector<Job> jobs = SmallJobs();
  for (const std::vector<Job> &more : {SharedJobs(), HeavyJobs()})
    jobs.insert(jobs.end(), more.begin(), more.end());
  Caller caller(GetParam());
  const auto all_are_right = [&] {
    return std::all_of(jobs.begin(), jobs.end(), [&](const Job &job) { return job.IsRight(caller); });
  };
  ASSERT_TRUE(all_are_right());
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    if (GetParam().backend == VOX_BACKEND_CUDA)
      caller.options.backend = VOX_BACKEND_AUTO;
    caller.options.runs_to_follow = 1000000000;
    const bool right = all_are_right() && caller.report.backend == VOX_BACKEND_CPU;
    caller.context.reset();
    _exit(right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(all_are_right());
}

RUN_ON(Forks, kOnCpu, kOnTwoWorkers);

} // namespace
