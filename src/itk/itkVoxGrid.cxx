#include "itkVoxGrid.h"

#include "itkVoxBridge.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace itk
{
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
} // namespace itk
