#include "preview.h"

#include "failures.h"
#include "io/common/errors.h"

#include <limits>

namespace voxfilt {
namespace {

using Plane = TrackPreview::Plane;

constexpr Colour arrow_colour = {255, 230, 0}, failure_colour = {255, 50, 50}, text_colour = {235, 235, 235},
                 dark = {20, 20, 20};
// In pixels.
constexpr double picture_size = 1100, volume_plane_size = 520;
constexpr int64_t arrow_gap = 22, cross_gap = 9, margin = 10, caption_height = Canvas::letter_height + margin;

// ---- The image ----

Slice Resample(const vox_view &image, const Plane &plane) {
  const auto pixels = [&](size_t axis, double zoom) {
    return std::max<int64_t>(1, std::llround(static_cast<double>(image.extent[axis]) * zoom));
  };
  return CutSlice(image, plane, pixels(plane.across, plane.zoom.real()),
                  pixels(plane.down, plane.zoom.imag()));
}

// Dimmed, so that the marks stand out on white too.
Canvas Backdrop(const Slice &slice) {
  const Window window = FitWindow(slice);
  Canvas canvas(slice.width, slice.height, dark);
  for (int64_t y = 0; y < slice.height; ++y)
    for (int64_t x = 0; x < slice.width; ++x) {
      const uint8_t grey = window.Grey(slice.values[static_cast<size_t>(y * slice.width + x)]);
      canvas.Paint(x, y, {grey, grey, grey}, 0.6);
    }
  return canvas;
}

// ---- Which points show ----

struct Mark {
  Spot place, motion;
  double distance;
};

struct Marks {
  std::vector<Mark> arrows, crosses;
};

// Keeps marks `gap` pixels apart, those nearest to the plane first. A grid stays a grid.
void ThinOut(std::vector<Mark> &marks, const Slice &slice, int64_t gap) {
  std::stable_sort(marks.begin(), marks.end(),
                   [](const Mark &a, const Mark &b) { return a.distance < b.distance; });
  // A square of that side holds one mark at most. A rim of squares stays empty.
  const int64_t pitch = slice.width / gap + 3;
  std::vector<const Mark *> squares(static_cast<size_t>(pitch * (slice.height / gap + 3)));
  std::vector<Mark> kept;
  for (const Mark &mark : marks) {
    const auto crowds = [&](const Mark *other) {
      const Spot apart = other == nullptr ? Spot(static_cast<double>(gap)) : other->place - mark.place;
      return std::max(std::abs(apart.real()), std::abs(apart.imag())) < static_cast<double>(gap) - 1e-6;
    };
    const auto above_left = squares.begin() + static_cast<int64_t>(mark.place.imag()) / gap * pitch +
                            static_cast<int64_t>(mark.place.real()) / gap;
    bool crowded = false;
    for (int64_t row = 0; row < 3; ++row)
      crowded = crowded || std::any_of(above_left + row * pitch, above_left + row * pitch + 3, crowds);
    if (!crowded) {
      above_left[pitch + 1] = &mark;
      kept.push_back(mark);
    }
  }
  marks = std::move(kept);
}

Marks MarksOn(const Plane &plane, const std::vector<vox_point> &points,
              const std::vector<vox_motion> &motions) {
  const auto distance = [&](const vox_point &point) {
    return plane.reach == 0 ? 0 : std::abs(point.position[plane.normal] - static_cast<double>(plane.depth));
  };
  double nearest = std::numeric_limits<double>::max();
  for (const vox_point &point : points)
    nearest = std::min(nearest, distance(point));
  // A point beyond the image is marked at its edge.
  const auto pixel = [](double position, double zoom, int64_t size) {
    return std::clamp((position + 0.5) * zoom - 0.5, 0.0, static_cast<double>(size - 1));
  };
  Marks marks;
  for (size_t index = 0; index < points.size(); ++index) {
    const double *position = points[index].position, *displacement = motions[index].displacement;
    if (!(distance(points[index]) <= std::max(plane.reach, nearest)) ||
        std::isnan(position[plane.across] + position[plane.down]))
      continue;
    (motions[index].status == VOX_POINT_OK ? marks.arrows : marks.crosses)
        .push_back(
            {{pixel(position[plane.across], plane.zoom.real(), plane.slice.width),
              pixel(position[plane.down], plane.zoom.imag(), plane.slice.height)},
             {displacement[plane.across] * plane.zoom.real(), displacement[plane.down] * plane.zoom.imag()},
             distance(points[index])});
  }
  ThinOut(marks.arrows, plane.slice, arrow_gap);
  ThinOut(marks.crosses, plane.slice, cross_gap);
  return marks;
}

// ---- The arrows' scale ----

struct ArrowScale {
  double magnification;
  // The legend's arrow.
  double sample_voxels, sample_pixels;
};

double ValueAtShare(std::vector<double> values, double share, double otherwise) {
  if (values.empty())
    return otherwise;
  const auto place = values.begin() + std::llround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

// All but the longest twentieth of the arrows end before their neighbours begin.
ArrowScale FitArrows(const std::vector<Marks> &planes, double zoom) {
  constexpr double longest_arrow = 60, least_voxels = 0.01;
  std::vector<double> lengths, gaps;
  for (const Marks &marks : planes)
    for (const Mark &arrow : marks.arrows) {
      lengths.push_back(std::abs(arrow.motion));
      double squared_gap = longest_arrow * longest_arrow;
      for (const Mark &other : marks.arrows)
        if (&other != &arrow)
          squared_gap = std::min(squared_gap, std::norm(other.place - arrow.place));
      gaps.push_back(std::sqrt(squared_gap));
    }
  const double voxels = std::max(ValueAtShare(lengths, 0.95, 0) / zoom, least_voxels);
  const double pixels = 0.9 * ValueAtShare(gaps, 0.5, longest_arrow);
  const double power = std::pow(10, std::floor(std::log10(voxels) + 1e-3));
  const double sample = std::max(1.0, std::round(voxels / power)) * power;
  return {pixels / (voxels * zoom), sample, pixels * sample / voxels};
}

// ---- Drawing ----

void DrawOutlined(Canvas &canvas, std::initializer_list<std::pair<Spot, Spot>> strokes, Colour colour) {
  for (const auto &[from, to] : strokes)
    canvas.Stroke(from, to, 4, dark);
  for (const auto &[from, to] : strokes)
    canvas.Stroke(from, to, 2, colour);
}

void DrawArrow(Canvas &canvas, Spot tail, Spot motion) {
  const Spot tip = tail + motion, back = std::polar(std::min(0.4 * std::abs(motion), 9.0), std::arg(-motion));
  const Spot turn = std::polar(1.0, 0.45);
  DrawOutlined(canvas, {{tail, tip}, {tip, tip + back * turn}, {tip, tip + back / turn}}, arrow_colour);
}

void DrawCross(Canvas &canvas, Spot centre) {
  const Spot arm(3.5, 3.5);
  DrawOutlined(canvas, {{centre - arm, centre + arm}, {centre - std::conj(arm), centre + std::conj(arm)}},
               failure_colour);
}

Canvas Legend(int64_t frame, const ArrowScale &scale, size_t failed, size_t count) {
  const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(scale.sample_voxels) - 1e-3)));
  const std::string texts[] = {Text("frame ", frame, "   "),
                               Text(" ", Fixed(scale.sample_voxels, decimals), " px   "),
                               Text(" ", failed, " of ", count, " failed")};
  const int64_t tail = Canvas::WidthOf(texts[0]), tip = tail + std::llround(scale.sample_pixels),
                cross = tip + Canvas::WidthOf(texts[1]);
  Canvas legend(cross + Canvas::WidthOf(texts[2]), Canvas::letter_height, dark);
  constexpr double middle = Canvas::letter_height / 2.0;
  legend.Print(0, 0, texts[0], text_colour);
  DrawArrow(legend, {static_cast<double>(tail), middle}, scale.sample_pixels);
  legend.Print(tip, 0, texts[1], text_colour);
  DrawCross(legend, {static_cast<double>(cross), middle});
  legend.Print(cross, 0, texts[2], text_colour);
  return legend;
}

} // namespace

TrackPreview::TrackPreview(const vox_view &reference, const vox_lengths &radius) {
  const bool volume = reference.extent[2] > 1;
  double longest = 0;
  for (size_t axis = 0; axis < (volume ? 3 : 2); ++axis)
    longest = std::max(longest, static_cast<double>(reference.extent[axis]) * reference.spacing[axis]);
  const double pixels_per_mm = (volume ? volume_plane_size : picture_size) / longest;
  const auto add = [&](size_t across, size_t down, size_t normal) {
    Plane &plane =
        planes_.emplace_back(Plane{{across, down, normal, reference.extent[normal] / 2},
                                   volume ? radius.along[normal] : 0,
                                   pixels_per_mm * Spot(reference.spacing[across], reference.spacing[down]),
                                   {}});
    plane.slice = Resample(reference, plane);
  };
  add(0, 1, 2);
  if (volume) {
    add(0, 2, 1);
    add(1, 2, 0);
  }
}

Image TrackPreview::Draw(int64_t frame, const std::vector<vox_point> &points,
                         const std::vector<vox_motion> &motions) const {
  const bool captions = planes_.size() > 1;
  const int64_t top = margin + (captions ? caption_height : 0);
  const auto column_width = [](const Plane &plane) {
    return std::max(plane.slice.width, 9 * Canvas::letter_width) + margin;
  };
  std::vector<Marks> marks;
  int64_t width = margin, height = 0;
  for (const Plane &plane : planes_) {
    marks.push_back(MarksOn(plane, points, motions));
    width += column_width(plane);
    height = std::max(height, plane.slice.height);
  }
  const ArrowScale scale = FitArrows(marks, planes_.front().zoom.real());
  const Canvas legend = Legend(frame, scale, CountFailed(motions), motions.size());

  Canvas picture(std::max(width, legend.Width() + 2 * margin), top + height + margin + caption_height, dark);
  picture.Paste(margin, top + height + margin, legend);
  int64_t left = margin;
  for (size_t index = 0; index < planes_.size(); ++index) {
    const Plane &plane = planes_[index];
    Canvas panel = Backdrop(plane.slice);
    for (const Mark &arrow : marks[index].arrows)
      DrawArrow(panel, arrow.place, arrow.motion * scale.magnification);
    for (const Mark &cross : marks[index].crosses)
      DrawCross(panel, cross.place);
    picture.Paste(left, top, panel);
    if (captions)
      picture.Print(left, margin,
                    Text("xyz"[plane.across], "xyz"[plane.down], " ", "xyz"[plane.normal], "=", plane.depth),
                    text_colour);
    left += column_width(plane);
  }
  return std::move(picture).Finish();
}

} // namespace voxfilt
