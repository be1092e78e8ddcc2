#include "letters.h"

#include "errors.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>

namespace voxfilt {

std::string_view Strip(std::string_view text, const char *letters) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
  return text.substr(0, text.find_last_not_of(letters) + 1);
}

std::string Lowered(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return text;
}

std::optional<std::string> Recode(std::string bytes, const char *from, const char *to) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<intptr_t>(converter) == -1)
    throw std::runtime_error(Text("this system's iconv cannot turn ", from, " into ", to));
  std::string text(4 * bytes.size(), '\0');
  char *next = bytes.data(), *end = text.data();
  size_t unread = bytes.size(), room = text.size();
  iconv(converter, &next, &unread, &end, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return unread == 0 ? std::optional(std::move(text)) : std::nullopt;
}

std::string AsUtf8(const std::string &bytes) {
  return Recode(bytes, "UTF-8", "UTF-16LE") ? bytes : Recode(bytes, "ISO-8859-1", "UTF-8").value_or("");
}

std::string ExactNumbers(const std::vector<double> &numbers, const char *separator) {
  std::vector<std::string> texts;
  for (const double number : numbers) {
    std::array<char, 32> text{};
    // Adding 0 turns -0 into 0.
    texts.emplace_back(text.data(), std::to_chars(text.data(), text.data() + text.size(), number + 0.0).ptr);
  }
  return Join(texts, separator);
}

double Tidied(double number) {
  return std::isfinite(number) ? NumberIn(Text(std::setprecision(15), number)) : number;
}

double NumberIn(const std::string &text) {
  const double number = std::strtod(text.c_str(), nullptr);
  return std::isfinite(number) ? number : 0;
}

} // namespace voxfilt
