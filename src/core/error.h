#ifndef VOX_CORE_ERROR_H
#define VOX_CORE_ERROR_H

#include "core/portable.h"
#include "voxfilt/plan.h"

VOX_BEGIN_C

enum { VOX_MESSAGE_SIZE = 512 };

/* Sets this thread's message. The arguments may include vox_last_error(). */
#ifdef __GNUC__
__attribute__((format(printf, 1, 2)))
#endif
void vox_set_error(const char *format, ...);

#define VOX_FAIL(status, ...) (vox_set_error(__VA_ARGS__), (status))
#define VOX_REFUSE(...) VOX_FAIL(VOX_ERROR_ARGUMENT, __VA_ARGS__)

#define VOX_TRY(call)                                                                                        \
  do {                                                                                                       \
    const vox_status tried = (call);                                                                         \
    if (tried != VOX_OK)                                                                                     \
      return tried;                                                                                          \
  } while (0)

VOX_END_C

#endif
