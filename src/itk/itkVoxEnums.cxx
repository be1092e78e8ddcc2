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
  if (value == VoxEnums::Boundary::Default)
  {
    return out << "default";
  }
  const char * name = vox_boundary_name(static_cast<vox_boundary>(value));
  return out << (name ? name : "invalid");
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::Shape value)
{
  const char * name = vox_shape_name(static_cast<vox_shape>(value));
  return out << (name ? name : "invalid");
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::Method value)
{
  const char * name = vox_method_name(static_cast<vox_method>(value));
  return out << (name ? name : "invalid");
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::TrackingMethod value)
{
  const char * name = vox_track_method_name(static_cast<vox_track_method>(value));
  return out << (name ? name : "invalid");
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::PointStatus value)
{
  const char * name = vox_point_status_name(static_cast<vox_point_status>(value));
  return out << (name ? name : "invalid");
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::StrainForm value)
{
  const char * name = vox_strain_form_name(static_cast<vox_strain_form>(value));
  return out << (name ? name : "invalid");
}
} // namespace itk
