#ifndef itkVoxDisplacementFieldImageFilter_hxx
#define itkVoxDisplacementFieldImageFilter_hxx

namespace itk
{
template <typename TFixedImage, typename TMovingImage, typename TDisplacementField>
VoxDisplacementFieldImageFilter<TFixedImage, TMovingImage, TDisplacementField>::VoxDisplacementFieldImageFilter()
{
  Self::SetPrimaryInputName("FixedImage");
  Self::AddRequiredInputName("MovingImage", 1);
}

template <typename TFixedImage, typename TMovingImage, typename TDisplacementField>
void
VoxDisplacementFieldImageFilter<TFixedImage, TMovingImage, TDisplacementField>::GenerateData()
{
  DisplacementFieldType * const field = this->GetOutput();
  try
  {
    const VoxTracker tracker = this->MakeTracker();
    if (m_TrackingTime.GetMTime() < field->GetPipelineMTime())
    {
      const auto step = m_HasGridStep ? std::optional(this->ToCoreLengths(m_GridStep)) : std::nullopt;
      this->Track(tracker, [&] { return tracker.MakeGrid(step); });
      m_TrackingTime.Modified();
    }
    this->AllocateOutputs();
    tracker.FillField(this->GetTracks(), m_KeepGaps, VoxImageBuffer(*field));
  }
  catch (...)
  {
    // Or the pipeline could take a half-written buffer for an up-to-date one.
    field->ReleaseData();
    throw;
  }
  this->UpdateProgress(1.0F);
}

template <typename TFixedImage, typename TMovingImage, typename TDisplacementField>
void
VoxDisplacementFieldImageFilter<TFixedImage, TMovingImage, TDisplacementField>::PrintSelf(std::ostream & os,
                                                                                          Indent         indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "GridStep: " << m_GridStep << '\n';
  os << indent << "KeepGaps: " << (m_KeepGaps ? "On" : "Off") << '\n';
}
} // namespace itk

#endif
