#include "correlation/taps.h"

#include <inttypes.h>
#include <stdlib.h>

#include "voxfilt/correlation.h"
#include "voxfilt/separable.h"

static vox_status plan_product(const vox_plan_request *request, const double *const taps[3],
                               const int64_t count[3]) {
  static const double one = 1;
  const double *along[3];
  int64_t size[3];
  for (int axis = 0; axis < 3; ++axis) {
    along[axis] = count[axis] ? taps[axis] : &one;
    size[axis] = count[axis] ? count[axis] : 1;
  }
  if ((double)size[0] * (double)size[1] * (double)size[2] > VOX_MAX_KERNEL_VOXELS)
    return VOX_REFUSE("the taps make a kernel of %" PRId64 " x %" PRId64 " x %" PRId64
                      ", but at most %d voxels can run by this method; leave the method to auto",
                      size[0], size[1], size[2], VOX_MAX_KERNEL_VOXELS);
  double *weight = malloc((size_t)(size[0] * size[1] * size[2]) * sizeof *weight);
  if (!weight)
    return VOX_FAIL(VOX_ERROR_MEMORY, "out of host memory for the kernel");
  const vox_view kernel = vox_dense_view(weight, VOX_FLOAT64, size[0], size[1], size[2]);
  for (int64_t z = 0; z < size[2]; ++z)
    for (int64_t y = 0; y < size[1]; ++y)
      for (int64_t x = 0; x < size[0]; ++x)
        *weight++ = along[0][x] * along[1][y] * along[2][z];
  vox_convolve_params params = *(const vox_convolve_params *)request->params;
  params.kernel = &kernel;
  const vox_status status =
      vox_plan_convolve(request->context, request->image, request->output_type, &params, request->plan);
  free(kernel.data);
  return status;
}

vox_status vox_plan_taps(const vox_plan_request *request, const double *const taps[3],
                         const int64_t count[3]) {
  const vox_convolve_params *asked = request->params;
  if (asked->method == VOX_METHOD_DIRECT || asked->method == VOX_METHOD_FFT)
    return plan_product(request, taps, count);
  const vox_separable_params params = {.struct_size = sizeof params,
                                       .taps = {taps[0], taps[1], taps[2]},
                                       .count = {count[0], count[1], count[2]},
                                       .shape = asked->shape,
                                       .normalize = asked->normalize,
                                       .boundary = asked->boundary,
                                       .value = asked->value};
  return vox_plan_convolve_separable(request->context, request->image, request->output_type, &params,
                                     request->plan);
}
