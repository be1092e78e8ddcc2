#include "best_time.h"
#include "stock.h"

#include "itkMedianImageFilter.h"

namespace voxfilt {
namespace {

template <typename Pixel, unsigned Dimension>
double TimeMedian(const Workload &workload, const Image &input) {
  using Input = itk::Image<Pixel, Dimension>;
  return BestTime<itk::MedianImageFilter<Input, Input>>(
      input, [&](auto &filter) { filter.SetRadius(AsItkSize<Dimension>(workload.length)); });
}

} // namespace

// A third axis would slow stock ITK on a picture, though it were one voxel long.
StockTiming TimeStockMedian(const Workload &workload, const Image &input) {
  const bool flat = workload.image.Size(2) == 1 && workload.length[2] == 0;
  const auto time = [&](auto zero) {
    return flat ? TimeMedian<decltype(zero), 2>(workload, input)
                : TimeMedian<decltype(zero), 3>(workload, input);
  };
  return {VisitWorkloadType(input.Header().type, time), "Median"};
}

} // namespace voxfilt
