// What messages call the settings that a user can change.
#ifndef VOXFILT_IO_TERMS_H
#define VOXFILT_IO_TERMS_H

namespace voxfilt {

struct Terms {
  const char *series = "series";
  const char *size = "size", *input_type = "input type", *byte_order = "byte order";
  const char *output_type = "output type", *format = "the format", *output_folder = "an output folder";
  const char *compress = "compression", *replace = "permission", *memory = "the memory limit";
  const char *units = "the units";
};

// A program puts its own names here, before it opens any file.
inline Terms terms;

} // namespace voxfilt

#endif
