#include "io/common/writing/staging.h"
#include "io/writer.h"
#include "program_test.h"

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

class CliOutputs : public ProgramTest {
protected:
  void SetUp() override {
    ProgramTest::SetUp();
    Save("in.nrrd", Noise(VOX_INT16, {33, 31, 5}));
  }

  const std::string mean_ = "mean --radius 1 in.nrrd ";
  const std::string stats_ = "stats --radius 1 in.nrrd ";
};

TEST_F(CliOutputs, OnlyTheNamedFilesAppear) {
  ExpectSuccess(stats_ + "--mean m.mhd --std s.hdr");
  Words names;
  for (const auto &[name, hash] : Files())
    names.push_back(name);
  EXPECT_EQ(names, (Words{"in.nrrd", "m.mhd", "m.raw", "s.hdr", "s.img"}));
  EXPECT_TRUE(Contains(LoadBytes("m.mhd"), "ElementDataFile = m.raw\n"));
}

TEST_F(CliOutputs, ReplaceOldOnesAndKeepTheirPermissions) {
  ExpectSuccess(mean_ + "out.nrrd");
  constexpr fs::perms only_mine = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder_ / "in.nrrd", only_mine);
  ExpectSuccess(mean_ + "in.nrrd");
  EXPECT_EQ(LoadBytes("in.nrrd"), LoadBytes("out.nrrd"));
  EXPECT_EQ(fs::status(folder_ / "in.nrrd").permissions(), only_mine);
}

TEST_F(CliOutputs, WrongNames) {
  ExpectRefusal(2, ".nii, .nii.gz", mean_ + "out.gif");
  ExpectRefusal(2, ".nii, .nii.gz", mean_ + "out");
  ExpectRefusal(2, "or in / for a DICOM series", mean_ + "out");
  ExpectRefusal(2, "spell its extension .mhd", mean_ + "out.MHD");
  ExpectRefusal(1, "the folder 'none' does not exist", mean_ + "none/out.nii");
  ExpectRefusal(1, "the folder 'none' does not exist", stats_ + "--mean m.nii --std none/s.nii");
  fs::create_directory(folder_ / "folder.nii");
  ExpectRefusal(1, "is a folder", mean_ + "folder.nii");
}

TEST_F(CliOutputs, NamesThatAHeaderWouldTakeForSyntax) {
  for (const char *name : {"a%d.mhd", "a%d.nhdr", "LIST.mhd", " a.mhd", "a\nb.nhdr"})
    ExpectRefusal(2, "plainer name", mean_, {name});
}

TEST_F(CliOutputs, NeverShareAFile) {
  ExpectRefusal(2, "share the file", stats_ + "--mean a.nii --std ./a.nii");
  ExpectRefusal(2, "share the file 'a.raw'", stats_ + "--mean a.mhd --std a.nhdr");
  ExpectSuccess(mean_ + "a.nhdr");
  ExpectRefusal(1, "'a.raw' holds the voxels of 'a.nhdr'", mean_ + "a.mhd");
}

// A limit on the size of files stands in for a full disk. The last byte is lost only on closing.
TEST_F(CliOutputs, AFailedWriteIsReportedAndTheOldFileSurvives) {
  for (const auto &[name, largest] : VoxelFiles()) {
    file_size_limit_ = 0;
    ExpectSuccess(mean_ + name);
    const size_t size = fs::file_size(folder_ / largest);
    ExpectSuccess("std --radius 1 in.nrrd " + name);
    for (const size_t limit : {size / 2, size - 1}) {
      file_size_limit_ = limit;
      const auto before = Files();
      const Outcome outcome = Voxfilt(mean_ + name);
      EXPECT_EQ(outcome.status, 1) << name << " limited to " << limit;
      EXPECT_TRUE(Contains(outcome.err, "cannot write '" + name + "'"));
      EXPECT_TRUE(Contains(outcome.err, "File too large") || Contains(outcome.err, "out of disk space"))
          << outcome.err;
      EXPECT_EQ(Files(), before);
    }
  }
}

TEST_F(CliOutputs, StatsWritesBothOrNeither) {
  ExpectSuccess(stats_ + "--mean m.nii.gz --std s.nii");
  ASSERT_LT(fs::file_size(folder_ / "m.nii.gz"), fs::file_size(folder_ / "s.nii"));
  file_size_limit_ = fs::file_size(folder_ / "s.nii") - 1;
  ExpectRefusal(1, "cannot write 's2.nii'", stats_ + "--mean m2.nii.gz --std s2.nii");
}

TEST_F(CliOutputs, CancellingAtAnyReportChangesNothing) {
  struct Cancelled {};
  std::vector<Image> images;
  while (images.size() < 2)
    images.push_back(Noise(VOX_INT16, {33, 31, 5}));
  fs::create_directory(folder_ / "empty");
  Words names = {"new/", "empty/"};
  for (const auto &[name, voxels] : VoxelFiles())
    names.push_back(name);
  for (const std::string &name : names) {
    SaveBytes("old.nii", "old");
    const auto before = Files();
    const ImageWriter writer({folder_ / "old.nii", folder_ / name}, Replacing());
    int cancellations = 0;
    for (;; ++cancellations)
      try {
        int reports = 0;
        writer.Write(images, {2, [&](double) {
                                if (reports++ == cancellations)
                                  throw Cancelled();
                              }});
        break;
      } catch (const Cancelled &) {
        ASSERT_EQ(Files(), before) << name << " at report " << cancellations;
      }
    EXPECT_GE(cancellations, 4) << name;
    EXPECT_EQ(ValuesOf(Load(name)), ValuesOf(images.back())) << name;
  }
}

TEST_F(CliOutputs, OfTwoJobsForOneNameTheFirstWins) {
  std::vector<Image> first, second;
  first.push_back(Noise(VOX_UINT8, {5, 4, 3}));
  while (second.size() < 2)
    second.push_back(Noise(VOX_UINT16, {6, 5, 4}));
  for (const char *name : {"a.nrrd", "b.mhd", "series/", "slices/{}.tif"}) {
    const ImageWriter winner({folder_ / name}), loser({folder_ / "other.nii", folder_ / name});
    winner.Write(first);
    const auto before = Files();
    EXPECT_THROW(loser.Write(second), std::runtime_error) << name;
    EXPECT_EQ(Files(), before) << name;
  }
}

TEST_F(CliOutputs, AFailedMoveUndoesTheEarlierOnes) {
  SaveBytes("first", "old");
  SaveBytes("third/in-the-way", "");
  const auto before = Files();
  {
    Staging staging;
    for (const char *name : {"first", "second", "third"}) {
      const fs::path staged = staging.NewFolderBeside(folder_ / name) / name;
      SaveBytes(staged, "new");
      staging.Add(staged, folder_ / name, true);
    }
    EXPECT_THROW(staging.Commit(), std::runtime_error);
  }
  EXPECT_EQ(Files(), before);
}

} // namespace
} // namespace voxfilt
