#include "io/dicom/series.h"
#include "program_test.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace voxfilt {
namespace {

// A value representation and a value, by tag.
using Elements = std::map<uint32_t, std::pair<std::string, std::string>>;

std::string Encode(const Elements &elements) {
  std::string bytes;
  for (auto [tag, element] : elements) {
    auto &[representation, value] = element;
    value.resize((value.size() + 1) / 2 * 2, representation == "UI" ? '\0' : ' ');
    bytes +=
        BytesOf<uint16_t>({static_cast<uint16_t>(tag >> 16), static_cast<uint16_t>(tag)}) + representation;
    bytes += representation == "OW"
                 ? BytesOf<uint16_t>({0}) + BytesOf<uint32_t>({static_cast<uint32_t>(value.size())})
                 : BytesOf<uint16_t>({static_cast<uint16_t>(value.size())});
    bytes += value;
  }
  return bytes;
}

class CliDicom : public ProgramTest {
protected:
  // A CT slice of 3 x 2 pixels that all store `value`.
  void SaveSlice(const std::string &name, const std::string &position, uint16_t value = 1,
                 Elements elements = {}) const {
    const auto word = [](uint16_t number) { return std::pair("US", BytesOf<uint16_t>({number})); };
    const std::string ct = "1.2.840.10008.5.1.4.1.1.2";
    elements.insert({{0x00080016, {"UI", ct}},
                     {0x00080018, {"UI", "2.25.1"}},
                     {0x0020000E, {"UI", "2.25.2"}},
                     {0x00200032, {"DS", position}},
                     {0x00200037, {"DS", R"(1\0\0\0\1\0)"}},
                     {0x00280002, word(1)},
                     {0x00280004, {"CS", "MONOCHROME2"}},
                     {0x00280010, word(2)},
                     {0x00280011, word(3)},
                     {0x00280030, {"DS", R"(0.5\0.25)"}},
                     {0x00280100, word(16)},
                     {0x00280101, word(12)},
                     {0x00280102, word(11)},
                     {0x00280103, word(0)},
                     {0x00281052, {"DS", "0"}},
                     {0x00281053, {"DS", "1"}},
                     {0x7FE00010, {"OW", BytesOf(std::vector<uint16_t>(6, value))}}});
    const std::string meta = Encode({{0x00020002, {"UI", ct}},
                                     {0x00020003, {"UI", "2.25.1"}},
                                     {0x00020010, {"UI", "1.2.840.10008.1.2.1"}}});
    const std::string length =
        Encode({{0x00020000, {"UL", BytesOf<uint32_t>({static_cast<uint32_t>(meta.size())})}}});
    SaveBytes("series/" + name, std::string(128, '\0') + "DICM" + length + meta + Encode(elements));
  }

  void SaveTwoSlices() const {
    SaveSlice("a", R"(0\0\0)");
    SaveSlice("b", R"(0\0\1)");
  }

  std::vector<double> SliceValues() const {
    ExpectSuccess(copy_);
    std::vector<double> values = ValuesOf(Load("out.nrrd"));
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
  }

  const std::string copy_ = "mean series out.nrrd --radius 0";
};

TEST_F(CliDicom, BecomesNiftiInABatch) {
  SaveSlice("a.dcm", R"(0\0\0)", 4);
  SaveSlice("1.2.3", R"(0\0\1)", 5);
  const std::string flags = " --radius 0 --out-dir out --format nii";
  ExpectRefusal(2, "name their folder, 'series'", "mean series/a.dcm series/1.2.3" + flags);
  ExpectSuccess("mean series/ series/a.dcm" + flags);
  ExpectSuccess("mean series/1.2.3" + flags);
  EXPECT_EQ(Load("out/series.nii").Header().Size(2), 2);
  EXPECT_EQ(ValuesOf(Load("out/a.nii")), std::vector<double>(6, 4));
  EXPECT_EQ(ValuesOf(Load("out/1.2.3.nii")), std::vector<double>(6, 5));
}

TEST_F(CliDicom, SortsByPositionAndSkipsOtherFiles) {
  SaveSlice("I10", R"(-7\8\12.5)", 2);
  SaveSlice("I100", R"(-7\8\15)", 3);
  SaveSlice("I9", R"(-7\8\10)", 1);
  SaveBytes("series/notes.txt", "phantom");
  EXPECT_EQ(SliceValues(), (std::vector<double>{1, 2, 3}));
  ImageHeader expected;
  expected.axes = {{3, 0.25, -7, {1, 0, 0}}, {2, 0.5, 8, {0, 1, 0}}, {3, 2.5, 10, {0, 0, 1}}};
  ExpectSameGeometry(Load("out.nrrd").Header(), expected);
  EXPECT_TRUE(Contains(Voxfilt(copy_).err, "notes.txt"));
}

TEST_F(CliDicom, AppliesEachSlicesOwnRescale) {
  SaveSlice("a", R"(0\0\0)", 1001);
  SaveSlice("b", R"(0\0\1)", 1001, {{0x00281053, {"DS", "0.5"}}});
  SaveSlice("c", R"(0\0\2)", 1001, {{0x00281053, {"DS", "100"}}});
  EXPECT_EQ(SliceValues(), (std::vector<double>{1001, 500.5, 100100}));
}

TEST_F(CliDicom, NamesATruncatedSlice) {
  SaveTwoSlices();
  const std::string whole = LoadBytes("series/b");
  SaveBytes("series/b", whole.substr(0, whole.size() - 2));
  ExpectRefusal(1, "'b': it is a truncated", copy_);
}

TEST_F(CliDicom, FindsFilesThatAreSlicesOfOneVolume) {
  SaveTwoSlices();
  SaveSlice("later", R"(0\0\0)", 2);
  SaveSlice("other series", R"(0\0\2)", 1, {{0x0020000E, {"UI", "2.25.3"}}});
  SaveSlice("scout", R"(0\5\3)", 1, {{0x00200037, {"DS", R"(1\0\0\0\0\-1)"}}});
  SaveSlice("radiograph", "");
  SaveSlice("frames", R"(0\0\4)", 1, {{0x00280008, {"IS", "2"}}, {0x7FE00010, {"OW", std::string(24, 'a')}}});
  SaveBytes("series/cut", LoadBytes("series/b").substr(0, 300));
  const std::filesystem::path series = folder_ / "series";
  std::vector<std::filesystem::path> files;
  for (const char *name : {"a", "later", "other series", "scout", "radiograph", "frames", "cut", "none", "."})
    files.push_back(series / name);
  EXPECT_EQ(FindSlicesOfOneVolume(files, {}), std::nullopt);
  files.push_back(series / "b");
  EXPECT_EQ(FindSlicesOfOneVolume(files, {}), std::pair(series / "a", series / "b"));
}

TEST_F(CliDicom, NamesWhatOnlyDicomHolds) {
  const auto extras = [&](const Elements &elements) {
    SaveSlice("a", R"(0\0\0)", 1, elements);
    Words names;
    const Image image = Load("series");
    for (const Extra &extra : image.Header().extras)
      names.push_back(extra.name);
    return names;
  };
  const Elements::value_type mr = {0x00080060, {"CS", "MR"}}, pet = {0x00080060, {"CS", "PT"}},
                             siemens = {0x00190010, {"LO", "SIEMENS MR HEADER"}},
                             factor = {0x70531000, {"DS", "0.5"}};
  const Words diffusion = {"diffusion b-values and gradients"};
  EXPECT_EQ(extras({{0x00100010, {"PN", "Doe^Jo"}}}), Words());
  EXPECT_EQ(extras({mr, siemens, {0x0019100C, {"IS", "0"}}}), Words());
  EXPECT_EQ(extras({mr, siemens, {0x0019100C, {"IS", "800"}}}), diffusion);
  EXPECT_EQ(extras({mr, {0x00189087, {"FD", BytesOf<double>({800})}}}), diffusion);
  EXPECT_EQ(
      extras(
          {mr, {0x20010010, {"LO", "Philips Imaging DD 001"}}, {0x20011003, {"FL", BytesOf<float>({800})}}}),
      diffusion);
  EXPECT_EQ(extras({mr,
                    {0x00180020, {"CS", R"(EP\SE)"}},
                    {0x00430010, {"LO", "GEMS_PARM_01"}},
                    {0x00431039, {"IS", R"(1000000800\8\0\0)"}}}),
            diffusion);
  EXPECT_EQ(extras({pet, factor}), Words{"SUV factors"});
  EXPECT_EQ(extras({pet, factor, {0x00541001, {"CS", "GML"}}}), Words());
  SaveSlice("b", R"(0\0\0)", 1, {{0x00181060, {"DS", "10"}}});
  SaveSlice("c", R"(0\0\0)", 1, {{0x00181060, {"DS", "20"}}});
  EXPECT_EQ(extras({}), Words());
  SaveSlice("d", R"(0\0\0)", 1, {{0x00181060, {"DS", "300"}}});
  EXPECT_EQ(extras({}), Words{"uneven frame times"});
}

TEST_F(CliDicom, WritesThePolarityOfTheHeader) {
  SaveSlice("a", R"(0\0\0)", 1, {{0x00280004, {"CS", "MONOCHROME1"}}, {0x20500020, {"CS", "INVERSE"}}});
  ImageHeader header = Load("series").Header();
  EXPECT_TRUE(std::exchange(header.inverted, false));
  Save("cleared.dcm", Noise(header));
  EXPECT_FALSE(Load("cleared.dcm").Header().inverted);
  EXPECT_TRUE(Contains(LoadBytes("cleared.dcm"), "IDENTITY"));
  header = ImageHeader::Plain(VOX_UINT8, {3, 2});
  header.inverted = true;
  Save("other.dcm", Noise(header));
  EXPECT_TRUE(Load("other.dcm").Header().inverted);
}

TEST_F(CliDicom, WritesTheSpacingThatTheUserGave) {
  SaveTwoSlices();
  SaveSlice("c", R"(0\0\3)");
  ImageHeader header = Load("series").Header();
  header.respaced = true;
  header.axes[0].spacing = 0.7;
  Save("gap/", Noise(header));
  EXPECT_EQ(Load("gap").Header().irregularity.substr(0, 5), "a gap");
  ExpectSameGeometry(Load("gap").Header(), header);
  header.axes[2].spacing = 4;
  Save("even/", Noise(header));
  EXPECT_EQ(Load("even").Header().irregularity, "");
  ExpectSameGeometry(Load("even").Header(), header);
  EXPECT_EQ(Load("even/0001.dcm").Header().axes[2].spacing, 4);

  SaveSlice("radiograph", "", 1, {{0x00280030, {"DS", ""}}, {0x00181164, {"DS", R"(2\2)"}}});
  header = Load("series/radiograph").Header();
  header.respaced = true;
  header.axes[1].spacing = 0.3;
  Save("radiograph.dcm", Noise(header));
  ExpectSameGeometry(Load("radiograph.dcm").Header(), header);
}

class CliRealData : public ProgramTest {
protected:
  void SetUp() override {
    ProgramTest::SetUp();
    const char *const folder = std::getenv("VOXFILT_TEST_DATA");
    if (folder == nullptr || *folder == '\0')
      GTEST_SKIP() << "VOXFILT_TEST_DATA does not name a folder of scanner files";
    data_ = std::filesystem::absolute(folder);
  }

  std::filesystem::path data_;
};

// The expected values are pydicom's.
TEST_F(CliRealData, CtWhoseNamesSortWrongly) {
  ExpectSuccess("mean --radius 0", {data_ / "ct_philips_axial", "out.nii"});
  const Image image = Load("out.nii");
  ImageHeader expected;
  expected.axes = {{512, 0.451171875, -115.5, {1, 0, 0}},
                   {512, 0.451171875, -1.85, {0, 1, 0}},
                   {12, 1, 698.21, {0, 0, 1}}};
  ExpectSameGeometry(image.Header(), expected);
  const std::vector<double> values = ValuesOf(image);
  constexpr size_t slice_size = size_t{512} * 512;
  std::vector<double> sums(values.size() / slice_size);
  for (size_t index = 0; index < values.size(); ++index)
    sums[index / slice_size] += values[index];
  EXPECT_EQ(sums,
            (std::vector<double>{-225330132, -224260117, -222691026, -220662447, -218332312, -215521807,
                                 -212183789, -208625149, -205440812, -202901277, -201415182, -200929071}));
}

} // namespace
} // namespace voxfilt
