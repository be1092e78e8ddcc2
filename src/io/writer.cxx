#include "writer.h"

#include "codecs.h"
#include "io/common/writing/staging.h"
#include "io/dicom/output/series_writer.h"
#include "io/slices/slice_encoder.h"
#include "losses.h"

#include <set>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

std::string CannotWrite(const fs::path &path) { return "cannot write " + Quoted(path); }

void CheckSlicesLieOnGrid(const ImageHeader &header, Format format) {
  if (header.irregularity.empty())
    return;
  const bool suits_dicom = header.channels == 1 || header.colour;
  throw std::runtime_error(
      Text("the input has ", header.irregularity, ", so ", FormatName(format), " would misplace its slices; ",
           suits_dicom ? Text("write a DICOM series, which keeps each in its place (end OUT in /, or give ",
                              terms.format, " dicom with ", terms.output_folder, "), or ")
                       : "",
           "resample the input first, for example with dcm2niix"));
}

void CheckPictureHolds(Format format, const ImageHeader &header) {
  const size_t dimensions = header.axes.size();
  const bool stack = format == Format::Tiff || format == Format::OmeTiff;
  RequireRoom(dimensions >= 2 && dimensions <= (stack                 ? 4U
                                                : header.Size(2) == 1 ? 3U
                                                                      : 2U),
              format, Text("a ", dimensions, "D image"),
              dimensions == 3 ? "write .nrrd or .mha, or put {} in the name for a file for each slice"
                              : "write .nrrd or .mha");
  RequireRoom(std::max(header.Size(0), header.Size(1)) <= INT32_MAX, format,
              "an axis longer than 2147483647");
}

bool IsNeverCompressed(const OutputName &output) {
  const Format format = output.format;
  return format == Format::Dicom || format == Format::Raw || format == Format::Mrc || format == Format::Bmp ||
         (format == Format::Nifti && !IsGzip(*FindExtension(output.path)));
}

// Hands the slices to the staging once they are all there.
class StagedSlices : public FileEncoder {
public:
  StagedSlices(const NumberedName &names, const ImageHeader &header, Format format,
               const WriteOptions &options, Staging &staging)
      : staging_(staging), folder_(names.folder), staged_{staging.NewFolderBeside(folder_ / names.Pattern()),
                                                          names.before, names.after},
        encoder_(NewSliceEncoder(header, staged_, format, options)) {
    // Any that stayed would be read as part of the new volume.
    if (options.replace)
      for (const fs::path &file : names.Files())
        staging.Retire(file);
  }

  void Append(const std::byte *data, size_t bytes, const Workers &workers) override {
    encoder_->Append(data, bytes, workers);
  }
  void Finish() override {
    for (const fs::path &file : staged_.Files())
      staging_.Add(file, folder_ / file.filename(), false);
  }

private:
  Staging &staging_;
  fs::path folder_;
  NumberedName staged_;
  Encoder encoder_;
};

void StageDicom(const OutputName &output, const Image &image, const DicomRecipe &recipe, bool replace,
                Staging &staging, const Workers &workers) {
  if (output.series_folder.empty())
    return staging.Add(WriteDicomSeries(image, staging.NewFolderBeside(output.path), recipe, workers).front(),
                       output.path, replace);
  WriteDicomSeries(image, staging.AddFolder(output.series_folder), recipe, workers);
  if (replace)
    for (const fs::path &file : output.Occupants())
      staging.Retire(file);
}

} // namespace

ImageWriter::ImageWriter(const std::vector<fs::path> &paths, WriteOptions options)
    : options_(std::move(options)) {
  for (const fs::path &path : paths)
    Explained(CannotWrite(path), [&] { outputs_.emplace_back(path, options_); });
  CheckApart();
  for (const OutputName &output : outputs_)
    Explained(CannotWrite(output.path), [&] { output.CheckPlace(options_); });
}

void ImageWriter::CheckApart() const {
  const auto place = [](const fs::path &path) { return fs::weakly_canonical(fs::absolute(path)); };
  std::set<fs::path> taken, series;
  for (const OutputName &output : outputs_)
    Explained(CannotWrite(output.path), [&] {
      if (!output.series_folder.empty())
        series.insert(place(output.series_folder));
    });
  for (const OutputName &output : outputs_)
    Explained(CannotWrite(output.path), [&] {
      for (const fs::path &file : output.Claims()) {
        if (!taken.insert(place(file)).second)
          throw UsageError(Text("two outputs would share the ",
                                output.series_folder.empty() ? "file " : "folder ", Quoted(file),
                                "; give them different names"));
        if (series.count(place(file).parent_path()) > 0)
          throw UsageError(
              "it would lie in the folder of the other output, a DICOM series; write it elsewhere");
      }
    });
}

bool ImageWriter::HoldsType(size_t output, vox_type type) const {
  const Codec &codec = CodecOf(outputs_.at(output).format);
  return codec.holds_type == nullptr || codec.holds_type(type);
}

std::string ImageWriter::CheckHolds(const OutputName &output, const ImageHeader &header) const {
  const Format format = output.format;
  if (format == Format::Dicom) {
    if (const size_t slices = DicomFileCount(header); output.series_folder.empty() && slices > 1)
      throw std::runtime_error(Text("a .dcm file holds one slice, and this image has ", slices,
                                    "; name a folder, as in ",
                                    Quoted(fs::path(output.path).replace_extension() / "")));
    const std::string remark = CheckDicomHolds(header);
    return TellLosses(header, format, {{}, std::vector<std::string>(remark.empty() ? 0 : 1, remark)});
  }
  CheckSlicesLieOnGrid(header, format);
  const ImageHeader &each = output.slices ? HeaderOfSlices(header) : header;
  if (IsPicture(format)) {
    CheckPictureHolds(format, each);
    // About half a degree.
    RequireRoom(Shear(header) < 0.01 || header.Size(2) == 1, format, "tilted or sheared slices");
  }
  RequireRoom(
      HoldsType(static_cast<size_t>(&output - outputs_.data()), header.type), format,
      vox_type_name(header.type),
      Text("write .tif or .nrrd, or choose an ", terms.output_type, " that it holds and the values fit"));
  Shortfall shortfall = CodecOf(format).check(each, options_);
  if (output.slices && format != Format::Tiff && format != Format::OmeTiff && header.Size(2) > 1 &&
      header.axes[2].spacing != 1)
    shortfall.lost.emplace_back("slice spacing");
  return TellLosses(header, format, std::move(shortfall));
}

std::vector<std::string> ImageWriter::Check(const std::vector<ImageHeader> &headers) const {
  std::vector<std::string> warnings;
  for (size_t index = 0; index < headers.size(); ++index) {
    const OutputName &output = outputs_.at(index);
    const std::string loss =
        Explained(CannotWrite(output.path), [&] { return CheckHolds(output, headers[index]); });
    if (!loss.empty())
      warnings.push_back(Quoted(output.path) + ": " + loss);
    if (options_.compress && IsNeverCompressed(output))
      warnings.push_back(Quoted(output.path) + ": " + terms.compress +
                         " has no effect on this format; write .nii.gz, .nrrd, .mha or .tif");
  }
  return warnings;
}

Encoder ImageWriter::Stage(const OutputName &output, const ImageHeader &header, Staging &staging) const {
  if (output.slices)
    return std::make_unique<StagedSlices>(*output.slices, header, output.format, options_, staging);
  const fs::path folder = staging.NewFolderBeside(output.path);
  // A header holds its data file's name, so a pair is written under its own.
  const bool pair = !output.data_path.empty();
  const fs::path staged =
      folder / (pair ? output.path.filename().string() : "image" + FindExtension(output.path)->text);
  if (pair)
    staging.Add(folder / output.data_path.filename(), output.data_path, options_.replace);
  staging.Add(staged, output.path, options_.replace);
  return CodecOf(output.format).new_encoder(header, staged, options_);
}

void ImageWriter::Write(const std::vector<Image> &images, const Workers &workers) const {
  const DicomStudy study;
  Staging staging;
  for (size_t index = 0; index < outputs_.size(); ++index) {
    const OutputName &output = outputs_[index];
    const Image &image = images.at(index);
    const ImageHeader &header = image.Header();
    const Workers part = workers.Step(index, outputs_.size());
    Explained(CannotWrite(output.path), [&] {
      part.Report(0);
      if (output.format == Format::Dicom)
        return StageDicom(output, image,
                          {study, index, header.derivation, header.change == Change::NewQuantity},
                          options_.replace, staging, part);
      const Encoder encoder = Stage(output, header, staging);
      encoder->Append(image.Data(), header.ByteCount(), part);
      encoder->Finish();
      part.Report(1);
    });
  }
  staging.Commit();
}

void ImageWriter::CheckWritesInParts(const std::vector<ImageHeader> &headers) const {
  for (size_t index = 0; index < outputs_.size(); ++index) {
    const OutputName &output = outputs_[index];
    const auto in_parts = CodecOf(output.format).encodes_in_parts;
    if (output.slices ? headers.at(index).Size(2) == 1
                      : in_parts != nullptr && !in_parts(headers.at(index), output.path, options_))
      throw std::runtime_error(
          Text("this ", FormatName(output.format),
               " output can only be written whole; write .mha, .nrrd or .nii, which can be "
               "written in slabs, or raise ",
               terms.memory));
  }
}

void ImageWriter::WriteInParts(const std::vector<ImageHeader> &headers,
                               const std::function<void(const Append &)> &produce) const {
  CheckWritesInParts(headers);
  Staging staging;
  std::vector<Encoder> encoders;
  for (const OutputName &output : outputs_)
    Explained(CannotWrite(output.path),
              [&] { encoders.push_back(Stage(output, headers.at(encoders.size()), staging)); });
  produce([&](size_t index, const std::byte *data, size_t bytes, const Workers &workers) {
    Explained(CannotWrite(outputs_.at(index).path), [&] { encoders[index]->Append(data, bytes, workers); });
  });
  for (size_t index = 0; index < outputs_.size(); ++index)
    Explained(CannotWrite(outputs_[index].path), [&] { encoders[index]->Finish(); });
  staging.Commit();
}

} // namespace voxfilt
