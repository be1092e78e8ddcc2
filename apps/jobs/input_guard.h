#ifndef VOXFILT_APPS_INPUT_GUARD_H
#define VOXFILT_APPS_INPUT_GUARD_H

#include "io/output_name.h"
#include "io/reader.h"

#include <map>

namespace voxfilt {

// Leave to replace files does not reach to inputs, except that an image may be filtered in place.
class InputGuard {
public:
  InputGuard(std::vector<std::filesystem::path> inputs, RawLayout raw)
      : inputs_(std::move(inputs)), raw_(std::move(raw)) {}

  // Throws UsageError if the output would replace a file of any input but `own`, or only a part of that.
  void Check(const OutputName &output, const std::filesystem::path &own = {});
  void CheckFile(const std::filesystem::path &output);

private:
  // A file's device and inode, which no spelling or link changes.
  using Identity = std::pair<uint64_t, uint64_t>;

  // The indices of the inputs that it belongs to.
  std::vector<size_t> OwnersOf(const std::filesystem::path &file);
  [[noreturn]] void Refuse(const std::filesystem::path &output, size_t input) const;

  std::vector<std::filesystem::path> inputs_;
  RawLayout raw_;
  // Filled only once an output's name is found taken, as that needs the inputs' headers.
  std::optional<std::map<Identity, std::vector<size_t>>> owners_;
};

} // namespace voxfilt

#endif
