#include "itkVoxEnums.h"

namespace itk
{
namespace
{
template <typename TEnum, typename TCoreEnum>
const char *
NameOf(TEnum value, const char * (*coreName)(TCoreEnum))
{
  const char * const name = coreName(static_cast<TCoreEnum>(value));
  return name ? name : "invalid";
}
} // namespace

std::ostream &
operator<<(std::ostream & out, VoxEnums::Backend value)
{
  const char * const name = value == VoxEnums::Backend::Stock ? "stock" : NameOf(value, vox_backend_name);
  return out << (value == VoxEnums::Backend::Default ? "default" : name);
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::Boundary value)
{
  return out << (value == VoxEnums::Boundary::Default ? "default" : NameOf(value, vox_boundary_name));
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::Shape value)
{
  return out << NameOf(value, vox_shape_name);
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::Method value)
{
  return out << NameOf(value, vox_method_name);
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::TrackingMethod value)
{
  return out << NameOf(value, vox_track_method_name);
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::PointStatus value)
{
  return out << NameOf(value, vox_point_status_name);
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::StrainForm value)
{
  return out << NameOf(value, vox_strain_form_name);
}
} // namespace itk
