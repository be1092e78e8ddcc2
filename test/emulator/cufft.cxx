// The part of cuFFT that Voxfilt opens, by the simplest recursion, for the emulator.
#include <cmath>
#include <complex>
#include <map>
#include <mutex>
#include <vector>

#include "cuda_runtime.h"

namespace {

using Complex = std::complex<double>;

struct Plan {
  int64_t width = 1, height = 1, count = 0;
  size_t work_bytes = 0;
  void *work = nullptr;
  cudaStream_t stream = nullptr;
};

std::mutex lock;
std::map<int, Plan> plans;

Plan &PlanOf(int handle) {
  const std::lock_guard guard(lock);
  return plans[handle];
}

// Takes every `stride`th of `in`, and of the roots of unity.
void Transform(Complex *out, const Complex *in, int64_t length, int64_t stride,
               const std::vector<Complex> &roots) {
  int64_t radix = 2;
  while (length % radix != 0)
    ++radix;
  const int64_t part = length / radix;
  for (int64_t i = 0; i < radix; ++i)
    if (part == 1)
      out[i] = in[i * stride];
    else
      Transform(out + i * part, in + i * stride, part, stride * radix, roots);
  for (int64_t k = 0; k < part; ++k) {
    Complex terms[7];
    for (int64_t i = 0; i < radix; ++i)
      terms[i] = out[k + i * part];
    for (int64_t j = k; j < length; j += part) {
      out[j] = terms[0];
      for (int64_t i = 1; i < radix; ++i)
        out[j] += terms[i] * roots[i * j % length * stride];
    }
  }
}

template <typename Real>
void TransformLines(std::complex<Real> *data, int64_t total, int64_t length, int64_t stride, int direction) {
  std::vector<Complex> roots(length), in(length), out(length);
  for (int64_t i = 0; i < length; ++i)
    roots[i] = std::polar(1.0, direction * 2 * M_PI * static_cast<double>(i) / static_cast<double>(length));
  for (int64_t index = 0; index < total / length && length > 1; ++index) {
    std::complex<Real> *line = data + index / stride * stride * length + index % stride;
    for (int64_t i = 0; i < length; ++i)
      in[i] = line[i * stride];
    Transform(out.data(), in.data(), length, 1, roots);
    for (int64_t i = 0; i < length; ++i)
      line[i * stride] = std::complex<Real>(out[i]);
  }
}

template <typename Real>
int Execute(int handle, void *data, int direction) {
  const Plan plan = PlanOf(handle);
  return QueueWork(plan.stream, [=] {
    std::memset(plan.work, 0xFF, plan.work_bytes);
    const int64_t total = plan.width * plan.height * plan.count;
    TransformLines(static_cast<std::complex<Real> *>(data), total, plan.width, 1, direction);
    TransformLines(static_cast<std::complex<Real> *>(data), total, plan.height, plan.width, direction);
  });
}

} // namespace

extern "C" {
int cufftCreate(int *handle) {
  static int created = 0;
  const std::lock_guard guard(lock);
  *handle = ++created;
  return 0;
}

int cufftSetAutoAllocation(int /*handle*/, int /*allocates*/) { return 0; }

int cufftMakePlanMany64(int handle, int rank, const long long *lengths, long long * /*input_lengths*/,
                        long long /*stride*/, long long /*distance*/, long long * /*output_lengths*/,
                        long long /*stride*/, long long /*distance*/, int type, long long count,
                        size_t *work_bytes) {
  Plan &plan = PlanOf(handle);
  plan = {lengths[rank - 1], rank > 1 ? lengths[0] : 1, count};
  *work_bytes = plan.work_bytes = plan.width * plan.height * count * (type == 0x69 ? 16 : 8);
  return 0;
}

int cufftSetWorkArea(int handle, void *work) {
  PlanOf(handle).work = work;
  return 0;
}

int cufftSetStream(int handle, cudaStream_t stream) {
  PlanOf(handle).stream = stream;
  return 0;
}

int cufftExecC2C(int handle, void *data, void * /*same*/, int direction) {
  return Execute<float>(handle, data, direction);
}
int cufftExecZ2Z(int handle, void *data, void * /*same*/, int direction) {
  return Execute<double>(handle, data, direction);
}
int cufftDestroy(int handle) {
  const std::lock_guard guard(lock);
  plans.erase(handle);
  return 0;
}
}
