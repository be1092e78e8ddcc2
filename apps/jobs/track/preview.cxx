#include "preview.h"

#include "colour_scale.h"
#include "coverage.h"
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
constexpr int64_t arrow_gap = 22, cross_gap = 18, margin = 10,
                  caption_height = Canvas::letter_height + margin;

// ---- The image ----

Slice Resample(const vox_view &image, const Plane &plane) {
  const auto pixels = [&](size_t axis, double zoom) {
    return std::max<int64_t>(1, std::llround(static_cast<double>(image.extent[axis]) * zoom));
  };
  return CutSlice(image, plane, pixels(plane.across, plane.zoom.real()),
                  pixels(plane.down, plane.zoom.imag()));
}

// Dimmed, so that the marks stand out on white too, and more so outside the mask.
Canvas Backdrop(const Plane &plane) {
  const Slice &slice = plane.slice;
  const Window window = FitWindow(slice);
  Canvas canvas(slice.width, slice.height, dark);
  for (int64_t y = 0; y < slice.height; ++y)
    for (int64_t x = 0; x < slice.width; ++x) {
      const auto pixel = static_cast<size_t>(y * slice.width + x);
      const uint8_t grey = window.Grey(slice.values[pixel]);
      canvas.Paint(x, y, {grey, grey, grey}, plane.Masks(pixel) ? 0.25 : 0.6);
    }
  return canvas;
}

// ---- Which points show ----

struct Mark {
  Spot place, motion;
  double distance;
  size_t point;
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
        std::isnan(position[plane.across] + position[plane.down]) ||
        motions[index].status == VOX_POINT_MASKED)
      continue;
    (motions[index].status == VOX_POINT_OK ? marks.arrows : marks.crosses)
        .push_back(
            {{pixel(position[plane.across], plane.zoom.real(), plane.slice.width),
              pixel(position[plane.down], plane.zoom.imag(), plane.slice.height)},
             {displacement[plane.across] * plane.zoom.real(), displacement[plane.down] * plane.zoom.imag()},
             distance(points[index]),
             index});
  }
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

void DrawArrow(Canvas &canvas, Spot tail, Spot motion) {
  const Spot tip = tail + motion, back = std::polar(std::min(0.4 * std::abs(motion), 9.0), std::arg(-motion));
  const Spot turn = std::polar(1.0, 0.45);
  for (const auto &[width, colour] : {std::pair(4.0, dark), std::pair(2.0, arrow_colour)})
    for (const Spot end : {tail, tip + back * turn, tip + back / turn})
      canvas.Stroke(end, tip, width, colour);
}

// Small and thin, so that the picture shows through a crowd of them.
void DrawCross(Canvas &canvas, Spot place) {
  const Spot centre(std::round(place.real()), std::round(place.imag()));
  for (const Spot arm : {Spot(2, 2), Spot(2, -2)})
    canvas.Stroke(centre - arm, centre + arm, 1.2, failure_colour);
}

void DrawCrosses(Canvas &canvas, const Plane &plane, std::vector<Mark> crosses) {
  ThinOut(crosses, plane.slice, cross_gap);
  for (const Mark &cross : crosses)
    DrawCross(canvas, cross.place);
}

// Each pixel gets the colour of the nearest point within `reach` pixels, unless that has no value.
void DrawCells(Canvas &canvas, const Plane &plane, const Marks &marks, Spot reach,
               const std::vector<double> &values, const ColourScale &scale) {
  const int64_t width = plane.slice.width;
  struct Nearest {
    // The layer of points that is nearest to the plane comes first.
    std::pair<double, double> distance{std::numeric_limits<double>::infinity(), 0};
    double value = std::numeric_limits<double>::quiet_NaN();
  };
  std::vector<Nearest> cells(plane.slice.values.size());
  const auto span = [](double centre, double half, int64_t size) {
    return std::pair(static_cast<int64_t>(std::max(std::ceil(centre - half), 0.0)),
                     std::min(static_cast<int64_t>(centre + half) + 1, size));
  };
  for (const std::vector<Mark> *kind : {&marks.arrows, &marks.crosses})
    for (const Mark &mark : *kind) {
      const auto [left, right] = span(mark.place.real(), reach.real(), width);
      const auto [top, bottom] = span(mark.place.imag(), reach.imag(), plane.slice.height);
      for (int64_t y = top; y < bottom; ++y)
        for (int64_t x = left; x < right; ++x) {
          const std::pair distance(
              mark.distance, std::norm(Spot(static_cast<double>(x), static_cast<double>(y)) - mark.place));
          if (Nearest &cell = cells[static_cast<size_t>(y * width + x)]; distance < cell.distance)
            cell = {distance, values[mark.point]};
        }
    }
  for (size_t pixel = 0; pixel < cells.size(); ++pixel)
    if (!std::isnan(cells[pixel].value) && !plane.Masks(pixel))
      canvas.Paint(static_cast<int64_t>(pixel) % width, static_cast<int64_t>(pixel) / width,
                   scale.ColourOf(cells[pixel].value));
}

// ---- The page ----

Canvas Lettered(const std::string &text) {
  Canvas canvas(Canvas::WidthOf(text), Canvas::letter_height, dark);
  canvas.Print(0, 0, text, text_colour);
  return canvas;
}

Canvas SideBySide(const std::vector<Canvas> &parts, int64_t gap) {
  int64_t width = -gap, height = 0;
  for (const Canvas &part : parts) {
    width += part.Width() + gap;
    height = std::max(height, part.Height());
  }
  Canvas row(width, height, dark);
  int64_t left = 0;
  for (const Canvas &part : parts) {
    row.Paste(left, 0, part);
    left += part.Width() + gap;
  }
  return row;
}

Canvas Captioned(Canvas panel, const Plane &plane) {
  // A picture's one plane needs no caption.
  if (plane.reach == 0)
    return panel;
  const std::string caption =
      Text("xyz"[plane.across], "xyz"[plane.down], " ", "xyz"[plane.normal], "=", plane.depth);
  Canvas column(std::max(panel.Width(), Canvas::WidthOf(caption)), caption_height + panel.Height(), dark);
  column.Print(0, 0, caption, text_colour);
  column.Paste(0, caption_height, panel);
  return column;
}

constexpr double legend_middle = Canvas::letter_height / 2.0;

Canvas ArrowKey(const ArrowScale &scale) {
  const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(scale.sample_voxels) - 1e-3)));
  const std::string text = Text(" ", Fixed(scale.sample_voxels, decimals), " px");
  const int64_t tip = std::llround(scale.sample_pixels);
  Canvas key(tip + Canvas::WidthOf(text), Canvas::letter_height, dark);
  DrawArrow(key, {0, legend_middle}, scale.sample_pixels);
  key.Print(tip, 0, text, text_colour);
  return key;
}

// `key` says what the panels show.
Image Page(const std::vector<Canvas> &panels, int64_t frame, Canvas key,
           const std::vector<vox_motion> &motions) {
  std::vector<Canvas> parts;
  parts.push_back(Lettered(Text("frame ", frame)));
  parts.push_back(std::move(key));
  parts.push_back(Lettered(Text(" ", CountFailed(motions), " of ", motions.size(), " failed")));
  DrawCross(parts.back(), {3, legend_middle});
  const Canvas legend = SideBySide(parts, 2 * Canvas::letter_width), row = SideBySide(panels, margin);
  Canvas picture(std::max(row.Width(), legend.Width()) + 2 * margin,
                 row.Height() + 2 * margin + caption_height, dark);
  picture.Paste(margin, margin, row);
  picture.Paste(margin, row.Height() + 2 * margin, legend);
  return std::move(picture).Finish();
}

} // namespace

TrackPreview::TrackPreview(const vox_view &reference, const vox_track_params &params)
    : radius_(params.radius) {
  const bool volume = reference.extent[2] > 1;
  double longest = 0;
  for (size_t axis = 0; axis < (volume ? 3 : 2); ++axis)
    longest = std::max(longest, static_cast<double>(reference.extent[axis]) * reference.spacing[axis]);
  const double pixels_per_mm = (volume ? volume_plane_size : picture_size) / longest;
  const auto add = [&](size_t across, size_t down, size_t normal) {
    Plane &plane =
        planes_.emplace_back(Plane{{across, down, normal, reference.extent[normal] / 2},
                                   volume ? radius_.along[normal] : 0,
                                   pixels_per_mm * Spot(reference.spacing[across], reference.spacing[down]),
                                   {},
                                   {}});
    plane.slice = Resample(reference, plane);
    if (params.mask != nullptr)
      plane.inside = Resample(*params.mask, plane);
  };
  add(0, 1, 2);
  if (volume) {
    add(0, 2, 1);
    add(1, 2, 0);
  }
}

Image TrackPreview::DrawArrows(int64_t frame, const std::vector<vox_point> &points,
                               const std::vector<vox_motion> &motions) const {
  std::vector<Marks> marks;
  for (const Plane &plane : planes_)
    ThinOut(marks.emplace_back(MarksOn(plane, points, motions)).arrows, plane.slice, arrow_gap);
  const ArrowScale scale = FitArrows(marks, planes_.front().zoom.real());
  std::vector<Canvas> panels;
  for (size_t index = 0; index < planes_.size(); ++index) {
    Canvas panel = Backdrop(planes_[index]);
    DrawCrosses(panel, planes_[index], marks[index].crosses);
    for (const Mark &arrow : marks[index].arrows)
      DrawArrow(panel, arrow.place, arrow.motion * scale.magnification);
    panels.push_back(Captioned(std::move(panel), planes_[index]));
  }
  return Page(panels, frame, ArrowKey(scale), motions);
}

Image TrackPreview::DrawColours(int64_t frame, const std::vector<vox_point> &points,
                                const std::vector<vox_motion> &motions, const ShownValues &shown) const {
  const ColourScale scale(shown.values);
  const Place pitch = PitchOf(points);
  // A grid's cells touch. Points far apart do not speak for all that lies between them.
  const auto reach = [&](size_t axis, double zoom) {
    return 1 + zoom * (pitch[axis] > 0 ? std::min(pitch[axis] / 2, 2 * radius_.along[axis])
                                       : radius_.along[axis]);
  };
  std::vector<Canvas> panels;
  for (const Plane &plane : planes_) {
    const Marks marks = MarksOn(plane, points, motions);
    Canvas panel = Backdrop(plane);
    DrawCells(panel, plane, marks,
              {reach(plane.across, plane.zoom.real()), reach(plane.down, plane.zoom.imag())}, shown.values,
              scale);
    DrawCrosses(panel, plane, marks.crosses);
    panels.push_back(Captioned(std::move(panel), plane));
  }
  panels.push_back(scale.Draw(shown.title, text_colour, dark));
  return Page(panels, frame, Lettered(scale.Extremes()), motions);
}

} // namespace voxfilt
