#include "io/reader.h"
#include "program_test.h"

namespace voxfilt {
namespace {

class TextMatrix : public ProgramTest {
protected:
  ImageReader Open(const std::string &text) const {
    SaveBytes("k.txt", text);
    return ImageReader::ImageOrText(folder_ / "k.txt");
  }

  void ExpectMatrix(const std::vector<int64_t> &size, const std::vector<double> &values,
                    const Words &texts) const {
    for (const std::string &text : texts) {
      SCOPED_TRACE(text);
      try {
        const ImageReader reader = Open(text);
        EXPECT_EQ(reader.Header().Sizes(), size);
        EXPECT_EQ(ValuesOf(reader.Read()), values);
        EXPECT_EQ(reader.Warnings(), Words{});
      } catch (const std::runtime_error &error) {
        ADD_FAILURE() << error.what();
      }
    }
  }

  void ExpectCauses(const std::map<std::string, std::string> &causes) const {
    for (const auto &[text, cause] : causes) {
      SCOPED_TRACE(text.substr(0, 200));
      try {
        ADD_FAILURE() << "it was read as " << Join(Open(text).Header().Sizes(), " x ");
      } catch (const std::runtime_error &error) {
        EXPECT_TRUE(Contains(error.what(), cause));
      }
    }
  }

  void ExpectTheSample(const Words &texts) const { ExpectMatrix({3, 2}, {1, -2.5, 3, 0.25, 5, -6}, texts); }
};

std::string Utf16(const std::u16string &text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : u"\uFEFF" + text) {
    const auto high = static_cast<char>(unit >> 8), low = static_cast<char>(unit);
    bytes += {big_endian ? high : low, big_endian ? low : high};
  }
  return bytes;
}

TEST_F(TextMatrix, AsTyped) {
  ExpectTheSample({"1 -2.5 3\n0.25 5 -6", "\n\n    1  -2.5   3  \n  .25    +5  -6.\n\n\n",
                   "1, -2.5, 3,\n0.25,  5,-6,\n", "1 -2.5 3;\n0.25 5 -6;\n", "1\t-2.5 3\n0.25 5\t-6\n",
                   "1,\t-2.5,\t3\n0.25,\t5,\t-6\n", "1 -5/2 3\n1 / 4 5 -6\n", "1 -2,5 3\n0,25 5 -6\n",
                   "1 -25e-1 3\n2.5E-01 5 -6\n", "1 \u22122.5\u00A03\n1\u20444 5 \u20136\n",
                   "1 -2.5 3; 0.25 5 -6", "1,-2.5,3;0.25,5,-6\n",
                   "# title\n% more\n1 -2.5 3 # first, [x]\n// between\n0.25 5 -6 % second\n",
                   "# Gr\xF6\xDF\n1 -2.5 3\n0.25 5 -6\n"});
}

TEST_F(TextMatrix, AsSpreadsheetsSaveIt) {
  ExpectTheSample({"1,-2.5,3\r\n0.25,5,-6\r\n", "1,-2.5,3\r0.25,5,-6\r", "1,-2.5,3\r\r\n0.25,5,-6\r\r\n",
                   "\uFEFF1,-2.5,3\n0.25,5,-6\n", "1;-2,5;3\n0,25;5;-6\n", "1;-2.5;3;\n0.25;5;-6;\n",
                   "sep=;\n1;-2,5;3\n0,25;5;-6\n", "1\t-2,5\t3\t\n0,25\t5\t-6\t\n",
                   "1,000;-2,500;3,000\n0,250;5,000;-6,000\n", "1,\"-2,5\",3\n\"0,25\",5,-6\n",
                   "\"1\",\"-2.5\",\"3\",\"\"\n\"0.25\",\"5\",\"-6\",\"\"\n",
                   ",,,,\n1,-2.5,3,,\n0.25,5,-6,,\n,,,,\n", "\t1\t-2.5\t3\n\t0.25\t5\t-6\n",
                   "\"# a, b\",,\n1,-2.5,3\n0.25,5,-6\n", Utf16(u"1\t\u22122,5\t3\r\n0,25\t5\t-6\r\n", false),
                   Utf16(u"1,-2.5,3\n0.25,5,-6", true)});
}

TEST_F(TextMatrix, AsProgramsPrintIt) {
  ExpectTheSample({"[1 -2.5 3; 1/4 5 -6]", "k = [1, -2.5, 3\n\t0.25, 5, -6];\n",
                   "[\n1 -2.5 3;\n\n0.25 5 -6;\n]",
                   "k =\n\n    1.0000   -2.5000    3.0000\n    0.2500    5.0000   -6.0000\n\n",
                   "[1 -2.5 3]\n[0.25 5 -6]\n", "[[ 1.   -2.5   3.  ]\n [ 0.25  5.   -6.  ]]\n",
                   "[[1 -2.5\n  3]\n [0.25 5\n  -6]]", "[[1,-2.5,3],[0.25,5,-6]]",
                   "array([[ 1.  , -2.5 ,  3.  ],\n       [ 0.25,  5.  , -6.  ]], dtype=float32)\n",
                   "k = np.array([\n  [1, -2.5, 3],\n  [0.25, 5, -6],\n])\n",
                   "double k[2][3] = {{1, -2.5, 3}, {0.25, 5, -6}};", "{{1.f, -2.5f, 3.f}, {.25f, 5, -6.0f}}",
                   "# name: k\n# type: matrix\n# rows: 2\n# columns: 3\n 1 -2.5 3\n 0.25 5 -6\n\n\n"});
}

TEST_F(TextMatrix, Slices) {
  ExpectMatrix({3, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
               {"1 2 3\n4 5 6\n\n7 8 9\n10 11 12\n", "# z 0\n1,2,3\n4,5,6\n,,\n,,\n# z 1\n7,8,9\n10,11,12\n",
                "[[[ 1  2  3]\n  [ 4  5  6]]\n\n [[ 7  8  9]\n  [10 11 12]]]\n",
                "k(:,:,1) =\n\n 1 2 3\n 4 5 6\n\nk(:,:,2) =\n\n 7 8 9\n 10 11 12\n",
                "k(:,:,1) = [1 2 3; 4 5 6];\nk(:,:,2) = [7 8 9; 10 11 12];\n"});
  ExpectMatrix({2, 1, 2}, {1, 2, 3, 4}, {"[[[1, 2]], [[3, 4]]]"});
}

TEST_F(TextMatrix, VectorsAndPairs) {
  const std::vector<double> taps = {0.25, 0.5, 0.25};
  ExpectMatrix({3, 1}, taps,
               {"0.25,0.5,0.25", "0,25;0,5;0,25", "0,25 0,5 0,25", "[0.25 0.5  0.25]", "1/4 1/2 1/4",
                "array([0.25, 0.5 ,\n       0.25])"});
  ExpectMatrix({1, 3}, taps, {"0.25\n0.5\n0.25\n", "[0.25; 0.5; 0.25]", "\"0,25\"\n\"0,5\"\n\"0,25\"\n"});
  ExpectMatrix({2, 2}, {1, 0, 0, -1}, {"1,0\n0,-1\n", "1,0;0,-1", "1, 0\n0,-1"});
  ExpectMatrix({1, 1}, {7}, {"7", "[7]"});
}

TEST_F(TextMatrix, ALikelyReadingIsAnnounced) {
  const ImageReader pairs = Open("1,2\n3,4\n");
  EXPECT_EQ(ValuesOf(pairs.Read()), (std::vector<double>{1, 2, 3, 4}));
  EXPECT_TRUE(Contains(Join(pairs.Warnings(), ""), "line 1: '1,2' is read as two numbers"));
  EXPECT_TRUE(Contains(Join(Open("0,1,2\n1,2,1\n").Warnings(), ""), "numbers the columns"));
  const ImageReader indented = Open(",1,2,3\n,4,5,6\n");
  EXPECT_EQ(indented.Header().Sizes(), (std::vector<int64_t>{3, 2}));
  EXPECT_TRUE(Contains(Join(indented.Warnings(), ""), "empty cells"));
}

TEST_F(TextMatrix, RaggedOrIncomplete) {
  ExpectCauses({{"# k\n1 2 3\n4 5\n",
                 "line 3: the matrix is ragged: this row has 2 numbers, but the first, on line 2, has 3"},
                {"1,2,3\r\n4,5,\r\n", "line 2: the matrix is ragged"},
                {"[1 2;\n3 4 5]", "line 2: the matrix is ragged"},
                {"1 2\n3 4\n\n5 6\n", "line 4: the matrix is ragged: the slice"},
                {"1,,-1\n2,,-2\n", "line 1: a number is missing"},
                {"1\t\t\n\t1\t\n\t\t1\n", "line 2: a number is missing"},
                {"1,,\n,1,\n,,1\n", "line 2: a number is missing"},
                {"1;;\n;1;\n;;1\n", "line 2: a number is missing"},
                {",0,1\n0,5,6\n", "line 1: this looks like pandas' header"},
                {"# name: k\n# type: double_range\n1 5 1\n",
                 "line 2: '# type: double_range' marks a form of Octave's"},
                {"# type: matrix\n# ndims: 3\n 1 1 2\n 5\n 6\n", "save it with -ascii"},
                {"[[1 2]\n[3 4]", "line 2: a closing bracket is missing"},
                {"1 2]", "line 1: a bracket closes"},
                {"[[[[1]]]]", "deeper than 3D"},
                {"[[1 2 ... 8 9]]", "leaves numbers out"},
                {"", "empty"},
                {"# nothing\n,,\n", "empty"},
                {"[]", "empty"}});
}

TEST_F(TextMatrix, Ambiguous) {
  std::string half_a_vector;
  for (int index = 0; index < 6; ++index)
    half_a_vector += " 0.08333333";
  ExpectCauses({{"1,2;3,4", "line 1: '1,2;3,4' is ambiguous"},
                {"0,25\n0,5\n0,25\n", "line 1: '0,25' is ambiguous"},
                {"0,25, 0,5, 0,25", "line 1: '0,25' is ambiguous"},
                {"[0,25 0,5 0,25]", "decimal marks or separators"},
                {"1;2\n1,000;4\n", "line 2: '1,000' is ambiguous"},
                {"1.000;0,5\n1;2\n", "line 1: '0,5' is ambiguous among numbers with points"},
                {"1,2,1,000\n", "'1,000' is ambiguous"},
                {"1 2\n\n3 4\n", "line 3: a blank line after every row"},
                {"1 2\n3 4\n# next\n5 6\n7 8\n", "line 4: it is ambiguous whether the comment"},
                {"[" + half_a_vector.substr(1) + "\n" + half_a_vector + "]", "NumPy wrapped it"},
                {"a = [1 2]\nb = [3 4]\n", "line 2: 'b = [3 4]' starts a second matrix"}});
}

TEST_F(TextMatrix, NotNumbers) {
  ExpectCauses({{"x,y\n1,2\n", "line 1: 'x,y' is not a row of numbers; start a title or a header with #"},
                {"1 2\n3 4x\n", "line 2: '4x' is not a number"},
                {"1 0x10", "'0x10' is not a number"},
                {"1,2,#DIV/0!", "'#DIV/0!' is not a number"},
                {"25% 50% 25%", "'25%' is not a number"},
                {"[1 - 2]", "'-' is not a number"},
                {"[1 2 1] / 4", "'/ 4' lies outside"},
                {"[1 2 1]'", "lies outside"},
                {"[1, [2, 3]]", "'1' lies outside"},
                {"1.0e+03 *\n1 2\n", "line 1: '*' is not a number"},
                {"nan 1", "line 1: 'nan' is NaN or infinite"},
                {"1 2\n-Inf 1", "line 2: '-Inf' is NaN or infinite"},
                {"1/0", "NaN or infinite"},
                {"1e999", "NaN or infinite"}});
}

TEST_F(TextMatrix, NotText) {
  ExpectCauses({{Utf16(u"1 2", false).substr(2), "byte order mark"},
                {Utf16(u"1 2", false) + "3", "UTF-16 is damaged"},
                {std::string("PK\3\4\0\0", 6), "it is not text"},
                {std::string(250001, '\n'), "at most 250000 lines"},
                {std::string((8 << 20) + 1, '1'), "at most 8 MiB"}});
}

} // namespace
} // namespace voxfilt
