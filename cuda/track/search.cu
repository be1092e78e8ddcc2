// One point's search in each block: see track/search.h.
#include "cuda/track/screen.cuh"

namespace vox {
namespace {

// Three blocks then fit a multiprocessor of the H100.
constexpr int kMostSharedBytes = 74 << 10;
// Few blocks fit where each needs much shared memory, so those get more threads.
constexpr int kFewThreads = 128, kManyThreads = 256, kMostWarps = kManyThreads / kWarp;
constexpr size_t kMostBytesForFew = 56 << 10;
constexpr float kSummitUnit = 0x1p-20F;

struct Params {
  vox_track_job job;
  Tiles tiles;
  Box subset;
  float screen_error;
};

struct Peak {
  double height, score;
  int place[3];

  // Of equals, the first with x fastest.
  __device__ bool beats(const Peak &other) const {
    if (height != other.height)
      return height > other.height;
    return place[2] != other.place[2]   ? place[2] < other.place[2]
           : place[1] != other.place[1] ? place[1] < other.place[1]
                                        : place[0] < other.place[0];
  }
};

struct alignas(16) Shared {
  Searched point;
  vox_point_status status;
  double parts[2 * kMostWarps];
  float energies[kMostWarps], sure[kMostWarps];
  unsigned candidates, summits[2]; // the heights of the highest two, in units of kSummitUnit
  Peak peaks[kMostWarps];
  double scores[VOX_MOST_NEIGHBOURS];
};

// A warp scores `Count` windows that follow one another along x. Lane k gets window k's score.
template <int Count>
__device__ __forceinline__ double exact_score(const Params &p, const Searched &point, int x, int y, int z) {
  const vox_match_rules &rules = p.job.rules;
  const vox_search &s = point.search;
  const int64_t subset = offset_of(rules, s.subset[0], s.subset[1], s.subset[2]);
  const int64_t window = offset_of(rules, s.first[0] + x, s.first[1] + y, s.first[2] + z);
  x += s.first[0] - s.held[0], y += s.first[1] - s.held[1], z += s.first[2] - s.held[2];
  const auto held_centre = [&](int first, int a) {
    return s.held[a] + max(0, min(first + rules.radius[a], s.held_size[a] - 1));
  };
  // Each of the windows holds this voxel, so a flat one's steps are all 0.
  const double pivot = voxel_at(point.area_plane, offset_of(rules, held_centre(x + Count / 2, 0),
                                                            held_centre(y, 1), held_centre(z, 2)));
  const double subset_pivot = point.subset.pivot;
  double steps[Count] = {}, squares[Count] = {}, products[Count] = {};
  const auto add = [&](int k, double own, double value) {
    steps[k] += value - pivot;
    squares[k] = fma(value - pivot, value - pivot, squares[k]);
    products[k] = fma(value - pivot, own - subset_pivot, products[k]);
  };

  const int lane = thread_index() % kWarp, height = vox_subset_width(&rules, 1),
            depth = vox_subset_width(&rules, 2);
  const int in_slice = p.subset.rows.width * height;
  const bool plain = !point.subset_plane.wide && !point.area_plane.wide &&
                     vox_fits(x, p.subset.rows.width + Count - 1, s.held_size[0]) &&
                     vox_fits(y, height, s.held_size[1]) && vox_fits(z, depth, s.held_size[2]);
  for (int slice = 0; slice < depth; ++slice) {
    const int64_t deeper = offset_of(rules, 0, 0, slice);
    if (plain) {
      const float *own = static_cast<const float *>(point.subset_plane.data) + (subset + deeper);
      const float *area = static_cast<const float *>(point.area_plane.data) + (window + deeper);
      constexpr int kAtOnce = 5;
      for (int first = 0; first < in_slice; first += kAtOnce * kWarp) {
        float values[kAtOnce][Count + 1];
#pragma unroll
        for (int j = 0; j < kAtOnce; ++j) {
          const int i = min(first + j * kWarp + lane, in_slice - 1);
          const int at = i + p.subset.rows.row(i) * (rules.extent[0] - p.subset.rows.width);
          values[j][Count] = __ldg(own + at);
#pragma unroll
          for (int k = 0; k < Count; ++k)
            values[j][k] = __ldg(area + at + k);
        }
#pragma unroll
        for (int j = 0; j < kAtOnce; ++j)
          if (first + j * kWarp + lane < in_slice)
#pragma unroll
            for (int k = 0; k < Count; ++k)
              add(k, values[j][Count], values[j][k]);
      }
      continue;
    }
#pragma unroll 1
    for (int i = lane; i < in_slice; i += kWarp) {
      const int row = p.subset.rows.row(i), column = p.subset.rows.column(i);
      const int64_t at = deeper + (row * rules.extent[0] + column);
      const bool held = vox_fits(z + slice, 1, s.held_size[2]) && vox_fits(y + row, 1, s.held_size[1]);
      const double own = voxel_at(point.subset_plane, subset + at);
#pragma unroll
      for (int k = 0; k < Count; ++k)
        add(k, own,
            held && vox_fits(x + column + k, 1, s.held_size[0]) ? voxel_at(point.area_plane, window + at + k)
                                                                : 0);
    }
  }
  double step = 0, square = 0, product = 0;
#pragma unroll
  for (int k = 0; k < Count; ++k) {
    const double sums[3] = {warp_sum(steps[k]), warp_sum(squares[k]), warp_sum(products[k])};
    if (k == 0 || lane == k)
      step = sums[0], square = sums[1], product = sums[2];
  }
  return vox_exact_score(product - step * point.subset.mean_step, point.subset.spread,
                         vox_spread_from(pivot, step, square, vox_subset_voxels(&rules)).spread);
}

// Returns false if the point has failed. Thread 0 then knows why.
template <int Threads>
__device__ __forceinline__ bool begin(const Params &p, Shared &shared, const vox_search_request &request) {
  const vox_match_rules &rules = p.job.rules;
  Searched &point = shared.point;
  const vox_search &s = point.search;
  const bool swapped = rules.method == VOX_TRACK_CPCORR;
  if (thread_index() == 0) {
    shared.status = vox_plan_search(&rules, &request, &point.search);
    shared.summits[0] = shared.summits[1] = 0;
    point.subset_plane = p.job.planes[swapped ? p.job.frame : request.source];
    point.area_plane = p.job.planes[swapped ? request.source : p.job.frame];
  }
  __syncthreads();
  if (shared.status != VOX_POINT_OK)
    return false;
  // With cpcorr's pivot of 0, its padding is 0 as well.
  const double pivot = swapped ? 0
                               : voxel_at(point.area_plane, offset_of(rules, s.held[0] + s.held_size[0] / 2,
                                                                      s.held[1] + s.held_size[1] / 2,
                                                                      s.held[2] + s.held_size[2] / 2));
  const int centre[3] = {s.subset[0] + rules.radius[0], s.subset[1] + rules.radius[1],
                         s.subset[2] + rules.radius[2]};
  const vox_spread subset = spread_of_box<Threads>(point.subset_plane, rules, p.subset, centre, shared.parts);
  if (thread_index() == 0) {
    point.subset = subset;
    point.pivot = pivot;
    point.tap_gain = rsqrt(subset.spread);
    point.step_gain =
        subset.spread > 0 ? point.tap_gain * sqrtf(static_cast<float>(vox_subset_voxels(&rules))) : 1;
  }
  if (thread_index() % kWarp == 0)
    shared.peaks[thread_index() / kWarp] = Peak{-2, 0, {0, 0, 0}};
  __syncthreads();
  return true;
}

// A window on a tile's rim may be taken for a summit, which only costs the point a survey.
__device__ __forceinline__ void note_summits(const Params &p, Shared &shared, const float2 *heights,
                                             float least) {
  const Tiles &t = p.tiles;
#pragma unroll 1
  for (int window = thread_index(); window < t.windows; window += t.threads) {
    const float own = heights[window].x;
    if (own < least)
      continue;
    const int line = t.by_height.row(window), y = t.by_height.column(window);
    const int x = t.by_width.column(line), z = t.by_width.row(line);
    bool summit = true;
#pragma unroll 1
    for (int k = max(z - 1, 0); summit && k <= min(z + 1, t.size[2] - 1); ++k)
#pragma unroll
      for (int i = -1; i <= 1; ++i) {
        const float2 *column = heights + (k * t.size[0] + max(0, min(x + i, t.size[0] - 1))) * t.size[1];
        summit &=
            fmaxf(fmaxf(column[max(y - 1, 0)].x, column[min(y + 1, t.size[1] - 1)].x), column[y].x) <= own;
      }
    const auto height = static_cast<unsigned>(own / kSummitUnit);
    if (summit)
      atomicMax(&shared.summits[1], min(atomicMax(&shared.summits[0], height), height));
  }
}

// Offers the tile's best windows to the warps' peaks. `sure` is a height that the point's peak is known to
// reach. Returns false if a voxel is not finite.
template <int Threads, int Run>
__device__ __forceinline__ bool search_tile(const Params &p, Shared &shared, const int (&origin)[3],
                                            float &sure) {
  const Tiles &t = p.tiles;
  const int *count = shared.point.search.count, lane = thread_index() % kWarp, warp = thread_index() / kWarp;
  const Screen<Threads, Run> screen(p.job.rules, t, shared.point, origin,
                                    reinterpret_cast<float *>(&shared + 1));
  Seen seen;
  screen.sum(seen);
  const float energy = warp_sum(seen.energy);
  if (lane == 0)
    shared.energies[warp] = energy;
  if (thread_index() == 0)
    shared.candidates = 0;
  if (__syncthreads_or(seen.poison != 0))
    return false;
  if (!(shared.point.subset.spread > 0))
    return true;

  const auto place_of = [&](int window, int(&place)[3]) {
    const int line = t.by_height.row(window);
    place[0] = origin[0] + t.by_width.column(line);
    place[1] = origin[1] + t.by_height.column(window);
    place[2] = origin[2] + t.by_width.row(line);
    return place[0] < count[0] && place[1] < count[1] && place[2] < count[2];
  };
  float error = 1e-25F;
  for (int i = 0; i < Threads / kWarp; ++i)
    error += p.screen_error * shared.energies[i];
  const float share = 1 / static_cast<float>(vox_subset_voxels(&p.job.rules));
  const bool whole = origin[0] + t.size[0] <= count[0] && origin[1] + t.size[1] <= count[1] &&
                     origin[2] + t.size[2] <= count[2];
  int place[3], own_best = 0;
  float highest = -3, second = -3;
#pragma unroll 2
  for (int window = thread_index(); window < t.windows; window += Threads) {
    const float2 bounds =
        whole || place_of(window, place) ? screen.bounds(window, error, share) : make_float2(-2, -3);
    screen.sums()[window].x = bounds.y;
    sure = fmaxf(sure, bounds.x);
    own_best = bounds.y > highest ? window : own_best;
    second = fmaxf(second, fminf(bounds.y, highest));
    highest = fmaxf(highest, bounds.y);
  }
  for (int step = kWarp / 2; step > 0; step /= 2)
    sure = fmaxf(sure, __shfl_xor_sync(~0U, sure, step));
  if (lane == 0)
    shared.sure[warp] = sure;
  // In a flat tile all scores are 0, so the first stands for the rest.
  const int windows = __syncthreads_or(seen.change) ? t.windows : 1;
  for (int i = 0; i < Threads / kWarp; ++i)
    sure = fmaxf(sure, shared.sure[i]);
  if (highest >= sure)
    atomicAdd(&shared.candidates, second >= sure ? 2 : 1);
  const float least_rival = fmaxf(VOX_RIVAL_SHARE * sure, 0);
  if (highest >= least_rival && vox_minds_rivals(&p.job.rules, 1))
    note_summits(p, shared, screen.sums(), least_rival);
  __syncthreads();

  // A point's only candidate needs no score yet, if it will get one with its neighbours.
  bool settled = false;
  if (highest >= sure && shared.candidates == 1 && count[0] <= t.size[0] && count[1] <= t.size[1] &&
      count[2] <= t.size[2]) {
    place_of(own_best, place);
    settled = vox_has_neighbours(&p.job.rules, &shared.point.search, place);
    if (settled)
      shared.peaks[0] = Peak{0, 0, {place[0], place[1], place[2]}};
  }
  if (__syncthreads_or(settled))
    return true;
  for (int first = warp * kWarp; first < windows; first += Threads)
    for (unsigned left = __ballot_sync(~0U, first + lane < windows && screen.sums()[first + lane].x >= sure);
         left; left &= left - 1) {
      Peak peak{};
      place_of(first + __ffs(static_cast<int>(left)) - 1, peak.place);
      peak.score = exact_score<1>(p, shared.point, peak.place[0], peak.place[1], peak.place[2]);
      peak.height = p.job.rules.method == VOX_TRACK_CPCORR ? fabs(peak.score) : peak.score;
      if (lane == 0 && peak.beats(shared.peaks[warp]))
        shared.peaks[warp] = peak;
    }
  __syncthreads();
  return true;
}

template <int Threads>
__device__ __forceinline__ void conclude(const Params &p, Shared &shared, vox_search_answer *answer) {
  const vox_match_rules &rules = p.job.rules;
  const int lane = thread_index() % kWarp, neighbours = vox_neighbour_count(rules.axes);
  int best = 0;
  for (int warp = 1; warp < Threads / kWarp; ++warp)
    best = shared.peaks[warp].beats(shared.peaks[best]) ? warp : best;
  const int *peak = shared.peaks[best].place;
  const bool surrounded = vox_has_neighbours(&rules, &shared.point.search, peak);
  if (!surrounded && thread_index() == 0)
    shared.scores[neighbours / 2] = shared.peaks[best].score;
  if (surrounded)
    for (int n = thread_index() / kWarp * 3; n < neighbours; n += Threads / kWarp * 3) {
      const double score =
          exact_score<3>(p, shared.point, peak[0] - 1, peak[1] + vox_neighbour_step(n, 1, rules.axes),
                         peak[2] + vox_neighbour_step(n, 2, rules.axes));
      if (lane < 3)
        shared.scores[n + lane] = score;
    }
  __syncthreads();
  if (thread_index() != 0)
    return;
  vox_search_answer found =
      vox_conclude_search(&rules, &shared.point.search, peak, shared.scores, surrounded);
  found.has_rivals = vox_minds_rivals(&rules, found.motion.score) &&
                     static_cast<float>(shared.summits[1]) * kSummitUnit >=
                         VOX_RIVAL_SHARE * static_cast<float>(found.motion.score);
  *answer = found;
}

template <int Threads, int Run>
__global__ void __launch_bounds__(Threads, Threads == kFewThreads ? 5 : 3)
    search_points(const __grid_constant__ Params p) {
  Shared &shared = *shared_memory<Shared>();
  const auto &request = static_cast<const vox_search_request *>(p.job.requests)[blockIdx.x];
  auto *answer = static_cast<vox_search_answer *>(p.job.answers) + blockIdx.x;
  if (request.source == VOX_NO_SOURCE)
    return;
  const bool began = begin<Threads>(p, shared, request);
  bool finite = began && vox_is_finite(shared.point.subset.spread);
  const int *count = shared.point.search.count, *size = p.tiles.size;
  float sure = -2;
  for (int z = 0; finite && z < count[2]; z += size[2])
    for (int y = 0; finite && y < count[1]; y += size[1])
      for (int x = 0; finite && x < count[0]; x += size[0])
        finite = search_tile<Threads, Run>(p, shared, {x, y, z}, sure);
  if (finite && shared.point.subset.spread > 0)
    conclude<Threads>(p, shared, answer);
  else if (thread_index() == 0)
    *answer = vox_failed_search(!began ? shared.status : finite ? VOX_POINT_FLAT : VOX_POINT_NON_FINITE);
}

} // namespace
} // namespace vox

void vox_cuda_search(const vox_cuda_launch *launch, const vox_track_job *job) {
  using namespace vox;
  const size_t room = std::min(launch->limits.shared_memory, kMostSharedBytes) - sizeof(Shared);
  Tiles tiles = choose_tiles(job->rules, kFewThreads, static_cast<int>(room / sizeof(float)));
  if (tiles.floats * sizeof(float) > kMostBytesForFew)
    tiles = choose_tiles(job->rules, kManyThreads, static_cast<int>(room / sizeof(float)));
  const auto few = tiles.run == 12 ? search_points<kFewThreads, 12> : search_points<kFewThreads, 16>;
  const auto many = tiles.run == 12 ? search_points<kManyThreads, 12> : search_points<kManyThreads, 16>;
  start(tiles.threads == kFewThreads ? few : many, *launch, job->count, tiles.threads,
        sizeof(Shared) + tiles.floats * sizeof(float),
        Params{*job, tiles, Box(job->rules.radius), vox_screen_error(&job->rules)});
}
