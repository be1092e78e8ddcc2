/* Only for kernels.c, which includes this once per type, with Real the type and NAMED to tell the copies'
 * names apart. */

VOX_ALWAYS_INLINE NAMED(vox_pair) NAMED(get)(vox_pair_row row, int64_t x) {
  const Real *at = (const Real *)row.fields + x;
  const int64_t p = row.pitch;
  return (NAMED(vox_pair)){at[0], at[p], at[2 * p], at[3 * p], at[4 * p], at[5 * p], at[6 * p], at[7 * p]};
}

VOX_ALWAYS_INLINE void NAMED(put)(vox_pair_row row, int64_t x, NAMED(vox_pair) pair) {
  Real *at = (Real *)row.fields + x;
  const int64_t p = row.pitch;
  at[0] = pair.count;
  at[p] = pair.pivot_a, at[2 * p] = pair.pivot_b;
  at[3 * p] = pair.offset_a, at[4 * p] = pair.offset_b;
  at[5 * p] = pair.spread_a, at[6 * p] = pair.spread_b, at[7 * p] = pair.shared;
}

static void NAMED(start)(vox_pair_row row, const void *a, const void *b, const uint8_t *flags, int64_t count,
                         double scale) {
  const Real factor = (Real)scale;
  VOX_INDEPENDENT
  for (int64_t x = 0; x < count; ++x) {
    const Real first = NAMED(vox_sample)(((const Real *)a)[x], factor),
               second = NAMED(vox_sample)(((const Real *)b)[x], factor);
    NAMED(put)(row, x, NAMED(vox_level_pair)(flags[x], first, second));
  }
}

static void NAMED(merge)(vox_pair_row result, vox_pair_row first, vox_pair_row second, int64_t count) {
  const int64_t lanes = VOX_CACHE_LINE / sizeof(Real), end = (count + lanes - 1) & -lanes;
  VOX_INDEPENDENT
  for (int64_t x = 0; x < end; ++x)
    NAMED(put)(result, x, NAMED(vox_merge_pairs)(NAMED(get)(first, x), NAMED(get)(second, x)));
}

static bool NAMED(score)(void *scores, vox_pair_row row, int64_t count,
                         const vox_similarity_operation *operation) {
  const NAMED(vox_scoring) scoring = NAMED(vox_scoring_of)(operation);
  Real *restrict results = scores;
  if (operation->is_ssim) {
    VOX_INDEPENDENT
    for (int64_t x = 0; x < count; ++x)
      results[x] = NAMED(vox_structural_similarity)(NAMED(get)(row, x), scoring);
  } else {
    VOX_INDEPENDENT
    for (int64_t x = 0; x < count; ++x)
      results[x] = NAMED(vox_correlation)(NAMED(get)(row, x));
  }
  int doubts = 0;
  for (int64_t x = 0; x < count; ++x)
    doubts |= results[x] == VOX_DOUBTFUL;
  return doubts;
}

#undef Real
#undef NAMED
