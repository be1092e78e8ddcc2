// The Gaussian, convolution, NCC and cpcorr against Octave's conv2, convn and normxcorr2, which follow
// MATLAB's.
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "tracker.h"

namespace {

class Octave : public OnTarget {
protected:
  void SetUp() override {
    OnTarget::SetUp();
    if (!IsSkipped() && Shell("command -v octave-cli >/dev/null") != 0)
      GTEST_SKIP() << "octave-cli is not on the PATH";
    std::filesystem::create_directory(folder);
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  static int Shell(const std::string &command) { return std::system(command.c_str()); }
  static bool HasImagePackage() { return Shell("octave-cli -qfH --eval 'pkg load image' 2>/dev/null") == 0; }

  // Runs a script with the variables `image` and `kernel`, and opens the values of its `out`. Octave's first
  // index is x.
  std::ifstream Evaluate(const std::string &script, const Image &input, const Image &kernel) const {
    std::ofstream file(folder / "compare.m");
    file.precision(17);
    for (const auto &[name, image] : {std::pair{"image", &input}, {"kernel", &kernel}}) {
      file << name << " = reshape([";
      image->ForEach([&, values = image](Index at) { file << values->At(at) << ' '; });
      file << "], " << Describe(image->Size()) << ");\n";
    }
    file << script << "\nout = out(:);\nsave('-ascii', '-double', 'out.txt', 'out');\n";
    file.close();
    EXPECT_EQ(Shell("cd '" + folder.string() + "' && octave-cli -qfH compare.m"), 0);
    return std::ifstream(folder / "out.txt");
  }

  // The filters' outputs follow one another in `theirs`.
  void ExpectAgreement(const std::vector<Filter> &filters, const Image &input, std::istream &&theirs,
                       double tolerance) const {
    double expected = 0;
    for (const Filter &filter : filters) {
      const Image ours = runner.Run(filter, input).outputs[0];
      int64_t different = 0;
      ours.ForEach([&](Index at) {
        different += !(theirs >> expected && std::abs(ours.At(at) - expected) <= tolerance);
      });
      EXPECT_EQ(different, 0) << filter.name;
    }
    EXPECT_FALSE(theirs >> expected) << "Octave gave more values";
  }

  // The script sets the taps x, y and z.
  void ExpectAgreement(const Filter &filter, const std::string &script, double tolerance) const {
    const Image input = Image(VOX_FLOAT32, {41, 30, 9}).FillWithNoise(1);
    const std::string convolve = "out = convn(image, x(:) .* y(:)' .* reshape(z, 1, 1, []), 'same');";
    ExpectAgreement({filter}, input, Evaluate(script + convolve, input, OuterProduct({})), tolerance);
  }

  void ExpectConvolutionsOf(const std::string &function, Index size, Index width) const {
    const Image input = Image(VOX_FLOAT32, size).FillWithNoise(1), kernel = RandomKernel(width, 2);
    std::vector<Filter> filters;
    std::string script = "out = [];";
    for (const vox_shape shape : kOutputShapes)
      for (const vox_method method : {VOX_METHOD_DIRECT, VOX_METHOD_FFT}) {
        filters.push_back(Convolution(kernel, method, shape));
        script += "out = [out; " + function + "(image, kernel, '" + vox_shape_name(shape) + "')(:)];";
      }
    ExpectAgreement(filters, input, Evaluate(script, input, kernel),
                    filters[0].expected_of(input.View())({})[0].tolerance);
  }

  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("voxfilt-octave-" + std::to_string(getpid()));
};

TEST_P(Octave, Gaussian) {
  ExpectAgreement(Gaussian({1.5, 1, 2}, {VOX_BOUNDARY_CONSTANT}),
                  "bell = @(s) exp(-(-4*s:4*s) .^ 2 / (2 * s^2)); g = @(s) bell(s) / sum(bell(s));"
                  "x = g(1.5); y = g(1); z = g(2);",
                  2e-6 * 900);
}

TEST_P(Octave, UnevenTapsOfEvenLength) {
  ExpectAgreement(Separable({{{1, 2, 3, 4}, {1, 0, -1}, {2, 1}}}, {VOX_BOUNDARY_CONSTANT}),
                  "x = [1 2 3 4]; y = [1 0 -1]; z = [2 1];", 2e-6 * 900 * 60);
}

TEST_P(Octave, Conv2) { ExpectConvolutionsOf("conv2", {31, 22, 1}, {6, 5, 1}); }

TEST_P(Octave, Convn) { ExpectConvolutionsOf("convn", {13, 10, 7}, {3, 4, 2}); }

TEST_P(Octave, Normxcorr2) {
  if (!HasImagePackage())
    GTEST_SKIP() << "Octave's image package is not installed";
  const Image input = Image(VOX_FLOAT32, {31, 22, 1}).FillWithNoise(1, 100, 900);
  const Image pattern = input.Cut({7, 9, 0}, {6, 5, 1});
  // Octave takes the image's mean off before it pads with zeros, and MATLAB does not. So it gets an image
  // that is padded already.
  const std::string script = "pkg load image; c = normxcorr2(kernel, padarray(image, [5 4]));"
                             "c = c(6:end - 5, 5:end - 4); out = [c(:); c(:)];";
  ExpectAgreement(
      {Ncc(pattern, VOX_METHOD_DIRECT, VOX_SHAPE_FULL), Ncc(pattern, VOX_METHOD_FFT, VOX_SHAPE_FULL)}, input,
      Evaluate(script, input, pattern), 1e-5);
}

// MATLAB's rules, counting from 1. A result is the status, the score, the moved point, and whether the peak's
// window hangs over the search area's edge.
constexpr const char *kCpcorrInOctave = R"(
pkg load image;
function part = cut(from, middle, half)
  part = [];
  if all(middle - half >= 1 & middle + half <= size(from))
    part = from(middle(1) + (-half:half), middle(2) + (-half:half));
  end
end
function result = correlate(moving_point, fixed_point, moving, fixed, half, step)
  pattern = cut(moving, round(moving_point), half);
  area = cut(fixed, round(fixed_point), 2 * half);
  result = zeros(5, 1);
  if isempty(pattern) || isempty(area), result(1) = 1; return; end
  if ~all(isfinite([pattern(:); area(:)])), result(1) = 6; return; end
  if all(pattern(:) == pattern(1)), result(1) = 2; return; end
  rim = 2 * half;
  map = normxcorr2(pattern, padarray(area, [rim rim]))(rim + 1:end - rim, rim + 1:end - rim);
  [score, best] = max(abs(map(:)));
  [i, j] = ind2sub(size(map), best);
  peak = [i j];
  around = cut(map, peak, 1);
  if ~isempty(around)
    terms = @(x, y) [ones(size(x)), x, y, x .* y, x .^ 2, y .^ 2];
    [x, y] = ndgrid(-1:1);
    a = terms(x(:), y(:)) \ around(:);
    fraction = -([2 * a(5), a(4); a(4), 2 * a(6)] \ a(2:3))';
    if all(abs(fraction) <= 1)
      fraction = round(fraction / step) * step;
      score = abs(terms(fraction(1), fraction(2)) * a);
      peak += fraction;
    end
  end
  offset = peak - (3 * half + 1);
  result([2 5]) = [score, any(abs(offset) > half + 1)];
  if score < 0.5, result(1) = 3; return; end
  if any(abs(offset) > half - 1), result(1) = 4; return; end
  result(3:4) = round(moving_point) - offset + fixed_point - round(fixed_point);
end
out = [];
)";

TEST_P(Octave, Cpcorr) {
  if (!HasImagePackage())
    GTEST_SKIP() << "Octave's image package is not installed";
  const Index size = {150, 90, 1};
  const Deformation deformation = {{1.3, -0.6, 0}, Turn(1), {50, 45, 0}};
  ImagePair images = {Rescaled(Speckle(size), VOX_FLOAT32, 20, 30),
                      Rescaled(Speckle(size, deformation), VOX_FLOAT32, 50, 20)};
  images.frame.Paste({100, 20, 0}, Image(VOX_FLOAT32, {31, 31, 1}).Fill(9));
  images.frame.Paste({100, 55, 0}, Image(VOX_FLOAT32, {31, 31, 1}).FillWithNoise(1));
  images.frame.Set({140, 10, 0}, NAN);

  std::vector<std::pair<vox_track_params, Points>> jobs;
  std::ostringstream script;
  script << kCpcorrInOctave;
  for (const auto &[half, step] : {std::pair{5, 0.1}, {5, 0.001}, {15, 0.1}, {15, 0.001}}) {
    const double reach = half;
    vox_track_params params = TrackParams(VOX_TRACK_CPCORR, {half, half, 0}, {});
    params.round_step = step;
    const Points points = {PointAt({2 * reach, 2 * reach, 0}),       PointAt({2 * reach - 1, 45, 0}),
                           PointAt({60.3, 50.8, 0}, {1.4, -2.2, 0}), PointAt({44.5, 38.5, 0}, {-2, 1, 0}),
                           PointAt({50, 45, 0}, {reach, 0, 0}),      PointAt({50, 45, 0}, {reach + 1, 0, 0}),
                           PointAt({50, 45, 0}, {0, -reach - 3, 0}), PointAt({115, 35, 0}),
                           PointAt({115, 55, 0}, {0, 15, 0}),        PointAt({110, 35, 0}, {23, -19, 0}),
                           PointAt({110, 35, 0}, {30, -25, 0})};
    for (const vox_point &point : points)
      script << "fixed = [" << point.position[0] << ' ' << point.position[1] << "] + 1;"
             << "out = [out; correlate(fixed + [" << point.guess[0] << ' ' << point.guess[1]
             << "], fixed, kernel, image, " << half << ", " << step << ")];\n";
    jobs.emplace_back(params, points);
  }

  std::ifstream theirs = Evaluate(script.str(), images.reference, images.frame);
  std::set<vox_point_status> statuses;
  double overhanging_peaks = 0;
  for (const auto &[params, points] : jobs) {
    const Motions ours = Tracker(runner, images.reference, points, params).Track(images.frame);
    EXPECT_TRUE(EqualsReference(images, points, params, ours));
    for (size_t i = 0; i < points.size(); ++i) {
      SCOPED_TRACE(testing::Message() << "point " << i << " with half-size " << params.radius.along[0]);
      double status = 0, score = 0, overhangs = 0;
      Vector moved = {};
      ASSERT_TRUE(theirs >> status >> score >> moved[0] >> moved[1] >> overhangs);
      EXPECT_EQ(ours[i].status, static_cast<int>(status));
      EXPECT_NEAR(std::isnan(ours[i].score) ? 0 : ours[i].score, score, 1e-5);
      for (int axis = 0; status == 0 && axis < 2; ++axis)
        EXPECT_NEAR(points[i].position[axis] + ours[i].displacement[axis] + 1, moved[axis], 1.000001e-3);
      statuses.insert(ours[i].status);
      overhanging_peaks += overhangs;
    }
  }
  EXPECT_EQ(statuses.size(), 6U) << "cpcorr has every status but not-converged";
  EXPECT_GE(overhanging_peaks, 4);
}

RUN_ON(Octave, kCpu, kCudaHost);

} // namespace
