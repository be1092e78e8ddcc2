/* The FFT's loops, for float or for double. kernels_fft.c is compiled once per instruction set. */
#ifndef VOX_CPU_KERNELS_FFT_H
#define VOX_CPU_KERNELS_FFT_H

#include <stdbool.h>
#include <stdint.h>

/* The bytes of the lines that are transformed together, in each of the real and the imaginary part. */
enum { VOX_FFT_LANE_BYTES = 64 };

/* Lengths are multiples of 16, and 1 or 3 times a power of two. */
typedef struct vox_fft_shape {
  int64_t length[2];
  int64_t pitch;           /* of the two planes that hold a tile's real and imaginary part, in values */
  int64_t spectrum_bytes;  /* from one of the kernel's spectra to the next */
  const void *twiddles[2]; /* the cosine and the sine of -2 pi i / length, for each i */
  void *line;              /* scratch: 2 VOX_FFT_LANE_BYTES for each row */
} vox_fft_shape;

typedef struct vox_fft_kernels {
  void (*forward)(void *spectrum, void *const parts[2], double scale, const vox_fft_shape *shape);
  /* Spoils the spectrum, and writes only about the wanted columns and rows. */
  void (*inverse)(void *const parts[2], void *spectrum, const int64_t wanted[2], const vox_fft_shape *shape);
  /* spectra[j] = the sum over k of spectra[j + k] times the conjugate of the kernel's spectrum k */
  void (*sum_spectra)(void *const *spectra, int64_t count, const void *kernel, int64_t taps,
                      const vox_fft_shape *shape);
  /* All three for a kernel of one slice, with fewer passes over the spectrum. */
  void (*correlate)(void *const parts[2], void *spectrum, double scale, const void *kernel,
                    const int64_t wanted[2], const vox_fft_shape *shape);
  /* Zeroes what is not finite, and returns the largest magnitude left. The count is a multiple of 16. */
  double (*keep_finite)(void *values, int64_t count, bool *found);
} vox_fft_kernels;

#endif
