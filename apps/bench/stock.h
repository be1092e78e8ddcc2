// Stock ITK's times for a workload.
#ifndef VOXFILT_APPS_STOCK_H
#define VOXFILT_APPS_STOCK_H

#include "workload.h"

namespace voxfilt {

struct StockTiming {
  double ms;
  std::string filters;
};

// The fastest way that stock ITK has. `filters` is empty for what it is not compiled for.
StockTiming TimeStockFilters(const Workload &workload, const Image &input);
StockTiming TimeStockMedian(const Workload &workload, const Image &input);

} // namespace voxfilt

#endif
