// A filter job within this process, where a test can stop it at a point of its choice.
#include "common/interruption.h"
#include "jobs/filter/filter_job.h"
#include "program_test.h"

namespace voxfilt {
namespace {

class CliFilterJob : public ProgramTest {
protected:
  void RunStats(const Progress &progress) const {
    const Recipe recipe(*FindOperation("stats"), {{"radius", "1"}}, {});
    const Context context = ContextFor({{"backend", "cpu"}}, VOX_INIT(vox_context_options));
    PlanCache plans(false);
    const JobSettings settings{recipe, {}, Replacing(), context.get(), plans, false};
    FilterJob(settings,
              {folder_ / "in.nii", {folder_ / "mean.nii.gz", folder_ / "std.mhd"}, folder_ / "look.png"},
              progress)
        .Run({});
  }

  std::vector<std::string> Described(const std::string &filter, const Typed &typed) const {
    const Recipe recipe(*FindOperation(filter), typed, {});
    Words descriptions;
    for (const vox_result &result : recipe.Results())
      descriptions.push_back(recipe.Describe(result));
    return descriptions;
  }
};

TEST_F(CliFilterJob, ProgressRisesThroughTheStages) {
  Save("in.nii", Noise(VOX_INT16, {12, 10, 8, 3}));
  Words names;
  std::vector<double> fractions;
  RunStats([&](const Stage &stage, double fraction) {
    if (names.empty() || names.back() != stage.name)
      names.emplace_back(stage.name);
    fractions.push_back(std::round(fraction * 1e9));
  });
  EXPECT_EQ(names, (Words{"opening", "reading", "filtering", "writing"}));
  EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));
  EXPECT_EQ(fractions.front(), 0);
  EXPECT_LE(fractions.back(), 1e9);
}

TEST_F(CliFilterJob, CancellingAtAnyReportChangesNoFile) {
  Save("in.nii", Noise(VOX_INT16, {12, 10, 8, 3}));
  SaveBytes("mean.nii.gz", "older");
  const auto before = Files();
  std::string last_stage;
  for (int allowed = 0;; ++allowed) {
    int left = allowed;
    try {
      RunStats([&](const Stage &stage, double) {
        if (left-- > 0)
          return;
        last_stage = stage.name;
        throw Interrupted();
      });
      break;
    } catch (const Interrupted &) {
      ASSERT_EQ(Files(), before) << "while " << last_stage;
    }
  }
  EXPECT_EQ(last_stage, "writing");
  EXPECT_EQ(Files().size(), 5U);
}

TEST_F(CliFilterJob, DescribesEachResultWithoutNamingFiles) {
  EXPECT_EQ(Described("stats", {{"radius", "2,2,0"}, {"boundary", "crop"}, {"ddof", "1"}}),
            (Words{"mean, radius 2,2,0 voxels, boundary crop", "std, radius 2,2,0 voxels, boundary crop"}));
  EXPECT_EQ(Described("gaussian", {{"sigma", "1.5mm"}}), Words{"gaussian, sigma 1.5mm"});
  SaveBytes("patient.txt", "1 2 1\n2 4 2\n");
  EXPECT_EQ(Described("convolve", {{"kernel", (folder_ / "patient.txt").string()}, {"normalize", ""}}),
            Words{"convolve, kernel 3 x 2 x 1, normalize"});
}

} // namespace
} // namespace voxfilt
