#include <stdio.h>
#include <voxfilt.h>

int main(void) {
  static float image[32][64][64];
  static float blurred[32][64][64];
  image[16][32][32] = 1000;

  const vox_view input = vox_dense_view(image, VOX_FLOAT32, 64, 64, 32);
  const vox_view output = vox_dense_view(blurred, VOX_FLOAT32, 64, 64, 32);
  vox_gaussian_params params = VOX_INIT(vox_gaussian_params);
  params.sigma = (vox_lengths){{2, 2, 1}, VOX_UNITS_VOXELS};
  vox_report report = VOX_INIT(vox_report);

  if (vox_gaussian(&input, &output, &params, &report) != VOX_OK) {
    fprintf(stderr, "%s\n", vox_last_error());
    return 1;
  }
  printf("peak %.2f, on %s\n", blurred[16][32][32], vox_backend_name(report.backend));
  return 0;
}
