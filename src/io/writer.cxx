#include "writer.h"

#include "errors.h"
#include "file_encoder.h"
#include "staging.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

std::string CannotWrite(const fs::path &path) { return "cannot write " + Quoted(path); }

// .mhd and .nhdr headers name their data file, and have no way to escape what their readers take for
// syntax. MetaIO also expands a % anywhere in the path.
bool HeaderCanName(const fs::path &path) {
  const std::string name = path.filename().string();
  const auto special = [](unsigned char letter) { return std::iscntrl(letter) != 0 || letter == '\\'; };
  return path.string().find('%') == std::string::npos && std::none_of(name.begin(), name.end(), special) &&
         name.find_first_of(" =:~") != 0 && name.rfind("LIST", 0) != 0 && name.find(':') != 1;
}

} // namespace

ImageWriter::Output ImageWriter::Name(const fs::path &path) {
  Output output{path, DataFileOf(path), FindExtension(path)};
  if (output.extension == nullptr)
    throw UsageError("its extension names no format; end it in one of " + KnownExtensions());
  if (output.data_path.empty())
    return output;
  if (path.extension() != output.extension->text)
    throw UsageError("spell its extension " + output.extension->text);
  if (output.extension->format != Format::Nifti && !HeaderCanName(path))
    throw UsageError("its header could not name a data file that is spelt so; choose a plainer name, or "
                     "write .mha or .nrrd");
  return output;
}

void ImageWriter::CheckPlace(const Output &output) {
  for (const fs::path &file : {output.path, output.data_path})
    if (fs::exists(file) && !fs::is_regular_file(file))
      throw std::runtime_error(Quoted(file) + " is a folder or a device; choose another name");
  if (fs::exists(output.data_path) && !fs::exists(output.path))
    throw std::runtime_error("its voxels would replace " + Quoted(output.data_path) +
                             ", which belongs to another image; choose another name");
  if (const fs::path header = HeaderFileOf(output.path); !header.empty())
    throw std::runtime_error("it holds the voxels of " + Quoted(header) + "; choose another name");
  CheckFolderTakes(output.path);
}

ImageWriter::ImageWriter(const std::vector<fs::path> &paths, WriteOptions options)
    : options_(std::move(options)) {
  std::set<fs::path> taken;
  for (const fs::path &path : paths)
    Explained(CannotWrite(path), [&] {
      const Output &output = outputs_.emplace_back(Name(path));
      for (const fs::path &file : {output.path, output.data_path})
        if (!file.empty() && !taken.insert(fs::weakly_canonical(fs::absolute(file))).second)
          throw UsageError("two outputs would share the file " + Quoted(file) +
                           "; give them different names");
    });
  for (const Output &output : outputs_)
    Explained(CannotWrite(output.path), [&] { CheckPlace(output); });
}

std::vector<std::string> ImageWriter::Check(const ImageHeader &header) const {
  std::vector<std::string> warnings;
  for (const Output &output : outputs_) {
    const std::string loss = Explained(CannotWrite(output.path), [&] {
      const Format format = output.extension->format;
      return format == Format::Raw ? CheckRawOutput(header, options_.raw) : CheckFormatHolds(format, header);
    });
    if (!loss.empty())
      warnings.push_back(Quoted(output.path) + ": " + loss);
  }
  return warnings;
}

void ImageWriter::Write(const std::vector<Image> &images, const Effort &effort) const {
  Staging staging;
  for (size_t index = 0; index < outputs_.size(); ++index) {
    const Output &output = outputs_[index];
    Explained(CannotWrite(output.path), [&] {
      const fs::path folder = staging.NewFolderBeside(output.path);
      // A header holds its data file's name, so a pair is written under its own. ITK wants lower case.
      const bool pair = !output.data_path.empty();
      const fs::path staged =
          folder / (pair ? output.path.filename().string() : "image" + output.extension->text);
      const auto share = [&](size_t done) {
        return static_cast<double>(done) / static_cast<double>(outputs_.size());
      };
      EncodeFile(images.at(index), staged, *output.extension, options_,
                 effort.Part(share(index), share(index + 1)));
      if (pair)
        staging.Add(folder / output.data_path.filename(), output.data_path);
      staging.Add(staged, output.path);
    });
  }
  staging.Commit();
}

} // namespace voxfilt
