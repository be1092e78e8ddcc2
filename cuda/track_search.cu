// One point's search in each block: see track/search.h.
#include "cuda/track_screen.cuh"

#ifndef SEARCH_BLOCKS
#define SEARCH_BLOCKS 5
#endif

namespace vox {
namespace {

// Three blocks then fit a multiprocessor of the H100.
constexpr int kMostSharedBytes = 74 << 10;

struct Params {
  vox_track_job job;
  Tiles tiles;
  Rows subset_rows;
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
  double parts[2 * kSearchWarps];
  float energies[kSearchWarps], sure[kSearchWarps];
  unsigned candidates;
  Peak peaks[kSearchWarps];
  double scores[VOX_MOST_NEIGHBOURS];
};

// A warp scores `Count` windows that follow one another along x. Lane k gets window k's score.
template <int Count, typename SubsetVoxel, typename AreaVoxel>
__device__ __forceinline__ double score_windows(const Params &p, const Searched &point,
                                                const SubsetVoxel *subset, const AreaVoxel *area, int x,
                                                int y, int z) {
  const vox_match_rules &rules = p.job.rules;
  const vox_search &s = point.search;
  x += s.first[0] - s.held[0], y += s.first[1] - s.held[1], z += s.first[2] - s.held[2];
  area += offset_of(rules, s.held[0], s.held[1], s.held[2]);
  subset += offset_of(rules, s.subset[0], s.subset[1], s.subset[2]);
  const auto held_centre = [&](int first, int a) {
    return max(0, min(first + rules.radius[a], s.held_size[a] - 1));
  };
  // Neighbours along x all hold this voxel, so a flat one's steps are all 0.
  const double pivot =
      __ldg(area + offset_of(rules, held_centre(x + Count / 2, 0), held_centre(y, 1), held_centre(z, 2)));
  const double subset_pivot = point.subset.pivot, mean_step = point.subset.mean_step;
  const unsigned columns = s.held_size[0];
  double steps[Count] = {}, squares[Count] = {}, products[Count] = {};
  for (int slice = 0; slice < vox_subset_width(&rules, 2); ++slice) {
    const unsigned rows = z + slice >= 0 && z + slice < s.held_size[2] ? s.held_size[1] : 0;
    const SubsetVoxel *own = subset + offset_of(rules, 0, 0, slice);
    const int64_t window = offset_of(rules, x, y, z + slice);
#pragma unroll 4
    for (int i = thread_index() % kWarp; i < p.subset_rows.width * vox_subset_width(&rules, 1); i += kWarp) {
      const int row = p.subset_rows.row(i), column = p.subset_rows.column(i),
                at = row * rules.extent[0] + column;
      const double deviation = __ldg(own + at) - subset_pivot - mean_step;
#pragma unroll
      for (int k = 0; k < Count; ++k) {
        const bool held =
            static_cast<unsigned>(y + row) < rows && static_cast<unsigned>(x + column + k) < columns;
        const double step = (held ? __ldg(area + (window + at + k)) : 0) - pivot;
        steps[k] += step;
        squares[k] = fma(step, step, squares[k]);
        products[k] = fma(step, deviation, products[k]);
      }
    }
  }
  double step = 0, square = 0, product = 0;
#pragma unroll
  for (int k = 0; k < Count; ++k) {
    const double sums[3] = {warp_sum(steps[k]), warp_sum(squares[k]), warp_sum(products[k])};
    if (k == 0 || thread_index() % kWarp == k)
      step = sums[0], square = sums[1], product = sums[2];
  }
  return vox_exact_score(product, point.subset.spread,
                         vox_spread_from(pivot, step, square, vox_subset_voxels(&rules)).spread);
}

template <int Count>
__device__ __forceinline__ double exact_score(const Params &p, const Searched &point, int x, int y, int z) {
  double score = 0;
  with_voxels(point.subset_plane, [&](auto *subset) {
    with_voxels(point.area_plane,
                [&](auto *area) { score = score_windows<Count>(p, point, subset, area, x, y, z); });
  });
  return score;
}

// Returns false if the point has failed. Thread 0 then knows why.
__device__ __forceinline__ bool begin(const Params &p, Shared &shared, const vox_match_request &request) {
  const vox_match_rules &rules = p.job.rules;
  Searched &point = shared.point;
  const vox_search &s = point.search;
  const bool swapped = rules.method == VOX_TRACK_CPCORR;
  if (thread_index() == 0) {
    shared.status = vox_plan_search(&rules, &request.point, &point.search);
    point.subset_plane = p.job.planes[swapped ? p.job.frame : request.source];
    point.area_plane = p.job.planes[swapped ? request.source : p.job.frame];
  }
  __syncthreads();
  if (shared.status != VOX_POINT_OK)
    return false;
  double pivot = 0; // cpcorr's padding is then 0 as well
  if (!swapped)
    with_voxels(point.area_plane, [&](auto *area) {
      pivot = __ldg(area + offset_of(rules, s.held[0] + s.held_size[0] / 2, s.held[1] + s.held_size[1] / 2,
                                     s.held[2] + s.held_size[2] / 2));
    });
  const vox_spread subset = spread_of_box<kSearchThreads>(
      point.subset_plane, rules, p.subset_rows, s.subset[0], s.subset[1], s.subset[2], shared.parts);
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

// Offers the tile's best windows to the warps' peaks. `sure` is a height that the point's peak is known to
// reach. Returns false if a voxel is not finite.
template <int Run>
__device__ __forceinline__ bool search_tile(const Params &p, Shared &shared, const int (&origin)[3],
                                            float &sure) {
  const Tiles &t = p.tiles;
  const int *count = shared.point.search.count, lane = thread_index() % kWarp, warp = thread_index() / kWarp;
  const Screen<Run> screen(p.job.rules, t, shared.point, origin, reinterpret_cast<float *>(&shared + 1));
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
  float error = 0;
  for (const float part : shared.energies)
    error += p.screen_error * part;
  const float share = 1 / static_cast<float>(vox_subset_voxels(&p.job.rules));
  int place[3];
  for (int window = thread_index(); window < t.windows(); window += kSearchThreads) {
    const float2 bounds =
        place_of(window, place) ? screen.bounds(window, error + 1e-25F, share) : make_float2(-2, -3);
    screen.sums()[window].x = bounds.y;
    sure = fmaxf(sure, bounds.x);
  }
  for (int step = kWarp / 2; step > 0; step /= 2)
    sure = fmaxf(sure, __shfl_xor_sync(~0U, sure, step));
  if (lane == 0)
    shared.sure[warp] = sure;
  // In a flat tile all scores are 0, so the first stands for the rest.
  const int windows = __syncthreads_or(seen.change) ? t.windows() : 1;
  for (const float part : shared.sure)
    sure = fmaxf(sure, part);

  unsigned own = 0;
  for (int window = thread_index(); window < windows; window += kSearchThreads)
    own += screen.sums()[window].x >= sure;
  if (own)
    atomicAdd(&shared.candidates, own);
  __syncthreads();
  // A point's only candidate needs no score yet: it gets one with its neighbours.
  const bool alone = shared.candidates == 1 && count[0] <= t.size[0] && count[1] <= t.size[1] &&
                     count[2] <= t.size[2] && windows > 1;
  for (int first = warp * kWarp; first < windows; first += kSearchThreads)
    for (unsigned left = __ballot_sync(~0U, first + lane < windows && screen.sums()[first + lane].x >= sure);
         left; left &= left - 1) {
      Peak peak{};
      place_of(first + __ffs(static_cast<int>(left)) - 1, peak.place);
      if (!alone || !vox_has_neighbours(&p.job.rules, &shared.point.search, peak.place))
        peak.score = exact_score<1>(p, shared.point, peak.place[0], peak.place[1], peak.place[2]);
      peak.height = p.job.rules.method == VOX_TRACK_CPCORR ? fabs(peak.score) : peak.score;
      if (lane == 0 && peak.beats(shared.peaks[warp]))
        shared.peaks[warp] = peak;
    }
  __syncthreads();
  return true;
}

__device__ __forceinline__ void conclude(const Params &p, Shared &shared, vox_motion *motion) {
  const vox_match_rules &rules = p.job.rules;
  const int lane = thread_index() % kWarp, neighbours = vox_neighbour_count(rules.axes);
  int best = 0;
  for (int warp = 1; warp < kSearchWarps; ++warp)
    best = shared.peaks[warp].beats(shared.peaks[best]) ? warp : best;
  const int *peak = shared.peaks[best].place;
  const bool surrounded = vox_has_neighbours(&rules, &shared.point.search, peak);
  if (!surrounded && thread_index() == 0)
    shared.scores[neighbours / 2] = shared.peaks[best].score;
  if (surrounded)
    for (int n = thread_index() / kWarp * 3; n < neighbours; n += kSearchWarps * 3) {
      const double score =
          exact_score<3>(p, shared.point, peak[0] - 1, peak[1] + vox_neighbour_step(n, 1, rules.axes),
                         peak[2] + vox_neighbour_step(n, 2, rules.axes));
      if (lane < 3)
        shared.scores[n + lane] = score;
    }
  __syncthreads();
  if (thread_index() == 0)
    *motion = vox_conclude_search(&rules, &shared.point.search, peak, shared.scores);
}

template <int Run>
__global__ void __launch_bounds__(kSearchThreads, SEARCH_BLOCKS)
    search_points(const __grid_constant__ Params p) {
  Shared &shared = *shared_memory<Shared>();
  const vox_match_request &request = p.job.requests[blockIdx.x];
  vox_motion *motion = &p.job.matches[blockIdx.x];
  if (request.source == VOX_NO_SOURCE)
    return;
  const bool began = begin(p, shared, request);
  bool finite = began && vox_is_finite(shared.point.subset.spread);
  const int *count = shared.point.search.count, *size = p.tiles.size;
  float sure = -2;
  for (int z = 0; finite && z < count[2]; z += size[2])
    for (int y = 0; finite && y < count[1]; y += size[1])
      for (int x = 0; finite && x < count[0]; x += size[0])
        finite = search_tile<Run>(p, shared, {x, y, z}, sure);
  if (finite && shared.point.subset.spread > 0)
    conclude(p, shared, motion);
  else if (thread_index() == 0)
    *motion = vox_failure(!began ? shared.status : finite ? VOX_POINT_FLAT : VOX_POINT_NON_FINITE, NAN);
}

} // namespace
} // namespace vox

void vox_cuda_search(const vox_cuda_launch *launch, const vox_track_job *job) {
  using namespace vox;
  const size_t room = std::min(launch->limits.shared_memory, kMostSharedBytes) - sizeof(Shared);
  const Params p = {*job, choose_tiles(job->rules, static_cast<int>(room / sizeof(float))),
                    Rows(vox_subset_width(&job->rules, 0)), vox_screen_error(&job->rules)};
  start(p.tiles.run == 12 ? search_points<12> : search_points<16>, *launch, job->count, kSearchThreads,
        sizeof(Shared) + p.tiles.floats * sizeof(float), p);
}
