#include "text_matrix.h"

#include "text_table.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace voxfilt {
namespace {

using Warnings = std::vector<std::string>;

constexpr size_t most_lines = 250000;

struct Row {
  size_t line;
  std::vector<double> values;
  bool starts_slice;
};

Row ReadRow(size_t line, const Cells &cells, bool starts_slice) {
  Row row{line, {}, starts_slice};
  AtLine(line,
         [&] { std::transform(cells.begin(), cells.end(), std::back_inserter(row.values), ParseNumber); });
  return row;
}

// ---- MATLAB's [1 2; 3 4], and the nested lists of NumPy, JSON and C ----

int DeepestBracket(const std::vector<Line> &lines) {
  int depth = 0, deepest = 0;
  for (const Line &line : lines)
    for (const char letter : line.text) {
      depth += letter == '[' || letter == '{' ? 1 : letter == ']' || letter == '}' ? -1 : 0;
      if (depth < 0 || depth > 3)
        Refuse(line.number,
               depth < 0 ? "a bracket closes that was never opened" : "brackets nest deeper than 3D");
      deepest = std::max(deepest, depth);
    }
  if (depth > 0)
    Refuse(lines.back().number, "a closing bracket is missing");
  return deepest;
}

// Anything but NumPy's wrapping, such as a factor or a transpose, would change the numbers.
void CheckOutsideRows(size_t line, std::string_view text) {
  text = Strip(text, " \t,;)");
  const std::string_view calls[] = {"", "array(", "np.array(", "numpy.array("};
  const bool type = (Starts(text, "dtype=") || Starts(text, "np.float")) && !Has(text, ")");
  if (!type && !Any(calls, [text](std::string_view call) { return call == text; }))
    Refuse(line, Excerpt(text),
           " lies outside the rows' brackets; write the numbers alone, with no arithmetic");
}

// NumPy breaks a long vector at 75 characters, which gives what MATLAB takes for rows.
void RefuseWrappedVector(const std::vector<Line> &lines) {
  const std::string_view first = lines.front().text;
  const size_t last_word = first.size() - first.find_last_of(' ') - 1;
  if (lines.size() > 1 && first.size() <= 75 && first.size() + last_word >= 72 && !Has(first, ";]}") &&
      Has(first, "["))
    Refuse(lines.front().number,
           "it is ambiguous whether the row ends here, or NumPy wrapped it; end each row "
           "with ';', or join the lines");
}

std::vector<Row> ReadBrackets(const std::vector<Line> &lines, int row_depth) {
  const bool lines_are_rows = row_depth == 1 && lines.front().text.find("array(") == nowhere;
  if (lines_are_rows)
    RefuseWrappedVector(lines);
  std::vector<Row> rows;
  std::string pending;
  size_t first_line = 0;
  int depth = 0;
  bool starts_slice = false;
  const auto finish = [&] {
    if (depth < row_depth)
      CheckOutsideRows(first_line, pending);
    else if (const Cells cells = AtLine(first_line, [&] { return SplitList(pending); }); !cells.empty())
      rows.push_back(ReadRow(first_line, cells, std::exchange(starts_slice, false)));
    pending.clear();
  };
  for (const Line &line : lines) {
    for (const char letter : line.text) {
      if (pending.empty())
        first_line = line.number;
      if (letter == '[' || letter == '{') {
        finish();
        starts_slice |= ++depth < std::max(row_depth, 2);
      } else if (letter == ']' || letter == '}') {
        finish();
        --depth;
      } else if (letter == ';' && row_depth == 1) {
        finish();
      } else {
        pending += letter;
      }
    }
    if (!lines_are_rows && depth == row_depth)
      pending += ' ';
    else
      finish();
  }
  // [1 2] above [3 4] is one matrix.
  if (row_depth == 1 && All(rows, [](const Row &row) { return row.starts_slice; }))
    for (Row &row : rows)
      row.starts_slice = false;
  return rows;
}

// ---- Tables ----

bool IsDecimalWithComma(std::string_view word) {
  return HasCommaBetweenDigits(word) && IsNumber(word) && !Has(word, "\"'");
}

// As pairs, 0,25 and 0,5 would start with a column of zeros, and nobody writes the 05 of 1,05.
bool LookDecimal(const Cells &words) {
  const auto below_one = [](std::string_view word) {
    return Starts(Strip(word, "+-"), "0,") && word.back() != '0';
  };
  const auto padded = [](std::string_view word) { return word.find(",0") < word.size() - 2; };
  return All(words, below_one) || Any(words, padded);
}

// Where the commas that separate could as well be decimal marks.
void CheckCommas(const std::vector<Line> &lines, Warnings &warnings) {
  const size_t width = SplitAtSpaces(Inner(lines.front())).size();
  Cells decimals;
  size_t first_line = 0;
  for (const Line &line : lines) {
    const Cells words = SplitAtSpaces(Inner(line));
    if (words.size() != width ||
        !All(words, [](std::string_view word) { return IsNumber(Strip(word, ",")); }))
      return;
    for (const std::string_view word : words)
      if (IsDecimalWithComma(Strip(word, ","))) {
        first_line = decimals.empty() ? line.number : first_line;
        decimals.push_back(Strip(word, ","));
      }
  }
  if (decimals.empty())
    return;
  if (width > 1 || LookDecimal(decimals))
    Refuse(first_line, Excerpt(decimals[0]),
           " is ambiguous; write a point if it is one number, or a space after each comma if it is two");
  if (decimals.size() == lines.size())
    warnings.push_back(Text("line ", first_line, ": ", Excerpt(decimals[0]),
                            " is read as two numbers; write a point if it is one"));
}

void CheckGaps(const std::vector<Line> &lines) {
  const auto after = [](Gap gap) { return [gap](const Line &line) { return line.gap == gap; }; };
  if (lines.size() > 1 && std::all_of(lines.begin() + 1, lines.end(), after(Gap::Blank)))
    Refuse(lines[1].number,
           "a blank line after every row is ambiguous; remove them, or for slices of one row "
           "write [[[1, 2]], [[3, 4]]]");
  const auto comment = std::find_if(lines.begin() + 1, lines.end(), after(Gap::Comment));
  const auto height = static_cast<size_t>(comment - lines.begin());
  bool regular = height > 1 && height < lines.size() && lines.size() % height == 0;
  for (size_t index = 1; index < lines.size(); ++index)
    regular = regular && lines[index].gap == (index % height == 0 ? Gap::Comment : Gap::None);
  if (regular)
    Refuse(comment->number,
           "it is ambiguous whether the comment above starts a slice; add a blank line if it "
           "does, or else remove it");
}

// One line such as 1 2; 3 4, which is MATLAB's without its brackets.
bool SemicolonsEndRows(const Line &line) {
  const Cells parts = Split(Inner(line), ';');
  if (All(parts, IsDecimalWithComma) && !LookDecimal(parts))
    Refuse(line.number, Excerpt(Inner(line)),
           " is ambiguous; write decimal points if it is one row, or put it in [ ] if ';' ends the rows");
  return All(parts, [](std::string_view part) { return Has(part, ", \t"); }) && !All(parts, IsNumber);
}

std::vector<Row> ReadTable(const std::vector<Line> &lines, Warnings &warnings) {
  const Line &first = lines.front();
  if (const std::string_view word = Strip(first.text, " \t,;\"'");
      !word.empty() && IsLetter(word[0]) && !IsNumber(word.substr(0, word.find_first_of(" \t,;\"'"))))
    Refuse(first.number, Excerpt(Inner(first)), " is not a row of numbers; start a title or a header with #");
  const char separator = FindSeparator(lines);
  if (separator == ';' && lines.size() == 1 && SemicolonsEndRows(first)) {
    const std::string bracketed = Text('[', first.text, ']');
    return ReadBrackets({{first.number, bracketed, first.gap}}, 1);
  }
  if (separator == ',')
    CheckCommas(lines, warnings);

  std::vector<Cells> table;
  // A spreadsheet's table need not start in its first column.
  ptrdiff_t margin = PTRDIFF_MAX;
  for (const Line &line : lines) {
    const Cells &cells = table.emplace_back(AtLine(line.number, [&] { return SplitLine(line, separator); }));
    const auto filled = [](std::string_view cell) { return !cell.empty(); };
    margin = std::min(margin, std::find_if(cells.begin(), cells.end(), filled) - cells.begin());
  }
  if (const Cells &top = table.front();
      margin == 0 && top.size() > 2 && top[0].empty() && top[1] == "0" && top[2] == "1")
    Refuse(first.number, "this looks like pandas' header; save with header=False and index=False");
  std::vector<Row> rows;
  for (size_t index = 0; index < lines.size(); ++index)
    rows.push_back(ReadRow(lines[index].number, {table[index].begin() + margin, table[index].end()},
                           lines[index].gap == Gap::Blank));
  DecimalMarks marks;
  for (size_t index = 0; index < lines.size(); ++index)
    for (const std::string_view cell : table[index])
      marks.See(lines[index].number, cell);
  marks.Check();
  CheckGaps(lines);
  if (margin > 0 && separator != '\t')
    warnings.push_back(Text("line ", first.number,
                            ": the empty cells that start each row are left out; write 0 to keep them"));
  return rows;
}

// pandas writes 0,1,2 above a table unless it is told not to.
bool StartsWithColumnNumbers(const std::vector<Row> &rows) {
  const std::vector<double> &first = rows.front().values;
  double column = 0;
  return first.size() > 2 && rows.size() > 1 &&
         All(first, [&column](double value) { return value == column++; });
}

// Rows such as 010 above 111 would pass for one column of large numbers.
void CheckDigitsAreApart(const std::vector<Line> &lines, bool marks_region) {
  const auto word = [](const Line &line) { return Strip(line.text, " \t,;[]"); };
  const auto is_run = [&](const Line &line) {
    return word(line).size() > 1 && word(line).find_first_not_of("01") == nowhere;
  };
  if (!lines.empty() && All(lines, is_run) &&
      (marks_region || Any(lines, [&](const Line &line) { return word(line).front() == '0'; })))
    Refuse(lines.front().number, Excerpt(word(lines.front())),
           " has no separators, and would be one number; put a space or a comma between its digits");
}

// ---- The matrix ----

void Assemble(const std::vector<Row> &rows, TextMatrix &matrix) {
  const Row &first = rows.front();
  for (const Row &row : rows) {
    if (row.values.size() != first.values.size())
      Refuse(row.line, "the matrix is ragged: this row has ", row.values.size(),
             " numbers, but the first, on line ", first.line, ", has ", first.values.size());
    matrix.values.insert(matrix.values.end(), row.values.begin(), row.values.end());
  }
  const auto end_of_slice = [&](auto start) {
    return std::find_if(start + 1, rows.end(), [](const Row &row) { return row.starts_slice; });
  };
  const ptrdiff_t height = end_of_slice(rows.begin()) - rows.begin();
  for (auto start = rows.begin(); start != rows.end(); start += height)
    if (const ptrdiff_t found = end_of_slice(start) - start; found != height)
      Refuse(start->line, "the matrix is ragged: the slice that starts here has ", found,
             " rows, but the first has ", height, "; a blank line starts a slice");
  matrix.size = {static_cast<int64_t>(first.values.size()), height};
  if (const int64_t slices = static_cast<int64_t>(rows.size()) / height; slices > 1)
    matrix.size.push_back(slices);
}

} // namespace

TextMatrix ParseMatrix(const std::string &utf8, bool marks_region) {
  const std::string text = PlainText(utf8);
  const std::vector<Line> lines = FindLines(text, most_lines, "a text matrix", "save it as an image");
  CheckDigitsAreApart(lines, marks_region);
  TextMatrix matrix;
  std::vector<Row> rows;
  if (const int depth = DeepestBracket(lines); depth > 0)
    rows = ReadBrackets(lines, depth);
  else if (!lines.empty())
    rows = ReadTable(lines, matrix.warnings);
  if (rows.empty())
    throw std::runtime_error("the matrix is empty: it holds no numbers");
  Assemble(rows, matrix);
  if (StartsWithColumnNumbers(rows))
    matrix.warnings.push_back(
        Text("line ", rows.front().line, " is read as a row; remove it if it numbers the columns"));
  return matrix;
}

} // namespace voxfilt
