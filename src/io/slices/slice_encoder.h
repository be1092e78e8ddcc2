#ifndef VOXFILT_IO_SLICE_ENCODER_H
#define VOXFILT_IO_SLICE_ENCODER_H

#include "io/common/writing/file_encoder.h"
#include "numbered_name.h"

namespace voxfilt {

// The header that the files of a volume's slices are checked with. Throws unless it has one axis of slices.
ImageHeader HeaderOfSlices(const ImageHeader &volume);
// Writes each slice as a picture in `names.folder`. It takes whole slices. They keep the numbers of the
// input's, and otherwise count from 0.
Encoder NewSliceEncoder(const ImageHeader &volume, NumberedName names, Format format,
                        const WriteOptions &options);

} // namespace voxfilt

#endif
