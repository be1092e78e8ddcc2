/* Arguments that have been held to their parameters. */
#ifndef VOX_CORE_DECLARED_SETTLED_H
#define VOX_CORE_DECLARED_SETTLED_H

#include <stdbool.h>

#include "core/error.h"
#include "voxfilt/operations.h"

enum { VOX_MOST_PARAMETERS = 48 };

typedef struct vox_settled {
  const vox_parameter *const *parameters;
  int count;
  vox_spelling spelling;
  /* For each parameter, as vox_arguments_find gives it. */
  vox_argument values[VOX_MOST_PARAMETERS];
} vox_settled;

/* `arguments` is our own copy of the caller's. */
vox_status vox_settle(vox_settled *settled, const vox_arguments *arguments);

/* -1 if no parameter has that name, which may be NULL. */
int vox_place_of(const vox_settled *settled, const char *name);
/* All 0 if no parameter has that name. So is a number that was left out, as 0 is every field's default. */
const vox_argument *vox_argument_of(const vox_settled *settled, const char *name);

static inline bool vox_is_given(const vox_settled *settled, const char *name) {
  return vox_argument_of(settled, name)->name != NULL;
}

/* A choice's value, a flag, or a count, which saturates. */
static inline int32_t vox_integer_of(const vox_settled *settled, const char *name) {
  const double number = vox_argument_of(settled, name)->number;
  return number < INT32_MAX ? (int32_t)number : INT32_MAX;
}

#endif
