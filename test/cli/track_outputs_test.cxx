#include "track_test.h"

#include <algorithm>

namespace voxfilt {
namespace {

void ExpectUniformField(const Image &field, const std::vector<double> &vector, double tolerance) {
  ASSERT_EQ(static_cast<size_t>(field.Header().channels), vector.size());
  const std::vector<double> values = ValuesOf(field);
  for (size_t index = 0; index < values.size(); ++index)
    ASSERT_NEAR(values[index], vector[index % vector.size()], tolerance) << index;
}

Image WithFlatPatch(Image image) {
  const int64_t width = image.Header().Size(0);
  for (int64_t y = 40; y <= 60; ++y)
    std::fill_n(reinterpret_cast<float *>(image.Data()) + y * width + 40, 21, 100);
  return image;
}

// The pixels of a preview that have a mark's colour, but for the legend's.
std::vector<std::array<int64_t, 2>> PixelsOfColour(const Image &picture, std::array<int, 3> colour) {
  constexpr int64_t legend_height = 30;
  const int64_t width = picture.Header().Size(0);
  const auto *bytes = reinterpret_cast<const uint8_t *>(picture.Data());
  std::vector<std::array<int64_t, 2>> pixels;
  for (int64_t index = 0; index < width * (picture.Header().Size(1) - legend_height); ++index)
    if (std::equal(colour.begin(), colour.end(), bytes + 3 * index))
      pixels.push_back({index % width, index / width});
  return pixels;
}

constexpr std::array<int, 3> arrow_yellow = {255, 230, 0}, cross_red = {255, 50, 50};

TEST_F(CliTrack, TheFieldIsPhysical) {
  ImageHeader header = picture_;
  header.axes = {{112, 0.5, 10, {0.6, 0.8}}, {96, 2, -20, {-0.8, 0.6}}};
  Save("ref.nrrd", WavePattern(header));
  Save("f1.nrrd", WavePattern(header, {2, -1}));
  for (const std::string name : {"field.nrrd", "field.mha", "field.nii.gz"}) {
    EXPECT_EQ(Messages(pair_ + "--grid 16 --field " + name), "");
    const Image field = Load(name);
    EXPECT_EQ(field.Header().type, VOX_FLOAT64);
    ExpectSameGeometry(field.Header(), header);
    ExpectUniformField(field, {0.6 + 1.6, 0.8 - 1.2}, 0.01);
  }
  Track(pair_ + "--grid 16 --field field.nrrd --output-type float32");
  EXPECT_EQ(Load("field.nrrd").Header().type, VOX_FLOAT32);
}

TEST_F(CliTrack, ASlicesFieldLiesInItsPlane) {
  ImageHeader header = picture_;
  header.axes = {{112, 0.5, 1, {0, 1, 0}}, {96, 2, 2, {0, 0, 1}}, {1, 3, 3, {1, 0, 0}}};
  Save("ref.nrrd", WavePattern(header));
  Save("f1.nrrd", WavePattern(header, {2, -1}));
  EXPECT_EQ(Track(pair_ + "--grid 16 --field field.nrrd").header, "frame,x,y,dx,dy,score,status");
  ExpectUniformField(Load("field.nrrd"), {0, 1, -2}, 0.01);
}

TEST_F(CliTrack, TheLastFramesFieldOrEach) {
  Save("f2.nrrd", WavePattern(picture_, {3, 1}));
  Track(pair_ + "f2.nrrd --grid 16 --field last.nrrd");
  ExpectUniformField(Load("last.nrrd"), {3, 1}, 0.01);
  Track(pair_ + "f2.nrrd --grid 16 --field u_{}.nrrd");
  ExpectUniformField(Load("u_0001.nrrd"), {1.3, -2.4}, 0.01);
  EXPECT_EQ(LoadBytes("u_0002.nrrd"), LoadBytes("last.nrrd"));
}

TEST_F(CliTrack, GapsInTheField) {
  Save("ref.nrrd", WithFlatPatch(WavePattern(picture_)));
  const std::string call = "ref.nrrd ref.nrrd --grid 20 --radius 5 --field field.nrrd ";
  EXPECT_TRUE(Contains(Messages(call), "1 failed point is filled in"));
  ExpectUniformField(Load("field.nrrd"), {0, 0}, 0.01);
  EXPECT_TRUE(Contains(Messages(call + "--keep-gaps"), "1 failed point is NaN"));
  const std::vector<double> values = ValuesOf(Load("field.nrrd"));
  EXPECT_TRUE(std::isnan(values[2 * (50 * 112 + 50)]));
  EXPECT_NEAR(values[2 * (10 * 112 + 10)], 0, 0.01);
}

TEST_F(CliTrack, AFrameWithNoGoodPointHasNoField) {
  Save("noise.nrrd", Noise(picture_));
  const Outcome outcome =
      Voxfilt("track ref.nrrd noise.nrrd f1.nrrd --grid 20 --out out.csv --field u{}.nrrd");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(
      Contains(outcome.err, "'u0001.nrrd': no point was found in frame 1\n  'out.csv' holds frames 1 to 2"));
  EXPECT_EQ(Files().count("u0001.nrrd"), 0U);
  ExpectUniformField(Load("u0002.nrrd"), {1.3, -2.4}, 0.01);
}

TEST_F(CliTrack, ThePreviewShowsArrowsAndFailures) {
  SaveBytes("points.csv", "55.5,47.5\n5,90\nNaN,NaN\n");
  Track(pair_ + "--points points.csv --preview look.png");
  const Image picture = Load("look.png");
  ASSERT_EQ(picture.Header().channels, 3);
  constexpr double margin = 10, zoom = 1100.0 / 112;
  const auto arrow = PixelsOfColour(picture, arrow_yellow), cross = PixelsOfColour(picture, cross_red);
  ASSERT_FALSE(arrow.empty() || cross.empty());
  for (const auto &[x, y] : cross)
    ASSERT_LT(std::hypot(static_cast<double>(x) - margin - 5.5 * zoom,
                         static_cast<double>(y) - margin - 90.5 * zoom),
              8);
  // It starts at the point, and runs up and to the right.
  const auto [tip, tail] = std::pair(arrow.front(), arrow.back());
  EXPECT_NEAR(static_cast<double>(tail[0]), margin + 56 * zoom, 3);
  EXPECT_NEAR(static_cast<double>(tail[1]), margin + 48 * zoom, 3);
  EXPECT_NEAR(static_cast<double>(tip[0] - tail[0]) / static_cast<double>(tip[1] - tail[1]), 1.3 / -2.4,
              0.06);
}

TEST_F(CliTrack, ThePreviewOfAVolumeHasThreePlanes) {
  const ImageHeader volume = ImageHeader::Plain(VOX_FLOAT32, {24, 24, 24});
  Save("ref.nrrd", WavePattern(volume));
  Save("f1.nrrd", WavePattern(volume, {0, 0, 1}));
  SaveBytes("points.csv", "12,12,12\n");
  Track(pair_ + "--points points.csv --radius 5 --search 2 --preview look.png");
  const Image picture = Load("look.png");
  std::array<size_t, 3> per_plane{};
  for (const auto &pixel : PixelsOfColour(picture, arrow_yellow))
    ++per_plane.at(static_cast<size_t>(3 * pixel[0] / picture.Header().Size(0)));
  // Motion along z is a dot in the xy plane.
  EXPECT_LT(per_plane[0], 6U);
  EXPECT_GT(std::min(per_plane[1], per_plane[2]), 40U);
}

} // namespace
} // namespace voxfilt
