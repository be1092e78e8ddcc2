#include "backends.h"
#include "program_test.h"
#include "reference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace voxfilt {
namespace {

using Triple = std::array<double, 3>;
using Reference = std::function<ref_result(const vox_view &, const int64_t *)>;

enum Statistic : uint8_t { Mean, Std };

Reference Box(Statistic statistic, Triple radius, vox_boundary boundary = VOX_BOUNDARY_NEAREST,
              double value = 0, vox_std_form form = VOX_STD_SAMPLE) {
  auto params = VOX_INIT(vox_stats_params);
  params.radius = {{radius[0], radius[1], radius[2]}, VOX_UNITS_VOXELS};
  params.boundary = boundary;
  params.std_form = form;
  params.value = value;
  return [=](const vox_view &image, const int64_t *at) {
    ref_result mean, deviation;
    ref_stats(&image, &params, at, &mean, &deviation);
    return statistic == Mean ? mean : deviation;
  };
}

Reference Median(Triple radius, vox_boundary boundary = VOX_BOUNDARY_NEAREST, double value = 0) {
  const vox_median_params params{
      sizeof params, {{radius[0], radius[1], radius[2]}, VOX_UNITS_VOXELS}, boundary, value};
  return [=](const vox_view &image, const int64_t *at) { return ref_median(&image, &params, at); };
}

Reference Blur(Triple sigma, std::array<int64_t, 3> radius, vox_boundary boundary = VOX_BOUNDARY_NEAREST,
               decltype(ref_sampled_gaussian_taps) *make_taps = ref_sampled_gaussian_taps) {
  std::array<std::vector<double>, 3> taps;
  for (size_t axis = 0; axis < 3; ++axis) {
    taps[axis].resize(static_cast<size_t>(2 * radius[axis] + 1));
    make_taps(sigma[axis], radius[axis], taps[axis].data());
  }
  return [=](const vox_view &image, const int64_t *at) {
    auto params = VOX_INIT(vox_separable_params);
    params.boundary = boundary;
    for (size_t axis = 0; axis < 3; ++axis) {
      params.taps[axis] = taps[axis].data();
      params.count[axis] = 2 * radius[axis] + 1;
    }
    return ref_separable(&image, &params, at);
  };
}

class CliFilters : public ProgramTest, public testing::WithParamInterface<const char *> {
protected:
  void SetUp() override {
    ProgramTest::SetUp();
    if (GetParam() == std::string("cuda")) {
      SKIP_WITHOUT_GPU();
    }
    ImageHeader header = ImageHeader::Plain(VOX_INT16, {13, 9, 7});
    header.axes[0].spacing = header.axes[1].spacing = 0.5;
    header.axes[2].spacing = 5;
    Save("in.nrrd", Noise(header));
  }

  Outcome Filter(const std::string &call, Words more = {}) const {
    more.insert(more.end(), {"--backend", GetParam(), "--verbose"});
    Outcome outcome = Voxfilt(call, more);
    EXPECT_EQ(outcome.status, 0) << call << '\n' << outcome.err;
    EXPECT_TRUE(Contains(outcome.err, Text("back end ", GetParam())));
    return outcome;
  }

  void ExpectValues(const std::string &name, const Reference &reference, vox_type type = VOX_FLOAT32) const {
    const Image input = Load("in.nrrd"), output = Load(name);
    ASSERT_EQ(output.Header().type, type);
    ASSERT_EQ(output.Header().ValueCount(), input.Header().ValueCount());
    for (int64_t volume = 0; volume < input.Header().VolumeCount(); ++volume) {
      const vox_view from = input.Volume(volume), to = output.Volume(volume);
      int64_t at[3];
      for (at[2] = 0; at[2] < from.extent[2]; ++at[2])
        for (at[1] = 0; at[1] < from.extent[1]; ++at[1])
          for (at[0] = 0; at[0] < from.extent[0]; ++at[0])
            ASSERT_TRUE(ref_accepts(reference(from, at), type, ref_voxel(&to, at[0], at[1], at[2])))
                << name << " at " << Join(at, ",") << " of volume " << volume;
    }
  }

  void ExpectResult(const std::string &command, const std::string &flags, const Reference &reference,
                    vox_type type = VOX_FLOAT32) const {
    SCOPED_TRACE(command + " " + flags);
    Filter(command + " in.nrrd out.nrrd " + flags);
    ExpectValues("out.nrrd", reference, type);
  }
};

INSTANTIATE_TEST_SUITE_P(On, CliFilters, testing::Values("cpu", "cuda"),
                         [](const auto &test) { return std::string(test.param); });

TEST_P(CliFilters, MeanAndStd) {
  ExpectResult("mean", "--radius 2", Box(Mean, {2, 2, 2}));
  ExpectResult("std", "--radius 3,0,1 --threads 3", Box(Std, {3, 0, 1}));
  ExpectResult("std", "--radius 1 --ddof 0",
               Box(Std, {1, 1, 1}, VOX_BOUNDARY_NEAREST, 0, VOX_STD_POPULATION));
}

TEST_P(CliFilters, StatsWritesBoth) {
  Filter("stats in.nrrd --std s.nii --mean m.mha --radius 2,1,1 --devices 0 --gpu-memory 512M");
  ExpectValues("m.mha", Box(Mean, {2, 1, 1}));
  ExpectValues("s.nii", Box(Std, {2, 1, 1}));
}

TEST_P(CliFilters, Median) {
  ExpectResult("median", "--radius 1", Median({1, 1, 1}), VOX_INT16);
  ExpectResult("median", "--radius 1mm", Median({2, 2, 0}), VOX_INT16);
  ExpectResult("median", "--radius 7,0,4 --boundary mirror", Median({7, 0, 4}, VOX_BOUNDARY_MIRROR),
               VOX_INT16);
  ExpectResult("median", "--radius 2,1,1 --boundary constant --value -1000 --output-type uint8",
               Median({2, 1, 1}, VOX_BOUNDARY_CONSTANT, -1000), VOX_UINT8);
}

TEST_P(CliFilters, MedianKeepsThePixelType) {
  for (const vox_type type :
       {VOX_UINT8, VOX_INT8, VOX_UINT16, VOX_UINT32, VOX_INT32, VOX_FLOAT32, VOX_FLOAT64}) {
    ImageHeader header = ImageHeader::Plain(type, {11, 8});
    header.channels = 3;
    Save("in.nrrd", Noise(header));
    ExpectResult("median", "--radius 1", Median({1, 1, 0}), type);
  }
}

TEST_P(CliFilters, MedianOfAScaledNiftiIsOfItsTrueValues) {
  constexpr size_t scale_offset = 112;
  Save("in.nii", Load("in.nrrd"));
  SaveBytes("in.nii", LoadBytes("in.nii").replace(scale_offset, 8, BytesOf<float>({-0.25F, 3})));
  Filter("median in.nii scaled.nii --radius 1");
  Filter("median in.nrrd stored.nrrd --radius 1");
  std::vector<double> expected = ValuesOf(Load("stored.nrrd"));
  for (double &value : expected)
    value = 3 - value / 4;
  EXPECT_EQ(ValuesOf(Load("scaled.nii")), expected);
}

TEST_P(CliFilters, MedianOfARadiographFromImageJ) {
  constexpr int64_t width = 1580, height = 1050;
  std::string stored(2 * width * height, '\0');
  std::generate(stored.begin(), stored.end(),
                [random = std::minstd_rand()]() mutable { return static_cast<char>(random() >> 8); });
  SaveBytes("in.raw", stored);
  const auto from_big_endian = [](const std::string &bytes) {
    std::vector<uint16_t> values(bytes.size() / 2);
    for (size_t index = 0; index < values.size(); ++index)
      values[index] = static_cast<uint16_t>(uint8_t(bytes[2 * index]) << 8 | uint8_t(bytes[2 * index + 1]));
    return values;
  };
  const std::vector<uint16_t> input = from_big_endian(stored);
  const vox_view view = vox_dense_view(input.data(), VOX_UINT16, width, height, 1);
  for (const double radius : {1, 4}) {
    Filter(Text("median in.raw out.raw --size 1580,1050 --input-type uint16 --byte-order big --radius ",
                radius));
    const std::vector<uint16_t> output = from_big_endian(LoadBytes("out.raw"));
    ASSERT_EQ(output.size(), input.size());
    const Reference reference = Median({radius, radius, 0});
    // A step that shares no factor with the width visits every column.
    for (int64_t index = width * height - 1; index >= 0; index -= 97) {
      const int64_t at[3] = {index % width, index / width, 0};
      ASSERT_EQ(output[static_cast<size_t>(index)], reference(view, at).value) << Join(at, ",");
    }
  }
}

TEST_P(CliFilters, Edges) {
  for (const vox_boundary boundary :
       {VOX_BOUNDARY_REFLECT, VOX_BOUNDARY_MIRROR, VOX_BOUNDARY_WRAP, VOX_BOUNDARY_CROP})
    ExpectResult("mean", Text("--radius 2 --boundary ", vox_boundary_name(boundary)),
                 Box(Mean, {2, 2, 2}, boundary));
  ExpectResult("std", "--radius 1 --boundary constant --value -1000",
               Box(Std, {1, 1, 1}, VOX_BOUNDARY_CONSTANT, -1000));
}

TEST_P(CliFilters, Gaussian) {
  ExpectResult("gaussian", "--sigma 1.2", Blur({1.2, 1.2, 1.2}, {5, 5, 5}));
  ExpectResult("gaussian", "--sigma 2,1,0 --truncate 2 --boundary constant",
               Blur({2, 1, 0}, {4, 2, 0}, VOX_BOUNDARY_CONSTANT));
  ExpectResult("gaussian", "--sigma 2 --radius 3,2,1 --form itk",
               Blur({2, 2, 2}, {3, 2, 1}, VOX_BOUNDARY_NEAREST, ref_bessel_gaussian_taps));
}

TEST_P(CliFilters, MillimetresFollowTheSpacing) {
  EXPECT_TRUE(Contains(Filter("mean in.nrrd out.nrrd --radius 1mm").err, "radius 2,2,0 voxels"));
  ExpectValues("out.nrrd", Box(Mean, {2, 2, 0}));
  ExpectResult("gaussian", "--sigma 0.5,1,2.5mm", Blur({1, 2, 0.5}, {4, 8, 2}));
  EXPECT_TRUE(Contains(Filter("median in.nrrd out.nrrd --radius 0.1mm").err, "a single voxel"));
}

TEST_P(CliFilters, OutputTypes) {
  ExpectResult("mean", "--radius 1 --output-type float64", Box(Mean, {1, 1, 1}), VOX_FLOAT64);
  ExpectResult("mean", "--radius 1 --output-type uint8 --boundary constant --value 900",
               Box(Mean, {1, 1, 1}, VOX_BOUNDARY_CONSTANT, 900), VOX_UINT8);
  Save("in.nrrd", Noise(VOX_FLOAT64, {5, 4, 3}));
  ExpectResult("std", "--radius 1", Box(Std, {1, 1, 1}), VOX_FLOAT64);
}

TEST_P(CliFilters, OneLengthServesOnlyTheAxesThatExist) {
  const std::string flags = "--boundary constant --radius ";
  Save("in.nrrd", Noise(VOX_UINT8, {9}));
  ExpectResult("mean", flags + "1", Box(Mean, {1, 0, 0}, VOX_BOUNDARY_CONSTANT));
  Save("in.nrrd", Noise(VOX_UINT8, {9, 8}));
  ExpectResult("mean", flags + "1", Box(Mean, {1, 1, 0}, VOX_BOUNDARY_CONSTANT));
  Save("in.nrrd", Noise(VOX_UINT8, {9, 8, 1}));
  ExpectResult("mean", flags + "1", Box(Mean, {1, 1, 0}, VOX_BOUNDARY_CONSTANT));
  ExpectResult("mean", flags + "1,1,1", Box(Mean, {1, 1, 1}, VOX_BOUNDARY_CONSTANT));
}

TEST_P(CliFilters, ChannelsAndTimePointsAreFilteredAlone) {
  // Two channels of 3 x 1 x 1 at two time points; each has an impulse of its own height.
  SaveBytes("in.nrrd",
            "NRRD0004\ntype: short\ndimension: 5\nsizes: 2 3 1 1 2\nkinds: vector space space space "
            "time\nencoding: ascii\n\n3 0 0 0 0 6  0 12 9 0 0 0\n");
  Filter("mean in.nrrd out.nrrd --radius 1 --output-type int16");
  EXPECT_EQ(ValuesOf(Load("out.nrrd")), (std::vector<double>{2, 0, 1, 2, 0, 4, 3, 8, 3, 4, 3, 0}));

  ImageHeader header = ImageHeader::Plain(VOX_UINT16, {6, 5, 4, 2});
  header.channels = 3;
  Save("in.nrrd", Noise(header));
  ExpectResult("gaussian", "--sigma 0.5", Blur({0.5, 0.5, 0.5}, {2, 2, 2}));
}

TEST_P(CliFilters, PrintsTheCoresWarnings) {
  EXPECT_TRUE(Contains(Filter("gaussian in.nrrd out.nrrd --sigma 20,0,0 --form itk").err,
                       vox_warning_text(VOX_WARNING_KERNEL_CAPPED)));

  // The NaN is in the first time point, and must not be forgotten by the last.
  const Image image = Noise(VOX_FLOAT32, {4, 4, 4, 2});
  reinterpret_cast<float *>(image.Data())[0] = NAN;
  Save("in.nrrd", image);
  const std::string call = "mean in.nrrd out.nrrd --radius 1 --output-type int16";
  EXPECT_TRUE(Contains(Filter(call).err, vox_warning_text(VOX_WARNING_NAN_TO_ZERO)));
  EXPECT_EQ(Voxfilt(call + " --quiet --backend", {GetParam()}).err, "");
}

} // namespace
} // namespace voxfilt
