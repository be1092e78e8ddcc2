#include "text_table.h"

#include <utility>

namespace voxfilt {
namespace {

bool IsSpreadsheetError(std::string_view text) {
  const char *const errors[] = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return Any(errors, [text](const char *error) { return Starts(text, error); });
}

size_t CommentStart(std::string_view text) {
  for (size_t at = text.find_first_of("#%/`"); at != nowhere; at = text.find_first_of("#%/`", at + 1)) {
    const std::string_view rest = text.substr(at);
    const bool percentage = at > 0 && std::isdigit(static_cast<unsigned char>(text[at - 1])) != 0;
    if (Starts(rest, "//") || Starts(rest, "```") || (rest[0] == '#' && !IsSpreadsheetError(rest)) ||
        (rest[0] == '%' && !percentage))
      return at > 0 && text[at - 1] == '"' ? at - 1 : at;
  }
  return nowhere;
}

bool IsBlank(std::string_view text) { return Strip(text, " \t,;\"").empty(); }

// The length of "k =" or "k(:,:,2) =" at the start of a line, or 0.
size_t NameLength(std::string_view text) {
  const size_t sign = text.find('=');
  if (sign == nowhere || !IsLetter(Strip(text)[0]))
    return 0;
  const std::string_view rest = text.substr(sign + 1);
  return IsBlank(rest) || Has(rest, "[{") ? sign + 1 : 0;
}

// Octave saves a range or a diagonal matrix as a few numbers, and says so only in a comment.
void CheckOctaveType(size_t line, std::string_view comment) {
  const std::string_view packed[] = {"range", "diagonal", "sparse", "permutation"};
  const bool is_packed = Starts(comment, "# type: ") && Any(packed, [comment](std::string_view word) {
                           return comment.find(word) != nowhere;
                         });
  if (is_packed || Starts(comment, "# ndims: "))
    Refuse(line, Excerpt(comment),
           " marks a form of Octave's that is not rows of numbers; save it with -ascii");
}

bool CommasSeparate(const std::vector<Line> &lines) {
  const auto has_commas = [](const Line &line) { return Has(Body(line), ","); };
  const auto decimal = [](std::string_view word) {
    return !Has(word, ",") || (HasCommaBetweenDigits(word) && std::count(word.begin(), word.end(), ',') == 1);
  };
  const auto spaced = [](const Line &line) { return SplitAtSpaces(Inner(line)).size() > 1; };
  const auto all_decimal = [&](const Line &line) { return All(SplitAtSpaces(Inner(line)), decimal); };
  return Any(lines, has_commas) && !(Any(lines, spaced) && All(lines, all_decimal));
}

bool MayGroupThousands(std::string_view cell) {
  const std::string_view digits = Strip(cell, "\"' +-");
  const size_t comma = digits.find(',');
  return comma <= 3 && digits.size() == comma + 4 && digits[0] != '0' && !Has(digits, "eE/");
}

} // namespace

std::vector<Line> FindLines(std::string_view text, size_t most_lines, const char *kind, const char *cure) {
  if (!text.empty() && static_cast<size_t>(std::count(text.begin(), text.end() - 1, '\n')) >= most_lines)
    Refuse(most_lines + 1, kind, " has at most ", most_lines, " lines; ", cure);
  std::vector<Line> lines;
  Gap gap = Gap::None;
  for (size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const size_t comment = CommentStart(line);
    if (comment == 0)
      CheckOctaveType(number, line);
    line = line.substr(0, comment);
    if (const size_t name = NameLength(line); name > 0) {
      if (!lines.empty() && !Has(line.substr(0, name), ":"))
        Refuse(number, Excerpt(line), " starts a second matrix; keep one in each file");
      line.remove_prefix(name);
      gap = Gap::Blank;
    }
    if (IsBlank(line))
      gap = std::max(gap, comment == nowhere ? Gap::Blank : Gap::Comment);
    else
      lines.push_back({number, line, std::exchange(gap, Gap::None)});
  }
  return lines;
}

char FindSeparator(const std::vector<Line> &lines) {
  if (Any(lines, [](const Line &line) { return Has(Body(line), ";"); }))
    return ';';
  if (CommasSeparate(lines))
    return ',';
  const auto tabs_alone = [](const Line &line) {
    return All(Split(line.text, '\t'), [](std::string_view cell) { return SplitAtSpaces(cell).size() < 2; });
  };
  return Any(lines, [](const Line &line) { return Has(Body(line), "\t"); }) && All(lines, tabs_alone) ? '\t'
                                                                                                      : ' ';
}

Cells SplitLine(const Line &line, char separator) {
  const std::string_view text = Body(line);
  Cells cells = separator == ','   ? SplitList(text)
                : separator == ' ' ? SplitAtSpaces(Inner(line))
                                   : Split(text, separator);
  while (!cells.empty() && cells.back().empty())
    cells.pop_back();
  return cells;
}

void DecimalMarks::See(size_t line, std::string_view cell) {
  points_ = points_ || cell.find('.') != nowhere;
  if (cell.find(',') == nowhere)
    return;
  decimal_commas_ = decimal_commas_ || !MayGroupThousands(cell);
  if (first_comma_.empty()) {
    first_comma_line_ = line;
    first_comma_ = cell;
  }
}

void DecimalMarks::Check() const {
  if (!first_comma_.empty() && (points_ || !decimal_commas_))
    Refuse(first_comma_line_, Excerpt(first_comma_), " is ambiguous",
           points_ ? " among numbers with points" : "", "; write decimal points, and no thousands separator");
}

} // namespace voxfilt
