// The CSV table that --peaks prints.
#ifndef VOXFILT_APPS_PEAK_TABLE_H
#define VOXFILT_APPS_PEAK_TABLE_H

#include "io/common/image.h"
#include "jobs/interruptible.h"

#include <cmath>
#include <optional>

namespace voxfilt {

inline std::vector<vox_peak> FindPeaks(const Plan &plan, const vox_view &input, const vox_view *mask,
                                       const vox_view &scores, int64_t most) {
  auto params = VOX_INIT(vox_peak_params);
  params.max_count = most;
  params.mask = mask;
  params.options = UntilInterrupted();
  std::vector<vox_peak> peaks(static_cast<size_t>(most));
  int64_t count = 0;
  const vox_status status = vox_find_peaks(plan.get(), &input, &scores, &params, peaks.data(), &count);
  Interruption::ThrowIfRequested();
  Check(status);
  peaks.resize(static_cast<size_t>(count));
  return peaks;
}

// A spreadsheet takes a cell that starts so for a formula. With ./ it is text, and still names the file.
inline std::string CsvName(const std::filesystem::path &file) {
  const std::string name = file.string();
  return CsvCell(name.find_first_of("=+-@ \t\r\n") == 0 ? "./" + name : name);
}

class PeakTable {
public:
  // Only the columns that this input needs.
  static PeakTable OfImage(const ImageHeader &input, const ImageHeader &scores) {
    return {{}, input.TimePoints() > 1, input.channels > 1, input.Size(2) > 1 || scores.Size(2) > 1};
  }
  // Every column, so that one header fits any inputs.
  static PeakTable OfBatch(const std::filesystem::path &input = {}) {
    return {CsvName(input), true, true, true};
  }

  std::string Header() const {
    return Text(file_ ? "file," : "", time_ ? "time," : "", channel_ ? "channel," : "", "x,y,",
                z_ ? "z," : "", "score\n");
  }

  std::string Row(int64_t time, int64_t channel, const vox_peak &peak) const {
    std::string row =
        Text(file_ ? *file_ + "," : "", time_ ? Text(time, ",") : "", channel_ ? Text(channel, ",") : "");
    // Adding 0 turns -0 into 0.
    for (size_t axis = 0; axis < (z_ ? 3 : 2); ++axis)
      row += Fixed(std::round(peak.position[axis] * 1000) / 1000 + 0.0, 3) + ",";
    return row + Fixed(peak.score, 6) + "\n";
  }

private:
  PeakTable(std::optional<std::string> file, bool time, bool channel, bool z)
      : file_(std::move(file)), time_(time), channel_(channel), z_(z) {}

  std::optional<std::string> file_;
  bool time_, channel_, z_;
};

} // namespace voxfilt

#endif
