#include "backends.h"
#include "jobs/parameters.h"
#include "program_test.h"

namespace voxfilt {
namespace {

class CliUsage : public ProgramTest {
protected:
  void SetUp() override {
    ProgramTest::SetUp();
    ImageHeader header = ImageHeader::Plain(VOX_INT16, {8, 7, 6});
    header.axes[0].spacing = 0.5;
    Save("in.nrrd", Noise(header));
  }

  const std::string mean_ = "mean in.nrrd out.nrrd ";
  const std::string gaussian_ = "gaussian in.nrrd out.nrrd ";
};

TEST_F(CliUsage, HelpAndVersion) {
  EXPECT_EQ(Voxfilt("--version").out, "voxfilt " VOX_VERSION "\n");
  const Outcome help = Voxfilt("--help");
  EXPECT_EQ(help.status, 0);
  for (const std::string command :
       {"mean", "std", "stats", "median", "gaussian", "convolve", "ncc", "track", "info", "bench"}) {
    EXPECT_TRUE(Contains(help.out, command));
    EXPECT_TRUE(Contains(Voxfilt(command + " --help").out, "voxfilt " + command));
  }
}

TEST_F(CliUsage, OffersWhatTheLibraryDeclares) {
  std::map<const vox_operation *, std::string> commands = {{vox_operation_named("track"), "track"},
                                                           {vox_operation_named("strain"), "track"}};
  for (const vox_operation *const *each = vox_operations(); *each != nullptr; ++each)
    commands[*each] = (*each)->name;
  for (const auto &[operation, command] : commands) {
    const std::string help = Voxfilt(command + " --help").out;
    for (const vox_parameter *const *each = operation->parameters; *each != nullptr; ++each) {
      const Parameter parameter(**each);
      EXPECT_NE(static_cast<bool>(
                    Contains(help, parameter.Label() + (parameter.Is(VOX_TRAIT_POSITIONAL) ? ":" : " "))),
                parameter.Is(VOX_TRAIT_PROGRAMS_ONLY))
          << command << " " << parameter.name;
    }
    EXPECT_FALSE(Contains(help, "float16")) << command;
  }
  ExpectRefusal(2, "float32, float64\n", mean_ + "--radius 1 --output-type float16");
}

TEST_F(CliUsage, ASuccessIsSilent) {
  const Outcome outcome = Voxfilt(mean_ + "--radius 1");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out + outcome.err, "");
}

TEST_F(CliUsage, MalformedCalls) {
  ExpectRefusal(2, "name a command", "");
  ExpectRefusal(2, "blur", "blur in.nrrd");
  ExpectRefusal(2, "--radius", mean_);
  ExpectRefusal(2, "OUT", "mean in.nrrd --radius 1");
  ExpectRefusal(2, "--std", "stats in.nrrd --mean m.nrrd --radius 1");
  ExpectRefusal(2, "--sigma", mean_ + "--radius 1 --sigma 2");
  ExpectRefusal(2, "--radius", mean_ + "--radius 1 --radius 2");
}

TEST_F(CliUsage, LengthsAsPeopleTypeThem) {
  const std::map<std::string, std::string> radii = {
      {"2", "2,2,2"},           {"2, 2, 1", "2,2,1"}, {" 2.0 ", "2,2,2"},
      {"1.5mm", "3,2,2"},       {"1.5 mm", "3,2,2"},  {"1.5MM", "3,2,2"},
      {"1mm,1mm,2mm", "2,1,2"}, {"1,1,2mm", "2,1,2"}, {"1mm,1mm,0", "2,1,0"}};
  for (const auto &[typed, radius] : radii)
    EXPECT_TRUE(Contains(Voxfilt(mean_ + "--verbose --radius", {typed}).err, "radius " + radius + " voxels"))
        << typed;
}

TEST_F(CliUsage, WrongLengths) {
  const std::map<std::string, std::string> causes = {
      {"-1", "negative"},       {"1,-2,1", "negative"}, {"-1mm", "negative"}, {"1.5", "whole number"},
      {"2cm", "1.5mm"},         {"2x2x1", "2,2,1"},     {"0x2", "2,2,1"},     {"2,,1", "2,2,1"},
      {"2,", "2,2,1"},          {"2 2 1", "2,2,1"},     {"1mm,1,1", "mixed"}, {"1,1,1,1", "three"},
      {"1,5mm", "image is 3D"}, {"inf", "finite"},      {"1e9", "radius"}};
  for (const auto &[typed, cause] : causes)
    ExpectRefusal(2, cause, mean_ + "--radius", {typed});
  ExpectRefusal(2, "--sigma 'nan': the sigma along x is NaN", gaussian_ + "--sigma nan");
  Save("in.nrrd", Noise(VOX_UINT8, {8, 7}));
  ExpectRefusal(2, "along z, but the image is 2D", mean_ + "--radius 1,1,1");
}

TEST_F(CliUsage, WrongOptions) {
  ExpectRefusal(2, "nearest, constant, reflect, mirror, wrap, crop", gaussian_ + "--sigma 1 --boundary zero");
  ExpectRefusal(2, "nearest, constant, reflect, mirror, wrap\n",
                "convolve in.nrrd out.nrrd --taps 1 --boundary crop");
  ExpectRefusal(2, Text(VOX_MAX_MEDIAN_WINDOW), "median in.nrrd out.nrrd --radius 51");
  ExpectRefusal(2, "uint8, int8", mean_ + "--radius 1 --output-type int64");
  ExpectRefusal(2, "auto, cpu, cuda", mean_ + "--radius 1 --backend gpu");
  ExpectRefusal(2, "1, 0", "std in.nrrd out.nrrd --radius 1 --ddof 2");
  ExpectRefusal(2, "above 0", gaussian_ + "--sigma 1 --truncate 0");
  ExpectRefusal(2, "--threads", mean_ + "--radius 1 --threads 0");
  ExpectRefusal(2, "up to 16", mean_ + "--radius 1 --devices 0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0");
  ExpectRefusal(2, "GPUs' numbers", mean_ + "--radius 1 --devices -1");
}

TEST_F(CliUsage, CallsPastTheLimits) {
  const std::string radius = Text("limit is ", VOX_MAX_RADIUS), points = Text(VOX_MAX_POINTS);
  ExpectRefusal(2, radius, mean_ + "--radius " + Text(VOX_MAX_RADIUS + 1));
  ExpectRefusal(2, Text("limit of ", VOX_MAX_RADIUS), gaussian_ + "--sigma " + Text(VOX_MAX_RADIUS / 4 + 1));
  Save("long.nrrd", Noise(VOX_UINT8, {2 * VOX_MAX_RADIUS + 2, 1}));
  for (const std::string command : {"convolve", "ncc"})
    ExpectRefusal(2, Text(2 * VOX_MAX_RADIUS + 1, " along an axis"),
                  command + " in.nrrd long.nrrd out.nrrd --shape same");

  const std::string track = "track wide.raw wide.raw --size 4200,4200 --input-type uint8 --out out.csv ";
  SaveBytes("wide.raw", std::string(4200 * 4200, '\0'));
  ExpectRefusal(2, "points; the limit is " + points, track + "--grid 1");
  ExpectRefusal(2, Text("voxels; the limit is ", VOX_MAX_SEARCH_VOXELS), track + "--grid 9 --search 2048");
  // NOLINTNEXTLINE(bugprone-string-constructor): the limit is that large
  SaveBytes("points.csv", std::string(VOX_MAX_POINTS, '\n') + "1,1");
  ExpectRefusal(1, "at most " + points + " lines", track + "--points points.csv");
}

TEST_F(CliUsage, NoOptionIsSilentlyIgnored) {
  ExpectRefusal(2, "--boundary constant", mean_ + "--radius 1 --value 5");
  ExpectRefusal(2, "not both", gaussian_ + "--sigma 1 --truncate 3 --radius 2");
  ExpectRefusal(2, "--form sampled", gaussian_ + "--sigma 1 --truncate 3 --form itk");
}

TEST_F(CliUsage, MemorySizes) {
  for (const char *size : {"512M", "512m", "512MB", "512 MiB", "1G"})
    ExpectSuccess(mean_ + "--radius 1 --gpu-memory", {size});
  for (const char *size : {"0", "-1M", "1.5G", "lots", "5 parsecs", "99999999999999G"})
    ExpectRefusal(2, "such as 512M", mean_ + "--radius 1", {Text("--gpu-memory=", size)});
}

TEST_F(CliUsage, CudaWithoutAGpu) {
  environment_["CUDA_VISIBLE_DEVICES"] = "";
  ExpectSuccess(mean_ + "--radius 1 --backend auto");
  EXPECT_TRUE(Contains(Voxfilt("info").out, "none: "));

  // The voxels are missing, so this message shows that they were not read.
  SaveBytes("in.nrrd", "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 99 99\nencoding: ascii\n\n");
  ExpectRefusal(1, "cpu", mean_ + "--radius 1 --backend cuda");
  environment_["VOXFILT_BACKEND"] = "cuda";
  ExpectRefusal(1, "cpu", mean_ + "--radius 1");
}

TEST_F(CliUsage, InfoListsTheGpu) {
  SKIP_WITHOUT_GPU();
  auto gpu = VOX_INIT(vox_device_info);
  ASSERT_EQ(vox_device_get_info(0, &gpu), VOX_OK);
  EXPECT_TRUE(Contains(Voxfilt("info").out, gpu.name));
}

TEST_F(CliUsage, InfoDescribesAnImage) {
  EXPECT_EQ(Voxfilt("info in.nrrd").out, "format:      NRRD\n"
                                         "size:        8 x 7 x 6\n"
                                         "type:        int16\n"
                                         "spacing:     0.5, 1, 1\n"
                                         "origin:      0, 0, 0\n"
                                         "direction:   (1, 0, 0) (0, 1, 0) (0, 0, 1)\n");
}

} // namespace
} // namespace voxfilt
