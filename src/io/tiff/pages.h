// A TIFF's directories, and the planes of pixels that they lead to.
#ifndef VOXFILT_IO_PAGES_H
#define VOXFILT_IO_PAGES_H

#include "handle.h"
#include "io/common/image_source.h"

#include <tuple>

namespace voxfilt {

struct Page {
  explicit Page(TIFF *tiff);

  auto Layout() const { return std::tie(width, height, bits, samples, sample_format, photometric); }
  // Of one plane, as it lies in a file that is not compressed.
  uint64_t StoredBytes() const { return (uint64_t{width} * samples * bits + 7) / 8 * height; }

  uint64_t offset;
  uint32_t width, height, depth;
  uint16_t bits, samples, sample_format, photometric, compression;
  bool separate, tiled;
  // Whether it is a small copy of another page, or its mask.
  bool lesser;
  std::string description;
};

struct Plane {
  // Among all the directories.
  size_t page;
  // How many planes lie before it in the page's depth, or in the bytes that follow the page.
  uint32_t skip = 0;
};

struct TiffPages {
  // Throws if a directory is damaged, or points past the file's end.
  explicit TiffPages(const std::filesystem::path &file);

  // Whether the first directory lists it, also where libtiff could make nothing of it.
  bool ListsTag(uint16_t number) const;
  // Those of all but the lesser pages, in the file's order.
  std::vector<Plane> Planes() const;
  // For a writer that gives only the first of several planes a directory. Throws unless the file holds them
  // all.
  std::vector<Plane> PlanesAfter(size_t page, double count) const;
  void Select(size_t page) const;
  // Reads those planes, each `channels` of which make a slice. Its header has their type and size, and no
  // more.
  ImageSource Open(const std::vector<Plane> &planes, int64_t channels,
                   const std::vector<int64_t> &stack_sizes) const;

  std::filesystem::path path;
  TiffHandle tiff;
  uint64_t file_bytes;
  std::vector<Page> pages;
};

} // namespace voxfilt

#endif
