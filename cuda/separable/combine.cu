#include "cuda/separable/combine.cuh"

#include "cuda/runtime/sink.cuh"
#include "cuda/runtime/sweep.cuh"

namespace vox {
namespace {

template <typename Real>
struct Params {
  Sweep sweep;
  Dense dense;
  Terms terms;
  Real gain;
  Sink sink;
};

template <typename Real>
__global__ void __launch_bounds__(kSweepThreads) combine(const __grid_constant__ Params<Real> params) {
  params.sweep.run([&](int64_t x, int64_t y, int64_t z) {
    Real term[3];
#pragma unroll
    for (int i = 0; i < 3; ++i)
      term[i] = i < params.terms.count
                    ? static_cast<const Real *>(params.terms.data[i])[params.dense.at(x, y, z)]
                    : 0;
    Real result = term[0] + term[1] + term[2];
    if (params.terms.combination == VOX_MAGNITUDE_OF_TERMS) {
      if constexpr (std::is_same_v<Real, float>)
        result = vox_magnitude_float(term[0], term[1], term[2]);
      else
        result = vox_magnitude_double(term[0], term[1], term[2]);
    }
    store_one(params.sink, params.sink.offset(x, y, z), scaled(result, params.gain));
  });
}

template <typename Real>
void combine_in(const vox_cuda_launch &launch, const Terms &terms) {
  const vox_job &job = launch.job;
  const Params<Real> params = {Sweep(job.box), Dense(job.box.size), terms, static_cast<Real>(terms.gain),
                               Sink(job.outputs[0], job.box, launch.saw_nan)};
  params.sweep.start(combine<Real>, launch, params);
}

} // namespace

void combine_terms(const vox_cuda_launch &launch, const Terms &terms) {
  (terms.type == VOX_FLOAT32 ? combine_in<float> : combine_in<double>)(launch, terms);
}

} // namespace vox
