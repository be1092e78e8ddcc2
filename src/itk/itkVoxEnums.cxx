#include "itkVoxEnums.h"

namespace itk
{
std::ostream &
operator<<(std::ostream & out, VoxEnums::Backend value)
{
  if (value == VoxEnums::Backend::Default)
  {
    return out << "default";
  }
  if (value == VoxEnums::Backend::Stock)
  {
    return out << "stock";
  }
  const char * name = vox_backend_name(static_cast<vox_backend>(value));
  return out << (name ? name : "invalid");
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::Boundary value)
{
  const char * name = vox_boundary_name(static_cast<vox_boundary>(value));
  return out << (name ? name : "invalid");
}
} // namespace itk
