#ifndef itkVoxTrackingFilterBase_hxx
#define itkVoxTrackingFilterBase_hxx

#include <algorithm>

namespace itk
{
template <typename TFixedImage, typename TMovingImage, typename TParentFilter>
SizeValueType
VoxTrackingFilterBase<TFixedImage, TMovingImage, TParentFilter>::GetNumberOfFailedPoints() const
{
  const auto failed = [](const vox_motion & motion) { return motion.status != VOX_POINT_OK; };
  return static_cast<SizeValueType>(std::count_if(m_Tracks.Motions.begin(), m_Tracks.Motions.end(), failed));
}

template <typename TFixedImage, typename TMovingImage, typename TParentFilter>
auto
VoxTrackingFilterBase<TFixedImage, TMovingImage, TParentFilter>::FromSize(const ImageSizeType & size) -> LengthsType
{
  LengthsType lengths;
  std::copy(size.begin(), size.end(), lengths.Begin());
  return lengths;
}

template <typename TFixedImage, typename TMovingImage, typename TParentFilter>
vox_lengths
VoxTrackingFilterBase<TFixedImage, TMovingImage, TParentFilter>::ToCoreLengths(const LengthsType & lengths) const
{
  vox_lengths result{ {}, m_UseImageSpacing ? VOX_UNITS_MM : VOX_UNITS_VOXELS };
  std::copy(lengths.Begin(), lengths.End(), result.along);
  return result;
}

template <typename TFixedImage, typename TMovingImage, typename TParentFilter>
void
VoxTrackingFilterBase<TFixedImage, TMovingImage, TParentFilter>::VerifyImages(double coordinateTolerance,
                                                                              double directionTolerance) const
{
  VoxTracker::VerifyImages(*this,
                           VoxTracker::PlacedImage(*this->GetFixedImage()),
                           VoxTracker::PlacedImage(*this->GetMovingImage()),
                           coordinateTolerance,
                           directionTolerance);
}

template <typename TFixedImage, typename TMovingImage, typename TParentFilter>
void
VoxTrackingFilterBase<TFixedImage, TMovingImage, TParentFilter>::VerifyPreconditions() const
{
  Superclass::VerifyPreconditions();
  if (m_NumberOfPasses < 1 || m_NumberOfPasses > VOX_MAX_PASSES)
  {
    itkExceptionMacro("NumberOfPasses must be from 1 to " << VOX_MAX_PASSES << ", but is " << m_NumberOfPasses);
  }
}

template <typename TFixedImage, typename TMovingImage, typename TParentFilter>
void
VoxTrackingFilterBase<TFixedImage, TMovingImage, TParentFilter>::GenerateInputRequestedRegion()
{
  for (const auto & input : this->GetInputs())
  {
    if (input)
    {
      input->SetRequestedRegionToLargestPossibleRegion();
    }
  }
}

template <typename TFixedImage, typename TMovingImage, typename TParentFilter>
VoxTracker
VoxTrackingFilterBase<TFixedImage, TMovingImage, TParentFilter>::MakeTracker()
{
  auto parameters = VOX_INIT(vox_track_params);
  parameters.method = static_cast<vox_track_method>(m_Method);
  parameters.radius = this->ToCoreLengths(m_BlockRadius);
  parameters.search = this->ToCoreLengths(m_SearchRadius);
  parameters.min_score = m_MinimumScore;
  parameters.round_step = m_RoundingStep;
  parameters.given = m_Given;
  parameters.passes = static_cast<int32_t>(m_NumberOfPasses);
  return { *this, m_Context, VoxTracker::PlacedImage(*this->GetFixedImage()), parameters };
}

template <typename TFixedImage, typename TMovingImage, typename TParentFilter>
void
VoxTrackingFilterBase<TFixedImage, TMovingImage, TParentFilter>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "Method: " << m_Method << '\n';
  os << indent << "BlockRadius: " << m_BlockRadius << '\n';
  os << indent << "SearchRadius: " << m_SearchRadius << '\n';
  os << indent << "UseImageSpacing: " << (m_UseImageSpacing ? "On" : "Off") << '\n';
  os << indent << "MinimumScore: " << this->GetMinimumScore() << '\n';
  os << indent << "RoundingStep: " << this->GetRoundingStep() << '\n';
  os << indent << "NumberOfPasses: " << m_NumberOfPasses << '\n';
  os << indent << "Backend: " << m_Backend << '\n';
  os << indent << "Context: " << m_Context << '\n';
  os << indent << "BackendUsed: " << this->GetBackendUsed() << '\n';
  os << indent << "MethodUsed: " << this->GetMethodUsed() << '\n';
  os << indent << "NumberOfPoints: " << this->GetNumberOfPoints() << '\n';
  os << indent << "NumberOfFailedPoints: " << this->GetNumberOfFailedPoints() << '\n';
}
} // namespace itk

#endif
