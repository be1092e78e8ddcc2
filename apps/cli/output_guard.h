#ifndef VOXFILT_APPS_OUTPUT_GUARD_H
#define VOXFILT_APPS_OUTPUT_GUARD_H

#include "io/reader.h"

#include <map>

namespace voxfilt {

// Keeps outputs from replacing inputs. In "--preview frame*.png" the flag takes the first frame, which is
// then no longer among the inputs, so what looks like a frame is protected too. Each check throws UsageError.
class OutputGuard {
public:
  OutputGuard(const std::vector<std::filesystem::path> &inputs, ImageHeader reference, RawLayout raw);

  void CheckTable(const std::filesystem::path &output) const;
  void CheckImage(const std::string &flag, const std::filesystem::path &output) const;
  void CheckNoInput(const std::string &flag, const std::filesystem::path &output) const;

private:
  bool LooksLikeFrame(const std::filesystem::path &file) const;

  // By device and inode, which no spelling or link changes.
  std::map<std::pair<uint64_t, uint64_t>, std::filesystem::path> inputs_;
  ImageHeader reference_;
  RawLayout raw_;
};

// Throws UsageError unless the name that --preview got ends in .png.
void CheckNamesPng(const std::filesystem::path &preview);

} // namespace voxfilt

#endif
