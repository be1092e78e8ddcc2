// Bounds the scores of a tile of one point's windows, in float32.
//
// The block marches through the subset's slices, with a ring of the searched image's in shared memory. A
// thread holds the sums of a run of neighbouring windows. Where there are threads to spare, they share out
// the rows.
#ifndef VOX_CUDA_TRACK_SCREEN_CUH
#define VOX_CUDA_TRACK_SCREEN_CUH

#include "cuda/track.cuh"

#ifndef SEARCH_THREADS
#define SEARCH_THREADS 128
#endif

namespace vox {

constexpr int kSearchThreads = SEARCH_THREADS, kSearchWarps = kSearchThreads / kWarp;

// Per-window arrays have y fastest, then x, then z, as the threads do.
struct Tiles {
  int size[3];
  int run, runs;     // windows for a thread, and such runs along x
  int units, shares; // threads that cover the tile, and how many such teams share out the rows
  int band;          // rows of the subset at a time
  int tap_pitch, ring_slice, column_pitch;
  Rows ring_rows, tap_rows, area_columns, by_height, by_width;
  int column_run, window_run;       // of the running sums, for a thread
  int taps_at, columns_at, sums_at; // in floats; the ring comes first, and later holds the products
  int floats;

  __host__ __device__ int windows() const { return size[0] * size[1] * size[2]; }
};

inline Tiles lay_out_tiles(const vox_match_rules &rules, int run, int width, int height, int depth,
                           int band) {
  const auto up = [](int count, int unit) { return (count + unit - 1) / unit; };
  Tiles t{};
  t.size[0] = width, t.size[1] = height, t.size[2] = depth;
  t.run = run, t.runs = up(width, run), t.band = band;
  t.units = t.runs * height * depth;
  if (t.units > kWarp / 2) // so that a warp reads one row of taps
    t.units = up(t.units, kWarp) * kWarp;
  t.shares = std::min(kSearchThreads / t.units, band);
  t.tap_pitch = up(vox_subset_width(&rules, 0), 4) * 4;
  // Odd pitches, in the units that they are read in, keep a warp's rows in different banks.
  const int pitch = ((t.runs * run + t.tap_pitch) / 4 | 1) * 4, area_width = width + 2 * rules.radius[0];
  // A slice starts in the bank where the last one's rows of windows would have gone on.
  t.ring_slice = pitch * height + up(pitch * (band - 1), kWarp) * kWarp;
  t.column_pitch = area_width | 1;
  t.ring_rows = Rows(pitch), t.tap_rows = Rows(t.tap_pitch), t.area_columns = Rows(area_width);
  t.by_height = Rows(height), t.by_width = Rows(width);
  t.column_run = up(height, std::max(kSearchThreads / area_width, 1));
  t.window_run = up(width, std::max(kSearchThreads / height, 1));
  t.taps_at = up(std::max(t.ring_slice * depth, t.shares * t.windows()), 4) * 4;
  t.columns_at = t.taps_at + t.tap_pitch * band;
  t.sums_at = t.columns_at + 2 * t.column_pitch * height;
  t.floats = t.sums_at + 2 * t.windows();
  return t;
}

// In instructions of one thread, roughly.
inline double cost_of(const Tiles &t, const vox_match_rules &rules) {
  const int depth = vox_subset_width(&rules, 2);
  const double rows = static_cast<double>(vox_divide_up(t.band, t.shares));
  double cost = depth * rows * (vox_subset_width(&rules, 0) * t.run + 60) +
                (depth + t.size[2] - 1) * (20.0 * t.ring_slice / kSearchThreads + 600);
  for (int a = 0; a < 3; ++a)
    cost *= static_cast<double>(vox_divide_up(vox_most_windows(&rules, a), t.size[a]));
  return cost * static_cast<double>(vox_divide_up(vox_subset_width(&rules, 1), t.band));
}

// The smallest tile always fits: one row of windows, and one of the subset.
inline Tiles choose_tiles(const vox_match_rules &rules, int floats) {
  const auto even_part = [](int count, int64_t parts) {
    return static_cast<int>(vox_divide_up(count, parts));
  };
  const int windows[3] = {vox_most_windows(&rules, 0), vox_most_windows(&rules, 1),
                          vox_most_windows(&rules, 2)};
  const int width = even_part(windows[0], vox_divide_up(windows[0], 32));
  const int run = vox_round_up(width, 12) < vox_round_up(width, 16) ? 12 : 16;
  const int rows = kSearchThreads / even_part(width, run), subset_rows = vox_subset_width(&rules, 1);
  Tiles best = lay_out_tiles(rules, run, width, 1, 1, 1);
  for (int height = std::min(windows[1], rows); height > 0; height -= 1 + height / 8)
    for (int depth = std::min(windows[2], rows / height); depth > 0; depth -= 1 + depth / 4)
      for (int bands = 1; bands <= subset_rows; bands += 1 + bands / 4) {
        const Tiles t = lay_out_tiles(
            rules, run, width, even_part(windows[1], vox_divide_up(windows[1], height)),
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

template <int Run>
class Screen {
public:
  __device__ Screen(const vox_match_rules &rules, const Tiles &tiles, const Searched &point,
                    const int (&origin)[3], float *memory)
      : rules_(rules), t_(tiles), point_(point), origin_(origin), memory_(memory) {}

  // Leaves each window's sums, and each share's products, once the block has met.
  __device__ __forceinline__ void sum(Seen &seen) const {
    const int unit = thread_index() % t_.units, share = thread_index() / t_.units;
    const int y = t_.by_height.column(unit), x = t_.by_height.row(unit) % t_.runs * Run;
    const int z = t_.by_height.row(unit) / t_.runs, depth = t_.size[2];
    const bool works = z < depth && share < t_.shares;
    const int width = vox_subset_width(&rules_, 0), height = vox_subset_width(&rules_, 1);
    for (int i = thread_index(); i < t_.windows(); i += kSearchThreads)
      sums()[i] = make_float2(0, 0);
    float products[Run] = {};
    for (int top = 0; top < height; top += t_.band) {
      const int band = min(t_.band, height - top);
      for (int slice = 0; slice < depth + 2 * rules_.radius[2]; ++slice) {
        const int subset_slice = slice - (depth - 1);
        float *staged = memory_ + slice % depth * t_.ring_slice;
        stage_area(staged, top, band, slice, seen);
        if (subset_slice >= 0)
          stage_taps(top, band, subset_slice);
        __syncthreads();
        sum_columns(staged, band);
        if (works && subset_slice >= 0) {
          const float *rows =
              memory_ + (subset_slice + z) % depth * t_.ring_slice + y * t_.ring_rows.width + x;
          for (int row = share; row < band; row += t_.shares)
            add_row(products, rows + row * t_.ring_rows.width, memory_ + t_.taps_at + row * t_.tap_pitch,
                    width);
        }
        __syncthreads();
        sum_windows(slice);
      }
    }
#pragma unroll
    for (int i = 0; i < Run; ++i)
      if (works && x + i < t_.size[0])
        memory_[share * t_.windows() + (z * t_.size[0] + x + i) * t_.size[1] + y] = products[i];
    __syncthreads();
  }

  // The running sums round by a share of the whole tile's energy. Returns the least and the most.
  __device__ __forceinline__ float2 bounds(int window, float error_at_unit_spread, float share) const {
    float product = 0;
    for (int i = 0; i < t_.shares; ++i)
      product += memory_[i * t_.windows() + window];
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

  __device__ __forceinline__ void stage_area(float *staged, int top, int band, int slice, Seen &seen) const {
    const vox_search &s = point_.search;
    const int left = s.first[0] + origin_[0] - s.held[0], upper = s.first[1] + origin_[1] + top - s.held[1];
    const int z = s.first[2] + origin_[2] + slice - s.held[2];
    const unsigned columns = s.held_size[0], rows = z >= 0 && z < s.held_size[2] ? s.held_size[1] : 0;
    const int count = t_.ring_rows.width * (t_.size[1] + band - 1);
    with_voxels(point_.area_plane, [&](auto *voxels) {
      using Real = std::remove_cv_t<std::remove_pointer_t<decltype(voxels)>>;
      const auto pivot = static_cast<Real>(point_.pivot), gain = static_cast<Real>(point_.step_gain);
      const int64_t first = offset_of(rules_, s.held[0] + left, s.held[1] + upper, s.held[2] + z);
      constexpr int kAtOnce = 32 / sizeof(Real);
      for (int base = thread_index(); base < count; base += kAtOnce * kSearchThreads) {
        Real values[kAtOnce];
#pragma unroll
        for (int k = 0; k < kAtOnce; ++k) {
          const int i = base + k * kSearchThreads, y = t_.ring_rows.row(i), x = t_.ring_rows.column(i);
          const bool held = i < count && static_cast<unsigned>(x + left) < columns &&
                            static_cast<unsigned>(y + upper) < rows;
          values[k] = held ? __ldg(voxels + (first + (y * rules_.extent[0] + x))) : pivot;
        }
#pragma unroll
        for (int k = 0; k < kAtOnce; ++k) {
          const auto step = static_cast<float>((values[k] - pivot) * gain);
          seen.energy = fmaf(step, step, seen.energy);
          seen.poison += static_cast<float>(values[k] * 0);
          seen.change |= values[k] != pivot;
          if (base + k * kSearchThreads < count)
            staged[base + k * kSearchThreads] = step;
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
      for (int i = thread_index(); i < t_.tap_pitch * band; i += kSearchThreads) {
        const double value =
            __ldg(voxels + (t_.tap_rows.row(i) * rules_.extent[0] + min(t_.tap_rows.column(i), last)));
        memory_[t_.taps_at + i] = static_cast<float>((value - pivot - mean_step) * gain);
      }
    });
  }

  __device__ __forceinline__ void sum_columns(const float *staged, int band) const {
    const int pitch = t_.ring_rows.width;
    for (int task = thread_index();; task += kSearchThreads) {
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
      for (int z = nearest; z <= furthest; ++z) {
        float2 &total = sums()[(z * t_.size[0] + x) * t_.size[1] + y];
        total = make_float2(total.x + sum.x, total.y + sum.y);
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
