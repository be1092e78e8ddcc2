/* Only for pair.h, which includes this once per type, with NAMED to tell the copies' names apart. Nothing
 * here branches, so that loops over it vectorise. */

/* All zero for no voxels. */
typedef struct {
  Real count;
  Real pivot_a, pivot_b, offset_a, offset_b;
  Real spread_a, spread_b, shared; /* the summed squares and products of the deviations from the means */
} NAMED(vox_pair);

typedef struct {
  Real scale, mean_constant, spread_constant;
} NAMED(vox_scoring);

VOX_INLINE NAMED(vox_scoring) NAMED(vox_scoring_of)(const vox_similarity_operation *operation) {
  const NAMED(vox_scoring)
      scoring = {(Real)operation->scale, (Real)operation->mean_constant, (Real)operation->spread_constant};
  return scoring;
}

VOX_INLINE Real NAMED(vox_sample)(Real value, Real scale) {
  const Real scaled = value * scale;
  const bool is_faint = (MATH(fabs)(scaled) < FAINT) & (value != 0);
  return is_faint ? FAINT : scaled;
}

/* Of that many voxels, which all have these samples. One that is not finite makes the spread NaN. */
VOX_INLINE NAMED(vox_pair) NAMED(vox_level_pair)(Real count, Real a, Real b) {
  a = count > 0 ? a : 0;
  b = count > 0 ? b : 0;
  const NAMED(vox_pair) pair = {count, a, b, 0, 0, a * 0, b * 0, 0};
  return pair;
}

VOX_INLINE NAMED(vox_pair) NAMED(vox_merge_pairs)(NAMED(vox_pair) first, NAMED(vox_pair) second) {
  const Real count = first.count + second.count, share = second.count / (count > 0 ? count : 1);
  const Real pivot_a = first.count > 0 ? first.pivot_a : second.pivot_a,
             pivot_b = first.count > 0 ? first.pivot_b : second.pivot_b;
  const Real step_a = (second.pivot_a - pivot_a) + (second.offset_a - first.offset_a),
             step_b = (second.pivot_b - pivot_b) + (second.offset_b - first.offset_b);
  const Real moved_a = step_a * share, moved_b = step_b * share;
  const Real weighted_a = moved_a * first.count, weighted_b = moved_b * first.count;
  const NAMED(vox_pair) merged = {count,
                                  pivot_a,
                                  pivot_b,
                                  first.offset_a + moved_a,
                                  first.offset_b + moved_b,
                                  first.spread_a + second.spread_a + weighted_a * step_a,
                                  first.spread_b + second.spread_b + weighted_b * step_b,
                                  first.shared + second.shared + weighted_a * step_b};
  return merged;
}

VOX_INLINE Real NAMED(vox_within_one)(Real score) {
  score = score < -1 ? -1 : score;
  return score > 1 ? 1 : score;
}

VOX_INLINE bool NAMED(vox_is_flat)(Real spread, Real pivot) {
  return (spread == 0) & ((pivot == 0) | (MATH(fabs)(pivot) >= COARSE));
}

/* These two give a score, or VOX_DOUBTFUL. With no voxels, they give a number that means nothing. */
VOX_INLINE Real NAMED(vox_correlation)(NAMED(vox_pair) pair) {
  const Real least = CLEAR * pair.count;
  const bool a_is_flat = NAMED(vox_is_flat)(pair.spread_a, pair.pivot_a),
             b_is_flat = NAMED(vox_is_flat)(pair.spread_b, pair.pivot_b), is_flat = a_is_flat | b_is_flat;
  const bool is_clear = (pair.spread_a >= least) & (pair.spread_b >= least);
  const bool is_sure = (pair.spread_a + pair.spread_b <= LARGEST) & (is_flat | is_clear);
  const Real divisor = MATH(sqrt)(pair.spread_a) * MATH(sqrt)(pair.spread_b);
  const Real score = NAMED(vox_within_one)(pair.shared / (is_flat ? 1 : divisor));
  return !is_sure ? (Real)VOX_DOUBTFUL : is_flat ? 0 : score;
}

VOX_INLINE Real NAMED(vox_structural_similarity)(NAMED(vox_pair) pair, NAMED(vox_scoring) scoring) {
  const Real a = pair.pivot_a + pair.offset_a, b = pair.pivot_b + pair.offset_b;
  const Real spreads = pair.spread_a + pair.spread_b, freedom = pair.count > 1 ? pair.count - 1 : 1;
  const Real means = a * a + b * b + scoring.mean_constant, slack = scoring.spread_constant * freedom;
  const Real score =
      (2 * a * b + scoring.mean_constant) / means * ((2 * pair.shared + slack) / (spreads + slack));
  const bool is_sure = (means + spreads <= LARGEST / 4) & (spreads <= WILD * means * freedom);
  return is_sure ? NAMED(vox_within_one)(score) : (Real)VOX_DOUBTFUL;
}

#undef Real
#undef NAMED
#undef MATH
#undef LARGEST
#undef FAINT
#undef CLEAR
#undef COARSE
#undef WILD
