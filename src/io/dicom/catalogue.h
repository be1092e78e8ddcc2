// The series in a set of DICOM files, and the parts of each that make an image.
#ifndef VOXFILT_IO_DICOM_CATALOGUE_H
#define VOXFILT_IO_DICOM_CATALOGUE_H

#include "file.h"
#include "stack.h"

namespace voxfilt::dicom {

struct Part {
  // As ReadOptions::series takes it.
  std::string name;
  // What sets it apart, as in "TE 4.6 ms".
  std::string label;
  Stack stack;
};

struct Series {
  std::shared_ptr<const File> first_file;
  // Of the first file that cannot be read, or "".
  std::string fault;
  std::vector<Part> parts;
  // Why the parts are not volumes of one image, as in "mixed orientations", or "".
  std::string division;
};

// In the order of their numbers.
std::vector<Series> SortIntoSeries(std::vector<Header> images);

// Those that a number, a part's name or a UID picks, with the parts that it picks. Failing that, those of a
// modality or a description, or else with the words in their description. "" picks all.
std::vector<Series> Pick(std::vector<Series> all, const std::string &choice);

// A table, with a line for each series and for each of several parts.
std::vector<std::string> ListSeries(const std::vector<Series> &all);

} // namespace voxfilt::dicom

#endif
