#include "folder.h"

#include "copies.h"
#include "io/common/errors.h"
#include "io/common/formats.h"

#include <algorithm>
#include <deque>
#include <set>

namespace voxfilt::dicom {
namespace {

namespace fs = std::filesystem;

// Links are followed, to each folder once. Hidden names are left out: they are the system's, or unfinished.
std::vector<fs::path> ListFiles(const fs::path &root, std::vector<std::string> &warnings) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (std::deque<fs::path> folders = {root}; !folders.empty(); folders.pop_front()) {
    const fs::path folder = folders.front();
    if (!seen.insert(fs::canonical(folder)).second)
      continue;
    std::error_code error;
    const fs::directory_iterator entries =
        folder == root ? fs::directory_iterator(root) : fs::directory_iterator(folder, error);
    if (error)
      warnings.push_back("skipped the folder " + Quoted(folder.lexically_relative(root)) + ": " +
                         error.message());
    for (const fs::directory_entry &entry : entries) {
      if (entry.path().filename().native().front() == '.')
        continue;
      if (entry.is_directory(error))
        folders.push_back(entry.path());
      else
        files.push_back(entry.path());
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

// The same for the files of one folder whose names differ only in their numbers.
std::string NamePattern(const fs::path &file) {
  std::string name = file.filename().string();
  std::replace_if(
      name.begin(), name.end(), [](char letter) { return letter >= '0' && letter <= '9'; }, '0');
  name.erase(std::unique(name.begin(), name.end(), [](char a, char b) { return a == '0' && b == '0'; }),
             name.end());
  return (file.parent_path() / name).string();
}

// An image that has lost its start looks like any other file, but for its name.
void CheckForLostImages(const fs::path &root, const std::vector<fs::path> &files,
                        const std::vector<Header> &headers) {
  constexpr uintmax_t preamble_and_mark = 132;
  std::set<std::string> patterns;
  for (size_t index = 0; index < files.size(); ++index)
    if (headers[index].file)
      patterns.insert(NamePattern(files[index]));
  for (size_t index = 0; index < files.size(); ++index) {
    if (headers[index].is_dicom)
      continue;
    const fs::path &file = files[index];
    std::error_code error;
    const uintmax_t size = fs::file_size(file, error);
    if (patterns.count(NamePattern(file)) != 0 || (size == 0 && NamesDicomFile(file)))
      throw std::runtime_error(Text(Quoted(file.lexically_relative(root)), " is named like an image, but is ",
                                    error                      ? "a broken link or no file"
                                    : size == 0                ? "empty"
                                    : size < preamble_and_mark ? "truncated or no DICOM file"
                                                               : "damaged or no DICOM file",
                                    "; restore it, or move it out of the folder"));
  }
}

void WarnOfSkipped(const std::vector<fs::path> &files, const char *what, std::vector<std::string> &warnings) {
  if (!files.empty())
    warnings.push_back(Text("skipped ", files.size(), files.size() == 1 ? " file " : " files ", what,
                            files.size() == 1 ? ": " : ", such as ", Quoted(files.front())));
}

Header IndexFile(const fs::path &path) {
  Header header = ReadHeader(path, "");
  if (!header.file && header.is_dicom)
    throw std::runtime_error("it is a DICOM file with no image; name the folder that holds the images");
  if (const fs::path owner = HeaderFileOf(path); !header.file && !owner.empty())
    throw std::runtime_error("it holds the voxels of " + Quoted(owner) + "; name that");
  if (!header.file)
    throw std::runtime_error("it is not a DICOM image, and its name ends in none of " + KnownExtensions() +
                             "; if it is raw, add " + terms.size + " and " + terms.input_type);
  return header;
}

} // namespace

std::vector<Header> IndexImages(const fs::path &path, const Workers &workers,
                                std::vector<std::string> &warnings) {
  if (!fs::is_directory(path))
    return {IndexFile(path)};
  const std::vector<fs::path> files = ListFiles(path, warnings);
  std::vector<Header> headers(files.size());
  workers.ForEach(files.size(), [&](size_t index) {
    if (std::error_code ignored; !fs::is_regular_file(files[index], ignored))
      return;
    headers[index] = ReadHeader(files[index], files[index].lexically_relative(path).string());
    if (const auto &file = headers[index].file; file && !file->fault.empty() && file->series_uid.empty())
      throw std::runtime_error(file->fault);
  });
  CheckForLostImages(path, files, headers);

  std::vector<Header> images;
  std::vector<fs::path> others;
  for (size_t index = 0; index < files.size(); ++index)
    if (headers[index].file)
      images.push_back(std::move(headers[index]));
    else
      others.push_back(files[index].lexically_relative(path));
  if (images.empty())
    throw std::runtime_error("the folder holds no DICOM images; name an image file, or a folder that does");
  WarnOfSkipped(others, "with no DICOM image", warnings);
  WarnOfSkipped(RemoveCopies(images, workers.Part(1, 1)), "with a copy of another's image", warnings);
  return images;
}

} // namespace voxfilt::dicom
