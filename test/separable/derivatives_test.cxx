// The Gaussian's derivatives, the gradient's magnitude and the Laplacian, sampled and recursive.
#include <cmath>
#include <random>

#include "batch.h"
#include "bell.h"
#include "watcher.h"

namespace {

constexpr std::array kGaussianKinds = {REF_GAUSSIAN, REF_GRADIENT, REF_LAPLACE};
constexpr std::array kGaussianForms = {VOX_GAUSSIAN_SAMPLED, VOX_GAUSSIAN_RECURSIVE};

// Seeded choices of a filter, its images and how it is run.
void ExpectDrawnBellIsRight(const Runner &runner, vox_gaussian_form form, unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](size_t limit) { return static_cast<int64_t>(random() % limit); };
  const auto one_in = [&](size_t cases) { return below(cases) == 0; };
  const bool is_flat = one_in(3), is_recursive = form == VOX_GAUSSIAN_RECURSIVE;
  const Index size = {one_in(6) ? 1 + below(6) : 7 + below(one_in(4) ? 140 : 40),
                      1 + below(is_flat     ? 90
                                : one_in(4) ? 40
                                            : 14),
                      is_flat ? 1 : 1 + below(one_in(4) ? 24 : 7)};
  const ref_gaussian_kind kind = kGaussianKinds.at(seed % 3);
  const bool in_mm = one_in(2);
  const AxisNumbers spacing = in_mm ? AxisNumbers{0.7, 1.3, 2.5} : AxisNumbers{1, 1, 1};
  const double widest = one_in(2) ? 1.1 : is_recursive ? 9 : one_in(2) ? 2.1 : 3;
  auto params = BellParams(form, {}, {}, kEdges.at(static_cast<size_t>(below(5))));
  params.sigma.units = in_mm ? VOX_UNITS_MM : VOX_UNITS_VOXELS;
  params.scale_normalize = one_in(3);
  for (int64_t axis = 0, needed = below(3); axis < 3; ++axis) {
    if (axis != needed && one_in(axis == 2 && is_flat ? 1 : 6))
      continue;
    params.sigma.along[axis] =
        spacing[axis] * (0.08 + (widest - 0.08) * static_cast<double>(below(1000)) / 999);
    params.order[axis] =
        kind == REF_GAUSSIAN && (axis == needed || one_in(3)) ? static_cast<int32_t>(below(3)) : 0;
  }
  BatchCall call = {one_in(3) ? kItemsFastest : kItemsSlowest, one_in(3) ? kItemsFastest : kItemsSlowest};
  for (int axis = 0; axis < 3; ++axis)
    call.pieces[axis] = one_in(4) ? std::min<int64_t>(size[axis], 3) : 1;
  call.output_type = one_in(4) ? TypeOfTurn(random()) : VOX_TYPE_DEFAULT;
  Images images = NoiseImages(one_in(4) ? 3 : 1, TypeOfTurn(seed / 3), size);
  if (!is_recursive && ref_holds_fractions(images[0].Type()) && one_in(2))
    images[0].Set({below(size[0]), below(size[1]), below(size[2])}, one_in(2) ? NAN : INFINITY);

  const Filter filter = Bell(kind, params, spacing);
  const std::vector<Result> results = RunBatch(runner, filter, {images}, call);
  for (size_t item = 0; item < images.size(); ++item)
    EXPECT_TRUE(MeetsBoundsWithin(40000, filter, images[item], results[item])) << ", in case " << seed;
}

class Derivatives : public OnTarget {};

TEST_P(Derivatives, DrawnSampledCases) {
  for (unsigned seed = 0; seed < 90; ++seed)
    ExpectDrawnBellIsRight(runner, VOX_GAUSSIAN_SAMPLED, seed);
}

TEST_P(Derivatives, DrawnRecursiveCases) {
  for (unsigned seed = 0; seed < 90; ++seed)
    ExpectDrawnBellIsRight(runner, VOX_GAUSSIAN_RECURSIVE, seed);
}

TEST_P(Derivatives, EveryFusedKernelOverSeveralTiles) {
  const Image volume = Image(VOX_FLOAT32, {70, 37, 19}).FillWithNoise(1),
              picture = Image(VOX_INT16, {40, 300, 1}).FillWithNoise(2);
  for (const ref_gaussian_kind kind : {REF_GRADIENT, REF_LAPLACE})
    for (const double sigma : {1.0, 2.0})
      for (const Image *image : {&volume, &picture}) {
        const Filter filter = Bell(kind, BellParams(VOX_GAUSSIAN_SAMPLED, {sigma, sigma, sigma}));
        const Result result = runner.Run(filter, *image);
        EXPECT_STREQ(result.report.method, "fused");
        EXPECT_TRUE(MeetsBounds(filter, *image, result));
        EXPECT_TRUE(SameBits(result, runner.Run(filter, *image, VOX_TYPE_DEFAULT, Layout::Dense, {2, 2, 1})));
      }
}

// This needs no reference: the derivatives of 1000 + 3 x - 4 y + x x / 4 + y y are known.
TEST_P(Derivatives, AreExactForAParabolaAtAnySigma) {
  const AxisNumbers spacing = {0.5, 2, 1};
  const Index centre = {60, 20, 0};
  const Image image = Image(VOX_FLOAT64, {121, 41, 1}).Fill([&](Index at) {
    const double x = static_cast<double>(at[0] - centre[0]) * spacing[0],
                 y = static_cast<double>(at[1] - centre[1]) * spacing[1];
    return 1000 + 3 * x - 4 * y + x * x / 4 + y * y;
  });
  for (const vox_gaussian_form form : kGaussianForms)
    for (const double sigma : {1e-9, 0.1, 0.25, 0.5, 1.0, 1.6}) {
      const auto at_centre = [&](ref_gaussian_kind kind, Index order, bool scale_normalize = false) {
        auto params = BellParams(form, {sigma, sigma, 0}, order);
        params.sigma.units = VOX_UNITS_MM;
        params.scale_normalize = scale_normalize;
        return runner.Run(Bell(kind, params, spacing), image).outputs[0].At(centre);
      };
      SCOPED_TRACE(testing::Message() << "form " << form << ", sigma " << sigma);
      EXPECT_NEAR(at_centre(REF_GAUSSIAN, {1, 0, 0}), 3, 1e-7);
      EXPECT_NEAR(at_centre(REF_GAUSSIAN, {0, 2, 0}), 2, 1e-7);
      EXPECT_NEAR(at_centre(REF_GRADIENT, {}), 5, 1e-7);
      EXPECT_NEAR(at_centre(REF_LAPLACE, {}, true) / (sigma * sigma), 2.5, 1e-7);
    }
}

TEST_P(Derivatives, ATinySigmaGivesTheCentralDifferences) {
  const Image image = Image(VOX_INT16, {33, 5, 4}).FillWithNoise(3);
  const auto along_y = [&](int64_t order) {
    return runner.Run(Bell(REF_GAUSSIAN, BellParams(VOX_GAUSSIAN_SAMPLED, {0.1, 0.1, 0.1}, {0, order, 0})),
                      image);
  };
  EXPECT_TRUE(SameBits(along_y(1), runner.Run(Separable({{{}, {0.5, 0, -0.5}, {}}}), image)));
  EXPECT_TRUE(SameBits(along_y(2), runner.Run(Separable({{{}, {1, -2, 1}, {}}}), image)));
}

TEST_P(Derivatives, ANanSpoilsJustTheBoxAroundItEvenWhereATapIsZero) {
  for (const int64_t depth : {1, 5}) {
    Image image = Image(VOX_FLOAT32, {15, 13, depth}).FillWithNoise(19);
    image.Set({7, 6, depth / 2}, NAN);
    for (const ref_gaussian_kind kind : kGaussianKinds)
      for (const double sigma : {0.1, 0.6})
        EXPECT_TRUE(IsRightEverywhere(
            Bell(kind, BellParams(VOX_GAUSSIAN_SAMPLED, {sigma, sigma, sigma}, {kind == REF_GAUSSIAN, 0, 0})),
            image));
  }
}

TEST_P(Derivatives, AGivenRadiusOrTruncation) {
  const Image image = Image(VOX_FLOAT32, {30, 12, 6}).FillWithNoise(4);
  auto params = BellParams(VOX_GAUSSIAN_SAMPLED, {2.5, 0.4, 1});
  params.truncate = 2.5;
  EXPECT_TRUE(IsRight(Bell(REF_LAPLACE, params), image));
  params.use_radius = 1;
  params.radius = {{2, 4, 0}, VOX_UNITS_VOXELS};
  EXPECT_TRUE(IsRight(Bell(REF_GRADIENT, params), image));
}

TEST_P(Derivatives, BrightOffsetsFlatRegionsAndExtremeValues) {
  const Index size = {36, 14, 9};
  Images images = {
      Image(VOX_FLOAT32, size).FillWithNoise(5, 30000, 30010),
      Image(VOX_INT32, size).FillWithNoise(6, 2e9, 2e9 + 50),
      Image(VOX_FLOAT32, size).FillWithNoise(7, -3e38, 3e38),
      Image(VOX_FLOAT32, size).FillWithNoise(8, 0, 1e-24),
      Image(VOX_FLOAT64, size).FillWithNoise(9, 0, 1e200),
      Image(VOX_INT16, size).Fill(-1000).Paste({20, 5, 3}, Image(VOX_INT16, {9, 6, 4}).FillWithNoise(10))};
  for (const vox_gaussian_form form : kGaussianForms)
    for (const ref_gaussian_kind kind : kGaussianKinds)
      for (const Image &image : images) {
        const Filter filter = Bell(kind, BellParams(form, {2, 1.5, 1}, {kind == REF_GAUSSIAN, 0, 0}));
        EXPECT_TRUE(MeetsBoundsWithin(40000, filter, image, runner.Run(filter, image)));
      }
}

TEST_P(Derivatives, TheRecursiveFormKeepsAConstantToTheBit) {
  const Image image = Image(VOX_FLOAT32, {40, 9, 2}).Fill(1234.567);
  for (const ref_gaussian_kind kind : kGaussianKinds) {
    const Result result = runner.Run(Bell(kind, BellParams(VOX_GAUSSIAN_RECURSIVE, {0.5, 7, 3})), image);
    image.ForEach(
        [&](Index at) { ASSERT_EQ(result.outputs[0].At(at), kind == REF_GAUSSIAN ? image.At(at) : 0); });
  }
}

// The bound is a share of the range, and so would allow nonsense everywhere.
TEST_P(Derivatives, TheRecursiveFormIsRightFarFromANoDataValue) {
  const Image clean = Image(VOX_FLOAT32, {400, 2, 1}).FillWithNoise(16, 0, 1);
  Image spoiled = clean;
  spoiled.Set({0, 0, 0}, -3e38);
  const Filter filter = Bell(REF_LAPLACE, BellParams(VOX_GAUSSIAN_RECURSIVE, {1, 1, 0}));
  const Image expected = runner.Run(filter, clean).outputs[0],
              actual = runner.Run(filter, spoiled).outputs[0];
  for (int64_t x = 100; x < 400; ++x)
    ASSERT_NEAR(actual.At({x, 0, 0}), expected.At({x, 0, 0}), 1e-6) << x;
}

TEST_P(Derivatives, TheRecursiveFormAtLargeSigmasAndOnLongLines) {
  const Image image = Image(VOX_FLOAT32, {700, 3, 1}).FillWithNoise(11, 1000, 1100);
  for (const double sigma : {3.0, 40.0, 250.0, 600.0})
    for (const Edge edge : {kEdges[0], kEdges[4]})
      for (const int64_t order : {0, 2})
        EXPECT_TRUE(IsRight(
            Bell(REF_GAUSSIAN, BellParams(VOX_GAUSSIAN_RECURSIVE, {sigma, 1, 0}, {order, 0, 0}, edge)),
            image));
}

TEST_P(Derivatives, AnyLayout) {
  for (const Layout layout : {Layout::PaddedRows, Layout::Interleaved, Layout::Reversed, Layout::Transposed})
    for (const vox_gaussian_form form : kGaussianForms)
      EXPECT_TRUE(IsRight(Bell(REF_GRADIENT, BellParams(form, {1, 0.6, 0.8})),
                          Image(VOX_FLOAT32, {37, 18, 5}, layout).FillWithNoise(12), VOX_TYPE_DEFAULT,
                          layout));
}

TEST_P(Derivatives, InAChainAndUnderASmallBudget) {
  const Image image = Image(VOX_INT16, {48, 20, 60}).FillWithNoise(13);
  const Filter median = Median({1, 1, 0});
  const Image between = runner.Run(median, image).outputs[0];
  const Runner tight(GetParam(), 2, 400 << 10);
  for (const vox_gaussian_form form : kGaussianForms) {
    const Filter laplace = Bell(REF_LAPLACE, BellParams(form, {1, 2.3, 0.5}));
    EXPECT_TRUE(MeetsBounds(laplace, between, tight.Run(Chain({median, laplace}), image)));
  }
}

RUN_ON_EVERY_TARGET(Derivatives);

// Its tiles are cut only when they would take tens of megabytes.
TEST(RecursiveGaussian, TilesOfALargeImageJoin) {
  const Index size = {128, 128, 300};
  std::vector<int16_t> input(static_cast<size_t>(size[0] * size[1] * size[2]));
  std::generate(input.begin(), input.end(),
                [random = std::minstd_rand(1)]() mutable { return random() % 1000; });
  std::vector<float> whole(input.size()), column(static_cast<size_t>(size[2]));
  const vox_view image = vox_dense_view(input.data(), VOX_INT16, size[0], size[1], size[2]);
  vox_view output = vox_dense_view(whole.data(), VOX_FLOAT32, size[0], size[1], size[2]);
  const vox_view *const outputs = &output;
  const Runner runner(kCpu, 1);
  const Plan plan =
      Bell(REF_GRADIENT, BellParams(VOX_GAUSSIAN_RECURSIVE, {1, 1, 1})).MakePlan(runner.Context(), image);
  auto report = VOX_INIT(vox_report);
  ASSERT_EQ(vox_run(plan.get(), &image, &outputs, 1, nullptr, &report), VOX_OK);
  EXPECT_LT(report.host_memory, whole.size() * sizeof(float));
  output.data = column.data();
  output.box = {{64, 70, 0}, {1, 1, size[2]}};
  output.stride[2] = 1;
  ASSERT_EQ(vox_run(plan.get(), &image, &outputs, 1, nullptr, nullptr), VOX_OK);
  for (size_t z = 0; z < column.size(); ++z)
    ASSERT_NEAR(whole[64 + 128 * (70 + 128 * z)], column[z], 1e-3) << z;
}

TEST(RecursiveGaussian, ReportsProgressAndStopsWhenAsked) {
  const Image image = Image(VOX_INT16, {90, 80, 30}).FillWithNoise(17), result(VOX_FLOAT32, image.Size());
  const vox_view input = image.View(), output = result.View(), *const outputs = &output;
  const Runner runner(kCpu);
  for (const vox_gaussian_form form : kGaussianForms) {
    const Plan plan = Bell(REF_LAPLACE, BellParams(form, {1, 1, 1})).MakePlan(runner.Context(), input);
    ExpectProgressAndCancelling([&](const vox_run_options *options) {
      return vox_run(plan.get(), &input, &outputs, 1, options, nullptr);
    });
  }
}

// Each pass is then shared out by sheets or by whole planes.
TEST(RecursiveGaussian, ThreadsChangeNoBit) {
  for (const Index size : {Index{70, 60, 40}, Index{500, 300, 1}}) {
    const Image image = Image(VOX_UINT8, size).FillWithNoise(18);
    const Filter filter = Bell(REF_GRADIENT, BellParams(VOX_GAUSSIAN_RECURSIVE, {2, 3, 1}));
    const Result shared = Runner(kCpu, 3).Run(filter, image);
    EXPECT_EQ(shared.report.threads, 3);
    EXPECT_TRUE(SameBits(shared, Runner(kCpu, 1).Run(filter, image)));
  }
}

TEST(GaussianParameters, FwhmStandsForSigma) {
  const Image image = Image(VOX_FLOAT32, {40, 30, 1}).FillWithNoise(14);
  const Filter by_sigma =
      Bell(REF_LAPLACE, BellParams(VOX_GAUSSIAN_SAMPLED, {6 / std::sqrt(8 * std::log(2)), 0, 0}));
  auto params = BellParams(VOX_GAUSSIAN_SAMPLED, {});
  params.fwhm.along[0] = 6;
  EXPECT_TRUE(MeetsBounds(by_sigma, image, Runner(kCpu).Run(Bell(REF_LAPLACE, params), image)));
}

TEST(GaussianParameters, OneCallPlansAndRuns) {
  const Image image = Image(VOX_UINT8, {20, 10, 1}).FillWithNoise(15);
  const auto params = BellParams(VOX_GAUSSIAN_SAMPLED, {1, 1, 0});
  Result result = {{Image(VOX_FLOAT32, image.Size())}, VOX_INIT(vox_report)};
  const vox_view input = image.View(), output = result.outputs[0].View();
  ASSERT_EQ(vox_gradient_magnitude(&input, &output, &params, &result.report), VOX_OK);
  EXPECT_TRUE(MeetsBounds(Bell(REF_GRADIENT, params), image, result));
  ASSERT_EQ(vox_laplace(&input, &output, &params, &result.report), VOX_OK);
  EXPECT_TRUE(MeetsBounds(Bell(REF_LAPLACE, params), image, result));
}

TEST(GaussianParameters, WrongOnesAreNamed) {
  const vox_view image = vox_dense_view(nullptr, VOX_FLOAT32, 9, 8, 1);
  const auto refused = [&](ref_gaussian_kind kind, const char *cause, void (*change)(vox_gaussian_params &)) {
    auto params = BellParams(VOX_GAUSSIAN_SAMPLED, {1, 1, 0});
    change(params);
    vox_plan *plan = nullptr;
    EXPECT_TRUE(Refused(Bell(kind, params).make_plan(nullptr, &image, VOX_TYPE_DEFAULT, &plan), cause));
  };
  using Params = vox_gaussian_params;
  refused(REF_GAUSSIAN, "order along y is 3", [](Params &p) { p.order[1] = 3; });
  refused(REF_GAUSSIAN, "order along x is -1", [](Params &p) { p.order[0] = -1; });
  refused(REF_GAUSSIAN, "either sigma or fwhm", [](Params &p) { p.fwhm.along[2] = 3; });
  refused(REF_GAUSSIAN, "fwhm along x is negative", [](Params &p) { p.sigma = {}, p.fwhm.along[0] = -1; });
  refused(REF_GAUSSIAN, "sigma of 0 leaves that axis alone", [](Params &p) { p.sigma = {}, p.order[0] = 1; });
  refused(REF_GAUSSIAN, "one voxel long on that axis", [](Params &p) { p.order[2] = 1; });
  refused(REF_GAUSSIAN, "cannot take a mask",
          [](Params &p) { p.order[0] = 1, p.counting.mask_type = VOX_UINT8; });
  refused(REF_GAUSSIAN, "recursive form cannot leave out NaNs",
          [](Params &p) { p.form = VOX_GAUSSIAN_RECURSIVE, p.counting.nan = VOX_NAN_OMIT; });
  refused(REF_GAUSSIAN, "no kernel to give a radius",
          [](Params &p) { p.form = VOX_GAUSSIAN_RECURSIVE, p.use_radius = 1; });
  refused(REF_GAUSSIAN, "limit is 100000",
          [](Params &p) { p.form = VOX_GAUSSIAN_RECURSIVE, p.sigma.along[0] = 1e6; });
  refused(REF_GRADIENT, "take no order", [](Params &p) { p.order[0] = 1; });
  refused(REF_GRADIENT, "itk has no derivatives", [](Params &p) { p.form = VOX_GAUSSIAN_ITK; });
  refused(REF_LAPLACE, "nothing to differentiate", [](Params &p) { p.sigma = {}; });
  refused(REF_LAPLACE, "boundary crop", [](Params &p) { p.boundary = VOX_BOUNDARY_CROP; });
  refused(REF_LAPLACE, "scales the derivative",
          [](Params &p) { p.scale_normalize = 1, p.sigma.along[0] = 1e-200; });
}

} // namespace
