/* Files whose names start with "kernels" are compiled once per instruction set. Each copy fills a table of
 * functions, and a run picks the tables of the best set. */
#ifndef VOX_CPU_DISPATCH_H
#define VOX_CPU_DISPATCH_H

#include "voxfilt/plan.h"

#define VOX_PASTE(name, suffix) name##_##suffix
#define VOX_WITH_SUFFIX(name, suffix) VOX_PASTE(name, suffix)
/* In such a file: the name of this copy of a table. */
#define VOX_THIS_COPY(name) VOX_WITH_SUFFIX(name, VOX_SET_SUFFIX)

#ifdef VOX_HAVE_X86_KERNELS
#define VOX_COPY_FOR(name, set)                                                                              \
  ((set) == VOX_INSTRUCTIONS_AVX512 ? &name##_avx512                                                         \
   : (set) == VOX_INSTRUCTIONS_AVX2 ? &name##_avx2                                                           \
                                    : &name##_baseline)
#else
#define VOX_COPY_FOR(name, set) ((void)(set), &name##_baseline)
#endif

/* Declares a table's copies, and name_for(set), which picks one. */
#define VOX_DECLARE_TABLE(Type, name)                                                                        \
  extern const Type name##_baseline, name##_avx2, name##_avx512;                                             \
  static inline const Type *name##_for(vox_instruction_set set) { return VOX_COPY_FOR(name, set); }

#endif
