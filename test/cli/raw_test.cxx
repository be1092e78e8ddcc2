#include "program_test.h"

namespace voxfilt {
namespace {

using namespace std::string_literals;

class CliRaw : public ProgramTest {
protected:
  void SetUp() override {
    ProgramTest::SetUp();
    SaveBytes("in.raw", "\1\2\0\3\0\4\0\5\0\6\xFF\0"s);
    Save("in.nrrd", Noise(VOX_UINT16, {3, 2}));
  }

  const std::string copy_ = "mean --radius 0 ";
  const std::string shape_ = " --size 3,2 --input-type uint16";
  const std::string big_ = shape_ + " --byte-order big";
};

TEST_F(CliRaw, ReadsEitherByteOrder) {
  ExpectSuccess(copy_ + "in.raw out.nrrd" + big_);
  EXPECT_EQ(ValuesOf(Load("out.nrrd")), (std::vector<double>{258, 3, 4, 5, 6, 65280}));
  EXPECT_EQ(Load("out.nrrd").Header().Sizes(), (std::vector<int64_t>{3, 2}));
  ExpectSuccess(copy_ + "in.raw out.nrrd --byte-order little" + shape_);
  EXPECT_EQ(ValuesOf(Load("out.nrrd")), (std::vector<double>{513, 768, 1024, 1280, 1536, 255}));
}

// ITK's NRRD reader is the independent witness of what a file holds.
TEST_F(CliRaw, WritesAndReadsEveryType) {
  const std::map<std::string, std::string> nrrd_types = {
      {"uint8", "uint8"},   {"int8", "int8"},   {"uint16", "uint16"}, {"int16", "int16"},
      {"uint32", "uint32"}, {"int32", "int32"}, {"float32", "float"}, {"float64", "double"}};
  Save("in.nrrd", Noise(VOX_UINT8, {131, 101, 3}));
  const std::vector<double> values = ValuesOf(Load("in.nrrd"));
  for (const auto &[type, nrrd_type] : nrrd_types)
    for (const char *order : {"big", "little"}) {
      SCOPED_TRACE(Text(type, " ", order));
      ExpectSuccess(Text(copy_, "in.nrrd out.raw --output-type ", type, " --byte-order ", order));
      SaveBytes("witness.nrrd",
                Text("NRRD0004\ntype: ", nrrd_type, "\ndimension: 3\nsizes: 131 101 3\nendian: ", order,
                     "\nencoding: raw\n\n", LoadBytes("out.raw")));
      EXPECT_EQ(ValuesOf(Load("witness.nrrd")), values);
      ExpectSuccess(
          Text(copy_, "out.raw back.nrrd --size 131,101,3 --input-type ", type, " --byte-order ", order));
      EXPECT_EQ(ValuesOf(Load("back.nrrd")), values);
    }
}

TEST_F(CliRaw, AnOutputLikeItsInputIsSilentAndAnyOtherIsDescribed) {
  const Outcome same = Voxfilt(copy_ + "in.raw out.RAW --output-type uint16" + big_);
  EXPECT_EQ(same.err, "");
  EXPECT_EQ(LoadBytes("out.RAW"), LoadBytes("in.raw"));
  EXPECT_TRUE(Contains(Voxfilt(copy_ + "in.raw out.raw" + big_).err, "3 x 2 float32, big-endian"));
}

TEST_F(CliRaw, TheByteOrderIsNeverGuessed) {
  ExpectRefusal(2, "raw uint16 needs --byte-order", copy_ + "in.raw out.nrrd" + shape_);
  ExpectRefusal(2, "raw float32 needs --byte-order", copy_ + "in.nrrd out.raw");
  ExpectSuccess(copy_ + "in.raw out.raw --size 6,2 --input-type uint8 --output-type uint8");
  EXPECT_EQ(LoadBytes("out.raw"), LoadBytes("in.raw"));
}

TEST_F(CliRaw, AWrongSizeGivesBothCountsAndWhatWouldFit) {
  const std::string call = copy_ + "in.raw out.nrrd --byte-order big --input-type ";
  ExpectRefusal(1, "5 x 2 uint16 takes 20 bytes, but the file has 12; check", call + "uint16 --size 5,2");
  ExpectRefusal(1, "has no header", call + "uint16 --size 5,1");
  ExpectRefusal(1, "would fit --size 3,2,2, or --input-type uint16|int16", call + "uint8 --size 3,2");
  ExpectRefusal(1, "would fit --input-type uint16|int16", call + "float32 --size 3,2");
  ExpectRefusal(1, "would fit --size 3,1,2", call + "int16 --size 3,1,7");
  ExpectRefusal(1, "impossible", call + "int16 --size 99999999999,99999999999");
}

TEST_F(CliRaw, SizesAsPeopleTypeThem) {
  const std::string info = "info in.raw --input-type uint16 --byte-order big --size";
  for (const char *size : {"3,2", "3, 2", "3x2", "3 X 2"})
    EXPECT_TRUE(
        Contains(Voxfilt(info, {size}).out, "format:      raw\nsize:        3 x 2\ntype:        uint16\n"));
  for (const char *size : {"6", "0,2", "3,-2", "3.5,2", "3,2,", "3,2,1,1", "3,2mm"})
    ExpectRefusal(2, "as in 1580,1050", info, {size});
}

TEST_F(CliRaw, ANameOfNoFormatIsRawOnlyWithASize) {
  SaveBytes("frame.001", LoadBytes("in.raw"));
  ExpectRefusal(1, "if it is raw, add --size", "info frame.001");
  EXPECT_TRUE(Contains(Voxfilt("info frame.001" + big_).out, "raw"));
}

TEST_F(CliRaw, FlagsThatAreMissingOrIdle) {
  ExpectRefusal(2, "add --size", copy_ + "in.raw out.nrrd");
  ExpectRefusal(2, "add --size", "info in.raw");
  ExpectRefusal(2, "give both", copy_ + "in.raw out.nrrd --size 3,2");
  ExpectRefusal(2, "'in.nrrd' has a header", copy_ + "in.nrrd out.raw" + big_);
  ExpectRefusal(2, "no effect", copy_ + "in.nrrd out.nrrd --byte-order big");
  ExpectRefusal(2, "name one", "info" + big_);
  ExpectRefusal(2, "no pixel size", "mean in.raw out.nrrd --radius 1mm" + big_);
}

TEST_F(CliRaw, AVeryLongSizeIsRefused) {
  ExpectRefusal(2, "write the width, the height", "info in.raw --input-type uint16 --size",
                {"3" + std::string(100000, ' ') + "2"});
}

TEST_F(CliRaw, NeverReplacesTheVoxelsOfAHeader) {
  ExpectSuccess(copy_ + "in.nrrd pair.mhd");
  ExpectRefusal(1, "the voxels of 'pair.mhd'", copy_ + "in.raw pair.raw" + big_);
  ExpectRefusal(2, "would replace the input 'in.raw'", copy_ + "in.raw in.mhd" + big_);
}

TEST_F(CliRaw, AFailedWriteLeavesNothing) {
  Save("in.nrrd", Noise(VOX_UINT8, {50, 50}));
  for (const size_t limit : {5000U, 9999U}) {
    file_size_limit_ = limit;
    ExpectRefusal(1, "File too large", copy_ + "in.nrrd out.raw --byte-order big");
  }
}

} // namespace
} // namespace voxfilt
