// Reading a call as Slicer makes it.
#ifndef VOXFILT_APPS_SLICER_CALL_H
#define VOXFILT_APPS_SLICER_CALL_H

#include "modules.h"

namespace voxfilt {

// What the command line would have been given, by the names of the fields and of the flags that every module
// has: xml, help, version and returnparameterfile. Throws UsageError.
Typed ReadCall(const Module &module, int argc, char **argv);

std::string UsageOf(const Module &module);

} // namespace voxfilt

#endif
