#include "track_test.h"

#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace voxfilt {
namespace {

std::string Repeated(const std::string &text, size_t count) { return Join(Words(count, text), ""); }

std::string ReadAndClose(int descriptor) {
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(descriptor, block.data(), block.size())) > 0;)
    text.append(block.data(), static_cast<size_t>(count));
  close(descriptor);
  return text;
}

TEST_F(CliTrack, FollowsASeriesBeyondTheSearch) {
  std::string files = "ref.nrrd ";
  for (int frame = 1; frame <= 12; ++frame) {
    Save(Text("f", frame, ".nrrd"), WavePattern(picture_, {1.25 * frame, 0}));
    files += Text("f", frame, ".nrrd ");
  }
  const std::string call = files + "--points points.csv --search 3 --threads 4 --reference ";
  const CsvTable fixed = Track(call + "fixed"), previous = Track(call + "previous");
  for (const CsvTable *table : {&fixed, &previous}) {
    ASSERT_EQ(table->rows, 24U);
    for (size_t row = 0; row < table->rows; ++row) {
      const size_t frame = row / 2 + 1;
      EXPECT_EQ(table->Column("frame")[row], Text(frame));
      EXPECT_EQ(table->Column("x")[row], row % 2 == 0 ? "40" : "55.5");
      EXPECT_NEAR(table->Number(row, "dx"), 1.25 * static_cast<double>(frame), 0.02);
    }
  }
  EXPECT_NE(fixed.Column("dx"), previous.Column("dx"));
  EXPECT_EQ(Messages(call + "fixed"), "");
}

TEST_F(CliTrack, TimePointsAreFrames) {
  Image series(ImageHeader::Plain(VOX_FLOAT32, {112, 96, 1, 3}));
  for (int64_t time = 0; time < 3; ++time)
    std::memcpy(series.Volume(time).data, WavePattern(picture_, {static_cast<double>(time), 0}).Data(),
                picture_.ByteCount());
  Save("series.nii", series);
  const auto shifts = [&](const std::string &files) {
    const CsvTable table = Track(files + " --points points.csv");
    std::vector<long> tenths;
    for (size_t row = 0; row < table.rows; row += 2)
      tenths.push_back(std::lround(10 * table.Number(row, "dx")));
    return tenths;
  };
  EXPECT_EQ(shifts("series.nii"), (std::vector<long>{10, 20}));
  EXPECT_EQ(shifts("ref.nrrd series.nii f1.nrrd"), (std::vector<long>{0, 10, 20, 13}));
  EXPECT_EQ(shifts("ref.nrrd f1.nrrd series.nii"), (std::vector<long>{13, 0, 10, 20}));
}

TEST_F(CliTrack, ABadFrameKeepsThoseBeforeIt) {
  const std::string good = "track --grid 20 --out out.csv " + pair_ + "f1.nrrd ref.nrrd ";
  ExpectSuccess(good);
  const std::string expected = LoadBytes("out.csv");
  SaveBytes("short.nrrd", LoadBytes("f1.nrrd").substr(0, 2000));
  SaveBytes("empty.tif", "");
  SaveBytes("noise.png", "no picture");
  Save("small.nrrd", Noise(VOX_UINT8, {50, 50}));
  for (const std::string bad : {"short.nrrd", "empty.tif", "noise.png", "small.nrrd"}) {
    SaveBytes("out.csv", "old");
    const Outcome outcome = Voxfilt(good + bad + " f1.nrrd --field field.nrrd");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(Contains(outcome.err, "'" + bad + "'"));
    EXPECT_TRUE(Contains(outcome.err, "'out.csv' holds frames 1 to 3"));
    EXPECT_EQ(LoadBytes("out.csv"), expected);
    EXPECT_EQ(Files().count("field.nrrd"), 0U);
  }
}

TEST_F(CliTrack, ABlankFrameIsNamedAndTheSeriesGoesOn) {
  const Image blank(picture_);
  std::memset(blank.Data(), 0, picture_.ByteCount());
  Save("blank.nrrd", blank);
  const std::string call = pair_ + "blank.nrrd f1.nrrd --points points.csv";
  const std::string messages = Messages(call);
  EXPECT_TRUE(Contains(messages, "'blank.nrrd': frame 2 is blank"));
  EXPECT_FALSE(Contains(messages, "'f1.nrrd'"));
  const CsvTable table = Track(call);
  for (size_t row = 0; row < 6; ++row)
    if (row / 2 == 1)
      EXPECT_EQ(table.Column("dx").at(row), "NaN");
    else
      EXPECT_NEAR(table.Number(row, "dx"), 1.3, 0.002);
  EXPECT_TRUE(
      Contains(Messages("blank.nrrd f1.nrrd --points points.csv"), "'blank.nrrd': the reference is blank"));
}

TEST_F(CliTrack, AFullDiskLeavesWholeFrames) {
  const std::string call = "track --grid 10 --out out.csv " + pair_;
  ExpectSuccess(call + "f1.nrrd");
  const std::string two_frames = LoadBytes("out.csv");
  file_size_limit_ = two_frames.size() + 100;
  const Outcome outcome = Voxfilt(call + Repeated("f1.nrrd ", 20));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(Contains(outcome.err, "make room"));
  EXPECT_TRUE(Contains(outcome.err, "'out.csv' holds frames 1 to 2"));
  EXPECT_EQ(LoadBytes("out.csv"), two_frames);
}

TEST_F(CliTrack, AnInterruptLeavesWholeFrames) {
  // A frame's rows overfill the pipe, so the series cannot end before the signal comes.
  constexpr size_t points = 5000, frames = 40;
  SaveBytes("points.csv", Repeated("1,1\n", points));
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  std::string rows;
  while_running_ = [&](int process) {
    // The limit only keeps a program that never writes from hanging the test.
    pollfd pipe{open((folder_ / "pipe").c_str(), O_RDONLY | O_NONBLOCK), POLLIN, 0};
    EXPECT_EQ(poll(&pipe, 1, 120000), 1);
    kill(process, SIGTERM);
    fcntl(pipe.fd, F_SETFL, 0);
    rows = ReadAndClose(pipe.fd);
  };
  const Outcome outcome =
      Voxfilt("track --points points.csv --out pipe ref.nrrd " + Repeated("f1.nrrd ", frames));
  const CsvTable table(rows);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(table.rows % points, 0U);
  EXPECT_TRUE(Contains(outcome.err,
                       Text("interrupted at frame ", table.rows / points + 1, "\n  'pipe' holds frame")));
}

TEST_F(CliTrack, MemoryDoesNotGrowWithTheFrames) {
  // The sanitizer would otherwise hold on to what is freed.
  environment_["ASAN_OPTIONS"] = "quarantine_size_mb=0";
  const Image frame = Noise(VOX_FLOAT32, {512, 512});
  Save("large.nrrd", frame);
  SaveBytes("points.csv", Repeated("1,1\n", 10000));
  const auto peak = [&](size_t frames) {
    const Outcome outcome =
        Voxfilt("track --points points.csv --threads 2 --method quadratic --out /dev/null " +
                Repeated("large.nrrd ", frames));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.peak_bytes;
  };
  EXPECT_LT(peak(160), peak(20) + 30 * frame.Header().ByteCount());
}

TEST_F(CliTrack, FramesThatAShellSortedGoByNumber) {
  for (const char *name : {"f2", "f9", "f10", "f11", "t0.25", "t0.5"})
    SaveBytes(Text(name, ".nrrd"), LoadBytes("f1.nrrd"));
  const std::string call = "--points points.csv ref.nrrd ";
  EXPECT_TRUE(
      Contains(Messages(call + "f1.nrrd f10.nrrd f11.nrrd f2.nrrd"), "from 'ref.nrrd' to 'f11.nrrd'"));
  EXPECT_TRUE(
      Contains(Messages("--points points.csv f10.nrrd f11.nrrd f9.nrrd"), "from 'f9.nrrd' to 'f11.nrrd'"));
  EXPECT_EQ(Messages("--points points.csv f10.nrrd f9.nrrd"), "");
  EXPECT_TRUE(
      Contains(Messages(call + "f9.nrrd f11.nrrd f10.nrrd f2.nrrd"), "'f10.nrrd' comes before 'f2.nrrd'"));
  EXPECT_EQ(Messages(call + "f11.nrrd f10.nrrd f9.nrrd"), "");
  EXPECT_EQ(Messages(call + "t0.25.nrrd t0.5.nrrd"), "");
}

TEST_F(CliTrack, WarnsOnceOfAnotherSpacing) {
  ImageHeader header = picture_;
  header.axes[1].spacing = 2;
  Save("f2.nrrd", WavePattern(header));
  EXPECT_EQ(Messages(pair_ + "f2.nrrd f2.nrrd --points points.csv"),
            "voxfilt: warning: 'f2.nrrd': its spacing differs from the reference's; frames are compared "
            "voxel on voxel, with no resampling\n");
  ExpectRefusal(1, "its spacing differs",
                "track ref.nrrd f2.nrrd --points points.csv --out u.csv --field u.nrrd");
}

TEST_F(CliTrack, ATerminalGetsAProgressBar) {
  const auto shown = [&](const std::string &flags) {
    const int screen = posix_openpt(O_RDWR | O_NOCTTY);
    EXPECT_TRUE(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
    terminal_ = ptsname(screen);
    ExpectSuccess("track --grid 20 --out out.csv " + pair_ + "f1.nrrd " + flags);
    return ReadAndClose(screen);
  };
  const std::string bar = shown("");
  EXPECT_TRUE(Contains(bar, "0 %  frame 1 of 2"));
  EXPECT_EQ(bar.substr(bar.size() - 5), "    \r");
  EXPECT_EQ(shown("--quiet"), "");
}

} // namespace
} // namespace voxfilt
