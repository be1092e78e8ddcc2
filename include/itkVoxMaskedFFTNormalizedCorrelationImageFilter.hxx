#ifndef itkVoxMaskedFFTNormalizedCorrelationImageFilter_hxx
#define itkVoxMaskedFFTNormalizedCorrelationImageFilter_hxx

#include <algorithm>
#include <limits>

namespace itk
{
template <typename TInputImage, typename TOutputImage, typename TMaskImage>
VoxMaskedFFTNormalizedCorrelationImageFilter<TInputImage, TOutputImage, TMaskImage>::
  VoxMaskedFFTNormalizedCorrelationImageFilter()
{
  Self::SetPrimaryInputName("FixedImage");
  Self::AddRequiredInputName("MovingImage", 1);
  Self::AddOptionalInputName("FixedImageMask", 2);
  Self::AddOptionalInputName("MovingImageMask", 3);
}

template <typename TInputImage, typename TOutputImage, typename TMaskImage>
VoxOperation
VoxMaskedFFTNormalizedCorrelationImageFilter<TInputImage, TOutputImage, TMaskImage>::GetOperation() const
{
  VoxOperation operation;
  auto         parameters = VOX_INIT(vox_ncc_params);
  parameters.template_image = operation.TakeImage(this->GetMovingImage(), "moving image");
  parameters.mask = operation.TakeImage(this->GetFixedImageMask(), "fixed image mask");
  parameters.template_mask = operation.TakeImage(this->GetMovingImageMask(), "moving image mask");
  parameters.shape = VOX_SHAPE_FULL;
  parameters.method = static_cast<vox_method>(m_Method);
  parameters.boundary = VOX_BOUNDARY_CROP;
  // The stock product is rounded to RealPixelType, so that 0.7F of 10 pixels is 7, not 6.
  constexpr double Rounding = 1.0 + std::numeric_limits<RealPixelType>::epsilon() / 2.0;
  parameters.min_overlap = std::min(m_RequiredFractionOfOverlappingPixels * Rounding, 1.0);
  parameters.min_overlap_voxels =
    static_cast<int64_t>(std::min<SizeValueType>(m_RequiredNumberOfOverlappingPixels, VOX_MAX_KERNEL_VOXELS));
  operation.BindCorrelation(parameters);
  return operation;
}

template <typename TInputImage, typename TOutputImage, typename TMaskImage>
void
VoxMaskedFFTNormalizedCorrelationImageFilter<TInputImage, TOutputImage, TMaskImage>::GenerateOutputInformation()
{
  Superclass::GenerateOutputInformation();

  const TInputImage * const fixed = this->GetFixedImage();
  auto                      region = this->GetOutput()->GetLargestPossibleRegion();
  region.SetIndex(fixed->GetLargestPossibleRegion().GetIndex());
  this->GetOutput()->SetLargestPossibleRegion(region);
  this->GetOutput()->SetRequestedRegion(region);

  // Each score lies under the middle of the moving image, which is between pixels where its size is even.
  ContinuousIndex<double, ImageDimension> shift;
  for (unsigned int axis = 0; axis < ImageDimension; ++axis)
  {
    shift[axis] = (1.0 - static_cast<double>(this->GetMovingImage()->GetLargestPossibleRegion().GetSize(axis))) / 2;
  }
  RealPointType origin;
  fixed->TransformContinuousIndexToPhysicalPoint(shift, origin);
  this->GetOutput()->SetOrigin(origin);
}

template <typename TInputImage, typename TOutputImage, typename TMaskImage>
void
VoxMaskedFFTNormalizedCorrelationImageFilter<TInputImage, TOutputImage, TMaskImage>::PrintSelf(std::ostream & os,
                                                                                               Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "RequiredNumberOfOverlappingPixels: " << m_RequiredNumberOfOverlappingPixels << '\n';
  os << indent << "RequiredFractionOfOverlappingPixels: " << m_RequiredFractionOfOverlappingPixels << '\n';
  os << indent << "MaximumNumberOfOverlappingPixels: " << m_MaximumNumberOfOverlappingPixels << '\n';
  os << indent << "Method: " << m_Method << '\n';
}
} // namespace itk

#endif
