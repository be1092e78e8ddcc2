#include "rank/cpu/kernels.h"

#include "cpu/prefetch.h"
#include "cpu/row_kernels.h"
#include "rank/cpu/kernels_ranks.h"

// NOLINTBEGIN(readability-duplicate-include)
#define Bits uint8_t
#define Key uint8_t
#define FOR_KEY(name) name##_8
#include "rank/cpu/kernels_keys.h"

#define Bits uint16_t
#define Key int16_t
#define FOR_KEY(name) name##_16
#include "rank/cpu/kernels_keys.h"

#define Bits uint32_t
#define Key int32_t
#define FOR_KEY(name) name##_32
#include "rank/cpu/kernels_keys.h"

#define Bits uint64_t
#define Key double
#define KEY_IS_REAL
#define FOR_KEY(name) name##_64
#include "rank/cpu/kernels_keys.h"
// NOLINTEND(readability-duplicate-include)

static bool holds_doubt(const void *medians, int64_t count) {
  int64_t found = 0;
  for (int64_t i = 0; i < count; ++i)
    found += ((const uint64_t *)medians)[i] == VOX_CROWDED_PIXEL - 1;
  return found > 0;
}

const vox_rank_kernels VOX_THIS_COPY(vox_rank_kernels) = {
    .keys = {[1] = &kernels_8, [2] = &kernels_16, [4] = &kernels_32, [8] = &kernels_64},
    .count_ranks = count_ranks,
    .select_ranks = select_ranks,
    .holds_doubt = holds_doubt};
