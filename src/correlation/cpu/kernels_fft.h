/* The FFT's loops, for float or for double. */
#ifndef VOX_CORRELATION_CPU_KERNELS_FFT_H
#define VOX_CORRELATION_CPU_KERNELS_FFT_H

#include "cpu/row_kernels.h"

/* The bytes of the lines that are transformed together, in each of the real and the imaginary part. */
enum { VOX_FFT_LANE_BYTES = 64, VOX_BIT_LANES = 8 };

/* Lengths are multiples of 16, and 1 or 3 times a power of two. */
typedef struct vox_fft_shape {
  int64_t length[2];
  int64_t pitch;           /* of the two planes that hold a tile's real and imaginary part, in values */
  int64_t spectrum_bytes;  /* from one of the kernel's spectra to the next */
  const void *twiddles[2]; /* the cosine and the sine of -2 pi i / length, for each i */
  void *line;              /* scratch: 2 VOX_FFT_LANE_BYTES for each row */
} vox_fft_shape;

/* Of some values, with 0 for those that are not finite. */
typedef struct vox_survey {
  double largest;       /* magnitude */
  double least_nonzero; /* infinite if there is none */
  bool saw_non_finite;
} vox_survey;

typedef struct vox_fft_kernels {
  void (*forward)(void *spectrum, void *const parts[2], double scale, const vox_fft_shape *shape);
  /* Spoils the spectrum, and writes only about the wanted columns and rows. */
  void (*inverse)(void *const parts[2], void *spectrum, const int64_t wanted[2], const vox_fft_shape *shape);
  /* spectra[j] = the sum over k of spectra[j + k] times the conjugate of the kernel's spectrum k. Only those
   * from filled[0] to filled[1] - 1 hold anything but zeros. */
  void (*sum_spectra)(void *const *spectra, int64_t count, const int64_t filled[2], const void *kernel,
                      int64_t taps, const vox_fft_shape *shape);
  /* All three for a kernel of one slice, with fewer passes over the spectrum. */
  void (*correlate)(void *const parts[2], void *spectrum, double scale, const void *kernel,
                    const int64_t wanted[2], const vox_fft_shape *shape);
  /* Zeroes what is not finite, and surveys the values. The count is a multiple of 16. */
  vox_survey (*keep_finite)(void *values, int64_t count);
  /* Sets a bit for each value that is not 0, and returns whether there was one. The count is as above. */
  bool (*mark_nonzero)(uint64_t *bits, const void *values, int64_t count);
  /* Zeroes the values whose bit is clear, and raises the others to `least`. Rounds the count up to 16. */
  void (*keep_marked)(void *values, const uint64_t *bits, int64_t count, double least);
  /* Sets each bit that is set in `from`, `shift` bits further on, and returns whether all are set now. The
   * words are a multiple of the lanes. */
  bool (*add_bits)(uint64_t *to, const uint64_t *from, int64_t shift, int64_t words);
} vox_fft_kernels;

VOX_DECLARE_TABLE(vox_fft_kernels, vox_float_fft)
VOX_DECLARE_TABLE(vox_fft_kernels, vox_double_fft)

static inline const vox_fft_kernels *vox_fft_of(const vox_real_kernels *real) {
  return real->size == sizeof(float) ? vox_float_fft_for(real->set) : vox_double_fft_for(real->set);
}

#endif
