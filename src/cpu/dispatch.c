/* Finds the instruction set of the processor that we run on. */
#include "core/run/executor.h"

static vox_instruction_set best_supported(void) {
#ifdef VOX_HAVE_X86_KERNELS
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return VOX_INSTRUCTIONS_AVX512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return VOX_INSTRUCTIONS_AVX2;
#endif
  return VOX_INSTRUCTIONS_BASELINE;
}

vox_instruction_set vox_cpu_instruction_set(vox_instruction_set limit) {
  const vox_instruction_set best = best_supported();
  return limit == VOX_INSTRUCTIONS_BEST || limit > best ? best : limit;
}
