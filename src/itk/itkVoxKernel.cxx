#include "itkVoxKernel.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace itk
{
namespace
{
vox_rank_params
MakeRankParameters(vox_rank_filter filter, vox_boundary boundary, double value = 0)
{
  auto parameters = VOX_INIT(vox_rank_params);
  parameters.filter = filter;
  parameters.boundary = boundary;
  parameters.value = value;
  return parameters;
}
} // namespace

bool
VoxKernel::IsBox() const
{
  return !m_Signs.empty() && std::all_of(m_Signs.begin(), m_Signs.end(), [](int8_t sign) { return sign > 0; });
}

void
VoxKernel::GiveTo(VoxOperation & operation, vox_lengths & radius, const vox_view *& footprint) const
{
  int64_t size[3] = { 1, 1, 1 };
  radius = {};
  for (size_t axis = 0; axis < m_Radius.size(); ++axis)
  {
    if (axis < 3)
    {
      radius.along[axis] = static_cast<double>(m_Radius[axis]);
      size[axis] = 2 * static_cast<int64_t>(m_Radius[axis]) + 1;
    }
    else if (m_Radius[axis] != 0)
    {
      operation.Unsupported =
        "a window that reaches along axis " + std::to_string(axis) + " (only axes 0 to 2 are filtered)";
    }
  }
  if (this->IsBox())
  {
    return;
  }
  struct Footprint
  {
    std::vector<int8_t> Pixels;
    vox_view            View;
  };
  const auto held = std::make_shared<Footprint>(Footprint{ m_Signs, {} });
  held->Pixels.resize(std::max<size_t>(m_Signs.size(), 1)); // A Neighborhood starts with no pixel at all.
  held->View = vox_dense_view(held->Pixels.data(), VOX_INT8, size[0], size[1], size[2]);
  operation.Footprint = held;
  footprint = &held->View;
  radius = {};
}

void
VoxKernel::BindRank(VoxOperation & operation, const vox_rank_params & parameters)
{
  operation.Bind(vox_plan_rank, parameters);

  double pixels = 1, widest = 1;
  for (int axis = 0; axis < 3; ++axis)
  {
    const double width = parameters.footprint ? static_cast<double>(parameters.footprint->extent[axis])
                                              : 2 * parameters.radius.along[axis] + 1;
    pixels *= width;
    widest = std::max(widest, width);
  }
  const bool sorts = parameters.filter == VOX_RANK_MEDIAN || parameters.filter == VOX_RANK_PERCENTILE;
  const bool isBox = !parameters.footprint && parameters.window == VOX_WINDOW_BOX;
  if ((sorts && pixels > VOX_MAX_MEDIAN_WINDOW) || widest > 2 * VOX_MAX_RADIUS + 1)
  {
    operation.Unsupported = "a window of over " + std::to_string(VOX_MAX_MEDIAN_WINDOW) + " pixels, or a radius over " +
                            std::to_string(VOX_MAX_RADIUS);
  }
  else if (!isBox && (pixels > VOX_MAX_FOOTPRINT_VOXELS || widest > VOX_MAX_FOOTPRINT_WIDTH))
  {
    operation.Unsupported = "a ball or a footprint of over " + std::to_string(VOX_MAX_FOOTPRINT_VOXELS) +
                            " pixels, or wider than " + std::to_string(VOX_MAX_FOOTPRINT_WIDTH);
  }
}

VoxOperation
VoxKernel::Describe(vox_rank_params parameters, VoxOperation operation) const
{
  this->GiveTo(operation, parameters.radius, parameters.footprint);
  BindRank(operation, parameters);

  // Some stock algorithms count a negative pixel, and others do not.
  if (std::count(m_Signs.begin(), m_Signs.end(), 1) == 0 || std::count(m_Signs.begin(), m_Signs.end(), -1) != 0)
  {
    operation.Unsupported = "a kernel that is empty or has negative pixels";
  }
  // The stock classes do not mirror the kernel between their passes.
  else if ((parameters.filter == VOX_RANK_OPEN || parameters.filter == VOX_RANK_CLOSE) &&
           (m_Signs[m_Signs.size() / 2] == 0 || !std::equal(m_Signs.begin(), m_Signs.end(), m_Signs.rbegin())))
  {
    operation.Unsupported = "the stock opening or closing with a kernel that is asymmetric or lacks its centre";
  }
  return operation;
}

VoxOperation
VoxKernel::Rank(float rank) const
{
  vox_rank_params parameters = MakeRankParameters(VOX_RANK_PERCENTILE, VOX_BOUNDARY_CROP);
  parameters.percent = 100 * static_cast<double>(rank);
  parameters.form = VOX_PERCENTILE_ITK;
  return this->Describe(parameters);
}

VoxOperation
VoxKernel::DescribeGrayscale(const vox_rank_params & parameters, bool usesLines) const
{
  VoxOperation operation = this->Describe(parameters);
  operation.NeedsFinitePixels = true;
  // Slanted lines are traced across the image, so the window's shape changes from pixel to pixel.
  if (usesLines && !(m_HasLinesOfBox && this->IsBox()))
  {
    operation.Unsupported = "a kernel that is applied line by line, other than a box";
  }
  if (!std::isfinite(parameters.value))
  {
    operation.Unsupported = "the stock rules for NaN and infinity";
  }
  return operation;
}

VoxOperation
VoxKernel::GrayscalePass(vox_rank_filter rankFilter, bool usesLines, double boundary) const
{
  return this->DescribeGrayscale(MakeRankParameters(rankFilter, VOX_BOUNDARY_CONSTANT, boundary), usesLines);
}

VoxOperation
VoxKernel::GrayscalePasses(vox_rank_filter rankFilter, bool usesLines, bool safeBorder) const
{
  vox_rank_params parameters = MakeRankParameters(rankFilter, VOX_BOUNDARY_CROP);
  parameters.safe_border = safeBorder;
  return this->DescribeGrayscale(parameters, usesLines);
}

void
VoxKernel::Labels::GiveTo(VoxOperation & operation, vox_rank_params & parameters) const
{
  parameters.is_binary = 1;
  parameters.foreground = Foreground;
  parameters.background = Background;
  if (!AreIntegers)
  {
    operation.Unsupported = "a binary filter on real pixels, or into another type";
  }
  // A stock erosion then changes nothing, even where the kernel lacks its centre, and an opening only dilates.
  else if (Foreground == Background && (parameters.filter == VOX_RANK_MIN || parameters.filter == VOX_RANK_OPEN))
  {
    operation.Unsupported = "an erosion whose background is its foreground";
  }
}

VoxOperation
VoxKernel::Binary(vox_rank_filter rankFilter, const Labels & labels, bool boundaryToForeground) const
{
  const double    other = labels.Foreground == 0 ? 1 : 0;
  vox_rank_params parameters =
    MakeRankParameters(rankFilter, VOX_BOUNDARY_CONSTANT, boundaryToForeground ? labels.Foreground : other);
  VoxOperation operation;
  labels.GiveTo(operation, parameters);

  // Both stock filters paint the kernel around a pixel, so the window that a pixel sees is its mirror image.
  VoxKernel mirrored = *this;
  std::reverse(mirrored.m_Signs.begin(), mirrored.m_Signs.end());
  return mirrored.Describe(parameters, std::move(operation));
}

VoxOperation
VoxKernel::BinaryPair(vox_rank_filter rankFilter, const Labels & labels, bool safeBorder) const
{
  vox_rank_params parameters = MakeRankParameters(rankFilter, VOX_BOUNDARY_CROP);
  parameters.safe_border = safeBorder;
  VoxOperation operation;
  labels.GiveTo(operation, parameters);
  return this->Describe(parameters, std::move(operation));
}
} // namespace itk
