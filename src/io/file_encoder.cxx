#include "file_encoder.h"

#include "raw_file.h"
#include "tiff_file.h"

namespace voxfilt {

void EncodeFile(const Image &image, const std::filesystem::path &path, const Extension &extension,
                const WriteOptions &options, const Effort &effort) {
  SilenceTiffLibrary();
  if (extension.format == Format::Raw)
    WriteRaw(image, path, options.raw);
  else
    WriteWithItk(image, path, extension.format);
  effort.Report(1);
}

} // namespace voxfilt
