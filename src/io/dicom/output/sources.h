#ifndef VOXFILT_IO_DICOM_OUTPUT_SOURCES_H
#define VOXFILT_IO_DICOM_OUTPUT_SOURCES_H

#include "attributes.h"
#include "io/dicom/origin.h"

#include <map>
#include <memory>
#include <mutex>

namespace voxfilt::dicom_output {

// The headers of the files that an image was read from. Threads may share it.
class Sources {
public:
  // Null for an image that did not come from DICOM.
  explicit Sources(const DicomOrigin *origin);

  // Adds the plane's attributes, without its pixels, to `data`. Those that a multi-frame file keeps in
  // functional groups come to the top level.
  void Copy(const DicomPlane &plane, DcmItem &data);

private:
  // A file is parsed once, and held until each of its planes has been copied.
  struct File {
    std::mutex mutex;
    std::unique_ptr<DcmFileFormat> parsed;
    int64_t planes_left = 0;
  };
  std::map<std::filesystem::path, File> files_;
};

} // namespace voxfilt::dicom_output

#endif
