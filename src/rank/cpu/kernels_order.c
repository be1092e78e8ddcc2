#include "rank/cpu/kernels_order.h"

#include <string.h>

#include "core/loops.h"

// NOLINTBEGIN(readability-duplicate-include)
#define Bits uint8_t
#define Key uint8_t
#define FOR_KEY(name) name##_8
#include "rank/cpu/kernels_order_loops.h"

#define Bits uint16_t
#define Key int16_t
#define FOR_KEY(name) name##_16
#include "rank/cpu/kernels_order_loops.h"

#define Bits uint32_t
#define Key int32_t
#define FOR_KEY(name) name##_32
#include "rank/cpu/kernels_order_loops.h"

#define Bits uint64_t
#define Key int64_t
#define FOR_KEY(name) name##_64
#include "rank/cpu/kernels_order_loops.h"
// NOLINTEND(readability-duplicate-include)

static void unite(void *united, const vox_part *parts, int terms, int64_t count) {
  for (int64_t x = 0; x < count; x += VOX_ORDER_BYTES) {
    uint8_t lanes[VOX_ORDER_BYTES];
    const uint8_t *first = (const uint8_t *)parts[0].row + x,
                  *last = (const uint8_t *)parts[terms - 1].row + x;
    VOX_ROLLED
    for (int i = 0; i < VOX_ORDER_BYTES; ++i)
      lanes[i] = first[i] | last[i];
    for (int k = 1; k < terms - 1; ++k) {
      const uint8_t *row = (const uint8_t *)parts[k].row + x;
      VOX_ROLLED
      for (int i = 0; i < VOX_ORDER_BYTES; ++i)
        lanes[i] |= row[i];
    }
    memcpy((uint8_t *)united + x, lanes, sizeof lanes);
  }
}

static void erode_flags(uint8_t *restrict eroded, const uint8_t *restrict flags, int64_t step,
                        int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    eroded[i] = flags[i] & flags[i + step];
}

static void despeckle(double *restrict medians, const double *restrict voxels, int64_t count,
                      vox_voxelwise rule) {
  for (int64_t i = 0; i < count; ++i)
    medians[i] = vox_despeckled(&rule, medians[i], voxels[i]);
}

const vox_order_kernels VOX_THIS_COPY(vox_order_kernels) = {
    .of_size = {[1] = &kernels_8, [2] = &kernels_16, [4] = &kernels_32, [8] = &kernels_64},
    .unite = unite,
    .erode_flags = erode_flags,
    .despeckle = despeckle};
