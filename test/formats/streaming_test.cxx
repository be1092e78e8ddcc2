#include "program_test.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

namespace voxfilt {
namespace {

class CliStreaming : public ProgramTest {
protected:
  void SetUp() override {
    ProgramTest::SetUp();
    Save("in.mhd", Noise(VOX_INT16, {32, 24, 61}));
    Save("kernel.nrrd", Noise(VOX_FLOAT32, {3, 2, 4}));
  }

  void ExpectSlabs(const std::string &call, const std::string &budget) const {
    const Outcome outcome = Voxfilt(call + " --verbose --memory " + budget);
    EXPECT_EQ(outcome.status, 0) << call << '\n' << outcome.err;
    EXPECT_TRUE(Contains(outcome.err, "slabs of")) << call;
  }

  void ExpectSameFiles(const std::string &call, const std::string &budget = "40K") const {
    const auto inputs = Files();
    ExpectSuccess(call);
    const auto whole = Files();
    const auto remove_outputs = [&] {
      for (const auto &[name, hash] : whole)
        if (inputs.count(name) == 0)
          std::filesystem::remove(folder_ / name);
    };
    remove_outputs();
    ExpectSlabs(call, budget);
    EXPECT_EQ(Files(), whole) << call;
    remove_outputs();
  }
};

TEST_F(CliStreaming, EveryFilterGivesTheSameBytes) {
  for (const char *call :
       {"median in.mhd out.mhd --radius 1,2,3", "mean in.mhd out.mha --radius 2 --boundary crop",
        "std in.mhd out.nrrd --radius 1 --boundary mirror",
        "gaussian in.mhd out.nii --sigma 1.2 --boundary reflect",
        "stats in.mhd --mean mean.nii.gz --std std.tif --radius 1",
        "mean in.mhd out.mha --radius 2,2,0 --boundary wrap",
        "convolve in.mhd kernel.nrrd out.nii --method direct --shape valid",
        "convolve in.mhd kernel.nrrd out.nii --method direct --shape full --boundary mirror",
        "convolve in.mhd out.nrrd --taps 1;1,2;1,2,3,4,5,6 --shape full"})
    ExpectSameFiles(call);
}

// Their sums depend on where a piece starts.
TEST_F(CliStreaming, TransformsAndCorrelationsAgreeClosely) {
  Save("mask.nrrd", Noise(VOX_UINT8, {32, 24, 61}));
  for (const std::string call :
       {"convolve in.mhd kernel.nrrd out.mha --method fft --normalize",
        "ncc in.mhd kernel.nrrd out.mha --shape full", "ncc in.mhd kernel.nrrd out.mha --mask mask.nrrd"}) {
    ExpectSuccess(call);
    const std::vector<double> whole = ValuesOf(Load("out.mha"));
    ExpectSlabs(call, "40K");
    const std::vector<double> streamed = ValuesOf(Load("out.mha"));
    ASSERT_EQ(streamed.size(), whole.size());
    for (size_t index = 0; index < whole.size(); ++index)
      ASSERT_NEAR(streamed[index], whole[index], call[0] == 'n' ? 1e-5 : 127e-5) << call;
  }
}

TEST_F(CliStreaming, ChannelsAndTimePointsRunInBatches) {
  const auto expect_runs = [&](int64_t channels, int64_t time_points, const std::string &flags,
                               const std::string &runs) {
    ImageHeader header = ImageHeader::Plain(VOX_UINT8, {16, 8, 8, time_points});
    header.channels = channels;
    const Image input = Noise(header);
    Save("in.nrrd", input);
    EXPECT_TRUE(Contains(Voxfilt("median in.nrrd out.nrrd --radius 1 --verbose " + flags).err, runs));
    const Image output = Load("out.nrrd"), alone(header);
    auto median = VOX_INIT(vox_median_params);
    median.radius = {{1, 1, 1}, VOX_UNITS_VOXELS};
    for (int64_t volume = 0; volume < header.VolumeCount(); ++volume) {
      const vox_view from = input.Volume(volume), to = alone.Volume(volume);
      ASSERT_EQ(vox_median(&from, &to, &median, nullptr), VOX_OK);
    }
    EXPECT_EQ(ValuesOf(output), ValuesOf(alone)) << runs;
  };
  expect_runs(1, 10, "", "10 channels and time points in 1 run\n");
  expect_runs(5, 1, "", "5 channels and time points in 1 run\n");
  expect_runs(5, 2, "", "in 2 runs");
  expect_runs(3, 7, "", "in 3 runs");
  // A time point takes 1K in, and 1K out.
  expect_runs(1, 10, "--memory 8K", "in 3 runs");
  expect_runs(3, 7, "--memory 30K", "slabs of 5 time points");
  expect_runs(5, 1, "--memory 8K", "in 2 runs");
}

// It lets in more and more towards its last slices, so the largest overlap lies there.
TEST_F(CliStreaming, MasksGoInSlabsToo) {
  const auto save_mask = [&](const std::string &name, int64_t channels, const std::vector<int64_t> &size) {
    ImageHeader header = ImageHeader::Plain(VOX_FLOAT64, size);
    header.channels = channels;
    const Image mask = Noise(header);
    for (size_t index = 0, count = header.ValueCount(); index < count; ++index)
      reinterpret_cast<double *>(mask.Data())[index] -= 110 - 80 * Fraction(index, count);
    Save(name, mask);
  };
  ImageHeader series = ImageHeader::Plain(VOX_INT16, {32, 24, 61, 2});
  series.channels = 2;
  Save("series.nrrd", Noise(series));
  save_mask("mask.nii.gz", 1, {32, 24, 61});
  save_mask("pair.nrrd", 2, {32, 24, 61});
  save_mask("inner.tif", 1, {30, 23, 58});
  const std::string ncc = "ncc kernel.nrrd --method direct --min-overlap 0.7 --mask ";
  const std::vector<Words> chains = {
      {ncc + "mask.nii.gz --shape full"},
      {ncc + "pair.nrrd"},
      {ncc + "mask.nii.gz", "mean --radius 1", ncc + "inner.tif --shape same"}};
  for (const Words &steps : chains) {
    ExpectSuccess("chain series.nrrd out.nrrd", steps);
    const std::vector<double> whole = ValuesOf(Load("out.nrrd"));
    EXPECT_LT(static_cast<size_t>(std::count(whole.begin(), whole.end(), 0)), whole.size() * 9 / 10);
    // The last has room for one time point, and its masks.
    for (const std::string budget : {"100K", "400K", "1050K"}) {
      EXPECT_TRUE(Contains(Voxfilt("chain series.nrrd out.nrrd --verbose --memory " + budget, steps).err,
                           "slabs of"));
      const std::vector<double> streamed = ValuesOf(Load("out.nrrd"));
      ASSERT_EQ(streamed.size(), whole.size());
      for (size_t index = 0; index < whole.size(); ++index)
        ASSERT_NEAR(streamed[index], whole[index], steps.size() == 1 ? 1e-5 : 1e-3)
            << steps.back() << " in " << budget;
    }
  }
  // The images alone would fit.
  ExpectSlabs("ncc in.mhd kernel.nrrd out.mha --mask mask.nii.gz", "400K");
  ExpectSuccess("ncc in.mhd kernel.nrrd out.mha --mask mask.nii.gz --peaks 1 --memory 400K");
}

TEST_F(CliStreaming, AMaskThatCannotStreamIsHeldWhole) {
  Save("in.tif", Noise(VOX_UINT8, {200, 300}));
  Save("mask.png", Noise(VOX_UINT8, {200, 300}));
  Save("mask.tif", Load("mask.png"));
  SaveBytes("t.txt", "1 2 7\n3 9 4\n");
  ExpectSlabs("ncc in.tif t.txt held.mha --method direct --mask mask.png", "40K");
  ExpectSlabs("ncc in.tif t.txt streamed.mha --method direct --mask mask.tif", "40K");
  const std::vector<double> held = ValuesOf(Load("held.mha")), streamed = ValuesOf(Load("streamed.mha"));
  for (size_t index = 0; index < held.size(); ++index)
    ASSERT_NEAR(streamed.at(index), held[index], 1e-5);
}

TEST_F(CliStreaming, EveryFormatInAndOut) {
  ImageHeader series = ImageHeader::Plain(VOX_UINT16, {32, 24, 23, 2}),
              picture = ImageHeader::Plain(VOX_UINT8, {301, 997});
  series.channels = 2;
  picture.channels = 3;
  picture.colour = true;
  for (const ImageHeader &header : {series, picture}) {
    Save("in.nrrd", Noise(header));
    for (const std::string name :
         {"a.nii", "b.nrrd", "c.mha", "d.tif", "e.nrrd --compress", "f.mhd --compress", "g.tif --compress"}) {
      ExpectSuccess("median --radius 0 in.nrrd " + name);
      ExpectSameFiles(Text("median --radius 1 ", name.substr(0, name.find(' ')), " out_", name));
    }
  }
  Save("in.nii.gz", Noise(VOX_INT16, {32, 24, 30, 2}));
  ExpectSameFiles("median --radius 2 in.nii.gz out.hdr");
  ExpectSameFiles("median --radius 2 in.raw out.raw --size 32,24,61 --input-type int16 --byte-order big");
}

TEST_F(CliStreaming, AListOfBigEndianSlices) {
  std::string header = "NDims = 3\nDimSize = 32 24 61\nElementType = MET_SHORT\nElementByteOrderMSB = "
                       "True\nElementDataFile = LIST\n";
  const std::string voxels = LoadBytes("in.raw");
  for (size_t slice = 0, bytes = voxels.size() / 61; slice < 61; ++slice) {
    SaveBytes(Text("slice", slice), voxels.substr(slice * bytes, bytes));
    header += Text("slice", slice, "\n");
  }
  SaveBytes("list.mhd", header);
  ExpectSameFiles("mean --radius 1 list.mhd out.nrrd");
}

TEST_F(CliStreaming, OutMayBeInAndABatchSharesTheBudget) {
  ExpectSuccess("median --radius 1 in.mhd whole.mhd");
  ExpectSlabs("median --radius 1 in.mhd in.mhd", "40K");
  EXPECT_EQ(LoadBytes("in.raw"), LoadBytes("whole.raw"));
  ExpectSuccess("median --radius 1 in.mhd twice.mhd");
  ExpectSlabs("median --radius 1 in.mhd whole.mhd --out-dir batch", "40K");
  EXPECT_EQ(LoadBytes("batch/whole.raw"), LoadBytes("twice.raw"));
}

TEST_F(CliStreaming, WhatCannotStreamSaysWhatWould) {
  const std::string median = "median --radius 1 --memory 40K ";
  Save("in.png", Noise(VOX_UINT8, {300, 300}));
  Save("in.tif", Noise(VOX_UINT8, {300, 300}));
  ExpectRefusal(1, "PNG input can only be read whole; convert it to .mha", median + "in.png out.tif");
  ExpectRefusal(1, "PNG output can only be written whole; write .mha", median + "in.tif out.png");
  ExpectRefusal(1, "DICOM output can only be written whole", median + "in.mhd out/");
  ExpectRefusal(1, "--preview needs", median + "in.mhd out.mha --preview a.png");
  ExpectRefusal(1, "--peaks needs", "ncc in.mhd kernel.nrrd out.mha --peaks 1 --memory 40K");
  ExpectRefusal(1, "than wrap", median + "in.mhd out.mha --boundary wrap");
  ExpectRefusal(1, "thinnest slab takes 6K", "median --radius 1 --memory 5K in.mhd out.mha");
  ExpectSlabs("median --radius 1 in.mhd out.mha", "6K");
  ExpectSuccess("median --radius 1 --memory 1M in.png out.png");
}

TEST_F(CliStreaming, AFailureHalfwayLeavesNothing) {
  Save("in.nii.gz", Load("in.mhd"));
  SaveBytes("in.nii.gz", LoadBytes("in.nii.gz").substr(0, 30000));
  const std::string stats = "stats --radius 1 --memory 40K --mean a.mhd --std b.nii ";
  ExpectRefusal(1, "cannot read 'in.nii.gz': it is truncated", stats + "in.nii.gz");
  file_size_limit_ = 100000;
  ExpectRefusal(1, "File too large", stats + "in.mhd");
}

class CliLongStreaming : public CliStreaming {
protected:
  // Of zeros, which take no room on the disk.
  void SaveLarge(size_t slices) const {
    SaveBytes("large.mhd", Text("NDims = 3\nDimSize = 512 512 ", slices,
                                "\nElementType = MET_UCHAR\nElementDataFile = large.raw\n"));
    SaveBytes("large.raw", "");
    std::filesystem::resize_file(folder_ / "large.raw", slices << 18);
  }
};

TEST_F(CliLongStreaming, HoldsOnlyItsBudget) {
  const std::string median = "median --radius 1 --threads 2 --memory 4M ";
  const size_t allowed = Voxfilt(median + "in.mhd out.mha").peak_bytes + (size_t{24} << 20);
  SaveLarge(256);
  const Outcome outcome = Voxfilt(median + "large.mhd out.nii.gz");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LT(outcome.peak_bytes, allowed);
}

TEST_F(CliLongStreaming, NeverHoldsTheWholeMask) {
  SaveBytes("t.txt", "1 2\n");
  const std::string ncc = "ncc t.txt --method direct --min-overlap 0.5 --mask ";
  const std::string flags = " out.mha --threads 2 --memory 4M";
  const size_t allowed = Voxfilt("chain in.mhd" + flags, {ncc + "in.mhd"}).peak_bytes + (size_t{24} << 20);
  SaveLarge(32);
  // It takes 64 MiB, and only its first voxels are above 0.
  SaveBytes("mask.mhd",
            "NDims = 3\nDimSize = 512 512 32\nElementType = MET_DOUBLE\nElementDataFile = mask.raw\n");
  SaveBytes("mask.raw", "");
  std::filesystem::resize_file(folder_ / "mask.raw", size_t{64} << 20);
  const Outcome empty = Voxfilt("chain large.mhd" + flags, {ncc + "mask.mhd"});
  EXPECT_TRUE(Contains(empty.err, "the mask 'mask.mhd' is empty"));
  SaveBytes("mask.raw", BytesOf<double>({1, 1, 1}));
  std::filesystem::resize_file(folder_ / "mask.raw", size_t{64} << 20);
  const Outcome outcome = Voxfilt("chain large.mhd" + flags, {ncc + "mask.mhd"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LT(outcome.peak_bytes, allowed);
  const Outcome median = Voxfilt("median large.mhd --radius 1 --mask mask.mhd" + flags);
  EXPECT_EQ(median.status, 0) << median.err;
  EXPECT_EQ(median.err, "");
  EXPECT_LT(median.peak_bytes, allowed);
}

TEST_F(CliLongStreaming, CtrlCLeavesNothing) {
  SaveLarge(8192);
  const auto names = [&] {
    Words found;
    for (const auto &entry : std::filesystem::directory_iterator(folder_))
      found.push_back(entry.path());
    return found;
  };
  const Words before = names();
  bool was_writing = false;
  while_running_ = [&](int process) {
    for (int tries = 0; tries < 30000 && !was_writing; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      for (const std::string &name : names()) {
        std::error_code ignored;
        was_writing = was_writing || std::filesystem::exists(name + "/out.zraw", ignored);
      }
    }
    kill(process, SIGINT);
  };
  EXPECT_NE(Voxfilt("median --radius 1 --memory 4M --compress large.mhd out.mhd").status, 0);
  EXPECT_TRUE(was_writing);
  EXPECT_EQ(names(), before);
}

} // namespace
} // namespace voxfilt
