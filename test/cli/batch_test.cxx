#include "backends.h"
#include "jobs/filter/memory_budget.h"
#include "program_test.h"

#include <atomic>
#include <thread>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

class CliBatch : public ProgramTest {
protected:
  Words Outputs() const {
    Words names;
    for (const auto &[name, hash] : Files())
      if (name.rfind("out/", 0) == 0)
        names.push_back(name.substr(4));
    return names;
  }

  // Several in each format, all of different sizes.
  Words SaveInputs(int rounds) const {
    Words names;
    for (int round = 0; round < rounds; ++round)
      for (const auto &[name, voxels] : VoxelFiles()) {
        const auto width = static_cast<int64_t>(20 + names.size());
        Save(names.emplace_back(Text(round, name)), Noise(VOX_INT16, {width, 30, 4}));
      }
    return names;
  }

  void ExpectTheResultsOfSingleCalls(const std::string &filter, int rounds) const {
    const Words names = SaveInputs(rounds);
    const Outcome outcome = Voxfilt(filter + " --threads 8 --out-dir out", names);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out + outcome.err, "");
    for (const std::string &name : names) {
      ExpectSuccess(filter + " --threads 8", {name, "single.nrrd"});
      EXPECT_EQ(ValuesOf(Load("out/" + name)), ValuesOf(Load("single.nrrd"))) << name;
    }
  }

  const Image small_ = Noise(VOX_UINT8, {9, 8});
  const std::string mean_ = "mean --radius 1 --out-dir out ";
};

TEST_F(CliBatch, GivesTheResultsOfSingleCalls) { ExpectTheResultsOfSingleCalls("gaussian --sigma 1", 3); }

TEST_F(CliBatch, OnTheGpu) {
  SKIP_WITHOUT_GPU();
  ExpectTheResultsOfSingleCalls("std --radius 1 --backend cuda", 1);
}

TEST_F(CliBatch, NamesOutputsAfterTheirInputs) {
  fs::create_directory(folder_ / "deep");
  for (const char *name : {"a.v1.nii.gz", "deep/b c.TIF"})
    Save(name, small_);
  for (const char *name : {"d.raw", "e.bin", "f.001", "f.002"})
    SaveBytes(name, "123456");
  ExpectSuccess(mean_ +
                    "a.v1.nii.gz d.raw e.bin f.001 f.002 --size 3,2 --input-type uint8 --output-type uint8",
                {"deep/b c.TIF"});
  EXPECT_EQ(Outputs(), (Words{"a.v1.nii.gz", "b c.TIF", "d.raw", "e.raw", "f.001.raw", "f.002.raw"}));
}

TEST_F(CliBatch, StatsNamesBothResults) {
  Save("a.nii.gz", small_);
  ExpectSuccess("stats a.nii.gz --radius 1 --out-dir out/new --format .MHA");
  EXPECT_EQ(Outputs(), (Words{"new", "new/a_mean.mha", "new/a_std.mha"}));
  ExpectSuccess("stats a.nii.gz --radius 1 --mean m.mha --std s.mha");
  EXPECT_EQ(LoadBytes("out/new/a_mean.mha"), LoadBytes("m.mha"));
  EXPECT_EQ(LoadBytes("out/new/a_std.mha"), LoadBytes("s.mha"));
}

// Each job must report its own cause, though the readers share a stream for their complaints.
TEST_F(CliBatch, BadFilesAreReportedInOrderAndTheRestAreDone) {
  Words names = SaveInputs(4);
  names.emplace_back("missing.tif");
  std::string expected;
  Words good;
  for (size_t index = 0; index < names.size(); ++index) {
    const std::string &name = names[index];
    if (index % 3 == 0 && name != names.back()) {
      good.push_back(name);
      continue;
    }
    if (name != names.back())
      fs::resize_file(folder_ / name, index % 3 == 1 ? 20 : fs::file_size(folder_ / name) / 2);
    expected += Voxfilt("mean --radius 1", {name, "single.nrrd"}).err;
  }
  const Outcome outcome = Voxfilt(mean_ + "--threads 8 --quiet --format nrrd", names);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, Text(expected, "voxfilt: ", names.size() - good.size(), " of ", names.size(),
                              " inputs failed\n"));
  for (std::string &name : good)
    name.replace(name.find('.'), std::string::npos, ".nrrd");
  EXPECT_EQ(Outputs(), good);
}

TEST_F(CliBatch, ALengthThatOneImageCannotTakeFailsThatImage) {
  Save("flat.nrrd", small_);
  Save("deep.nrrd", Noise(VOX_UINT8, {9, 8, 7}));
  const Outcome outcome = Voxfilt("mean flat.nrrd deep.nrrd --radius 1,1,1 --out-dir out");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(Contains(outcome.err, "'flat.nrrd': --radius has a length along z"));
  EXPECT_EQ(Outputs(), Words{"deep.nrrd"});
}

TEST_F(CliBatch, NothingIsEverReplacedWithinACall) {
  for (const char *name : {"a.tif", "a.png", "b.mhd"})
    Save(name, small_);
  ExpectRefusal(2, "'a.tif' and './a.tif' would both be written to 'out/a.tif'", mean_ + "a.tif ./a.tif");
  ExpectRefusal(2, "both be written to 'out/a.nii'", mean_ + "a.tif a.png --format nii");
  fs::create_directory_symlink(".", folder_ / "out");
  ExpectRefusal(2, "would replace the input 'b.mhd'", mean_ + "b.mhd --format nhdr");
  ExpectSuccess(mean_ + "a.tif --format nrrd");
}

TEST_F(CliBatch, WrongCalls) {
  for (const char *name : {"a.tif", "b.tif", "c.tif"})
    Save(name, small_);
  ExpectRefusal(2, "add --out-dir", "mean a.tif b.tif c.tif --radius 1");
  ExpectRefusal(2, "add --out-dir", "stats a.tif b.tif --mean m.tif --std s.tif --radius 1");
  ExpectRefusal(2, "--mean", "stats a.tif --mean m.tif --out-dir out --radius 1");
  ExpectRefusal(2, "--out-dir", "mean a.tif b.tif --format nii --radius 1");
  ExpectRefusal(2, "--format 'gif': choose one of", mean_ + "a.tif --format gif");
  ExpectRefusal(2, "--format 'x.tif'", mean_ + "a.tif --format x.tif");
  ExpectRefusal(2, "name a folder", "mean a.tif --radius 1 --out-dir", {""});
  ExpectRefusal(1, "cannot write in 'c.tif'", "mean a.tif b.tif --radius 1 --out-dir c.tif");
  environment_["CUDA_VISIBLE_DEVICES"] = "";
  ExpectRefusal(1, "cpu", mean_ + "a.tif b.tif --backend cuda");
}

TEST_F(CliBatch, MemoryDoesNotGrowWithTheNumberOfFiles) {
  constexpr size_t job_bytes = size_t{5} << 20;
  SaveBytes("0.raw", std::string(size_t{1} << 20, 7));
  Words names;
  for (int index = 1; index <= 24; ++index)
    fs::create_symlink("0.raw", folder_ / names.emplace_back(Text(index, ".raw")));
  const std::string call = mean_ + "--size 1024,1024 --input-type uint8 --byte-order little --threads 2";
  const Outcome one = Voxfilt(call, {"0.raw"}), many = Voxfilt(call, names);
  EXPECT_EQ(many.status, 0) << many.err;
  EXPECT_LT(many.peak_bytes, one.peak_bytes + 8 * job_bytes);
}

TEST(MemoryBudget, SharesNeverPassItAndALargerOneRunsAlone) {
  constexpr size_t total = 10;
  MemoryBudget budget(total);
  std::atomic<size_t> held = 0;
  std::vector<std::thread> threads;
  for (const size_t bytes : {3U, 4U, 5U, 6U, 25U})
    threads.emplace_back([&, bytes] {
      for (int round = 0; round < 200; ++round) {
        const MemoryBudget::Share share(budget, bytes);
        EXPECT_LE(held += bytes, std::max(total, bytes));
        std::this_thread::yield();
        held -= bytes;
      }
    });
  for (std::thread &thread : threads)
    thread.join();
}

} // namespace
} // namespace voxfilt
