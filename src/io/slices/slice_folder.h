// A volume whose slices are numbered pictures in a folder.
#ifndef VOXFILT_IO_SLICE_FOLDER_H
#define VOXFILT_IO_SLICE_FOLDER_H

#include "io/common/image_source.h"
#include "numbered_name.h"

namespace voxfilt {

// Whether it is a pattern that names no one file, or a folder with more pictures than DICOM files.
bool NamesSlices(const std::filesystem::path &path);
// Of such a pattern or folder. Throws, naming a file, unless the folder's pictures differ in one number
// alone.
NumberedName SliceNames(const std::filesystem::path &path);
// Throws, naming a file, unless the numbers rise evenly and the slices are alike.
ImageSource OpenSlices(const std::filesystem::path &path, const ReadOptions &options);

} // namespace voxfilt

#endif
