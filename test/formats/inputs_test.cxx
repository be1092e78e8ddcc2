#include "program_test.h"

#include <algorithm>
#include <cmath>

namespace voxfilt {
namespace {

class CliInputs : public ProgramTest {
protected:
  void ExpectUnreadable(const std::string &name, const std::string &cause) const {
    ExpectRefusal(1, cause, "mean " + name + " out.nrrd --radius 1");
  }

  std::vector<double> Copy(const std::string &name) const {
    ExpectSuccess("mean " + name + " out.nrrd --radius 0");
    return ValuesOf(Load("out.nrrd"));
  }

  void Patch(const std::string &name, size_t offset, const std::string &bytes) const {
    SaveBytes(name, LoadBytes(name).replace(offset, bytes.size(), bytes));
  }
};

struct TiffPage {
  uint32_t width, bits, sample_format, samples;
  std::string description;
  uint32_t photometric = 1;
};

// Little-endian grey pages of one row of zeros.
std::string Tiff(const std::vector<TiffPage> &pages) {
  std::string file("II*\0", 4);
  for (const TiffPage &page : pages) {
    const auto pixels = static_cast<uint32_t>(file.size() + 4);
    const uint32_t pixel_bytes = 64, text = pixels + pixel_bytes, text_bytes = 64;
    file += BytesOf<uint32_t>({text + text_bytes}) + std::string(pixel_bytes, '\0') + page.description;
    file.resize(text + text_bytes - 1, ' ');
    file += '\0';
    const std::map<uint16_t, uint32_t> tags = {{256, page.width},
                                               {257, 1},
                                               {258, page.bits},
                                               {262, page.photometric},
                                               {270, text},
                                               {273, pixels},
                                               {277, page.samples},
                                               {279, page.width * page.bits * page.samples / 8},
                                               {339, page.sample_format}};
    file += BytesOf<uint16_t>({static_cast<uint16_t>(tags.size())});
    for (const auto &[tag, value] : tags)
      file += tag == 270 ? BytesOf<uint16_t>({tag, 2}) + BytesOf<uint32_t>({text_bytes, value})
                         : BytesOf<uint16_t>({tag, 4}) + BytesOf<uint32_t>({1, value});
  }
  return file + BytesOf<uint32_t>({0});
}

TEST_F(CliInputs, MissingEmptyOrForeign) {
  ExpectUnreadable("none.nii", "cannot read 'none.nii': there is no such file");
  ExpectUnreadable(".", "no DICOM images");
  for (const std::string extension :
       {".nii", ".nii.gz", ".nrrd", ".mha", ".tif", ".png", ".bmp", ".jpg", ".mrc", ".txt"}) {
    SaveBytes("a" + extension, "");
    ExpectUnreadable("a" + extension, "empty");
    SaveBytes("a" + extension, std::string(999, 'w'));
    ExpectUnreadable("a" + extension, extension == ".txt" ? ".nii, .nii.gz" : "damaged");
  }
}

TEST_F(CliInputs, Truncated) {
  for (const auto &[name, voxel_file] : VoxelFiles()) {
    Save(name, Noise(VOX_INT16, {32, 32, 8}));
    const std::string whole = LoadBytes(voxel_file);
    SaveBytes(voxel_file, whole.substr(0, whole.size() * 3 / 4));
    ExpectUnreadable(name, "truncated");
    if (voxel_file != name) {
      std::filesystem::remove(folder_ / voxel_file);
      ExpectUnreadable(name, name == "e.nhdr" ? voxel_file : "missing");
    }
  }
}

TEST_F(CliInputs, CompressedVoxelsThatEndEarly) {
  // A zlib stream of one stored block, "abcd".
  const std::string stream("\x78\x01\x01\x04\x00\xFB\xFF"
                           "abcd\x03\xD8\x01\x8B",
                           15);
  const auto file = [&](const char *size) {
    return Text("NDims = 2\nDimSize = ", size,
                "\nBinaryData = True\nCompressedData = True\nCompressedDataSize = 15\n"
                "ElementType = MET_UCHAR\nElementDataFile = LOCAL\n",
                stream);
  };
  SaveBytes("a.mha", file("2 2"));
  EXPECT_EQ(Copy("a.mha"), (std::vector<double>{'a', 'b', 'c', 'd'}));
  SaveBytes("a.mha", file("20 20"));
  ExpectUnreadable("a.mha", "truncated");
}

TEST_F(CliInputs, ImpossibleHeaders) {
  const std::string start = "NRRD0004\ntype: uchar\ndimension: 3\nencoding: raw\nsizes: ";
  SaveBytes("a.nrrd", start + "2000000000 2000000000 4\n\n");
  ExpectUnreadable("a.nrrd", "impossible");
  SaveBytes("a.mha", "NDims = 2\nDimSize = 0 4\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n");
  ExpectUnreadable("a.mha", "no size");
}

TEST_F(CliInputs, UnsupportedPixelTypesAreNamed) {
  SaveBytes(
      "a.nrrd",
      "NRRD0004\ntype: float\ndimension: 2\nsizes: 2 1\nkinds: complex space\nencoding: ascii\n\n1 2\n");
  ExpectUnreadable("a.nrrd", "complex");
  SaveBytes("a.tif", Tiff({{4, 24, 3, 1, ""}}));
  ExpectUnreadable("a.tif", "float24");
}

TEST_F(CliInputs, ATimeAxisAmongTheFirstThreeIsNotFilteredAlong) {
  SaveBytes("a.nrrd", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 1 2\nkinds: domain domain time\n"
                      "encoding: ascii\n\n1 2 3 4\n");
  ExpectSuccess("mean a.nrrd out.nrrd --radius 1 --boundary crop");
  EXPECT_EQ(ValuesOf(Load("out.nrrd")), (std::vector<double>{1.5, 1.5, 3.5, 3.5}));
  EXPECT_TRUE(Contains(LoadBytes("out.nrrd"), "kinds: domain domain time"));
}

TEST_F(CliInputs, ATiffThatShowsZeroAsWhiteStaysSo) {
  SaveBytes("a.tif", Tiff({{4, 16, 1, 1, "", 0}}));
  ExpectSuccess("median a.tif out.tif --radius 1");
  EXPECT_TRUE(Load("out.tif").Header().inverted);
  EXPECT_TRUE(Contains(Voxfilt("median a.tif out.png --radius 1").err, "as a negative"));
  ExpectSuccess("std a.tif out.tif --radius 1");
  EXPECT_FALSE(Load("out.tif").Header().inverted);
}

TEST_F(CliInputs, MillimetresRoundAlikeInEveryFormat) {
  ImageHeader header = ImageHeader::Plain(VOX_UINT8, {4, 4, 4});
  header.axes[0].spacing = header.axes[1].spacing = 0.4;
  for (const std::string name : {"a.nii", "a.nrrd", "a.mha"}) {
    Save(name, Noise(header));
    EXPECT_TRUE(Contains(Voxfilt("median " + name + " out.nrrd --radius 1mm --verbose").err, "radius 3,3,1"));
  }
}

TEST_F(CliInputs, NegativeSpacingTurnsTheAxis) {
  SaveBytes("a.mha", "NDims = 2\nDimSize = 2 1\nElementSpacing = -2 1\nElementType = "
                     "MET_UCHAR\nElementDataFile = LOCAL\nab");
  ExpectSuccess("mean a.mha out.nrrd --radius 2mm");
  ImageHeader expected = ImageHeader::Plain(VOX_FLOAT32, {2, 1});
  expected.axes[0] = {2, 2, 0, {-1, 0}};
  ExpectSameGeometry(Load("out.nrrd").Header(), expected);
}

TEST_F(CliInputs, NiftiKeepsNanAndAppliesItsScale) {
  constexpr size_t slope_offset = 112, voxel_offset = 352;
  Save("a.nii", Noise(VOX_FLOAT32, {2, 1, 1}));
  Patch("a.nii", voxel_offset, BytesOf<float>({NAN, 3}));
  const std::vector<double> values = Copy("a.nii");
  EXPECT_TRUE(std::isnan(values.at(0)));
  EXPECT_EQ(values.at(1), 3);

  Save("a.nii", Noise(VOX_INT16, {2, 1, 1}));
  Patch("a.nii", slope_offset, BytesOf<float>({0.5, -10}));
  Patch("a.nii", voxel_offset, BytesOf<int16_t>({-3, 1001}));
  EXPECT_EQ(Copy("a.nii"), (std::vector<double>{-11.5, 490.5}));
}

TEST_F(CliInputs, NiftiIsNotConfusedWithItsUncompressedNamesake) {
  const Image image = Noise(VOX_INT16, {4, 3, 2});
  Save("a.nii.gz", image);
  Save("a.nii", Noise(VOX_FLOAT32, {4, 3, 2}));
  EXPECT_EQ(Copy("a.nii.gz"), ValuesOf(image));
}

TEST_F(CliInputs, ASeriesOutsideDicomIsPointedOut) {
  Save("a.nii", Noise(VOX_UINT8, {40, 40}));
  for (const char *call :
       {"info a.nii", "mean a.nii b.nii --radius 1", "track a.nii a.nii --grid 9 --out t.csv"}) {
    const Outcome outcome = Voxfilt(call, {"--series", "2"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_TRUE(Contains(outcome.err, "'a.nii': it holds one image, so --series has no effect"));
  }
}

TEST_F(CliInputs, TiffPagesThatMakeNoStack) {
  const TiffPage plain{4, 8, 1, 1, ""};
  SaveBytes("a.tif", Tiff({{4, 8, 1, 1, "ImageJ=1.54\nimages=2\nslices=2\n"}, plain}));
  EXPECT_EQ(Copy("a.tif"), std::vector<double>(8));
  SaveBytes("a.tif", Tiff({{4, 8, 1, 1, "ImageJ=1.54\nchannels=3\n"}, plain}));
  ExpectUnreadable("a.tif", "describes a hyperstack of 3");
  SaveBytes("a.tif", Tiff({{4, 8, 1, 1, "ImageJ=1.54\nimages=9\n"}, plain}));
  ExpectUnreadable("a.tif", "ImageJ wrote 9 pages");
  SaveBytes("a.tif", Tiff({plain, {8, 8, 1, 1, ""}}));
  ExpectUnreadable("a.tif", "pages differ");
}

} // namespace
} // namespace voxfilt
