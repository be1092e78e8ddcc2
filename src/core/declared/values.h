/* Holds one value to its parameter's kind, choices and limits. */
#ifndef VOX_CORE_DECLARED_VALUES_H
#define VOX_CORE_DECLARED_VALUES_H

#include <stdbool.h>

#include "core/error.h"
#include "voxfilt/operations.h"

static inline bool vox_has_choices(const vox_parameter *parameter) {
  return parameter->kind == VOX_KIND_CHOICE || parameter->kind == VOX_KIND_CHOICE_OR_NUMBER;
}

/* Also gives a choice its value, as the argument's number. */
vox_status vox_check_value(const vox_parameter *parameter, vox_spelling spelling, vox_argument *argument);

#endif
