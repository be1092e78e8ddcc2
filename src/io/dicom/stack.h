// Planes of one grid, put in order along z and in time.
#ifndef VOXFILT_IO_DICOM_STACK_H
#define VOXFILT_IO_DICOM_STACK_H

#include "planes.h"

namespace voxfilt::dicom {

// How two planes differ that cannot be slices of one volume, or null.
const char *Mismatch(const Plane &first, const Plane &second);
std::vector<Planes> SplitByGrid(Planes planes);

// The planes at each position, from the lowest along the normal, each list in the order of time.
std::vector<Planes> ByPosition(Planes planes);
bool SamePosition(const Plane &a, const Plane &b);

struct Stack {
  // z runs fastest, then the volumes.
  Planes planes;
  size_t slices = 0;
  // From one slice to the next, on average.
  Vector step{};
  // Of that step from the normal, in degrees.
  double tilt = 0;
  // The farthest that a slice lies from where those steps put it, in millimetres.
  double deviation = 0;
  // Why that is too far, or "".
  std::string irregularity;
  // From one volume to the next, in seconds, or 0.
  double interval = 0;
  // Whether a volume misses its time on that scale by a good part of it.
  bool uneven_times = false;
  // Why the planes make no volumes, or "". Only `planes` and `slices` are then set.
  std::string fault;

  size_t Volumes() const { return planes.size() / slices; }
};

Stack MakeStack(Planes planes);

} // namespace voxfilt::dicom

#endif
