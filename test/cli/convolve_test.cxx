// convolve and ncc. convolution_peers_test.py compares their values with those of other programs.
#include "backends.h"
#include "program_test.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

using Values = std::vector<double>;
using Index = std::array<int64_t, 3>;

Image Filled(ImageHeader header, const Values &values) {
  header.type = VOX_FLOAT32;
  Image image(header);
  ConvertToFloat(values.data(), VOX_FLOAT64, image.Data(), VOX_FLOAT32, header.ValueCount());
  return image;
}

Image Filled(const std::vector<int64_t> &size, const Values &values) {
  return Filled(ImageHeader::Plain(VOX_FLOAT32, size), values);
}

// With every channel, from one time point.
Image Cut(const Image &image, Index start, const std::vector<int64_t> &size, int64_t time = 0) {
  const ImageHeader &from = image.Header();
  ImageHeader header = ImageHeader::Plain(VOX_FLOAT32, size);
  header.channels = from.channels;
  const Values all = ValuesOf(image);
  Values values;
  for (int64_t z = 0; z < header.Size(2); ++z)
    for (int64_t y = 0; y < header.Size(1); ++y) {
      const int64_t row = (time * from.Size(2) + start[2] + z) * from.Size(1) + start[1] + y;
      std::copy_n(all.begin() + (row * from.Size(0) + start[0]) * from.channels, size[0] * from.channels,
                  std::back_inserter(values));
    }
  return Filled(header, values);
}

std::vector<Words> CsvOf(const std::string &text) {
  std::vector<Words> rows;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');)
      rows.back().push_back(cell);
  }
  return rows;
}

// The row ends in these numbers and a score of 1.
void ExpectMatch(const Words &row, const Values &place) {
  ASSERT_GT(row.size(), place.size());
  for (size_t index = 0; index < place.size(); ++index)
    EXPECT_NEAR(std::stod(row[row.size() - 1 - place.size() + index]), place[index], 0.01) << Join(row, ",");
  EXPECT_NEAR(std::stod(row.back()), 1, 1e-5);
}

class CliKernels : public ProgramTest, public testing::WithParamInterface<const char *> {
protected:
  void SetUp() override {
    ProgramTest::SetUp();
    if (GetParam() == std::string("cuda")) {
      SKIP_WITHOUT_GPU();
    }
  }

  Outcome Filter(const std::string &call, Words more = {}) const {
    more.insert(more.end(), {"--backend", GetParam(), "--verbose"});
    Outcome outcome = Voxfilt(call, more);
    EXPECT_EQ(outcome.status, 0) << call << '\n' << outcome.err;
    EXPECT_TRUE(Contains(outcome.err, Text("back end ", GetParam())));
    return outcome;
  }

  void ExpectValues(const std::string &name, const Values &expected, double tolerance) const {
    const Values actual = ValuesOf(Load(name));
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t index = 0; index < actual.size(); ++index)
      ASSERT_NEAR(actual[index], expected[index], tolerance) << name << " at " << index;
  }
};

INSTANTIATE_TEST_SUITE_P(On, CliKernels, testing::Values("cpu", "cuda"),
                         [](const auto &test) { return std::string(test.param); });

TEST_P(CliKernels, AnEvenKernelIsCentredAsInMatlab) {
  Save("in.nrrd", Filled({7}, {0, 0, 0, 1, 0, 0, 0}));
  SaveBytes("k.txt", "1 2 3 4");
  const std::map<std::string, Values> results = {
      {"same", {0, 1, 2, 3, 4, 0, 0}}, {"full", {0, 0, 0, 1, 2, 3, 4, 0, 0, 0}}, {"valid", {1, 2, 3, 4}}};
  for (const auto &[shape, values] : results)
    for (const char *kernel : {"k.txt", "--taps 1,2,3,4"}) {
      Filter(Text("convolve in.nrrd ", kernel, " out.nrrd --shape ", shape));
      ExpectValues("out.nrrd", values, 1e-4);
    }
}

TEST_P(CliKernels, TapsTextAndImagesAgreeByEachMethod) {
  Save("in.nrrd", Filled({3, 2, 1}, {0, 1, 0, 0, 0, 0}));
  const Values kernel = {-1, -2, -4, 3, 6, 12, -2, -4, -8, 6, 12, 24};
  Save("k.mha", Filled({3, 2, 2}, kernel));
  SaveBytes("k.csv", "-1,-2,-4\n3,6,12\n\n-2,-4,-8\n6,12,24\n");
  for (const char *given : {"k.mha", "k.csv", "--taps -1,-2,-4;1,-3;1,2"})
    for (const std::string method : {"separable", "direct", "fft"}) {
      const Outcome outcome =
          Filter(Text("convolve in.nrrd ", given, " out.nrrd --shape full --method ", method));
      EXPECT_TRUE(Contains(outcome.err, "method " + method) ||
                  (method == "separable" && Contains(outcome.err, "method fused")))
          << outcome.err;
      Save("middle.nrrd", Cut(Load("out.nrrd"), {1, 0, 0}, {3, 2, 2}));
      ExpectValues("middle.nrrd", kernel, 1e-3);
    }
}

TEST_P(CliKernels, NormalizeEdgesAndOutputType) {
  Save("in.nrrd", Filled({3, 3}, Values(9, 200)));
  SaveBytes("ones.txt", "1 1 1\n1 1 1\n1 1 1\n");
  for (const std::string kernel : {"ones.txt", "--taps 1,1,1;1,1,1"}) {
    const std::string call = "convolve in.nrrd " + kernel + " out.nrrd --output-type uint8 ";
    Filter(call);
    ExpectValues("out.nrrd", Values(9, 255), 0);
    Filter(call + "--normalize");
    ExpectValues("out.nrrd", {89, 133, 89, 133, 200, 133, 89, 133, 89}, 0);
    Filter(call + "--normalize --value 20");
    ExpectValues("out.nrrd", {100, 140, 100, 140, 200, 140, 100, 140, 100}, 0);
    Filter(call + "--normalize --boundary reflect");
    ExpectValues("out.nrrd", Values(9, 200), 0);
  }
}

TEST_P(CliKernels, PeaksAreIndicesIntoTheOutput) {
  const Image image = Noise(VOX_UINT8, {60, 50});
  Save("in.nrrd", image);
  Save("t.nrrd", Cut(image, {31, 12, 0}, {8, 7}));
  const std::map<std::string, Values> places = {{"valid", {31, 12}}, {"same", {35, 15}}, {"full", {38, 18}}};
  for (const auto &[shape, place] : places) {
    const auto rows = CsvOf(Filter("ncc in.nrrd t.nrrd out.nrrd --peaks 3 --shape " + shape).out);
    ASSERT_EQ(rows.size(), 4U);
    EXPECT_EQ(rows[0], (Words{"x", "y", "score"}));
    ExpectMatch(rows[1], place);
    EXPECT_LT(std::stod(rows[2][2]), 0.9);
    EXPECT_GE(std::stod(rows[2][2]), std::stod(rows[3][2]));
  }
  EXPECT_EQ(Filter("ncc in.nrrd t.nrrd out.nrrd").out, "");
}

TEST_P(CliKernels, PeaksNameTheirTimePointAndChannel) {
  ImageHeader header = ImageHeader::Plain(VOX_UINT8, {20, 18, 6, 2});
  header.channels = 2;
  const Image image = Noise(header);
  Save("in.nrrd", image);
  Save("t.nrrd", Cut(image, {9, 4, 2}, {5, 5, 3}, 1));
  const auto rows = CsvOf(Filter("ncc in.nrrd t.nrrd out.nrrd --peaks 1").out);
  ASSERT_EQ(rows.size(), 5U);
  EXPECT_EQ(rows[0], (Words{"time", "channel", "x", "y", "z", "score"}));
  EXPECT_EQ(rows[2][0] + rows[2][1], "01");
  EXPECT_LT(std::stod(rows[2][5]), 0.9);
  ExpectMatch(rows[3], {1, 0, 9, 4, 2});
  ExpectMatch(rows[4], {1, 1, 9, 4, 2});
}

TEST_P(CliKernels, MasksHideWhatDiffers) {
  const Image image = Noise(VOX_UINT8, {30, 20});
  Values spoilt = ValuesOf(image), pattern = ValuesOf(Cut(image, {10, 5, 0}, {4, 3})), mask(spoilt.size(), 1);
  spoilt[6 * 30 + 11] = pattern[0] = 5000;
  mask[6 * 30 + 11] = 0;
  Save("in.nrrd", Filled({30, 20}, spoilt));
  Save("t.nrrd", Filled({4, 3}, pattern));
  Save("m.nrrd", Filled({30, 20}, mask));
  SaveBytes("tm.txt", "0 1 1 1\n1 1 1 1\n1 1 1 1\n");
  const std::string call = "ncc in.nrrd t.nrrd out.nrrd --mask m.nrrd ";
  const auto score = [&] { return ValuesOf(Load("out.nrrd"))[5 * 27 + 10]; };
  Filter(call);
  EXPECT_LT(score(), 0.9);
  for (const std::string method : {"direct", "fft"}) {
    EXPECT_TRUE(
        Contains(Filter(Text(call, "--template-mask tm.txt --method ", method)).err, "masked-" + method));
    EXPECT_NEAR(score(), 1, 1e-5);
  }
  // There, 10 of the 11 voxels overlap.
  Filter(call + "--template-mask tm.txt --min-overlap 1");
  EXPECT_EQ(score(), 0);
  EXPECT_TRUE(Contains(Filter("ncc in.nrrd t.nrrd out.nrrd --min-overlap 0").err, "masked-"));
}

TEST_P(CliKernels, ABatchSharesPlansAndPrintsOneTable) {
  const Image image = Noise(VOX_UINT8, {40, 30});
  Save("t.nrrd", Cut(image, {20, 10, 0}, {7, 7}));
  const Words names = {"a.nrrd", "b.mha", "c, \"d\".nii", "other.nrrd"};
  for (int64_t index = 0; index < 4; ++index)
    Save(names[static_cast<size_t>(index)], Cut(image, {index, 2 * index, 0}, {index < 3 ? 32 : 33, 22}));
  Words files = names;
  files.emplace_back("t.nrrd");
  const Outcome outcome = Filter("ncc --out-dir out --method fft --peaks 1", files);

  const auto rows = CsvOf(outcome.out);
  ASSERT_EQ(rows.size(), 5U);
  EXPECT_EQ(rows[0], (Words{"file", "time", "channel", "x", "y", "z", "score"}));
  EXPECT_EQ(rows[1][0], "a.nrrd");
  EXPECT_TRUE(Contains(outcome.out, "\n\"c, \"\"d\"\".nii\",0,0,"));
  for (size_t index = 0; index < names.size(); ++index) {
    const auto shift = static_cast<double>(index);
    ExpectMatch(rows[index + 1], {0, 0, 20 - shift, 10 - 2 * shift, 0});
    Filter("ncc --method fft", {names[index], "t.nrrd", "single.nrrd"});
    EXPECT_EQ(ValuesOf(Load("out/" + names[index])), ValuesOf(Load("single.nrrd")));
  }
  size_t reuses = 0;
  for (size_t at = 0; (at = outcome.err.find("another input's plan", at + 1)) != std::string::npos;)
    ++reuses;
  EXPECT_EQ(reuses, 2U) << outcome.err;
}

TEST_P(CliKernels, ATemplateFromRealCtIsFoundAtItsPlace) {
  const char *const data = std::getenv("VOXFILT_TEST_DATA");
  if (data == nullptr)
    GTEST_SKIP() << "set VOXFILT_TEST_DATA to the folder of real images";
  fs::create_directory_symlink(fs::absolute(data) / "ct_philips_axial", folder_ / "ct");
  Save("t.nrrd", Cut(Load("ct"), {150, 120, 3}, {31, 24, 5}));
  const auto rows = CsvOf(Filter("ncc ct t.nrrd out.nii --peaks 2").out);
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(rows[0], (Words{"x", "y", "z", "score"}));
  ExpectMatch(rows[1], {150, 120, 3});
  EXPECT_NEAR(ValuesOf(Cut(Load("out.nii"), {150, 120, 3}, {1, 1, 1}))[0], 1, 1e-5);
}

class CliKernelCalls : public ProgramTest {
protected:
  void SetUp() override {
    ProgramTest::SetUp();
    Save("in.nrrd", Noise(VOX_INT16, {12, 10}));
    Save("t.mhd", Noise(VOX_UINT8, {4, 3}));
    SaveBytes("k.txt", "1 2 1\n2 5 2\n");
  }

  static ImageHeader Oblique() {
    ImageHeader header;
    header.axes = {{7, 0.4, -12.5, {0.6, 0.8, 0}}, {6, 0.7, 3.25, {0, 0, -1}}, {5, 2.5, 100, {-0.8, 0.6, 0}}};
    return header;
  }

  // The grid of Oblique() from its voxel `start` on.
  static ImageHeader ObliqueFrom(std::array<double, 3> start, Index size) {
    ImageHeader header = Oblique();
    header.axes[0].origin += 0.24 * start[0] - 2 * start[2];
    header.axes[1].origin += 0.32 * start[0] + 1.5 * start[2];
    header.axes[2].origin -= 0.7 * start[1];
    for (size_t axis = 0; axis < 3; ++axis)
      header.axes[axis].size = size[axis];
    return header;
  }

  const std::string convolve_ = "convolve in.nrrd k.txt out.nrrd ", ncc_ = "ncc in.nrrd t.mhd out.nrrd ";
};

// The kernel is 1 at its centre, so the result is the image itself, and must lie where the image does.
TEST_F(CliKernelCalls, OutputsStayInPlace) {
  const Image image = Noise(Oblique());
  Save("in.nrrd", image);
  const std::string call = "convolve in.nrrd --taps 0,0,1,0;0,1,0;0,0,1,0,0 --shape ";
  for (const auto &[name, voxels] : VoxelFiles()) {
    if (name == "h.tif")
      continue;
    SCOPED_TRACE(name);
    ExpectSuccess(call + "full", {name});
    ExpectSameGeometry(Load(name).Header(), ObliqueFrom({-2, -1, -2}, {10, 8, 9}));
    EXPECT_EQ(ValuesOf(Cut(Load(name), {2, 1, 2}, {7, 6, 5})), ValuesOf(image));
    ExpectSuccess(call + "valid", {name});
    ExpectSameGeometry(Load(name).Header(), ObliqueFrom({1, 1, 2}, {4, 4, 1}));
    EXPECT_EQ(ValuesOf(Load(name)), ValuesOf(Cut(image, {1, 1, 2}, {4, 4, 1})));
  }
  ExpectSuccess("ncc in.nrrd t.mhd out.nrrd");
  ExpectSameGeometry(Load("out.nrrd").Header(), ObliqueFrom({2, 1, 0}, {4, 4, 5}));
}

TEST_F(CliKernelCalls, BothFormsOfANiftiMove) {
  Save("in.nii", Noise(Oblique()));
  ExpectSuccess("convolve in.nii t.mhd out.nii --shape full");
  const std::string bytes = LoadBytes("out.nii");
  std::array<int16_t, 2> codes{};
  std::array<float, 3> qoffset{};
  std::array<float, 12> sform{};
  std::memcpy(codes.data(), &bytes[252], sizeof codes);
  std::memcpy(qoffset.data(), &bytes[268], sizeof qoffset);
  std::memcpy(sform.data(), &bytes[280], sizeof sform);
  EXPECT_GT(std::min(codes[0], codes[1]), 0);
  const ImageHeader expected = ObliqueFrom({-2, -1, 0}, {10, 8, 5});
  for (size_t axis = 0; axis < 3; ++axis) {
    const double ras = (axis < 2 ? -1 : 1) * expected.axes[axis].origin;
    EXPECT_NEAR(qoffset[axis], ras, 1e-4);
    EXPECT_NEAR(sform[4 * axis + 3], ras, 1e-4);
  }
}

TEST_F(CliKernelCalls, TimeKeepsItsAxisAndPicturesSayWhatTheyLose) {
  ImageHeader header = ImageHeader::Plain(VOX_UINT8, {6, 5, 4, 3});
  header.axes[3].spacing = 2;
  Save("series.nii", Noise(header));
  ExpectSuccess("convolve series.nii k.txt out.nii --shape valid");
  header.axes[0] = {4, 1, 1, {1, 0, 0, 0}};
  header.axes[1].size = 4;
  ExpectSameGeometry(Load("out.nii").Header(), header);

  EXPECT_TRUE(
      Contains(Voxfilt("convolve in.nrrd k.txt out.tif --shape full").err, "cannot hold the input's origin"));
  EXPECT_TRUE(
      Contains(Voxfilt("convolve in.nrrd k.txt out.raw --shape full --byte-order big").err, "14 x 11"));
}

TEST_F(CliKernelCalls, WrongKernelsTemplatesAndMasks) {
  SaveBytes("flat.txt", "3 3 3\n3 3 3\n");
  ExpectRefusal(2, "flat", "ncc in.nrrd flat.txt out.nrrd");
  SaveBytes("empty.txt", "\n");
  ExpectRefusal(1, "KERNEL: cannot read 'empty.txt': the matrix is empty",
                "convolve in.nrrd empty.txt out.nrrd");
  Save("nan.nrrd", Filled({2, 2}, {1, NAN, 3, 4}));
  ExpectRefusal(2, "NaN", "convolve in.nrrd nan.nrrd out.nrrd");
  ExpectRefusal(2, "NaN", "ncc in.nrrd nan.nrrd out.nrrd");
  ExpectRefusal(2, "larger", "convolve t.mhd in.nrrd out.nrrd --shape valid");
  ExpectRefusal(2, "larger", "ncc t.mhd in.nrrd out.nrrd");
  ExpectRefusal(2, "mask", ncc_ + "--mask flat.txt");
  ExpectRefusal(2, "mask", ncc_ + "--template-mask flat.txt");
  ExpectRefusal(2, "rank", convolve_ + "--method separable");
  ExpectRefusal(2, "sum", "convolve in.nrrd out.nrrd --taps 1,0,-1 --normalize");
  ExpectRefusal(1, "--mask: cannot read 'none.nii': there is no such file", ncc_ + "--mask none.nii");
  ExpectRefusal(2, "'t.raw' is raw", "ncc in.nrrd t.raw out.nrrd");

  SaveBytes("k.txt", "1 2\n3 4\n\n5 6\n7 8\n");
  ExpectRefusal(2, "is 2 x 2 x 2, but the image is 2D", convolve_);
  Save("t.mhd", Noise(VOX_UINT8, {3, 3, 1, 2}));
  ExpectRefusal(2, "2 time points", ncc_);
  ImageHeader colour = ImageHeader::Plain(VOX_UINT8, {3, 3});
  colour.channels = 3;
  Save("t.mhd", Noise(colour));
  ExpectRefusal(2, "3 channels, but the image has 1", ncc_);
}

TEST_F(CliKernelCalls, TapsAsPeopleTypeThem) {
  const std::string call = "convolve in.nrrd out.nrrd --taps";
  ExpectSuccess(call, {"-0.25,0.5;1,2,1"});
  const std::string expected = LoadBytes("out.nrrd");
  for (const char *taps :
       {"-.25 .5; 1 2 1;", "\u22121/4, 1/2 ; 1, 2, 1", "-0.25,0.5;1,2,1;1", "[-0.25 0.5]; [1 2 1]"}) {
    ExpectSuccess(call, {taps});
    EXPECT_EQ(LoadBytes("out.nrrd"), expected) << taps;
  }
  const std::map<std::string, std::string> causes = {
      {" ", "empty"},
      {";1,2,1", "x is empty"},
      {"1,,1", "missing"},
      {"1,nan", "NaN"},
      {"0,25 0,5", "ambiguous"},
      {"1;1;1;1", "three"},
      {"1 two 1", "not a number"},
      {"1,2,1;2,4,2;1,2,1", "vector for z, but the image is 2D"}};
  for (const auto &[taps, cause] : causes)
    ExpectRefusal(2, cause, call, {taps});

  Save("in.nrrd", Noise(VOX_UINT8, {4, 4, 4}));
  const std::string ones = Join(Words(513, "1"), ",");
  ExpectRefusal(2, Text(VOX_MAX_KERNEL_VOXELS), call, {Join(Words(3, ones), ";"), "--method", "fft"});
}

TEST_F(CliKernelCalls, WrongFlags) {
  ExpectRefusal(2, "not both", convolve_ + "--taps 1,2,1");
  ExpectRefusal(2, "same, full, valid", convolve_ + "--shape crop");
  ExpectRefusal(2, "mirror, wrap", convolve_ + "--boundary crop");
  ExpectRefusal(2, "auto, direct, fft", ncc_ + "--method separable");
  ExpectRefusal(2, "--boundary constant", ncc_ + "--min-overlap 0.5 --value 3");
  ExpectRefusal(2, "only with --boundary crop", ncc_ + "--mask in.nrrd --boundary wrap");
  for (const char *fraction : {"30", "30%", "-0.1", "0,3", "nan"})
    ExpectRefusal(2, "from 0 to 1", ncc_ + "--min-overlap", {fraction});
  for (const char *count : {"0", "1.5", "1000001", "all"})
    ExpectRefusal(2, "from 1 to 1000000", ncc_ + "--peaks", {count});
  ExpectRefusal(2, "float32", ncc_ + "--peaks 1 --output-type int8");
}

TEST_F(CliKernelCalls, NoOperandIsEverReplaced) {
  Save("m.nrrd", Noise(VOX_UINT8, {12, 10}));
  Save("tm.nii", Noise(VOX_UINT8, {4, 3}));
  fs::create_directory_symlink(".", folder_ / "here");
  ExpectRefusal(2, "would replace the input 't.mhd'", "convolve in.nrrd t.mhd here/t.mhd");
  ExpectRefusal(2, "would replace the input 't.mhd'", "ncc in.nrrd t.mhd t.nhdr");
  ExpectRefusal(2, "would replace the input 'm.nrrd'", "ncc in.nrrd t.mhd ./m.nrrd --mask m.nrrd");
  ExpectRefusal(2, "would replace the input 'tm.nii'", "ncc in.nrrd t.mhd tm.nii --template-mask tm.nii");
  Save("t.nrrd", Noise(VOX_UINT8, {12, 10}));
  ExpectRefusal(2, "would replace the input 't.mhd'", "ncc t.nrrd t.mhd --out-dir . --format mhd");
}

TEST_F(CliKernelCalls, AForgottenNameDestroysNothing) {
  Save("second.nrrd", Noise(VOX_INT16, {12, 10}));
  ExpectRefusal(2, "name IN, KERNEL and OUT; or give --taps", "convolve in.nrrd t.mhd");
  ExpectRefusal(2, "name IN, TEMPLATE and OUT", "ncc in.nrrd t.mhd --peaks 1");
  ExpectRefusal(2, "name OUT", "convolve in.nrrd --taps 1,2,1");
  ExpectRefusal(2, "not both", "convolve in.nrrd k.txt --taps 1,2,1");
  ExpectRefusal(2, "and then TEMPLATE", "ncc in.nrrd --out-dir out");
  ExpectRefusal(2, "add --out-dir", "ncc in.nrrd second.nrrd in.nrrd t.mhd");
  forces_ = false;
  ExpectRefusal(2, "'t.mhd' exists", "ncc in.nrrd second.nrrd t.mhd");
  ExpectRefusal(2, "'t.mhd' exists", "convolve in.nrrd t.mhd --taps 1,2,1");
  ExpectSuccess(ncc_);
}

TEST_F(CliKernelCalls, AnotherGridIsAnnounced) {
  Save("in.nrrd", Noise(Oblique()));
  const auto warning = [&](const std::string &name, const ImageHeader &header) {
    Save(name, Noise(header));
    return Voxfilt("ncc in.nrrd", {name, "out.nrrd", "--shape", "same"}).err;
  };
  ImageHeader header = ObliqueFrom({1, 2, 3}, {3, 3, 1});
  header.axes[0].spacing = 0.401;
  header.axes[2].spacing = 9;
  EXPECT_EQ(warning("t.nii", header), "");
  header.axes[1].direction = {0, 0, 1};
  EXPECT_TRUE(Contains(warning("t.nii", header), "y axis points another way"));
  header.axes[0].spacing = 0.8;
  EXPECT_TRUE(
      Contains(warning("t.nii", header), "0.4 x 0.7 x 2.5, but that of the template 't.nii' is 0.8 x"));
  EXPECT_EQ(warning("t.png", ImageHeader::Plain(VOX_UINT8, {3, 3})), "");
  EXPECT_EQ(Voxfilt(convolve_).err, "");
}

TEST_F(CliKernelCalls, MillimetresNeverShareAPlanAcrossSpacings) {
  ImageHeader header = ImageHeader::Plain(VOX_INT16, {12, 10});
  header.axes[0].spacing = 0.5;
  Save("fine.nrrd", Noise(header));
  const Outcome outcome = Voxfilt("mean in.nrrd fine.nrrd --radius 1mm --out-dir out --verbose");
  EXPECT_TRUE(Contains(outcome.err, "radius 1,1,0"));
  EXPECT_TRUE(Contains(outcome.err, "radius 2,1,0"));
}

} // namespace
} // namespace voxfilt
