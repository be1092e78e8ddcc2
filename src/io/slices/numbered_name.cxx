#include "numbered_name.h"

#include "io/common/errors.h"
#include "io/common/letters.h"
#include "io/common/writing/staging.h"

#include <algorithm>

namespace voxfilt {

std::optional<NumberedName> NumberedName::OfPattern(const std::filesystem::path &pattern) {
  const std::string name = pattern.filename().string();
  const size_t gap = name.rfind("{}");
  if (gap == std::string::npos)
    return {};
  return NumberedName{pattern.parent_path(), name.substr(0, gap), name.substr(gap + 2)};
}

std::string NumberedName::NameOf(int64_t number, size_t digits) const {
  return Text(before, std::setfill('0'), std::setw(static_cast<int>(digits)), number, after);
}

std::optional<int64_t> NumberedName::NumberOf(const std::filesystem::path &file) const {
  constexpr size_t most_digits = 18;
  const std::string name = file.filename().string();
  const size_t fixed = before.size() + after.size();
  if (name.size() <= fixed || name.size() > fixed + most_digits || !Starts(name, before) ||
      name.substr(name.size() - after.size()) != after)
    return {};
  const std::string digits = name.substr(before.size(), name.size() - fixed);
  if (digits.find_first_not_of("0123456789") != std::string::npos)
    return {};
  return std::stoll(digits);
}

std::vector<std::filesystem::path> NumberedName::Files() const {
  std::vector<std::pair<int64_t, std::filesystem::path>> numbered;
  for (const std::filesystem::path &entry : EntriesOf(folder))
    if (const std::optional<int64_t> number = NumberOf(entry))
      numbered.emplace_back(*number, entry);
  std::sort(numbered.begin(), numbered.end());
  std::vector<std::filesystem::path> files(numbered.size());
  std::transform(numbered.begin(), numbered.end(), files.begin(),
                 [](const auto &entry) { return entry.second; });
  return files;
}

} // namespace voxfilt
