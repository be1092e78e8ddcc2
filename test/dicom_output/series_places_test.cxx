#include "io/common/writing/staging.h"
#include "io/writer.h"
#include "program_test.h"

#include <algorithm>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

class DicomPlaces : public ProgramTest {
protected:
  void SetUp() override {
    ProgramTest::SetUp();
    forces_ = false;
    Save("in.nrrd", Noise(VOX_INT16, {33, 31, 3}));
    Save("flat.nrrd", Noise(VOX_INT16, {33, 31}));
  }

  Words Listing(const std::string &folder) const {
    Words names;
    for (const fs::path &entry : fs::directory_iterator(folder_ / folder))
      names.push_back(entry.filename());
    std::sort(names.begin(), names.end());
    return names;
  }

  const Words slices_ = {"0001.dcm", "0002.dcm", "0003.dcm"};
  const std::string mean_ = "mean --quiet --radius 1 in.nrrd ";
  const std::string stats_ = "stats --quiet --radius 1 in.nrrd ";
};

TEST_F(DicomPlaces, ANewFolderOrAnEmptyOne) {
  for (const char *empty : {"empty", "no-slash", "target"})
    fs::create_directory(folder_ / empty);
  fs::create_directory_symlink("target", folder_ / "link");
  for (const char *name :
       {"new/", "twice//", "Schädel 頭 %d/", "series.nii/", "empty/", "no-slash", "link/"}) {
    ExpectSuccess(mean_, {name});
    EXPECT_EQ(Listing(name), slices_) << name;
  }
  EXPECT_TRUE(fs::is_symlink(folder_ / "link"));
  EXPECT_EQ(Listing(".").size(), 10U);
}

TEST_F(DicomPlaces, NeverAmongOtherFiles) {
  ExpectSuccess(mean_ + "series/");
  ExpectRefusal(2, "'series/0001.dcm' exists", mean_ + "series/");
  SaveBytes("notes/.hidden", "mine");
  ExpectRefusal(1, "already holds '.hidden'", mean_ + "notes");
  ExpectRefusal(1, "already holds", mean_ + "./");
  ExpectRefusal(1, "'flat.nrrd' exists", mean_ + "flat.nrrd/");
  ExpectRefusal(1, "the folder 'none' does not exist", mean_ + "none/series/");
  ExpectRefusal(1, "already holds '.hidden'", stats_ + "--mean new/ --std notes/ --force");
}

TEST_F(DicomPlaces, ForceReplacesAWholeSeries) {
  ExpectSuccess(mean_ + "series/");
  ExpectSuccess("mean --radius 1 flat.nrrd series/ --force");
  EXPECT_EQ(Listing("series"), Words{"0001.dcm"});
  EXPECT_EQ(Load("series").Header().Size(2), 1);
}

TEST_F(DicomPlaces, NorAmongFilesThatCameMeanwhile) {
  fs::create_directory(folder_ / "empty");
  std::vector<Image> images;
  while (images.size() < 2)
    images.push_back(Noise(VOX_INT16, {4, 4}));
  for (const auto &[name, other] : std::map<std::string, std::string>{
           {"empty/", "empty/other"}, {"new/", "new/0001.dcm"}, {"one.dcm", "one.dcm"}}) {
    const ImageWriter writer({folder_ / "first/", folder_ / name});
    SaveBytes(other, "mine");
    const auto before = Files();
    EXPECT_THROW(writer.Write(images), std::runtime_error) << name;
    EXPECT_EQ(Files(), before) << name;
  }
}

TEST_F(DicomPlaces, OfTwoJobsForOneFolderOneSucceeds) {
  fs::create_directory(folder_ / "shared");
  Staging second;
  SaveBytes(second.AddFolder(folder_ / "shared") / "b", "");
  {
    Staging first;
    SaveBytes(first.AddFolder(folder_ / "shared") / "a", "");
    second.Commit();
    EXPECT_THROW(first.Commit(), std::runtime_error);
  }
  EXPECT_FALSE(fs::exists(folder_ / "shared/a"));
  EXPECT_TRUE(fs::exists(folder_ / "shared/b"));
}

TEST_F(DicomPlaces, TwoOutputsLieApart) {
  ExpectRefusal(2, "share the folder", stats_ + "--mean a/ --std ./a/");
  fs::create_directory(folder_ / "a");
  ExpectRefusal(2, "in the folder of the other output", stats_ + "--mean a/m.nii --std a/");
  ExpectRefusal(2, "in the folder of the other output", stats_ + "--mean a --std a/s/");
  ExpectSuccess(stats_ + "--mean a/m/ --std a/s/");
  EXPECT_EQ(Listing("a/m"), slices_);
  EXPECT_EQ(Listing("a/s"), slices_);
}

TEST_F(DicomPlaces, AFileHoldsOneSliceAndReplacesNothing) {
  ExpectRefusal(1, "this image has 3; name a folder, as in 'out/'", mean_ + "out.dcm");
  ExpectSuccess("mean --radius 1 flat.nrrd out.DCM");
  EXPECT_EQ(LoadBytes("out.DCM").substr(128, 4), "DICM");
  ExpectRefusal(2, "'out.DCM' exists", "mean --radius 1 flat.nrrd out.DCM");
}

TEST_F(DicomPlaces, ManyInputs) {
  ExpectSuccess(stats_ + "flat.nrrd --out-dir a --format DICOM");
  EXPECT_EQ(Listing("a"), (Words{"flat_mean", "flat_std", "in_mean", "in_std"}));
  EXPECT_EQ(Listing("a/in_std"), slices_);
  ExpectSuccess(mean_ + "flat.nrrd --out-dir b --format dcm");
  EXPECT_EQ(Listing("b"), (Words{"flat.dcm", "in"}));
  ExpectSuccess("median --radius 1 b/flat.dcm b/in --out-dir c");
  EXPECT_EQ(Listing("c"), Listing("b"));
  EXPECT_EQ(Listing("c/in"), slices_);
  ExpectRefusal(2, "would replace the input 'b/in/'", "median --radius 1 b/in/ --out-dir b --force");
  ExpectSuccess("median --radius 1 b/in c/in --out-dir d");
  EXPECT_EQ(Listing("d/c/in"), slices_);
  ExpectRefusal(2, "add --force", "median --radius 1 b/in --out-dir c");
}

// A limit on the size of files stands in for a full disk. The last bytes are lost only on closing.
TEST_F(DicomPlaces, AFailedWriteLeavesNothing) {
  ExpectSuccess(mean_ + "whole/");
  fs::create_directory(folder_ / "empty");
  const size_t size = fs::file_size(folder_ / "whole/0001.dcm");
  // UIDs vary in length.
  for (const size_t limit : {size / 2, size - 40}) {
    file_size_limit_ = limit;
    ExpectRefusal(1, "cannot write 'new/': File too large; make room", mean_ + "new/");
    ExpectRefusal(1, "cannot write 'empty/': File too large", mean_ + "empty/");
  }
  file_size_limit_ = 2 * size;
  ExpectRefusal(1, "cannot write 's.nrrd'", stats_ + "--mean m/ --std s.nrrd");
}

TEST_F(DicomPlaces, OnlyDicomHoldsSlicesOffTheGrid) {
  ImageHeader header = ImageHeader::Plain(VOX_UINT8, {4, 4, 3});
  header.irregularity = "a gantry tilt of 18.5 degrees";
  for (const char *name : {"a.nii", "a.nii.gz", "a.nrrd", "a.mhd", "a.tif", "a.png", "b.raw"})
    try {
      ImageWriter({folder_ / name}).Check({header});
      ADD_FAILURE() << name;
    } catch (const std::runtime_error &error) {
      EXPECT_TRUE(Contains(error.what(), header.irregularity));
      EXPECT_TRUE(Contains(error.what(), "end OUT in /"));
    }
}

} // namespace
} // namespace voxfilt
