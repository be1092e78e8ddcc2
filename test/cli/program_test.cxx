#include "program_test.h"

#include "io/reader.h"
#include "io/writer.h"

#include <cstring>
#include <fstream>
#include <iterator>
#include <random>
#include <set>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

std::string Contents(const fs::path &path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::vector<char *> Pointers(Words &words) {
  std::vector<char *> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(), [](std::string &word) { return word.data(); });
  return pointers;
}

fs::path DriverFolder() {
  const fs::path link = "/proc/self/exe";
  return fs::canonical(fs::exists(link) ? link : fs::path(testing::internal::GetArgvs().front()))
      .parent_path();
}

} // namespace

void ProgramTest::SetUp() {
  std::string name = fs::temp_directory_path() / "voxfilt-test-XXXXXX";
  ASSERT_NE(mkdtemp(name.data()), nullptr);
  folder_ = fs::path(name) / "work";
  fs::create_directory(folder_);
}

void ProgramTest::TearDown() { fs::remove_all(folder_.parent_path()); }

Outcome ProgramTest::RunProgram(const std::string &program, Words words) const {
  words.insert(words.begin(), DriverFolder() / program);
  Words variables;
  for (const auto &[name, value] : environment_)
    variables.push_back(Text(name, "=", value));
  for (char **variable = environ; *variable != nullptr; ++variable)
    if (environment_.count(std::string(*variable, std::strcspn(*variable, "="))) == 0)
      variables.emplace_back(*variable);
  const std::vector<char *> argv = Pointers(words), envp = Pointers(variables);
  const fs::path out = folder_.parent_path() / "out", err = folder_.parent_path() / "err";

  const pid_t child = fork();
  if (child == 0) {
    const rlimit limit{file_size_limit_, file_size_limit_};
    if (chdir(folder_.c_str()) == 0 && dup2(creat(out.c_str(), 0600), STDOUT_FILENO) >= 0 &&
        dup2(creat(terminal_.empty() ? err.c_str() : terminal_.c_str(), 0600), STDERR_FILENO) >= 0 &&
        (file_size_limit_ == 0 || setrlimit(RLIMIT_FSIZE, &limit) == 0))
      execve(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  if (while_running_)
    while_running_(child);
  int status = 0;
  rusage usage{};
  EXPECT_EQ(wait4(child, &status, 0, &usage), child);
#ifdef __APPLE__
  constexpr size_t unit = 1;
#else
  constexpr size_t unit = 1024;
#endif
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, Contents(out), Contents(err),
          static_cast<size_t>(usage.ru_maxrss) * unit};
}

Outcome ProgramTest::Voxfilt(const std::string &call, const Words &more) const {
  std::istringstream stream(call);
  Words words{std::istream_iterator<std::string>(stream), {}};
  words.insert(words.end(), more.begin(), more.end());
  static const std::set<std::string> writing = {"mean",     "std", "stats", "median", "gaussian",
                                                "convolve", "ncc", "chain", "track"};
  if (forces_ && !words.empty() && writing.count(words.front()) != 0)
    words.insert(words.begin() + 1, "--force");
  return RunProgram("voxfilt", words);
}

void ProgramTest::ExpectSuccess(const std::string &call, const Words &more) const {
  const Outcome outcome = Voxfilt(call, more);
  EXPECT_EQ(outcome.status, 0) << call << ' ' << Join(more, " ") << '\n' << outcome.err;
}

void ProgramTest::ExpectRefusal(int status, const std::string &cause, const std::string &call,
                                const Words &more) const {
  SCOPED_TRACE(call + ' ' + Join(more, " "));
  const auto before = Files();
  const Outcome outcome = Voxfilt(call, more);
  EXPECT_EQ(outcome.status, status) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(outcome.err.rfind("voxfilt: ", 0), 0U) << outcome.err;
  EXPECT_TRUE(Contains(outcome.err, cause));
  for (const char *internal : {".cxx", ".hxx", "::", "(0x", "ImageIO", ".voxfilt-"})
    EXPECT_FALSE(Contains(outcome.err, internal));
  EXPECT_EQ(Files(), before);
}

void ProgramTest::Save(const std::string &name, const Image &image) const {
  std::vector<Image> copy;
  std::memcpy(copy.emplace_back(image.Header()).Data(), image.Data(), image.Header().ByteCount());
  ImageWriter({folder_ / name}, Replacing()).Write(copy);
}

Image ProgramTest::Load(const std::string &name) const { return ImageReader(folder_ / name).Read(); }

void ProgramTest::SaveBytes(const std::string &name, const std::string &bytes) const {
  fs::create_directories((folder_ / name).parent_path());
  std::ofstream(folder_ / name, std::ios::binary) << bytes;
}

std::string ProgramTest::LoadBytes(const std::string &name) const { return Contents(folder_ / name); }

std::map<std::string, size_t> ProgramTest::Files() const {
  std::map<std::string, size_t> files;
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(folder_))
    files[entry.path().lexically_relative(folder_)] =
        entry.is_regular_file() ? std::hash<std::string>()(Contents(entry)) : 0;
  return files;
}

Image Noise(const ImageHeader &header) {
  Image image(header);
  std::minstd_rand random;
  VisitType(header.type, [&](auto zero) {
    using Pixel = decltype(zero);
    std::generate_n(reinterpret_cast<Pixel *>(image.Data()), header.ValueCount(),
                    [&] { return static_cast<Pixel>(random() % 128); });
  });
  return image;
}

Image Noise(vox_type type, const std::vector<int64_t> &size) { return Noise(ImageHeader::Plain(type, size)); }

std::vector<double> ValuesOf(const Image &image) {
  std::vector<double> values(image.Header().ValueCount());
  ConvertToFloat(image.Data(), image.Header().type, values.data(), VOX_FLOAT64, values.size());
  return values;
}

// NIfTI stores geometry as float32.
void ExpectSameGeometry(const ImageHeader &actual, const ImageHeader &expected) {
  ASSERT_EQ(actual.Sizes(), expected.Sizes());
  for (size_t axis = 0; axis < actual.axes.size(); ++axis) {
    EXPECT_NEAR(actual.axes[axis].spacing, expected.axes[axis].spacing, 1e-6);
    EXPECT_NEAR(actual.axes[axis].origin, expected.axes[axis].origin, 1e-4);
    for (size_t along = 0; along < actual.axes.size(); ++along)
      EXPECT_NEAR(actual.axes[axis].direction[along], expected.axes[axis].direction[along], 1e-6);
  }
}

testing::AssertionResult Contains(const std::string &text, const std::string &part) {
  return testing::AssertionResult(text.find(part) != std::string::npos)
         << "looking for '" << part << "' in: " << text;
}

} // namespace voxfilt
