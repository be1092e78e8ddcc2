// VTK's legacy format, in which tracking's fields go to ParaView.
#ifndef VOXFILT_IO_VTK_FILE_H
#define VOXFILT_IO_VTK_FILE_H

#include "io/common/image_source.h"
#include "io/common/writing/file_encoder.h"

namespace voxfilt {

// Always throws, as these files are only written.
ImageSource OpenVtk(const std::filesystem::path &path, const ReadOptions &options);
Shortfall CheckVtkHolds(const ImageHeader &header, const WriteOptions &options);
Encoder NewVtkEncoder(const ImageHeader &header, const std::filesystem::path &path,
                      const WriteOptions &options);

} // namespace voxfilt

#endif
