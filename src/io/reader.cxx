#include "reader.h"

#include "dicom_series.h"
#include "errors.h"
#include "nifti_file.h"
#include "tiff_file.h"

#include <cerrno>
#include <fstream>

namespace voxfilt {
namespace {

namespace fs = std::filesystem;

Format FormatOf(const fs::path &path) {
  if (!fs::exists(path))
    throw std::runtime_error("there is no such file or folder");
  if (fs::is_directory(path))
    return Format::Dicom;
  if (!fs::is_regular_file(path))
    throw std::runtime_error("it is a pipe or a device; save the image to a file");
  if (!std::ifstream(path))
    throw std::runtime_error(std::generic_category().message(errno));
  if (fs::file_size(path) == 0)
    throw std::runtime_error("the file is empty");
  const Extension *extension = FindExtension(path);
  return extension != nullptr ? extension->format : Format::Dicom;
}

ImageSource Open(const fs::path &path, Format format) {
  switch (format) {
  case Format::Dicom: return OpenDicom(path);
  case Format::Nifti: return OpenNifti(path);
  case Format::Tiff: return OpenTiff(path);
  default: return OpenWithItk(path, format);
  }
}

} // namespace

ImageReader::ImageReader(fs::path path) : path_(std::move(path)) {
  Explained("cannot read " + Quoted(path_), [&] {
    format_ = FormatOf(path_);
    source_ = Open(path_, format_);
  });
  for (std::string &warning : source_.warnings)
    warning.insert(0, Quoted(path_) + ": ");
}

Image ImageReader::Read() const {
  return Explained("cannot read " + Quoted(path_), [&] {
    Image image(source_.header);
    source_.read(image.Data());
    return image;
  });
}

} // namespace voxfilt
