// Bounds the scores of a tile of one point's windows, in float32.
//
// The block marches through the subset's slices, with a ring of the searched image's in shared memory. A
// thread holds the sums of a run of neighbouring windows. Where there are threads to spare, they share out
// the rows.
#ifndef VOX_CUDA_TRACK_SCREEN_CUH
#define VOX_CUDA_TRACK_SCREEN_CUH

#include "cuda/track/boxes.cuh"

namespace vox {

// Per-window arrays have y fastest, then x, then z, as the threads do.
struct Tiles {
  int threads, size[3], windows;
  int run, runs;     // windows for a thread, and such runs along x
  int units, shares; // threads that cover the tile, and how many such teams share out the rows
  int band;          // rows of the subset at a time
  int tap_pitch, ring_slice, column_pitch;
  int pitch;
  Rows tap_rows, area_columns, by_height, by_width, by_units, by_runs;
  int row_groups;                   // threads that take each column of the area
  int column_run, window_run;       // of the running sums, for a thread
  int taps_at, columns_at, sums_at; // in floats; the ring comes first, and later holds the products
  int floats;
};

inline Tiles lay_out_tiles(const vox_match_rules &rules, int threads, int run, int width, int height,
                           int depth, int band) {
  const auto up = [](int count, int unit) { return (count + unit - 1) / unit; };
  Tiles t{};
  t.size[0] = width, t.size[1] = height, t.size[2] = depth;
  t.threads = threads, t.windows = width * height * depth;
  t.run = run, t.runs = up(width, run), t.band = band;
  t.units = t.runs * height * depth;
  if (t.units > kWarp / 2) // so that a warp reads one row of taps
    t.units = up(t.units, kWarp) * kWarp;
  t.shares = std::min(threads / t.units, band);
  t.tap_pitch = up(vox_subset_width(&rules, 0), 4) * 4;
  // Odd pitches, in the units that they are read in, keep a warp's rows in different banks.
  const int pitch = ((t.runs * run + t.tap_pitch) / 4 | 1) * 4, area_width = width + 2 * rules.radius[0];
  // A slice starts in the bank where the last one's rows of windows would have gone on.
  t.ring_slice = pitch * height + up(pitch * (band - 1), kWarp) * kWarp;
  t.column_pitch = area_width | 1;
  t.pitch = pitch, t.tap_rows = Rows(t.tap_pitch), t.area_columns = Rows(area_width);
  t.by_height = Rows(height), t.by_width = Rows(width), t.by_units = Rows(t.units), t.by_runs = Rows(t.runs);
  t.row_groups = std::max(threads / area_width, 1);
  t.column_run = up(height, t.row_groups);
  t.window_run = up(width, threads / height);
  t.taps_at = up(std::max(t.ring_slice * depth, t.shares * t.windows), 4) * 4;
  t.columns_at = t.taps_at + t.tap_pitch * band;
  t.sums_at = t.columns_at + 2 * t.column_pitch * height;
  t.floats = t.sums_at + 2 * t.windows;
  return t;
}

// In instructions of one thread, roughly.
inline double cost_of(const Tiles &t, const vox_match_rules &rules) {
  const int depth = vox_subset_width(&rules, 2);
  const double rows = static_cast<double>(vox_divide_up(t.band, t.shares));
  double cost = depth * rows * (vox_subset_width(&rules, 0) * t.run + 60) +
                (depth + t.size[2] - 1) * (20.0 * t.ring_slice / t.threads + 600);
  for (int a = 0; a < 3; ++a)
    cost *= static_cast<double>(vox_divide_up(vox_most_windows(&rules, a), t.size[a]));
  return cost * static_cast<double>(vox_divide_up(vox_subset_width(&rules, 1), t.band));
}

// The smallest tile always fits: one row of windows, and one of the subset.
inline Tiles choose_tiles(const vox_match_rules &rules, int threads, int floats) {
  const auto even_part = [](int count, int64_t parts) {
    return static_cast<int>(vox_divide_up(count, parts));
  };
  const int windows[3] = {vox_most_windows(&rules, 0), vox_most_windows(&rules, 1),
                          vox_most_windows(&rules, 2)};
  const int width = even_part(windows[0], vox_divide_up(windows[0], 32));
  const int run = vox_round_up(width, 12) < vox_round_up(width, 16) ? 12 : 16;
  const int rows = threads / even_part(width, run), subset_rows = vox_subset_width(&rules, 1);
  Tiles best = lay_out_tiles(rules, threads, run, width, 1, 1, 1);
  for (int height = std::min(windows[1], rows); height > 0; height -= 1 + height / 8)
    for (int depth = std::min(windows[2], rows / height); depth > 0; depth -= 1 + depth / 4)
      for (int bands = 1; bands <= subset_rows; bands += 1 + bands / 4) {
        const Tiles t = lay_out_tiles(
            rules, threads, run, width, even_part(windows[1], vox_divide_up(windows[1], height)),
            even_part(windows[2], vox_divide_up(windows[2], depth)), even_part(subset_rows, bands));
        if (t.floats > floats)
          continue;
        best = cost_of(t, rules) < cost_of(best, rules) ? t : best;
        break;
      }
  return best;
}

// One point's search, in shared memory.
struct Searched {
  vox_search search;
  vox_plane subset_plane, area_plane;
  vox_spread subset;
  double tap_gain, step_gain, pivot;
};

// What a thread has seen of a tile's voxels.
struct Seen {
  float energy = 0, poison = 0;
  bool change = false;
};

template <int Threads, int Run>
class Screen {
public:
  __device__ Screen(const vox_match_rules &rules, const Tiles &tiles, const Searched &point,
                    const int (&origin)[3], float *memory)
      : rules_(rules), t_(tiles), point_(point), origin_(origin), memory_(memory) {}

  // Leaves each window's sums, and each share's products, once the block has met.
  __device__ __forceinline__ void sum(Seen &seen) const {
    const int unit = t_.by_units.column(thread_index()), share = t_.by_units.row(thread_index());
    const int y = t_.by_height.column(unit), x = t_.by_runs.column(t_.by_height.row(unit)) * Run;
    const int z = t_.by_runs.row(t_.by_height.row(unit)), depth = t_.size[2];
    const bool works = z < depth && share < t_.shares;
    const int width = vox_subset_width(&rules_, 0), height = vox_subset_width(&rules_, 1);
    for (int i = thread_index(); i < t_.windows; i += Threads)
      sums()[i] = make_float2(0, 0);
    float products[Run] = {};
    for (int top = 0; top < height; top += t_.band) {
      const int band = min(t_.band, height - top);
      for (int slice = 0, slot = 0; slice < depth + 2 * rules_.radius[2];
           ++slice, slot = slot + 1 < depth ? slot + 1 : 0) {
        const int subset_slice = slice - (depth - 1);
        float *staged = memory_ + slot * t_.ring_slice;
        stage_area(staged, top, band, slice, seen);
        if (subset_slice >= 0)
          stage_taps(top, band, subset_slice);
        __syncthreads();
        sum_columns(staged, band);
        if (works && subset_slice >= 0) {
          const int own_slot = slot + 1 + z - (slot + 1 + z < depth ? 0 : depth);
          const float *row = memory_ + own_slot * t_.ring_slice + (y + share) * t_.pitch + x;
          const int row_step = t_.shares * t_.pitch, tap_step = t_.shares * t_.tap_pitch;
          for (int taps = t_.taps_at + share * t_.tap_pitch, end = t_.taps_at + band * t_.tap_pitch;
               taps < end; taps += tap_step, row += row_step)
            add_row(products, row, memory_ + taps, width);
        }
        __syncthreads();
        sum_windows(slice);
      }
    }
    float *own = memory_ + share * t_.windows + (z * t_.size[0] + x) * t_.size[1] + y;
    const int kept = works ? t_.size[0] - x : 0;
#pragma unroll
    for (int i = 0; i < Run; ++i, own += t_.size[1])
      if (i < kept)
        *own = products[i];
    __syncthreads();
  }

  // The running sums round by a share of the whole tile's energy. Returns the least and the most.
  __device__ __forceinline__ float2 bounds(int window, float error_at_unit_spread, float share) const {
    float product = memory_[window];
#pragma unroll 1
    for (int i = 1; i < t_.shares; ++i)
      product += memory_[i * t_.windows + window];
    const float2 sum = sums()[window];
    const float root = rsqrtf(sum.y - sum.x * sum.x * share), error = error_at_unit_spread * root * root;
    const float score = (rules_.method == VOX_TRACK_CPCORR ? fabsf(product) : product) * root;
    return error < 0.25F && fabsf(score) < 2 ? make_float2(score - error, score + error) : make_float2(-2, 2);
  }

  __device__ __forceinline__ float2 *sums() const { return reinterpret_cast<float2 *>(memory_ + t_.sums_at); }

private:
  __device__ __forceinline__ float2 *columns() const {
    return reinterpret_cast<float2 *>(memory_ + t_.columns_at);
  }

  // A row's padding is left as it is: only windows that are dropped read it.
  __device__ __forceinline__ void stage_area(float *staged, int top, int band, int slice, Seen &seen) const {
    const vox_search &s = point_.search;
    const int left = s.first[0] + origin_[0] - s.held[0], upper = s.first[1] + origin_[1] + top - s.held[1];
    const int z = s.first[2] + origin_[2] + slice - s.held[2], height = t_.size[1] + band - 1;
    const int groups = t_.row_groups, row_step = groups * t_.pitch;
    const int64_t step = int64_t{groups} * rules_.extent[0];
    with_voxels(point_.area_plane, [&](auto *voxels) {
      using Real = std::remove_cv_t<std::remove_pointer_t<decltype(voxels)>>;
      const auto pivot = static_cast<Real>(point_.pivot), gain = static_cast<Real>(point_.step_gain);
      for (int task = thread_index(); task < groups * t_.area_columns.width; task += Threads) {
        const int x = t_.area_columns.column(task), first = t_.area_columns.row(task);
        const bool held = z >= 0 && z < s.held_size[2] && x + left >= 0 && x + left < s.held_size[0];
        const int begin = -upper, end = held ? min(height, s.held_size[1] - upper) : 0;
        int64_t from = offset_of(rules_, s.held[0] + left + x, s.held[1] + upper + first, s.held[2] + z);
        float *to = staged + first * t_.pitch + x;
        constexpr int kAtOnce = 1024 / Threads;
        for (int y = first; y < height; y += kAtOnce * groups) {
          Real values[kAtOnce];
#pragma unroll
          for (int k = 0; k < kAtOnce; ++k, from += step)
            values[k] = y + k * groups >= begin && y + k * groups < end ? __ldg(voxels + from) : pivot;
#pragma unroll
          for (int k = 0; k < kAtOnce; ++k) {
            const auto scaled = static_cast<float>((values[k] - pivot) * gain);
            seen.energy = fmaf(scaled, scaled, seen.energy);
            seen.poison =
                fmaf(static_cast<float>(sizeof(Real) > 4 ? values[k] * 0 : values[k]), 0, seen.poison);
            seen.change |= values[k] != pivot;
            if (y + k * groups < height)
              to[k * row_step] = scaled;
          }
          to += y + kAtOnce * groups < height ? kAtOnce * row_step : 0;
        }
      }
    });
  }

  __device__ __forceinline__ void stage_taps(int top, int band, int slice) const {
    const int *first = point_.search.subset, last = 2 * rules_.radius[0];
    const double pivot = point_.subset.pivot, mean_step = point_.subset.mean_step, gain = point_.tap_gain;
    with_voxels(point_.subset_plane, [&](auto *voxels) {
      voxels += offset_of(rules_, first[0], first[1] + top, first[2] + slice);
#pragma unroll 4
      for (int i = thread_index(); i < t_.tap_pitch * band; i += Threads) {
        const double value =
            __ldg(voxels + (t_.tap_rows.row(i) * rules_.extent[0] + min(t_.tap_rows.column(i), last)));
        memory_[t_.taps_at + i] = static_cast<float>((value - pivot - mean_step) * gain);
      }
    });
  }

  __device__ __forceinline__ void sum_columns(const float *staged, int band) const {
    const int pitch = t_.pitch;
    for (int task = thread_index();; task += Threads) {
      const int x = t_.area_columns.column(task), first = t_.area_columns.row(task) * t_.column_run;
      if (first >= t_.size[1])
        return;
      const float *leaving = staged + first * pitch + x, *entering = leaving;
      float2 sum = make_float2(0, 0);
#pragma unroll 4
      for (int row = 1; row < band; ++row, entering += pitch)
        sum = make_float2(sum.x + *entering, fmaf(*entering, *entering, sum.y));
      for (int y = first; y < min(first + t_.column_run, t_.size[1]);
           ++y, entering += pitch, leaving += pitch) {
        const float added = *entering, dropped = *leaving;
        sum = make_float2(sum.x + added, fmaf(added, added, sum.y));
        columns()[y * t_.column_pitch + x] = sum;
        sum = make_float2(sum.x - dropped, fmaf(-dropped, dropped, sum.y));
      }
    }
  }

  // Adds one slice's sums to every window that holds it.
  __device__ __forceinline__ void sum_windows(int slice) const {
    const int y = t_.by_height.column(thread_index()),
              first = t_.by_height.row(thread_index()) * t_.window_run;
    const int last = 2 * rules_.radius[0], end = min(first + t_.window_run, t_.size[0]);
    const int nearest = max(slice - 2 * rules_.radius[2], 0), furthest = min(slice, t_.size[2] - 1);
    const float2 *row = columns() + y * t_.column_pitch;
    float2 sum = make_float2(0, 0);
#pragma unroll 4
    for (int x = first; x < (first < end ? first + last : 0); ++x)
      sum = make_float2(sum.x + row[x].x, sum.y + row[x].y);
    for (int x = first; x < end; ++x) {
      const float2 added = row[x + last], dropped = row[x];
      sum = make_float2(sum.x + added.x, sum.y + added.y);
      float2 *total = sums() + (nearest * t_.size[0] + x) * t_.size[1] + y;
      *total = make_float2(total->x + sum.x, total->y + sum.y);
#pragma unroll 1
      for (int z = nearest; z < furthest; ++z) {
        total += t_.size[0] * t_.size[1];
        *total = make_float2(total->x + sum.x, total->y + sum.y);
      }
      sum = make_float2(sum.x - dropped.x, sum.y - dropped.y);
    }
  }

  static __device__ __forceinline__ void load_four(float *values, const float *from) {
    const float4 four = *reinterpret_cast<const float4 *>(from);
    values[0] = four.x, values[1] = four.y, values[2] = four.z, values[3] = four.w;
  }

  // Unrolled, so that the row slides through registers. The width is odd, so it ends after 1 or 3 taps of 4.
  static __device__ __forceinline__ void add_row(float (&products)[Run], const float *row, const float *taps,
                                                 int width) {
    constexpr int kSpan = 32;
    for (;; row += kSpan, taps += kSpan, width -= kSpan) {
      float values[Run + kSpan];
#pragma unroll
      for (int i = 0; i < Run; i += 4)
        load_four(values + i, row + i);
#pragma unroll
      for (int k = 0; k < kSpan; k += 4) {
        float weights[4];
        load_four(weights, taps + k);
        load_four(values + Run + k, row + Run + k);
#pragma unroll
        for (int tap = 0; tap < 4; ++tap) {
#pragma unroll
          for (int i = 0; i < Run; ++i)
            products[i] = fmaf(weights[tap], values[k + tap + i], products[i]);
          if (tap % 2 == 0 && width == k + tap + 1)
            return;
        }
      }
    }
  }

  const vox_match_rules &rules_;
  const Tiles &t_;
  const Searched &point_;
  const int (&origin_)[3];
  float *memory_;
};

} // namespace vox

#endif
