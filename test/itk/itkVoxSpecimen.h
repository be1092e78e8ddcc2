// Pairs of speckle images with a known motion between them.
#ifndef itkVoxSpecimen_h
#define itkVoxSpecimen_h

#include "itkPointSet.h"
#include "itkVoxTestSupport.h"

namespace itk::VoxTest
{
using Picture = Image<float, 2>;
using Vector2 = Vector<double, 2>;

template <unsigned int VDimension>
Matrix<double, VDimension, VDimension>
FromRows(const double (&values)[VDimension * VDimension])
{
  return Matrix<double, VDimension, VDimension>(vnl_matrix_fixed<double, VDimension, VDimension>(values));
}

/** In the plane of the first two axes, unless others are given. */
template <unsigned int VDimension>
Matrix<double, VDimension, VDimension>
TurnBy(double degrees, unsigned int from = 0, unsigned int to = 1)
{
  Matrix<double, VDimension, VDimension> turn;
  turn.SetIdentity();
  turn(from, from) = turn(to, to) = std::cos(degrees * Math::pi_over_180);
  turn(to, from) = std::sin(degrees * Math::pi_over_180);
  turn(from, to) = -turn(to, from);
  return turn;
}

/** Speckle before and after an affine motion about its middle, on a grid that is offset, uneven and turned. */
template <unsigned int VDimension>
struct Specimen
{
  using ImageType = Image<float, VDimension>;
  using PointType = Point<double, VDimension>;
  using VectorType = Vector<double, VDimension>;
  using MatrixType = Matrix<double, VDimension, VDimension>;
  using PointSetType = PointSet<double, VDimension>;

  Specimen(const Size<VDimension> & size,
           const VectorType &       itsShift,
           const MatrixType &       itsGradient = TurnBy<VDimension>(0))
    : shift(itsShift)
    , gradient(itsGradient)
    , fixed(MakeGrid(size))
    , moving(MakeGrid(size))
  {
    this->Redirect(fixed->GetDirection());
  }

  /** Gives both images this direction, and paints them. */
  void
  Redirect(const MatrixType & direction)
  {
    fixed->SetDirection(direction);
    moving->SetDirection(direction);
    const auto size = fixed->GetBufferedRegion().GetSize();
    middle = this->PlaceOf([&](unsigned int axis) { return static_cast<double>(size[axis]) / 2; });
    Paint(*fixed, [](const PointType & point) { return point; });
    const MatrixType inverse(gradient.GetInverse());
    Paint(*moving, [&](const PointType & point) { return middle + inverse * (point - middle - shift); });
  }

  static typename ImageType::Pointer
  MakeGrid(const Size<VDimension> & size)
  {
    Index<VDimension> start;
    start.SetIndex(std::array<IndexValueType, 3>{ -7, 30, 4 }.data());
    auto image = MakeConstant<ImageType>({ start, size }, 0);
    image->SetSpacing(std::array{ 0.5, 0.8, 1.1 }.data());
    image->SetOrigin(std::array{ -12.5, 70.0, 100.25 }.data());
    image->SetDirection(TurnBy<VDimension>(30) * TurnBy<VDimension>(VDimension == 3 ? 50 : 0, 0, VDimension - 1));
    return image;
  }

  /** A sum of waves 6 to 100 pixels long, which is known exactly between the pixels too. */
  template <typename TSourceOf>
  static void
  Paint(ImageType & image, TSourceOf sourceOf)
  {
    std::mt19937 generator(1);
    const auto   random = [&] { return static_cast<double>(generator()) * 0x1p-32; };
    double       waves[48][4]{};
    for (auto & wave : waves)
    {
      std::generate_n(wave, VDimension, [&] { return random() - 0.5; });
      const double scale = (0.06 + random()) / std::hypot(wave[0], wave[1], wave[2]);
      std::transform(wave, wave + 3, wave, [&](double part) { return part * scale; });
      wave[3] = Math::twopi * random();
    }
    for (const auto & index : Indices(image.GetBufferedRegion()))
    {
      const auto source = image.template TransformPhysicalPointToContinuousIndex<double>(
        sourceOf(image.template TransformIndexToPhysicalPoint<double>(index)));
      const double x = source[0], y = source[1], z = source[VDimension - 1];
      double       sum = 0;
      for (const auto & wave : waves)
      {
        sum += std::cos(wave[0] * x + wave[1] * y + wave[2] * z + wave[3]);
      }
      image.SetPixel(index, static_cast<float>(1000 + 20 * sum));
    }
  }

  /** The point that is pixelsAlong(axis) from the first pixel. */
  template <typename TPixelsAlong>
  PointType
  PlaceOf(TPixelsAlong pixelsAlong) const
  {
    ContinuousIndex<double, VDimension> index(fixed->GetBufferedRegion().GetIndex());
    for (unsigned int axis = 0; axis < VDimension; ++axis)
    {
      index[axis] += pixelsAlong(axis);
    }
    return fixed->template TransformContinuousIndexToPhysicalPoint<double>(index);
  }

  PointType
  Place(double x, double y, double z = 0) const
  {
    return this->PlaceOf([&](unsigned int axis) { return std::array{ x, y, z }[axis]; });
  }

  /** Three points along each axis, around the middle and between pixels. */
  typename PointSetType::Pointer
  MakePoints(double pixelsApart) const
  {
    const auto size = fixed->GetBufferedRegion().GetSize();
    auto       points = PointSetType::New();
    for (const auto & step : Indices(ImageRegion<VDimension>(Size<VDimension>::Filled(3))))
    {
      points->SetPoint(points->GetNumberOfPoints(), this->PlaceOf([&](unsigned int axis) {
        return static_cast<double>(size[axis] - 1) / 2 + static_cast<double>(step[axis] - 1) * pixelsApart - 0.2;
      }));
    }
    return points;
  }

  VectorType
  DisplacementAt(const PointType & point) const
  {
    return middle + gradient * (point - middle) + shift - point;
  }

  VectorType                  shift;
  MatrixType                  gradient;
  typename ImageType::Pointer fixed, moving;
  PointType                   middle;
};

inline const Specimen<2> &
ShiftedPicture()
{
  static const Specimen<2> specimen({ { 121, 107 } }, Vector2(std::array{ 1.37, -2.21 }.data()));
  return specimen;
}

/** A stretch of 5 % along physical x, which is along neither of the image's axes. */
inline const Specimen<2> &
StretchedPicture()
{
  static const Specimen<2> specimen({ { 121, 107 } }, Vector2(0.3), FromRows<2>({ 1.05, 0.0, 0.0, 1.0 }));
  return specimen;
}

inline const Specimen<2> &
TurnedPicture()
{
  static const Specimen<2> specimen({ { 121, 107 } }, Vector2(-0.4), TurnBy<2>(5));
  return specimen;
}

/** 60 pixels along the image's first axis. */
inline const Specimen<2> &
JumpedPicture()
{
  static const Specimen<2> specimen({ { 340, 220 } }, TurnBy<2>(30) * Vector2(std::array{ 30.0, 0.3 }.data()));
  return specimen;
}

inline const Specimen<3> &
ShiftedVolume()
{
  static const Specimen<3> specimen({ { 45, 43, 41 } }, Vector<double, 3>(std::array{ 0.63, -0.91, 1.17 }.data()));
  return specimen;
}

/** A copy whose pixels from 35 to 74 on each axis have one value. */
inline Picture::Pointer
WithPatch(const Picture * source, float value)
{
  const Picture::RegionType & whole = source->GetBufferedRegion();
  auto                        copy = Specimen<2>::MakeGrid(whole.GetSize());
  std::copy_n(source->GetBufferPointer(), whole.GetNumberOfPixels(), copy->GetBufferPointer());
  for (const auto & index : Indices(Picture::RegionType(whole.GetIndex() + Size<2>::Filled(35), Size<2>::Filled(40))))
  {
    copy->SetPixel(index, value);
  }
  return copy;
}
} // namespace itk::VoxTest

#endif
