// Reads the bytes as a file that holds a text matrix.
#include "io/text/text_matrix.h"
#include "parsing.h"

#include <cmath>

namespace voxfilt::fuzz {

void FuzzTextKernels(const std::string &bytes) {
  MayRefuse<std::runtime_error>([&] {
    const TextMatrix matrix = ParseMatrix(ReadAsFile(bytes));
    Require(matrix.size.size() == 2 || matrix.size.size() == 3, "a matrix has two or three axes");
    size_t count = 1;
    for (const int64_t size : matrix.size)
      count *= static_cast<size_t>(size);
    Require(count > 0 && count == matrix.values.size(), "the values fill the matrix");
    for (const double value : matrix.values)
      Require(std::isfinite(value), "a value is finite");
  });
}

} // namespace voxfilt::fuzz
