#include "itkVoxEnums.h"

#include <initializer_list>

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

template <typename TEnum>
const char *
NameOf(TEnum value, std::initializer_list<const char *> namesInOrder)
{
  const auto index = static_cast<size_t>(value);
  return index < namesInOrder.size() ? namesInOrder.begin()[index] : "invalid";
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
operator<<(std::ostream & out, VoxEnums::Outside value)
{
  return out << NameOf(value, { "default", "keep", "fill", "value" });
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::Window value)
{
  return out << (value == VoxEnums::Window::Footprint ? "footprint" : NameOf(value, { "box", "ball" }));
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::RankFilter value)
{
  return out << NameOf(value, { "median", "percentile", "min", "max", "open", "close", "despeckle" });
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::Specks value)
{
  return out << NameOf(value, { "both", "bright", "dark" });
}

std::ostream &
operator<<(std::ostream & out, VoxEnums::GaussianForm value)
{
  return out << NameOf(value, { "sampled", "itk", "recursive" });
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
