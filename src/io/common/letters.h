// Text, as headers hold it.
#ifndef VOXFILT_IO_LETTERS_H
#define VOXFILT_IO_LETTERS_H

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace voxfilt {

std::string_view Strip(std::string_view text, const char *letters = " \t");
std::string Lowered(std::string text);
inline bool Starts(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

// The encodings are iconv's. Empty if the bytes are no text in the first.
std::optional<std::string> Recode(std::string bytes, const char *from, const char *to);
// A header that names no encoding is in UTF-8 or else in Latin-1.
std::string AsUtf8(const std::string &bytes);

// Each number in the fewest digits that read back exactly.
std::string ExactNumbers(const std::vector<double> &numbers, const char *separator);
// Without the last bits that a change of units leaves: 0.4 in place of 0.4000000000000001.
double Tidied(double number);
// 0 unless the text starts with a finite number.
double NumberIn(const std::string &text);

} // namespace voxfilt

#endif
