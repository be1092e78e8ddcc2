#ifndef itkVoxOverrideList_h
#define itkVoxOverrideList_h

#include "itkLightObject.h"

#include <cstdint>
#include <vector>

namespace itk::VoxOverrides
{
/** The names are typeid's, by which New() asks the factories. */
struct Entry
{
  const char * StockName;
  const char * VoxName;
  LightObject::Pointer (*Create)();
};

/** The overrides for inputs of one pixel type. The build compiles it once for each type in VOXFILT_FACTORY_TYPES. */
template <typename TPixel>
std::vector<Entry>
ListOverrides();
} // namespace itk::VoxOverrides

#endif
