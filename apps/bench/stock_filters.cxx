#include "best_time.h"
#include "stock.h"

#include "itkBoxMeanImageFilter.h"
#include "itkBoxSigmaImageFilter.h"
#include "itkDiscreteGaussianImageFilter.h"
#include "itkSmoothingRecursiveGaussianImageFilter.h"

namespace voxfilt {
namespace {

template <typename Input>
StockTiming TimeStatistics(const Workload &workload, const Image &input) {
  const auto configure = [&](auto &filter) { filter.SetRadius(AsItkSize<3>(workload.length)); };
  return {BestTime<itk::BoxMeanImageFilter<Input, Volume<float>>>(input, configure) +
              BestTime<itk::BoxSigmaImageFilter<Input, Volume<float>>>(input, configure),
          "BoxMean+BoxSigma"};
}

template <typename Input>
StockTiming TimeGaussian(const Workload &workload, const Image &input) {
  itk::FixedArray<double, 3> variance{};
  std::vector<unsigned> axes;
  bool long_enough = true;
  for (unsigned axis = 0; axis < 3; ++axis) {
    variance[axis] = workload.length[axis] * workload.length[axis];
    if (variance[axis] > 0) {
      axes.push_back(axis);
      long_enough &= workload.image.Size(axis) >= 4;
    }
  }
  // An error of 1e-4 cuts the kernel at about 4 sigma, as ours is.
  const auto configure = [&](auto &filter) {
    filter.SetVariance(variance);
    filter.SetMaximumError(1e-4);
    filter.SetMaximumKernelWidth(256);
  };
  const StockTiming discrete{
      BestTime<itk::DiscreteGaussianImageFilter<Input, Volume<float>>>(input, configure), "DiscreteGaussian"};

  // The recursive filters blur one axis or all, and each needs four voxels.
  StockTiming recursive{HUGE_VAL, axes.size() == 3 ? "SmoothingRecursiveGaussian" : "RecursiveGaussian"};
  const double sigma = *std::max_element(workload.length.begin(), workload.length.end());
  if (long_enough && axes.size() == 3)
    recursive.ms = BestTime<itk::SmoothingRecursiveGaussianImageFilter<Input, Volume<float>>>(
        input, [&](auto &filter) { filter.SetSigma(sigma); });
  if (long_enough && axes.size() == 1)
    recursive.ms =
        BestTime<itk::RecursiveGaussianImageFilter<Input, Volume<float>>>(input, [&](auto &filter) {
          filter.SetSigma(sigma);
          filter.SetDirection(axes.front());
        });
  return recursive.ms < discrete.ms ? recursive : discrete;
}

template <typename Input>
StockTiming TimeWorkload(const Workload &workload, const Image &input) {
  return workload.family == Family::Statistics ? TimeStatistics<Input>(workload, input)
                                               : TimeGaussian<Input>(workload, input);
}

} // namespace

// Each pixel type adds much to the build's time, so only those of the standard workloads are here.
StockTiming TimeStockFilters(const Workload &workload, const Image &input) {
  // Stock ITK's fastest convolution and correlation link FFTW, which this program must not.
  if (workload.kernel || workload.family == Family::Chain)
    return {0, ""};
  if (workload.family == Family::Rank)
    return TimeStockMedian(workload, input);
  switch (input.Header().type) {
  case VOX_INT16: return TimeWorkload<Volume<int16_t>>(workload, input);
  case VOX_FLOAT32: return TimeWorkload<Volume<float>>(workload, input);
  default: return {0, ""};
  }
}

} // namespace voxfilt
