/* Parameters and their values, as messages write them. */
#ifndef VOX_CORE_DECLARED_SPELLING_H
#define VOX_CORE_DECLARED_SPELLING_H

#include "core/error.h"
#include "voxfilt/operations.h"

/* A part of a message. What does not fit is cut off. */
typedef struct vox_words {
  char text[VOX_MESSAGE_SIZE / 2];
} vox_words;

/* Puts the separator between the two, unless there are no words yet. */
void vox_add_words(vox_words *words, const char *separator, const char *more);
/* --min-overlap or KERNEL, or min_overlap. With a choice, which may be NULL: --form itk, or form='itk'. */
vox_words vox_spell(vox_spelling spelling, const vox_parameter *parameter, const char *choice);
/* itk, or 'itk'; a number has no quotes. */
vox_words vox_spell_choice(vox_spelling spelling, const char *choice);
/* As in "a whole number from 1 to 12". */
vox_words vox_spell_limits(const vox_parameter *parameter);

static inline bool vox_takes_whole_numbers(const vox_parameter *parameter) {
  return parameter->kind == VOX_KIND_COUNT || (parameter->traits & VOX_TRAIT_WHOLE);
}

#endif
