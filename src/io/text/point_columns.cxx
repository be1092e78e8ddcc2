#include "point_columns.h"

#include <regex>

namespace voxfilt {
namespace {

constexpr size_t most_title_lines = 100;

bool NamesQuantity(const Heading &cell) {
  return std::find(point_quantities.begin(), point_quantities.end(), cell.name) != point_quantities.end();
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

void CheckHeading(const Headings &header, size_t column, std::vector<std::string> &ignored) {
  static const std::regex harmless(
      "|id|index|n|no|name|label|point|frame|score|status|e[xyz][xyz]|d[uvw]d[xyz]|d[xyz]_error");
  static const std::regex in_voxels("|px|pix|pixels?|vox|voxels?");
  const Heading &cell = header.cells[column];
  if (!NamesQuantity(cell)) {
    if (!std::regex_match(cell.name, harmless))
      ignored.push_back(Excerpt(cell.text));
  } else if (header.Find(cell.name) != column) {
    Refuse(header.line, "two columns are named ", cell.name, "; keep one");
  } else if (!std::regex_match(cell.unit, in_voxels)) {
    Refuse(header.line, Excerpt(cell.text),
           " is not in voxels; give voxel indices, counted from 0, as track writes them without ",
           terms.units, " mm");
  }
}

} // namespace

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
  std::transform(point_quantities.begin(), point_quantities.end(), places.begin(),
                 [&](std::string_view name) { return header.Find(name); });
  const bool guesses = places[3] != nowhere || places[4] != nowhere || places[5] != nowhere;
  for (size_t axis = 0; axis < axes; ++axis) {
    if (places[axis] == nowhere)
      Refuse(header.line, "the image is 3D, but no column is named z");
    if (guesses && places[3 + axis] == nowhere)
      Refuse(header.line, "no column is named ", point_quantities[3 + axis],
             "; give a guess along every axis, or along none");
  }
  return columns;
}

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

} // namespace voxfilt
