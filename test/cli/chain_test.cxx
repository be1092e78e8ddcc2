#include "backends.h"
#include "program_test.h"

namespace voxfilt {
namespace {

class CliChain : public ProgramTest {
protected:
  void SetUp() override {
    ProgramTest::SetUp();
    ImageHeader header = ImageHeader::Plain(VOX_INT16, {31, 24, 19, 2});
    header.axes[0].spacing = 0.5;
    header.axes[2].spacing = 2;
    header.axes[1].origin = -7;
    Save("in.nii", Noise(header));
    SaveBytes("edge kernel.txt", "1 2 -3 4\n0 -1 5 2\n");
  }

  void ExpectSameImage(const std::string &actual, const std::string &expected) const {
    const Image got = Load(actual), wanted = Load(expected);
    EXPECT_EQ(got.Header().type, wanted.Header().type);
    ExpectSameGeometry(got.Header(), wanted.Header());
    EXPECT_EQ(ValuesOf(got), ValuesOf(wanted));
  }

  void ExpectEqualToItsSteps(const std::string &flags) const {
    ExpectSuccess("median in.nii a.nii --radius 1 " + flags);
    ExpectSuccess("gaussian a.nii b.nii --sigma 1.5mm --boundary mirror " + flags);
    ExpectSuccess("convolve b.nii --shape full --method direct " + flags, {"edge kernel.txt", "c.nii"});
    ExpectSuccess("std c.nii steps.nii --radius 2,1,0 " + flags);
    const Words steps = {"median --radius 1", " gaussian --sigma=1.5mm\t--boundary mirror",
                         "convolve 'edge kernel.txt' --shape full --method direct", "std --radius 2,1,0"};
    for (const char *memory : {"", " --memory 50K"}) {
      ExpectSuccess(Text("chain in.nii out.nii ", flags, memory), steps);
      ExpectSameImage("out.nii", "steps.nii");
    }
  }
};

TEST_F(CliChain, EqualsItsStepsWholeAndStreamed) { ExpectEqualToItsSteps("--backend cpu"); }

TEST_F(CliChain, EqualsItsStepsOnTwoGpuWorkers) {
  SKIP_WITHOUT_GPU();
  ExpectEqualToItsSteps("--backend cuda --devices 0,0");
}

TEST_F(CliChain, LendsItsBoundaryToEveryStepAndItsTypeToTheLast) {
  ExpectSuccess("mean in.nii a.nii --radius 1 --boundary constant --value 90");
  ExpectSuccess("convolve a.nii b.nii --taps 1,-2;3,1 --boundary reflect");
  ExpectSuccess("mean b.nii steps.nii --radius 2 --boundary constant --value 90 --output-type int8");
  ExpectSuccess("chain in.nii out.nii --boundary constant --value 90 --output-type int8",
                {"mean --radius 1", "convolve --taps \"1,-2; 3,1\" --boundary reflect", "mean --radius 2"});
  ExpectSameImage("out.nii", "steps.nii");
}

TEST_F(CliChain, TakesABatchWhoseNamesLookLikeSteps) {
  Save("median filtered.nii", Noise(VOX_UINT8, {9, 8, 7}));
  const Words steps = {"median --radius 1", "mean --radius 1"};
  ExpectSuccess("chain in.nii --out-dir all", {"median filtered.nii", steps[0], steps[1]});
  ExpectSuccess("chain", {"median filtered.nii", "mean of it.nii", steps[0], steps[1]});
  ExpectSameImage("all/median filtered.nii", "mean of it.nii");
  EXPECT_EQ(Load("all/in.nii").Header().Size(3), 2);
}

TEST_F(CliChain, ABatchDoesNotRunWithoutAMistypedFirstStep) {
  for (const std::string step : {"medain --radius 1", "median", "convolv 'edge kernel.txt'"})
    ExpectRefusal(2, step + "' is no file", "chain in.nii --out-dir all", {step, "mean --radius 1"});
}

TEST_F(CliChain, NamesTheStepThatIsWrong) {
  const std::string call = "chain in.nii out.nii", mean = "mean --radius 1";
  ExpectRefusal(2, "name IN, OUT and then the steps", call);
  ExpectRefusal(2, "name IN, OUT and then the steps", "chain in.nii", {mean, mean});
  ExpectRefusal(2, "name each IN, and then the steps", "chain in.nii --out-dir all");
  ExpectRefusal(2, "inside its quotes", call + " median --radius 1");
  ExpectRefusal(2, "step 2, 'blur --sigma 1', starts with no filter's name", call, {mean, "blur --sigma 1"});
  ExpectRefusal(2, "step 1, '', starts with no filter's name", call, {"", mean});
  ExpectRefusal(2, "step 2, median: --radius or --footprint is required", call, {mean, "median"});
  ExpectRefusal(2, "step 2, gaussian: --sigma", call, {mean, "gaussian --sigma x"});
  ExpectRefusal(2, "leave out IN and OUT", call, {"median a.nii b.nii --radius 1"});
  ExpectRefusal(2, "step 1, stats: it has two results", call, {"stats --radius 1"});
  ExpectRefusal(2, "step 2, mean: the boundary wrap", call, {mean, mean + " --boundary wrap"});
  ExpectRefusal(2, "step 2, mean: the boundary wrap", call, {mean, mean + " --boundary ' Wrap'"});
  ExpectRefusal(2, "only the last step takes --output-type", call, {mean + " --output-type uint8", mean});
  ExpectRefusal(2, "lists no peaks", call, {mean, "ncc 'edge kernel.txt' --peaks 1"});
  ExpectRefusal(2, "step 2, median: the window", call, {mean, "median --radius 99"});
  ExpectRefusal(2, "33 steps, and the limit is 32", call, Words(33, mean));
  ExpectRefusal(1, "step 2, convolve: KERNEL", call, {mean, "convolve absent.txt"});
  Save("kernel.nii", Noise(VOX_UINT8, {3, 3, 3}));
  ExpectRefusal(2, "would replace the input 'kernel.nii'", "chain in.nii kernel.nii",
                {mean, "convolve kernel.nii"});
}

} // namespace
} // namespace voxfilt
