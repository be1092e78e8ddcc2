#include "recorder.h"

#include "common/stopwatch.h"

#include <algorithm>

namespace voxfilt {
namespace {

constexpr size_t rows_under_way = size_t{1} << 21;
constexpr int fewest_formatters = 2, most_formatters = 8;

} // namespace

Recorder::Recorder(GrowingFile &file, TrackTable table, Steps steps, int threads)
    : file_(file), table_(std::move(table)), steps_(std::move(steps)),
      threads_(static_cast<size_t>(std::clamp(threads, fewest_formatters, most_formatters))) {}

// Taken by value, so that a finished frame keeps neither its motions nor the frames before it alive.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void Recorder::Record(int64_t frame, Measured measured, std::shared_future<void> previous) {
  Stopwatch stopwatch;
  std::string rows;
  double strain_ms = 0;
  try {
    if (steps_.strain)
      measured.strains = steps_.strain(measured.motions);
    strain_ms = stopwatch.Lap();
    rows = table_.Rows(frame, measured);
    if (frame == 1)
      rows.insert(0, table_.Header());
  } catch (...) {
    // No frame ends before an earlier one, so Finish need only wait for the last.
    if (previous.valid())
      previous.get();
    throw;
  }
  const double format_ms = stopwatch.Lap();
  if (previous.valid())
    previous.get();
  stopwatch.Lap();
  file_.Append(rows);
  totals_ = {frame, totals_.strain_ms + strain_ms, totals_.format_ms + format_ms,
             totals_.write_ms + stopwatch.Lap()};
  if (steps_.after_rows)
    steps_.after_rows(frame, measured);
}

void Recorder::Add(Measured measured) {
  const size_t most = std::clamp<size_t>(rows_under_way / measured.motions.size(), 1, threads_);
  for (; under_way_.size() >= most; under_way_.pop_front())
    under_way_.front().get();
  std::shared_future<void> previous = under_way_.empty() ? std::shared_future<void>() : under_way_.back();
  under_way_.emplace_back(std::async(std::launch::async, &Recorder::Record, this, ++frames_added_,
                                     std::move(measured), std::move(previous)));
}

void Recorder::Finish() {
  if (!under_way_.empty())
    under_way_.back().get();
  file_.Close();
}

} // namespace voxfilt
