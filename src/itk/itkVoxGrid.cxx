#include "itkVoxGrid.h"

#include "itkVoxBridge.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace itk
{
VoxGrid
VoxGrid::Section(size_t axes) const
{
  VoxGrid section = *this;
  section.m_Spacing.resize(axes);
  section.m_FirstPixel.resize(axes);
  section.m_Direction.resize(axes * axes);
  for (size_t i = 0; i < axes * axes; ++i)
  {
    section.m_Direction[i] = m_Direction[i / axes * m_Spacing.size() + i % axes];
  }
  return section;
}

std::string
VoxGrid::DescribeDifference(const std::string & name,
                            const VoxGrid &     other,
                            const std::string & otherName,
                            double              coordinateTolerance,
                            double              directionTolerance) const
{
  const double lengthTolerance = std::abs(coordinateTolerance * m_Spacing.front());
  for (const auto & [what, member, tolerance] :
       { std::tuple("spacing", &VoxGrid::m_Spacing, lengthTolerance),
         std::tuple("direction", &VoxGrid::m_Direction, directionTolerance),
         std::tuple(
           "first pixel's position, from the origin and the start index,", &VoxGrid::m_FirstPixel, lengthTolerance) })
  {
    const std::vector<double> &ours = this->*member, &theirs = other.*member;
    const auto                 close = [limit = tolerance](double a, double b) { return std::abs(a - b) <= limit; };
    if (!std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(), close))
    {
      return VoxBridge::ContrastNumbers(what, ours, name, theirs, otherName);
    }
  }
  return {};
}

void
VoxGrid::VerifyMask(const ProcessObject & filter,
                    const std::string &   name,
                    const VoxGrid &       mask,
                    double                coordinateTolerance,
                    double                directionTolerance) const
{
  const std::string difference = this->DescribeDifference(name, mask, "mask", coordinateTolerance, directionTolerance);
  if (!difference.empty())
  {
    VoxBridge::Throw(filter,
                     "a mask must occupy the same physical space as its image, but " + difference +
                       "; resample the mask, or if its pixels already match, call CopyInformation");
  }
}
} // namespace itk
