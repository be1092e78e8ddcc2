#include "backends.h"
#include "program_test.h"

#include <algorithm>
#include <cmath>

namespace voxfilt {
namespace {

class Demo : public ProgramTest {
protected:
  void ExpectAgreement(const Words &words, const std::string &backend) const {
    const Outcome outcome = RunProgram("voxfilt-demo", words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_TRUE(Contains(outcome.out, backend + ", method"));
    EXPECT_TRUE(Contains(outcome.out, "Voxfilt and stock ITK agree"));
    EXPECT_TRUE(Contains(outcome.out, "itk::VoxMedianImageFilter"));
    EXPECT_EQ(bool(Contains(outcome.out, "start-up")), backend == "cuda");
  }
};

TEST_F(Demo, PhantomWithoutAGpu) {
  environment_ = {{"VOXFILT_BACKEND", ""}, {"CUDA_VISIBLE_DEVICES", ""}};
  ExpectAgreement({}, "cpu");
  const std::vector<double> greys = ValuesOf(Load("voxfilt-demo.png"));
  EXPECT_GT(std::count_if(greys.begin(), greys.end(), [](double grey) { return grey > 64 && grey < 192; }),
            static_cast<int64_t>(greys.size() / 10));
}

TEST_F(Demo, TakesTheGpuUnlessToldOtherwise) {
  SKIP_WITHOUT_GPU();
  Save("in.nii", Noise(VOX_INT16, {20, 18, 9}));
  ExpectAgreement({"in.nii"}, "cpu");
  environment_["VOXFILT_BACKEND"] = "";
  ExpectAgreement({"in.nii", "--force"}, "cuda");
}

TEST_F(Demo, ColourPicture) {
  ImageHeader header = ImageHeader::Plain(VOX_UINT8, {400, 30});
  header.channels = 3;
  Save("in.tif", Noise(header));
  ExpectAgreement({"in.tif", "--picture", "view.png"}, "cpu");
  EXPECT_EQ(Load("view.png").Header().Sizes(), (std::vector<int64_t>{1208, 64}));
}

TEST_F(Demo, LeavesOutTheMediansThatStockItkCannotOrder) {
  const Image image = Noise(VOX_FLOAT32, {20, 18});
  reinterpret_cast<float *>(image.Data())[0] = NAN;
  Save("in.nrrd", image);
  const Outcome outcome = RunProgram("voxfilt-demo", {"in.nrrd"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(Contains(outcome.out, "4 windows hold a NaN"));
}

TEST_F(Demo, FailsOnAMissingImage) {
  const Outcome outcome = RunProgram("voxfilt-demo", {"none.nii"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(Contains(outcome.err, "none.nii"));
  EXPECT_TRUE(Files().empty());
}

} // namespace
} // namespace voxfilt
