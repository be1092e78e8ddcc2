// For the kernels of local NCC and SSIM that can leave voxels out.
#ifndef VOX_CUDA_SIMILARITY_COUNTED_CUH
#define VOX_CUDA_SIMILARITY_COUNTED_CUH

#include <initializer_list>

#include "cuda/runtime/source.cuh"
#include "cuda/similarity/scores.cuh"

namespace vox {

template <typename Real>
struct alignas(16) Stored {
  typename Scorer<Real>::Pair pair;
};

// The two images, and which of their voxels count.
struct Inputs {
  Source sources[3];
  vox_counted counted, other; // here is_on tells whether there is padding, which spares comparing in float64

  explicit Inputs(const vox_job &job)
      : sources{Source(job.inputs[0], job.plan->window.boundary),
                Source(job.inputs[1], job.plan->window.boundary),
                Source(job.inputs[job.plan->input_count - 1], job.plan->window.boundary)},
        counted(job.plan->counted), other(vox_similarity_of(job.plan)->other) {
    for (vox_counted *rule : {&counted, &other})
      rule->is_on = rule->padding[0] <= rule->padding[1];
  }

  // Offsets across the axis of a pass.
  struct Line {
    int64_t offsets[3];
  };

  template <typename Real>
  struct Voxel {
    Real a, b;
    bool counts_in_first, counts_in_other;
  };

  __device__ __forceinline__ Line line_through(const int64_t (&at)[3], int axis) const {
    Line line = {};
#pragma unroll
    for (int i = 0; i < 3; ++i)
#pragma unroll
      for (int across = 0; across < 3; ++across)
        line.offsets[i] += across == axis ? 0 : offset_along(sources[i], across, at[across]);
    return line;
  }

  // Returns false where no voxel stands in for one beyond the image.
  template <typename Real>
  __device__ __forceinline__ bool read(Voxel<Real> &voxel, const Line &line, int axis, int64_t i) const {
    const int64_t along = offset_along(sources[0], axis, i);
    if (along == kOutsideOffset)
      return false;
    const int64_t first = line.offsets[0] + along,
                  second = line.offsets[1] + offset_along(sources[1], axis, i);
    voxel.a = load_one<Real>(sources[0], first);
    voxel.b = load_one<Real>(sources[1], second);
    voxel.counts_in_first = !is_missing(counted, sources[0], first, voxel.a);
    voxel.counts_in_other = !is_missing(other, sources[1], second, voxel.b);
    if (counted.has_mask) {
      const Source &mask = sources[2];
      const int64_t third = line.offsets[2] + offset_along(mask, axis, i);
      voxel.counts_in_first &=
          mask.type == VOX_FLOAT64 ? mask.voxels<double>()[third] > 0 : load_one<float>(mask, third) > 0;
    }
    return true;
  }

  template <typename Real>
  static __device__ __forceinline__ bool is_missing(const vox_counted &rule, const Source &source,
                                                    int64_t offset, Real value) {
    return (rule.omits_nan && isnan(value)) ||
           (rule.is_on && vox_is_padding(&rule, vox_value_at(source.origin(), source.type, offset)));
  }
};

// Gives the voxels of a job's box their results.
template <typename Real>
struct Scores {
  Inputs inputs;
  Scorer<Real> scorer;
  vox_box box;
  Sink sink;
  Doubts doubts;

  Scores(const vox_cuda_launch &launch, const Doubts &marks)
      : inputs(launch.job), scorer(vox_similarity_of(launch.job.plan)), box(launch.job.box),
        sink(launch.job.outputs[0], box, launch.saw_nan), doubts(marks) {}

  __device__ __forceinline__ void put(int64_t x, int64_t y, int64_t z,
                                      const typename Scorer<Real>::Pair &pair) const {
    const bool is_empty = pair.count == 0, may_lack_other = inputs.other.is_on || inputs.other.omits_nan;
    if (is_empty && !may_lack_other && inputs.counted.outside != VOX_OUTSIDE_FILL) // the executor's
      return;
    const Real score = scorer.score(pair);
    if ((may_lack_other || is_empty || score == VOX_DOUBTFUL) && put_uncounted(x, y, z, is_empty))
      return;
    if (score == VOX_DOUBTFUL)
      doubts.mark(x, y, z);
    else
      store_one(sink, sink.offset(x, y, z), score);
  }

private:
  // Whether the voxel needs no score.
  __device__ __noinline__ bool put_uncounted(int64_t x, int64_t y, int64_t z, bool is_empty) const {
    const int64_t at[3] = {box.start[0] + x, box.start[1] + y, box.start[2] + z};
    const Inputs::Line line = inputs.line_through(at, 0);
    const bool fills = inputs.counted.outside == VOX_OUTSIDE_FILL;
    Inputs::Voxel<Real> voxel = {};
    inputs.read(voxel, line, 0, at[0]);
    if ((voxel.counts_in_first && voxel.counts_in_other) || (fills && !is_empty))
      return false;
    if (!voxel.counts_in_first && !fills) // the executor's
      return true;
    const Source &image = inputs.sources[0];
    const double value = load_one<double>(image, line.offsets[0] + offset_along(image, 0, at[0]));
    store_one(sink, sink.offset(x, y, z),
              voxel.counts_in_first ? vox_result_without_other(&inputs.counted, value, voxel.b)
                                    : vox_outside_result(&inputs.counted, VOX_OUTSIDE_DEFAULT, 0, value));
    return true;
  }
};

} // namespace vox

#endif
