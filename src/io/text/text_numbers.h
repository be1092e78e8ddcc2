// Numbers, and lists of them, as people type them. Each function throws for text that it cannot read.
#ifndef VOXFILT_IO_TEXT_NUMBERS_H
#define VOXFILT_IO_TEXT_NUMBERS_H

#include "io/common/letters.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace voxfilt {

constexpr size_t nowhere = std::string_view::npos;

using Cells = std::vector<std::string_view>;

// Typographic minus signs, spaces and quotes become ASCII, and every line ends in \n.
std::string PlainText(std::string_view utf8);

// In quotes, and short enough for a message.
std::string Excerpt(std::string_view text);

// The stripped parts between separators that are not in quotes. Some may be empty.
Cells Split(std::string_view text, char separator);
// The parts between runs of white space.
Cells SplitAtSpaces(std::string_view text);
// The parts of "1, 2, 1" or "1 2 1", where a comma is never a decimal mark.
Cells SplitList(std::string_view text);

bool HasCommaBetweenDigits(std::string_view text);
// As ParseNumber, but NaN and infinities count, and it does not throw.
std::optional<double> ReadNumber(std::string_view cell);
bool IsNumber(std::string_view cell);
// A finite decimal number, with a point or a comma, or a fraction of two. It may be in quotes.
double ParseNumber(std::string_view cell);

// "1,2,1;1,0,-1"
std::vector<std::vector<double>> ParseVectors(const std::string &text);

} // namespace voxfilt

#endif
