// One subset's survey in each block: see track/survey.h.
#include "cuda/track/boxes.cuh"

namespace vox {
namespace {

constexpr int kThreads = 512, kWarps = kThreads / kWarp;

struct Params {
  vox_track_job job;
  Box subset, area;
  int64_t answer_bytes;
  float *scratch; // where the boxes do not fit shared memory
};

struct alignas(16) Shared {
  vox_subset_request request;
  double parts[3 * kWarps], lows[kWarps], highs[kWarps];
};

Box area_of(const vox_match_rules &rules) {
  return {rules.radius[0] + rules.search[0], rules.radius[1] + rules.search[1],
          rules.radius[2] + rules.search[2]};
}

__device__ double sample(const Params &p, const vox_subset_request &request, int x, int y, int z) {
  const vox_plane &frame = p.job.planes[p.job.frame];
  const int voxel[3] = {x + p.area.radius[0], y + p.area.radius[1], z + p.area.radius[2]};
  vox_cell cell;
  if (!vox_survey_cell(&p.job.rules, &request, voxel, &cell))
    return NAN;
  const int64_t first = offset_of(p.job.rules, cell.first[0], cell.first[1], cell.first[2]);
  const double base = voxel_at(frame, first);
  double sum = base;
#pragma unroll
  for (int corner = 1; corner < 8; ++corner) {
    const float weight = vox_corner_weight(&cell, corner);
    if (weight > 0)
      sum += weight *
             (voxel_at(frame, first + offset_of(p.job.rules, corner % 2, corner / 2 % 2, corner / 4)) - base);
  }
  return sum;
}

__device__ void load_area(const Params &p, Shared &shared, float *steps) {
  double low = INFINITY, high = -low;
  for_box<kThreads>(p.area, [&](int, int x, int y, int z) {
    const double value = sample(p, shared.request, x, y, z);
    low = vox_is_finite(value) ? fmin(low, value) : low;
    high = vox_is_finite(value) ? fmax(high, value) : high;
  });
  for (int step = kWarp / 2; step > 0; step /= 2) {
    low = fmin(low, __shfl_xor_sync(~0U, low, step));
    high = fmax(high, __shfl_xor_sync(~0U, high, step));
  }
  if (thread_index() % kWarp == 0)
    shared.lows[thread_index() / kWarp] = low, shared.highs[thread_index() / kWarp] = high;
  __syncthreads();
  for (int warp = 0; warp < kWarps; ++warp)
    low = fmin(low, shared.lows[warp]), high = fmax(high, shared.highs[warp]);
  const vox_area_scale scale = vox_area_scale_of(low, high);
  for_box<kThreads>(p.area, [&](int i, int x, int y, int z) {
    steps[i] = static_cast<float>((sample(p, shared.request, x, y, z) - scale.pivot) * scale.gain);
  });
  __syncthreads();
}

// A masked voxel's tap is NaN. Each row has its own sums, which keeps the rounding small.
__device__ __forceinline__ float score_window(const Params &p, const float *taps, const float *first,
                                              float share) {
  const int pitch = p.area.rows.width, slice = p.area.slice(), *radius = p.subset.radius;
  const float middle = first[radius[2] * slice + radius[1] * pitch + radius[0]];
  float products = 0, steps = 0, squares = 0;
  for (int z = 0; z < p.subset.size(2); ++z)
    for (int y = 0; y < p.subset.size(1); ++y, taps += p.subset.rows.width) {
      const float *row = first + z * slice + y * pitch;
      float sums[3] = {0, 0, 0};
#pragma unroll 8
      for (int x = 0; x < p.subset.rows.width; ++x) {
        const float tap = taps[x], step = row[x] - middle;
        if (tap == tap)
          sums[0] = fmaf(tap, step, sums[0]), sums[1] += step, sums[2] = fmaf(step, step, sums[2]);
      }
      products += sums[0], steps += sums[1], squares += sums[2];
    }
  return vox_survey_score(products, steps, squares, share);
}

__device__ __forceinline__ void survey_subset(const Params &p, Shared &shared, float *taps,
                                              vox_survey_answer *answer) {
  const vox_match_rules &rules = p.job.rules;
  const SubsetReader read{p.job, shared.request};
  const CountedSpread subset = spread_of_some<kThreads>(p.subset, read, shared.parts);
  const vox_point_status status = vox_survey_status(subset.spread.spread);
  if (thread_index() == 0)
    answer->status = status;
  if (status != VOX_POINT_OK)
    return;
  const double gain = rsqrt(subset.spread.spread);
  for_box<kThreads>(p.subset, [&](int i, int x, int y, int z) {
    double value = NAN;
    read(x, y, z, value);
    taps[i] = static_cast<float>((value - subset.spread.pivot - subset.spread.mean_step) * gain);
  });
  float *steps = taps + p.subset.voxels();
  load_area(p, shared, steps);
  const int width = vox_most_windows(&rules, 0), height = vox_most_windows(&rules, 1);
  for (int i = thread_index(); i < vox_survey_windows(&rules); i += kThreads)
    reinterpret_cast<float *>(answer + 1)[i] = score_window(
        p, taps,
        steps + i / width / height * p.area.slice() + i / width % height * p.area.rows.width + i % width,
        1 / static_cast<float>(subset.voxels));
}

__global__ void __launch_bounds__(kThreads) survey_subsets(const __grid_constant__ Params p) {
  Shared &shared = *shared_memory<Shared>();
  float *taps = p.scratch ? p.scratch + blockIdx.x * p.job.floats : reinterpret_cast<float *>(&shared + 1);
  for (int i = static_cast<int>(blockIdx.x); i < p.job.count; i += static_cast<int>(gridDim.x)) {
    __syncthreads();
    copy_together(shared.request, static_cast<const vox_subset_request *>(p.job.requests)[i]);
    __syncthreads();
    if (shared.request.source != VOX_NO_SOURCE)
      survey_subset(
          p, shared, taps,
          reinterpret_cast<vox_survey_answer *>(static_cast<char *>(p.job.answers) + i * p.answer_bytes));
  }
}

} // namespace
} // namespace vox

int64_t vox_cuda_survey_floats(const vox_match_rules *rules) {
  return vox_subset_voxels(rules) + vox::area_of(*rules).voxels();
}

void vox_cuda_survey(const vox_cuda_launch *launch, const vox_track_job *job) {
  using namespace vox;
  const bool in_shared = vox_cuda_boxes_are_shared(&job->rules, &launch->limits, job->floats);
  const int64_t bytes = job->floats * static_cast<int64_t>(sizeof(float));
  start(survey_subsets, *launch, in_shared ? job->count : vox_min(launch->scratch_bytes / bytes, job->count),
        kThreads, sizeof(Shared) + (in_shared ? bytes : 0),
        Params{*job, Box(job->rules.radius), area_of(job->rules),
               vox_answer_bytes(VOX_STAGE_SURVEY, &job->rules),
               in_shared ? nullptr : static_cast<float *>(launch->scratch)});
}
