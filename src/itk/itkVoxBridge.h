// What every call from an ITK filter to the core needs: views, progress and exceptions.
#ifndef itkVoxBridge_h
#define itkVoxBridge_h

#include "itkProcessObject.h"
#include "itkVoxEnums.h"
#include "itkVoxImageBuffer.h"

#include <exception>
#include <string>

namespace itk::VoxBridge
{
constexpr unsigned int CoreDimension = 3;

template <typename TException = ExceptionObject>
[[noreturn]] void
Throw(const ProcessObject & filter, const std::string & cause)
{
  TException exception(__FILE__, __LINE__);
  exception.SetLocation(filter.GetNameOfClass());
  exception.SetDescription(std::string(filter.GetNameOfClass()) + ": " + cause);
  throw TException(exception);
}

void
Check(const ProcessObject & filter, vox_status status);

unsigned int
CountCoreAxes(const ImageIORegion & region);

vox_box
ToBox(const ImageIORegion & region, const ImageIORegion & largest);

/** The type, extent and spacing: all that a plan reads. */
vox_view
DescribeImage(const VoxImageBuffer & image);

/** A batch's items count through the components, then through the region's axes past the third. */
SizeValueType
CountItems(const VoxImageBuffer & image, const ImageIORegion & region);

vox_view
ViewItem(const VoxImageBuffer & image, const ImageIORegion & region, SizeValueType item);

/** Throws unless the buffer holds the whole image. */
void
VerifyWhole(const ProcessObject & filter, const VoxImageBuffer & image, const std::string & name);

/** Passes the core's progress to a filter's observers, and holds what they throw until the C call is over. */
struct ProgressRelay
{
  /** With the filter's thread limit. They point to this relay. */
  vox_run_options
  MakeOptions(VoxBackendEnum backend);

  /** Throws what an observer threw, or for an abort, or for the status. */
  void
  Finish(vox_status status) const;

  ProcessObject &    filter;
  SizeValueType      itemCount{ 1 };
  SizeValueType      item{ 0 };
  std::exception_ptr thrown{};
};
} // namespace itk::VoxBridge

#endif
