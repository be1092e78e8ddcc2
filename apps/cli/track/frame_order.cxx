#include "frame_order.h"

#include "io/common/errors.h"

#include <algorithm>
#include <cctype>

namespace voxfilt {
namespace {

// How many more digits `next` has than `name`, in the first number in which they differ. 0 if they first
// differ in anything else, such as a fraction.
int64_t DigitsGained(const std::string &name, const std::string &next) {
  const auto digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
  auto start = std::mismatch(name.begin(), name.end(), next.begin(), next.end()).first - name.begin();
  const auto at = [&name](ptrdiff_t place) { return place < 0 ? '\0' : name[static_cast<size_t>(place)]; };
  while (digit(at(start - 1)))
    --start;
  const auto digits = [&](const std::string &text) {
    return std::find_if_not(text.begin() + start, text.end(), digit) - (text.begin() + start);
  };
  const bool fraction = at(start - 1) == '.' && digit(at(start - 2));
  return fraction || digits(name) == 0 || digits(next) == 0 ? 0 : digits(next) - digits(name);
}

} // namespace

std::string CheckFrameOrder(const std::vector<std::filesystem::path> &files) {
  std::string warning;
  // A series may be given backwards on purpose.
  bool falls_throughout = files.size() > 3;
  for (size_t index = 2; index < files.size(); ++index) {
    const std::filesystem::path &name = files[index - 1], &next = files[index];
    const int64_t gained = DigitsGained(name.string(), next.string());
    falls_throughout = falls_throughout && (gained < 0 || (gained == 0 && next < name));
    if (gained < 0 && warning.empty())
      warning =
          Text(Quoted(name), " comes before ", Quoted(next),
               ", and frames are tracked in the order given; list them by number, as $(ls -v PATTERN) does");
  }
  return falls_throughout ? "" : warning;
}

} // namespace voxfilt
