#include "backends.h"
#include "program_test.h"

namespace voxfilt {
namespace {

class CliBench : public ProgramTest {
protected:
  std::vector<Words> Table(const std::string &call) const {
    const Outcome outcome = Voxfilt("bench " + call);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    std::vector<Words> rows;
    std::istringstream lines(outcome.out);
    for (std::string line; std::getline(lines, line);)
      if (line.front() != '#') {
        std::istringstream cells(line);
        rows.emplace_back();
        for (std::string cell; std::getline(cells, cell, '\t');)
          rows.back().push_back(cell);
        EXPECT_EQ(rows.back().size(), rows.front().size()) << line;
      }
    return rows;
  }

  void ExpectARowForEach(const std::string &mode) const {
    const Words names = {"stats-33x20x9-i16-r2",
                         "stats-24-f32-r30",
                         "stats-50x40-u8-r1",
                         "gauss-24-u16-s1.5",
                         "gauss-24-s2-x",
                         "gauss-24-s2-z",
                         "median-51x37-u16-k9",
                         "median-17x15x9-i16-k5x5x3",
                         "median-12-u8-k3-xy",
                         "median-13-f32-k11",
                         "median-40x30-u16-ball3",
                         "rank-14-i16-k3-p90-masked",
                         "max-14-i16-k5",
                         "dilate-20-u8-ball3",
                         "mean-14-ball2-masked",
                         "gauss-14-s1-masked",
                         "conv-51x37-k6",
                         "conv-13-u8-k4x3x17",
                         "conv-24-i16-k5-yz",
                         "ncc-51x37-u16-t8",
                         "ncc-17x15x9-t5x4x9",
                         "chain-19x22x9",
                         "chain-40x30-u8",
                         "track-2d-50-170x131",
                         "track-2d-7-90x80-u8-r9-s4-refined",
                         "track-2d-9-90x80-u16-cpcorr",
                         "track-3d-5-30-i16-r5-s3",
                         "track-3d-2-33x30x28-r6-s2-refined"};
    const std::vector<Words> rows = Table(Join(names, " ") + " --threads 3 --gpu-memory 256M --mode " + mode);
    ASSERT_EQ(rows.size(), names.size() + 1);
    EXPECT_EQ(Join(rows[0], " "),
              "workload mode ms plan_ms first_ms method host_mib gpu_mib up_mib down_mib");
    for (size_t index = 0; index < names.size(); ++index) {
      EXPECT_EQ(rows[index + 1][0], names[index]);
      EXPECT_EQ(rows[index + 1][1], mode);
      EXPECT_GT(std::stod(rows[index + 1][2]), 0);
    }
  }
};

TEST_F(CliBench, OnTheCpu) { ExpectARowForEach("cpu"); }

TEST_F(CliBench, OnTheGpu) {
  SKIP_WITHOUT_GPU();
  ExpectARowForEach("device");
  ExpectARowForEach("host");
  EXPECT_EQ(Table("gauss-24-s1").size(), 4U);
}

TEST_F(CliBench, ASuffixForcesTheMethod) {
  Words methods;
  for (const Words &row :
       Table("conv-90x70-k3-fft conv-90x70-k41-direct ncc-90x70-t2-fft ncc-90x70-t32-direct --mode cpu"))
    methods.push_back(row[5]);
  EXPECT_EQ(methods, (Words{"method", "fft", "direct", "fft", "direct"}));
}

TEST_F(CliBench, BesideStockItk) {
  const std::vector<Words> rows = Table("stats-24-i16-r2 gauss-24-s1 gauss-24-u8-s1 median-40x30-u16-k3 "
                                        "median-12-k3 conv-12-k3 track-2d-1-70x70 --mode cpu --stock");
  ASSERT_EQ(rows.size(), 8U);
  EXPECT_EQ(rows[1].back(), "BoxMean+BoxSigma");
  EXPECT_TRUE(Contains(rows[2].back(), "Gaussian"));
  EXPECT_EQ(rows[3].back(), "-");
  EXPECT_EQ(rows[4].back(), "Median");
  EXPECT_EQ(rows[5].back(), "Median");
  EXPECT_EQ(rows[6].back(), "-");
  EXPECT_EQ(rows[7].back(), "-");
}

TEST_F(CliBench, APrefixSelectsStandardWorkloads) {
  Words names;
  for (const Words &row : Table("gauss-slab-s2- gauss-slab-s2-z --mode cpu"))
    names.push_back(row[0]);
  EXPECT_EQ(names, (Words{"workload", "gauss-slab-s2-x", "gauss-slab-s2-z"}));
}

TEST_F(CliBench, TrackingThatLosesPointsIsNotTimed) {
  const Outcome outcome = Voxfilt("bench track-2d-1k-90x90-r1 --mode cpu");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(Contains(outcome.err, "only a run that finds every point is timed"));
  EXPECT_EQ(outcome.out.find("track-2d"), std::string::npos);
}

TEST_F(CliBench, WithoutAGpu) {
  environment_["CUDA_VISIBLE_DEVICES"] = "";
  const std::vector<Words> rows = Table("gauss-24-s1");
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[1][1], "cpu");
  ExpectRefusal(1, "needs a GPU", "bench gauss-24-s1 --mode device");
  ExpectRefusal(1, "needs a GPU", "bench gauss-24-s1 --mode host");
}

TEST_F(CliBench, WrongCalls) {
  ExpectRefusal(2, "no workload starts with 'gauss-24-r1'", "bench gauss-24-r1");
  ExpectRefusal(2, "odd for the median", "bench median-24-k4");
  ExpectRefusal(2, "no workload", "bench median-24-k3-fft");
  ExpectRefusal(2, "larger than the image", "bench ncc-24-t25");
  ExpectRefusal(2, "past the limit", "bench conv-24-k999999");
  ExpectRefusal(2, "is not 3D", "bench track-3d-10-90x80");
  ExpectRefusal(2, "larger than the image", "bench track-2d-10-90x60");
  ExpectRefusal(2, "a search of 2 voxels or more", "bench track-2d-10-s1");
  ExpectRefusal(2, "no search but its radius", "bench track-2d-10-s5-cpcorr");
  ExpectRefusal(2, "radius", "bench track-2d-10-r128");
  ExpectRefusal(2, "past the limit", "bench track-2d-20000k");
  ExpectRefusal(2, "--mode", "bench --mode gpu");
}

} // namespace
} // namespace voxfilt
