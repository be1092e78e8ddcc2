/* The row loops of local NCC and SSIM. */
#ifndef VOX_SIMILARITY_CPU_KERNELS_H
#define VOX_SIMILARITY_CPU_KERNELS_H

#include "cpu/row_kernels.h"
#include "similarity/pair.h"

enum { VOX_PAIR_FIELDS = sizeof(vox_pair_float) / sizeof(float) };

/* A row for each field of a pair, `pitch` values apart. The first holds the counts. */
typedef struct vox_pair_row {
  char *fields;
  int64_t pitch;
} vox_pair_row;

typedef struct vox_similarity_real_kernels {
  /* A voxel counts if its flag is 1. */
  void (*start)(vox_pair_row row, const void *a, const void *b, const uint8_t *flags, int64_t count,
                double scale);
  /* The result may be either part, or lie before it. It takes whole cache lines. */
  void (*merge)(vox_pair_row result, vox_pair_row first, vox_pair_row second, int64_t count);
  /* Returns whether any is doubtful. */
  bool (*score)(void *scores, vox_pair_row row, int64_t count, const vox_similarity_operation *operation);
} vox_similarity_real_kernels;

typedef struct vox_similarity_kernels {
  vox_similarity_real_kernels floats, doubles;
} vox_similarity_kernels;

VOX_DECLARE_TABLE(vox_similarity_kernels, vox_similarity_kernels)

#endif
