// Runs the real programs, which lie beside the test driver, in a temporary folder.
#ifndef VOXFILT_TEST_PROGRAM_TEST_H
#define VOXFILT_TEST_PROGRAM_TEST_H

#include "io/common/errors.h"
#include "io/common/image.h"
#include "io/common/options.h"

#include <gtest/gtest.h>

#include <functional>
#include <map>

namespace voxfilt {

using Words = std::vector<std::string>;

struct Outcome {
  // -1 if a signal ended the program.
  int status = -1;
  std::string out, err;
  size_t peak_bytes = 0;
};

class ProgramTest : public testing::Test {
protected:
  void SetUp() override;
  void TearDown() override;

  Outcome RunProgram(const std::string &program, Words words) const;
  // `call` is split at spaces, and `more` is appended as it is.
  Outcome Voxfilt(const std::string &call, const Words &more = {}) const;
  void ExpectSuccess(const std::string &call, const Words &more = {}) const;
  // Also expects a message fit for users, and every file as it was.
  void ExpectRefusal(int status, const std::string &cause, const std::string &call,
                     const Words &more = {}) const;

  void Save(const std::string &name, const Image &image) const;
  Image Load(const std::string &name) const;
  void SaveBytes(const std::string &name, const std::string &bytes) const;
  std::string LoadBytes(const std::string &name) const;
  // Every name under the folder, with a hash of its contents.
  std::map<std::string, size_t> Files() const;

  std::filesystem::path folder_;
  std::map<std::string, std::string> environment_ = {{"VOXFILT_BACKEND", "cpu"}};
  // Whether calls get --force, so that a test can use a name again.
  bool forces_ = true;
  // 0 for none.
  size_t file_size_limit_ = 0;
  // A terminal that takes standard error, in place of the outcome.
  std::string terminal_;
  // Gets the process's number.
  std::function<void(int)> while_running_;
};

// A name in each format that holds a volume, and the file that gets its voxels.
inline std::map<std::string, std::string> VoxelFiles() {
  return {{"a.nii", "a.nii"},  {"b.nii.gz", "b.nii.gz"}, {"c.hdr", "c.img"}, {"d.nrrd", "d.nrrd"},
          {"e.nhdr", "e.raw"}, {"f.mha", "f.mha"},       {"g.mhd", "g.raw"}, {"h.tif", "h.tif"}};
}

inline WriteOptions Replacing() {
  WriteOptions options;
  options.replace = true;
  return options;
}

// Whole numbers from 0 to 127, which every pixel type holds.
Image Noise(const ImageHeader &header);
Image Noise(vox_type type, const std::vector<int64_t> &size);
// In the order of memory.
std::vector<double> ValuesOf(const Image &image);
void ExpectSameGeometry(const ImageHeader &actual, const ImageHeader &expected);
testing::AssertionResult Contains(const std::string &text, const std::string &part);

template <typename Value>
std::string BytesOf(const std::vector<Value> &values) {
  return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(Value)};
}

} // namespace voxfilt

#endif
