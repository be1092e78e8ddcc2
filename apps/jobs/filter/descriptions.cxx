#include "descriptions.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace voxfilt {
namespace {

double KernelSum(const Arguments &arguments, const Operands &operands) {
  if (!arguments.Has("taps")) {
    const vox_view &kernel = *operands.View("kernel", 0);
    double sum = 0;
    VisitType(kernel.type, [&](auto zero) {
      for (int64_t index = 0; index < kernel.extent[2] * kernel.stride[2]; index += kernel.stride[0])
        sum += static_cast<const decltype(zero) *>(kernel.data)[index];
    });
    return sum;
  }
  double product = 1;
  for (const std::vector<double> &taps : arguments.Taps("taps", {1, 1, 1}))
    product *= std::accumulate(taps.begin(), taps.end(), 0.0);
  return product;
}

std::string DescribeValue(const Parameter &parameter, const Arguments &arguments, const Operands &operands) {
  constexpr size_t longest_taps = 60;
  // A list may have been typed over several lines.
  std::string text = arguments.AsTyped(parameter.name);
  std::replace_if(
      text.begin(), text.end(),
      [](char letter) { return letter == '\n' || letter == '\r' || letter == '\t'; }, ' ');
  switch (parameter.kind) {
  case Kind::Flag: return "";
  case Kind::Image: return " " + Join(operands.View(parameter.name, 0)->extent, " x ");
  case Kind::Lengths:
  case Kind::WholeLengths:
    return " " + text + (text.find_first_of("mM") == std::string::npos ? " voxels" : "");
  case Kind::Taps: return text.size() > longest_taps ? "" : " " + text;
  default: return " " + text;
  }
}

} // namespace

Units UnitsOf(const Result &result, const Arguments &arguments, const Operands &operands) {
  if (result.units != Units::OfKernel)
    return result.units;
  return arguments.Has("normalize") || std::abs(KernelSum(arguments, operands) - 1) < 0.02 ? Units::OfInput
                                                                                           : Units::Own;
}

std::vector<std::string> DescribeResults(const Operation &operation, const Arguments &arguments,
                                         const Operands &operands) {
  std::string settings;
  for (const Parameter &parameter : operation.parameters)
    if (arguments.Differs(parameter) && parameter.name != operation.peak_count)
      settings += ", " + parameter.name + DescribeValue(parameter, arguments, operands);
  std::vector<std::string> descriptions;
  descriptions.reserve(operation.results.size());
  for (const Result &result : operation.results)
    descriptions.push_back((operation.results.size() > 1 ? result.name : operation.name) + settings);
  return descriptions;
}

} // namespace voxfilt
