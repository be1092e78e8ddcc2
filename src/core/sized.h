/* Structs that cross the ABI carry their size, so that caller and library may differ in age. */
#ifndef VOX_CORE_SIZED_H
#define VOX_CORE_SIZED_H

#include "core/error.h"

/* Copies the caller's struct into ours. Fields that the caller lacks become zero. */
vox_status vox_sized_read(void *ours, size_t our_size, const void *theirs, const char *name);
vox_status vox_sized_check(const void *theirs, const char *name);
/* Fills in as much as the caller has room for, and keeps its struct_size. */
vox_status vox_sized_write(void *theirs, const void *ours, size_t our_size, const char *name);

#endif
