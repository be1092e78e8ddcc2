/* Only for kernels.c, which includes this once per type, with Real the type and NAMED to tell the copies'
 * names apart. */

#define LINE_LANES ((int64_t)(VOX_CACHE_LINE / sizeof(Real)))

VOX_ALWAYS_INLINE void NAMED(combine_some)(Real *result, void *const *terms, int term_count, int64_t count,
                                           vox_combination combination) {
  const Real *first = terms[0], *second = terms[term_count > 1], *third = terms[term_count - 1];
  for (int64_t x = 0; x < count; ++x) {
    const Real a = first[x], b = term_count > 1 ? second[x] : 0, c = term_count > 2 ? third[x] : 0;
    result[x] = combination == VOX_SUM_OF_TERMS ? a + b + c : NAMED(vox_magnitude)(a, b, c);
  }
}

static void NAMED(combine)(void *result, void *const *terms, int term_count, int64_t count,
                           vox_combination combination) {
  VOX_UNROLLED
  for (int known = 1; known <= 3; ++known) {
    if (term_count == known && combination == VOX_SUM_OF_TERMS)
      NAMED(combine_some)(result, terms, known, count, VOX_SUM_OF_TERMS);
    else if (term_count == known)
      NAMED(combine_some)(result, terms, known, count, VOX_MAGNITUDE_OF_TERMS);
  }
}

static void NAMED(make_headroom)(void *values, int64_t count, double level) {
  const Real scale = (Real)VOX_RECURSIVE_HEADROOM, shift = (Real)(-level * VOX_RECURSIVE_HEADROOM);
  for (int64_t x = 0; x < count; ++x)
    ((Real *)values)[x] = NAMED(multiply_add)(((Real *)values)[x], scale, shift);
}

/* It goes by whole cache lines on both sides, since rows that are a power of two apart share their cache
 * sets. */
static void NAMED(transpose)(void *to, int64_t to_pitch, const void *from, int64_t from_pitch, int64_t rows,
                             int64_t columns) {
  const int64_t whole_rows = rows / SQUARE * SQUARE, whole_columns = columns / SQUARE * SQUARE;
  const bool reads_lines = columns <= rows; /* the side with the longer rows lies further from the core */
  const int64_t outer = reads_lines ? whole_columns : whole_rows,
                inner = reads_lines ? whole_rows : whole_columns;
  const int64_t to_step = reads_lines ? to_pitch : 1, from_step = reads_lines ? 1 : from_pitch;
  for (int64_t a = 0; a < outer; a += SQUARE) {
    Real *target = (Real *)to + a * (reads_lines ? 1 : to_pitch);
    const Real *source = (const Real *)from + a * (reads_lines ? from_pitch : 1);
    for (int64_t b = 0; b < inner; b += SQUARE)
      NAMED(transpose_square)(target + b * to_step, to_pitch, source + b * from_step, from_pitch);
  }
  for (int64_t i = columns > whole_columns ? 0 : whole_rows; i < rows; ++i)
    for (int64_t j = i < whole_rows ? whole_columns : 0; j < columns; ++j)
      ((Real *)to)[i * to_pitch + j] = ((const Real *)from)[j * from_pitch + i];
}

typedef struct {
  Real change[VOX_STATE_SIZE], level_gains[2], weights[2][VOX_STATE_SIZE];
} NAMED(factors);

VOX_ALWAYS_INLINE Real NAMED(respond)(const NAMED(factors) * f, int index, const Real *state, Real value,
                                      Real so_far) {
  Real sum = NAMED(multiply_add)(f->weights[index][0], state[0], so_far);
  VOX_UNROLLED
  for (int i = 1; i < VOX_STATE_SIZE; ++i)
    sum = NAMED(multiply_add)(f->weights[index][i], state[i], sum);
  return NAMED(multiply_add)(f->level_gains[index], value, sum);
}

/* The rows are separate arguments, so that the compiler knows that they overlap nothing. */
VOX_ALWAYS_INLINE void NAMED(step)(Real *restrict s0, Real *restrict s1, Real *restrict s2, Real *restrict s3,
                                   Real *restrict first, Real *restrict second, const Real *previous,
                                   const Real *row, const NAMED(factors) * f, int64_t lanes, int count,
                                   bool adds) {
  const Real *c = f->change;
  for (int64_t x = 0; x < lanes; ++x) {
    const Real step = previous[x] - row[x];
    const Real state[VOX_STATE_SIZE] = {
        s0[x] + NAMED(multiply_add)(c[0], s0[x], NAMED(multiply_add)(-c[1], s1[x], step)),
        NAMED(multiply_add)(c[1], s0[x], NAMED(multiply_add)(c[0], s1[x], s1[x])),
        s2[x] + NAMED(multiply_add)(c[2], s2[x], NAMED(multiply_add)(-c[3], s3[x], step)),
        NAMED(multiply_add)(c[3], s2[x], NAMED(multiply_add)(c[2], s3[x], s3[x]))};
    s0[x] = state[0], s1[x] = state[1], s2[x] = state[2], s3[x] = state[3];
    if (count > 0)
      first[x] = NAMED(respond)(f, 0, state, row[x], adds ? first[x] : 0);
    if (count > 1)
      second[x] = NAMED(respond)(f, 1, state, row[x], adds ? second[x] : 0);
  }
}

/* Takes `steps` rows from this one of the values on, forwards or backwards. */
VOX_ALWAYS_INLINE void NAMED(walk)(const vox_sheet_sweep *sheet, const NAMED(factors) * shared, int64_t row,
                                   int64_t steps, int direction, int count, bool adds) {
  const NAMED(factors) f = *shared;
  const int64_t pitch = sheet->pitch, lanes = (sheet->lanes + LINE_LANES - 1) & -LINE_LANES;
  Real *s = sheet->states;
  for (; steps > 0; --steps, row += direction) {
    const Real *values = (const Real *)sheet->values + row * pitch;
    const int64_t at = (row - sheet->line.before) * pitch;
    Real *first = count > 0 ? (Real *)sheet->results[0] + at : NULL,
         *second = count > 1 ? (Real *)sheet->results[1] + at : NULL;
    NAMED(step)
    (s, s + pitch, s + 2 * pitch, s + 3 * pitch, first, second, values - direction * pitch, values, &f, lanes,
     count, adds);
  }
}

static void NAMED(close_period)(const vox_sheet_sweep *sheet) {
  for (int i = 0; i < VOX_STATE_SIZE; i += 2) {
    const Real along = (Real)sheet->pass->closure[i], across = (Real)sheet->pass->closure[i + 1];
    Real *real = (Real *)sheet->states + i * sheet->pitch, *imaginary = real + sheet->pitch;
    for (int64_t x = 0; x < sheet->lanes; ++x) {
      const Real was = real[x];
      real[x] = along * was - across * imaginary[x];
      imaginary[x] = along * imaginary[x] + across * was;
    }
  }
}

static void NAMED(sweep_one_way)(const vox_sheet_sweep *sheet, int direction) {
  const vox_recursive_line line = sheet->line;
  const bool is_forward = direction > 0;
  NAMED(factors) f = {0};
  for (int i = 0; i < VOX_STATE_SIZE; ++i) {
    f.change[i] = (Real)sheet->pass->change[i];
    for (int k = 0; k < sheet->count; ++k) {
      const vox_response *response = sheet->responses[k];
      f.weights[k][i] = (Real)(response->weights[i] * (is_forward ? 1 : response->backward_sign));
      f.level_gains[k] = (Real)(is_forward ? 0 : response->level_gain);
    }
  }
  memset(sheet->states, 0, (size_t)(VOX_STATE_SIZE * sheet->pitch) * sizeof(Real));
  const int64_t warm_up = (is_forward ? line.before : line.after) - 1,
                first = line.before + (is_forward ? 0 : line.count - 1);
  NAMED(walk)(sheet, &f, first - direction * warm_up, warm_up, direction, 0, false);
  if (sheet->pass->closes)
    NAMED(close_period)(sheet);
  const bool adds = sheet->adds || !is_forward;
  if (sheet->count == 1 && adds)
    NAMED(walk)(sheet, &f, first, line.count, direction, 1, true);
  else if (sheet->count == 1)
    NAMED(walk)(sheet, &f, first, line.count, direction, 1, false);
  else if (adds)
    NAMED(walk)(sheet, &f, first, line.count, direction, 2, true);
  else
    NAMED(walk)(sheet, &f, first, line.count, direction, 2, false);
}

static void NAMED(sweep)(const vox_sheet_sweep *sheet) {
  NAMED(sweep_one_way)(sheet, 1);
  NAMED(sweep_one_way)(sheet, -1);
}

#undef LINE_LANES
#undef Real
#undef NAMED
