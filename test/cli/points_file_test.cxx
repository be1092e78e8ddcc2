#include "io/text/points_file.h"
#include "program_test.h"

namespace voxfilt {
namespace {

// "x y z dx dy dz" of each point, or the message.
std::string PointsIn(const std::string &text, size_t axes = 2) {
  try {
    Words rows;
    for (const vox_point &point : ParsePoints(text, axes).points)
      rows.push_back(Join(point.position, " ") + " " + Join(point.guess, " "));
    return Join(rows, "; ");
  } catch (const std::runtime_error &error) {
    return error.what();
  }
}

TEST(PointsFiles, AsProgramsSaveThem) {
  for (const char *text : {
           "10,20.5\n300.25,4\n",
           "10,20.5\r\n300.25,4",
           "10, 20.5,\n\n,,\n300.25, 4,\n",
           "10\t20.5\n300.25\t4\n",
           "10 20.5\n300.25 4\n",
           "   1.0000000e+01   2.0500000e+01\n   3.0025000e+02   4.0000000e+00\n",
           "10;20,5\n300,25;4\n",
           "10\t20,5\n300,25\t4\n",
           "10 20,5\n300,25 4\n",
           "\"10\",\"20,5\"\n\"300,25\",\"4\"\n",
           ",10,20.5\n,300.25,4\n",
           "\uFEFFx,y\n10,20.5\n300.25,4\n",
           "sep=;\nX;Y\n10;20,5\n300,25;4\n",
           "\"y\",\"x\"\n20.5,10\n4,300.25\n",
           "Specimen 7,,\n,,\nid,X [px],Y (pixels)\nleft edge,10,20.5\n\"b, c\",300.25,4\n",
           "x (px) y (px)\n10 20.5\n300.25 4\n",
           ",x_px,y_px,note\n0,10,20.5\n1,300.25,4,checked\n",
           "x,y\n 10 20.5\n 300.25 4\n",
           "x,y,z\n10,20.5,0\n300.25,4,0\n",
           "Var1,Var2\n10,20.5\n300.25,4\n",
           "points_1\tpoints_2\n10\t20.5\n300.25\t4\n",
           "# y x\n20.5 10\n4 300.25\n",
           "% the x and y of two points\n10 20.5\n300.25 4\n",
       })
    EXPECT_EQ(PointsIn(text), "10 20.5 0 0 0 0; 300.25 4 0 0 0 0") << text;
}

TEST(PointsFiles, GuessesAndVolumes) {
  EXPECT_EQ(PointsIn("1,2,3,-4"), "1 2 0 3 -4 0");
  EXPECT_EQ(PointsIn("DY;DX;Y;X\n4;3;2;1"), "1 2 0 3 4 0");
  EXPECT_EQ(PointsIn("1,2,3", 3), "1 2 3 0 0 0");
  EXPECT_EQ(PointsIn("1 2 3 4 5 6", 3), "1 2 3 4 5 6");
  EXPECT_EQ(PointsIn("NaN,Inf,0,NaN"), "nan inf 0 0 nan 0");
  EXPECT_EQ(PointsIn("frame,x,y,dx,dy,score,status\n3,1,2,0.5,4,0.9,ok\n3,5,6,NaN,NaN,NaN,flat"),
            "1 2 0 0.5 4 0; 5 6 0 0 0 0");
}

TEST(PointsFiles, RefusalsNameTheLine) {
  const std::map<std::string, std::string> causes = {
      {"1,2,3\n4,5,6", "line 1: '1,2,3' has 3 columns"},
      {"1\n2", "line 1: '1' has 1 column"},
      {"1,2\n3,4\n5", "line 3: '5' has 1 column, but line 1 has 2"},
      {"x,y\n1,2\n3,5,4,5", "line 3: '3,5,4,5' has 4 columns"},
      {"x y id\n1 2 a\n3 4", "line 3: '3 4' has 2 columns"},
      {"x,y\n1,2\n,4", "line 3: x is missing"},
      {"x,y,dx,dy\n1,2,,", "line 2: dx is missing"},
      {",0,1\n0,10,20", "line 1: a cell is empty"},
      {"1,2\n3,#N/A", "line 2: y is '#N/A'"},
      {"1;2\n3;1/5", "line 2: y is '1/5'"},
      {"1,234;5,678", "line 1: '1,234' is ambiguous"},
      {"40;20\n1.200;44", "line 2: '1.200' is ambiguous"},
      {"# y x\n1 2 3 4", "line 2: '1 2 3 4' has 4 columns, but line 1 has 2"},
      {"1.5;2\n3;4,5", "line 2: '4,5' is ambiguous"},
      {"row,col\n1,2", "line 1: 'row,col' names no columns x and y"},
      {"x1,y1,x2,y2\n1,2,3,4", "names no columns x and y"},
      {"x (mm),y (mm)\n1,2", "line 1: 'x (mm)' is not in voxels"},
      {"x,y,X\n1,2,3", "line 1: two columns are named x"},
      {"x,y,dx\n1,2,3", "line 1: no column is named dy"},
      {"x,y,z\n1,2,0\n1,2,3", "line 3: the image is 2D"},
      {"frame,x,y\n1,1,2\n2,1,2", "line 3: a second frame"},
      {"1,2\nx,y\n3,4", "line 2: x is 'x'"},
      {"x,y\n", "no points"},
      {"# nothing\n", "no points"}};
  for (const auto &[text, cause] : causes)
    EXPECT_TRUE(Contains(PointsIn(text), cause)) << text;
  EXPECT_TRUE(Contains(PointsIn("x,y\n1,2", 3), "line 1: the image is 3D"));
  EXPECT_TRUE(Contains(PointsIn("1,2,3,4", 3), "x,y,z or x,y,z,dx,dy,dz"));
}

TEST(PointsFiles, WarnsOfWhatMayBeMisread) {
  EXPECT_TRUE(Contains(ParsePoints("id,x,y,u,v\n1,2,3,4,5", 2).warnings.at(0), "line 1: ignoring 'u', 'v'"));
  EXPECT_TRUE(Contains(ParsePoints("0,1\n20,30", 2).warnings.at(0), "line 1 is read as a point"));
  EXPECT_TRUE(
      Contains(ParsePoints("id,x,y\n#1,50,60\nA,70,70", 2).warnings.at(0), "line 2 gives no point: #"));
  EXPECT_TRUE(Contains(ParsePoints("50,60\n,\n70,70", 2).warnings.at(0), "line 2 gives no point: its cells"));
}

class CliPointsFile : public ProgramTest {};

TEST_F(CliPointsFile, LargerThanATextMatrixMayBe) {
  const std::string line = "1234.5678901\t2345.6789012\r\n";
  std::string utf16 = "\xFF\xFE", wide_line;
  for (const char letter : line)
    wide_line += {letter, '\0'};
  constexpr size_t count = 260000;
  for (size_t index = 0; index < count; ++index)
    utf16 += wide_line;
  SaveBytes("points.txt", utf16);
  const std::vector<vox_point> points =
      ReadPoints(folder_ / "points.txt", ImageHeader::Plain(VOX_UINT8, {9, 9})).points;
  ASSERT_EQ(points.size(), count);
  EXPECT_EQ(points.back().position[1], 2345.6789012);
}

} // namespace
} // namespace voxfilt
