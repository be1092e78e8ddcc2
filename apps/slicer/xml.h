#ifndef VOXFILT_APPS_SLICER_XML_H
#define VOXFILT_APPS_SLICER_XML_H

#include "modules.h"

namespace voxfilt {

// The description that Slicer builds the module's form from.
std::string XmlOf(const Module &module);

} // namespace voxfilt

#endif
