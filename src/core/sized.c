#include "core/sized.h"

#include <string.h>

#include "voxfilt.h"

enum { LARGEST_PLAUSIBLE_STRUCT = 4096 };

static size_t size_of(const void *sized) { return *(const size_t *)sized; }

vox_status vox_sized_check(const void *theirs, const char *name) {
  if (!theirs)
    return VOX_REFUSE("%s is null", name);
  /* No struct that starts with a size_t has a ragged size, which would cut a pointer or a double in two. */
  const size_t size = size_of(theirs);
  if (size <= sizeof(size_t) || size > LARGEST_PLAUSIBLE_STRUCT || size % _Alignof(size_t))
    return VOX_REFUSE("the struct_size of %s is not set; start from VOX_INIT", name);
  return VOX_OK;
}

vox_status vox_sized_read(void *ours, size_t our_size, const void *theirs, const char *name) {
  VOX_TRY(vox_sized_check(theirs, name));
  const size_t their_size = size_of(theirs);
  for (size_t i = our_size; i < their_size; ++i)
    if (((const unsigned char *)theirs)[i])
      return VOX_REFUSE("%s sets a field that Voxfilt " VOX_VERSION " does not have; upgrade the library",
                        name);
  memset(ours, 0, our_size);
  memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
  return VOX_OK;
}

vox_status vox_sized_write(void *theirs, const void *ours, size_t our_size, const char *name) {
  VOX_TRY(vox_sized_check(theirs, name));
  const size_t their_size = size_of(theirs);
  memset(theirs, 0, their_size);
  memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
  *(size_t *)theirs = their_size;
  return VOX_OK;
}
