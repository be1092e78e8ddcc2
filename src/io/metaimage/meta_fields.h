// A MetaImage's header as text.
#ifndef VOXFILT_IO_META_FIELDS_H
#define VOXFILT_IO_META_FIELDS_H

#include "io/common/image_source.h"

namespace voxfilt {

// ElementDataFile is a header's last field.
uint64_t MetaHeaderLength(const std::filesystem::path &path);
// Throws for a value that MetaIO would misread without a word.
void CheckMetaFields(const std::filesystem::path &path);
// Converts the lengths that ITK read to millimetres, and keeps the fields that ITK does not.
void ReadMetaFields(const std::filesystem::path &path, ImageSource &source);
// Whether a MetaImage can say this, and no reader would take it for one of the format's own fields.
bool FitsMetaImage(const KeyValue &pair, const ImageHeader &header);
// `data_file` is "" for voxels that follow the header.
std::string MetaHeaderText(const ImageHeader &header, bool deflate, const std::string &data_file,
                           uint64_t stored_bytes);

} // namespace voxfilt

#endif
