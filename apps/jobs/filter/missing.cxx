#include "missing.h"

#include "bands.h"
#include "jobs/progress.h"

#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>

namespace voxfilt {
namespace {

constexpr size_t values_in_task = size_t{1} << 20;

// Adding 1 to an exponent of all ones carries into the sign. Unlike a comparison, that becomes vector code
// for any processor.
template <typename Bits, typename Value>
bool AnyNonFinite(const Value *values, size_t count) {
  constexpr Bits one = Bits{1} << (std::numeric_limits<Value>::digits - 1), sign = ~(~Bits{0} >> 1);
  // One core fetches several runs of memory at once faster than one. The last may overlap.
  constexpr size_t runs = 4;
  const size_t length = (count + runs - 1) / runs;
  Bits carries = 0;
  for (size_t index = 0; index < length; ++index)
    for (size_t run = 0; run < runs; ++run) {
      Bits bits = 0;
      std::memcpy(&bits, values + std::min(run * length, count - length) + index, sizeof bits);
      carries |= (bits & (sign - one)) + one;
    }
  return (carries & sign) != 0;
}

// Compares in the values' own type, for the same reason.
template <typename Value>
bool AnyPadding(const Value *values, size_t count, const Padding &padding) {
  const auto nearest = [](double end) {
    using Limits = std::numeric_limits<Value>;
    return static_cast<Value>(std::clamp<double>(end, Limits::lowest(), Limits::max()));
  };
  const Value lowest = nearest(padding.lowest), highest = nearest(padding.highest);
  std::conditional_t<std::is_integral_v<Value>, Value, int32_t> found = 0;
  for (size_t index = 0; index < count; ++index)
    found |= static_cast<decltype(found)>((values[index] >= lowest) & (values[index] <= highest));
  return found != 0 && (padding.Holds(lowest) || padding.Holds(highest));
}

template <typename Value>
bool AnyMissing(const Value *values, size_t count, const std::optional<Padding> &padding) {
  if constexpr (std::is_floating_point_v<Value>)
    if (AnyNonFinite<std::conditional_t<sizeof(Value) == 4, uint32_t, uint64_t>>(values, count))
      return true;
  return padding && AnyPadding(values, count, *padding);
}

// Gives each voxel rule(the voxel, the image's value, whether that is padding).
template <typename Rule>
void Rewrite(const vox_view &image, const PaddingPlaces &padding, const vox_view &to, const Workers &workers,
             Rule rule) {
  const auto width = static_cast<size_t>(to.box.size[0]), height = static_cast<size_t>(to.box.size[1]);
  const auto rewrite_rows = [&](size_t first, size_t end) {
    std::vector<double> values(width), witnessed(width);
    for (size_t index = first; index < end; ++index) {
      const vox_box row{{to.box.start[0], to.box.start[1] + static_cast<int64_t>(index % height),
                         to.box.start[2] + static_cast<int64_t>(index / height)},
                        {to.box.size[0], 1, 1}};
      for (const auto &[view, copy] : {std::pair(&image, &values), std::pair(&padding.witness, &witnessed)})
        ForEachValue(*view, row, [next = copy->data()](double value) mutable { *next++ = value; });
      const auto write = [&, marks = padding.values.value_or(no_padding)](auto *voxel) {
        for (size_t x = 0; x < width; ++x)
          voxel[x] = static_cast<std::decay_t<decltype(*voxel)>>(
              rule(voxel[x], values[x], marks.Holds(witnessed[x])));
      };
      to.type == VOX_FLOAT32 ? write(static_cast<float *>(to.data) + index * width)
                             : write(static_cast<double *>(to.data) + index * width);
    }
  };
  workers.ForRanges(height * static_cast<size_t>(to.box.size[2]), values_in_task / 16 / width + 1,
                    rewrite_rows);
}

} // namespace

void CopyWithPaddingAsNan(const vox_view &image, const PaddingPlaces &padding, const vox_view &to,
                          const Workers &workers) {
  Rewrite(image, padding, to, workers,
          [](const auto &, double value, bool is_padding) { return is_padding ? NAN : value; });
}

void RestorePadding(const vox_view &image, const PaddingPlaces &padding, const vox_view &to,
                    const Workers &workers) {
  Rewrite(image, padding, to, workers, [](double result, double value, bool is_padding) {
    return is_padding && std::isnan(result) ? value : result;
  });
}

bool MayLackVoxels(const Volumes &image, const std::optional<Padding> &padding, const Workers &workers) {
  std::atomic<bool> found = false;
  VisitType(image.first.type, [&](auto zero) {
    if (std::is_integral_v<decltype(zero)> && !padding)
      return;
    const auto *const values = static_cast<const decltype(zero) *>(image.first.data);
    workers.ForRanges(image.ValueCount(), values_in_task, [&](size_t first, size_t end) {
      if (!found && AnyMissing(values + first, end - first, padding))
        found = true;
    });
  });
  return found;
}

bool LacksEveryVoxel(const Volumes &image, const std::optional<Padding> &padding) {
  bool lacks = false;
  VisitType(image.first.type, [&](auto zero) {
    const auto *const values = static_cast<const decltype(zero) *>(image.first.data);
    lacks = std::all_of(values, values + image.ValueCount(), [&](double value) {
      return std::isnan(value) || (padding && padding->Holds(value));
    });
  });
  return lacks;
}

int64_t CountNans(const vox_view &view) {
  return CountIn(view, view.box, [](double value) { return std::isnan(value); });
}

int64_t CountSpoiled(const Plan &tracing, std::vector<vox_view> inputs, const PaddingPlaces &padding,
                     const vox_view &output, const Workers &workers) {
  const vox_view image = inputs.front();
  int64_t count = 0;
  BandRoom marked, traced;
  auto report = VOX_INIT(vox_report);
  ForEachBand(output.box, workers, [&](const vox_box &band, const Workers &part) {
    const vox_box needed = InputBox(tracing, band);
    if (padding.values) {
      inputs.front() = marked.For(FloatThatHolds(image.type), needed, image);
      CopyWithPaddingAsNan(image, padding, inputs.front(), part.Part(0, 0));
    }
    if (CountNans(PartOf(inputs.front(), needed)) == 0)
      return;
    const vox_view results = traced.For(InfoOf(tracing).output_type, band, output);
    RunPlan(tracing, inputs, {results}, 0, part, report);
    count += CountNans(results);
  });
  return count;
}

PaddingCounts CountPadding(const Image &input, const Image &result, const Padding &padding,
                           const Workers &workers) {
  std::atomic<int64_t> kept = 0, mistaken = 0;
  workers.ForRanges(input.Header().ValueCount(), values_in_task, [&](size_t first, size_t end) {
    std::vector<uint8_t> was_padding(end - first);
    VisitType(input.Header().type, [&](auto zero) {
      const auto *const values = reinterpret_cast<const decltype(zero) *>(input.Data());
      std::transform(values + first, values + end, was_padding.begin(),
                     [padding](double value) { return padding.Holds(value); });
    });
    VisitType(result.Header().type, [&](auto zero) {
      const auto *const values = reinterpret_cast<const decltype(zero) *>(result.Data()) + first;
      PaddingCounts own;
      for (size_t index = 0; index < was_padding.size(); ++index)
        if (padding.Holds(values[index]))
          ++(was_padding[index] != 0 ? own.kept : own.mistaken);
      kept += own.kept;
      mistaken += own.mistaken;
    });
  });
  return {kept, mistaken};
}

} // namespace voxfilt
