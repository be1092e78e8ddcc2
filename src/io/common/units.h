// Units of length and time, as files and users spell them.
#ifndef VOXFILT_IO_UNITS_H
#define VOXFILT_IO_UNITS_H

#include <string>

namespace voxfilt {

// Each is 0 for what is no such unit.
double MillimetresIn(const std::string &unit);
double SecondsIn(const std::string &unit);

} // namespace voxfilt

#endif
