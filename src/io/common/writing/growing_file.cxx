#include "growing_file.h"

#include "io/common/errors.h"
#include "output_file.h"
#include "staging.h"

#include <cerrno>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

namespace voxfilt {

GrowingFile::GrowingFile(std::filesystem::path path, bool replace)
    : path_(std::move(path)), replace_(replace) {
  if (IsStandardOutput())
    return;
  Explained("cannot write " + Name(), [&] {
    if (path_.empty())
      throw UsageError("the name is empty");
    if (std::filesystem::is_directory(path_))
      throw std::runtime_error("it is a folder; name a file");
    // A device or a pipe is written to, and not replaced. /dev/stdout may lead to the shell's file.
    replace_ |=
        std::filesystem::is_other(path_) || path_.parent_path() == "/dev" || path_.parent_path() == "/dev/fd";
    if (!replace_ && NameIsTaken(path_))
      RefuseToReplace(path_);
    if (!std::filesystem::exists(path_))
      CheckFolderTakes(path_);
    else if (access(path_.c_str(), W_OK) != 0)
      throw std::runtime_error(std::generic_category().message(errno));
  });
}

GrowingFile::~GrowingFile() {
  if (descriptor_ >= 0)
    close(descriptor_);
}

std::string GrowingFile::Name() const { return IsStandardOutput() ? "standard output" : Quoted(path_); }

void GrowingFile::Fail(int cause) const {
  throw std::runtime_error(Text("cannot write ", Name(), ": ", WhyWriteFailed(cause)));
}

void GrowingFile::Append(std::string_view block) {
  if (descriptor_ < 0)
    descriptor_ = IsStandardOutput()
                      ? dup(STDOUT_FILENO)
                      : open(path_.c_str(), O_WRONLY | O_CREAT | (replace_ ? O_TRUNC : O_EXCL), 0666);
  if (descriptor_ < 0 && errno == EEXIST)
    RefuseToReplace(path_);
  if (descriptor_ < 0)
    Fail(errno);
  for (size_t written = 0; written < block.size();) {
    const ssize_t count = write(descriptor_, block.data() + written, block.size() - written);
    if (count >= 0) {
      written += static_cast<size_t>(count);
    } else if (const int cause = errno; cause != EINTR) {
      // A pipe cannot be cut back.
      if (const off_t start = lseek(descriptor_, -static_cast<off_t>(written), SEEK_CUR);
          written > 0 && start >= 0)
        std::ignore = ftruncate(descriptor_, start);
      Fail(cause);
    }
  }
}

void GrowingFile::Close() {
  if (descriptor_ >= 0 && close(std::exchange(descriptor_, -1)) != 0)
    Fail(errno);
}

} // namespace voxfilt
