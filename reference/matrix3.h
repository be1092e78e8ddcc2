/* 3 x 3 determinants and inverses, by cofactors. */
#ifndef VOXFILT_TEST_MATRIX3_H
#define VOXFILT_TEST_MATRIX3_H

typedef struct ref_matrix3 {
  double at[3][3];
} ref_matrix3;

static inline double ref_cofactor(const ref_matrix3 *m, int row, int column) {
  const int r1 = (row + 1) % 3, r2 = (row + 2) % 3, c1 = (column + 1) % 3, c2 = (column + 2) % 3;
  return m->at[r1][c1] * m->at[r2][c2] - m->at[r1][c2] * m->at[r2][c1];
}

static inline double ref_determinant(const ref_matrix3 *m) {
  return m->at[0][0] * ref_cofactor(m, 0, 0) + m->at[0][1] * ref_cofactor(m, 0, 1) +
         m->at[0][2] * ref_cofactor(m, 0, 2);
}

static inline ref_matrix3 ref_inverse(const ref_matrix3 *m) {
  ref_matrix3 inverse;
  for (int row = 0; row < 3; ++row)
    for (int column = 0; column < 3; ++column)
      inverse.at[column][row] = ref_cofactor(m, row, column) / ref_determinant(m);
  return inverse;
}

#endif
