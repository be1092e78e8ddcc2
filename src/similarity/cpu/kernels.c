#include "similarity/cpu/kernels.h"

#include "core/loops.h"

#define Real float
#define NAMED(name) name##_float
#include "similarity/cpu/kernels_loops.h"

#define Real double
#define NAMED(name) name##_double
#include "similarity/cpu/kernels_loops.h" // NOLINT(readability-duplicate-include)

const vox_similarity_kernels VOX_THIS_COPY(vox_similarity_kernels) = {
    .floats = {start_float, merge_float, score_float}, .doubles = {start_double, merge_double, score_double}};
