// A wrong call is refused with its cause, and writes nothing.
#include <cmath>

#include "harness.h"

namespace {

testing::AssertionResult Refused(vox_status status, const std::string &cause) {
  const std::string message = vox_last_error();
  if (status == VOX_ERROR_ARGUMENT && message.find(cause) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << ", message: " << message;
}

class Arguments : public testing::Test {
protected:
  void TearDown() override { EXPECT_EQ(output.Bytes(), Image(VOX_FLOAT32, output.Size()).Bytes()); }
  vox_status RunMean() { return vox_mean(&in, &out, &stats, nullptr); }
  vox_status RunGaussian() { return vox_gaussian(&in, &out, &gaussian, nullptr); }

  Image input = Image(VOX_FLOAT32, {6, 5, 4}).FillWithNoise(1), output{VOX_FLOAT32, {6, 5, 4}};
  vox_view in = input.View(), out = output.View();
  vox_stats_params stats = VOX_INIT(vox_stats_params);
  vox_gaussian_params gaussian = VOX_INIT(vox_gaussian_params);
};

TEST_F(Arguments, BadRadius) {
  for (const auto &[radius, cause] : {std::pair{-1.0, "radius along y is negative"},
                                      {NAN, "radius along y is NaN"},
                                      {INFINITY, "infinite"},
                                      {1.5, "whole number"},
                                      {VOX_MAX_RADIUS + 1, "the limit is 100000"},
                                      {1e300, "the limit is 100000"}}) {
    stats.radius.along[1] = radius;
    EXPECT_TRUE(Refused(RunMean(), cause));
  }
}

TEST_F(Arguments, BadSigma) {
  for (const auto &[sigma, cause] : {std::pair{-1.0, "sigma along z is negative"},
                                     {NAN, "sigma along z is NaN"},
                                     {1e300, "past the limit"}}) {
    gaussian.sigma.along[2] = sigma;
    EXPECT_TRUE(Refused(RunGaussian(), cause));
  }
}

TEST_F(Arguments, BadGaussianOptions) {
  gaussian.boundary = VOX_BOUNDARY_CROP;
  EXPECT_TRUE(Refused(RunGaussian(), "only for mean and std"));
  gaussian.max_error[0] = 1;
  EXPECT_TRUE(Refused(RunGaussian(), "maximum error along x"));
  gaussian.truncate = -1;
  EXPECT_TRUE(Refused(RunGaussian(), "truncate"));
}

TEST_F(Arguments, BadTaps) {
  auto params = VOX_INIT(vox_separable_params);
  params.count[0] = 2;
  EXPECT_TRUE(Refused(vox_convolve_separable(&in, &out, &params, nullptr), "taps along x are null"));
  const std::array<double, 2> taps = {1, NAN};
  params.taps[0] = taps.data();
  EXPECT_TRUE(Refused(vox_convolve_separable(&in, &out, &params, nullptr), "NaN"));
  params.count[0] = -1;
  EXPECT_TRUE(Refused(vox_convolve_separable(&in, &out, &params, nullptr), "-1 taps"));
}

TEST_F(Arguments, MillimetresWithoutSpacing) {
  stats.radius = {{1, 1, 1}, VOX_UNITS_MM};
  in.spacing[2] = 0;
  EXPECT_TRUE(Refused(RunMean(), "positive spacing"));
}

TEST_F(Arguments, Nulls) {
  EXPECT_TRUE(Refused(vox_mean(nullptr, &out, &stats, nullptr), "the input is null"));
  EXPECT_TRUE(Refused(vox_mean(&in, nullptr, &stats, nullptr), "the output is null"));
  EXPECT_TRUE(Refused(vox_mean(&in, &out, nullptr, nullptr), "parameter struct is null"));
  EXPECT_TRUE(Refused(vox_stats(&in, &out, nullptr, &stats, nullptr), "the second output is null"));
  EXPECT_TRUE(Refused(vox_run(nullptr, &in, nullptr, 1, nullptr, nullptr), "the plan is null"));
  out.data = nullptr;
  EXPECT_TRUE(Refused(RunMean(), "buffer of the output is null"));
  in.data = nullptr;
  EXPECT_TRUE(Refused(RunMean(), "buffer of the input is null"));
}

TEST_F(Arguments, OverlappingBuffers) {
  EXPECT_TRUE(Refused(vox_mean(&out, &out, &stats, nullptr), "overlap"));
  EXPECT_TRUE(Refused(vox_stats(&in, &out, &out, &stats, nullptr), "the two outputs overlap"));
  in.data = static_cast<float *>(out.data) + 2;
  EXPECT_TRUE(Refused(RunMean(), "overlap"));
  out.stride[1] = 5;
  EXPECT_TRUE(Refused(RunMean(), "make its voxels overlap"));
}

TEST_F(Arguments, BadViews) {
  out.box.start[0] = 1;
  EXPECT_TRUE(Refused(RunMean(), "outside the image along x"));
  out = output.View();
  out.extent[2] = 9;
  EXPECT_TRUE(Refused(RunMean(), "extent 9 along z"));
  out.stride[2] = INT64_MIN;
  EXPECT_TRUE(Refused(RunMean(), "past any memory"));
  out.data = static_cast<char *>(out.data) + 1;
  EXPECT_TRUE(Refused(RunMean(), "not aligned"));
  in.extent[0] = 0;
  EXPECT_TRUE(Refused(RunMean(), "extent 0x5x4"));
  in.type = static_cast<vox_type>(9);
  EXPECT_TRUE(Refused(RunMean(), "pixel type 9"));
}

TEST_F(Arguments, AnInputThatLacksTheHalo) {
  const vox_box box = {{0, 0, 1}, {6, 5, 2}};
  in = input.View(box);
  out = output.View(box);
  stats.radius.along[2] = 1;
  EXPECT_TRUE(Refused(RunMean(), "does not hold all that the output depends on"));
}

TEST_F(Arguments, MixedMemory) {
  out.memory = VOX_MEMORY_DEVICE;
  EXPECT_TRUE(Refused(RunMean(), "both be in host memory"));
}

TEST_F(Arguments, AStructWithoutItsSize) {
  vox_report report{};
  EXPECT_TRUE(Refused(vox_mean(&in, &out, &stats, &report), "struct_size of the report"));
}

TEST_F(Arguments, AStructFromANewerHeader) {
  struct {
    vox_stats_params known = VOX_INIT(vox_stats_params);
    int64_t newer = 1;
  } params;
  params.known.struct_size = sizeof params;
  vox_plan *plan = nullptr;
  EXPECT_TRUE(Refused(vox_plan_mean(nullptr, &in, VOX_FLOAT32, &params.known, &plan), "upgrade the library"));
  params.newer = 0;
  EXPECT_EQ(vox_plan_mean(nullptr, &in, VOX_FLOAT32, &params.known, &plan), VOX_OK);
  vox_plan_destroy(plan);
}

TEST(Overlap, ChannelsAndHalvesOfOneBufferAreSeparate) {
  auto params = VOX_INIT(vox_stats_params);
  params.radius = {{1, 1, 0}, VOX_UNITS_VOXELS};
  for (const auto &[x_stride, distance] : {std::pair{3, 1}, {1, 4}}) {
    std::vector<float> buffer(36, 5);
    std::array<vox_view, 3> views{};
    for (int i = 0; i < 3; ++i) {
      views.at(i) = vox_dense_view(&buffer.at(static_cast<size_t>(i) * distance), VOX_FLOAT32, 4, 3, 1);
      views.at(i).stride[0] = x_stride;
      views.at(i).stride[1] = 12;
    }
    ASSERT_EQ(vox_stats(&views.front(), &views[1], &views[2], &params, nullptr), VOX_OK) << vox_last_error();
    EXPECT_EQ(std::count(buffer.begin(), buffer.end(), 0.0F), 12);
    EXPECT_EQ(std::count(buffer.begin(), buffer.end(), 5.0F), 24);
  }
}

} // namespace
