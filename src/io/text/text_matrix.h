// A matrix as people type it, a spreadsheet saves it, or MATLAB and NumPy print it.
#ifndef VOXFILT_IO_TEXT_MATRIX_H
#define VOXFILT_IO_TEXT_MATRIX_H

#include <cstdint>
#include <string>
#include <vector>

namespace voxfilt {

struct TextMatrix {
  // Columns and rows, then slices if there are several.
  std::vector<int64_t> size;
  std::vector<double> values;
  std::vector<std::string> warnings;
};

// Throws, naming the line and the cause, unless the text is one whole matrix of finite numbers. One that
// marks a region is expected to hold 0s and 1s.
TextMatrix ParseMatrix(const std::string &utf8, bool marks_region = false);

} // namespace voxfilt

#endif
