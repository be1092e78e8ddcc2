/* A complex FFT of a tile, with a lane for each of several neighbouring lines. Spectra are left transposed
 * and in digit-reversed order, which their products do not mind.
 *
 * Only for kernels_fft.c, which includes it once for each Real, with its LANES and a NAMED suffix. */

typedef struct NAMED(point) {
  Real re[LANES], im[LANES];
} NAMED(point);
#define point NAMED(point)

/* A butterfly's twiddles, from its second point on. */
typedef struct NAMED(angles) {
  Real cosine[3], sine[3];
} NAMED(angles);

VOX_ALWAYS_INLINE NAMED(angles) NAMED(angles_of)(const Real *twiddles, int64_t step, bool inverse) {
  const Real sign = inverse ? -1 : 1, *first = twiddles + 2 * step, *second = first + 2 * step,
             *third = second + 2 * step;
  return (NAMED(angles)){{first[0], second[0], third[0]},
                         {sign * first[1], sign * second[1], sign * third[1]}};
}

VOX_ALWAYS_INLINE void NAMED(turn)(Real *re, Real *im, Real cosine, Real sine) {
  const Real turned = NAMED(multiply_add)(*re, cosine, -(*im * sine));
  *im = NAMED(multiply_add)(*re, sine, *im * cosine);
  *re = turned;
}

VOX_ALWAYS_INLINE void NAMED(turn_points)(Real *re, Real *im, const NAMED(angles) * by, int radix) {
  NAMED(turn)(&re[1], &im[1], by->cosine[0], by->sine[0]);
  NAMED(turn)(&re[2], &im[2], by->cosine[1], by->sine[1]);
  if (radix == 4)
    NAMED(turn)(&re[3], &im[3], by->cosine[2], by->sine[2]);
}

/* The inverse undoes the forward steps last to first, so its twiddles come before its butterflies. */
VOX_ALWAYS_INLINE void NAMED(radix4)(point *restrict a, point *restrict b, point *restrict c,
                                     point *restrict d, const Real *twiddles, int64_t step, bool turns,
                                     bool inverse) {
  const NAMED(angles) angles = NAMED(angles_of)(twiddles, step, inverse);
  VOX_ROLLED
  for (int i = 0; i < LANES; ++i) {
    Real re[4] = {a->re[i], b->re[i], c->re[i], d->re[i]}, im[4] = {a->im[i], b->im[i], c->im[i], d->im[i]};
    if (turns && inverse)
      NAMED(turn_points)(re, im, &angles, 4);
    const Real even_re = re[0] + re[2], even_im = im[0] + im[2], odd_re = re[1] + re[3],
               odd_im = im[1] + im[3];
    const Real rest_re = re[0] - re[2], rest_im = im[0] - im[2];
    const Real turned_re = inverse ? im[3] - im[1] : im[1] - im[3],
               turned_im = inverse ? re[1] - re[3] : re[3] - re[1];
    re[0] = even_re + odd_re, im[0] = even_im + odd_im;
    re[1] = rest_re + turned_re, im[1] = rest_im + turned_im;
    re[2] = even_re - odd_re, im[2] = even_im - odd_im;
    re[3] = rest_re - turned_re, im[3] = rest_im - turned_im;
    if (turns && !inverse)
      NAMED(turn_points)(re, im, &angles, 4);
    a->re[i] = re[0], b->re[i] = re[1], c->re[i] = re[2], d->re[i] = re[3];
    a->im[i] = im[0], b->im[i] = im[1], c->im[i] = im[2], d->im[i] = im[3];
  }
}

VOX_ALWAYS_INLINE void NAMED(radix3)(point *restrict a, point *restrict b, point *restrict c,
                                     const Real *twiddles, int64_t step, bool inverse) {
  const NAMED(angles) angles = NAMED(angles_of)(twiddles, step, inverse);
  const Real height = (Real)(inverse ? -0.86602540378443865 : 0.86602540378443865); /* sin 120° */
  VOX_ROLLED
  for (int i = 0; i < LANES; ++i) {
    Real re[3] = {a->re[i], b->re[i], c->re[i]}, im[3] = {a->im[i], b->im[i], c->im[i]};
    if (inverse)
      NAMED(turn_points)(re, im, &angles, 3);
    const Real sum_re = re[1] + re[2], sum_im = im[1] + im[2];
    const Real rest_re = re[0] - sum_re / 2, rest_im = im[0] - sum_im / 2;
    const Real turned_re = height * (im[1] - im[2]), turned_im = height * (re[2] - re[1]);
    re[0] += sum_re, im[0] += sum_im;
    re[1] = rest_re + turned_re, im[1] = rest_im + turned_im;
    re[2] = rest_re - turned_re, im[2] = rest_im - turned_im;
    if (!inverse)
      NAMED(turn_points)(re, im, &angles, 3);
    a->re[i] = re[0], b->re[i] = re[1], c->re[i] = re[2];
    a->im[i] = im[0], b->im[i] = im[1], c->im[i] = im[2];
  }
}

static inline void NAMED(radix2)(point *restrict a, point *restrict b) {
  VOX_ROLLED
  for (int i = 0; i < LANES; ++i) {
    const Real re = a->re[i] - b->re[i], im = a->im[i] - b->im[i];
    a->re[i] += b->re[i], a->im[i] += b->im[i];
    b->re[i] = re, b->im[i] = im;
  }
}

/* Splits each span of the line into `radix` shorter ones, or joins them. */
VOX_ALWAYS_INLINE void NAMED(pass)(point *line, int64_t length, int64_t span, int radix, const Real *twiddles,
                                   bool inverse) {
  const int64_t part = span / radix, step = length / span;
  for (point *p = line; p < line + length; p += span) {
    if (radix == 2) {
      NAMED(radix2)(p, p + 1);
    } else if (radix == 3) {
      for (int64_t j = 0; j < part; ++j)
        NAMED(radix3)(p + j, p + j + part, p + j + 2 * part, twiddles, j * step, inverse);
    } else {
      NAMED(radix4)(p, p + part, p + 2 * part, p + 3 * part, twiddles, 0, false, inverse);
      for (int64_t j = 1; j < part; ++j)
        NAMED(radix4)
      (p + j, p + j + part, p + j + 2 * part, p + j + 3 * part, twiddles, j * step, true, inverse);
    }
  }
}

static void NAMED(forward_lines)(point *line, int64_t length, const Real *twiddles) {
  int64_t span = length % 3 ? length : length / 3;
  if (span < length)
    NAMED(pass)(line, length, length, 3, twiddles, false);
  for (; span >= 4; span /= 4)
    NAMED(pass)(line, length, span, 4, twiddles, false);
  if (span == 2)
    NAMED(pass)(line, length, 2, 2, twiddles, false);
}

static void NAMED(inverse_lines)(point *line, int64_t length, const Real *twiddles) {
  const int64_t power = length % 3 ? length : length / 3;
  int64_t span = power;
  while (span >= 4)
    span /= 4;
  if (span == 2)
    NAMED(pass)(line, length, 2, 2, twiddles, true);
  for (span *= 4; span <= power; span *= 4)
    NAMED(pass)(line, length, span, 4, twiddles, true);
  if (power < length)
    NAMED(pass)(line, length, length, 3, twiddles, true);
}

static inline void NAMED(interleave)(Real *restrict to, const Real *restrict from) {
  for (int i = 0; i < LANES * LANES; ++i) {
    to[2 * i] = from[i];
    to[2 * i + 1] = from[i + LANES * LANES];
  }
}

/* Swaps the lanes of LANES points with their order. Each interleaving moves one bit of the index. */
static inline void NAMED(transpose)(point *restrict to, const point *restrict from) {
  _Alignas(64) Real turns[2][2 * LANES * LANES];
  NAMED(interleave)(turns[0], (const Real *)from);
  int last = 0;
  for (int moved = 2; moved < LANES; moved *= 2, last ^= 1)
    NAMED(interleave)(turns[last ^ 1], turns[last]);
  for (int j = 0; j < LANES; ++j) {
    memcpy(to[j].re, turns[last] + j * LANES, sizeof to->re);
    memcpy(to[j].im, turns[last] + (LANES + j) * LANES, sizeof to->im);
  }
}

static void NAMED(forward_columns)(point *rows, void *const parts[2], Real scale,
                                   const vox_fft_shape *shape) {
  const int64_t width = shape->length[0], height = shape->length[1];
  point *restrict column = shape->line;
  for (int64_t x = 0; x < width; x += LANES) {
    for (int64_t y = 0; y < height; ++y) {
      const Real *re = (const Real *)parts[0] + y * shape->pitch + x,
                 *im = (const Real *)parts[1] + y * shape->pitch + x;
      VOX_ROLLED
      for (int i = 0; i < LANES; ++i)
        column[y].re[i] = re[i] * scale, column[y].im[i] = im[i] * scale;
    }
    NAMED(forward_lines)(column, height, shape->twiddles[1]);
    for (int64_t y = 0; y < height; y += LANES)
      NAMED(transpose)(rows + y / LANES * width + x, column + y);
  }
}

static void NAMED(inverse_columns)(void *const parts[2], const point *rows, const int64_t wanted[2],
                                   const vox_fft_shape *shape) {
  const int64_t width = shape->length[0], height = shape->length[1];
  point *column = shape->line;
  for (int64_t x = 0; x < wanted[0]; x += LANES) {
    for (int64_t y = 0; y < height; y += LANES)
      NAMED(transpose)(column + y, rows + y / LANES * width + x);
    NAMED(inverse_lines)(column, height, shape->twiddles[1]);
    for (int64_t y = 0; y < wanted[1]; ++y) {
      memcpy((Real *)parts[0] + y * shape->pitch + x, column[y].re, sizeof column->re);
      memcpy((Real *)parts[1] + y * shape->pitch + x, column[y].im, sizeof column->im);
    }
  }
}

static void NAMED(forward)(void *spectrum, void *const parts[2], double scale, const vox_fft_shape *shape) {
  NAMED(forward_columns)(spectrum, parts, (Real)scale, shape);
  for (int64_t y = 0; y < shape->length[1] / LANES; ++y)
    NAMED(forward_lines)((point *)spectrum + y * shape->length[0], shape->length[0], shape->twiddles[0]);
}

static void NAMED(inverse)(void *const parts[2], void *spectrum, const int64_t wanted[2],
                           const vox_fft_shape *shape) {
  for (int64_t y = 0; y < shape->length[1] / LANES; ++y)
    NAMED(inverse_lines)((point *)spectrum + y * shape->length[0], shape->length[0], shape->twiddles[0]);
  NAMED(inverse_columns)(parts, spectrum, wanted, shape);
}

static inline void NAMED(times_conjugate)(point *restrict line, const point *restrict kernel, int64_t count) {
  for (int64_t x = 0; x < count; ++x) {
    VOX_ROLLED
    for (int i = 0; i < LANES; ++i)
      NAMED(turn)(&line[x].re[i], &line[x].im[i], kernel[x].re[i], -kernel[x].im[i]);
  }
}

static void NAMED(correlate)(void *const parts[2], void *spectrum, double scale, const void *kernel,
                             const int64_t wanted[2], const vox_fft_shape *shape) {
  const int64_t width = shape->length[0];
  NAMED(forward_columns)(spectrum, parts, (Real)scale, shape);
  for (int64_t y = 0; y < shape->length[1] / LANES; ++y) {
    point *line = (point *)spectrum + y * width;
    NAMED(forward_lines)(line, width, shape->twiddles[0]);
    NAMED(times_conjugate)(line, (const point *)kernel + y * width, width);
    NAMED(inverse_lines)(line, width, shape->twiddles[0]);
  }
  NAMED(inverse_columns)(parts, spectrum, wanted, shape);
}

VOX_ALWAYS_INLINE void NAMED(sum_group)(void *const *spectra, const char *kernel, int64_t kernel_bytes,
                                        int64_t first_tap, int64_t end_tap, int64_t at, int count) {
  Real re[SPECTRA_AT_ONCE][LANES] = {{0}}, im[SPECTRA_AT_ONCE][LANES] = {{0}};
  for (int64_t k = first_tap; k < end_tap; ++k) {
    const point *weight = (const point *)(kernel + k * kernel_bytes) + at;
    for (int j = 0; j < count; ++j) {
      const point *p = (const point *)spectra[j + k] + at;
      VOX_ROLLED
      for (int i = 0; i < LANES; ++i) {
        re[j][i] = NAMED(multiply_add)(p->im[i], weight->im[i],
                                       NAMED(multiply_add)(p->re[i], weight->re[i], re[j][i]));
        im[j][i] = NAMED(multiply_add)(-p->re[i], weight->im[i],
                                       NAMED(multiply_add)(p->im[i], weight->re[i], im[j][i]));
      }
    }
  }
  for (int j = 0; j < count; ++j) {
    point *p = (point *)spectra[j] + at;
    VOX_ROLLED
    for (int i = 0; i < LANES; ++i)
      p->re[i] = re[j][i] + 0,
      p->im[i] = im[j][i] + 0; /* not a memcpy, which would take them from registers */
  }
}

static void NAMED(sum_spectra)(void *const *spectra, int64_t count, const int64_t filled[2],
                               const void *kernel, int64_t taps, const vox_fft_shape *shape) {
  const int64_t first = filled[0], end = filled[1], bytes = shape->spectrum_bytes;
  for (int64_t at = 0; at < shape->length[0] * shape->length[1] / LANES; ++at) {
    /* There are more streams than the processor follows by itself. */
    for (int64_t k = 0; k < count; ++k)
      prefetch_point((const point *)spectra[k] + at + 1);
    for (int64_t k = vox_max(first, count); k < end; ++k)
      prefetch_point((const point *)spectra[k] + at + 1);
    for (int64_t k = vox_max(first - count + 1, 0); k < vox_min(end, taps); ++k)
      prefetch_point((const point *)((const char *)kernel + k * bytes) + at + 1);
    int64_t j = 0;
    for (; j + SPECTRA_AT_ONCE <= count; j += SPECTRA_AT_ONCE)
      NAMED(sum_group)
    (spectra + j, kernel, bytes, vox_max(first - j - SPECTRA_AT_ONCE + 1, 0), vox_min(end - j, taps), at,
     SPECTRA_AT_ONCE);
    for (; j < count; ++j)
      NAMED(sum_group)(spectra + j, kernel, bytes, vox_max(first - j, 0), vox_min(end - j, taps), at, 1);
  }
}

static vox_survey NAMED(keep_finite)(void *values, int64_t count) {
  Real largest[LANES] = {0}, lost[LANES] = {0}, least[LANES];
  for (int i = 0; i < LANES; ++i)
    least[i] = INFINITY;
  for (Real *value = values; value < (Real *)values + count; value += LANES) {
    VOX_ROLLED
    for (int i = 0; i < LANES; ++i) {
      const Real zero = value[i] * 0; /* NaN unless finite */
      lost[i] += zero;
      const Real kept = (zero == 0 ? value[i] : 0) + 0; /* the sum keeps the compiler from branching */
      const Real size = kept > -kept ? kept : -kept, nonzero = kept == 0 ? INFINITY : kept;
      value[i] = kept;
      largest[i] = size > largest[i] ? size : largest[i];
      least[i] = nonzero < least[i] ? nonzero : least[i];
    }
  }
  vox_survey survey = {0, INFINITY, false};
  for (int i = 0; i < LANES; ++i) {
    survey.saw_non_finite |= lost[i] != 0;
    survey.largest = largest[i] > survey.largest ? largest[i] : survey.largest;
    survey.least_nonzero = least[i] < survey.least_nonzero ? least[i] : survey.least_nonzero;
  }
  return survey;
}

static bool NAMED(mark_nonzero)(uint64_t *bits, const void *values, int64_t count) {
  uint32_t any = 0;
  for (uint64_t x = 0; x < (uint64_t)count; x += GROUP) {
    const Real *value = (const Real *)values + x;
    uint32_t group = 0;
    VOX_ROLLED
    for (int i = 0; i < GROUP; ++i)
      group |= BIT_OF[i] & -(uint32_t)(value[i] != 0);
    bits[x / 64] |= (uint64_t)group << x % 64;
    any |= group;
  }
  return any != 0;
}

static void NAMED(keep_marked)(void *values, const uint64_t *bits, int64_t count, double least) {
  const Real lowest = (Real)least;
  for (uint64_t x = 0; x < (uint64_t)count; x += GROUP) {
    Real *value = (Real *)values + x;
    const uint32_t group = (uint32_t)(bits[x / 64] >> x % 64);
    VOX_ROLLED
    for (int i = 0; i < GROUP; ++i) {
      const Real raised = value[i] < lowest ? lowest : value[i];
      value[i] = group & BIT_OF[i] ? raised : 0;
    }
  }
}

#undef point
#undef Real
#undef LANES
#undef NAMED
