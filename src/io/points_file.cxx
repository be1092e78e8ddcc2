#include "points_file.h"

#include "markups_file.h"
#include "reader.h"
#include "text_file.h"
#include "text_table.h"

#include <array>
#include <cmath>
#include <regex>

namespace voxfilt {
namespace {

constexpr size_t most_points_mebibytes = 1024, most_title_lines = 100;
// A position, then a guess.
constexpr std::array<std::string_view, 6> quantities = {"x", "y", "z", "dx", "dy", "dz"};

// ---- Headers ----

struct Heading {
  std::string_view text;
  // In lower case. "X [px]" has the name x and the unit px.
  std::string name, unit;
};

struct Headings {
  size_t line = 0;
  char separator = ' ';
  std::vector<Heading> cells;

  size_t Find(std::string_view name) const {
    const auto found =
        std::find_if(cells.begin(), cells.end(), [name](const Heading &cell) { return cell.name == name; });
    return found == cells.end() ? nowhere : static_cast<size_t>(found - cells.begin());
  }
  bool NamePositions() const { return Find("x") != nowhere && Find("y") != nowhere; }
};

bool NamesQuantity(const Heading &cell) {
  return std::find(quantities.begin(), quantities.end(), cell.name) != quantities.end();
}

Heading ReadHeading(std::string_view text) {
  static const std::regex with_unit(
      R"((d?[xyz]) *(?:[(\[](.*)[)\]]|[_/ ] *(px|pix|pixels?|vox|voxels?|[mcun]m)))");
  const std::string plain = Lowered(std::string(Strip(text, " \t\"'").substr(0, 100)));
  if (std::smatch parts; std::regex_match(plain, parts, with_unit))
    return {text, parts[1], parts[2].str() + parts[3].str()};
  return {text, plain, ""};
}

Headings ReadHeadings(const Line &line) {
  const std::string_view body = Body(line);
  Headings headings{line.number,
                    Has(body, ";")    ? ';'
                    : Has(body, ",")  ? ','
                    : Has(body, "\t") ? '\t'
                                      : ' ',
                    {}};
  const bool spaced = headings.separator == ' ';
  for (const std::string_view cell : spaced ? SplitAtSpaces(body) : Split(body, headings.separator))
    if (spaced && !headings.cells.empty() && Has(cell.substr(0, 1), "([")) {
      const char *const start = headings.cells.back().text.data();
      headings.cells.back() = ReadHeading({start, static_cast<size_t>(cell.data() - start) + cell.size()});
    } else {
      headings.cells.push_back(ReadHeading(cell));
    }
  return headings;
}

// NumPy's savetxt puts its header in a comment.
Headings CommentAbove(std::string_view text, const Line &first) {
  const std::string_view above =
      Strip(text.substr(0, static_cast<size_t>(first.text.data() - text.data())), " \t\n");
  const std::string_view comment = above.substr(above.rfind('\n') + 1);
  const auto number = static_cast<size_t>(std::count(text.data(), above.data() + above.size(), '\n')) + 1;
  return ReadHeadings({number, Strip(comment, "#%/ "), Gap::None});
}

// Var1,Var2 or points_1,points_2, as MATLAB's writetable and R name a matrix's columns.
bool OnlyNumberColumns(const Headings &headings) {
  const std::string &first = headings.cells.front().name;
  const std::string stem = first.substr(0, first.size() - 1);
  size_t column = 0;
  return !stem.empty() && IsLetter(stem[0]) &&
         All(headings.cells, [&](const Heading &cell) { return cell.name == Text(stem, ++column); });
}

bool IsRowOfNumbers(const Headings &headings) {
  return headings.cells.size() > 1 &&
         All(headings.cells, [](const Heading &cell) { return IsNumber(cell.text); });
}

// Removes the header and any title from `lines`. Returns no cells if the columns have no names.
Headings TakeHeader(std::string_view text, std::vector<Line> &lines) {
  for (size_t index = 0; index < std::min(lines.size(), most_title_lines); ++index) {
    Headings headings = ReadHeadings(lines[index]);
    if (headings.NamePositions()) {
      lines.erase(lines.begin(), lines.begin() + static_cast<ptrdiff_t>(index) + 1);
      return headings;
    }
    if (IsRowOfNumbers(headings))
      break;
  }
  const Line top = lines.front();
  const Headings first = ReadHeadings(top);
  if (Headings comment = CommentAbove(text, top); comment.NamePositions())
    if (All(comment.cells, NamesQuantity) ||
        comment.cells.size() == SplitLine(top, FindSeparator({top})).size())
      return comment;
  if (OnlyNumberColumns(first))
    lines.erase(lines.begin());
  else if (!Any(first.cells, [](const Heading &cell) {
             return Has(Strip(cell.text, "\"'+-.").substr(0, 1), "0123456789") || IsNumber(cell.text);
           }))
    Refuse(top.number, Excerpt(Inner(top)),
           " names no columns x and y; x counts the image's columns, and y its rows. Start a title with #");
  return {};
}

// ---- Columns ----

// Where each value is in a row; `nowhere` for one that the file lacks.
struct PointColumns {
  std::array<size_t, quantities.size()> of_quantity{nowhere, nowhere, nowhere, nowhere, nowhere, nowhere};
  size_t frame = nowhere;
  // Whether the file is an earlier result.
  bool has_status = false;
  size_t count = 0;
  // The header or the first row.
  size_t line = 0;
};

void CheckHeading(const Headings &header, size_t column, std::vector<std::string> &ignored) {
  static const std::regex harmless("|id|index|n|no|name|label|point|frame|score|status|e[xyz][xyz]");
  static const std::regex in_voxels("|px|pix|pixels?|vox|voxels?");
  const Heading &cell = header.cells[column];
  if (!NamesQuantity(cell)) {
    if (!std::regex_match(cell.name, harmless))
      ignored.push_back(Excerpt(cell.text));
  } else if (header.Find(cell.name) != column) {
    Refuse(header.line, "two columns are named ", cell.name, "; keep one");
  } else if (!std::regex_match(cell.unit, in_voxels)) {
    Refuse(header.line, Excerpt(cell.text), " is not in voxels; give voxel indices, counted from 0");
  }
}

PointColumns NamedColumns(const Headings &header, size_t axes, std::vector<std::string> &warnings) {
  std::vector<std::string> ignored;
  for (size_t column = 0; column < header.cells.size(); ++column)
    CheckHeading(header, column, ignored);
  if (!ignored.empty())
    warnings.push_back(Text("line ", header.line, ": ignoring ", Join(ignored, ", "),
                            "; only x, y, z, dx, dy and dz are read"));

  PointColumns columns{
      {}, header.Find("frame"), header.Find("status") != nowhere, header.cells.size(), header.line};
  auto &places = columns.of_quantity;
  std::transform(quantities.begin(), quantities.end(), places.begin(),
                 [&](std::string_view name) { return header.Find(name); });
  const bool guesses = places[3] != nowhere || places[4] != nowhere || places[5] != nowhere;
  for (size_t axis = 0; axis < axes; ++axis) {
    if (places[axis] == nowhere)
      Refuse(header.line, "the image is 3D, but no column is named z");
    if (guesses && places[3 + axis] == nowhere)
      Refuse(header.line, "no column is named ", quantities[3 + axis],
             "; give a guess along every axis, or along none");
  }
  return columns;
}

bool IsFilled(std::string_view cell) { return !cell.empty(); }

PointColumns UnnamedColumns(const Line &line, const Cells &first, size_t axes,
                            std::vector<std::string> &warnings) {
  // A spreadsheet's table need not start in its first column.
  const auto margin = static_cast<size_t>(std::find_if(first.begin(), first.end(), IsFilled) - first.begin());
  const size_t count = first.size() - margin;
  if (count != axes && count != 2 * axes)
    Refuse(line.number, Excerpt(Inner(line)), " has ", count, count == 1 ? " column" : " columns",
           ", but a point in a ", axes, "D image is ",
           axes == 2 ? "x,y or x,y,dx,dy" : "x,y,z or x,y,z,dx,dy,dz",
           "; write one point on each line, and name the columns in a header if there are others");
  PointColumns columns;
  columns.count = first.size();
  columns.line = line.number;
  bool counts_up = true;
  for (size_t index = 0; index < count; ++index) {
    columns.of_quantity[index / axes * 3 + index % axes] = margin + index;
    counts_up = counts_up && first[margin + index] == std::to_string(index);
  }
  // pandas writes 0,1 above a table unless it is told not to.
  if (counts_up)
    warnings.push_back(
        Text("line ", line.number, " is read as a point; remove it if it numbers the columns"));
  return columns;
}

// ---- Rows ----

class PointRows {
public:
  PointRows(const Headings &header, const std::vector<Line> &lines, size_t axes,
            std::vector<std::string> &warnings)
      : named_(!header.cells.empty()), axes_(axes) {
    // A header holds no decimal commas, so it shows the separator best.
    const bool as_header = header.separator != ' ' && Body(lines.front()).find(header.separator) != nowhere;
    separator_ = as_header ? header.separator : FindSeparator(lines);
    columns_ = named_ ? NamedColumns(header, axes, warnings)
                      : UnnamedColumns(lines.front(), CellsOf(lines.front()), axes, warnings);
  }

  vox_point Read(const Line &line) {
    const Cells cells = CellsOf(line);
    CheckWidth(line, cells);
    vox_point point{};
    for (size_t axis = 0; axis < 3; ++axis) {
      point.position[axis] = Value(line, cells, axis);
      point.guess[axis] = Value(line, cells, 3 + axis);
      // A point that failed in an earlier result is tried again.
      if (columns_.has_status && std::isnan(point.guess[axis]))
        point.guess[axis] = 0;
    }
    if (axes_ == 2 && (std::abs(point.position[2]) > 0 || std::abs(point.guess[2]) > 0))
      Refuse(line.number, "the image is 2D, but this point's z or dz is not 0; remove that column");
    if (columns_.frame < cells.size())
      CheckSameFrame(line, cells[columns_.frame]);
    return point;
  }

  void Finish() const {
    marks_.Check();
    if (!grouped_.empty() && !decimal_points_ && (separator_ == ';' || separator_ == '\t'))
      Refuse(grouped_line_, Excerpt(grouped_),
             " is ambiguous; write no thousands separator, or a fourth decimal");
  }

private:
  Cells CellsOf(const Line &line) const {
    // A label may hold spaces.
    if (named_ && separator_ == ',')
      return Split(Body(line), ',');
    return AtLine(line.number, [&] { return SplitLine(line, separator_); });
  }

  void CheckWidth(const Line &line, const Cells &cells) const {
    // Under a header, the last cells may be empty. Between spaces, nothing would show which are.
    const bool may_be_short = named_ && separator_ != ' ';
    const auto margin = static_cast<ptrdiff_t>(named_ ? 0 : std::min(columns_.of_quantity[0], cells.size()));
    if (cells.size() > columns_.count || (cells.size() < columns_.count && !may_be_short))
      Refuse(line.number, Excerpt(Inner(line)), " has ", cells.size(),
             cells.size() == 1 ? " column" : " columns", ", but line ", columns_.line, " has ",
             columns_.count);
    if (std::any_of(cells.begin(), cells.begin() + margin, IsFilled))
      Refuse(columns_.line, "a cell is empty that line ", line.number,
             " fills; name the columns in a header, such as id,x,y");
  }

  double Value(const Line &line, const Cells &cells, size_t quantity) {
    const size_t column = columns_.of_quantity[quantity];
    if (column == nowhere)
      return 0;
    if (column >= cells.size() || cells[column].empty())
      Refuse(line.number, quantities[quantity], " is missing; write ",
             quantity < 3 ? "NaN for a point that has none" : "0 for no guess");
    const std::optional<double> value = ReadNumber(cells[column]);
    // A spreadsheet that takes a number for a date saves it as 1/5.
    if (!value || cells[column].find('/') != nowhere)
      Refuse(line.number, quantities[quantity], " is ", Excerpt(cells[column]),
             ", which is not a number such as 120, 85.25 or 1.2e3");
    marks_.See(line.number, cells[column]);
    SeePoint(line, Strip(cells[column], "\" "), quantity < 3);
    return *value;
  }

  // Where the comma is the decimal mark, a spreadsheet may save a position of 1050 as 1.050.
  void SeePoint(const Line &line, std::string_view number, bool position) {
    const size_t point = number.find('.');
    const bool may_group = position && point == 1 && number.size() == 5 && number[0] != '0';
    decimal_points_ = decimal_points_ || (point != nowhere && !may_group);
    if (may_group && grouped_.empty()) {
      grouped_line_ = line.number;
      grouped_ = number;
    }
  }

  void CheckSameFrame(const Line &line, std::string_view frame) {
    if (frame_.empty())
      frame_ = frame;
    if (frame != frame_)
      Refuse(line.number, "a second frame starts here; keep the rows of one frame");
  }

  bool named_;
  size_t axes_;
  char separator_ = ' ';
  PointColumns columns_;
  DecimalMarks marks_;
  bool decimal_points_ = false;
  size_t grouped_line_ = 0;
  std::string_view grouped_, frame_;
};

// A row labelled #1 is a comment, and an empty one is blank. Either shifts the rows after it.
void WarnOfSkippedRows(std::string_view text, size_t first, size_t last, std::vector<std::string> &warnings) {
  for (size_t number = 1; number < last; ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    const bool labelled = Starts(line, "#") && Has(line.substr(1, 1), "0123456789");
    if (number > first && (labelled || Strip(line, " \t,;\"").empty()) && Has(line, ",;\t")) {
      warnings.push_back(
          Text("line ", number, " gives no point: ",
               labelled ? "# starts a comment, so take it out of the labels" : "its cells are empty"));
      return;
    }
  }
}

} // namespace

PointsFile ParsePoints(const std::string &utf8, size_t axes) {
  const std::string text = PlainText(utf8);
  std::vector<Line> lines = FindLines(text, VOX_MAX_POINTS, "a points file", "track its points in parts");
  const Headings header = lines.empty() ? Headings{} : TakeHeader(text, lines);
  if (lines.empty())
    throw std::runtime_error("it holds no points");
  PointsFile file;
  PointRows rows(header, lines, axes, file.warnings);
  file.points.reserve(lines.size());
  for (const Line &line : lines)
    file.points.push_back(rows.Read(line));
  rows.Finish();
  WarnOfSkippedRows(text, header.cells.empty() ? lines.front().number : header.line, lines.back().number,
                    file.warnings);
  return file;
}

PointsFile ReadPoints(const std::filesystem::path &path, const ImageHeader &image) {
  PointsFile file = Explained("cannot read " + Quoted(path), [&] {
    CheckReadable(path);
    if (std::filesystem::file_size(path) > most_points_mebibytes << 20)
      throw std::runtime_error(Text("a points file holds at most ", most_points_mebibytes, " MiB"));
    const std::string extension = Lowered(path.extension().string());
    if (extension == ".json")
      throw std::runtime_error("markups are not read as JSON; save them as .fcsv");
    const std::string text = ReadText(path, "save the points as CSV");
    return extension == ".fcsv" ? ParseMarkups(text, image) : ParsePoints(text, image.Size(2) > 1 ? 3 : 2);
  });
  for (std::string &warning : file.warnings)
    warning.insert(0, Quoted(path) + ": ");
  return file;
}

} // namespace voxfilt
