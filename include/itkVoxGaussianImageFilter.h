#ifndef itkVoxGaussianImageFilter_h
#define itkVoxGaussianImageFilter_h

#include "itkVoxMaskedImageFilter.h"

namespace itk
{
/** \class VoxGaussianImageFilter
 * \brief Blurs with a sampled, normalised Gaussian, as SciPy and MATLAB do.
 *
 * With a Constant boundary of 0 it equals MATLAB's convn(..., 'same') with that kernel.
 *
 * \sa VoxDiscreteGaussianImageFilter
 * \ingroup Voxfilt
 */
template <typename TInputImage, typename TOutputImage = VoxRealImage<TInputImage>>
class ITK_TEMPLATE_EXPORT VoxGaussianImageFilter : public VoxMaskedImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(VoxGaussianImageFilter);

  using Self = VoxGaussianImageFilter;
  using Superclass = VoxMaskedImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkTypeMacro(VoxGaussianImageFilter, VoxMaskedImageFilter);

  static constexpr unsigned int ImageDimension = TInputImage::ImageDimension;
  using SigmaArrayType = FixedArray<double, ImageDimension>;
  using RadiusType = Size<ImageDimension>;

  /** The standard deviation along each axis; 0 leaves that axis alone. The default is 1. */
  itkSetMacro(SigmaArray, SigmaArrayType);
  itkGetConstReferenceMacro(SigmaArray, SigmaArrayType);

  void
  SetSigma(const SigmaArrayType & sigma)
  {
    this->SetSigmaArray(sigma);
  }

  void
  SetSigma(double sigma)
  {
    this->SetSigmaArray(SigmaArrayType::Filled(sigma));
  }

  /** The standard deviation along the first axis. */
  double
  GetSigma() const
  {
    return m_SigmaArray[0];
  }

  /** Whether sigma is in physical units, as by default, or in pixels. */
  itkSetMacro(UseImageSpacing, bool);
  itkGetConstMacro(UseImageSpacing, bool);
  itkBooleanMacro(UseImageSpacing);

  /** The kernel's radius in sigmas. The default is 4. */
  itkSetMacro(Truncate, double);
  itkGetConstMacro(Truncate, double);

  /** The kernel's radius in pixels. Setting it turns UseKernelRadius on. */
  void
  SetKernelRadius(const RadiusType & radius);

  void
  SetKernelRadius(SizeValueType radius)
  {
    this->SetKernelRadius(RadiusType::Filled(radius));
  }

  itkGetConstReferenceMacro(KernelRadius, RadiusType);

  /** Whether KernelRadius replaces Truncate. */
  itkSetMacro(UseKernelRadius, bool);
  itkGetConstMacro(UseKernelRadius, bool);
  itkBooleanMacro(UseKernelRadius);

  /** The default is Nearest. */
  itkSetMacro(Boundary, VoxBoundaryEnum);
  itkGetConstMacro(Boundary, VoxBoundaryEnum);

  /** What lies beyond a Constant boundary. The default is 0. */
  itkSetMacro(BoundaryValue, double);
  itkGetConstMacro(BoundaryValue, double);

protected:
  VoxGaussianImageFilter() = default;
  ~VoxGaussianImageFilter() override = default;

  VoxOperation
  GetOperation() const override;

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

private:
  SigmaArrayType  m_SigmaArray{ SigmaArrayType::Filled(1.0) };
  bool            m_UseImageSpacing{ true };
  double          m_Truncate{ 4.0 };
  RadiusType      m_KernelRadius{};
  bool            m_UseKernelRadius{ false };
  VoxBoundaryEnum m_Boundary{ VoxBoundaryEnum::Nearest };
  double          m_BoundaryValue{ 0.0 };
};
} // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#  include "itkVoxGaussianImageFilter.hxx"
#endif

#endif
