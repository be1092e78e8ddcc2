#ifndef VOXFILT_IO_TIFF_OUTPUT_H
#define VOXFILT_IO_TIFF_OUTPUT_H

#include "handle.h"

#include <fstream>

namespace voxfilt {

// A new TIFF whose strips lie in one run, with all its directories after them. Left alone, libtiff puts each
// directory after its page, and tifffile reads such a stack of two pages as if nothing lay between them.
class TiffOutput {
public:
  // `strip_bytes` is what all the strips will take; 0 if that is not known, and the order is libtiff's.
  TiffOutput(const std::filesystem::path &path, bool big, uint64_t strip_bytes);
  TiffOutput(const TiffOutput &) = delete;
  TiffOutput &operator=(const TiffOutput &) = delete;

  // For the tags of the current page.
  TIFF *Handle() const { return tiff_.get(); }
  // Each throws on failure.
  void WriteStrip(size_t strip, std::string &bytes);
  void EndPage();
  void Close();

private:
  void Require(bool written) const;
  static tmsize_t Read(thandle_t self, void *to, tmsize_t bytes);
  static tmsize_t Write(thandle_t self, void *from, tmsize_t bytes);
  static toff_t Seek(thandle_t self, toff_t offset, int whence);

  std::filebuf file_;
  uint64_t position_ = 0;
  // Where the strips and the rest end so far. libtiff appends, and is told of one or the other.
  uint64_t strips_end_ = 0, end_ = 0;
  bool in_one_run_, in_strip_ = false;
  int failure_ = 0;
  // Last, as it writes while it closes.
  TiffHandle tiff_{nullptr, TIFFClose};
};

} // namespace voxfilt

#endif
