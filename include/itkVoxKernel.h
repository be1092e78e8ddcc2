#ifndef itkVoxKernel_h
#define itkVoxKernel_h

#include "VoxfiltExport.h"
#include "itkNeighborhood.h"
#include "itkVoxOperation.h"

#include <cstdint>
#include <vector>

namespace itk
{
template <unsigned int VDimension>
class FlatStructuringElement;

/** \class VoxKernel
 * \brief A flat structuring element, and what each stock filter does with one. For the Vox filters' own use.
 * \ingroup Voxfilt
 */
class Voxfilt_EXPORT VoxKernel
{
public:
  template <typename TKernel>
  explicit VoxKernel(const TKernel & kernel)
    : m_Signs(kernel.Size())
    , m_HasLinesOfBox(HasLinesOfBox(&kernel))
  {
    const auto radius = kernel.GetRadius();
    m_Radius.assign(radius.begin(), radius.end());
    const auto * pixel = kernel.Begin();
    for (int8_t & sign : m_Signs)
    {
      const auto value = static_cast<double>(*pixel++);
      sign = static_cast<int8_t>(value > 0 ? 1 : (value == 0 ? 0 : -1));
    }
  }

  /** Sets the radius if the kernel is a whole box, and otherwise the footprint, which the operation then holds. */
  void
  GiveTo(VoxOperation & operation, vox_lengths & radius, const vox_view *& footprint) const;

  VoxOperation
  Rank(float rank) const;

  /** A dilation or an erosion. */
  template <typename TFilter>
  static VoxOperation
  Grayscale(const TFilter & filter, vox_rank_filter rankFilter)
  {
    return VoxKernel(filter.GetKernel())
      .GrayscalePass(rankFilter, UsesLines(filter), static_cast<double>(filter.GetBoundary()));
  }

  /** An opening or a closing. */
  template <typename TFilter>
  static VoxOperation
  GrayscalePair(const TFilter & filter, vox_rank_filter rankFilter)
  {
    return VoxKernel(filter.GetKernel()).GrayscalePasses(rankFilter, UsesLines(filter), filter.GetSafeBorder());
  }

  /** The values of a binary filter. */
  struct Voxfilt_EXPORT Labels
  {
    template <typename TFilter>
    Labels(const TFilter & filter, double background)
      : Foreground(static_cast<double>(filter.GetForegroundValue()))
      , Background(background)
      , AreIntegers(
          std::is_integral_v<typename TFilter::InputImageType::PixelType> &&
          std::is_same_v<typename TFilter::InputImageType::PixelType, typename TFilter::OutputImageType::PixelType>)
    {}

    /** Makes the parameters binary. */
    void
    GiveTo(VoxOperation & operation, vox_rank_params & parameters) const;

    double Foreground;
    double Background;
    bool   AreIntegers;
  };

  /** A dilation or an erosion. */
  VoxOperation
  Binary(vox_rank_filter rankFilter, const Labels & labels, bool boundaryToForeground) const;

  /** An opening or a closing. */
  VoxOperation
  BinaryPair(vox_rank_filter rankFilter, const Labels & labels, bool safeBorder) const;

  /** Binds parameters that count in pixels. A window past the core's limits makes the operation unsupported. */
  static void
  BindRank(VoxOperation & operation, const vox_rank_params & parameters);

private:
  template <unsigned int VDimension>
  static bool
  HasLinesOfBox(const FlatStructuringElement<VDimension> * kernel)
  {
    typename FlatStructuringElement<VDimension>::DecompType lines;
    for (unsigned int axis = 0; axis < VDimension; ++axis)
    {
      if (kernel->GetRadius(axis) != 0)
      {
        lines.emplace_back().Fill(0);
        lines.back()[axis] = static_cast<float>(kernel->GetSize(axis));
      }
    }
    return kernel->GetDecomposable() && kernel->GetLines() == lines;
  }

  static bool
  HasLinesOfBox(const void *)
  {
    return false;
  }

  /** The anchor and van Herk algorithms read the kernel's lines, and not its pixels. */
  template <typename TFilter>
  static bool
  UsesLines(const TFilter & filter)
  {
    return filter.GetAlgorithm() == TFilter::AlgorithmEnum::ANCHOR ||
           filter.GetAlgorithm() == TFilter::AlgorithmEnum::VHGW;
  }

  VoxOperation
  GrayscalePass(vox_rank_filter rankFilter, bool usesLines, double boundary) const;

  VoxOperation
  GrayscalePasses(vox_rank_filter rankFilter, bool usesLines, bool safeBorder) const;

  VoxOperation
  DescribeGrayscale(const vox_rank_params & parameters, bool usesLines) const;

  /** The operation of these parameters, with this kernel as their window. */
  VoxOperation
  Describe(vox_rank_params parameters, VoxOperation operation = {}) const;

  bool
  IsBox() const;

  std::vector<SizeValueType> m_Radius;
  std::vector<int8_t>        m_Signs;
  bool                       m_HasLinesOfBox;
};
} // namespace itk

#endif
