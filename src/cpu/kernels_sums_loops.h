/* Weighted sums of rows, for direct and separable convolution. Only for kernels.c, which includes this once
 * per type, with Real the type and NAMED to tell the copies' names apart. */

#define LINE_LANES ((int)(VOX_CACHE_LINE / sizeof(Real)))
#define ROW_LANES ((int)(ROW_SUM_BYTES / sizeof(Real)))
#define STRETCH ((int64_t)(STRETCH_BYTES / sizeof(Real)))

/* Adding 0 keeps the compiler from calling memcpy, which would take the lanes out of their registers. */
VOX_ALWAYS_INLINE void NAMED(put_lanes)(Real *restrict sum, const Real *lanes, int count, bool adds) {
  if (adds) {
    VOX_ROLLED
    for (int i = 0; i < count; ++i)
      sum[i] += lanes[i];
  } else {
    VOX_ROLLED
    for (int i = 0; i < count; ++i)
      sum[i] = lanes[i] + 0;
  }
}

VOX_ALWAYS_INLINE void NAMED(sum_lanes)(Real *sum, const void *const *rows, int64_t offset,
                                        const Real *weights, int64_t terms, int count, bool adds) {
  Real lanes[ROW_LANES];
  VOX_ROLLED
  for (int i = 0; i < count; ++i)
    lanes[i] = weights[0] * ((const Real *)rows[0])[offset + i];
  for (int64_t k = 1; k < terms; ++k) {
    const Real weight = weights[k], *row = (const Real *)rows[k] + offset;
    VOX_ROLLED
    for (int i = 0; i < count; ++i)
      lanes[i] = NAMED(multiply_add)(weight, row[i], lanes[i]);
  }
  NAMED(put_lanes)(sum, lanes, count, adds);
}

static void NAMED(sum_section)(void *sum, const void *const *rows, int64_t offset, const void *weights,
                               int64_t terms, int64_t count, const vox_upcoming *upcoming) {
  for (int64_t k = 0, group; k < terms; k += group) {
    const Real *first = (const Real *)weights + k;
    group = vox_min(terms - k, TERMS_PER_GROUP);
    int64_t x = 0;
    for (; count - x > LINE_LANES; x += ROW_LANES) {
      if (k == 0)
        fetch_upcoming(upcoming, 0, upcoming->count, x, vox_min(x + ROW_LANES, count));
      NAMED(sum_lanes)((Real *)sum + x, rows + k, offset + x, first, group, ROW_LANES, k > 0);
    }
    if (x < count)
      NAMED(sum_lanes)((Real *)sum + x, rows + k, offset + x, first, group, LINE_LANES, k > 0);
  }
}

static void NAMED(add_section)(double *restrict total, const Real *restrict sum, int64_t count,
                               bool is_first) {
  for (int64_t x = 0; x < count; ++x)
    total[x] = is_first ? sum[x] : total[x] + sum[x];
}

static void NAMED(round_total)(Real *restrict sum, const double *restrict total, int64_t count) {
  for (int64_t x = 0; x < count; ++x)
    sum[x] = (Real)total[x];
}

static void NAMED(weighted_sum)(void *sum, const void *const *rows, int64_t offset, const void *weights,
                                int64_t terms, int64_t count, const vox_upcoming *upcoming) {
  static const vox_upcoming NOTHING = {0};
  if (terms <= TERMS_PER_SECTION) {
    NAMED(sum_section)(sum, rows, offset, weights, terms, count, upcoming);
    return;
  }
  _Alignas(VOX_CACHE_LINE) double total[4 * STRETCH];
  for (int64_t x = 0; x < count; x += 4 * STRETCH) {
    const int64_t length = vox_min(count - x, 4 * STRETCH);
    for (int64_t k = 0; k < terms; k += TERMS_PER_SECTION) {
      NAMED(sum_section)
      ((Real *)sum + x, rows + k, offset + x, (const Real *)weights + k,
       vox_min(terms - k, TERMS_PER_SECTION), length, &NOTHING);
      NAMED(add_section)(total, (Real *)sum + x, length, k == 0);
    }
    NAMED(round_total)((Real *)sum + x, total, length);
  }
}

/* A pass takes a few neighbouring weights of one column, or all of a 3x3 slice. The sums are separate
 * arguments, so that the compiler knows that they overlap nothing. */
VOX_ALWAYS_INLINE void NAMED(pass)(Real *restrict a, Real *restrict b, Real *restrict c, Real *restrict d,
                                   const band_pass *pass, int width, int height, int64_t step, bool adds) {
  const Real *rows[HIGHEST_PASS + VOX_BAND - 1];
  Real weights[HIGHEST_PASS];
  VOX_UNROLLED
  for (int j = 0; j < height + VOX_BAND - 1; ++j)
    rows[j] = (const Real *)pass->rows[j] + pass->offset;
  VOX_UNROLLED
  for (int j = 0; j < width * height; ++j)
    weights[j] =
        ((const Real *)pass->weights)[j % height * pass->weight_step + j / height * pass->column_step];
  const int64_t count = pass->count & -LINE_LANES; /* which it is: this spares a scalar tail */
  for (int64_t x = 0; x < count; ++x) {
    Real sums[VOX_BAND] = {0};
    VOX_UNROLLED
    for (int j = 0; j < width * height; ++j) {
      VOX_UNROLLED
      for (int r = 0; r < VOX_BAND; ++r)
        sums[r] = NAMED(multiply_add)(weights[j], rows[r + j % height][x + j / height * step], sums[r]);
    }
    a[x] = adds ? a[x] + sums[0] : sums[0];
    b[x] = adds ? b[x] + sums[1] : sums[1];
    c[x] = adds ? c[x] + sums[2] : sums[2];
    d[x] = adds ? d[x] + sums[3] : sums[3];
  }
}

#define DEFINE_PASS(name, width, height, step)                                                               \
  static void NAMED(name)(Real *restrict a, Real *restrict b, Real *restrict c, Real *restrict d,            \
                          const band_pass *pass, bool adds) {                                                \
    if (adds)                                                                                                \
      NAMED(pass)(a, b, c, d, pass, width, height, step, true);                                              \
    else                                                                                                     \
      NAMED(pass)(a, b, c, d, pass, width, height, step, false);                                             \
  }
DEFINE_PASS(pass_1x3, 1, 3, 0)
DEFINE_PASS(pass_1x4, 1, 4, 0)
DEFINE_PASS(pass_1x5, 1, 5, 0)
DEFINE_PASS(pass_1x6, 1, 6, 0)
DEFINE_PASS(pass_1x7, 1, 7, 0)
DEFINE_PASS(pass_1x8, 1, 8, 0)
DEFINE_PASS(pass_1x9, 1, 9, 0)
DEFINE_PASS(pass_3x3, 3, 3, 1)
DEFINE_PASS(pass_3x3_spaced, 3, 3, pass->offset_step)
#undef DEFINE_PASS

static void (*const NAMED(passes)[HIGHEST_PASS + 1])(Real *, Real *, Real *, Real *, const band_pass *,
                                                     bool) = {[VOX_LOWEST_BAND] = NAMED(pass_1x3),
                                                              NAMED(pass_1x4),
                                                              NAMED(pass_1x5),
                                                              NAMED(pass_1x6),
                                                              NAMED(pass_1x7),
                                                              NAMED(pass_1x8),
                                                              NAMED(pass_1x9)};

/* All passes take one stretch of the rows before the next, so that its sums stay in the nearest cache. */
static void NAMED(sum_band)(void *const *results, const vox_band *band, int64_t count,
                            const vox_upcoming *upcoming) {
  _Alignas(VOX_CACHE_LINE) double totals[VOX_BAND][STRETCH];
  const int64_t width = band->height == 3 && band->width == 3 ? 3 : 1;
  const int64_t per_column = vox_divide_up(band->height, HIGHEST_PASS),
                passes = per_column * band->column_count / width;
  const int64_t lowest = band->height / per_column, higher = band->height % per_column;
  const int64_t fetched = vox_divide_up(upcoming->count, passes);
  for (int64_t x = 0; x < count; x += STRETCH) {
    const int64_t end = vox_min(x + STRETCH, count);
    Real *const sums[VOX_BAND] = {(Real *)results[0] + x, (Real *)results[1] + x, (Real *)results[2] + x,
                                  (Real *)results[3] + x};
    band_pass pass = {.offset_step = band->columns[width > 1].offset - band->columns[0].offset,
                      .column_step = band->columns[width > 1].first_weight - band->columns[0].first_weight,
                      .weight_step = band->weight_step,
                      .count = vox_round_up(end - x, LINE_LANES)};
    for (int64_t part = 0, j = 0, done = 0; part < per_column; ++part) {
      const int64_t height = lowest + (part < higher);
      pass.rows = band->rows + j;
      for (const vox_column *column = band->columns; column < band->columns + band->column_count;
           column += width) {
        pass.offset = column->offset + x;
        pass.weights = (const Real *)band->weights + column->first_weight + j * band->weight_step;
        fetch_upcoming(upcoming, done * fetched, fetched, x, end);
        (width == 1              ? NAMED(passes)[height]
         : pass.offset_step == 1 ? NAMED(pass_3x3)
                                 : NAMED(pass_3x3_spaced))(sums[0], sums[1], sums[2], sums[3], &pass,
                                                           done % PASSES_PER_SECTION > 0);
        if ((++done % PASSES_PER_SECTION == 0 || done == passes) && passes > PASSES_PER_SECTION)
          for (int r = 0; r < VOX_BAND; ++r)
            NAMED(add_section)(totals[r], sums[r], pass.count, done == PASSES_PER_SECTION);
      }
      j += height;
    }
    for (int r = 0; r < VOX_BAND && passes > PASSES_PER_SECTION; ++r)
      NAMED(round_total)(sums[r], totals[r], pass.count);
  }
}

#undef LINE_LANES
#undef ROW_LANES
#undef STRETCH
#undef Real
#undef NAMED
