#include "frame_order.h"

#include "io/common/errors.h"

#include <algorithm>
#include <cctype>
#include <map>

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

// What tells each name from the others. Empty unless that is one whole number.
std::vector<std::string> NumbersIn(const std::vector<std::string> &names) {
  constexpr const char *digits = "0123456789";
  const std::string &first = names.front();
  size_t start = first.size();
  for (const std::string &name : names)
    start = std::min(
        start, static_cast<size_t>(std::mismatch(first.begin(), first.end(), name.begin(), name.end()).first -
                                   first.begin()));
  start = first.substr(0, start).find_last_not_of(digits) + 1;
  const auto end = [&](const std::string &name) {
    return std::min(name.find_first_not_of(digits, start), name.size());
  };
  const bool fraction =
      start > 1 && first[start - 1] == '.' && std::isdigit(static_cast<unsigned char>(first[start - 2])) != 0;
  std::vector<std::string> numbers;
  for (const std::string &name : names) {
    if (fraction || end(name) == start || name.substr(end(name)) != first.substr(end(first)))
      return {};
    numbers.push_back(name.substr(start, end(name) - start));
  }
  return numbers;
}

// What follows the number decides whether 1 comes before 10 or after it.
bool RiseAsText(const std::vector<std::string> &numbers) {
  const auto rise = [&](char after) {
    return std::adjacent_find(numbers.begin(), numbers.end(),
                              [after](const std::string &one, const std::string &next) {
                                return one + after >= next + after;
                              }) == numbers.end();
  };
  return rise('.') || rise('_');
}

} // namespace

bool UndoShellOrder(std::vector<std::filesystem::path> &files) {
  // Two names may be a pair that is tracked backwards.
  for (size_t first = 0; first < 2 && first + 3 <= files.size(); ++first) {
    const std::vector<std::string> names(files.begin() + static_cast<ptrdiff_t>(first), files.end()),
        numbers = NumbersIn(names);
    if (numbers.empty() || !RiseAsText(numbers))
      continue;
    std::multimap<double, std::string> by_number;
    for (size_t index = 0; index < names.size(); ++index)
      by_number.emplace(std::strtod(numbers[index].c_str(), nullptr), names[index]);
    std::transform(by_number.begin(), by_number.end(), files.begin() + static_cast<ptrdiff_t>(first),
                   [](const auto &entry) { return entry.second; });
    return !std::equal(names.begin(), names.end(), files.begin() + static_cast<ptrdiff_t>(first));
  }
  return false;
}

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
