#ifndef itkVoxMedianImageFilter_hxx
#define itkVoxMedianImageFilter_hxx

#include <cmath>

namespace itk
{
template <typename TInputImage, typename TOutputImage>
void
VoxMedianImageFilter<TInputImage, TOutputImage>::SetRadius(const RadiusType & radius)
{
  if (m_UsePhysicalRadius)
  {
    m_UsePhysicalRadius = false;
    this->Modified();
  }
  Superclass::SetRadius(radius);
}

template <typename TInputImage, typename TOutputImage>
void
VoxMedianImageFilter<TInputImage, TOutputImage>::SetPhysicalRadius(const PhysicalRadiusType & radius)
{
  if (!m_UsePhysicalRadius || m_PhysicalRadius != radius)
  {
    m_PhysicalRadius = radius;
    m_UsePhysicalRadius = true;
    this->Modified();
  }
}

template <typename TInputImage, typename TOutputImage>
void
VoxMedianImageFilter<TInputImage, TOutputImage>::GenerateOutputInformation()
{
  Superclass::GenerateOutputInformation();
  if (!m_UsePhysicalRadius)
  {
    return;
  }
  RadiusType radius{};
  for (unsigned int axis = 0; axis < ImageDimension; ++axis)
  {
    const double pixels = m_PhysicalRadius[axis] / this->GetInput()->GetSpacing()[axis];
    if (!(pixels >= 0 && pixels <= VOX_MAX_RADIUS))
    {
      itkExceptionMacro("PhysicalRadius must come to between 0 and " << VOX_MAX_RADIUS << " pixels, but comes to "
                                                                     << pixels << " along axis " << axis);
    }
    radius[axis] = static_cast<SizeValueType>(std::floor(pixels + 0.5));
  }
  Superclass::SetRadius(radius);
}

template <typename TInputImage, typename TOutputImage>
VoxOperation
VoxMedianImageFilter<TInputImage, TOutputImage>::GetOperation() const
{
  VoxOperation operation;
  auto         parameters = VOX_INIT(vox_rank_params);
  this->TakeWindow(operation, parameters, this->GetRadius());
  parameters.boundary = static_cast<vox_boundary>(m_Boundary);
  parameters.value = m_BoundaryValue;
  VoxKernel::BindRank(operation, parameters);
  if (m_Boundary != VoxBoundaryEnum::Nearest && m_Boundary != VoxBoundaryEnum::Default)
  {
    operation.UnsupportedByStockCode = "any boundary but nearest";
  }
  return operation;
}

template <typename TInputImage, typename TOutputImage>
void
VoxMedianImageFilter<TInputImage, TOutputImage>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "PhysicalRadius: " << m_PhysicalRadius << '\n';
  os << indent << "UsePhysicalRadius: " << (m_UsePhysicalRadius ? "On" : "Off") << '\n';
  os << indent << "Boundary: " << m_Boundary << '\n';
  os << indent << "BoundaryValue: " << m_BoundaryValue << '\n';
}
} // namespace itk

#endif
