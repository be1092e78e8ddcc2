#include "program_test.h"

namespace voxfilt {
namespace {

ImageHeader Oblique(vox_type type) {
  ImageHeader header = ImageHeader::Plain(type, {7, 6, 5});
  header.axes = {{7, 0.4, -12.5, {0.6, 0.8, 0}}, {6, 0.7, 3.25, {0, 0, -1}}, {5, 2.5, 100, {-0.8, 0.6, 0}}};
  return header;
}

class CliFormats : public ProgramTest {
protected:
  // Through the format and back, by the program: a mean of radius 0 is a copy.
  ImageHeader RoundTrip(const ImageHeader &header, const std::string &name) const {
    SCOPED_TRACE(name + " " + vox_type_name(header.type));
    const Image image = Noise(header);
    Save("in.nrrd", image);
    const std::string copy = Text("mean --radius 0 --output-type ", vox_type_name(header.type));
    ExpectSuccess(copy, {"in.nrrd", name});
    ExpectSuccess(copy, {name, "back.nrrd"});
    const Image back = Load("back.nrrd");
    EXPECT_EQ(Load(name).Header().type, header.type);
    EXPECT_EQ(back.Header().channels, header.channels);
    EXPECT_EQ(ValuesOf(back), ValuesOf(image));
    return back.Header();
  }

  const Words medical_ = {"a.nii", "b.nii.gz", "c.hdr", "d.nrrd", "e.nhdr", "f.mha", "g.mhd"};
};

TEST_F(CliFormats, KeepValuesAndGeometry) {
  for (const std::string &name : medical_)
    ExpectSameGeometry(RoundTrip(Oblique(VOX_FLOAT32), name), Oblique(VOX_FLOAT32));
}

TEST_F(CliFormats, KeepEveryPixelType) {
  for (int type = VOX_UINT8; type <= VOX_FLOAT64; ++type)
    for (const char *name : {"a.nii", "a.mha"})
      RoundTrip(Oblique(static_cast<vox_type>(type)), name);
}

TEST_F(CliFormats, KeepTwoAndFourDimensions) {
  for (ImageHeader header :
       {ImageHeader::Plain(VOX_INT16, {7, 6}), ImageHeader::Plain(VOX_INT16, {5, 4, 3, 2})}) {
    header.axes.back().spacing = 2.5;
    header.axes.front().origin = -4;
    for (const char *name : {"a.nii", "a.nhdr", "a.mha"})
      ExpectSameGeometry(RoundTrip(header, name), header);
  }
}

TEST_F(CliFormats, KeepColourChannels) {
  for (const vox_type type : {VOX_UINT8, VOX_FLOAT32}) {
    ImageHeader header = ImageHeader::Plain(type, {7, 6, 2});
    header.channels = 3;
    header.colour = true;
    for (const char *name : {"a.nii", "a.mha", "a.tif"})
      ExpectSameGeometry(RoundTrip(header, name), header);
  }
}

TEST_F(CliFormats, PicturesKeepValuesAndPixelSize) {
  for (const vox_type type : {VOX_UINT8, VOX_INT16, VOX_UINT16, VOX_FLOAT32}) {
    ImageHeader stack = ImageHeader::Plain(type, {7, 6, 5});
    stack.axes[0].spacing = 0.25;
    ExpectSameGeometry(RoundTrip(stack, "a.tiff"), stack);
  }
  const ImageHeader picture = ImageHeader::Plain(VOX_UINT16, {7, 6});
  ExpectSameGeometry(RoundTrip(picture, "a.png"), picture);
}

TEST_F(CliFormats, NamesAsPeopleChooseThem) {
  for (const char *name :
       {"UPPER.NII.GZ", "UPPER.MHA", "Mixed.Nrrd", "two words.mhd", "r\u00e9sultat 1.5.nhdr", "50%d.mha"})
    RoundTrip(Oblique(VOX_INT16), name);
}

TEST_F(CliFormats, LostGeometryIsAnnounced) {
  Save("in.nrrd", Noise(Oblique(VOX_INT16)));
  EXPECT_TRUE(Contains(Voxfilt("mean in.nrrd out.tif --radius 1").err, "cannot hold the input's origin"));
  EXPECT_EQ(Voxfilt("mean out.tif back.nrrd --radius 1mm").err, "");
}

TEST_F(CliFormats, RefuseWhatTheyCannotHold) {
  Save("in.nrrd", Noise(VOX_FLOAT64, {4, 3, 2}));
  ExpectRefusal(1, "PNG cannot hold a 3D image", "mean in.nrrd out.png --radius 1");
  Save("in.nrrd", Noise(VOX_UINT8, {4, 3, 2, 2, 2}));
  ExpectRefusal(1, "TIFF cannot hold a 5D image", "mean in.nrrd out.tif --radius 1");
  Save("in.nrrd", Noise(VOX_INT16, {4, 2}));
  ExpectRefusal(1, "PNG cannot hold float32", "mean in.nrrd out.png --radius 1");
  ExpectRefusal(1, "MRC cannot hold int32", "mean in.nrrd out.mrc --radius 1 --output-type int32");
}

// A limit on the size of files stands in for a full disk.
TEST_F(CliFormats, NoticeTheLossOfTheLastCompressedByte) {
  Save("in.nrrd", Noise(VOX_UINT8, {99, 99}));
  for (const std::string name : {"a.nrrd", "a.mha", "a.tif", "a.png", "a.jpg"}) {
    file_size_limit_ = 0;
    ExpectSuccess("median --radius 1 --compress in.nrrd " + name);
    file_size_limit_ = LoadBytes(name).size() - 1;
    ExpectRefusal(1, "File too large", "median --radius 1 --compress in.nrrd " + name);
  }
}

// A copy of the float32 image, while it is read or written, would add 64 MiB.
TEST_F(CliFormats, NeverHoldAnImageTwice) {
  constexpr size_t voxels = size_t{1} << 24, slack = size_t{32} << 20;
  Save("small.nrrd", Noise(VOX_UINT8, {4, 4, 4}));
  SaveBytes("in.nrrd", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 256 256 256\nencoding: raw\n\n" +
                           std::string(voxels, 7));
  const std::string mean = "mean --radius 1 --threads 2 ";
  const size_t allowed = Voxfilt(mean + "small.nrrd out.nrrd").peak_bytes + 5 * voxels + slack;
  const auto expect_no_copy = [&](const std::string &files) {
    const Outcome outcome = Voxfilt(mean + files);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_LT(outcome.peak_bytes, allowed) << files;
  };
  for (const std::string name : {"a.nii", "b.nii.gz", "c.nrrd", "d.mha", "e.tif"}) {
    expect_no_copy("in.nrrd " + name);
    expect_no_copy(name + " out.nrrd --output-type uint8");
  }
}

} // namespace
} // namespace voxfilt
