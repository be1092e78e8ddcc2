// Messages, and the exceptions that carry them.
#ifndef VOXFILT_IO_ERRORS_H
#define VOXFILT_IO_ERRORS_H

#include "terms.h"

#include <filesystem>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace voxfilt {

// The call is wrong, whatever the files hold. Any other exception is a failed job.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
std::string Text(Parts... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <typename Range>
std::string Join(const Range &items, const char *separator) {
  std::ostringstream text;
  const char *before = "";
  for (const auto &item : items) {
    text << before << item;
    before = separator;
  }
  return text.str();
}

inline std::string Fixed(double value, int decimals) {
  return Text(std::fixed, std::setprecision(decimals), value);
}

// "a, b and c"
inline std::string Listed(std::vector<std::string> items) {
  constexpr size_t most = 8;
  if (const size_t count = items.size(); count > most) {
    items.resize(most);
    items.back() = Text(count - most + 1, " more");
  }
  const std::string last = items.back();
  items.pop_back();
  return items.empty() ? last : Join(items, ", ") + " and " + last;
}

// Some spreadsheets split at semicolons and tabs.
inline std::string CsvCell(const std::string &text) {
  return text.find_first_of(",;\t\"\r\n") == std::string::npos ? text : Text(std::quoted(text, '"', '"'));
}

inline std::string Quoted(const std::filesystem::path &path) { return "'" + path.string() + "'"; }

// Runs `work`, and puts `context` before the message of any failure.
template <typename Work>
auto Explained(const std::string &context, Work work) {
  try {
    return work();
  } catch (const UsageError &error) {
    throw UsageError(context + ": " + error.what());
  } catch (const std::filesystem::filesystem_error &error) {
    throw std::runtime_error(context + ": " + error.code().message());
  } catch (const std::runtime_error &error) {
    throw std::runtime_error(context + ": " + error.what());
  }
}

} // namespace voxfilt

#endif
