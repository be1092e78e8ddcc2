/* Picks the row kernels for the processor that we run on. */
#include "core/executor.h"
#include "cpu/kernels.h"

extern const vox_cpu_kernels vox_kernels_baseline, vox_kernels_avx2, vox_kernels_avx512;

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

const vox_cpu_kernels *vox_cpu_kernels_for(vox_instruction_set set) {
  switch (set) {
#ifdef VOX_HAVE_X86_KERNELS
  case VOX_INSTRUCTIONS_AVX512: return &vox_kernels_avx512;
  case VOX_INSTRUCTIONS_AVX2: return &vox_kernels_avx2;
#endif
  default: return &vox_kernels_baseline;
  }
}
