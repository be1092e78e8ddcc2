// The lines and cells of a table of numbers, whatever program saved it.
#ifndef VOXFILT_IO_TEXT_TABLE_H
#define VOXFILT_IO_TEXT_TABLE_H

#include "io/common/errors.h"
#include "text_numbers.h"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <iterator>

namespace voxfilt {

// What lies between a line and the one before it.
enum class Gap : uint8_t { None, Comment, Blank };

// A line that holds more than a comment, a name or separators.
struct Line {
  size_t number;
  std::string_view text;
  Gap gap;
};

template <typename... Parts>
[[noreturn]] void Refuse(size_t line, Parts... cause) {
  throw std::runtime_error(Text("line ", line, ": ", cause...));
}

template <typename Work>
auto AtLine(size_t line, Work work) {
  try {
    return work();
  } catch (const std::runtime_error &error) {
    Refuse(line, error.what());
  }
}

template <typename Range, typename Test>
inline bool Any(const Range &items, Test test) {
  return std::any_of(std::begin(items), std::end(items), test);
}

template <typename Range, typename Test>
inline bool All(const Range &items, Test test) {
  return std::all_of(std::begin(items), std::end(items), test);
}

inline bool Has(std::string_view text, const char *letters) { return text.find_first_of(letters) != nowhere; }
inline bool IsLetter(char letter) { return std::isalpha(static_cast<unsigned char>(letter)) != 0; }

// `text` is PlainText. `kind` and `cure` complete the message for too many lines.
std::vector<Line> FindLines(std::string_view text, size_t most_lines, const char *kind, const char *cure);

inline std::string_view Inner(const Line &line) { return Strip(line.text, " \t,;"); }

// Separators that end a line separate nothing, but those that start it follow empty cells.
inline std::string_view Body(const Line &line) {
  return line.text.substr(0, line.text.find_last_not_of(" \t,;") + 1);
}

// A space, where nothing else separates.
char FindSeparator(const std::vector<Line> &lines);
// Without the empty cells that end the line.
Cells SplitLine(const Line &line, char separator);

// Either mark may group thousands, so a table must show which one is its decimal mark.
class DecimalMarks {
public:
  void See(size_t line, std::string_view cell);
  // Throws if the cells leave it in doubt.
  void Check() const;

private:
  bool points_ = false, decimal_commas_ = false;
  size_t first_comma_line_ = 0;
  std::string_view first_comma_;
};

} // namespace voxfilt

#endif
