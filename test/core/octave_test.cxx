// The Gaussian and separable convolution against Octave's convn, which follows MATLAB's.
#include <unistd.h>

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

  // The script sets the taps x, y and z.
  void ExpectAgreement(const Filter &filter, const std::string &script, double tolerance) {
    const Image input = Image(VOX_FLOAT32, {41, 30, 9}).FillWithNoise(1);
    std::ofstream numbers(folder / "in.txt");
    numbers.precision(17);
    input.ForEach([&](Index at) { numbers << input.At(at) << '\n'; });
    numbers.close();
    std::ofstream(folder / "compare.m") << script << "\nk = x(:) .* y(:)' .* reshape(z, 1, 1, []);\n"
                                        << "out = convn(reshape(load('in.txt'), 41, 30, 9), k, 'same')(:);\n"
                                        << "save('-ascii', '-double', 'out.txt', 'out');\n";
    ASSERT_EQ(Shell("cd '" + folder.string() + "' && octave-cli -qfH compare.m"), 0);

    const Image ours = runner.Run(filter, input).outputs[0];
    std::ifstream theirs(folder / "out.txt");
    ours.ForEach([&](Index at) {
      double expected = 0;
      ASSERT_TRUE(theirs >> expected);
      ASSERT_NEAR(ours.At(at), expected, tolerance) << Describe(at);
    });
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

RUN_ON(Octave, kCpu, kCudaHost);

} // namespace
