// The Gaussian, convolution and NCC against Octave's conv2, convn and normxcorr2, which follow MATLAB's.
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "harness.h"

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
  if (Shell("octave-cli -qfH --eval 'pkg load image' 2>/dev/null") != 0)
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

RUN_ON(Octave, kCpu, kCudaHost);

} // namespace
