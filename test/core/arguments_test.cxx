// A wrong call is refused with its cause, and writes nothing.
#include <cmath>
#include <cstring>

#include "harness.h"

namespace {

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
  in.type = static_cast<vox_type>(11);
  EXPECT_TRUE(Refused(RunMean(), "pixel type 11"));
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

TEST_F(Arguments, AStructSizeThatEndsInsideAPointer) {
  auto params = VOX_INIT(vox_ncc_params);
  params.template_image = &in;
  params.struct_size = offsetof(vox_ncc_params, template_image) + 2;
  vox_plan *plan = nullptr;
  EXPECT_TRUE(Refused(vox_plan_ncc(nullptr, &in, VOX_FLOAT32, &params, &plan), "struct_size"));
}

class KernelArguments : public Arguments {
protected:
  KernelArguments() {
    convolve.kernel = ncc.template_image = &kernel_view;
    ncc.shape = VOX_SHAPE_SAME;
  }
  void Use(const Image &image) {
    kernel = image;
    kernel_view = kernel.View();
  }
  vox_status RunConvolve() { return vox_convolve(&in, &out, &convolve, nullptr); }
  vox_status RunNcc() { return vox_ncc(&in, &out, &ncc, nullptr); }
  void ExpectBothRefused(const std::string &cause) {
    EXPECT_TRUE(Refused(RunConvolve(), cause));
    EXPECT_TRUE(Refused(RunNcc(), cause));
  }

  Image kernel = RandomKernel({3, 2, 2}, 1);
  vox_view kernel_view = kernel.View();
  vox_convolve_params convolve = VOX_INIT(vox_convolve_params);
  vox_ncc_params ncc = VOX_INIT(vox_ncc_params);
};

TEST_F(KernelArguments, NoKernel) {
  kernel_view.extent[1] = kernel_view.box.size[1] = 0;
  ExpectBothRefused("empty");
  kernel_view = kernel.View();
  kernel_view.data = nullptr;
  ExpectBothRefused("null");
  convolve.kernel = ncc.template_image = nullptr;
  ExpectBothRefused("null");
}

TEST_F(KernelArguments, AKernelThatIsNotWholeOrNotInHostMemory) {
  kernel_view.memory = VOX_MEMORY_DEVICE;
  ExpectBothRefused("host memory");
  kernel_view = kernel.View({{1, 0, 0}, {2, 2, 2}});
  ExpectBothRefused("all of it");
}

TEST_F(KernelArguments, AKernelPastTheLimits) {
  kernel_view = vox_dense_view(kernel_view.data, VOX_UINT8, 513, 512, 512);
  ExpectBothRefused("limit");
  kernel_view = vox_dense_view(kernel_view.data, VOX_UINT8, 2 * VOX_MAX_RADIUS + 2, 1, 1);
  ExpectBothRefused("limit");
}

TEST_F(KernelArguments, ANonFiniteKernel) {
  for (const double value : {NAN, INFINITY, -INFINITY}) {
    kernel.Set({2, 1, 1}, value);
    ExpectBothRefused("NaN");
  }
}

TEST_F(KernelArguments, ValidWithAKernelLargerThanTheImage) {
  Use(RandomKernel({2, 6, 1}, 1));
  convolve.shape = ncc.shape = VOX_SHAPE_VALID;
  ExpectBothRefused("larger");
  ExpectBothRefused("may be swapped");
  vox_plan *plan = nullptr;
  const Filter taps = Separable(RandomTaps({0, 0, 5}, 1), {}, VOX_SHAPE_VALID);
  EXPECT_TRUE(Refused(taps.make_plan(nullptr, &in, VOX_FLOAT32, &plan), "larger"));
}

TEST_F(KernelArguments, AnOutputOfAnotherShape) {
  convolve.shape = ncc.shape = VOX_SHAPE_FULL;
  ExpectBothRefused("extent");
}

TEST_F(KernelArguments, BadChoices) {
  convolve.boundary = VOX_BOUNDARY_CROP;
  EXPECT_TRUE(Refused(RunConvolve(), "crop"));
  convolve.boundary = VOX_BOUNDARY_DEFAULT;
  convolve.method = ncc.method = VOX_METHOD_SEPARABLE;
  EXPECT_TRUE(Refused(RunConvolve(), "rank"));
  EXPECT_TRUE(Refused(RunNcc(), "direct or fft"));
  // C may pass any number, which C++ cannot convert to these enums.
  const int unknown = 9;
  std::memcpy(&convolve.method, &unknown, sizeof unknown);
  std::memcpy(&ncc.method, &unknown, sizeof unknown);
  ExpectBothRefused("method");
  convolve.method = ncc.method = VOX_METHOD_AUTO;
  std::memcpy(&convolve.shape, &unknown, sizeof unknown);
  std::memcpy(&ncc.shape, &unknown, sizeof unknown);
  ExpectBothRefused("shape");
}

TEST_F(KernelArguments, NormalizingAZeroSum) {
  const Taps sobel = {{{1, 0, -1}, {1, 2, 1}}};
  Use(OuterProduct(sobel));
  convolve.normalize = 1;
  EXPECT_TRUE(Refused(RunConvolve(), "sum"));
  vox_plan *plan = nullptr;
  EXPECT_TRUE(
      Refused(Separable(sobel, {}, VOX_SHAPE_SAME, true).make_plan(nullptr, &in, VOX_FLOAT32, &plan), "sum"));
}

TEST_F(KernelArguments, AFlatTemplate) {
  for (const Index size : {Index{1, 1, 1}, Index{3, 3, 3}})
    for (const double value : {0.0, 1000.1, 1e300}) {
      Use(Image(VOX_FLOAT64, size).Fill(value));
      EXPECT_TRUE(Refused(RunNcc(), "flat"));
    }
  Image mask = Image(VOX_UINT8, kernel.Size()).Fill(1);
  kernel.Set({1, 1, 1}, 5);
  mask.Set({1, 1, 1}, 0);
  const vox_view mask_view = mask.View();
  ncc.template_mask = &mask_view;
  EXPECT_TRUE(Refused(RunNcc(), "flat"));
}

TEST_F(KernelArguments, BadMasks) {
  const Image wrong = Image(VOX_UINT8, {6, 5, 3}).Fill(1);
  const vox_view wrong_view = wrong.View();
  ncc.mask = &wrong_view;
  EXPECT_TRUE(Refused(RunNcc(), "mask"));
  std::swap(ncc.mask, ncc.template_mask);
  EXPECT_TRUE(Refused(RunNcc(), "mask"));
  ncc.template_mask = nullptr;
  ncc.mask = &in;
  ncc.boundary = VOX_BOUNDARY_REFLECT;
  EXPECT_TRUE(Refused(RunNcc(), "crop"));
}

TEST_F(KernelArguments, ABadLeastOverlap) {
  for (const double fraction : {-0.1, 1.1, double{NAN}}) {
    ncc.min_overlap = fraction;
    EXPECT_TRUE(Refused(RunNcc(), "overlap"));
  }
  ncc.min_overlap = 0;
  ncc.min_overlap_voxels = -1;
  EXPECT_TRUE(Refused(RunNcc(), "overlap"));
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
