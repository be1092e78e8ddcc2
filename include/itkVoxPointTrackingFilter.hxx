#ifndef itkVoxPointTrackingFilter_hxx
#define itkVoxPointTrackingFilter_hxx

#include "itkImageToImageFilterCommon.h"

#include <algorithm>

namespace itk
{
template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints, typename TMaskImage>
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints, TMaskImage>::VoxPointTrackingFilter()
{
  Self::SetPrimaryInputName("FeaturePoints");
  Self::AddRequiredInputName("FixedImage", 1);
  Self::AddRequiredInputName("MovingImage", 2);
  Self::AddOptionalInputName("InitialDisplacements", 3);
  Self::AddOptionalInputName("MaskImage", 4);
  for (const auto index : { DisplacementsIndex, ScoresIndex, StatusesIndex, StrainsIndex })
  {
    Self::SetNthOutput(index, Self::MakeOutput(index));
  }
  for (const std::string name : { GradientsName, StandardErrorsName })
  {
    Self::SetOutput(name, Self::MakeOutput(name));
  }
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints, typename TMaskImage>
DataObject::Pointer
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints, TMaskImage>::MakeOutput(
  const ProcessObject::DataObjectIdentifierType & name)
{
  if (name == GradientsName)
  {
    return GradientsType::New().GetPointer();
  }
  if (name == StandardErrorsName)
  {
    return StandardErrorsType::New().GetPointer();
  }
  return Superclass::MakeOutput(name);
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints, typename TMaskImage>
DataObject::Pointer
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints, TMaskImage>::MakeOutput(
  ProcessObject::DataObjectPointerArraySizeType index)
{
  switch (index)
  {
    case DisplacementsIndex:
      return DisplacementsType::New().GetPointer();
    case ScoresIndex:
      return ScoresType::New().GetPointer();
    case StatusesIndex:
      return StatusesType::New().GetPointer();
    case StrainsIndex:
      return StrainsType::New().GetPointer();
    default:
      itkExceptionMacro("there is no output " << index);
  }
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints, typename TMaskImage>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints, TMaskImage>::VerifyPreconditions() const
{
  Superclass::VerifyPreconditions();
  if (m_ComputeDetails && this->GetMethod() != VoxTrackingMethodEnum::Refined)
  {
    itkExceptionMacro("ComputeDetails is only for the method refined, not " << this->GetMethod());
  }
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints, typename TMaskImage>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints, TMaskImage>::VerifyInputInformation() const
{
  this->VerifyImages(ImageToImageFilterCommon::GetGlobalDefaultCoordinateTolerance(),
                     ImageToImageFilterCommon::GetGlobalDefaultDirectionTolerance());
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints, typename TMaskImage>
std::vector<vox_point>
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints, TMaskImage>::ListPoints(
  const VoxTracker & tracker) const
{
  const FeaturePointsType * const features = this->GetFeaturePoints();
  const DisplacementsType * const guesses = this->GetInitialDisplacements();
  if (features->GetNumberOfPoints() == 0)
  {
    itkExceptionMacro("FeaturePoints holds no points");
  }

  std::vector<vox_point> points;
  points.reserve(features->GetNumberOfPoints());
  for (auto feature = features->GetPoints()->Begin(); feature != features->GetPoints()->End(); ++feature)
  {
    DisplacementType guess(0.0);
    if (guesses && !guesses->GetPointData(feature.Index(), &guess))
    {
      itkExceptionMacro("InitialDisplacements has no data for point " << feature.Index());
    }
    points.push_back(tracker.ToPixels(VoxTracker::Pad(feature.Value()), VoxTracker::Pad(guess)));
  }
  return points;
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints, typename TMaskImage>
template <typename TOutput, typename TDataOf>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints, TMaskImage>::FillOutput(TOutput & output,
                                                                                          TDataOf   dataOf) const
{
  // Directly, since an ITK container raises an event for each element that it is given.
  auto &       points = output.GetPoints()->CastToSTLContainer();
  auto &       data = output.GetPointData()->CastToSTLContainer();
  const auto & features = *this->GetFeaturePoints()->GetPoints();
  if constexpr (HasConsecutiveIdentifiers)
  {
    points.resize(features.Size());
    data.resize(features.Size());
  }
  size_t n = 0;
  for (auto feature = features.Begin(); feature != features.End(); ++feature)
  {
    points[feature.Index()] = feature.Value();
    data[feature.Index()] = dataOf(n++);
  }
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints, typename TMaskImage>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints, TMaskImage>::FillStrains()
{
  const std::vector<VoxTracker::MatrixType> & tensors = this->GetTracks().Strains;
  this->FillOutput(*this->GetStrains(), [&](size_t n) {
    StrainType strain;
    for (unsigned int row = 0; row < ImageDimension; ++row)
    {
      for (unsigned int column = row; column < ImageDimension; ++column)
      {
        strain(row, column) = tensors[n](row, column);
      }
    }
    return strain;
  });
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints, typename TMaskImage>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints, TMaskImage>::FillDetails(const VoxTracker & tracker)
{
  const std::vector<vox_motion_details> & details = this->GetTracks().Details;
  this->FillOutput(*this->GetDisplacementGradients(), [&](size_t n) {
    const VoxTracker::MatrixType padded = tracker.ToPhysicalGradient(details[n]);
    GradientType                 gradient;
    for (unsigned int row = 0; row < ImageDimension; ++row)
    {
      std::copy_n(padded[row], ImageDimension, gradient[row]);
    }
    return gradient;
  });
  this->FillOutput(*this->GetStandardErrors(),
                   [&](size_t n) { return DisplacementType(tracker.ToPhysicalError(details[n]).GetDataPointer()); });
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints, typename TMaskImage>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints, TMaskImage>::GenerateData()
{
  const auto reset = [](auto * output) {
    output->Initialize();
    // Or each later Update() would find its request unmet, and track again.
    output->SetRequestedRegionToLargestPossibleRegion();
    output->SetBufferedRegion(output->GetRequestedRegion());
  };
  reset(this->GetDisplacements());
  reset(this->GetScores());
  reset(this->GetStatuses());
  reset(this->GetStrains());
  reset(this->GetDisplacementGradients());
  reset(this->GetStandardErrors());

  const VoxTracker tracker = this->MakeTracker();
  this->Track(
    tracker, [&] { return this->ListPoints(tracker); }, m_ComputeDetails);
  if (this->GetComputeStrains())
  {
    this->FillStrains();
  }
  if (m_ComputeDetails)
  {
    this->FillDetails(tracker);
  }

  const std::vector<vox_motion> & motions = this->GetTracks().Motions;
  this->FillOutput(*this->GetDisplacements(),
                   [&](size_t n) { return DisplacementType(tracker.ToPhysical(motions[n]).GetDataPointer()); });
  this->FillOutput(*this->GetScores(), [&](size_t n) { return motions[n].score; });
  this->FillOutput(*this->GetStatuses(), [&](size_t n) { return static_cast<VoxPointStatusEnum>(motions[n].status); });
}

template <typename TFixedImage, typename TMovingImage, typename TFeaturePoints, typename TMaskImage>
void
VoxPointTrackingFilter<TFixedImage, TMovingImage, TFeaturePoints, TMaskImage>::PrintSelf(std::ostream & os,
                                                                                         Indent         indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "ComputeDetails: " << (m_ComputeDetails ? "On" : "Off") << '\n';
}
} // namespace itk

#endif
