#include "track_test.h"
#include "backends.h"

#include <cstring>

namespace voxfilt {
namespace {

TEST_F(CliTrack, WritesAGridsRowsToAFile) {
  const Outcome outcome = Voxfilt("track " + pair_ + "--grid 20 --out out.csv");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out + outcome.err, "");
  const CsvTable table(LoadBytes("out.csv"));
  EXPECT_EQ(table.header, "frame,x,y,dx,dy,score,status");
  EXPECT_EQ(table.Column("x"), (Words{"30", "50", "70", "30", "50", "70"}));
  EXPECT_EQ(table.Column("y"), (Words{"30", "30", "30", "50", "50", "50"}));
  EXPECT_EQ(table.Column("frame"), Words(6, "1"));
  EXPECT_EQ(table.Column("status"), Words(6, "ok"));
  table.ExpectAll("dx", 1.3, 0.002);
  table.ExpectAll("dy", -2.4, 0.002);
  EXPECT_EQ(Voxfilt("track " + pair_ + "--grid 20 --out -").out, LoadBytes("out.csv"));
}

TEST_F(CliTrack, PrintsWhatTheLibraryGives) {
  const Image reference = Load("ref.nrrd"), frame = Load("f1.nrrd");
  const vox_view views[] = {reference.Volume(0), frame.Volume(0)};
  const vox_point points[] = {{{40, 40, 0}, {}}, {{55.5, 44.25, 0}, {}}};
  for (const vox_track_method method : {VOX_TRACK_REFINED, VOX_TRACK_QUADRATIC, VOX_TRACK_CPCORR}) {
    auto params = VOX_INIT(vox_track_params);
    params.method = method;
    params.radius = {{9, 9, 0}, VOX_UNITS_VOXELS};
    params.round_step = method == VOX_TRACK_CPCORR ? 0.001 : 0;
    auto options = VOX_INIT(vox_run_options);
    options.backend = VOX_BACKEND_CPU;
    vox_tracker *tracker = nullptr;
    vox_motion motions[2];
    ASSERT_EQ(vox_tracker_create(nullptr, &views[0], points, 2, &params, &options, &tracker), VOX_OK);
    EXPECT_EQ(vox_tracker_load(tracker, &views[1]), VOX_OK);
    EXPECT_EQ(vox_tracker_run(tracker, motions, nullptr), VOX_OK);
    vox_tracker_destroy(tracker);
    const CsvTable table =
        Track(Text(pair_, "--points points.csv --radius 9 --method ", vox_track_method_name(method),
                   method == VOX_TRACK_CPCORR ? " --round 0.001" : ""));
    EXPECT_EQ(table.Column("y"), (Words{"40", "44.25"}));
    for (size_t row = 0; row < 2; ++row) {
      EXPECT_NEAR(table.Number(row, "dx"), motions[row].displacement[0], 5.1e-7);
      EXPECT_NEAR(table.Number(row, "dy"), motions[row].displacement[1], 5.1e-7);
      EXPECT_NEAR(table.Number(row, "score"), motions[row].score, 5.1e-7);
    }
  }
}

TEST_F(CliTrack, FailedPointsAreNaNAndAreSummedUp) {
  SaveBytes("points.csv", "40,40\n2,2\nNaN,40\n-Inf,1e300\n");
  const std::string call = pair_ + "--points points.csv ";
  const CsvTable table = Track(call);
  EXPECT_EQ(table.Column("status"), (Words{"ok", "outside", "non-finite", "non-finite"}));
  EXPECT_EQ(table.Column("x"), (Words{"40", "2", "NaN", "-Inf"}));
  for (const char *column : {"dx", "dy", "score"})
    EXPECT_EQ(Words(table.Column(column).begin() + 1, table.Column(column).end()), Words(3, "NaN"));
  const std::string summary = Messages(call);
  for (const char *part : {"3 of 4 points failed", "1 outside", "2 non-finite"})
    EXPECT_TRUE(Contains(summary, part));
  EXPECT_EQ(Messages(call + "--quiet"), "");
  EXPECT_TRUE(Contains(Messages(call + "--search 2"),
                       Text("1 edge-of-search: ", vox_point_status_cause(VOX_POINT_EDGE_OF_SEARCH),
                            "; leave out --search and --passes, or raise them")));
}

TEST_F(CliTrack, TheWarningAdvisesASearchOnlyWhereOneLimits) {
  Save("f1.nrrd", Noise(picture_));
  const std::string call = pair_ + "--points points.csv ", unaided = Messages(call);
  EXPECT_TRUE(Contains(unaided, Text("2 weak: ", vox_point_status_cause(VOX_POINT_WEAK))));
  EXPECT_FALSE(Contains(unaided, "--search") || Contains(unaided, "--passes"));
  EXPECT_TRUE(Contains(Messages(call + "--method quadratic"), "raise --search or --passes"));
}

TEST_F(CliTrack, FindsAnyMotionUnlessASearchOrPassesAreGiven) {
  const ImageHeader large = ImageHeader::Plain(VOX_FLOAT32, {200, 160});
  Save("ref.nrrd", WavePattern(large));
  Save("f1.nrrd", WavePattern(large, {47.5, -6}));
  SaveBytes("points.csv", "60,80\n80,80\n70,100\n");
  const std::string call = pair_ + "--points points.csv ";
  Track(call).ExpectAll("dx", 47.5, 0.002);
  for (const char *flag : {"--search 15", "--passes 1"})
    EXPECT_EQ(Track(call + flag).Column("dx"), Words(3, "NaN")) << flag;
}

TEST_F(CliTrack, GuessesAndPassesReachFurther) {
  const ImageHeader large = ImageHeader::Plain(VOX_FLOAT32, {160, 160});
  Save("ref.nrrd", WavePattern(large));
  Save("f1.nrrd", WavePattern(large, {7, -6}));
  SaveBytes("points.csv", "80,80\n");
  SaveBytes("guessed.csv", "80,80,6,-5\n");
  EXPECT_NE(Track(pair_ + "--search 5 --points points.csv").Column("status"), Words{"ok"});
  Track(pair_ + "--search 5 --points guessed.csv").ExpectAll("dx", 7, 0.002);
  Track(pair_ + "--search 5 --points points.csv --passes 2").ExpectAll("dx", 7, 0.002);
}

TEST_F(CliTrack, ALeastScoreOfZeroIsNotTheDefault) {
  Image noisy = WavePattern(picture_, {1, 1});
  const std::vector<double> noise = ValuesOf(Noise(picture_));
  for (size_t index = 0; index < noise.size(); ++index)
    reinterpret_cast<float *>(noisy.Data())[index] += static_cast<float>(0.7 * noise[index]);
  Save("f1.nrrd", noisy);
  const std::string call = pair_ + "--points points.csv --method quadratic ";
  EXPECT_EQ(Track(call).Column("status"), Words(2, "weak"));
  EXPECT_EQ(Track(call + "--min-score 0").Column("status"), Words(2, "ok"));
}

TEST_F(CliTrack, Strain) {
  Save("f1.nrrd", WavePattern(picture_, {}, {0.05, -0.02}));
  const std::string call = pair_ + "--grid 8 --strain ";
  const CsvTable table = Track(call);
  EXPECT_EQ(table.header, "frame,x,y,dx,dy,score,status,exx,eyy,exy");
  table.ExpectAll("exx", 0.05, 1e-4);
  table.ExpectAll("eyy", -0.02, 1e-4);
  table.ExpectAll("exy", 0, 1e-4);
  Track(call + "--strain-form green").ExpectAll("exx", 0.05125, 1e-4);
  EXPECT_NE(Track(call + "--strain-neighbours 9").Column("exy"), table.Column("exy"));
  // Two points lie on a line.
  EXPECT_EQ(Track(pair_ + "--points points.csv --strain").Column("exx"), Words(2, "NaN"));
}

TEST_F(CliTrack, AStackOfPagesIsAVolume) {
  const ImageHeader volume = ImageHeader::Plain(VOX_FLOAT32, {32, 32, 32});
  Save("ref.tif", WavePattern(volume));
  Save("f1.tif", WavePattern(volume, {0.5, -1, 0.25}, {0.01, 0.02, 0.03}));
  const CsvTable table = Track("ref.tif f1.tif --grid 6 --radius 5 --search 3 --strain");
  EXPECT_EQ(table.header, "frame,x,y,z,dx,dy,dz,score,status,exx,eyy,ezz,exy,exz,eyz");
  ASSERT_EQ(table.rows, 27U);
  EXPECT_NEAR(table.Number(26, "dz"), 0.25 + 0.03 * table.Number(26, "z"), 0.01);
  for (const auto &[name, strain] : std::map<std::string, double>{
           {"exx", 0.01}, {"eyy", 0.02}, {"ezz", 0.03}, {"exy", 0}, {"exz", 0}, {"eyz", 0}})
    table.ExpectAll(name, strain, 1e-3);
  ExpectRefusal(2, "only for 2D", "track ref.tif f1.tif --grid 6 --order 2 --out out.csv");
  ExpectRefusal(2, "slices are not frames", "track ref.tif --grid 6 --out out.csv");
}

TEST_F(CliTrack, LengthsInMillimetres) {
  ImageHeader header = picture_;
  header.axes[0].spacing = 0.5;
  header.axes[1].spacing = 0.25;
  Save("ref.nrrd", WavePattern(header));
  Save("f1.nrrd", WavePattern(header, {1, 1}));
  const Outcome outcome =
      Voxfilt("track --out - " + pair_ + "--grid 5mm --radius 3mm --search 1mm --verbose");
  EXPECT_EQ(outcome.out, Voxfilt("track --out - " + pair_ + "--grid 10,20 --radius 6,12 --search 2,4").out);
  for (const char *part :
       {"radius 6,12, search 2,4 voxels", "back end cpu", "reading ", "loading ", "tracking ", "writing "})
    EXPECT_TRUE(Contains(outcome.err, part));
}

TEST_F(CliTrack, ColourIsTrackedOnItsLuminance) {
  for (const int64_t channels : {3, 4}) {
    ImageHeader colour = ImageHeader::Plain(VOX_UINT8, picture_.Sizes());
    colour.channels = channels;
    colour.colour = true;
    for (const double shift : {0.0, 1.3}) {
      // Each channel moves in its own way.
      Image image = Noise(colour), grey(picture_);
      std::memset(grey.Data(), 0, picture_.ByteCount());
      const double weights[] = {0.298936021293775, 0.587043074451121, 0.114020904255103};
      for (size_t channel = 0; channel < 3; ++channel) {
        const std::vector<double> values =
            ValuesOf(WavePattern(picture_, {shift * static_cast<double>(channel), 0}));
        for (size_t index = 0; index < values.size(); ++index) {
          const auto level = static_cast<uint8_t>(values[index]);
          image.Data()[index * static_cast<size_t>(channels) + channel] = std::byte{level};
          reinterpret_cast<float *>(grey.Data())[index] += static_cast<float>(weights[channel] * level);
        }
      }
      Save(shift == 0 ? "ref.png" : "f1.png", image);
      Save(shift == 0 ? "ref.nrrd" : "f1.nrrd", grey);
    }
    const CsvTable table = Track("ref.png f1.png --points points.csv"),
                   expected = Track(pair_ + "--points points.csv");
    EXPECT_NEAR(table.Number(0, "dx"), expected.Number(0, "dx"), 1e-4);
    EXPECT_NEAR(table.Number(0, "score"), expected.Number(0, "score"), 1e-5);
  }
  ImageHeader vectors = picture_;
  vectors.channels = 2;
  Save("f1.nrrd", Noise(vectors));
  ExpectRefusal(1, "'f1.nrrd': it has 2 channels", "track " + pair_ + "--grid 9 --out out.csv");
}

TEST_F(CliTrack, RawFrames) {
  ExpectSuccess("median ref.nrrd ref.raw --radius 0 --byte-order big");
  ExpectSuccess("median f1.nrrd f1.raw --radius 0 --byte-order big");
  const std::string layout = " --grid 20 --size 112,96 --input-type float32 --byte-order big";
  EXPECT_EQ(Track("ref.raw f1.raw" + layout).Column("dx"), Track(pair_ + "--grid 20").Column("dx"));
  SaveBytes("f.000", LoadBytes("ref.raw"));
  forces_ = false;
  ExpectRefusal(2, "'f.000' exists", "track --out f.000 ref.raw f1.raw" + layout);
}

TEST_F(CliTrack, WrongCallsLeaveAnOldTable) {
  SaveBytes("out.csv", "old\n");
  const std::string call = "track " + pair_ + "--out out.csv ";
  const std::map<std::string, std::string> causes = {
      {"", "--grid or --points is required"},
      {"--grid 9 --points points.csv", "not both"},
      {"--grid 0", "grid's step along x is 0"},
      {"--grid 9 --radius 0", "radius along x is 0"},
      {"--grid 9 --search 3,0", "search along y is 0"},
      {"--grid 9 --radius 200", Text(VOX_MAX_SUBSET_RADIUS)},
      {"--grid 9 --min-score 2", "score"},
      {"--grid 9 --passes 0", "from 1 to"},
      {"--grid 9 --round 0.01", "no effect without --method cpcorr"},
      {"--grid 9 --method cpcorr --search 4", "no effect with --method cpcorr"},
      {"--grid 9 --method cpcorr --round 2", "0.001"},
      {"--grid 9 --strain-form green", "no effect without --strain"},
      {"--grid 9 --strain-neighbours 9", "no effect without --strain"},
      {"--grid 9 --strain --strain-neighbours 2", "neighbours"},
      {"--grid 9 --keep-gaps", "no effect without --field"},
      {"--grid 9 --output-type float32", "no effect without --field"},
      {"--grid 9 --order 3", "1, 2"},
      {"--grid 9 --order 2 --method quadratic", "no effect without --method refined"},
      {"--grid 9 --details --method cpcorr", "no effect without --method refined"},
      {"--grid 9 --show dx", "no effect without --preview"},
      {"--grid 9 --show ezz --preview look.png", "is for volumes"},
      {"--grid 9 --strain-field strain.png", "holds strain images"},
      {"--grid 9 --field both.nrrd --strain-field ./both.nrrd", "two outputs would share"},
      {"--grid 9 --byte-order big", "no effect"},
      {"--grid 9 --reference ref.nrrd", "fixed, previous"},
      {"--grid 9 --field field.tif", "holds vectors"},
      {"--grid 9 --field field.raw", "holds vectors"},
      {"--grid 9 --preview look.jpg", ".png"}};
  for (const auto &[flags, cause] : causes)
    ExpectRefusal(2, cause, call + flags);
  ExpectRefusal(2, "--out", "track " + pair_ + "--grid 9");
  ExpectRefusal(2, "name the frames", "track ref.nrrd --grid 9 --out out.csv");
}

TEST_F(CliTrack, BadFilesLeaveAnOldTable) {
  SaveBytes("out.csv", "old\n");
  const std::string call = "track --out out.csv " + pair_;
  ExpectRefusal(1, "'f9.nrrd': there is no such file", call + "f1.nrrd f9.nrrd --grid 9");
  ExpectRefusal(1, "cannot read 'points.csv'", call + "f1.nrrd points.csv --grid 9");
  ExpectRefusal(1, "'none.csv': there is no such file", call + "--points none.csv");
  ExpectRefusal(1, "does not exist", call + "--grid 9 --field none/field.nrrd");
  ExpectRefusal(1, "does not exist", call + "--grid 9 --preview none/look.png");
  ExpectRefusal(1, "does not exist", "track " + pair_ + "--grid 9 --out none/out.csv");
  ExpectRefusal(1, "a folder", "track " + pair_ + "--grid 9 --out .");
  SaveBytes("points.csv", "40,40\n50,5O\n");
  ExpectRefusal(1, "'points.csv': line 2: y is '5O'", call + "--points points.csv");
  // Only reading its voxels shows that they are missing.
  SaveBytes("f1.nrrd", "NRRD0004\ntype: float\ndimension: 2\nsizes: 112 96\nencoding: ascii\n\n");
  ExpectRefusal(1, "no frame was written to 'out.csv'", call + "--grid 9");
  environment_["CUDA_VISIBLE_DEVICES"] = "";
  ExpectRefusal(1, "cpu", call + "--grid 9 --backend cuda");
}

TEST_F(CliTrack, NoOutputReplacesAnInput) {
  const std::string call = "track " + pair_ + "--points points.csv ";
  std::filesystem::create_symlink("points.csv", folder_ / "link.csv");
  ExpectRefusal(2, "would replace the input 'points.csv'", call + "--out link.csv");
  ExpectRefusal(2, "would replace the input 'f1.nrrd'", call + "--out out.csv --field ./f1.nrrd");
  Save("f0001.nrrd", Load("f1.nrrd"));
  ExpectRefusal(2, "would replace the input 'f0001.nrrd'",
                call + "f0001.nrrd --out out.csv --field f{}.nrrd");

  // A flag before a pattern takes its first match.
  Save("f0.png", WavePattern(ImageHeader::Plain(VOX_UINT8, picture_.Sizes())));
  ExpectRefusal(2, "names an image", "track --grid 9 --out f0.png " + pair_);
  forces_ = false;
  ExpectRefusal(2, "'f0.png' exists", "track --grid 9 --out out.csv --preview f0.png " + pair_);
  ExpectRefusal(2, "'f0001.nrrd' exists", "track --grid 9 --out out.csv --field f0001.nrrd " + pair_);
  for (int run = 0; run < 2; ++run)
    ExpectSuccess("track " + pair_ + "--grid 20 --out out.csv --field field.nrrd --preview look.png --force");
}

TEST_F(CliTrack, ItsTableIsAPointsFile) {
  SaveBytes("points.csv", "40,40\n2,2\n55.123456789,44.25\n");
  ExpectSuccess("track " + pair_ + "--points points.csv --strain --details --out first.csv");
  EXPECT_FALSE(Contains(Messages(pair_ + "--points first.csv"), "ignoring"));
  const CsvTable first(LoadBytes("first.csv")), second = Track(pair_ + "--points first.csv --search 2");
  EXPECT_EQ(second.Column("x"), (Words{"40", "2", "55.123456789"}));
  EXPECT_EQ(second.Column("status"), first.Column("status"));
  EXPECT_NEAR(second.Number(2, "dy"), first.Number(2, "dy"), 1e-3);
  ExpectSuccess("track " + pair_ + "--points points.csv --units mm --out first.csv");
  ExpectRefusal(1, "'x_mm' is not in voxels", "track " + pair_ + "--points first.csv --out out.csv");
}

TEST_F(CliTrack, TheGpuGivesTheSameTable) {
  SKIP_WITHOUT_GPU();
  const std::string call = pair_ + "ref.nrrd f1.nrrd --grid 10 --backend ";
  const CsvTable cpu = Track(call + "cpu"), gpu = Track(call + "cuda");
  ASSERT_EQ(gpu.Column("status"), cpu.Column("status"));
  for (size_t row = 0; row < cpu.rows; ++row)
    EXPECT_NEAR(gpu.Number(row, "dx"), cpu.Number(row, "dx"), 2e-3);
}

TEST_F(CliTrack, RealSpeckle) {
  const char *const data = std::getenv("VOXFILT_TEST_DATA");
  if (data == nullptr)
    GTEST_SKIP() << "set VOXFILT_TEST_DATA to the folder of real images";
  const std::string sample = Text(data, "/dic_sample5/Sample5");
  const CsvTable table(Voxfilt("track --grid 40 --out -",
                               {sample + "_Reference.tif", sample + "-001_X0.10_Y0.10_N2_C100_R20.tif"})
                           .out);
  table.ExpectAll("dx", 0.1, 0.02);
  table.ExpectAll("dy", 0.1, 0.02);
}

} // namespace
} // namespace voxfilt
