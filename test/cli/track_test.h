// Images with known motion, and the reading of track's table.
#ifndef VOXFILT_TEST_CLI_TRACK_TEST_H
#define VOXFILT_TEST_CLI_TRACK_TEST_H

#include "program_test.h"

#include <array>
#include <cmath>
#include <random>

namespace voxfilt {

using Triple = std::array<double, 3>;

// A sum of waves, whose point p has moved to p (1 + stretch) + shift. Values lie within 0 to 255.
inline Image WavePattern(const ImageHeader &header, Triple shift = {}, Triple stretch = {}) {
  std::minstd_rand random(7);
  std::array<std::array<double, 4>, 24> waves{};
  for (auto &wave : waves)
    for (size_t part = 0; part < 4; ++part)
      wave[part] = (static_cast<double>(random() % 2001) / 1000 - 1) * (part < 3 ? 0.8 : 3);
  Image image(header);
  VisitType(header.type, [&](auto zero) {
    auto *value = reinterpret_cast<decltype(zero) *>(image.Data());
    const auto source = [&](size_t axis, int64_t index) {
      return (static_cast<double>(index) - shift[axis]) / (1 + stretch[axis]);
    };
    for (int64_t z = 0; z < header.Size(2); ++z)
      for (int64_t y = 0; y < header.Size(1); ++y)
        for (int64_t x = 0; x < header.Size(0); ++x) {
          double sum = 0;
          for (const auto &wave : waves)
            sum +=
                std::sin(wave[0] * source(0, x) + wave[1] * source(1, y) + wave[2] * source(2, z) + wave[3]);
          value = std::fill_n(value, header.channels, static_cast<decltype(zero)>(128 + 5 * sum));
        }
  });
  return image;
}

class CsvTable {
public:
  // Expects whole rows.
  explicit CsvTable(const std::string &text) {
    EXPECT_TRUE(!text.empty() && text.back() == '\n');
    std::istringstream lines(text);
    std::getline(lines, header);
    const Words names = Cut(header);
    for (std::string line; std::getline(lines, line); ++rows) {
      const Words cells = Cut(line);
      EXPECT_EQ(cells.size(), names.size()) << line;
      for (size_t column = 0; column < names.size(); ++column)
        columns_[names[column]].push_back(cells.at(column));
    }
  }

  const Words &Column(const std::string &name) const { return columns_.at(name); }
  double Number(size_t row, const std::string &name) const { return std::stod(Column(name).at(row)); }
  void ExpectAll(const std::string &name, double value, double tolerance) const {
    for (size_t row = 0; row < Column(name).size(); ++row)
      ASSERT_NEAR(Number(row, name), value, tolerance) << name << " in row " << row;
  }

  std::string header;
  size_t rows = 0;

private:
  static Words Cut(const std::string &line) {
    Words cells;
    std::istringstream stream(line);
    for (std::string cell; std::getline(stream, cell, ',');)
      cells.push_back(cell);
    return cells;
  }

  std::map<std::string, Words> columns_;
};

class CliTrack : public ProgramTest {
protected:
  void SetUp() override {
    ProgramTest::SetUp();
    Save("ref.nrrd", WavePattern(picture_));
    Save("f1.nrrd", WavePattern(picture_, {1.3, -2.4}));
    SaveBytes("points.csv", "40,40\n55.5,44.25\n");
  }

  // `call` lacks the command and --out.
  CsvTable Track(const std::string &call) const {
    const Outcome outcome = Voxfilt("track --out - " + call);
    EXPECT_EQ(outcome.status, 0) << call << '\n' << outcome.err;
    return CsvTable(outcome.out);
  }
  std::string Messages(const std::string &call) const {
    const Outcome outcome = Voxfilt("track --out - " + call);
    EXPECT_EQ(outcome.status, 0) << call << '\n' << outcome.err;
    return outcome.err;
  }

  const ImageHeader picture_ = ImageHeader::Plain(VOX_FLOAT32, {112, 96});
  const std::string pair_ = "ref.nrrd f1.nrrd ";
};

} // namespace voxfilt

#endif
