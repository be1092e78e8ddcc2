#include "writer.h"

#include "io/common/errors.h"
#include "io/common/file_encoder.h"
#include "io/common/staging.h"
#include "io/dicom/output/series_writer.h"
#include "io/raw/raw_file.h"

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

void CheckSlicesLieOnGrid(const ImageHeader &header, Format format) {
  if (header.irregularity.empty())
    return;
  const bool suits_dicom = header.channels == 1 || header.colour;
  throw std::runtime_error(
      Text("the input has ", header.irregularity, ", so ", FormatName(format), " would misplace its slices; ",
           suits_dicom ? "write a DICOM series, which keeps each in its place (end OUT in /, "
                         "or give --format dicom with --out-dir), or "
                       : "",
           "resample the input first, for example with dcm2niix"));
}

// Null stands for DICOM.
bool IsNeverCompressed(const Extension *extension) {
  return extension == nullptr || extension->format == Format::Raw ||
         (extension->format == Format::Nifti && !IsGzip(*extension));
}

} // namespace

ImageWriter::Output ImageWriter::Name(const fs::path &path) const {
  Output output{path, DataFileOf(path, options_.compress), FindExtension(path)};
  if (output.extension == nullptr && path.has_relative_path() && !path.has_filename())
    output.folder = path.parent_path();
  else if (output.extension == nullptr && fs::is_directory(path))
    output.folder = path;
  else if (output.extension == nullptr && !NamesDicomFile(path))
    throw UsageError("its extension names no format; end it in one of " + KnownExtensions() +
                     ", or in / for a DICOM series");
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
  if (!output.folder.empty())
    return CheckFolderIsFree(output.folder);
  if (output.extension == nullptr)
    CheckNameIsFree(output.path);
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

void ImageWriter::CheckApart() const {
  const auto place = [](const fs::path &path) { return fs::weakly_canonical(fs::absolute(path)); };
  std::set<fs::path> taken, series;
  for (const Output &output : outputs_)
    Explained(CannotWrite(output.path), [&] {
      if (!output.folder.empty())
        series.insert(place(output.folder));
    });
  for (const Output &output : outputs_)
    Explained(CannotWrite(output.path), [&] {
      for (const fs::path &file : {output.folder.empty() ? output.path : output.folder, output.data_path}) {
        if (file.empty())
          continue;
        if (!taken.insert(place(file)).second)
          throw UsageError(Text("two outputs would share the ", output.folder.empty() ? "file " : "folder ",
                                Quoted(file), "; give them different names"));
        if (series.count(place(file).parent_path()) > 0)
          throw UsageError(
              "it would lie in the folder of the other output, a DICOM series; write it elsewhere");
      }
    });
}

ImageWriter::ImageWriter(const std::vector<fs::path> &paths, WriteOptions options)
    : options_(std::move(options)) {
  options_.descriptions.resize(paths.size());
  options_.new_quantities.resize(paths.size());
  for (const fs::path &path : paths)
    Explained(CannotWrite(path), [&] { outputs_.push_back(Name(path)); });
  CheckApart();
  for (const Output &output : outputs_)
    Explained(CannotWrite(output.path), [&] { CheckPlace(output); });
}

std::string ImageWriter::CheckHolds(const Output &output, const ImageHeader &header) const {
  if (output.extension == nullptr) {
    if (const size_t slices = DicomFileCount(header); output.folder.empty() && slices > 1)
      throw std::runtime_error(Text("a .dcm file holds one slice, and this image has ", slices,
                                    "; name a folder, as in ",
                                    Quoted(fs::path(output.path).replace_extension() / "")));
    return CheckDicomHolds(header);
  }
  const Format format = output.extension->format;
  CheckSlicesLieOnGrid(header, format);
  return format == Format::Raw ? CheckRawOutput(header, options_.raw) : CheckFormatHolds(format, header);
}

std::vector<std::string> ImageWriter::Check(const ImageHeader &header) const {
  std::vector<std::string> warnings;
  for (const Output &output : outputs_) {
    const std::string loss = Explained(CannotWrite(output.path), [&] { return CheckHolds(output, header); });
    if (!loss.empty())
      warnings.push_back(Quoted(output.path) + ": " + loss);
    if (options_.compress && IsNeverCompressed(output.extension))
      warnings.push_back(Quoted(output.path) +
                         ": --compress has no effect on this format; write .nii.gz, .nrrd, .mha or .tif");
  }
  return warnings;
}

fs::path ImageWriter::Stage(const Output &output, Staging &staging) {
  const fs::path folder = staging.NewFolderBeside(output.path);
  // A header holds its data file's name, so a pair is written under its own. ITK wants lower case.
  const bool pair = !output.data_path.empty();
  fs::path staged = folder / (pair ? output.path.filename().string() : "image" + output.extension->text);
  if (pair)
    staging.Add(folder / output.data_path.filename(), output.data_path);
  staging.Add(staged, output.path);
  return staged;
}

void ImageWriter::Write(const std::vector<Image> &images, const Effort &effort) const {
  const DicomStudy study;
  Staging staging;
  for (size_t index = 0; index < outputs_.size(); ++index) {
    const Output &output = outputs_[index];
    const Image &image = images.at(index);
    const Effort part = effort.Step(index, outputs_.size());
    const DicomRecipe recipe{study, index, options_.descriptions[index], options_.new_quantities[index]};
    Explained(CannotWrite(output.path), [&] {
      part.Report(0);
      if (!output.folder.empty()) {
        WriteDicomSeries(image, staging.AddFolder(output.folder), recipe, part);
        return;
      }
      if (output.extension == nullptr)
        return staging.AddNew(
            WriteDicomSeries(image, staging.NewFolderBeside(output.path), recipe, part).front(), output.path);
      EncodeFile(image, Stage(output, staging), *output.extension, options_, part);
    });
  }
  staging.Commit();
}

void ImageWriter::CheckWritesInParts(const ImageHeader &header) const {
  for (const Output &output : outputs_)
    if (output.extension == nullptr || !EncodesInParts(header, *output.extension))
      throw std::runtime_error(
          Text("this ", FormatName(output.extension == nullptr ? Format::Dicom : output.extension->format),
               " output can only be written whole; write .mha, .nrrd or .nii, which can be "
               "written in slabs, or raise --memory"));
}

void ImageWriter::WriteInParts(const ImageHeader &header,
                               const std::function<void(const Append &)> &produce) const {
  CheckWritesInParts(header);
  Staging staging;
  std::vector<std::unique_ptr<FileEncoder>> encoders;
  for (const Output &output : outputs_)
    Explained(CannotWrite(output.path), [&] {
      encoders.push_back(NewEncoder(header, Stage(output, staging), *output.extension, options_));
    });
  produce([&](size_t index, const std::byte *data, size_t bytes, const Effort &effort) {
    Explained(CannotWrite(outputs_.at(index).path), [&] { encoders[index]->Append(data, bytes, effort); });
  });
  for (size_t index = 0; index < outputs_.size(); ++index)
    Explained(CannotWrite(outputs_[index].path), [&] { encoders[index]->Finish(); });
  staging.Commit();
}

} // namespace voxfilt
